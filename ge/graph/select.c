/* Cuts a graph down to what some fetches and targets need. */
#include <ge/ops.h>

#include "graph/ir.h"
#include "graph/unsupported.h"

static GeValue *find_outer_value(const GeGraph *graph, const char *name) {
  GeValue *value = ge_graph_find_value(graph, name);
  return value && value->node->parent == &graph->root ? value : NULL;
}

static bool report_no_value(const GeGraph *graph, const char *name, const char *purpose,
                            GError **error) {
  const GeNode *node = ge_graph_find_node(graph, name);
  return ge_fail(
      error, GE_ERROR_NOT_FOUND, "there is no value '%s' to %s%s", name, purpose,
      node && !node->outputs.count ? "; that node has no outputs, but may be a target" : "");
}

static bool add_fetches(GeNode *outputs, const char *const *names, GError **error) {
  for (int i = 0; i < names_count(names); i++) {
    GeValue *value = find_outer_value(outputs->graph, names[i]);
    if (!value) return report_no_value(outputs->graph, names[i], "fetch", error);
    ge_node_set_input(outputs, i, value);
  }
  ge_node_set_attr(outputs, ge_attr_strings("names", names, names_count(names)));
  return true;
}

static bool add_targets(GeNode *outputs, const char *const *names, GError **error) {
  for (int i = 0; i < names_count(names); i++) {
    GeNode *node = ge_graph_find_node(outputs->graph, names[i]);
    const GeValue *value = find_outer_value(outputs->graph, names[i]);
    if (!node && value) node = value->node;
    if (!node || node == outputs || node->parent != outputs->parent) {
      return ge_fail(error, GE_ERROR_NOT_FOUND, "there is no node '%s' to run", names[i]);
    }
    ge_node_add_control_input(outputs, node);
  }
  return true;
}

/* Gives the Data node that stands for a fed value, adding one if the value is an inner one. */
static GeNode *feed_value(GeValue *value, const GeFeed *feed, GError **error) {
  if (value->node->op == &ge_op_Data) return value->node;
  if (!feed->tensor) {
    ge_fail(error, GE_ERROR_ARGUMENT, "feeding '%s' needs a tensor to give its type", feed->name);
    return NULL;
  }
  const GeType *type = ge_tensor_type(feed->tensor);
  GeNode *data = ge_block_add_node_like(value->node->parent, NULL, &ge_op_Data);
  ge_node_set_attr(data, ge_attr_dtype("dtype", type->dtype));
  ge_node_set_attr(data, ge_attr_sizes("shape", type->dims, type->rank));
  ge_value_replace(value, data->outputs.at[0]);
  return data;
}

/* Fills `inputs` with a Data node for each feed. */
static bool add_feeds(GeGraph *graph, const GeFeed *feeds, int count, GeNode **inputs,
                      GError **error) {
  g_autoptr(GPtrArray) declared = ge_graph_inputs(graph);
  g_autoptr(GHashTable) fed = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < count; i++) {
    const char *name = feeds[i].name;
    if (!name && i >= (int)declared->len) {
      return ge_fail(error, GE_ERROR_ARGUMENT, "feed %d has no name and matches no input", i);
    }
    GeValue *value = name ? find_outer_value(graph, name) : ge_node_output(declared->pdata[i], 0);
    if (!value) return report_no_value(graph, name, "feed", error);
    if (!g_hash_table_add(fed, value)) {
      return ge_fail(error, GE_ERROR_ARGUMENT, "'%s' is fed twice",
                     name ? name : value->node->name);
    }
    inputs[i] = feed_value(value, &feeds[i], error);
    if (!inputs[i]) return false;
    g_hash_table_add(fed, inputs[i]->outputs.at[0]);
  }
  return true;
}

/* Puts a fed input first, under the name that runs will use. A node in the way steps aside. */
static void present_input(GeNode *data, const char *name) {
  ge_node_move(data, data->parent, data->parent->first);
  if (!name || g_str_equal(data->name, name)) return;
  GeNode *holder = ge_graph_find_node(data->graph, name);
  if (holder) {
    if (holder->op == &ge_op_Variable) {
      ge_node_set_attr(holder, ge_attr_string("name", ge_variable_name(holder)));
    }
    g_autoptr(GString) spare = g_string_new(name);
    while (ge_graph_find_node(data->graph, spare->str)) g_string_append(spare, "/unfed");
    ge_node_rename(holder, spare->str);
  }
  ge_node_rename(data, name);
}

/* What a block computes in vain must not keep anything outside it. */
static void prune_blocks(GeGraph *graph) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = nodes->len; i-- > 0;) {
    GeNode *node = nodes->pdata[i];
    if (node->parent != &graph->root) ge_node_prune(node);
  }
}

/* Removes each node of the root block that none of `pending` needs. It empties that list. */
static void keep_ancestors(GeGraph *graph, GPtrArray *pending) {
  g_autofree bool *needed = g_new0(bool, graph->node_ids);
  while (pending->len) {
    const GeNode *node = g_ptr_array_steal_index_fast(pending, pending->len - 1);
    if (needed[node->id]) continue;
    needed[node->id] = true;
    ge_node_append_predecessors(node, pending);
    for (int port = 0; port < node->inputs.count; port++) { /* those leave out back edges */
      if (ge_node_input(node, port)) g_ptr_array_add(pending, ge_node_input(node, port)->node);
    }
  }
  GE_FOR_EACH_NODE(node, &graph->root) {
    if (!needed[node->id]) ge_node_remove(node);
  }
}

GeGraph *ge_graph_select(const GeGraph *graph, const GeFeed *feeds, int feed_count,
                         const char *const *fetches, const char *const *targets, GError **error) {
  if (!ge_graph_verify(graph, error)) return NULL;
  g_autoptr(GeGraph) copy = ge_graph_copy(graph);
  GeNode *old_outputs = ge_block_net_output(&copy->root);
  if (old_outputs) ge_node_remove(old_outputs);
  GeNode *outputs = ge_block_add_node_like(&copy->root, NULL, &ge_op_NetOutput);

  g_autoptr(GPtrArray) kept = g_ptr_array_new();
  g_ptr_array_set_size(kept, MAX(feed_count, 0));
  if (!add_fetches(outputs, fetches, error) || !add_targets(outputs, targets, error) ||
      !add_feeds(copy, feeds, feed_count, (GeNode **)kept->pdata, error)) {
    return NULL;
  }
  g_autoptr(GPtrArray) inputs = g_ptr_array_copy(kept, NULL, NULL);
  g_ptr_array_add(kept, outputs);
  prune_blocks(copy);
  keep_ancestors(copy, kept);
  for (guint i = inputs->len; i-- > 0;) present_input(inputs->pdata[i], feeds[i].name);
  bool fine = graph_check_supported(copy, error) && ge_graph_sort(copy, error);
  return fine ? g_steal_pointer(&copy) : NULL;
}
