#include "runtime/executor.h"

#include <ge/ops.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "graph/memory.h"
#include "graph/size_table.h"
#include "runtime/binding.h"

enum { KEPT_BINDINGS = 8 };

/* Memory that only grows, and keeps nothing when it does. */
typedef struct Region {
  char *data;
  int64_t size;
} Region;

struct Executor {
  const Plan *plan;
  GeWorkers *workers;
  Binding *bindings[KEPT_BINDINGS]; /* the one in use first */
  Region arena, scratch;
  uint64_t arena_count; /* how many arenas there have been */
  Region *growing;      /* by buffer */
  char **starts;        /* by buffer, for those that are not in the arena */
  bool *made;           /* by output: whether this run allocated it */
};

Executor *executor_new(const Plan *plan, GeWorkers *workers) {
  Executor *executor = g_new0(Executor, 1);
  executor->plan = plan;
  executor->workers = workers;
  executor->growing = g_new0(Region, plan->buffers->len);
  executor->starts = g_new0(char *, plan->buffers->len);
  executor->made = g_new0(bool, plan->outputs->len);
  return executor;
}

void executor_free(Executor *executor) {
  for (int i = 0; i < KEPT_BINDINGS; i++) binding_free(executor->bindings[i]);
  for (guint i = 0; i < executor->plan->buffers->len; i++) free(executor->growing[i].data);
  free(executor->arena.data);
  free(executor->scratch.data);
  g_free(executor->growing);
  g_free(executor->starts);
  g_free(executor->made);
  g_free(executor);
}

static bool reserve(Region *region, int64_t size, GError **error) {
  if (region->data && size <= region->size) return true;
  free(region->data);
  *region = (Region){memory_alloc(size, error), size};
  return region->data;
}

static bool reserve_scratch(Executor *executor, GError **error) {
  return reserve(&executor->scratch, executor->bindings[0]->scratch_size, error);
}

static bool choose_binding(Executor *executor, const GeTensor *const *inputs, GError **error) {
  Binding **kept = executor->bindings;
  int at = 0;
  while (at < KEPT_BINDINGS - 1 && kept[at] && !binding_fits(kept[at], inputs)) at++;
  Binding *binding = kept[at] ? kept[at] : binding_new(executor->plan, executor->workers);
  for (; at > 0; at--) kept[at] = kept[at - 1];
  kept[0] = binding;
  return binding_fits(binding, inputs) || binding_bind(binding, inputs, error);
}

static const Operand *operand_at(const Executor *executor, int index) {
  return PLAN_AT(executor->plan, operands, Operand, index);
}

static void locate(Executor *executor, int operand) {
  Binding *binding = executor->bindings[0];
  char *start = executor->starts[operand_at(executor, operand)->buffer];
  binding->views[operand].data = start ? start + binding->offsets[operand] : NULL;
}

/* Points the views into the arena and at the constants, unless they already are. */
static bool locate_all(Executor *executor, GError **error) {
  const Plan *plan = executor->plan;
  Binding *binding = executor->bindings[0];
  if (!executor->arena.data || binding->arena_size > executor->arena.size) executor->arena_count++;
  if (!reserve(&executor->arena, binding->arena_size, error) || !reserve_scratch(executor, error)) {
    return false;
  }
  if (binding->located_in == executor->arena_count && !plan->has_late_steps) return true;
  char *next = executor->arena.data;
  for (guint i = 0; i < plan->buffers->len; i++) {
    const Buffer *buffer = PLAN_AT(plan, buffers, Buffer, i);
    executor->starts[i] = buffer->constant ? ge_tensor_data(buffer->constant) : NULL;
    if (buffer->home != HOME_ARENA) continue;
    executor->starts[i] = next;
    next += memory_round_up(binding->bytes[i]);
  }
  for (int i = 0; i < (int)plan->operands->len; i++) locate(executor, i);
  binding->located_in = executor->arena_count;
  return true;
}

static bool provide_output(Executor *executor, const Run *run, int output, GError **error) {
  int operand = *PLAN_AT(executor->plan, outputs, int, output);
  const GeView *view = &executor->bindings[0]->views[operand];
  GeType type = {view->dtype, view->rank};
  memcpy(type.dims, view->dims, sizeof type.dims);
  GeTensor **tensor = &run->outputs[output];
  if (!*tensor) {
    *tensor = ge_tensor_new(&type, error);
    executor->made[output] = true;
    if (!*tensor) return ge_node_blame(operand_at(executor, operand)->value->node, error);
  } else if (!ge_type_equal(ge_tensor_type(*tensor), &type)) {
    const GeNode *net = ge_block_net_output(&executor->plan->graph->root);
    g_autofree char *given = ge_type_to_text(ge_tensor_type(*tensor), NULL);
    g_autofree char *expected = ge_type_to_text(&type, NULL);
    return ge_fail(error, GE_ERROR_ARGUMENT, "the tensor for output '%s' is %s; expected %s",
                   ge_node_attr(net, "names")->strings[output], given, expected);
  }
  executor->starts[operand_at(executor, operand)->buffer] = ge_tensor_data(*tensor);
  return true;
}

static bool attach_borders(Executor *executor, const Run *run, GError **error) {
  const Plan *plan = executor->plan;
  for (guint i = 0; i < plan->inputs->len; i++) {
    int buffer = operand_at(executor, *PLAN_AT(plan, inputs, int, i))->buffer;
    executor->starts[buffer] = ge_tensor_data(run->inputs[i]);
  }
  for (int i = 0; i < (int)plan->outputs->len; i++) {
    bool late = operand_at(executor, *PLAN_AT(plan, outputs, int, i))->late;
    if (!late && !provide_output(executor, run, i, error)) return false;
  }
  for (guint i = 0; i < plan->borrowed->len; i++)
    locate(executor, *PLAN_AT(plan, borrowed, int, i));
  return true;
}

static void read_sizes(Binding *binding, const GeTask *task) {
  const GeAttr *symbols = ge_node_attr(task->node, "symbols");
  int first = G_MAXINT;
  for (int i = 0; i < symbols->count; i++) {
    int index = size_index(symbols->ints[i]);
    const GeView *view = task->inputs[0];
    binding->numbers[index] = ge_size_of(ge_load_int(view->dtype, ge_view_element(view, i)));
    first = MIN(first, index);
  }
  sizes_evaluate(binding->plan->graph->sizes, first, binding->numbers);
}

static void write_sizes(const Binding *binding, const GeTask *task) {
  const GeAttr *values = ge_node_attr(task->node, "values");
  const GeView *view = task->outputs[0];
  for (int i = 0; i < values->count; i++) {
    ge_store_int(view->dtype, ge_view_element(view, i),
                 size_number(binding->numbers, values->ints[i]));
  }
}

/* Binds a step whose sizes the run has only now found, and gives its results memory. */
static bool bind_late(Executor *executor, const Run *run, int index, bool *has_work,
                      GError **error) {
  const Plan *plan = executor->plan;
  const Step *step = PLAN_AT(plan, steps, Step, index);
  Binding *binding = executor->bindings[0];
  if (!binding_bind_step(binding, index, has_work, error) || !reserve_scratch(executor, error)) {
    return false;
  }
  for (int i = 0; i < step->node->outputs.count; i++) {
    int operand = *PLAN_AT(plan, ports, int, step->first_port + step->node->inputs.count + i);
    const Operand *result = operand_at(executor, operand);
    const Buffer *buffer = PLAN_AT(plan, buffers, Buffer, result->buffer);
    bool is_new = result->late && result->value->storage.base == result->value;
    if (is_new && buffer->home == HOME_OUTPUT) {
      if (!provide_output(executor, run, buffer->index, error)) return false;
    } else if (is_new) {
      Region *region = &executor->growing[result->buffer];
      if (!reserve(region, binding->bytes[result->buffer], error)) {
        return ge_node_blame(step->node, error);
      }
      executor->starts[result->buffer] = region->data;
    }
    locate(executor, operand);
  }
  return true;
}

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool run_steps(Executor *executor, const Run *run, GError **error) {
  Binding *binding = executor->bindings[0];
  for (int i = 0; i < binding->active_count; i++) {
    int index = binding->active[i];
    const Step *step = PLAN_AT(executor->plan, steps, Step, index);
    GeTask *task = &binding->tasks[index];
    bool has_work = true;
    if (step->late && !bind_late(executor, run, index, &has_work, error)) return false;
    if (!has_work) continue;
    if (step->kernel.run) {
      int64_t start = run->trace ? nanoseconds() : 0;
      task->shared = executor->scratch.data;
      if (!step->kernel.run(task, error)) return ge_node_blame(step->node, error);
      if (run->trace) run->trace(step->node, start, nanoseconds(), run->trace_data);
    } else if (step->node->op == &ge_op_ReadSizes) {
      read_sizes(binding, task);
      if (!binding_check(binding, step->requirements, error)) return false;
    } else {
      write_sizes(binding, task);
    }
  }
  return true;
}

bool executor_run(Executor *executor, const Run *run, GError **error) {
  bool ran = choose_binding(executor, run->inputs, error) && locate_all(executor, error) &&
             attach_borders(executor, run, error) && run_steps(executor, run, error);
  for (guint i = 0; i < executor->plan->outputs->len; i++) {
    if (!ran && executor->made[i]) g_clear_pointer(&run->outputs[i], ge_tensor_unref);
    executor->made[i] = false;
  }
  return ran;
}
