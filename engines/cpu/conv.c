/* Convolution as a product whose rows are pixels. The tile reads each tap's channels in place. */
#include "conv.h"

#include "copy.h"
#include "product.h"

/* With fewer channels, a tap is too short a segment. The input is then staged: copied with its
 * padding, so that a whole line of the window is one segment. */
enum { FEW_CHANNELS = 16 };

typedef struct Conv {
  const Routines *routines;
  Epilogue epilogue;
  GeWindow window;
  bool staged;
  int64_t groups; /* last, so that no padding of the struct overlaps the zeros */
  float zeros[];  /* a pixel of padding */
} Conv;

typedef struct Bound {
  Image image;
  GeView staged;
  int64_t staged_before[GE_MAX_RANK];
  Product product;
  Split split;
} Bound;

bool is_depthwise(const GeNode *node) {
  const GeType *weights = ge_node_input_type(node, WEIGHTS);
  return weights->dims[1] == 1 && weights->dims[0] > 1 &&
         weights->dims[0] == ge_node_attr(node, "group")->i && !ge_node_input(node, RESIDUAL);
}

static bool is_staged(const GeNode *node) {
  GeWindow window = ge_node_window(node);
  return ge_node_input_type(node, WEIGHTS)->dims[1] < FEW_CHANNELS &&
         ge_node_attr(node, "group")->i == 1 && window.kernel[window.rank - 1] > 1 &&
         window.dilations[window.rank - 1] == 1;
}

static const char *refuse(const GeNode *node) {
  if (ge_type_count(ge_node_input_type(node, WEIGHTS)) <= 0) {
    return "its weights have no fixed shape";
  }
  if (ge_node_input(node, RESIDUAL) &&
      !ge_type_equal(ge_node_input_type(node, RESIDUAL), output_type(node))) {
    return "its residual is broadcast";
  }
  return refuse_unless_float(node);
}

static void lay_out(const Routines *routines, const GeNode *node, GePortLayout *inputs,
                    GePortLayout *output) {
  int rank = output_type(node)->rank;
  demand_channels_last(&inputs[INPUT], is_staged(node) ? GE_DEMAND_NOTHING : GE_DEMAND_ROWS, rank);
  demand_channels_last(output, GE_DEMAND_PITCHED, rank);
  demand_packed(routines, node, WEIGHTS, PACK_FILTERS, ge_node_attr(node, "group")->i,
                &inputs[WEIGHTS]);
  if (!ge_node_input(node, RESIDUAL)) return;
  demand_channels_last(&inputs[RESIDUAL], GE_DEMAND_PITCHED, rank);
  inputs[RESIDUAL].overwritable = true;
}

/* Describes the padded copy, and the window that then slides over it. */
static void bind_staging(GeTask *task, GeWindow *window) {
  Bound *bound = task->state;
  GeView *staged = &bound->staged;
  *staged = *task->inputs[INPUT];
  ge_window_fit(window, staged);
  int64_t stride = staged->dims[1];
  for (int i = window->rank - 1; i >= 0; i--) {
    bound->staged_before[2 + i] = window->before[i];
    staged->dims[2 + i] += window->before[i] + window->after[i];
    staged->strides[2 + i] = stride;
    stride *= staged->dims[2 + i];
    window->before[i] = window->after[i] = 0;
  }
  staged->strides[0] = stride;
  staged->strides[1] = 1;
  window->auto_pad = GE_PAD_EXPLICIT;
  window->kernel[window->rank - 1] = 1;
  task->shared_size = sizeof(float) * (size_t)ge_view_count(staged);
}

static void bind(GeTask *task) {
  const Conv *conv = task->data;
  Bound *bound = task->state;
  const GeView *out = task->outputs[0];
  GeWindow window = conv->window;
  int64_t channels = task->inputs[WEIGHTS]->dims[1];
  int64_t depth = conv->staged ? channels * window.kernel[window.rank - 1] : channels;
  if (conv->staged) bind_staging(task, &window);
  Image *image = &bound->image;
  *image = image_of(window, conv->staged ? &bound->staged : task->inputs[INPUT], out);
  bool has_residual = task->input_count > RESIDUAL && task->inputs[RESIDUAL];
  bound->product = (Product){conv->routines,
                             &conv->epilogue,
                             panels_of(conv->routines, out->dims[1] / conv->groups),
                             image_window_lines(image) * image->kernel[X],
                             depth,
                             pixel_pitch(out),
                             has_residual ? pixel_pitch(task->inputs[RESIDUAL]) : 0};
  int64_t covered = channels; /* neighbouring windows overlap */
  for (int axis = 0; axis < AXES; axis++) covered *= MIN(image->kernel[axis], image->strides[axis]);
  bound->split = product_split(&bound->product, task->workers, conv->groups,
                               ge_view_count(out) / out->dims[1], covered);
  task->scratch_size = split_scratch(&bound->split, &bound->product) +
                       sizeof(float *) * (size_t)image_window_lines(image);
}

/* Lists where each tap of each of some pixels starts: [tap][pixel]. */
static void list_taps(const GeTask *task, int64_t first, int64_t pixels, const float **starts) {
  const Conv *conv = task->data;
  const Bound *bound = task->state;
  const Image *image = &bound->image;
  const float *input = conv->staged ? task->shared : task->inputs[INPUT]->data;
  const float **lines = starts + pixels * bound->product.segments;
  int64_t line = first / image->out[X], x = first % image->out[X];
  const int64_t stride = image->strides[X], width = image->in[X], step = image->steps[X];
  for (int64_t done = 0; done < pixels; line++, x = 0) {
    int64_t count = MIN(pixels - done, image->out[X] - x);
    image_list_lines(image, input, line, lines);
    const float **tap = starts + done;
    for (int64_t i = 0; i < image_window_lines(image); i++) {
      const float *in = lines[i];
      for (int64_t k = 0; k < image->kernel[X]; k++, tap += pixels) {
        int64_t at = x * stride - image->before[X] + k * image->dilations[X];
        for (int64_t p = 0; p < count; p++, at += stride) {
          tap[p] = in && (uint64_t)at < (uint64_t)width ? in + at * step : conv->zeros;
        }
      }
    }
    done += count;
  }
}

static void run_blocks(const void *data, int64_t first, int64_t end, int worker) {
  const GeTask *task = data;
  const Bound *bound = task->state;
  const Product *product = &bound->product;
  const Panels *panels = &product->panels;
  const float **starts = ge_task_scratch(task, worker);
  for (int64_t index = first, listed = -1; index < end; index++) {
    Block block = {starts, .bias = input_data(task, BIAS), .residual = input_data(task, RESIDUAL)};
    int64_t pixel, group = split_block(&bound->split, product, index, &block, &pixel);
    if (pixel != listed) list_taps(task, listed = pixel, block.rows, starts);
    int64_t column = group * panels->columns;
    block.skip = group * product->segment_depth;
    block.weights = input_data(task, WEIGHTS) +
                    block.skip * product->segments * panels->vectors * panels->lanes;
    block.out = (float *)task->outputs[0]->data + pixel * product->out_pitch + column;
    if (block.bias) block.bias += column;
    if (block.residual) block.residual += pixel * product->residual_pitch + column;
    product_run(product, &block);
  }
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Conv *conv = task->data;
  const Bound *bound = task->state;
  if (conv->staged) {
    GeView staged = bound->staged;
    staged.data = task->shared;
    copy_padded(conv->routines, task->workers, &staged, task->inputs[INPUT], bound->staged_before,
                conv->zeros);
  }
  run_ranges(task->workers, bound->split.count, bound->split.cycles, run_blocks, task);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  int64_t groups = ge_node_attr(node, "group")->i;
  int64_t channels = groups * ge_node_input_type(node, WEIGHTS)->dims[1];
  Conv *conv = g_malloc0(sizeof *conv + sizeof(float) * (size_t)channels);
  *conv =
      (Conv){routines, epilogue_of(routines, node), ge_node_window(node), is_staged(node), groups};
  return (GeKernel){bind, run, conv, g_free, sizeof(Bound)};
}

const Family conv_family = {refuse, lay_out, compile};
