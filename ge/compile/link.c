#include "compile/link.h"

#include <ge/ops.h>

#include "compile/evaluate.h"
#include "compile/streams.h"
#include "compile/symbols.h"
#include "graph/memory.h"

typedef struct Linker {
  Plan *plan;
  const GePassContext *context;
  GeKernel *kernels;     /* by node id, until a step takes it */
  int *steps;            /* by node id */
  int *operands;         /* by value id; one more than the index, or 0 */
  int *buffers;          /* likewise, for a base */
  int *slot_buffers;     /* likewise, by slot */
  int *constant_readers; /* by the id of a constant base: reads that are still to come */
  bool engine_failed;    /* through no fault of the graph's, so another try may succeed */
} Linker;

static int arena_for(Plan *plan, Space space) {
  for (int i = 0; i < (int)plan->arenas->len; i++) {
    if (PLAN_AT(plan, arenas, Space, i)->engine == space.engine) return i;
  }
  return PLAN_APPEND(plan->arenas, space);
}

static int buffer_index(Linker *linker, const GeValue *value) {
  Plan *plan = linker->plan;
  const GeValue *base = value->storage.base;
  int *known = base->slot < 0 ? &linker->buffers[base->id] : &linker->slot_buffers[base->slot];
  if (*known) return *known - 1;
  Buffer buffer = {HOME_CONSTANT, .space = space_in(linker->context, base->storage.space)};
  if (base->node->op == &ge_op_Variable) {
    VariableUse use = {base->node, (int)plan->buffers->len};
    buffer.home = HOME_VARIABLE;
    buffer.index = PLAN_APPEND(plan->variables, use);
  } else if (base->slot >= 0) {
    buffer.home = ge_value_is_late(base) ? HOME_GROWING : HOME_ARENA;
    buffer.index = arena_for(plan, buffer.space);
  }
  *known = 1 + PLAN_APPEND(plan->buffers, buffer);
  return *known - 1;
}

static Buffer *buffer_of(Linker *linker, const GeValue *value) {
  int index = buffer_index(linker, value);
  return PLAN_AT(linker->plan, buffers, Buffer, index);
}

static int operand_of(Linker *linker, const GeValue *value) {
  if (!value) return -1;
  if (!linker->operands[value->id]) {
    Operand operand = {value, buffer_index(linker, value), ge_value_is_late(value)};
    int index = PLAN_APPEND(linker->plan->operands, operand);
    Home home = buffer_of(linker, value)->home;
    if (home == HOME_INPUT || home == HOME_OUTPUT || home == HOME_VARIABLE) {
      PLAN_APPEND(linker->plan->borrowed, index);
    }
    linker->operands[value->id] = 1 + index;
  }
  return linker->operands[value->id] - 1;
}

static void add_border(Linker *linker, GArray *list, Home home, const GeValue *value) {
  *buffer_of(linker, value) = (Buffer){home, (int)list->len};
  int operand = operand_of(linker, value);
  PLAN_APPEND(list, operand);
}

static bool check_prepared(const GeNode *node, GError **error) {
  const char *lack = ge_node_needs_engine(node) && !node->engine ? "an engine" : NULL;
  for (int i = 0; i < node->outputs.count; i++) {
    if (!node->outputs.at[i]->storage.base) lack = "a layout";
  }
  if (!lack) return true;
  ge_fail(error, GE_ERROR_GRAPH, "the passes left it without %s", lack);
  return ge_node_blame(node, error);
}

static bool compile_subgraphs(Linker *linker, GError **error) {
  g_autoptr(GPtrArray) nodes = g_ptr_array_new();
  g_autoptr(GPtrArray) constants = g_ptr_array_new();
  for (GeNode *node = linker->plan->graph->root.first; node; node = node->next) {
    if (!check_prepared(node, error)) return false;
    if (node->engine) g_ptr_array_add(node->subgraph < 0 ? constants : nodes, node);
  }
  g_ptr_array_extend(nodes, constants, NULL, NULL);
  const GeNode *const *list = (const GeNode *const *)nodes->pdata;
  g_autofree GeKernel *kernels = g_new0(GeKernel, nodes->len + 1);
  bool compiled = true;
  for (int first = 0, end = 0; compiled && first < (int)nodes->len; first = end) {
    while (end < (int)nodes->len && list[end]->engine == list[first]->engine &&
           list[end]->subgraph == list[first]->subgraph) {
      end++;
    }
    compiled = kernels_compile(linker->context, list[first]->engine, list + first, end - first,
                               kernels + first, error);
  }
  for (guint i = 0; i < nodes->len; i++) linker->kernels[list[i]->id] = kernels[i];
  return compiled;
}

static bool align_constants(Linker *linker, const GeNode *node, GError **error) {
  for (int i = 0; node->engine && i < node->inputs.count; i++) {
    Buffer *buffer = ge_node_input(node, i) ? buffer_of(linker, ge_node_input(node, i)) : NULL;
    if (!buffer || !buffer->constant || buffer->space.engine) continue;
    if (!kernel_align_input(&linker->kernels[node->id], &buffer->constant, error)) return false;
  }
  return true;
}

static GeView constant_view(Linker *linker, const GeValue *value) {
  return storage_view(value, &value->storage, NULL,
                      ge_tensor_data(buffer_of(linker, value)->constant));
}

static bool run_on_constants(Linker *linker, const GeNode *node, const GeView *views,
                             GError **error) {
  if (node->engine) {
    return kernel_run_once(&linker->kernels[node->id], node, views, linker->context->workers,
                           error);
  }
  const Buffer *to = buffer_of(linker, node->outputs.at[0]); /* a Transfer */
  return space_copy(to->space, views[1].data, buffer_of(linker, ge_node_input(node, 0))->space,
                    views[0].data, ge_tensor_bytes(to->constant), error) ||
         ge_node_blame(node, error);
}

/* Runs a node on its own engine, once. That is how weights are packed. */
static bool compute_constant(Linker *linker, const GeNode *node, GError **error) {
  int inputs = node->inputs.count;
  g_autofree GeView *views = g_new0(GeView, inputs + node->outputs.count);
  for (int i = 0; i < node->outputs.count; i++) {
    const GeValue *output = node->outputs.at[i];
    Buffer *buffer = buffer_of(linker, output);
    buffer->constant = space_new_tensor(
        buffer->space, &(GeType){output->type.dtype, 1, {output->storage.extent}}, error);
    if (!buffer->constant) {
      linker->engine_failed = buffer->space.engine;
      return ge_node_blame(node, error);
    }
    views[inputs + i] = constant_view(linker, output);
  }
  for (int i = 0; i < inputs; i++) {
    if (ge_node_input(node, i)) views[i] = constant_view(linker, ge_node_input(node, i));
  }
  if (!run_on_constants(linker, node, views, error)) {
    linker->engine_failed = !node_has_trait(node, GE_OP_CHECKS_DATA);
    return false;
  }
  for (int i = 0; i < inputs; i++) {
    const GeValue *input = ge_node_input(node, i);
    if (!input || --linker->constant_readers[input->storage.base->id]) continue;
    g_clear_pointer(&buffer_of(linker, input)->constant, ge_tensor_unref);
  }
  return true;
}

static bool runs_at_link_time(Linker *linker, const GeNode *node) {
  bool constant = node->outputs.count;
  for (int i = 0; constant && i < node->outputs.count; i++) {
    constant = ge_value_is_constant(node->outputs.at[i]) &&
               buffer_of(linker, node->outputs.at[i])->home == HOME_CONSTANT;
  }
  return constant;
}

static int queue_index(Plan *plan, const char *name) {
  for (int i = 0; i < (int)plan->queues->len; i++) {
    if (g_str_equal(*PLAN_AT(plan, queues, const char *, i), name)) return i;
  }
  return PLAN_APPEND(plan->queues, name);
}

/* Looks up now what the executor would otherwise find by name. */
static void set_arguments(Linker *linker, Step *step) {
  Plan *plan = linker->plan;
  const GeNode *node = step->node;
  if (ge_node_has_attr(node, "symbols")) step->symbols = ge_node_attr(node, "symbols");
  if (node->op == &ge_op_Sizes) step->values = ge_node_attr(node, "values");
  if (ge_node_queue(node)) step->argument = queue_index(plan, ge_node_queue(node));
  if (node->op == &ge_op_Carry || node->op == &ge_op_Append) {
    step->argument = linker->steps[ge_node_input(node, 0)->node->id];
    PLAN_AT(plan, steps, Step, step->argument)->accumulates = node->op == &ge_op_Append;
  }
  if (node->op == &ge_op_Count) {
    step->accumulates = !ge_node_has_attr(node, "set");
    step->number = ge_node_attr(node, "set")->i;
  }
}

static void add_step(Linker *linker, const GeNode *node, bool guarded) {
  Plan *plan = linker->plan;
  Step step = {node, linker->kernels[node->id], (int)plan->ports->len, plan->state_size,
               .guarded = guarded};
  linker->kernels[node->id] = (GeKernel){0};
  for (int i = 0, inputs = node->inputs.count; i < inputs + node->outputs.count; i++) {
    const GeValue *value = i < inputs ? ge_node_input(node, i) : node->outputs.at[i - inputs];
    int operand = operand_of(linker, value);
    PLAN_APPEND(plan->ports, operand);
    step.late |= value && ge_value_is_late(value);
    if (i < node->op->variable_inputs && ge_op_writes_variables(node->op)) {
      PLAN_AT(plan, variables, VariableUse, operand_buffer(plan, operand)->index)->written = true;
    }
  }
  step.late |= ge_node_has_late_attrs(node);
  if (!node->engine) set_arguments(linker, &step);
  plan->state_size += (size_t)memory_round_up((int64_t)step.kernel.state_size);
  plan->has_late_steps |= step.late;
  linker->steps[node->id] = PLAN_APPEND(plan->steps, step);
}

/* Finds the borders and the readers of constants. */
static void survey(Linker *linker) {
  Plan *plan = linker->plan;
  for (const GeNode *node = plan->graph->root.first; node; node = node->next) {
    if (node->op == &ge_op_Data) add_border(linker, plan->inputs, HOME_INPUT, node->outputs.at[0]);
    for (int i = 0; i < node->inputs.count; i++) {
      const GeValue *input = ge_node_input(node, i);
      if (node->op == &ge_op_NetOutput) add_border(linker, plan->outputs, HOME_OUTPUT, input);
      /* A view that is constant itself reads nothing; its readers do. */
      bool reads = input && !(node->op->view && ge_value_is_constant(node->outputs.at[0]));
      if (reads) linker->constant_readers[input->storage.base->id]++;
    }
  }
}

static bool link_node(Linker *linker, const GeNode *node, bool guarded, GError **error) {
  if (node->op == &ge_op_Const) {
    GeValue *value = node->outputs.at[0];
    buffer_of(linker, value)->constant = ge_tensor_ref(ge_value_tensor(value));
    return true;
  }
  if (!align_constants(linker, node, error)) return false;
  if (runs_at_link_time(linker, node)) {
    return node->op->view || compute_constant(linker, node, error);
  }
  add_step(linker, node, guarded);
  return true;
}

/* Links up to `*count` nodes from `*next` on. A block that fails does so only if it is entered;
 * but a plan is kept, so it must not remember a failure of an engine's. */
static bool link_range(Linker *linker, const GeNode **next, int64_t count, bool guarded,
                       GError **error) {
  bool linked = true;
  for (; *next && count > 0; count--) {
    const GeNode *node = *next;
    *next = node->next;
    linked = linked && link_node(linker, node, guarded, error);
    if (!linked || node->op != &ge_op_Guard) continue;
    GError *failure = NULL;
    int64_t inside = ge_node_attr(node, "nodes")->i;
    link_range(linker, next, inside, true, &failure);
    if (linker->engine_failed) {
      g_propagate_error(error, failure);
      return false;
    }
    count -= inside;
    Step *guard = PLAN_AT(linker->plan, steps, Step, linker->steps[node->id]);
    guard->failure = failure;
    guard->argument = (int)linker->plan->steps->len;
  }
  return linked;
}

Plan *plan_link(GeGraph *graph, const GePassContext *context, GError **error) {
  g_autoptr(Plan) plan = plan_new(graph);
  int values = graph->value_ids + 1;
  g_autofree GeKernel *kernels = g_new0(GeKernel, graph->node_ids + 1);
  g_autofree int *steps = g_new0(int, graph->node_ids + 1);
  g_autofree int *tables = g_new0(int, 4 * (gsize)values);
  Linker linker = {plan, context, kernels, steps, tables};
  linker.buffers = linker.operands + values;
  linker.slot_buffers = linker.buffers + values;
  linker.constant_readers = linker.slot_buffers + values;

  bool linked = compile_subgraphs(&linker, error);
  if (linked) survey(&linker);
  const GeNode *next = graph->root.first;
  linked = linked && link_range(&linker, &next, INT64_MAX, false, error) &&
           plan_place_requirements(plan, error) && plan_link_streams(plan, error);
  for (int i = 0; i < graph->node_ids; i++) kernel_clear(&kernels[i]);
  return linked ? g_steal_pointer(&plan) : NULL;
}
