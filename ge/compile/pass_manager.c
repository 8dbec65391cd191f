#include <string.h>

#include "compile/context.h"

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

static GePassResult apply_rules(GeGraph *graph, GePassContext *context, GError **error) {
  const GeEngine *engine = context->fusing_engine;
  int count = ge_graph_rewrite(graph, context->pass->rules, engine,
                               ge_pass_engine_state(context, engine), error);
  return count < 0 ? GE_PASS_FAILED : count ? GE_PASS_CHANGED : GE_PASS_UNCHANGED;
}

static bool check_after(GeGraph *graph, const GePassContext *context, GError **error) {
  bool verify = !strcmp(ge_options_get(context->options, "verify"), "true");
  if ((verify ? ge_graph_verify : ge_graph_check_edits)(graph, error) &&
      ge_graph_sort(graph, error)) {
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
  GError *cause = NULL;
  GePassResult result = (pass->run ? pass->run : apply_rules)(graph, &own, &cause);
  if (result == GE_PASS_FAILED && !cause) {
    ge_fail(&cause, GE_ERROR_GRAPH, "pass '%s' failed", pass->name);
  }
  if (!cause && (result == GE_PASS_UNCHANGED || check_after(graph, &own, &cause))) return result;
  g_propagate_error(error, cause);
  return GE_PASS_FAILED;
}

bool passes_run(GeGraph *graph, GePassContext *context, GError **error) {
  if (!ge_graph_sort(graph, error)) return false;
  const GePass *pass;
  for (int i = 0; (pass = ge_env_pass_at(context->env, i)); i++) {
    if (ge_pass_run(pass, NULL, graph, context, error) == GE_PASS_FAILED) return false;
  }
  return true;
}
