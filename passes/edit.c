#include "edit.h"

static GeNode *add_node(const GeNode *neighbour, const GeNode *namesake, const GeOp *op,
                        GeNode *before) {
  g_autofree char *name = g_strconcat(ge_node_name(namesake), "/", op->name, NULL);
  GeNode *node = ge_block_add_node_like(ge_node_parent(neighbour), name, op);
  ge_node_move(node, ge_node_parent(neighbour), before);
  ge_node_set_stream(node, ge_node_stream(neighbour));
  return node;
}

GeNode *insert_node(GeNode *before, const GeNode *namesake, const GeOp *op) {
  return add_node(before, namesake, op, before);
}

GeNode *insert_node_after(GeNode *after, const GeOp *op) {
  return add_node(after, after, op, ge_node_next(after));
}

GeNode *connect_inputs(GeNode *node, GeValue *const *inputs) {
  for (int port = 0; inputs[port]; port++) ge_node_set_input(node, port, inputs[port]);
  return node;
}

GeBlock *control_block(const GeNode *node, int index) {
  const GeOp *op = ge_node_op(node);
  if (!op->blocks || (op->traits & GE_OP_FUSED) || !op->blocks[index]) return NULL;
  return ge_node_block(node, op->blocks[index]);
}

GPtrArray *all_blocks(const GeGraph *graph) {
  GPtrArray *blocks = g_ptr_array_new();
  g_ptr_array_add(blocks, ge_graph_root(graph));
  for (guint i = 0; i < blocks->len; i++) {
    GE_FOR_EACH_NODE(node, blocks->pdata[i]) {
      for (int k = 0; control_block(node, k); k++) g_ptr_array_add(blocks, control_block(node, k));
    }
  }
  return blocks;
}

GPtrArray *aliases_of(GeValue *value) {
  GPtrArray *aliases = g_ptr_array_new();
  g_ptr_array_add(aliases, value);
  for (guint i = 0; i < aliases->len; i++) {
    for (const GeUse *use = ge_value_uses(aliases->pdata[i]); use; use = use->next) {
      if (ge_node_op(use->node)->view && !use->port) {
        g_ptr_array_add(aliases, ge_node_output(use->node, 0));
      }
    }
  }
  return aliases;
}

void move_aliases(const GPtrArray *aliases, GeValue *home) {
  for (guint i = 0; i < aliases->len; i++) {
    GeStorage storage = *ge_value_storage(aliases->pdata[i]);
    storage.base = home;
    ge_value_set_storage(aliases->pdata[i], &storage);
  }
}
