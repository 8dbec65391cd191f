// What the tests of the ops share: running one node, and seeing what inference makes of a graph.
#pragma once

#include "support.h"

// How the first input reaches the node.
enum class Feed { kFixed, kSymbolicAndStrided };

// The node "y", configured by an OP_CFG, with a Data node for each input that is not null.
inline std::shared_ptr<GeGraph> one_node(const GeDslItem *config, const Tensors &inputs,
                                         Feed feed) {
  DEF_GRAPH(g) {
    CHAIN(NODE("y", config));
    for (size_t port = 0; port < inputs.size(); port++) {
      if (!inputs[port]) continue;
      bool awkward = port == 0 && feed == Feed::kSymbolicAndStrided;
      std::string name = "x" + std::to_string(port);
      Dims dims = dims_of(inputs[port]);
      if (awkward) dims.assign(dims.size(), -1);
      GeAttr shape = ge_attr_sizes("shape", dims.data(), static_cast<int>(dims.size()));
      GeDtype dtype = ge_tensor_type(inputs[port].get())->dtype;
      CHAIN(NODE(name.c_str(), OP_CFG(Data, DTYPE(dtype), GE_DSL_ATTR_ITEM(shape))));
      if (awkward) {
        CHAIN(NODE("x0")
                  ->NODE("reversed", OP_CFG(Transpose))
                  ->NODE("copy", OP_CFG(Copy))
                  ->NODE("column_major", OP_CFG(Transpose)));
        name = "column_major";
      }
      CHAIN(NODE(name.c_str())->EDGE(0, static_cast<int>(port))->NODE("y"));
    }
  }
  return {g_steal_pointer(&g), ge_graph_free};
}

inline Tensors without_gaps(Tensors inputs) {
  inputs.erase(std::remove(inputs.begin(), inputs.end(), nullptr), inputs.end());
  return inputs;
}

// The outputs of one node. They must be the same however it is fed.
inline Tensors run_all(const GeDslItem *config, const Tensors &inputs) {
  auto run = [&](Feed feed) {
    return Runner(one_node(config, inputs, feed).get(), kPlain).run(without_gaps(inputs));
  };
  Tensors outputs = run(Feed::kFixed);
  Tensors again = run(Feed::kSymbolicAndStrided);
  for (size_t i = 0; i < outputs.size(); i++) EXPECT_TRUE(near(again.at(i), outputs[i], 0));
  return outputs;
}

inline Tensor run_op(const GeDslItem *config, const Tensors &inputs) {
  return run_all(config, inputs)[0];
}

// Whether the node is refused with this message, both when its sizes are fixed and when they are
// not known until it runs.
inline testing::AssertionResult refused(const GeDslItem *config, const Tensors &inputs,
                                        const std::string &message) {
  for (Feed feed : {Feed::kFixed, Feed::kSymbolicAndStrided}) {
    Runner runner(one_node(config, inputs, feed).get(), kPlain);
    testing::AssertionResult found = contains(runner.error(without_gaps(inputs)), message);
    if (!found) return found << (feed == Feed::kFixed ? ", with fixed sizes" : ", with symbols");
  }
  return testing::AssertionSuccess();
}

// Infers the graph in place, and gives the type of a value as text; or the error.
inline std::string inferred_type(GeGraph *graph, const char *name) {
  GError *error = nullptr;
  if (!ge_graph_sort(graph, &error)) return message_of(error);
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    if (!ge_node_infer(node, &error)) return message_of(error);
  }
  const GeType *type = ge_value_type(ge_graph_find_value(graph, name));
  g_autofree char *text = ge_type_to_text(type, ge_graph_sizes(graph));
  return text;
}

// 0, 1, 2 and so on.
inline Tensor counting(const Dims &dims, GeDtype dtype = GE_FLOAT32) {
  size_t count = 1;
  for (int64_t dim : dims) count *= dim;
  Numbers numbers(count);
  for (size_t i = 0; i < count; i++) numbers[i] = static_cast<double>(i);
  return tensor(dims, numbers, dtype);
}

inline Tensor list(const Numbers &numbers, GeDtype dtype = GE_FLOAT32) {
  return tensor({static_cast<int64_t>(numbers.size())}, numbers, dtype);
}

inline Tensor ints(const Numbers &numbers) {
  return list(numbers, GE_INT64);
}

inline Tensor scalar(double number, GeDtype dtype = GE_FLOAT32) {
  return tensor({}, {number}, dtype);
}
