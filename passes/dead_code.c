#include "passes.h"

GePassResult remove_dead_nodes(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                               G_GNUC_UNUSED GError **error) {
  int before = ge_graph_node_count(graph);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = nodes->len; i-- > 0;) ge_node_prune(nodes->pdata[i]);
  return ge_graph_node_count(graph) < before ? GE_PASS_CHANGED : GE_PASS_UNCHANGED;
}
