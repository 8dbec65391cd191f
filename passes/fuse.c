#include "passes.h"

GePassResult run_engine_fusions(GeGraph *graph, GePassContext *context, GError **error) {
  bool changed = false;
  const GeEngine *engine;
  for (int i = 0; (engine = ge_pass_engine_at(context, i)); i++) {
    for (const GePass *const *fusion = engine->fusions; fusion && *fusion; fusion++) {
      GePassResult result = ge_pass_run(*fusion, engine, graph, context, error);
      if (result == GE_PASS_FAILED) return result;
      changed |= result == GE_PASS_CHANGED;
    }
  }
  /* A fusion may leave work on weights that its own engine does not claim. */
  return changed ? place_nodes(graph, context, error) : GE_PASS_UNCHANGED;
}
