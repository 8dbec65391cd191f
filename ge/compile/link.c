#include <ge/ops.h>

#include "compile/evaluate.h"
#include "compile/plan.h"
#include "compile/symbols.h"
#include "graph/memory.h"

typedef struct Linker {
  Plan *plan;
  const GePassContext *context;
  GeKernel *kernels;     /* by node id, until a step takes it */
  int *operands;         /* by value id; one more than the index, or 0 */
  int *buffers;          /* likewise, for a base */
  int *slot_buffers;     /* likewise, by slot */
  int *constant_readers; /* by the id of a constant base: reads that are still to come */

} Linker;

static int append(GArray *list, const void *item) {
  g_array_append_vals(list, item, 1);
  return (int)list->len - 1;
}

static Buffer *buffer_of(Linker *linker, const GeValue *value) {
  const GeValue *base = value->storage.base;
  int *known = base->slot < 0 ? &linker->buffers[base->id] : &linker->slot_buffers[base->slot];
  Home home = base->slot < 0 ? HOME_CONSTANT : ge_value_is_late(base) ? HOME_GROWING : HOME_ARENA;
  if (!*known) *known = 1 + append(linker->plan->buffers, &(Buffer){home});
  return PLAN_AT(linker->plan, buffers, Buffer, *known - 1);
}

static int operand_of(Linker *linker, const GeValue *value) {
  if (!value) return -1;
  if (!linker->operands[value->id]) {
    const Buffer *buffer = buffer_of(linker, value);
    Operand operand = {value, (int)(buffer - PLAN_AT(linker->plan, buffers, Buffer, 0)),
                       ge_value_is_late(value)};
    int index = append(linker->plan->operands, &operand);
    if (buffer->home == HOME_INPUT || buffer->home == HOME_OUTPUT) {
      append(linker->plan->borrowed, &index);
    }
    linker->operands[value->id] = 1 + index;
  }
  return linker->operands[value->id] - 1;
}

static void add_border(Linker *linker, GArray *list, Home home, const GeValue *value) {
  *buffer_of(linker, value) = (Buffer){home, (int)list->len};
  append(list, &(int){operand_of(linker, value)});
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
  for (GeNode *node = linker->plan->graph->root.first; node; node = node->next) {
    if (!check_prepared(node, error)) return false;
    if (node->engine) g_ptr_array_add(nodes, node);
  }
  const GeNode *const *list = (const GeNode *const *)nodes->pdata;
  g_autofree GeKernel *kernels = g_new0(GeKernel, nodes->len + 1);
  bool compiled = true;
  for (int first = 0, end = 0; compiled && first < (int)nodes->len; first = end) {
    while (end < (int)nodes->len && list[end]->engine == list[first]->engine) end++;
    compiled = kernels_compile(linker->context, list[first]->engine, list + first, end - first,
                               kernels + first, error);
  }
  for (guint i = 0; i < nodes->len; i++) linker->kernels[list[i]->id] = kernels[i];
  return compiled;
}

static bool align_constants(Linker *linker, const GeNode *node, GError **error) {
  for (int i = 0; node->engine && i < node->inputs.count; i++) {
    Buffer *buffer = ge_node_input(node, i) ? buffer_of(linker, ge_node_input(node, i)) : NULL;
    if (!buffer || !buffer->constant) continue;
    if (!kernel_align_input(&linker->kernels[node->id], &buffer->constant, error)) return false;
  }
  return true;
}

static GeView constant_view(Linker *linker, const GeValue *value) {
  return storage_view(value, &value->storage, NULL,
                      ge_tensor_data(buffer_of(linker, value)->constant));
}

/* Runs a node on its own engine, once. That is how weights are packed. */
static bool compute_constant(Linker *linker, const GeNode *node, GError **error) {
  int inputs = node->inputs.count;
  g_autofree GeView *views = g_new0(GeView, inputs + node->outputs.count);
  for (int i = 0; i < node->outputs.count; i++) {
    const GeValue *output = node->outputs.at[i];
    GeTensor *tensor =
        ge_tensor_new(&(GeType){output->type.dtype, 1, {output->storage.extent}}, error);
    if (!tensor) return ge_node_blame(node, error);
    buffer_of(linker, output)->constant = tensor;
    views[inputs + i] = constant_view(linker, output);
  }
  for (int i = 0; i < inputs; i++) {
    if (ge_node_input(node, i)) views[i] = constant_view(linker, ge_node_input(node, i));
  }
  if (!kernel_run_once(&linker->kernels[node->id], node, views, linker->context->workers, error)) {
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

static void add_step(Linker *linker, const GeNode *node) {
  Plan *plan = linker->plan;
  const GeSizes *sizes = plan->graph->sizes;
  Step step = {node, .first_port = (int)plan->ports->len, .state_offset = plan->state_size};
  for (int i = 0; i < node->inputs.count + node->outputs.count; i++) {
    int inputs = node->inputs.count;
    const GeValue *value = i < inputs ? ge_node_input(node, i) : node->outputs.at[i - inputs];
    append(plan->ports, &(int){operand_of(linker, value)});
    step.late |= value && ge_value_is_late(value);
  }
  for (int i = 0; i < node->attrs.count; i++) {
    const GeAttr *attr = &node->attrs.at[i];
    if (attr->kind != GE_ATTR_SIZES) continue;
    step.late |= ge_sizes_any_late(sizes, attr->ints, attr->count);
  }
  step.kernel = linker->kernels[node->id];
  linker->kernels[node->id] = (GeKernel){0};
  plan->state_size += (size_t)memory_round_up((int64_t)step.kernel.state_size);
  plan->has_late_steps |= step.late;
  append(plan->steps, &step);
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

static bool link_node(Linker *linker, const GeNode *node, GError **error) {
  if (node->op == &ge_op_Const) {
    GeValue *value = node->outputs.at[0];
    buffer_of(linker, value)->constant = ge_tensor_ref(ge_value_tensor(value));
    return true;
  }
  if (!align_constants(linker, node, error)) return false;
  if (runs_at_link_time(linker, node))
    return !node->engine || compute_constant(linker, node, error);
  if (node->op != &ge_op_NetOutput) add_step(linker, node);
  return true;
}

Plan *plan_link(GeGraph *graph, const GePassContext *context, GError **error) {
  g_autoptr(Plan) plan = g_new(Plan, 1);
#define LIST_OF(type) g_array_new(FALSE, FALSE, sizeof(type))
  *plan = (Plan){graph,        LIST_OF(Buffer), LIST_OF(Operand), LIST_OF(Step),
                 LIST_OF(int), LIST_OF(int),    LIST_OF(int),     LIST_OF(int)};
  int values = graph->value_ids + 1;
  g_autofree GeKernel *kernels = g_new0(GeKernel, graph->node_ids + 1);
  g_autofree int *tables = g_new0(int, 4 * (gsize)values);

  Linker linker = {plan, context, kernels, .operands = tables};
  linker.buffers = linker.operands + values;
  linker.slot_buffers = linker.buffers + values;
  linker.constant_readers = linker.slot_buffers + values;

  bool linked = compile_subgraphs(&linker, error);
  if (linked) survey(&linker);
  for (const GeNode *node = graph->root.first; linked && node; node = node->next) {
    linked = link_node(&linker, node, error);
  }
  for (int i = 0; i < graph->node_ids; i++) kernel_clear(&kernels[i]);
  return linked && plan_place_requirements(plan, error) ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan) {
  if (!plan) return;
  for (guint i = 0; i < plan->steps->len; i++) {
    Step *step = PLAN_AT(plan, steps, Step, i);
    kernel_clear(&step->kernel);
    g_clear_pointer(&step->requirements, g_array_unref);
  }
  g_clear_pointer(&plan->requirements, g_array_unref);
  for (guint i = 0; i < plan->buffers->len; i++) {
    ge_tensor_unref(PLAN_AT(plan, buffers, Buffer, i)->constant);
  }
  GArray *lists[] = {plan->buffers, plan->operands, plan->steps,   plan->ports,
                     plan->inputs,  plan->outputs,  plan->borrowed};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) g_array_unref(lists[i]);
  ge_graph_free(plan->graph);
  g_free(plan);
}
