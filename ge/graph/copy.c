#include "graph/require.h"
#include "graph/size_table.h"

static void copy_value(const GeValue *from, GeValue *value) {
  for (int i = 0; i < from->names.count; i++) ge_value_add_name(value, from->names.at[i]);
  ge_value_set_type(value, &from->type);
  if (from->contents) ge_value_set_contents(value, from->contents);
  value->constant = from->constant;
  value->storage = from->storage;
  value->slot = from->slot;
}

static void copy_nodes(const GeBlock *from, GeBlock *block, GeNode **copies) {
  for (int i = 0; i < from->requirements.count; i++)
    requirement_add(block, from->requirements.at[i]);
  for (const GeNode *old = from->first; old; old = old->next) {
    ge_graph_set_place(block->graph, old->place);
    GeNode *node = copies[old->id] = ge_block_add_node_like(block, old->name, old->op);
    ge_node_grow_outputs(node, old->outputs.count);
    for (int i = 0; i < node->outputs.count; i++)
      copy_value(old->outputs.at[i], node->outputs.at[i]);
    for (int i = 0; i < old->attrs.count; i++) ge_node_set_attr(node, old->attrs.at[i]);
    for (int i = 0; i < old->info.count; i++) ge_node_set_info(node, old->info.at[i]);
    node->engine = old->engine;
    node->subgraph = old->subgraph;
    node->overwritable = old->overwritable;
    for (int i = 0; i < node->blocks.count; i++) {
      copy_nodes(old->blocks.at[i], node->blocks.at[i], copies);
    }
  }
}

static GeValue *copy_of(const GeValue *value, GeNode *const *copies) {
  const GeNode *node = value ? copies[value->node->id] : NULL;
  return node ? ge_node_output(node, value->port) : NULL;
}

static void copy_edges(const GeNode *old, GeNode *const *copies) {
  GeNode *node = copies[old->id];
  if (!node) return;
  for (int i = 0; i < old->inputs.count; i++) {
    ge_node_set_input(node, i, copy_of(old->inputs.at[i].value, copies));
  }
  for (int i = 0; i < old->control_inputs.count; i++) {
    GeNode *earlier = copies[old->control_inputs.at[i]->id];
    if (earlier) ge_node_add_control_input(node, earlier);
  }
  for (int i = 0; i < node->outputs.count; i++) {
    node->outputs.at[i]->storage.base = copy_of(old->outputs.at[i]->storage.base, copies);
  }
}

GeGraph *ge_graph_copy(const GeGraph *graph) {
  GeGraph *copy = ge_graph_new(graph->name);
  sizes_free(copy->sizes);
  copy->sizes = sizes_copy(graph->sizes);
  copy->mistake = g_strdup(graph->mistake);
  g_autofree GeNode **copies = g_new0(GeNode *, graph->node_ids + 1);
  copy_nodes(&graph->root, &copy->root, copies);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, true);
  for (guint i = 0; i < nodes->len; i++) copy_edges(nodes->pdata[i], copies);
  ge_graph_set_place(copy, NULL);
  return copy;
}
