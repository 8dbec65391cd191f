/* Nodes: making them, their place in a block, and removing them. */
#include <ge/ops.h>
#include <string.h>

#include "graph/ir.h"

static const char *free_name(GeGraph *graph, const char *wanted) {
  if (!ge_graph_find_node(graph, wanted)) return arena_string(&graph->arena, wanted);
  int suffix = GPOINTER_TO_INT(g_hash_table_lookup(graph->suffixes, wanted));
  g_autoptr(GString) name = g_string_new(NULL);
  do {
    g_string_printf(name, "%s_%d", wanted, ++suffix);
  } while (ge_graph_find_node(graph, name->str));
  g_hash_table_insert(graph->suffixes, g_strdup(wanted), GINT_TO_POINTER(suffix));
  return arena_string(&graph->arena, name->str);
}

static void take_name(GeNode *node, const char *wanted) {
  node->name = free_name(node->graph, wanted);
  g_hash_table_insert(node->graph->nodes_by_name, (char *)node->name, node);
}

static void check_name_is_free(GeGraph *graph, const char *name) {
  if (name && ge_graph_find_node(graph, name)) {
    ge_graph_add_mistake(graph, "there is already a node '%s'", name);
  }
}

bool node_check_editable(GeNode *node) {
  node->graph->settled = false;
  if (!node->parent) node_mistake(node, "has been removed");
  return node->parent;
}

static void forget_order(GeGraph *graph) {
  graph->settled = false;
  g_clear_pointer(&graph->listing, g_ptr_array_unref);
}

static void unlink_node(GeNode *node) {
  forget_order(node->graph);
  if (!node->parent) return;
  *(node->previous ? &node->previous->next : &node->parent->first) = node->next;
  *(node->next ? &node->next->previous : &node->parent->last) = node->previous;
  node->parent = NULL;
}

static void link_node(GeNode *node, GeBlock *block, GeNode *before) {
  forget_order(node->graph);
  node->parent = block;
  node->next = before;
  node->previous = before ? before->previous : block->last;
  *(node->previous ? &node->previous->next : &block->first) = node;
  *(before ? &before->previous : &block->last) = node;
}

GeNode *ge_block_add_node_like(GeBlock *block, const char *name, const GeOp *op) {
  GeGraph *graph = block->graph;
  GeNode *node = ARENA_NEW(&graph->arena, GeNode, 1);
  *node = (GeNode){.graph = graph, .place = graph->place, .id = graph->node_ids++, .subgraph = -1};
  take_name(node, name && *name ? name : op ? op->name : "node");
  link_node(node, block, NULL);
  if (op) ge_node_set_op(node, op);
  if (block->owner && !node_check_editable(block->owner)) ge_node_remove(node);
  return node;
}

GeNode *ge_block_add_node(GeBlock *block, const char *name, const GeOp *op) {
  check_name_is_free(block->graph, name);
  return ge_block_add_node_like(block, name, op);
}

void ge_node_set_op(GeNode *node, const GeOp *op) {
  Arena *arena = &node->graph->arena;
  if (!op || !node_check_editable(node)) return;
  if (node->op) {
    node_mistake(node, "is already defined, as %s", node->op->name);
    return;
  }
  forget_order(node->graph);
  node->op = op;
  node->place = node->graph->place;
  node_recheck_attrs(node);
  int ports = names_count(op->inputs);
  if (ports > node->inputs.count) ge_node_set_input(node, ports - 1, NULL);
  ge_node_grow_outputs(node, names_count(op->outputs));
  if (op->blocks && node->parent->depth == GE_MAX_NESTING) {
    node_mistake(node, "blocks nest more than %d deep", GE_MAX_NESTING);
    return;
  }
  for (int i = 0; i < names_count(op->blocks); i++) {
    GeBlock block = {.graph = node->graph, .owner = node, .depth = node->parent->depth + 1};
    LIST_APPEND(arena, node->blocks, arena_copy(arena, &block, sizeof block));
  }
}

void ge_node_rename(GeNode *node, const char *name) {
  if (!node_check_editable(node)) return;
  if (!name || !*name) {
    node_mistake(node, "needs a name");
    return;
  }
  g_hash_table_remove(node->graph->nodes_by_name, node->name);
  check_name_is_free(node->graph, name);
  take_name(node, name);
  for (int i = 0; i < node->outputs.count; i++) value_name_port(node->outputs.at[i]);
}

static void set_depths(GeNode *node) {
  for (int i = 0; i < node->blocks.count; i++) {
    GeBlock *block = node->blocks.at[i];
    if (block->depth == node->parent->depth + 1) continue;
    block->depth = node->parent->depth + 1;
    for (GeNode *inner = block->first; inner; inner = inner->next) set_depths(inner);
  }
}

/* NULL if it can. */
static const char *why_not_move(const GeNode *node, const GeBlock *block, const GeNode *before) {
  if (block->graph != node->graph) return "into another graph";
  if (before && before->parent != block) return "before a node that is not in that block";
  for (const GeNode *owner = block->owner; owner; owner = owner->parent->owner) {
    if (owner == node) return "into its own block";
    if (!owner->parent) return "into a block that has been removed";
  }
  return NULL;
}

void ge_node_move(GeNode *node, GeBlock *block, GeNode *before) {
  if (before == node || !node_check_editable(node)) return;
  const char *obstacle = why_not_move(node, block, before);
  if (obstacle) {
    node_mistake(node, "cannot move %s", obstacle);
    return;
  }
  unlink_node(node);
  link_node(node, block, before);
  set_depths(node);
}

void block_reorder(GeBlock *block, GeNode *const *nodes, int count) {
  block->first = block->last = NULL;
  for (int i = 0; i < count; i++) link_node(nodes[i], block, NULL);
}

void ge_node_remove(GeNode *node) {
  if (!node->parent) return;
  for (int i = 0; i < node->blocks.count; i++) {
    while (node->blocks.at[i]->last) ge_node_remove(node->blocks.at[i]->last);
  }
  for (int i = 0; i < node->inputs.count; i++) ge_node_set_input(node, i, NULL);
  for (int i = 0; i < node->outputs.count; i++) {
    GeValue *value = node->outputs.at[i];
    while (value->uses) ge_node_set_input(value->uses->node, value->uses->port, NULL);
    while (value->names.count) {
      g_hash_table_remove(node->graph->values_by_name, value->names.at[--value->names.count]);
    }
  }
  NodeList *earlier = &node->control_inputs, *later = &node->control_outputs;
  while (earlier->count) ge_node_remove_control_input(node, earlier->at[earlier->count - 1]);
  while (later->count) ge_node_remove_control_input(later->at[later->count - 1], node);
  node_release_attrs(node);
  g_hash_table_remove(node->graph->nodes_by_name, node->name);
  unlink_node(node);
}

bool ge_node_has_effects(const GeNode *node) {
  for (int i = 0; i < node->blocks.count; i++) {
    for (const GeNode *inner = node->blocks.at[i]->first; inner; inner = inner->next) {
      if (ge_node_has_effects(inner)) return true;
    }
  }
  return node_has_trait(node, GE_OP_STATEFUL);
}

static bool is_needed(const GeNode *node) {
  for (int i = 0; i < node->outputs.count; i++) {
    if (node->outputs.at[i]->uses) return true;
  }
  return node->holds || node->control_outputs.count || node->op == &ge_op_Data ||
         node->op == &ge_op_NetOutput || ge_node_has_effects(node);
}

void ge_node_prune(GeNode *node) {
  if (!node->parent || is_needed(node)) return;
  g_autoptr(GPtrArray) pending = g_ptr_array_new();
  g_ptr_array_add(pending, node);
  while (pending->len) {
    node = g_ptr_array_steal_index_fast(pending, pending->len - 1);
    if (!node->parent || is_needed(node)) continue;
    for (int i = 0; i < node->inputs.count; i++) {
      if (node->inputs.at[i].value) g_ptr_array_add(pending, node->inputs.at[i].value->node);
    }
    for (int i = 0; i < node->control_inputs.count; i++) {
      g_ptr_array_add(pending, node->control_inputs.at[i]);
    }
    ge_node_remove(node);
  }
}

const char *ge_node_name(const GeNode *node) {
  return node->name;
}

const GeOp *ge_node_op(const GeNode *node) {
  return node->op;
}

int ge_node_id(const GeNode *node) {
  return node->id;
}

GeGraph *ge_node_graph(const GeNode *node) {
  return node->graph;
}

GeSizes *ge_node_sizes(const GeNode *node) {
  return node->graph->sizes;
}

GeBlock *ge_node_parent(const GeNode *node) {
  return node->parent;
}

GeNode *ge_node_next(const GeNode *node) {
  return node->next;
}

GeNode *ge_node_previous(const GeNode *node) {
  return node->previous;
}

GeBlock *ge_node_block(const GeNode *node, const char *name) {
  for (int i = 0; i < node->blocks.count; i++) {
    if (!strcmp(node->op->blocks[i], name)) return node->blocks.at[i];
  }
  return NULL;
}

const GeEngine *ge_node_engine(const GeNode *node) {
  return node->engine;
}

void ge_node_set_engine(GeNode *node, const GeEngine *engine) {
  node->engine = engine;
}
