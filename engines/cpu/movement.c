/* Ops that only move elements, of any type: Copy, Concat, Pad and Gather. */
#include <string.h>

#include "copy.h"

typedef struct Movement {
  const Routines *routines;
  int axis;
  int64_t before[GE_MAX_RANK];
  int64_t filler;
} Movement;

static GeKernel movement_kernel(bool (*run)(const GeTask *, GError **), Movement movement) {
  GeKernel kernel = KERNEL(NULL, run, movement, char);
  kernel.reads_unaligned = true;
  return kernel;
}

/* Any strides will do. The result lies as most of its inputs do. */
static void follow_inputs(G_GNUC_UNUSED const Routines *routines, const GeNode *node,
                          GePortLayout *inputs, GePortLayout *output) {
  const GeValue *leader = ge_node_input(node, 0);
  for (int i = ge_node_input_count(node) - 1; i >= 0; i--) {
    inputs[i].demand = GE_DEMAND_NOTHING;
    const GeValue *input = ge_node_input(node, i);
    if (ge_node_op(node) == &ge_op_Concat && !ge_value_is_constant(input)) leader = input;
  }
  output->demand = GE_DEMAND_NOTHING;
  ge_value_order(leader, output->order);
}

static bool run_copy(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Movement *movement = task->data;
  copy_view(movement->routines, task->workers, task->outputs[0], task->inputs[0]);
  return true;
}

static GeKernel compile_copy(const Routines *routines, G_GNUC_UNUSED const GeNode *node) {
  return movement_kernel(run_copy, (Movement){routines});
}

const Family copy_family = {NULL, follow_inputs, compile_copy};

static bool run_concat(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Movement *movement = task->data;
  int64_t at = 0;
  for (int i = 0; i < task->input_count; i++) {
    const GeView *input = task->inputs[i];
    GeView part = view_slice(task->outputs[0], movement->axis, at, input->dims[movement->axis]);
    /* Its producer may have written it there. */
    if (part.data != input->data) copy_view(movement->routines, task->workers, &part, input);
    at += input->dims[movement->axis];
  }
  return true;
}

static GeKernel compile_concat(const Routines *routines, const GeNode *node) {
  return movement_kernel(run_concat, (Movement){routines, ge_node_axis(node)});
}

const Family concat_family = {NULL, follow_inputs, compile_concat};

static const char *refuse_pad(const GeNode *node) {
  const GeAttr *pads = ge_node_attr(node, "pads");
  for (int i = 0; i < pads->count; i++) {
    if (pads->ints[i] < 0) return "it crops";
  }
  return g_str_equal(ge_node_attr(node, "mode")->s, "constant") ? NULL : "its mode is not constant";
}

static bool run_pad(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Movement *movement = task->data;
  const void *filler = task->inputs[2] ? task->inputs[2]->data : &movement->filler;
  copy_padded(movement->routines, task->workers, task->outputs[0], task->inputs[0],
              movement->before, filler);
  return true;
}

static GeKernel compile_pad(const Routines *routines, const GeNode *node) {
  Movement movement = {routines};
  int64_t after[GE_MAX_RANK];
  ge_node_pads(node, movement.before, after);
  ge_store_real(output_type(node)->dtype, &movement.filler, ge_node_attr(node, "value")->f);
  return movement_kernel(run_pad, movement);
}

const Family pad_family = {refuse_pad, follow_inputs, compile_pad};

typedef struct Gather {
  const GeTask *task;
  int64_t length;  /* of the axis */
  int64_t indices; /* how many */
  int64_t bytes;   /* of what one index selects */
} Gather;

static int64_t index_at(const GeView *indices, int64_t at) {
  int64_t wide;
  int32_t narrow;
  const char *data = indices->data;
  if (indices->dtype == GE_INT64) return *(int64_t *)memcpy(&wide, data + at * 8, sizeof wide);
  return *(int32_t *)memcpy(&narrow, data + at * 4, sizeof narrow);
}

static void gather_rows(const void *data, int64_t first, int64_t end, G_GNUC_UNUSED int worker) {
  const Gather *gather = data;
  const GeTask *task = gather->task;
  const int64_t bytes = gather->bytes;
  int64_t outer = first / gather->indices, at = first % gather->indices;
  for (int64_t row = first; row < end; row++) {
    int64_t index = index_at(task->inputs[1], at);
    int64_t source = outer * gather->length + (index < 0 ? index + gather->length : index);
    memcpy((char *)task->outputs[0]->data + row * bytes,
           (const char *)task->inputs[0]->data + source * bytes, (size_t)bytes);
    if (++at < gather->indices) continue;
    at = 0;
    outer++;
  }
}

static bool run_gather(const GeTask *task, GError **error) {
  const Movement *movement = task->data;
  const GeView *table = task->inputs[0], *indices = task->inputs[1];
  Gather gather = {task, table->dims[movement->axis], ge_view_count(indices),
                   (int64_t)ge_dtype_size(table->dtype)};
  int64_t rows = gather.indices;
  for (int axis = 0; axis < table->rank; axis++) {
    if (axis != movement->axis) {
      *(axis < movement->axis ? &rows : &gather.bytes) *= table->dims[axis];
    }
  }
  for (int64_t i = 0; i < gather.indices; i++) {
    int64_t index = index_at(indices, i);
    if (index >= -gather.length && index < gather.length) continue;
    return ge_fail(error, GE_ERROR_RUN,
                   "index %" G_GINT64_FORMAT
                   " is out of range for an axis of size %" G_GINT64_FORMAT,
                   index, gather.length);
  }
  run_ranges(task->workers, rows, (double)rows * (10 + (double)gather.bytes / 16), gather_rows,
             &gather);
  return true;
}

static const char *refuse_gather(const GeNode *node) {
  GeDtype dtype = ge_node_input_type(node, 1)->dtype;
  return dtype == GE_INT64 || dtype == GE_INT32 ? NULL : "its indices are not int32 or int64";
}

static GeKernel compile_gather(const Routines *routines, const GeNode *node) {
  return movement_kernel(run_gather, (Movement){routines, ge_node_axis(node)});
}

const Family gather_family = {refuse_gather, NULL, compile_gather};
