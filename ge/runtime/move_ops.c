/* The executor's ops on sizes, Buffers and variables. */
#include "graph/size_table.h"
#include "runtime/own_ops.h"

Flow settle_symbols(Executor *executor, const Step *step, GError **error) {
  binding_settle(executor->binding);
  return flow_if(binding_check(executor->binding, step->requirements, error) &&
                 (!step->late || places_refresh(executor, step_index(executor, step), error)));
}

static Flow read_sizes(Executor *executor, const Step *step, GeTask *task, GError **error) {
  const GeView *view = task->inputs[0];
  for (int i = 0; i < step->symbols->count; i++) {
    binding_set_symbol(executor->binding, step->symbols->ints[i],
                       ge_size_of(ge_load_int(view->dtype, ge_view_element(view, i))));
  }
  return settle_symbols(executor, step, error);
}

static Flow write_sizes(Executor *executor, const Step *step, GeTask *task,
                        G_GNUC_UNUSED GError **error) {
  const GeAttr *values = step->values;
  const GeView *view = task->outputs[0];
  for (int i = 0; i < values->count; i++) {
    ge_store_int(view->dtype, ge_view_element(view, i),
                 size_number(executor->binding->numbers, values->ints[i]));
  }
  return FLOW_NEXT;
}

static Flow read_shape(Executor *executor, const Step *step, GeTask *task, GError **error) {
  binding_set_shape(executor->binding, step, 0, task->inputs[0]->dims);
  return settle_symbols(executor, step, error);
}

/* One that is appended to starts empty. Any other is sized by what is carried into it. */
static Flow open_buffer(Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                        GError **error) {
  if (step->symbols && !step->accumulates) return FLOW_NEXT;
  binding_set_shape(executor->binding, step, 0, (int64_t[GE_MAX_RANK]){0});
  return settle_symbols(executor, step, error);
}

static Flow resize_buffer(Executor *executor, const Step *writer, const int64_t *dims,
                          GError **error) {
  const Step *buffer = PLAN_AT(executor->plan, steps, Step, writer->argument);
  if (!buffer->symbols) return FLOW_NEXT;
  binding_set_shape(executor->binding, buffer, 0, dims);
  return settle_symbols(executor, buffer, error);
}

/* Copies input `from` to `offset` bytes into port `to`. */
static Flow move(const Executor *executor, const Step *step, const GeTask *task, int to, int from,
                 size_t offset, GError **error) {
  const GeView *source = task->inputs[from],
               *target = to < task->input_count ? task->inputs[to] : task->outputs[0];
  return space_copy(port_space(executor, step, to), (char *)target->data + offset,
                    port_space(executor, step, from), source->data, view_bytes(source), error)
             ? FLOW_NEXT
             : step_failed(step, error);
}

static Flow carry(Executor *executor, const Step *step, GeTask *task, GError **error) {
  if (step->late && resize_buffer(executor, step, task->inputs[1]->dims, error) == FLOW_FAILED) {
    return FLOW_FAILED;
  }
  return move(executor, step, task, 0, 1, 0, error);
}

static Flow append(Executor *executor, const Step *step, GeTask *task, GError **error) {
  const GeView *rows = task->inputs[0], *value = task->inputs[1];
  int64_t row = *(const int64_t *)task->inputs[2]->data, dims[GE_MAX_RANK] = {row + 1};
  for (int axis = 0; axis < value->rank; axis++) {
    dims[axis + 1] = value->dims[axis];
    if (!row || value->dims[axis] == rows->dims[axis + 1]) continue;
    ge_fail(error, GE_ERROR_TYPE,
            "axis %d of a scanned value changes from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
            axis, rows->dims[axis + 1], value->dims[axis]);
    return step_failed(step, error);
  }
  if (resize_buffer(executor, step, dims, error) == FLOW_FAILED) return FLOW_FAILED;
  return move(executor, step, task, 0, 1, (size_t)row * view_bytes(value), error);
}

static Flow count(G_GNUC_UNUSED Executor *executor, const Step *step, GeTask *task,
                  G_GNUC_UNUSED GError **error) {
  if (step->accumulates) {
    ++*(int64_t *)task->inputs[0]->data;
  } else {
    ge_store_int(task->inputs[0]->dtype, task->inputs[0]->data, step->number);
  }
  return FLOW_NEXT;
}

static Flow transfer(Executor *executor, const Step *step, GeTask *task, GError **error) {
  return move(executor, step, task, 1, 0, 0, error);
}

static Variable *variable_of(const Executor *executor, const Step *step) {
  return executor
      ->holds[operand_buffer(executor->plan, step_operand(executor->plan, step, 0))->index]
      .variable;
}

static Flow read_variable(Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                          GError **error) {
  const Variable *variable = variable_of(executor, step);
  if (variable->initialised) return FLOW_NEXT;
  ge_fail(error, GE_ERROR_STATE, "variable '%s' is not initialised", variable->name);
  return step_failed(step, error);
}

static Flow is_initialised(Executor *executor, const Step *step, GeTask *task,
                           G_GNUC_UNUSED GError **error) {
  *(uint8_t *)task->outputs[0]->data = variable_of(executor, step)->initialised;
  return FLOW_NEXT;
}

static Flow assign(Executor *executor, const Step *step, GeTask *task, GError **error) {
  Flow flow = move(executor, step, task, 0, 1, 0, error);
  variable_of(executor, step)->initialised |= flow == FLOW_NEXT;
  executor->effects++;
  return flow;
}

static Flow guard(Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                  GError **error) {
  const GError *failure = binding_failure(executor->binding, step_index(executor, step));
  if (failure) g_propagate_error(error, g_error_copy(failure));
  return flow_if(!failure && binding_check(executor->binding, step->requirements, error));
}

static Flow fail(G_GNUC_UNUSED Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                 GError **error) {
  ge_fail(error, GE_ERROR_RUN, "%s", ge_node_attr(step->node, "message")->s);
  return step_failed(step, error);
}

const OwnOp move_ops[] = {
    {&ge_op_ReadSizes, read_sizes},
    {&ge_op_Sizes, write_sizes},
    {&ge_op_ReadShape, read_shape},
    {&ge_op_Buffer, open_buffer},
    {&ge_op_Carry, carry},
    {&ge_op_Append, append},
    {&ge_op_Count, count},
    {&ge_op_Transfer, transfer},
    {&ge_op_ReadVariable, read_variable},
    {&ge_op_IsInitialized, is_initialised},
    {&ge_op_Assign, assign},
    {&ge_op_Guard, guard},
    {&ge_op_Fail, fail},
    {NULL},
};
