/* A graph's inputs and outputs. */
#include <ge/ops.h>

#include "graph/ir.h"

GPtrArray *ge_graph_inputs(const GeGraph *graph) {
  return ge_block_parameters(&graph->root);
}

GeType ge_data_type(const GeNode *data) {
  const GeAttr *shape = ge_node_attr(data, "shape");
  const GeTensor *fallback = ge_node_attr(data, "default")->tensor;
  GeType type = {(GeDtype)ge_node_attr(data, "dtype")->i, GE_RANK_UNKNOWN};
  if (fallback && !ge_node_has_attr(data, "dtype")) type.dtype = ge_tensor_type(fallback)->dtype;
  if (ge_node_has_attr(data, "shape") && shape->count <= GE_MAX_RANK) {
    type.rank = shape->count;
    for (int i = 0; i < type.rank; i++) type.dims[i] = shape->ints[i];
  }
  return type;
}

static GeNode *find_input(const GeGraph *graph, const char *name, GError **error) {
  GeNode *node = ge_graph_find_node(graph, name);
  if (node && node->op == &ge_op_Data && node->parent == &graph->root) return node;
  ge_fail(error, GE_ERROR_NOT_FOUND, "graph '%s' has no input '%s'", graph->name, name);
  return NULL;
}

static bool check_dtype(GeDtype dtype, GError **error) {
  return (unsigned)dtype < GE_DTYPE_COUNT ||
         ge_fail(error, GE_ERROR_ARGUMENT, "there is no element type %d", (int)dtype);
}

static bool check_shape(const GeGraph *graph, const GeSize *dims, int rank, GError **error) {
  bool valid = rank >= 0 && rank <= GE_MAX_RANK;
  for (int i = 0; valid && i < rank; i++) {
    valid =
        ge_size_is_valid(graph->sizes, dims[i]) && (dims[i] >= -1 || !ge_size_is_constant(dims[i]));
  }
  return valid ||
         ge_fail(error, GE_ERROR_ARGUMENT,
                 "a shape needs at most %d sizes, each 0 or more, -1 or a symbol", GE_MAX_RANK);
}

static GeValue *add_cast(GeValue *value, GeDtype dtype) {
  g_autofree char *name = g_strconcat(value->node->name, "/Cast", NULL);
  GeNode *cast = ge_block_add_node_like(value->node->parent, name, &ge_op_Cast);
  ge_node_set_attr(cast, ge_attr_dtype("to", dtype));
  ge_node_set_input(cast, 0, value);
  return cast->outputs.at[0];
}

bool ge_graph_set_input_dtype(GeGraph *graph, const char *name, GeDtype dtype, GError **error) {
  GeNode *data = find_input(graph, name, error);
  if (!data || !check_dtype(dtype, error)) return false;
  GeDtype own = ge_data_type(data).dtype;
  if (own == dtype) return true;
  if (ge_node_has_attr(data, "default")) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "input '%s' has a default, which fixes it as %s", name,
                   ge_dtype_name(own));
  }
  ge_graph_ensure_outputs(graph);
  ge_node_set_attr(data, ge_attr_dtype("dtype", dtype));
  ge_value_replace(data->outputs.at[0], add_cast(data->outputs.at[0], own));
  return ge_graph_check_edits(graph, error);
}

bool ge_graph_set_input_shape(GeGraph *graph, const char *name, const GeSize *dims, int rank,
                              GError **error) {
  GeNode *data = find_input(graph, name, error);
  if (!data || !check_shape(graph, dims, rank, error)) return false;
  ge_node_set_attr(data, ge_attr_sizes("shape", dims, rank));
  return ge_graph_check_edits(graph, error);
}

static bool is_sink(const GeNode *node) {
  for (int i = 0; i < node->outputs.count; i++) {
    if (node->outputs.at[i]->uses) return false;
  }
  return node->op != &ge_op_Data;
}

static GPtrArray *output_values(const GeGraph *graph) {
  GPtrArray *values = g_ptr_array_new();
  const GeNode *net = ge_block_net_output(&graph->root);
  for (int i = 0; net && i < net->inputs.count; i++) g_ptr_array_add(values, ge_node_input(net, i));
  for (const GeNode *node = graph->root.first; node && !net; node = node->next) {
    if (!is_sink(node)) continue;
    for (int i = 0; i < node->outputs.count; i++) g_ptr_array_add(values, node->outputs.at[i]);
  }
  return values;
}

static GPtrArray *output_names(const GeGraph *graph) {
  const GeNode *net = ge_block_net_output(&graph->root);
  const GeAttr *given = net ? ge_node_attr(net, "names") : NULL;
  GPtrArray *names = output_values(graph);
  for (int i = 0; i < (int)names->len; i++) {
    const GeValue *value = names->pdata[i];
    const char *own = value ? ge_value_name(value) : "";
    names->pdata[i] = (char *)(given && i < given->count ? given->strings[i] : own);
  }
  return names;
}

char **ge_graph_output_names(const GeGraph *graph) {
  g_autoptr(GPtrArray) names = output_names(graph);
  g_ptr_array_add(names, NULL);
  return g_strdupv((char **)names->pdata);
}

static void set_names(GeNode *net, const GPtrArray *names) {
  ge_node_set_attr(net, ge_attr_strings("names", (const char **)names->pdata, (int)names->len));
}

GeNode *ge_graph_ensure_outputs(GeGraph *graph) {
  GeNode *net = ge_block_net_output(&graph->root);
  if (!net) {
    g_autoptr(GPtrArray) values = output_values(graph);
    net = ge_block_add_node_like(&graph->root, NULL, &ge_op_NetOutput);
    for (int i = 0; i < (int)values->len; i++) ge_node_set_input(net, i, values->pdata[i]);
  }
  g_autoptr(GPtrArray) names = output_names(graph);
  set_names(net, names);
  return net;
}

/* Its port on the NetOutput, or -1. */
static int find_output(const GeGraph *graph, const char *name, GError **error) {
  g_autoptr(GPtrArray) names = output_names(graph);
  guint port;
  if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, &port)) return (int)port;
  ge_fail(error, GE_ERROR_NOT_FOUND, "graph '%s' has no output '%s'", graph->name, name);
  return -1;
}

bool ge_graph_add_output(GeGraph *graph, const char *name, GError **error) {
  GeValue *value = ge_graph_find_value(graph, name);
  if (!value || value->node->parent != &graph->root) {
    return ge_fail(error, GE_ERROR_NOT_FOUND, "graph '%s' has no value '%s' outside its blocks",
                   graph->name, name);
  }
  if (find_output(graph, name, NULL) >= 0) {
    return ge_fail(error, GE_ERROR_EXISTS, "'%s' is already an output", name);
  }
  GeNode *net = ge_graph_ensure_outputs(graph);
  g_autoptr(GPtrArray) names = output_names(graph);
  g_ptr_array_add(names, (char *)name);
  ge_node_set_input(net, net->inputs.count, value);
  set_names(net, names);
  return true;
}

bool ge_graph_remove_output(GeGraph *graph, const char *name, GError **error) {
  int port = find_output(graph, name, error);
  if (port < 0) return false;
  GeNode *net = ge_graph_ensure_outputs(graph);
  g_autoptr(GPtrArray) names = output_names(graph);
  g_ptr_array_remove_index(names, (guint)port);
  ge_node_remove_input(net, port);
  set_names(net, names);
  return true;
}

bool ge_graph_set_output_dtype(GeGraph *graph, const char *name, GeDtype dtype, GError **error) {
  int port = find_output(graph, name, error);
  if (port < 0 || !check_dtype(dtype, error)) return false;
  GeNode *net = ge_graph_ensure_outputs(graph);
  GeValue *value = ge_node_input(net, port);
  if (value) ge_node_set_input(net, port, add_cast(value, dtype));
  return ge_graph_check_edits(graph, error);
}
