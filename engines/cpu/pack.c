#include <string.h>

#include "copy.h"
#include "panels.h"
#include "walk.h"

/* How much of a filter is reordered at a time. */
enum { STAGED_FLOATS = 8192 };

static void clear_overhang(float *rows, int64_t count, int64_t width, int64_t columns) {
  for (int64_t row = 0; columns < width && row < count; row++) {
    memset(rows + row * width + columns, 0, sizeof(float) * (size_t)(width - columns));
  }
}

void pack_panel(const Routines *routines, const GeView *matrix, int64_t index, float *packed) {
  Panels panels = panels_of(routines, matrix->dims[1]);
  int64_t first = panel_start(&panels, index), width = panel_start(&panels, index + 1) - first;
  int64_t depth = matrix->dims[0], columns = MIN(width, panels.columns - first);
  GeView from = view_slice(matrix, 1, first, columns);
  GeView to = {packed + first * depth, GE_FLOAT32, 2, {depth, columns}, {width, 1}};
  copy_view(routines, NULL, &to, &from);
  clear_overhang(to.data, depth, width, columns);
}

void demand_packed(const Routines *routines, const GeNode *node, int port, Packing packing,
                   int64_t groups, GePortLayout *layout) {
  GeSizes *sizes = ge_node_sizes(node);
  GeType type = *ge_node_input_type(node, port);
  if (type.rank == 1) type = (GeType){type.dtype, 2, {type.dims[0], 1}};
  int axis = packing == PACK_MATRICES              ? type.rank - 1
             : packing == PACK_TRANSPOSED_MATRICES ? type.rank - 2
                                                   : 0;
  GeSize columns = ge_size_div(sizes, type.dims[axis], groups);
  GeSize vectors =
      ge_size_div(sizes, ge_size_add(sizes, columns, routines->lanes - 1), routines->lanes);
  type.dims[axis] = ge_size_mul(sizes, vectors, groups * routines->lanes);
  if (packing == PACK_WINOGRAD) type.dims[2] = type.dims[3] = WINOGRAD_IN;
  layout->demand = GE_DEMAND_PACKED;
  layout->packing[0] = packing;
  layout->packing[1] = groups;
  layout->packed_extent = ge_size_product(sizes, type.dims, type.rank);
}

typedef struct Pack {
  const Routines *routines;
  Packing packing;
  int64_t groups;
} Pack;

/* The input as a list of matrices, or of groups, and the panels of each. */
typedef struct Source {
  Walk batches;
  GeView matrix;
  Panels panels;
  int64_t count, depth;
} Source;

static int64_t count_taps(const GeView *filters) {
  int64_t taps = 1;
  for (int axis = 2; axis < filters->rank; axis++) taps *= filters->dims[axis];
  return taps;
}

static void bind_pack(GeTask *task) {
  const Pack *pack = task->data;
  Source *source = task->state;
  const GeView *input = task->inputs[0];
  if (pack->packing >= PACK_FILTERS) {
    source->count = pack->groups;
    source->depth = input->dims[1] * count_taps(input);
    source->panels = panels_of(pack->routines, input->dims[0] / pack->groups);
    if (pack->packing == PACK_DEPTHWISE) source->panels.count = source->panels.vectors;
    task->scratch_size =
        sizeof(float) *
        (size_t)MAX(STAGED_FLOATS, count_taps(input) * MAX_TILE_VECTORS * MAX_LANES);
    return;
  }
  int kept = MIN(input->rank, 2), swapped = pack->packing == PACK_TRANSPOSED_MATRICES;
  source->matrix = (GeView){NULL, GE_FLOAT32, 2, {1, 1}};
  for (int i = 0; i < kept; i++) {
    source->matrix.dims[i ^ swapped] = input->dims[input->rank - kept + i];
    source->matrix.strides[i ^ swapped] = input->strides[input->rank - kept + i];
  }
  walk_init(&source->batches, &input, 1, kept, false);
  source->batches.rank -= kept;
  source->count = walk_count(&source->batches, source->batches.rank);
  source->depth = source->matrix.dims[0];
  source->panels = panels_of(pack->routines, source->matrix.dims[1]);
}

/* In two copies that vectorise: columns to the inside, then taps to the outside. */
static void pack_filters(const GeTask *task, int64_t group, int64_t panel, float *packed,
                         int worker) {
  const Pack *pack = task->data;
  const Panels *panels = &((const Source *)task->state)->panels;
  int64_t first = panel_start(panels, panel), width = panel_start(panels, panel + 1) - first;
  int64_t columns = MIN(width, panels->columns - first);
  GeView filters = view_slice(task->inputs[0], 0, group * panels->columns + first, columns);
  int64_t channels = filters.dims[1], taps = count_taps(&filters);
  int64_t chunk = MAX(STAGED_FLOATS / (taps * width), 1);
  bool transforms = pack->packing == PACK_WINOGRAD;
  packed += first * channels * (transforms ? WINOGRAD_PLANES : taps);
  for (int64_t channel = 0; channel < channels; channel += chunk) {
    int64_t count = MIN(chunk, channels - channel);
    GeView from = view_slice(&filters, 1, channel, count), staged = from;
    staged.data = taps == 1 ? packed + channel * width : ge_task_scratch(task, worker);
    staged.strides[0] = 1;
    for (int64_t axis = staged.rank - 1, stride = width; axis > 0; stride *= staged.dims[axis--]) {
      staged.strides[axis] = stride;
    }
    copy_view(pack->routines, NULL, &staged, &from);
    clear_overhang(staged.data, count * taps, width, columns);
    for (int64_t i = 0; transforms && i < count; i++) {
      pack->routines->winograd_filter(packed + (channel + i) * width, channels * width,
                                      (float *)staged.data + i * taps * width, width);
    }
    if (taps == 1 || transforms) continue;
    from = (GeView){staged.data, GE_FLOAT32, 3, {taps, count, width}, {width, taps * width, 1}};
    GeView to = {packed + channel * width,
                 GE_FLOAT32,
                 3,
                 {taps, count, width},
                 {channels * width, width, 1}};
    copy_view(pack->routines, NULL, &to, &from);
  }
}

static void pack_panels(const void *data, int64_t first, int64_t end, int worker) {
  const GeTask *task = data;
  const Pack *pack = task->data;
  const Source *source = task->state;
  const Panels *panels = &source->panels;
  for (int64_t index = first; index < end; index++) {
    int64_t batch = index / panels->count, offset;
    float *packed =
        (float *)task->outputs[0]->data + batch * source->depth * panels->vectors * panels->lanes;
    if (pack->packing >= PACK_FILTERS) {
      pack_filters(task, batch, index % panels->count, packed, worker);
      continue;
    }
    GeView matrix = source->matrix;
    walk_offsets(&source->batches, source->batches.rank, batch, &offset);
    matrix.data = (char *)task->inputs[0]->data + offset * (int64_t)sizeof(float);
    pack_panel(pack->routines, &matrix, index % panels->count, packed);
  }
}

static bool run_pack(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Source *source = task->state;
  run_ranges(task->workers, source->count * source->panels.count,
             (double)ge_view_count(task->inputs[0]) / 2, pack_panels, task);
  return true;
}

static GeKernel compile_pack(const Routines *routines, const GeNode *node) {
  const int64_t *packing = ge_node_attr(node, "packing")->ints;
  Pack pack = {routines, (Packing)packing[0], packing[1]};
  GeKernel kernel = KERNEL(bind_pack, run_pack, pack, Source);
  kernel.reads_unaligned = true;
  return kernel;
}

/* The layout pass gives this engine its own Pack nodes without asking. */
static const char *refuse_pack(G_GNUC_UNUSED const GeNode *node) {
  return "it packs only for its own kernels";
}

const Family pack_family = {refuse_pack, NULL, compile_pack};
