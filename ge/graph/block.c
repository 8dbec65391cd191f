#include <ge/ops.h>

#include "graph/require.h"

GeNode *ge_block_first(const GeBlock *block) {
  return block->first;
}

GeNode *ge_block_last(const GeBlock *block) {
  return block->last;
}

GeNode *ge_block_owner(const GeBlock *block) {
  return block->owner;
}

GeGraph *ge_block_graph(const GeBlock *block) {
  return block->graph;
}

GeNode *ge_block_net_output(const GeBlock *block) {
  GeNode *node = block->last;
  while (node && node->op != &ge_op_NetOutput) node = node->previous;
  return node;
}

GPtrArray *ge_block_parameters(const GeBlock *block) {
  GPtrArray *parameters = g_ptr_array_new();
  for (GeNode *node = block->first; node; node = node->next) {
    if (node->op == &ge_op_Data) g_ptr_array_add(parameters, node);
  }
  return parameters;
}

void ge_block_move_all(GeBlock *from, GeBlock *to, GeNode *before) {
  if (from == to) return;
  GE_FOR_EACH_NODE(node, from) ge_node_move(node, to, before);
  for (int i = 0; i < from->requirements.count; i++) requirement_add(to, from->requirements.at[i]);
  from->requirements.count = 0;
}

void ge_block_clear(GeBlock *block) {
  while (block->last) ge_node_remove(block->last);
  block->requirements.count = 0;
}

bool ge_block_has_requirements(const GeBlock *block) {
  return block->requirements.count;
}
