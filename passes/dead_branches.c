#include "edit.h"

GeBlock *taken_branch(const GeNode *node) {
  const GeValue *condition = ge_node_op(node) == &ge_op_If ? ge_node_input(node, 0) : NULL;
  double truth;
  if (!condition || ge_value_type(condition)->dtype != GE_BOOL ||
      !ge_value_scalar(condition, &truth)) {
    return NULL;
  }
  GeBlock *taken = ge_node_block(node, truth ? "then_branch" : "else_branch");
  const GeNode *results = ge_block_net_output(taken);
  g_autoptr(GPtrArray) parameters = ge_block_parameters(taken);
  /* One that only fails, or is malformed, stays for the run or for inference to report. */
  bool whole = (results ? ge_node_input_count(results) : 0) >= ge_node_output_count(node);
  return whole && !parameters->len ? taken : NULL;
}

/* The If's control edges go, through NoOps, to the nodes that have effects or wait for sizes. */
static void hand_over_control_edges(GeNode *node, const GeBlock *taken) {
  if (!ge_node_has_control_edges(node)) return;
  GeNode *before = insert_node(node, node, &ge_op_NoOp),
         *after = insert_node_after(node, &ge_op_NoOp);
  ge_node_add_control_input(after, before);
  for (int i = 0; i < ge_node_control_input_count(node); i++) {
    ge_node_add_control_input(before, ge_node_control_input(node, i));
  }
  for (int i = 0; i < ge_node_control_output_count(node); i++) {
    ge_node_add_control_input(ge_node_control_output(node, i), after);
  }
  GE_FOR_EACH_NODE(inner, taken) {
    bool has_effects = ge_node_has_effects(inner);
    if (has_effects || control_block(inner, 0) || ge_node_has_late_attrs(inner)) {
      ge_node_add_control_input(inner, before);
    }
    if (has_effects) ge_node_add_control_input(after, inner);
  }
}

void inline_branch(GeNode *node, GeBlock *taken) {
  GeNode *results = ge_block_net_output(taken);
  for (int i = 0; results && i < ge_node_output_count(node); i++) {
    ge_value_replace(ge_node_output(node, i), ge_node_input(results, i));
  }
  if (results) ge_node_remove(results);
  hand_over_control_edges(node, taken);
  ge_block_move_all(taken, ge_node_parent(node), node);
  ge_node_remove(node);
}

/* Inference has done this already for conditions that were constant then. An If whose outputs bind
 * late symbols must stay, since its readers' types use them. */
GePassResult remove_dead_branches(GeGraph *graph, GePassContext *context, GError **error) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  bool changed = false;
  for (guint i = 0; i < nodes->len; i++) {
    GeNode *node = nodes->pdata[i];
    GeBlock *taken = ge_node_parent(node) ? taken_branch(node) : NULL;
    for (int port = 0; taken && port < ge_node_output_count(node); port++) {
      if (ge_value_is_late(ge_node_output(node, port))) taken = NULL;
    }
    if (taken) inline_branch(node, taken);
    changed |= taken != NULL;
  }
  if (changed) remove_dead_nodes(graph, context, error);
  return changed_if(changed);
}
