#include "edit.h"

GePassResult count_global_steps(GeGraph *graph, GePassContext *context, GError **error) {
  if (!loops_over_steps(context)) return GE_PASS_UNCHANGED;
  g_autoptr(GeTensor) one = ge_tensor_new_copy(&(GeType){GE_INT64}, &(int64_t){1}, error);
  if (!one) return GE_PASS_FAILED;
  GeNode *net = ge_graph_ensure_outputs(graph);
  GeBlock *root = ge_graph_root(graph);
  GeNode *step = ge_block_add_node_like(root, GE_VARIABLE_GLOBAL_STEP, &ge_op_Variable);
  ge_node_set_attr(step, ge_attr_string("name", GE_VARIABLE_GLOBAL_STEP));
  GeNode *increment = insert_node_after(step, &ge_op_Const),
         *add = insert_node_after(increment, &ge_op_AssignAdd);
  ge_node_set_attr(increment, ge_attr_tensor("value", one));
  CONNECT(add, ge_node_output(step, 0), ge_node_output(increment, 0));
  /* A step counts once all else in it is done, and an output shows the count from before it. */
  for (int i = 0; i < ge_node_input_count(net); i++) {
    GeValue *output = ge_node_input(net, i);
    const GeNode *source = ge_value_node(output);
    if (ge_node_op(source) != &ge_op_Variable ||
        !g_str_equal(ge_variable_name(source), GE_VARIABLE_GLOBAL_STEP)) {
      continue;
    }
    ge_node_set_input(
        net, i, ge_node_output(CONNECT(insert_node(step, source, &ge_op_ReadVariable), output), 0));
  }
  GE_FOR_EACH_NODE(node, root) {
    bool may_fail = ge_node_has_effects(node) || ge_node_op(node)->blocks ||
                    (ge_node_op(node)->traits & GE_OP_CHECKS_DATA);
    if (node != add && may_fail && !ge_op_steers_streams(ge_node_op(node))) {
      ge_node_add_control_input(add, node);
    }
  }
  return GE_PASS_CHANGED;
}
