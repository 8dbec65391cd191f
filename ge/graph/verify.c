#include "graph/verify.h"

#include <ge/ops.h>

#include "graph/order.h"

bool node_verify_inputs(const GeNode *node, GError **error) {
  const GeOp *op = node->op;
  int named = names_count(op->inputs);
  if (node->inputs.count > named && !node_has_trait(node, GE_OP_MANY_INPUTS)) {
    return ge_fail(error, GE_ERROR_GRAPH, "has %d inputs, but takes at most %d", node->inputs.count,
                   named);
  }
  for (int port = 0; port < node->inputs.count; port++) {
    const GeValue *value = node->inputs.at[port].value;
    if (!value && port < named - op->optional_inputs) {
      return ge_fail(error, GE_ERROR_GRAPH, "input %d ('%s') is not connected", port,
                     op->inputs[port]);
    }
    if (!value && port >= named) {
      return ge_fail(error, GE_ERROR_GRAPH, "input %d is not connected", port);
    }
    if (value && !ge_node_within(node, value->node->parent)) {
      return ge_fail(error, GE_ERROR_GRAPH, "input %d reads '%s', which lies inside another block",
                     port, ge_value_name(value));
    }
    if (value && value->node->parent != node->parent && node_is_fused_part(node)) {
      return ge_fail(error, GE_ERROR_GRAPH, "input %d reads '%s', from outside its fused body",
                     port, ge_value_name(value));
    }
  }
  return true;
}

static bool verify_control_inputs(const GeNode *node, GError **error) {
  for (int i = 0; i < node->control_inputs.count; i++) {
    const GeNode *earlier = node->control_inputs.at[i];
    /* Only another stream of the root block can go on once the outputs are ready. */
    bool follows_outputs = earlier->op == &ge_op_NetOutput && node->op != &ge_op_Send &&
                           (node->parent->owner || !*ge_node_stream(node));
    if (node->op == &ge_op_Data || follows_outputs) {
      return ge_fail(error, GE_ERROR_GRAPH,
                     "cannot wait for '%s': inputs come first and outputs last", earlier->name);
    }
    if (earlier->parent != node->parent) {
      return ge_fail(error, GE_ERROR_GRAPH, "has a control edge from '%s', in another block",
                     earlier->name);
    }
  }
  return true;
}

static bool verify_attrs(const GeNode *node, GError **error) {
  for (const GeAttrSpec *spec = node->op->attrs; spec && spec->fallback.kind; spec++) {
    if (!spec->required || ge_node_has_attr(node, spec->fallback.name)) continue;
    if (spec->from_input && ge_node_input(node, spec->from_input)) continue;
    return ge_fail(error, GE_ERROR_GRAPH, "attribute '%s' is missing", spec->fallback.name);
  }
  return true;
}

bool node_verify(const GeNode *node, GError **error) {
  if (!node->op) return ge_fail(error, GE_ERROR_GRAPH, "is used but never defined");
  int outputs = names_count(node->op->outputs);
  if (node->outputs.count > outputs && !node_has_trait(node, GE_OP_MANY_OUTPUTS)) {
    return ge_fail(error, GE_ERROR_GRAPH, "has no output %d", node->outputs.count - 1);
  }
  if (node->parent->depth > GE_MAX_NESTING) {
    return ge_fail(error, GE_ERROR_LIMIT, "blocks nest more than %d deep", GE_MAX_NESTING);
  }
  if (node->op == &ge_op_NetOutput) {
    if (ge_block_net_output(node->parent) != node) {
      return ge_fail(error, GE_ERROR_GRAPH, "is not the only NetOutput of its block");
    }
    int names = ge_node_attr(node, "names")->count;
    if (names > node->inputs.count) {
      return ge_fail(error, GE_ERROR_GRAPH, "has %d names for %d inputs", names,
                     node->inputs.count);
    }
  }
  return node_verify_inputs(node, error) && verify_control_inputs(node, error) &&
         verify_attrs(node, error);
}

bool ge_graph_verify(const GeGraph *graph, GError **error) {
  return ge_graph_check_edits(graph, error) && graph_check(graph, node_verify, error);
}
