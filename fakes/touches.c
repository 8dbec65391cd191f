#include "touches.h"

/* These of the executor's ops copy between memories. The rest use their operands as the host. */
static bool moves_between_memories(const GeOp *op) {
  return op == &ge_op_Transfer || op == &ge_op_Assign || op == &ge_op_Carry ||
         op == &ge_op_Append || op == &ge_op_IteratorGetNext || op == &ge_op_Enqueue;
}

/* These look at the shape of their inputs, or at the state of a variable, or at nothing. */
static bool ignores_elements(const GeOp *op) {
  return op == &ge_op_Shape || op == &ge_op_Sizes || op == &ge_op_ReadShape ||
         op == &ge_op_ReadVariable || op == &ge_op_IsInitialized;
}

static void add(GArray *touches, const GeTask *task, const GeValue *value, const GeView *view,
                bool writes) {
  if (!view || !ge_view_count(view)) return;
  const GeEngine *engine = ge_node_engine(task->node);
  Touch touch = {value, *view, writes, engine && engine->memory ? engine : NULL};
  if (moves_between_memories(ge_node_op(task->node))) touch.space = ge_value_storage(value)->space;
  g_array_append_val(touches, touch);
}

static void add_input(GArray *touches, const GeTask *task, int port, bool writes) {
  add(touches, task, ge_node_input(task->node, port), task->inputs[port], writes);
}

static GeView narrow(GeView view, int axis, int64_t start, int64_t length) {
  if (!ge_view_count(&view)) return view;
  view.data = (char *)view.data + start * view.strides[axis] * (int64_t)ge_dtype_size(view.dtype);
  view.dims[axis] = length;
  return view;
}

/* A part that its producer wrote in place is not written again. */
static void add_concat_parts(GArray *touches, const GeTask *task) {
  int axis = ge_node_axis(task->node);
  int64_t filled = 0;
  for (int port = 0; port < task->input_count; port++) {
    const GeView *input = task->inputs[port];
    GeView part = narrow(*task->outputs[0], axis, filled, input->dims[axis]);
    if (part.data != input->data) add(touches, task, ge_node_output(task->node, 0), &part, true);
    filled += input->dims[axis];
  }
}

static void add_appended_row(GArray *touches, const GeTask *task) {
  GeView row = narrow(*task->inputs[0], 0, ge_load_int(GE_INT64, task->inputs[2]->data), 1);
  add(touches, task, ge_node_input(task->node, 0), &row, true);
}

GArray *touches_of(const GeTask *task) {
  GArray *touches = g_array_new(FALSE, FALSE, sizeof(Touch));
  const GeOp *op = ge_node_op(task->node);
  bool replaces = op == &ge_op_Assign || op == &ge_op_Carry;
  if (replaces && task->inputs[0]->data == task->inputs[1]->data) return touches;

  bool writes_input = replaces || op == &ge_op_Count || op == &ge_op_Append;
  for (int port = writes_input; !ignores_elements(op) && port < task->input_count; port++) {
    add_input(touches, task, port, false);
  }
  if (op == &ge_op_Append) {
    add_appended_row(touches, task);
  } else if (writes_input) {
    add_input(touches, task, 0, true);
  } else if (op == &ge_op_Concat) {
    add_concat_parts(touches, task);
  } else if (!op->view && op != &ge_op_Buffer) {
    for (int port = 0; port < task->output_count; port++) {
      add(touches, task, ge_node_output(task->node, port), task->outputs[port], true);
    }
  }
  return touches;
}
