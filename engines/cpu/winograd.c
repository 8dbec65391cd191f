/* A 3x3 convolution by Winograd's method: each 4x4 patch of the output takes 36 products for each
 * pair of channels in place of 144. A few patches at a time are transformed, multiplied on the
 * tile and transformed back, all inside the second cache. */
#include <math.h>

#include "conv.h"
#include "product.h"

/* The cost model, in cycles of one core. Large weights come from main memory. */
enum { TRANSFORM_CYCLES = 150, CACHED_FLOATS = 1 << 18, ASSUMED_SIDE = 28 };
static const double FLOATS_PER_CYCLE = 1.4, WORTHWHILE = 0.85;

enum { BLOCK_FLOATS = 3 << 15, MIN_PATCHES = 12, MAX_PATCHES = 48 };

typedef struct Winograd {
  const Routines *routines;
  Epilogue epilogue;
  GeWindow window;
  float zeros[]; /* a pixel of padding */
} Winograd;

typedef struct Bound {
  Image image;
  Product product;
  Split split; /* its rows are patches */
  int64_t down, across;
  int64_t in_pitch, in_plane, out_plane; /* of the transformed patches */
} Bound;

static double assumed(GeSize size, int64_t otherwise) {
  return (double)(ge_size_is_constant(size) ? size : otherwise);
}

static double patches_along(GeSize size) {
  return (double)divide_up((int64_t)assumed(size, ASSUMED_SIDE), WINOGRAD_OUT);
}

static double with_weights(double cycles, double floats) {
  return floats > CACHED_FLOATS ? MAX(cycles, floats / FLOATS_PER_CYCLE) : cycles;
}

bool suits_winograd(const Routines *routines, const GeNode *node) {
  GeWindow window = ge_node_window(node);
  const GeSize *out = output_type(node)->dims, *weights = ge_node_input_type(node, WEIGHTS)->dims;
  bool fits = window.rank == 2 && ge_node_attr(node, "group")->i == 1 &&
              weights[1] >= routines->lanes && ge_value_is_constant(ge_node_input(node, WEIGHTS));
  for (int i = 0; fits && i < 2; i++) {
    fits = window.kernel[i] == 3 && window.strides[i] == 1 && window.dilations[i] == 1;
  }
  if (!fits) return false;
  double channels = (double)weights[1], vectors = (double)divide_up(weights[0], routines->lanes);
  double pixels =
      assumed(out[0], 1) * assumed(out[2], ASSUMED_SIDE) * assumed(out[3], ASSUMED_SIDE);
  double patches = assumed(out[0], 1) * patches_along(out[2]) * patches_along(out[3]);
  double pairs = channels * vectors * routines->lanes;
  double direct = with_weights(pixels * 9 * channels * vectors / 2, 9 * pairs);
  double products = with_weights(MAX(patches, 4) * WINOGRAD_PLANES * (channels + 8) * vectors / 2,
                                 WINOGRAD_PLANES * pairs);
  return products + patches * (channels / routines->lanes + vectors) * TRANSFORM_CYCLES <
         WORTHWHILE * direct;
}

static void lay_out(const Routines *routines, const GeNode *node, GePortLayout *inputs,
                    GePortLayout *output) {
  conv_family.lay_out(routines, node, inputs, output);
  inputs[INPUT].demand = GE_DEMAND_ROWS;
  demand_packed(routines, node, WEIGHTS, PACK_WINOGRAD, 1, &inputs[WEIGHTS]);
}

static void bind(GeTask *task) {
  const Winograd *winograd = task->data;
  const Routines *routines = winograd->routines;
  Bound *bound = task->state;
  const GeView *out = task->outputs[0];
  int64_t channels = task->inputs[INPUT]->dims[1],
          widest = (int64_t)routines->tile_vectors * routines->lanes;
  bound->image = image_of(winograd->window, task->inputs[INPUT], out);
  bound->down = divide_up(out->dims[2], WINOGRAD_OUT);
  bound->across = divide_up(out->dims[3], WINOGRAD_OUT);
  bound->product =
      (Product){routines, NULL, panels_of(routines, out->dims[1]), WINOGRAD_PLANES, channels};
  int64_t patches = out->dims[0] * bound->down * bound->across;
  int64_t tallest =
      CLAMP(BLOCK_FLOATS / WINOGRAD_PLANES / (channels + widest), MIN_PATCHES, MAX_PATCHES);
  /* Weights that do not stay in the cache are read again for each block, so blocks grow. */
  if (WINOGRAD_PLANES * channels * out->dims[1] > CACHED_FLOATS) {
    tallest = MAX(tallest, 2 * MIN_PATCHES + 1);
  }
  bound->split = product_split_rows(&bound->product, task->workers, 1, patches,
                                    WINOGRAD_PLANES * channels, tallest);
  int64_t rows = divide_up(patches, bound->split.row_blocks);
  /* An odd number of lines between planes spreads them over the sets of the cache. */
  bound->in_pitch = round_up(channels, routines->lanes);
  bound->in_plane = round_up(rows * bound->in_pitch, 2 * MAX_LANES) + MAX_LANES;
  bound->out_plane = round_up(rows * widest, 2 * MAX_LANES) + MAX_LANES;
  task->scratch_size =
      sizeof(float) * WINOGRAD_PLANES * (size_t)(bound->in_plane + bound->out_plane);
}

/* The top left pixel of a patch. */
typedef struct Corner {
  int64_t batch, y, x;
} Corner;

static Corner corner_of(const Bound *bound, int64_t patch) {
  int64_t line = patch / bound->across;
  return (Corner){line / bound->down, line % bound->down * WINOGRAD_OUT,
                  patch % bound->across * WINOGRAD_OUT};
}

static void transform_input(const GeTask *task, Corner corner, float *to) {
  const Winograd *winograd = task->data;
  const Bound *bound = task->state;
  const Image *image = &bound->image;
  const float *input = input_data(task, INPUT) + corner.batch * image->batch_step,
              *pixels[WINOGRAD_PLANES];
  for (int i = 0; i < WINOGRAD_IN; i++) {
    for (int j = 0; j < WINOGRAD_IN; j++) {
      int64_t y = corner.y + i - image->before[Y], x = corner.x + j - image->before[X];
      bool inside = (uint64_t)y < (uint64_t)image->in[Y] && (uint64_t)x < (uint64_t)image->in[X];
      pixels[i * WINOGRAD_IN + j] =
          inside ? input + y * image->steps[Y] + x * image->steps[X] : winograd->zeros;
    }
  }
  winograd->routines->winograd_input(to, bound->in_plane, pixels, bound->product.segment_depth);
}

static void transform_output(const GeTask *task, Corner corner, int64_t column, int64_t columns,
                             const float *from) {
  const Winograd *winograd = task->data;
  const Bound *bound = task->state;
  const int64_t *size = bound->image.out;
  int64_t pixel = (corner.batch * size[Y] + corner.y) * size[X] + corner.x;
  Patch patch = {.bias = input_data(task, BIAS),
                 .residual = input_data(task, RESIDUAL),
                 .out_pitch = pixel_pitch(task->outputs[0]),
                 .line_pixels = size[X],
                 .height = MIN(WINOGRAD_OUT, size[Y] - corner.y),
                 .width = MIN(WINOGRAD_OUT, size[X] - corner.x),
                 .channels = columns,
                 .low = winograd->epilogue.low,
                 .high = winograd->epilogue.high};
  patch.out = (float *)task->outputs[0]->data + pixel * patch.out_pitch + column;
  if (patch.bias) patch.bias += column;
  if (patch.residual) {
    patch.residual_pitch = pixel_pitch(task->inputs[RESIDUAL]);
    patch.residual += pixel * patch.residual_pitch + column;
  }
  winograd->routines->winograd_output(&patch, from, bound->out_plane);
  for (int64_t y = 0; y < patch.height; y++) {
    epilogue_finish(&winograd->epilogue, patch.out + y * size[X] * patch.out_pitch, patch.out_pitch,
                    patch.width, columns);
  }
}

static void run_panel(const GeTask *task, const Block *block, const Corner *corners, int64_t panel,
                      float *products) {
  const Bound *bound = task->state;
  const Panels *panels = &bound->product.panels;
  int64_t column = panel_start(panels, panel), width = panel_start(panels, panel + 1) - column;
  int64_t channels = bound->product.segment_depth;
  for (int64_t plane = 0; plane < WINOGRAD_PLANES; plane++) {
    Tile tile = {.starts = block->starts,
                 .segments = 1,
                 .skip = plane * bound->in_plane,
                 .depth = channels,
                 .weights = input_data(task, WEIGHTS) +
                            (column * WINOGRAD_PLANES + plane * width) * channels,
                 .out = products + plane * bound->out_plane,
                 .out_pitch = width,
                 .last_lanes = panels->lanes,
                 .low = -INFINITY,
                 .high = INFINITY};
    product_sweep(bound->product.routines, &tile, block->rows, width, NULL);
  }
  for (int64_t i = 0; i < block->rows; i++) {
    transform_output(task, corners[i], column, MIN(width, panels->columns - column),
                     products + i * width);
  }
}

static void run_blocks(const void *data, int64_t first, int64_t end, int worker) {
  const GeTask *task = data;
  const Bound *bound = task->state;
  float *inputs = ge_task_scratch(task, worker),
        *products = inputs + WINOGRAD_PLANES * bound->in_plane;
  const float *starts[MAX_PATCHES];
  Corner corners[MAX_PATCHES];
  for (int64_t index = first, transformed = -1; index < end; index++) {
    Block block = {starts};
    int64_t patch;
    split_block(&bound->split, &bound->product, index, &block, &patch);
    for (int64_t i = 0; patch != transformed && i < block.rows; i++) {
      corners[i] = corner_of(bound, patch + i);
      starts[i] = inputs + i * bound->in_pitch;
      transform_input(task, corners[i], inputs + i * bound->in_pitch);
    }
    transformed = patch;
    for (int64_t panel = block.first_panel; panel < block.end_panel; panel++) {
      run_panel(task, &block, corners, panel, products);
    }
  }
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Split *split = &((const Bound *)task->state)->split;
  run_ranges(task->workers, split->count, split->cycles, run_blocks, task);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  int64_t channels = ge_node_input_type(node, WEIGHTS)->dims[1];
  Winograd *winograd = g_malloc0(sizeof *winograd + sizeof(float) * (size_t)channels);
  *winograd = (Winograd){routines, epilogue_of(routines, node), ge_node_window(node)};
  return (GeKernel){bind, run, winograd, g_free, sizeof(Bound)};
}

const Family winograd_family = {NULL, lay_out, compile};
