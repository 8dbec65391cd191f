/* Kernels that move elements, or make them from shapes, with no arithmetic. */
#include <inttypes.h>

#include "kernels.h"

static bool run_copy(const GeTask *task, G_GNUC_UNUSED GError **error) {
  view_copy(task->inputs[0], task->outputs[0]);
  return true;
}

const GeKernel reference_copy = {.run = run_copy};

static void bind_shape(GeTask *task) {
  int64_t start = ge_node_attr(task->node, "start")->i;
  *(int *)task->state = (int)(start < 0 ? MAX(start + task->inputs[0]->rank, 0) : start);
}

static bool run_shape(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const int64_t *sizes = task->inputs[0]->dims + *(const int *)task->state;
  Cursor output = cursor_start(task->outputs[0]);
  for (int i = 0; i < task->outputs[0]->dims[0]; i++) {
    cursor_write(&output, DOMAIN_INTEGER, (Number){.integer = sizes[i]});
  }
  return true;
}

const GeKernel reference_shape = {bind_shape, run_shape, .state_size = sizeof(int)};

static bool run_iota(const GeTask *task, G_GNUC_UNUSED GError **error) {
  Cursor output = cursor_start(task->outputs[0]);
  for (int64_t i = 0, count = ge_view_count(task->outputs[0]); i < count; i++) {
    cursor_write(&output, DOMAIN_INTEGER, (Number){.integer = i});
  }
  return true;
}

const GeKernel reference_iota = {.run = run_iota};

static void bind_axis(GeTask *task) {
  *(int *)task->state = ge_node_axis(task->node);
}

static bool run_concat(const GeTask *task, G_GNUC_UNUSED GError **error) {
  int axis = *(const int *)task->state;
  int64_t filled = 0;
  for (int port = 0; port < task->input_count; port++) {
    const GeView *x = task->inputs[port];
    GeView part = view_narrow(*task->outputs[0], axis, filled, x->dims[axis]);
    /* Its producer may have written it in place. */
    if (x->data != part.data) view_copy(x, &part);
    filled += x->dims[axis];
  }
  return true;
}

const GeKernel reference_concat = {bind_axis, run_concat, .state_size = sizeof(int)};

static bool run_gather(const GeTask *task, GError **error) {
  int axis = *(const int *)task->state;
  const GeView *x = task->inputs[0];
  const GeView *indices = task->inputs[1];
  int64_t length = x->dims[axis];
  int64_t lowest = ge_dtype_class(indices->dtype) == GE_SIGNED ? -length : 0;
  /* The output is one such slice for each position on the axes that the indices give it. */
  GeView slice = *task->outputs[0];
  GeView places = view_axes(&slice, axis, axis + indices->rank);
  for (int i = 0; i < indices->rank; i++) slice.dims[axis + i] = 1;
  Cursor next_index = cursor_start(indices);
  Cursor next_place = cursor_start(&places);
  for (int64_t left = ge_view_count(indices); left > 0; left--) {
    int64_t index = cursor_read(&next_index, DOMAIN_INTEGER).integer;
    if (index < lowest || index >= length) {
      return ge_fail(error, GE_ERROR_RUN,
                     "index %" PRId64 " is out of range for axis %d, which has size %" PRId64,
                     index, axis, length);
    }
    GeView chosen = view_narrow(*x, axis, index < 0 ? index + length : index, 1);
    slice.data = cursor_next(&next_place);
    view_copy(&chosen, &slice);
  }
  return true;
}

const GeKernel reference_gather = {bind_axis, run_gather, .state_size = sizeof(int)};
