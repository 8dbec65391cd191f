/* Gives Variable and IteratorGetNext nodes the session's types, and the session its new variables.
 */
#include "passes.h"

static bool declare_variable(GeNode *node, GePassContext *context, GError **error) {
  const char *name = ge_variable_name(node);
  GeType type = ge_data_type(node), known;
  if (ge_pass_variable_type(context, name, &known)) {
    if (!ge_node_has_attr(node, "dtype")) type.dtype = known.dtype;
    known.dtype = type.dtype;
    if (!ge_node_has_attr(node, "shape")) type = known;
  }
  if (!ge_pass_declare_variable(context, name, &type, error)) return false;
  ge_node_set_attr(node, ge_attr_string("name", name));
  ge_node_set_attr(node, ge_attr_dtype("dtype", type.dtype));
  ge_node_set_attr(node, ge_attr_sizes("shape", type.dims, type.rank));
  return true;
}

/* Only a Prefetch may run a step ahead. The node itself would replace a batch that is in use, or
 * end the run in the middle of a step. */
static void keep_in_step(GeNode *get_next) {
  for (int i = 0; i < ge_node_output_count(get_next); i++) {
    for (const GeUse *use = ge_value_uses(ge_node_output(get_next, i)); use; use = use->next) {
      if (use->port || !ge_node_info(use->node, GE_INFO_INPUT_LOOP)) continue;
      ge_node_set_info(use->node, ge_attr_bool(GE_INFO_INPUT_LOOP, false));
    }
  }
}

static bool declare_queue(GeNode *node, const GePassContext *context, GError **error) {
  const char *name = ge_node_attr(node, "queue")->s;
  int count;
  const GeType *types = ge_pass_queue_types(context, name, &count);
  if (!types) return ge_fail(error, GE_ERROR_NOT_FOUND, "the session has no queue '%s'", name);
  if (ge_node_op(node) == &ge_op_Prefetch) return true;
  bool gets = ge_node_op(node) == &ge_op_IteratorGetNext;
  if (gets) {
    ge_node_grow_outputs(node, count);
    keep_in_step(node);
  }
  int ports = gets ? ge_node_output_count(node) : ge_node_input_count(node);
  if (ports != count) {
    return ge_fail(error, GE_ERROR_GRAPH, "it has %d tensors; a batch of queue '%s' has %d", ports,
                   name, count);
  }
  g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(GeSize));
  for (int i = 0; gets && i < count; i++) {
    GeType type = types[i];
    for (int axis = 0; axis < type.rank; axis++) {
      if (type.dims[axis] >= 0) continue;
      type.dims[axis] = ge_size_late_symbol(ge_node_sizes(node), NULL);
      g_array_append_val(symbols, type.dims[axis]);
    }
    ge_value_set_type(ge_node_output(node, i), &type);
  }
  if (symbols->len) {
    ge_node_set_attr(node, ge_attr_sizes("symbols", (GeSize *)symbols->data, (int)symbols->len));
  }
  return true;
}

GePassResult declare_state(GeGraph *graph, GePassContext *context, GError **error) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  bool changed = false;
  for (guint i = 0; i < nodes->len; i++) {
    GeNode *node = nodes->pdata[i];
    bool is_variable = ge_node_op(node) == &ge_op_Variable;
    if (!is_variable && !ge_node_queue(node)) continue;
    changed = true;
    if (is_variable ? declare_variable(node, context, error)
                    : declare_queue(node, context, error)) {
      continue;
    }
    ge_node_blame(node, error);
    return GE_PASS_FAILED;
  }
  return changed_if(changed);
}
