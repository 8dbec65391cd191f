#include "compile/context.h"
#include "graph/order.h"
#include "graph/verify.h"

enum { MAX_VISITS_PER_NODE = 64 };

void *ge_pass_data(const GePassContext *context) {
  return context->pass->data;
}

const GeOptions *ge_pass_options(const GePassContext *context) {
  return context->options;
}

const GeEngine *ge_pass_engine_at(const GePassContext *context, int index) {
  return (guint)index < context->engines->len ? context->engines->pdata[index] : NULL;
}

const GeEngine *ge_pass_evaluator(const GePassContext *context) {
  return ge_env_evaluator(context->env);
}

void *ge_pass_engine_state(const GePassContext *context, const GeEngine *engine) {
  return g_hash_table_lookup(context->engine_states, engine);
}

const GeEngine *ge_pass_fusing_engine(const GePassContext *context) {
  return context->fusing_engine;
}

const char *ge_pass_refusal(const GePassContext *context, const char *name, const GeNode *node) {
  const GeEngine *engine = ge_env_find_engine(context->env, name);
  if (!engine || !g_hash_table_contains(context->engine_states, engine)) {
    return "this graph has no such engine";
  }
  return engine->refuse(ge_pass_engine_state(context, engine), node);
}

bool ge_pass_is_observed(const GePassContext *context) {
  FOR_EACH_OBSERVER(observer, context->observers, note) return true;
  return false;
}

void ge_pass_note(const GePassContext *context, const GeNode *node, const char *format, ...) {
  if (!ge_pass_is_observed(context)) return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  FOR_EACH_OBSERVER(observer, context->observers, note)
    (*observer)->note((*observer)->data, context->pass, node, text);
}

static void note_why_not(GeGraph *graph, const GePassContext *context, bool before) {
  const GeEngine *engine = context->fusing_engine;
  GeNode *node = ge_graph_find_node(graph, ge_options_get(context->options, "why_not"));
  for (int i = 0; node && context->pass->rules[i]; i++) {
    g_autofree char *reason = ge_rule_why_not(context->pass->rules[i], node, engine,
                                              ge_pass_engine_state(context, engine));
    if (before && !reason) ge_pass_note(context, node, "rule %d of the pass fires here", i + 1);
    if (!before && reason) ge_pass_note(context, node, "%s", reason);
  }
}

static GePassResult apply_rules(GeGraph *graph, GePassContext *context, GError **error) {
  const GeEngine *engine = context->fusing_engine;
  note_why_not(graph, context, true);
  int count = ge_graph_rewrite(graph, context->pass->rules, engine,
                               ge_pass_engine_state(context, engine), error);
  if (count < 0) return GE_PASS_FAILED;
  note_why_not(graph, context, false);
  return count ? GE_PASS_CHANGED : GE_PASS_UNCHANGED;
}

void ge_pass_requeue(GePassContext *context, GeNode *node) {
  g_queue_push_tail(&context->requeued, node);
}

/* Each round takes the nodes that the last one added. */
static GePassResult visit_nodes(GeGraph *graph, GePassContext *context, GError **error) {
  GQueue *requeued = &context->requeued;
  int64_t visits_left = (int64_t)MAX_VISITS_PER_NODE * (ge_graph_node_count(graph) + 1);
  GePassResult outcome = GE_PASS_UNCHANGED;
  for (int first_id = 0, end_id; first_id < (end_id = ge_graph_node_id_limit(graph));
       first_id = end_id) {
    g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
    for (guint next = 0; requeued->length || next < nodes->len;) {
      bool again = requeued->length;
      GeNode *node = again ? g_queue_pop_head(requeued) : nodes->pdata[next++];
      if (!ge_node_parent(node) || (!again && ge_node_id(node) < first_id)) continue;
      GePassResult result =
          visits_left-- ? context->pass->visit(node, context, error) : GE_PASS_FAILED;
      if (visits_left < 0) ge_fail(error, GE_ERROR_LIMIT, "it never runs out of nodes to visit");
      if (result == GE_PASS_CHANGED) outcome = result;
      if (result != GE_PASS_FAILED) continue;
      ge_node_blame(node, error);
      g_prefix_error(error, "pass '%s': ", context->pass->name);
      return result;
    }
    if (ge_graph_node_id_limit(graph) > end_id && !ge_graph_sort(graph, NULL)) {
      return GE_PASS_CHANGED;
    }
  }
  return outcome;
}

/* Where every old node has its types, the new ones must too. */
static bool check_inferred(const GeGraph *graph, int first_new_id, GError **error) {
  if (!graph->inference_began || graph->node_ids == first_new_id) return true;
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  const GeNode *first = NULL;
  for (guint i = 0; i < nodes->len; i++) {
    const GeNode *node = nodes->pdata[i];
    if (!node->outputs.count || node->outputs.at[0]->type.rank >= 0) continue;
    if (node->id < first_new_id) return true;
    if (!first) first = node;
  }
  if (!first) return true;
  ge_fail(error, GE_ERROR_GRAPH, "it has no type; call ge_node_infer on a new node");
  return ge_node_blame(first, error);
}

/* The graph knows whether it was edited, whatever the pass says. */
static bool check_after(GeGraph *graph, const GePassContext *context, int first_new_id,
                        GError **error) {
  if (ge_graph_check_edits(graph, error) && graph_settle(graph, node_verify, error) &&
      check_inferred(graph, first_new_id, error)) {
    return true;
  }
  g_prefix_error(error, "pass '%s' broke the graph: ", context->pass->name);
  return false;
}

GePassResult ge_pass_run(const GePass *pass, const GeEngine *fusing_engine, GeGraph *graph,
                         GePassContext *context, GError **error) {
  if (!pass->required && (g_strv_contains(context->disabled, pass->name) ||
                          g_strv_contains(context->disabled, "all"))) {
    return GE_PASS_UNCHANGED;
  }
  GePassContext own = *context;
  own.pass = pass;
  own.fusing_engine = fusing_engine;
  g_queue_init(&own.requeued);
  GError *cause = NULL;
  FOR_EACH_OBSERVER(observer, own.observers, before_pass)
    (*observer)->before_pass((*observer)->data, pass, graph);
  int first_new_id = graph->node_ids;
  int64_t start = g_get_monotonic_time();
  GePassResult result = (pass->run     ? pass->run
                         : pass->visit ? visit_nodes
                                       : apply_rules)(graph, &own, &cause);
  g_queue_clear(&own.requeued);
  if (result == GE_PASS_FAILED && !cause) {
    ge_fail(&cause, GE_ERROR_GRAPH, "pass '%s' failed", pass->name);
  }
  if (cause || !check_after(graph, &own, first_new_id, &cause)) result = GE_PASS_FAILED;
  int64_t elapsed = g_get_monotonic_time() - start;
  if (result != GE_PASS_FAILED && pass->required && !fusing_engine) {
    graph->stage = arena_string(&graph->arena, pass->name);
  }
  FOR_EACH_OBSERVER(observer, own.observers, after_pass)
    (*observer)->after_pass((*observer)->data, pass, graph, result, elapsed);
  if (cause) g_propagate_error(error, cause);
  return result;
}

bool passes_run(GeGraph *graph, GePassContext *context, GError **error) {
  if (!graph_settle(graph, node_verify, error)) return false;
  const GePass *pass;
  for (int i = 0; (pass = ge_env_pass_at(context->env, i)); i++) {
    if (ge_pass_run(pass, NULL, graph, context, error) == GE_PASS_FAILED) return false;
  }
  return true;
}
