// What the tests of graphs, rules and sessions share.
#pragma once

#include "support.h"

inline std::string fault_of(const GeGraph *graph) {
  return error_of(ge_graph_verify, graph);
}

inline GeNode *node(const GeGraph *graph, const char *name) {
  return ge_graph_find_node(graph, name);
}

inline GeValue *value(const GeGraph *graph, const char *name) {
  return ge_graph_find_value(graph, name);
}

inline Names output_names(const GeGraph *graph) {
  g_auto(GStrv) names = ge_graph_output_names(graph);
  return {names, names + g_strv_length(names)};
}

inline bool infer_like_input(GeNode *node, GError **) {
  ge_value_set_type(ge_node_output(node, 0), ge_node_input_type(node, 0));
  return true;
}

// An op from x to a y of the same type, which no built-in engine runs.
inline GeOp unary_op(const char *name, unsigned traits = 0,
                     const char *const *blocks = nullptr) noexcept {
  static const char *const inputs[] = {"x", nullptr}, *const outputs[] = {"y", nullptr};
  GeOp op = {name, "A test op", inputs, 0, 0, outputs, blocks, nullptr, traits};
  op.infer = infer_like_input;
  return op;
}

inline const char *const kBody[] = {"body", nullptr};
inline const GeOp ge_op_Scope = unary_op("Scope", 0, kBody);
inline const GeOp ge_op_Effect = unary_op("Effect", GE_OP_STATEFUL);
