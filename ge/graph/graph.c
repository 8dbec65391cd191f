/* A graph's life, its look-ups and its first mistake. */
#include <string.h>

#include "graph/attr.h"
#include "graph/error.h"
#include "graph/ir.h"
#include "graph/size_table.h"

GeGraph *ge_graph_new(const char *name) {
  GeGraph *graph = g_new0(GeGraph, 1);
  graph->name = arena_string(&graph->arena, name ? name : "graph");
  graph->sizes = sizes_new();
  graph->root.graph = graph;
  graph->nodes_by_name = g_hash_table_new(g_str_hash, g_str_equal);
  graph->values_by_name = g_hash_table_new(g_str_hash, g_str_equal);
  graph->suffixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return graph;
}

void node_release_attrs(GeNode *node) {
  for (int i = 0; i < node->attrs.count; i++) attr_release(&node->attrs.at[i]);
  for (int i = 0; i < node->info.count; i++) attr_release(&node->info.at[i]);
  node->attrs.count = node->info.count = 0;
}

void ge_graph_free(GeGraph *graph) {
  if (!graph) return;
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, true);
  for (guint i = 0; i < nodes->len; i++) node_release_attrs(nodes->pdata[i]);
  g_hash_table_unref(graph->nodes_by_name);
  g_hash_table_unref(graph->values_by_name);
  g_hash_table_unref(graph->suffixes);
  sizes_free(graph->sizes);
  arena_clear(&graph->arena);
  g_clear_pointer(&graph->listing, g_ptr_array_unref);
  g_free(graph->mistake);
  g_free(graph);
}

const char *ge_graph_name(const GeGraph *graph) {
  return graph->name;
}

const char *ge_graph_stage(const GeGraph *graph) {
  return graph->stage;
}

GeBlock *ge_graph_root(const GeGraph *graph) {
  return (GeBlock *)&graph->root;
}

GeSizes *ge_graph_sizes(const GeGraph *graph) {
  return graph->sizes;
}

int ge_graph_node_count(const GeGraph *graph) {
  return (int)g_hash_table_size(graph->nodes_by_name);
}

int ge_graph_node_id_limit(const GeGraph *graph) {
  return graph->node_ids;
}

int ge_graph_value_id_limit(const GeGraph *graph) {
  return graph->value_ids;
}

GeNode *ge_graph_find_node(const GeGraph *graph, const char *name) {
  return name ? g_hash_table_lookup(graph->nodes_by_name, name) : NULL;
}

GeValue *ge_graph_find_value(const GeGraph *graph, const char *name) {
  if (!name) return NULL;
  GeValue *value = g_hash_table_lookup(graph->values_by_name, name);
  if (value) return value;
  const GeNode *node = ge_graph_find_node(graph, name);
  const char *colon = strrchr(name, ':');
  guint64 port = 0;
  if (!node && colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXINT, &port, NULL)) {
    g_autofree char *node_name = g_strndup(name, (gsize)(colon - name));
    node = ge_graph_find_node(graph, node_name);
  }
  return node && (int)port < node->outputs.count ? node->outputs.at[port] : NULL;
}

static void collect(const GeBlock *block, bool into_fused, GPtrArray *nodes) {
  for (GeNode *node = block->first; node; node = node->next) {
    g_ptr_array_add(nodes, node);
    if (!into_fused && node_has_trait(node, GE_OP_FUSED)) continue;
    for (int i = 0; i < node->blocks.count; i++) collect(node->blocks.at[i], into_fused, nodes);
  }
}

GPtrArray *ge_graph_nodes(const GeGraph *graph, bool into_fused) {
  if (graph->listing && !into_fused) return g_ptr_array_copy(graph->listing, NULL, NULL);
  GPtrArray *nodes = g_ptr_array_sized_new((guint)ge_graph_node_count(graph));
  collect(&graph->root, into_fused, nodes);
  return nodes;
}

void ge_graph_set_place(GeGraph *graph, const char *place) {
  if (g_strcmp0(place, graph->place)) graph->place = arena_string(&graph->arena, place);
}

void ge_graph_add_mistake(GeGraph *graph, const char *format, ...) {
  if (graph->mistake) return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  graph->mistake = graph->place ? g_strdup_printf("%s: %s", graph->place, cause) : g_strdup(cause);
}

void node_mistake(GeNode *node, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  ge_graph_add_mistake(node->graph, "node '%s': %s", node->name, cause);
}

bool ge_graph_check_edits(const GeGraph *graph, GError **error) {
  return !graph->mistake || ge_fail(error, GE_ERROR_GRAPH, "%s", graph->mistake);
}

char *node_blame_text(const GeNode *node) {
  const int shown = 8;
  GString *text = g_string_new(node->place);
  g_string_append_printf(text, "%snode '%s' (%s", node->place ? ": " : "", node->name,
                         node->op ? node->op->name : "no op");
  const GeAttr *fused = ge_node_info(node, GE_INFO_FUSED_NAMES);
  for (int i = 0; fused && fused->kind == GE_ATTR_STRINGS && i < MIN(fused->count, shown + 1);
       i++) {
    g_string_append_printf(text,
                           !i          ? ", from '%s'"
                           : i < shown ? ", '%s'"
                                       : ", ...",
                           fused->strings[i]);
  }
  return g_string_free(g_string_append(text, "): "), FALSE);
}

bool ge_node_blame(const GeNode *node, GError **error) {
  g_autofree char *text = node_blame_text(node);
  return error_add_context(error, "%s", text);
}
