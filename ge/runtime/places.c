#include "runtime/places.h"

#include <ge/ops.h>

static bool reserve(Region *region, Space space, int64_t size, GError **error) {
  if (region->data && size <= region->size) return true;
  space_free(space, region->data);
  *region = (Region){space_alloc(space, size, error), size};
  return region->data;
}

/* Doubling keeps a loop that grows a tensor from allocating on every trip. */
static bool grow(Region *region, Space space, int64_t size, bool keeps_contents, GError **error) {
  Region larger = {0};
  bool grown = reserve(&larger, space, MAX(size, 2 * region->size), error) &&
               (!keeps_contents ||
                space_copy(space, larger.data, space, region->data, (size_t)region->size, error));
  space_free(space, grown ? region->data : larger.data);
  if (grown) *region = larger;
  return grown;
}

void places_free(Executor *executor) {
  const Plan *plan = executor->plan;
  for (int i = 0; i < KEPT_BINDINGS; i++) binding_free(executor->kept[i]);
  for (guint i = 0; i < plan->buffers->len; i++) {
    space_free(PLAN_AT(plan, buffers, Buffer, i)->space, executor->growing[i].data);
  }
  for (guint i = 0; i < plan->arenas->len; i++) {
    space_free(*PLAN_AT(plan, arenas, Space, i), executor->arenas[i].data);
  }
  space_free((Space){0}, executor->scratch.data);
}

static bool reserve_scratch(Executor *executor, GError **error) {
  return reserve(&executor->scratch, (Space){0}, executor->binding->scratch_size, error);
}

static bool choose_binding(Executor *executor, GError **error) {
  const GeTensor *const *inputs = executor->run->inputs;
  Binding **kept = executor->kept;
  int at = 0;
  bool fits = false;
  while (kept[at] && !(fits = binding_fits(kept[at], inputs)) && at < KEPT_BINDINGS - 1) at++;
  Binding *binding = kept[at] ? kept[at] : binding_new(executor->plan, executor->workers);
  for (; at > 0; at--) kept[at] = kept[at - 1];
  executor->binding = kept[0] = binding;
  return fits || binding_bind(binding, inputs, error);
}

static const Operand *operand_at(const Executor *executor, int index) {
  return PLAN_AT(executor->plan, operands, Operand, index);
}

static void locate(Executor *executor, int operand) {
  Binding *binding = executor->binding;
  char *start = executor->starts[operand_at(executor, operand)->buffer];
  binding->views[operand].data = start ? start + binding->offsets[operand] : NULL;
}

/* Points the views into the arenas and at the constants, unless they already are. */
static bool locate_all(Executor *executor, GError **error) {
  const Plan *plan = executor->plan;
  Binding *binding = executor->binding;
  for (guint i = 0; i < plan->arenas->len; i++) {
    Region *arena = &executor->arenas[i];
    executor->arena_count += !arena->data || binding->arena_sizes[i] > arena->size;
    if (!reserve(arena, *PLAN_AT(plan, arenas, Space, i), binding->arena_sizes[i], error)) {
      return false;
    }
  }
  if (binding->located_in == executor->arena_count && !plan->has_late_steps) return true;
  for (guint i = 0; i < plan->buffers->len; i++) {
    const Buffer *buffer = PLAN_AT(plan, buffers, Buffer, i);
    executor->starts[i] = buffer->constant ? ge_tensor_data(buffer->constant)
                          : buffer->home == HOME_ARENA
                              ? executor->arenas[buffer->index].data + binding->arena_offsets[i]
                              : NULL;
  }
  for (int i = 0; i < (int)plan->operands->len; i++) locate(executor, i);
  binding->located_in = executor->arena_count;
  return true;
}

static bool provide_output(Executor *executor, int output, GError **error) {
  int operand = *PLAN_AT(executor->plan, outputs, int, output);
  GeType type = ge_view_type(&executor->binding->views[operand]);
  GeTensor **tensor = &executor->run->outputs[output];
  bool fits = *tensor && ge_type_equal(ge_tensor_type(*tensor), &type);
  if (!fits &&
      (!*tensor || executor->made[output])) { /* an earlier step's may have another shape */
    ge_tensor_unref(*tensor);
    *tensor = ge_tensor_new(&type, error);
    executor->made[output] = true;
    if (!*tensor) return ge_node_blame(operand_at(executor, operand)->value->node, error);
  } else if (!fits) {
    const GeNode *net = ge_block_net_output(&executor->plan->graph->root);
    g_autofree char *given = ge_type_to_text(ge_tensor_type(*tensor), NULL);
    g_autofree char *expected = ge_type_to_text(&type, NULL);
    return ge_fail(error, GE_ERROR_ARGUMENT, "the tensor for output '%s' is %s; expected %s",
                   ge_node_attr(net, "names")->strings[output], given, expected);
  }
  executor->starts[operand_at(executor, operand)->buffer] = ge_tensor_data(*tensor);
  return true;
}

static bool attach_borrowed(Executor *executor, GError **error) {
  const Plan *plan = executor->plan;
  for (guint i = 0; i < plan->inputs->len; i++) {
    executor->starts[operand_at(executor, *PLAN_AT(plan, inputs, int, i))->buffer] =
        ge_tensor_data(executor->run->inputs[i]);
  }
  for (guint i = 0; i < plan->variables->len; i++) {
    executor->starts[PLAN_AT(plan, variables, VariableUse, i)->buffer] =
        executor->holds[i].variable->data;
  }
  for (int i = 0; i < (int)plan->outputs->len; i++) {
    bool late = operand_at(executor, *PLAN_AT(plan, outputs, int, i))->late;
    if (!late && !provide_output(executor, i, error)) return false;
  }
  for (guint i = 0; i < plan->borrowed->len; i++) {
    locate(executor, *PLAN_AT(plan, borrowed, int, i));
  }
  return true;
}

bool places_prepare(Executor *executor, GError **error) {
  if (!choose_binding(executor, error)) return false;
  executor->binding->epoch++;
  return reserve_scratch(executor, error) && locate_all(executor, error) &&
         attach_borrowed(executor, error);
}

static bool provide_growing(Executor *executor, const Step *step, int buffer, GError **error) {
  Binding *binding = executor->binding;
  Region *region = &executor->growing[buffer];
  if (!region->data || binding->bytes[buffer] > region->size) {
    Space space = PLAN_AT(executor->plan, buffers, Buffer, buffer)->space;
    if (!grow(region, space, binding->bytes[buffer], step->accumulates, error)) {
      return ge_node_blame(step->node, error);
    }
    binding->epoch++; /* others that take turns in this slot point to where it was */
  }
  executor->starts[buffer] = region->data;
  return true;
}

bool places_bind_late(Executor *executor, int index, GError **error) {
  const Plan *plan = executor->plan;
  const Step *step = PLAN_AT(plan, steps, Step, index);
  if (!binding_bind_step(executor->binding, index, error) || !reserve_scratch(executor, error)) {
    return false;
  }
  for (int i = 0; i < step->node->outputs.count; i++) {
    int operand = step_operand(plan, step, step->node->inputs.count + i);
    const Operand *result = operand_at(executor, operand);
    const Buffer *buffer = operand_buffer(plan, operand);
    if (result->late && result->value->storage.base == result->value &&
        !(buffer->home == HOME_OUTPUT ? provide_output(executor, buffer->index, error)
                                      : provide_growing(executor, step, result->buffer, error))) {
      return false;
    }
    locate(executor, operand);
  }
  executor->binding->bound_in[index] = executor->binding->epoch;
  return true;
}
