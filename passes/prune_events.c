/* Removes an event if its Recv already knows, through others, that the producer is done. */
#include "clocks.h"

/* The one node that it waits for, as the nodes of an inserted event do. */
static GeNode *awaited(const GeNode *node, const GeOp *op) {
  return node && ge_node_op(node) == op && ge_node_control_input_count(node) == 1
             ? ge_node_control_input(node, 0)
             : NULL;
}

static bool prune_block(GeBlock *block) {
  g_autoptr(Clocks) clocks = clocks_new(block);
  g_autoptr(GPtrArray) redundant = g_ptr_array_new_with_free_func((GDestroyNotify)ge_node_remove);
  GE_FOR_EACH_NODE(node, block) {
    GeNode *send = awaited(node, &ge_op_Recv), *producer = awaited(send, &ge_op_Send);
    if (producer && ge_node_control_output_count(send) == 1 &&
        !ge_node_control_output_count(node) && clocks_order(clocks, producer, node)) {
      g_ptr_array_add(redundant, node);
      g_ptr_array_add(redundant, send);
    } else {
      clocks_advance(clocks, node);
    }
  }
  return redundant->len;
}

GePassResult prune_events(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                          G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) blocks = all_blocks(graph);
  bool changed = false;
  for (guint i = 0; i < blocks->len; i++) {
    changed |= has_several_streams(blocks->pdata[i]) && prune_block(blocks->pdata[i]);
  }
  return changed_if(changed);
}
