#include <ge/inspect.h>

#include "graph/ir.h"

static void subgraph_free(gpointer data) {
  GeSubgraph *subgraph = data;
  GPtrArray *lists[] = {subgraph->nodes, subgraph->inputs, subgraph->outputs, subgraph->kept};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) g_ptr_array_unref(lists[i]);
  g_free(subgraph);
}

/* The value that a view shows. */
static GeValue *origin_of(GeValue *value) {
  while (value->node->op->view && !node_has_trait(value->node, GE_OP_STATEFUL)) {
    value = ge_node_input(value->node, 0);
  }
  return value;
}

/* What is known of a value; subgraphs are counted from 1. */
typedef struct Border {
  int last_reader;
  bool is_output, is_kept;
} Border;

static void add_read(GPtrArray *subgraphs, const GeNode *reader, GeValue *value, Border *border) {
  int source = value->node->subgraph;
  if (source >= 0 && source == reader->subgraph) return;
  if (reader->subgraph >= 0 && border->last_reader != reader->subgraph + 1) {
    g_ptr_array_add(((GeSubgraph *)subgraphs->pdata[reader->subgraph])->inputs, value);
    border->last_reader = reader->subgraph + 1;
  }
  if (source < 0) return;
  GeSubgraph *maker = subgraphs->pdata[source];
  bool keeps = reader->engine == maker->engine;
  if (!border->is_output) g_ptr_array_add(maker->outputs, value);
  if (keeps && !border->is_kept) g_ptr_array_add(maker->kept, value);
  border->is_output = true;
  border->is_kept |= keeps;
}

GPtrArray *ge_graph_subgraphs(const GeGraph *graph) {
  GPtrArray *subgraphs = g_ptr_array_new_with_free_func(subgraph_free);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    GeNode *node = nodes->pdata[i];
    while (node->subgraph >= (int)subgraphs->len) {
      GeSubgraph empty = {NULL, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                          g_ptr_array_new()};
      g_ptr_array_add(subgraphs, g_memdup2(&empty, sizeof empty));
    }
    if (node->subgraph < 0) continue;
    GeSubgraph *subgraph = subgraphs->pdata[node->subgraph];
    subgraph->engine = node->engine;
    g_ptr_array_add(subgraph->nodes, node);
  }
  g_autofree Border *borders = g_new0(Border, graph->value_ids + 1);
  for (guint i = 0; i < nodes->len; i++) {
    const GeNode *node = nodes->pdata[i];
    for (int port = 0; port < node->inputs.count; port++) {
      GeValue *input = ge_node_input(node, port);
      if (input && (port || !node->op->view)) {
        add_read(subgraphs, node, origin_of(input), &borders[origin_of(input)->id]);
      }
    }
  }
  return subgraphs;
}

/* A loop's node is gone once it is lowered; the jump that closes it stands just before its place.
 */
const GeNode *ge_value_released_after(const GeValue *value) {
  const GeNode *node = value->storage.base ? value->storage.base->last_use : NULL;
  while (node && !node->parent) node = node->previous;
  return node;
}

int ge_node_forwarded_input(const GeNode *node) {
  const GeValue *base =
      node->engine && node->outputs.count ? node->outputs.at[0]->storage.base : NULL;
  for (int port = 0; base && port < node->inputs.count; port++) {
    const GeValue *other =
        ge_node_input(node, port) ? ge_node_input(node, port)->storage.base : NULL;
    if (other && (other == base ? node->overwritable >> MIN(port, 63) & 1
                                : base->slot >= 0 && other->slot == base->slot)) {
      return port;
    }
  }
  return -1;
}
