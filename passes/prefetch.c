/* In a graph that loops over steps, gives each IteratorGetNext of the root block a Prefetch, which
 * the flow-control pass then lets run a step ahead. */
#include "edit.h"

GePassResult prefetch_inputs(GeGraph *graph, GePassContext *context, GError **error) {
  if (!loops_over_steps(context)) return GE_PASS_UNCHANGED;
  bool changed = false;
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    /* One that must wait for another node may need a batch that this very step makes. */
    if (ge_node_op(node) != &ge_op_IteratorGetNext || ge_node_input(node, 0) ||
        ge_node_control_input_count(node)) {
      continue;
    }
    GeNode *prefetch = insert_node(node, node, &ge_op_Prefetch);
    ge_node_copy_attrs(prefetch, node);
    ge_node_set_stream(prefetch, ""); /* so that it gets one of its own */
    if (!ge_node_infer(prefetch, error)) return GE_PASS_FAILED;
    CONNECT(node, ge_node_output(prefetch, 0));
    ge_node_set_info(node, ge_attr_bool(GE_INFO_INPUT_LOOP, true));
    changed = true;
  }
  return changed_if(changed);
}
