/* Moves out of a loop what every trip would compute alike. The loop may have no trips, so only what
 * cannot fail moves. Nothing leaves a branch. */
#include "edit.h"

static bool has_constant_shapes(const GeNode *node) {
  bool constant = true;
  for (int i = 0; i < ge_node_input_count(node); i++) {
    constant &= !ge_node_input(node, i) || ge_type_count(ge_node_input_type(node, i)) >= 0;
  }
  for (int i = 0; i < ge_node_output_count(node); i++) {
    constant &= ge_type_count(ge_value_type(ge_node_output(node, i))) >= 0;
  }
  return constant;
}

static bool can_leave(const GeNode *node, const GeBlock *body) {
  const GeOp *op = ge_node_op(node);
  unsigned barred =
      GE_OP_STATEFUL | GE_OP_CHECKS_DATA | (op == &ge_op_Const ? 0 : GE_OP_STRUCTURAL);
  if ((op->traits & barred) || op->blocks || ge_node_has_control_edges(node)) return false;
  if (ge_node_has_late_attrs(node)) return false; /* its inputs may not show where they are bound */
  for (int i = 0; i < ge_node_input_count(node); i++) {
    const GeValue *input = ge_node_input(node, i);
    if (input && ge_node_parent(ge_value_node(input)) == body) return false;
  }
  /* The body checks its sizes as it starts, which would then be too late. */
  return !ge_block_has_requirements(body) || (!op->view && has_constant_shapes(node)) ||
         !ge_node_is_on_stream(node);
}

GePassResult hoist_invariants(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                              G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) blocks = all_blocks(graph);
  bool changed = false;
  for (guint i = blocks->len; i-- > 1;) {
    GeBlock *body = blocks->pdata[i];
    GeNode *loop = ge_block_owner(body);
    if (ge_node_op(loop) != &ge_op_While) continue;
    GE_FOR_EACH_NODE(node, body) {
      if (!can_leave(node, body)) continue;
      ge_node_move(node, ge_node_parent(loop), loop);
      changed = true;
    }
  }
  return changed_if(changed);
}
