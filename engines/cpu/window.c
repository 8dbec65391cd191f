/* Depthwise convolution and pooling, an output line at a time. */
#include "epilogue.h"
#include "image.h"
#include "panels.h"

/* A line is cut into parts of about this many floats, which stay in the first cache. */
enum { PART_FLOATS = 8192, PART_MULTIPLE = 14 };

typedef struct Window {
  const Routines *routines;
  Epilogue epilogue;
  GeWindow window;
  WindowKind kind;
  bool counts_padding;
} Window;

typedef struct Bound {
  Image image;
  WindowLine line;
  int64_t part_length, parts; /* of a line */
} Bound;

static WindowKind kind_of(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  return op == &ge_op_MaxPool       ? WINDOW_MAX
         : op == &ge_op_AveragePool ? WINDOW_MEAN
                                    : WINDOW_WEIGHTED;
}

static void lay_out(const Routines *routines, const GeNode *node, GePortLayout *inputs,
                    GePortLayout *output) {
  demand_channels_last(&inputs[0], GE_DEMAND_ROWS, output_type(node)->rank);
  demand_channels_last(output, GE_DEMAND_PITCHED, output_type(node)->rank);
  if (kind_of(node) == WINDOW_WEIGHTED) {
    demand_packed(routines, node, 1, PACK_DEPTHWISE, 1, &inputs[1]);
  }
}

static void bind(GeTask *task) {
  const Window *window = task->data;
  Bound *bound = task->state;
  const GeView *out = task->outputs[0];
  const Image *image = &bound->image;
  bound->image = image_of(window->window, task->inputs[0], out);
  bound->line = (WindowLine){
      .kind = window->kind,
      .line_count = image_window_lines(image),
      .width = image->in[X],
      .pitch = image->steps[X],
      .kernel = image->kernel[X],
      .stride = image->strides[X],
      .dilation = image->dilations[X],
      .before = image->before[X],
      .channels = out->dims[1],
      .out_pitch = pixel_pitch(out),
      .low = window->epilogue.low,
      .high = window->epilogue.high,
      .counted_from = window->counts_padding ? -image->before[X] : 0,
      .counted_to = image->in[X] + (window->counts_padding ? image->after[X] : 0),
  };
  bound->part_length = round_up(divide_up(PART_FLOATS, out->dims[1]), PART_MULTIPLE);
  bound->parts = divide_up(image->out[X], bound->part_length);
  task->scratch_size = sizeof(float *) * (size_t)bound->line.line_count;
}

static void run_parts(const void *data, int64_t first, int64_t end, int worker) {
  const GeTask *task = data;
  const Window *window = task->data;
  const Bound *bound = task->state;
  const float **lines = ge_task_scratch(task, worker);
  int64_t width = bound->image.out[X];
  WindowLine line = bound->line;
  line.lines = lines;
  line.weights = input_data(task, 1);
  line.bias = input_data(task, 2);
  for (int64_t index = first; index < end; index++) {
    int64_t number = index / bound->parts;
    line.counted_lines = image_list_lines(&bound->image, input_data(task, 0), number, lines);
    if (!window->counts_padding) {
      line.counted_lines = 0;
      for (int64_t i = 0; i < line.line_count; i++) line.counted_lines += lines[i] != NULL;
    }
    line.first = index % bound->parts * bound->part_length;
    line.end = MIN(line.first + bound->part_length, width);
    line.out = (float *)task->outputs[0]->data + number * width * line.out_pitch;
    window->routines->window_line(&line);
    epilogue_finish(&window->epilogue, line.out + line.first * line.out_pitch, line.out_pitch,
                    line.end - line.first, line.channels);
  }
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Bound *bound = task->state;
  const Image *image = &bound->image;
  double taps = (double)ge_view_count(task->outputs[0]) *
                (double)(bound->line.line_count * bound->line.kernel);
  run_ranges(task->workers, image->batches * image->out[Z] * image->out[Y] * bound->parts,
             taps / 12, run_parts, task);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  Window window = {routines, epilogue_of(routines, node), ge_node_window(node), kind_of(node),
                   ge_node_attr(node, "count_include_pad")->i};
  return KERNEL(bind, run, window, Bound);
}

const Family window_family = {refuse_unless_float, lay_out, compile};
