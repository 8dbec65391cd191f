/* Takes from each engine the subgraphs that are too short for it, and all but its largest. */
#include "passes.h"

static int larger_first(gconstpointer a, gconstpointer b) {
  return (int)(*(GeSubgraph *const *)b)->nodes->len - (int)(*(GeSubgraph *const *)a)->nodes->len;
}

/* Returns how many it took, or -1. */
static int enforce(GeGraph *graph, GePassContext *context, int preference, GError **error) {
  const GeEngine *engine = ge_pass_engine_at(context, preference);
  ge_graph_partition(graph);
  g_autoptr(GPtrArray) subgraphs = ge_graph_subgraphs(graph);
  g_ptr_array_sort(subgraphs, larger_first);
  int kept = 0, taken = 0;
  for (guint i = 0; i < subgraphs->len; i++) {
    const GeSubgraph *subgraph = subgraphs->pdata[i];
    if (subgraph->engine != engine) continue;
    bool too_short = (int)subgraph->nodes->len < engine->min_subgraph_nodes;
    if (!too_short && (!engine->max_subgraphs || kept++ < engine->max_subgraphs)) continue;
    taken++;
    for (guint k = 0; k < subgraph->nodes->len; k++) {
      GeNode *node = subgraph->nodes->pdata[k];
      ge_pass_note(context, node, "its subgraph is %s for %s",
                   too_short ? "too short" : "one too many", engine->name);
      if (place_again(node, context, preference + 1, error)) continue;
      g_prefix_error(error, "past the limits of engine '%s': ", engine->name);
      return -1;
    }
  }
  return taken;
}

GePassResult limit_subgraphs(GeGraph *graph, GePassContext *context, GError **error) {
  bool changed = false;
  const GeEngine *engine;
  for (int i = 0; (engine = ge_pass_engine_at(context, i)); i++) {
    if (!engine->max_subgraphs && !engine->min_subgraph_nodes) continue;
    /* What is left may be partitioned another way, so it is looked at again. */
    for (int taken = 1; taken; changed = true) {
      taken = enforce(graph, context, i, error);
      if (taken < 0) return GE_PASS_FAILED;
    }
  }
  return changed_if(changed);
}
