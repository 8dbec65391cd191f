/* Folding goes hand in hand with inference, since a shape may depend on a computed constant. */
#include "passes.h"

GePassResult infer_shapes(GeGraph *graph, GePassContext *context, GError **error) {
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    if (!ge_node_infer(node, error)) return GE_PASS_FAILED;
    if (ge_node_parent(node)) fold_node(node, context);
  }
  return GE_PASS_CHANGED;
}
