// Writes graphs from C++ expressions, with V1 control flow as TensorFlow's front end writes it.
#pragma once

#include <functional>
#include <map>

#include "support.h"

using Values = std::vector<GeValue *>;
using Attrs = std::vector<GeAttr>;

class GraphWriter {
 public:
  virtual ~GraphWriter() = default;
  GeGraph *graph() const {
    return graph_.get();
  }

  // A node with exactly these inputs. Without a name, it is named after its op.
  GeNode *node(const GeOp &op, const Values &inputs, const Attrs &attrs = {},
               const char *name = nullptr) {
    GeNode *added = ge_block_add_node_like(block_, name, &op);
    for (size_t i = 0; i < inputs.size(); i++) ge_node_set_input(added, int(i), inputs[i]);
    for (const GeAttr &attr : attrs) ge_node_set_attr(added, attr);
    return added;
  }

  virtual GeValue *apply(const GeOp &op, const Values &inputs, const Attrs &attrs = {}) {
    return ge_node_output(node(op, inputs, attrs), 0);
  }

  GeValue *constant(const Tensor &contents) {
    return apply(ge_op_Const, {}, {ge_attr_tensor("value", contents.get())});
  }
  GeValue *number(int number) {
    return constant(tensor({}, {double(number)}, GE_INT32));
  }
  // A Data or a Variable.
  GeValue *declare(const GeOp &op, const char *name, GeDtype dtype = GE_INT32,
                   const Dims &dims = {}) {
    Attrs type = {ge_attr_dtype("dtype", dtype),
                  ge_attr_sizes("shape", dims.data(), int(dims.size()))};
    return apply_named(name, op, {}, type);
  }
  GeValue *apply_named(const char *name, const GeOp &op, const Values &inputs,
                       const Attrs &attrs = {}) {
    GeValue *value = apply(op, inputs, attrs);
    ge_node_rename(ge_value_node(value), name);
    return value;
  }
  GeNode *results(const Values &values) {
    return node(ge_op_NetOutput, values);
  }

  // Returns `value`, whose node now waits for that of `earlier`.
  static GeValue *after(GeValue *earlier, GeValue *value) {
    ge_node_add_control_input(ge_value_node(value), ge_value_node(earlier));
    return value;
  }

 protected:
  std::shared_ptr<GeGraph> graph_{ge_graph_new("g"), ge_graph_free};
  GeBlock *block_ = ge_graph_root(graph_.get());
};

// Inside cond() and while_loop(), apply() leads outer values through a Switch or a constant Enter,
// and ties a node that would otherwise run regardless to the pivot.
class V1Writer : public GraphWriter {
 public:
  // Variables pass through the Ref ops, rather than the plain ones as resource handles do.
  bool uses_references = false;

  GeValue *apply(const GeOp &op, const Values &inputs, const Attrs &attrs = {}) override {
    return ge_node_output(apply_in(contexts_.size() - 1, op, inputs, attrs), 0);
  }

  Values cond(GeValue *predicate, const std::function<Values(bool side)> &branch) {
    GeNode *pivots = ge_value_node(apply(ge_op_Switch, {predicate, predicate}));
    GeValue *predicate_id = apply(ge_op_Identity, {predicate});
    Values sides[2];
    for (int side : {1, 0}) {
      GeValue *pivot = apply(ge_op_Identity, {ge_node_output(pivots, side)});
      contexts_.push_back({pivot, predicate_id, side});
      for (GeValue *result : branch(side)) sides[side].push_back(import(result, depth()));
      contexts_.pop_back();
    }
    Values merged;
    for (size_t i = 0; i < sides[0].size(); i++) {
      merged.push_back(ge_node_output(settle(node(ge_op_Merge, {sides[0][i], sides[1][i]})), 0));
    }
    return merged;
  }

  Values while_loop(const Values &first, const std::function<GeValue *(const Values &)> &test,
                    const std::function<Values(const Values &)> &body) {
    std::string frame = "frame" + std::to_string(frames_++);
    Values entered, merged, inside, exits;
    for (GeValue *value : first) {
      entered.push_back(apply(ge_op_Enter, {value}, {ge_attr_string("frame_name", frame.c_str())}));
    }
    contexts_.push_back({nullptr, nullptr, 0, frame});
    for (GeValue *value : entered) {
      merged.push_back(ge_node_output(settle(node(ge_op_Merge, {value})), 0));
    }
    contexts_.back().pivot = merged[0];
    GeValue *go = apply(ge_op_LoopCond, {test(merged)});
    for (GeValue *value : merged) {
      exits.push_back(apply(ge_op_Switch, {value, go}));
      inside.push_back(apply(ge_op_Identity, {ge_node_output(ge_value_node(exits.back()), 1)}));
    }
    contexts_.back().pivot = inside[0];
    Values next = body(inside);
    for (size_t i = 0; i < merged.size(); i++) {
      ge_node_set_input(ge_value_node(merged[i]), 1, apply(ge_op_NextIteration, {next[i]}));
    }
    contexts_.pop_back();
    for (GeValue *&value : exits) value = ge_node_output(settle(node(ge_op_Exit, {value})), 0);
    return exits;
  }

  // `value`, as the innermost branch or loop sees it.
  GeValue *import(GeValue *value) {
    return import(value, depth());
  }

 private:
  // A branch, which has a predicate, or a loop.
  struct Context {
    GeValue *pivot, *predicate;
    int side;
    std::string frame;
    std::map<GeValue *, GeValue *> imports;
  };
  std::vector<Context> contexts_{1};
  std::map<const GeNode *, size_t> depths_;
  int frames_ = 0;

  size_t depth() const {
    return contexts_.size() - 1;
  }
  GeNode *settle(GeNode *added) {
    depths_[added] = depth();
    return added;
  }

  GeNode *apply_in(size_t depth, const GeOp &op, Values inputs, const Attrs &attrs) {
    bool is_free = true;
    for (GeValue *&input : inputs) {
      input = import(input, depth);
      is_free &= ge_node_attr(ge_value_node(input), "is_constant")->i != 0;
    }
    GeNode *added = node(op, inputs, attrs);
    if (depth && is_free) ge_node_add_control_input(added, ge_value_node(contexts_[depth].pivot));
    depths_[added] = depth;
    return added;
  }

  GeValue *import(GeValue *value, size_t depth) {
    if (depths_[ge_value_node(value)] >= depth) return value;
    Context &context = contexts_[depth];
    GeValue *&imported = context.imports[value];
    if (imported) return imported;
    bool is_ref = uses_references && ge_node_op(ge_value_node(value)) == &ge_op_Variable;
    GeNode *gate = context.predicate
                       ? apply_in(depth - 1, is_ref ? ge_op_RefSwitch : ge_op_Switch,
                                  {value, context.predicate}, {})
                       : apply_in(depth - 1, is_ref ? ge_op_RefEnter : ge_op_Enter, {value},
                                  {ge_attr_string("frame_name", context.frame.c_str()),
                                   ge_attr_bool("is_constant", true)});
    depths_[gate] = depth;
    return imported = ge_node_output(gate, context.side);
  }
};
