/* Copies are made in two rounds, nodes and then edges, since an edge may point forwards. */
#include "graph/require.h"
#include "graph/size_table.h"

static void copy_value(const GeValue *from, GeValue *value) {
  bool same_graph = from->node->graph == value->node->graph;
  for (int i = 0; !same_graph && i < from->names.count; i++) {
    ge_value_add_name(value, from->names.at[i]);
  }
  ge_value_set_type(value, &from->type);
  if (from->contents) ge_value_set_contents(value, from->contents);
  value->constant = from->constant;
  value->storage = from->storage;
  value->slot = from->slot;
}

static void copy_block(const GeBlock *from, GeBlock *block, GHashTable *copies);

static GeNode *copy_node(const GeNode *old, GeBlock *block, GHashTable *copies) {
  GeNode *node = ge_block_add_node_like(block, old->name, old->op);
  node->place =
      old->graph == node->graph ? old->place : arena_string(&node->graph->arena, old->place);
  g_hash_table_insert(copies, (gpointer)old, node);
  ge_node_grow_outputs(node, old->outputs.count);
  for (int i = 0; i < node->outputs.count; i++) {
    copy_value(old->outputs.at[i], node->outputs.at[i]);
    g_hash_table_insert(copies, old->outputs.at[i], node->outputs.at[i]);
  }
  for (int i = 0; i < old->attrs.count; i++) ge_node_set_attr(node, old->attrs.at[i]);
  for (int i = 0; i < old->info.count; i++) ge_node_set_info(node, old->info.at[i]);
  node->engine = old->engine;
  node->subgraph = old->subgraph;
  node->overwritable = old->overwritable;
  for (int i = 0; i < node->blocks.count; i++) {
    copy_block(old->blocks.at[i], node->blocks.at[i], copies);
  }
  return node;
}

static void copy_block(const GeBlock *from, GeBlock *block, GHashTable *copies) {
  for (int i = 0; i < from->requirements.count; i++) {
    requirement_add(block, from->requirements.at[i]);
  }
  for (const GeNode *old = from->first; old; old = old->next) copy_node(old, block, copies);
}

static GeValue *copy_of(GeValue *value, GHashTable *copies) {
  GeValue *copy = g_hash_table_lookup(copies, value);
  return copy ? copy : value;
}

static void copy_edges(const GeNode *old, GHashTable *copies) {
  GeNode *node = g_hash_table_lookup(copies, old);
  if (!node) return;
  for (int i = 0; i < old->inputs.count; i++) {
    ge_node_set_input(node, i, copy_of(old->inputs.at[i].value, copies));
  }
  for (int i = 0; i < old->control_inputs.count; i++) {
    GeNode *earlier = g_hash_table_lookup(copies, old->control_inputs.at[i]);
    if (earlier) ge_node_add_control_input(node, earlier);
  }
  for (int i = 0; i < node->outputs.count; i++) {
    node->outputs.at[i]->storage.base = copy_of(old->outputs.at[i]->storage.base, copies);
  }
  for (int i = 0; i < old->blocks.count; i++) {
    for (const GeNode *inner = old->blocks.at[i]->first; inner; inner = inner->next) {
      copy_edges(inner, copies);
    }
  }
}

GeNode *ge_node_clone(const GeNode *node, GeBlock *block, GHashTable *copies) {
  GeNode *clone = copy_node(node, block, copies);
  copy_edges(node, copies);
  return clone;
}

GeGraph *ge_graph_copy(const GeGraph *graph) {
  GeGraph *copy = ge_graph_new(graph->name);
  sizes_free(copy->sizes);
  copy->sizes = sizes_copy(graph->sizes);
  copy->stage = arena_string(&copy->arena, graph->stage);
  copy->mistake = g_strdup(graph->mistake);
  g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
  copy_block(&graph->root, &copy->root, copies);
  for (const GeNode *old = graph->root.first; old; old = old->next) copy_edges(old, copies);
  return copy;
}
