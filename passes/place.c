/* A node goes to the first engine that claims it. It is decomposed only if none does. */
#include "passes.h"

enum { MAX_DECOMPOSITION_DEPTH = 32 };

static bool offer(GeNode *node, const GeEngine *engine, GePassContext *context, GString *reasons) {
  const char *reason = engine->refuse(ge_pass_engine_state(context, engine), node);
  if (!reason) ge_node_set_engine(node, engine);
  if (reason && reasons) g_string_append_printf(reasons, "; %s: %s", engine->name, reason);
  return !reason;
}

static bool is_few_integers(const GeValue *value) {
  int64_t count = ge_type_count(ge_value_type(value));
  return count >= 0 && count <= GE_MAX_RANK &&
         ge_dtype_class(ge_value_type(value)->dtype) != GE_REAL;
}

/* The choice of engines does not bind constants, shape arithmetic, counters and predicates. */
static bool is_bookkeeping(const GeNode *node) {
  const GeValue *result = ge_node_output(node, 0);
  if (!result || ge_value_is_constant(result) || ge_node_op(node) == &ge_op_Shape) return result;
  bool small = is_few_integers(result);
  for (int i = 0; small && i < ge_node_input_count(node); i++) {
    small = !ge_node_input(node, i) || is_few_integers(ge_node_input(node, i));
  }
  return small;
}

/* To the engines from the `first` in order of preference on. */
static bool offer_to_all(GeNode *node, GePassContext *context, int first, GString *reasons) {
  const GeEngine *engine;
  for (int i = first; (engine = ge_pass_engine_at(context, i)); i++) {
    if (offer(node, engine, context, reasons)) return true;
  }
  engine = ge_pass_evaluator(context);
  return engine && is_bookkeeping(node) && offer(node, engine, context, NULL);
}

static bool place(GeNode *node, GePassContext *context, int first, int depth, GError **error) {
  if (!ge_node_parent(node) || !ge_node_needs_engine(node) || ge_node_engine(node)) return true;
  bool decomposes = ge_node_op(node)->decompose && depth < MAX_DECOMPOSITION_DEPTH;
  if (!ge_pass_is_observed(context) && offer_to_all(node, context, first, NULL)) return true;
  g_autoptr(GString) reasons = g_string_new(NULL);
  if (offer_to_all(node, context, first, reasons)) {
    ge_pass_note(context, node, "%s is the first engine to claim it%s", ge_node_engine(node)->name,
                 reasons->str);
    return true;
  }
  if (!decomposes) {
    ge_fail(error, GE_ERROR_UNSUPPORTED, "no engine runs it%s", reasons->str);
    return ge_node_blame(node, error);
  }
  ge_pass_note(context, node, "decomposed, since no engine claims it%s", reasons->str);
  g_autoptr(GPtrArray) parts = ge_node_decompose(node, error);
  for (guint i = 0; parts && i < parts->len; i++) {
    if (!place(parts->pdata[i], context, first, depth + 1, error)) return false;
  }
  return parts;
}

bool place_again(GeNode *node, GePassContext *context, int first, GError **error) {
  ge_node_set_engine(node, NULL);
  return place(node, context, first, 0, error);
}

bool place_copy(GeNode *copy, GePassContext *context, GError **error) {
  const GeEngine *space = ge_value_storage(ge_node_input(copy, 0))->space, *engine;
  for (int i = 0; (engine = ge_pass_engine_at(context, i)); i++) {
    /* A stray copy could become a subgraph that the engine's limits forbid. */
    bool limited = !space && (engine->max_subgraphs || engine->min_subgraph_nodes);
    if (space_of(engine) == space && !limited && offer(copy, engine, context, NULL)) return true;
  }
  engine = ge_pass_evaluator(context);
  if (!space && engine && offer(copy, engine, context, NULL)) return true;
  ge_fail(error, GE_ERROR_UNSUPPORTED, "no engine copies within the memory of %s",
          space ? space->name : "the host");
  return ge_node_blame(copy, error);
}

GePassResult place_nodes(GeGraph *graph, GePassContext *context, GError **error) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    if (!place(nodes->pdata[i], context, 0, 0, error)) return GE_PASS_FAILED;
  }
  return GE_PASS_CHANGED;
}
