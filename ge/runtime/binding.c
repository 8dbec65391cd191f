#include "runtime/binding.h"

#include <ge/ops.h>
#include <string.h>

#include "compile/evaluate.h"
#include "graph/memory.h"
#include "graph/require.h"
#include "graph/size_table.h"

static int port_operand(const Plan *plan, int port) {
  return *PLAN_AT(plan, ports, int, port);
}

static int input_operand(const Plan *plan, guint input) {
  return *PLAN_AT(plan, inputs, int, input);
}

static void bind_view(Binding *binding, int index) {
  const GeValue *value = PLAN_AT(binding->plan, operands, Operand, index)->value;
  GeView *view = &binding->views[index];
  *view = storage_view(value, &value->storage, binding->numbers, NULL);
  int64_t offset = ge_view_count(view) ? size_number(binding->numbers, value->storage.offset) : 0;
  binding->offsets[index] = offset * (int64_t)ge_dtype_size(view->dtype);
}

Binding *binding_new(const Plan *plan, GeWorkers *workers) {
  Binding *binding = g_new0(Binding, 1);
  binding->plan = plan;
  binding->numbers = g_new0(int64_t, sizes_count(plan->graph->sizes));
  binding->views = g_new0(GeView, plan->operands->len);
  binding->offsets = g_new0(int64_t, plan->operands->len);
  binding->bytes = g_new0(int64_t, plan->buffers->len);
  binding->ports = g_new0(const GeView *, plan->ports->len + 1);
  binding->tasks = g_new0(GeTask, plan->steps->len);
  binding->states = g_aligned_alloc0(1, plan->state_size + 1, MEMORY_ALIGNMENT);
  binding->active = g_new0(int, plan->steps->len);
  for (int i = 0; i < (int)plan->ports->len; i++) {
    if (port_operand(plan, i) >= 0) binding->ports[i] = &binding->views[port_operand(plan, i)];
  }
  for (int i = 0; i < (int)plan->operands->len; i++) {
    if (ge_value_is_constant(PLAN_AT(plan, operands, Operand, i)->value)) bind_view(binding, i);
  }
  for (guint i = 0; i < plan->steps->len; i++) {
    const Step *step = PLAN_AT(plan, steps, Step, i);
    const GeView **ports = binding->ports + step->first_port;
    int inputs = step->node->inputs.count;
    binding->tasks[i] = (GeTask){step->node,
                                 step->kernel.data,
                                 binding->states + step->state_offset,
                                 ports,
                                 ports + inputs,
                                 inputs,
                                 step->node->outputs.count,
                                 workers};
  }
  return binding;
}

void binding_free(Binding *binding) {
  if (!binding) return;
  void *parts[] = {binding->numbers, binding->views, binding->offsets, binding->bytes,
                   binding->ports,   binding->tasks, binding->active};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) g_free(parts[i]);
  g_aligned_free(binding->states);
  g_free(binding);
}

bool binding_fits(const Binding *binding, const GeTensor *const *inputs) {
  for (guint i = 0; binding->valid && i < binding->plan->inputs->len; i++) {
    const GeView *view = &binding->views[input_operand(binding->plan, i)];
    const GeSize *dims = ge_tensor_type(inputs[i])->dims;
    if (memcmp(view->dims, dims, sizeof *dims * (size_t)view->rank) != 0) return false;
  }
  return binding->valid;
}

static const GeValue *input_value(const Plan *plan, guint input) {
  return PLAN_AT(plan, operands, Operand, input_operand(plan, input))->value;
}

static bool report_input(const Binding *binding, guint input, int axis, const GeTensor *tensor,
                         GError **error) {
  const Plan *plan = binding->plan;
  const GeValue *value = input_value(plan, input);
  GeSize size = value->type.dims[axis];
  g_autofree char *given = ge_type_to_text(ge_tensor_type(tensor), NULL);
  g_autofree char *expected = ge_type_to_text(&value->type, plan->graph->sizes);
  g_autoptr(GString) why = g_string_new(NULL);
  if (!ge_size_is_constant(size)) {
    ge_size_print(plan->graph->sizes, size, g_string_append(why, ", where "));
    g_string_append_printf(why, " is already %" G_GINT64_FORMAT,
                           size_number(binding->numbers, size));
  }
  return ge_fail(error, GE_ERROR_ARGUMENT, "input '%s' is %s; expected %s%s", value->node->name,
                 given, expected, why->str);
}

static bool bind_symbols(Binding *binding, const GeTensor *const *inputs, GError **error) {
  const Plan *plan = binding->plan;
  const GeSizes *sizes = plan->graph->sizes;
  for (guint i = plan->inputs->len; i-- > 0;) { /* backwards, so that the first use decides */
    const GeType *type = &input_value(plan, i)->type;
    for (int axis = type->rank - 1; axis >= 0; axis--) {
      if (!ge_size_expr(sizes, type->dims[axis]).name) continue;
      binding->numbers[size_index(type->dims[axis])] = ge_tensor_type(inputs[i])->dims[axis];
    }
  }
  sizes_evaluate(sizes, 0, binding->numbers);
  for (guint i = 0; i < plan->inputs->len; i++) {
    const GeType *type = &input_value(plan, i)->type;
    for (int axis = 0; axis < type->rank; axis++) {
      if (size_number(binding->numbers, type->dims[axis]) !=
          ge_tensor_type(inputs[i])->dims[axis]) {
        return report_input(binding, i, axis, inputs[i], error);
      }
    }
  }
  return true;
}

bool binding_check(const Binding *binding, const GArray *requirements, GError **error) {
  for (guint i = 0; requirements && i < requirements->len; i++) {
    const Requirement *wanted = &g_array_index(requirements, Requirement, i);
    if (!requirement_check(wanted, size_number(binding->numbers, wanted->a),
                           size_number(binding->numbers, wanted->b), error)) {
      return false;
    }
  }
  return true;
}

static bool bind_output(Binding *binding, int index, GError **error) {
  const Operand *operand = PLAN_AT(binding->plan, operands, Operand, index);
  const GeValue *value = operand->value;
  int64_t element = (int64_t)ge_dtype_size(value->type.dtype), span = element;
  for (int axis = 0; axis < value->type.rank; axis++) {
    int64_t dim = size_number(binding->numbers, value->type.dims[axis]);
    if (dim < 0) {
      return ge_fail(error, GE_ERROR_TYPE,
                     "axis %d of its result would have size %" G_GINT64_FORMAT, axis, dim);
    }
    span = size_compute(GE_SIZE_MUL, span, MAX(dim, 1));
  }
  int64_t bytes =
      size_compute(GE_SIZE_MUL, size_number(binding->numbers, value->storage.extent), element);
  if (MAX(span, bytes) > MEMORY_LIMIT)
    return ge_fail(error, GE_ERROR_LIMIT, "its result is too large");
  bind_view(binding, index);
  int64_t *needed = &binding->bytes[operand->buffer];
  if (value->storage.base == value) *needed = operand->late ? bytes : MAX(*needed, bytes);
  return true;
}

bool binding_bind_step(Binding *binding, int index, bool *has_work, GError **error) {
  const Step *step = PLAN_AT(binding->plan, steps, Step, index);
  const GeNode *node = step->node;
  GeTask *task = &binding->tasks[index];
  *has_work = !task->output_count || node_has_trait(node, GE_OP_STATEFUL);
  for (int i = 0; i < task->output_count; i++) {
    int operand = port_operand(binding->plan, step->first_port + task->input_count + i);
    /* A late step may have early results, whose memory is already settled. */
    bool settled = binding->valid && !PLAN_AT(binding->plan, operands, Operand, operand)->late;
    if (!settled && !bind_output(binding, operand, error)) return ge_node_blame(node, error);
    *has_work |= ge_view_count(task->outputs[i]) > 0;
  }
  *has_work &= step->kernel.run || node->op == &ge_op_Sizes || node->op == &ge_op_ReadSizes;
  int64_t scratch = *has_work ? kernel_bind(&step->kernel, task) : 0;
  binding->scratch_size = MAX(binding->scratch_size, scratch);
  return true;
}

static bool bind_early_outputs(Binding *binding, const Step *step, GError **error) {
  for (int i = 0; i < step->node->outputs.count; i++) {
    int operand = port_operand(binding->plan, step->first_port + step->node->inputs.count + i);
    if (PLAN_AT(binding->plan, operands, Operand, operand)->late) continue;
    if (!bind_output(binding, operand, error)) return ge_node_blame(step->node, error);
  }
  return true;
}

bool binding_bind(Binding *binding, const GeTensor *const *inputs, GError **error) {
  const Plan *plan = binding->plan;
  binding->valid = false;
  binding->active_count = 0;
  binding->arena_size = binding->scratch_size = 0;
  binding->located_in = 0;
  for (guint i = 0; i < plan->buffers->len; i++) binding->bytes[i] = 0;
  if (!bind_symbols(binding, inputs, error) || !binding_check(binding, plan->requirements, error))
    return false;
  for (int i = 0; i < (int)plan->steps->len; i++) {
    const Step *step = PLAN_AT(plan, steps, Step, i);
    bool has_work = true;
    if (!(step->late ? bind_early_outputs(binding, step, error)
                     : binding_bind_step(binding, i, &has_work, error))) {
      return false;
    }
    if (has_work) binding->active[binding->active_count++] = i;
  }
  for (guint i = 0; i < plan->buffers->len; i++) {
    if (PLAN_AT(plan, buffers, Buffer, i)->home != HOME_ARENA) continue;
    binding->arena_size =
        size_compute(GE_SIZE_ADD, binding->arena_size, memory_round_up(binding->bytes[i]));
  }
  binding->valid = true;
  return true;
}
