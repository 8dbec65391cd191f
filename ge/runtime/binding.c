#include "runtime/binding.h"

#include <ge/ops.h>
#include <string.h>

#include "compile/evaluate.h"
#include "graph/memory.h"
#include "graph/require.h"
#include "graph/size_table.h"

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
  binding->has_work = g_new0(bool, plan->steps->len);
  binding->bound_in = g_new0(uint64_t, plan->steps->len);
  binding->stream_starts = g_new0(int, plan->streams->len + 2);
  binding->arena_offsets = g_new0(int64_t, plan->buffers->len);
  binding->arena_sizes = g_new0(int64_t, plan->arenas->len);
  binding->failures = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_error_free);
  binding->first_changed = G_MAXINT;
  for (int i = 0; i < (int)plan->ports->len; i++) {
    int operand = *PLAN_AT(plan, ports, int, i);
    if (operand >= 0) binding->ports[i] = &binding->views[operand];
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
  void *parts[] = {binding->numbers,       binding->views,         binding->offsets,
                   binding->bytes,         binding->ports,         binding->tasks,
                   binding->active,        binding->has_work,      binding->bound_in,
                   binding->stream_starts, binding->arena_offsets, binding->arena_sizes};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) g_free(parts[i]);
  g_aligned_free(binding->states);
  g_hash_table_unref(binding->failures);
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
  if (MAX(span, bytes) > MEMORY_LIMIT) {
    return ge_fail(error, GE_ERROR_LIMIT, "its result is too large");
  }
  bind_view(binding, index);
  int64_t *needed = &binding->bytes[operand->buffer];
  if (value->storage.base == value) *needed = operand->late ? bytes : MAX(*needed, bytes);
  return true;
}

bool step_acts(const Step *step) {
  const GeOp *op = step->node->op;
  return step->kernel.run || (op->traits & GE_OP_STATEFUL) || op == &ge_op_Sizes ||
         op == &ge_op_ReadSizes || op == &ge_op_Transfer || op == &ge_op_NetOutput;
}

/* A late step may have early results too. Their memory is settled with the rest, and only then. */
static bool bind_outputs(Binding *binding, const Step *step, bool late, GError **error) {
  for (int i = 0; i < step->node->outputs.count; i++) {
    int operand = step_operand(binding->plan, step, step->node->inputs.count + i);
    if (PLAN_AT(binding->plan, operands, Operand, operand)->late != late) continue;
    if (!bind_output(binding, operand, error)) return ge_node_blame(step->node, error);
  }
  return true;
}

/* Whether a step with these operands changes anything. */
static bool has_work(const Step *step, const GeTask *task) {
  const GeOp *op = step->node->op;
  if (op == &ge_op_Guard) return step->requirements;
  if (op == &ge_op_Buffer || op == &ge_op_ReadShape) return false; /* unless it binds symbols */
  if (op == &ge_op_Carry) {
    return step->late ||
           ge_node_input(step->node, 0)->storage.base != ge_node_input(step->node, 1)->storage.base;
  }
  bool work = !task->output_count || (op->traits & GE_OP_STATEFUL);
  for (int i = 0; i < task->output_count; i++) work |= ge_view_count(task->outputs[i]) > 0;
  return work && step_acts(step);
}

bool binding_bind_step(Binding *binding, int index, GError **error) {
  const Step *step = PLAN_AT(binding->plan, steps, Step, index);
  if (!bind_outputs(binding, step, step->late, error)) return false;
  binding->has_work[index] = has_work(step, &binding->tasks[index]);
  int64_t scratch =
      binding->has_work[index] ? kernel_bind(&step->kernel, &binding->tasks[index]) : 0;
  binding->scratch_size = MAX(binding->scratch_size, scratch);
  return true;
}

const GError *binding_failure(const Binding *binding, int guard) {
  return g_hash_table_lookup(binding->failures, GINT_TO_POINTER(guard));
}

static bool bind_range(Binding *binding, int first, int end, GError **error);

/* Shapes that do not suit a block are no error unless the run enters it. */
static void bind_block(Binding *binding, int index) {
  const Step *guard = PLAN_AT(binding->plan, steps, Step, index);
  GError *failure = guard->failure ? g_error_copy(guard->failure) : NULL;
  if (!failure && binding_check(binding, guard->early_requirements, &failure) &&
      bind_range(binding, index + 1, guard->argument, &failure)) {
    return;
  }
  g_hash_table_insert(binding->failures, GINT_TO_POINTER(index), failure);
  for (int i = index; i < guard->argument; i++) binding->has_work[i] = i == index;
}

static bool bind_range(Binding *binding, int first, int end, GError **error) {
  for (int i = first; i < end; i++) {
    const Step *step = PLAN_AT(binding->plan, steps, Step, i);
    binding->has_work[i] = true;
    if (!(step->late ? bind_outputs(binding, step, false, error)
                     : binding_bind_step(binding, i, error))) {
      return false;
    }
    if (step->node->op != &ge_op_Guard) continue;
    bind_block(binding, i);
    i = step->argument - 1;
  }
  return true;
}

/* A counting sort of the steps with work, by stream. */
static void list_active(Binding *binding) {
  const Plan *plan = binding->plan;
  int *starts = binding->stream_starts;
  memset(starts, 0, sizeof *starts * (plan->streams->len + 2));
  for (guint i = 0; i < plan->steps->len; i++) {
    starts[PLAN_AT(plan, steps, Step, i)->stream + 2] += binding->has_work[i];
  }
  for (guint i = 0; i < plan->streams->len; i++) starts[i + 2] += starts[i + 1];
  for (int i = 0; i < (int)plan->steps->len; i++) {
    if (binding->has_work[i]) {
      binding->active[starts[PLAN_AT(plan, steps, Step, i)->stream + 1]++] = i;
    }
  }
}

static void fill_arenas(Binding *binding) {
  const Plan *plan = binding->plan;
  for (guint i = 0; i < plan->arenas->len; i++) binding->arena_sizes[i] = 0;
  for (guint i = 0; i < plan->buffers->len; i++) {
    const Buffer *buffer = PLAN_AT(plan, buffers, Buffer, i);
    if (buffer->home != HOME_ARENA) continue;
    int64_t *size = &binding->arena_sizes[buffer->index];
    binding->arena_offsets[i] = *size;
    *size = size_compute(GE_SIZE_ADD, *size, memory_round_up(binding->bytes[i]));
  }
}

bool binding_bind(Binding *binding, const GeTensor *const *inputs, GError **error) {
  const Plan *plan = binding->plan;
  binding->scratch_size = 0;
  binding->located_in = 0;
  g_hash_table_remove_all(binding->failures);
  for (guint i = 0; i < plan->buffers->len; i++) binding->bytes[i] = 0;
  binding->valid = bind_symbols(binding, inputs, error) &&
                   binding_check(binding, plan->requirements, error) &&
                   bind_range(binding, 0, (int)plan->steps->len, error);
  if (!binding->valid) return false;
  list_active(binding);
  fill_arenas(binding);
  return true;
}

void binding_set_symbol(Binding *binding, GeSize symbol, int64_t number) {
  int index = size_index(symbol);
  if (binding->numbers[index] != number) {
    binding->first_changed = MIN(binding->first_changed, index);
  }
  binding->numbers[index] = number;
}

void binding_set_shape(Binding *binding, const Step *step, int output, const int64_t *dims) {
  const GeType *type = &step->node->outputs.at[output]->type;
  for (int i = 0; step->symbols && i < step->symbols->count; i++) {
    for (int axis = 0; axis < type->rank; axis++) {
      if (type->dims[axis] == step->symbols->ints[i]) {
        binding_set_symbol(binding, type->dims[axis], dims[axis]);
      }
    }
  }
}

void binding_settle(Binding *binding) {
  if (binding->first_changed == G_MAXINT) return;
  sizes_evaluate(binding->plan->graph->sizes, binding->first_changed, binding->numbers);
  binding->first_changed = G_MAXINT;
  binding->epoch++;
}
