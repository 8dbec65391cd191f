/* A node goes to the first engine that claims it. It is decomposed only if none does. */
#include "passes.h"

enum { MAX_DECOMPOSITION_DEPTH = 32 };

static bool offer(GeNode *node, const GeEngine *engine, GePassContext *context, GString *reasons) {
  const char *reason = engine->refuse(ge_pass_engine_state(context, engine), node);
  if (!reason) ge_node_set_engine(node, engine);
  if (reason && reasons) g_string_append_printf(reasons, "; %s: %s", engine->name, reason);
  return !reason;
}

static bool offer_to_all(GeNode *node, GePassContext *context, GString *reasons) {
  const GeEngine *engine;
  for (int i = 0; (engine = ge_pass_engine_at(context, i)); i++) {
    if (offer(node, engine, context, reasons)) return true;
  }
  /* A constant is computed before any run, so the choice of engines does not bind it. */
  const GeValue *result = ge_node_output(node, 0);
  engine = ge_pass_evaluator(context);
  return engine && result && ge_value_is_constant(result) && offer(node, engine, context, NULL);
}

static bool place(GeNode *node, GePassContext *context, int depth, GError **error) {
  if (!ge_node_parent(node) || !ge_node_needs_engine(node) || ge_node_engine(node) ||
      offer_to_all(node, context, NULL)) {
    return true;
  }
  if (!ge_node_op(node)->decompose || depth == MAX_DECOMPOSITION_DEPTH) {
    g_autoptr(GString) reasons = g_string_new(NULL);
    offer_to_all(node, context, reasons);
    ge_fail(error, GE_ERROR_UNSUPPORTED, "no engine runs it%s", reasons->str);
    return ge_node_blame(node, error);
  }
  g_autoptr(GPtrArray) parts = ge_node_decompose(node, error);
  for (guint i = 0; parts && i < parts->len; i++) {
    if (!place(parts->pdata[i], context, depth + 1, error)) return false;
  }
  return parts;
}

bool place_node(GeNode *node, GePassContext *context, GError **error) {
  return place(node, context, 0, error);
}

GePassResult place_nodes(GeGraph *graph, GePassContext *context, GError **error) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    if (!place_node(nodes->pdata[i], context, error)) return GE_PASS_FAILED;
  }
  return GE_PASS_CHANGED;
}
