// What the tests of V1 control flow share.
#pragma once

#include <cmath>

#include "flow_support.h"
#include "graph_writer.h"

inline Tensor int32(double number) {
  return tensor({}, {number}, GE_INT32);
}

inline Numbers scalars_of(const Tensors &outputs) {
  Numbers numbers;
  for (const Tensor &output : outputs) numbers.push_back(output ? numbers_of(output).at(0) : NAN);
  return numbers;
}

inline std::shared_ptr<GeGraph> raised(const GeGraph *graph) {
  std::shared_ptr<GeGraph> copy(ge_graph_copy(graph), ge_graph_free);
  Session session;
  EXPECT_EQ(session.try_pass("raise-v1", copy.get()).message, "");
  EXPECT_EQ(session.try_pass("prune", copy.get()).message, "");
  return copy;
}

// for (; i < 5; i++) a *= 2;  with no pivots, and constants that belong to no frame.
inline GeGraph *doubling_loop() {
  DEF_GRAPH(g) {
    CHAIN(NODE("i", OP_CFG(Data, DTYPE(GE_INT32), SCALAR_SHAPE))
              ->NODE("enter_i", OP_CFG(Enter, ATTR("frame_name", "1")))
              ->NODE("merge_i", OP_CFG(Merge))
              ->NODE("less", OP_CFG(Less, INPUTS("five")))
              ->NODE("go", OP_CFG(LoopCond)));
    CHAIN(NODE("switch_i", OP_CFG(Switch, INPUTS("merge_i", "go")))
              ->EDGE(1, 0)
              ->NODE("add", OP_CFG(Add, INPUTS("one")))
              ->NODE("next_i", OP_CFG(NextIteration))
              ->NODE("merge_i"));
    CHAIN(NODE("a", OP_CFG(Data, DTYPE(GE_INT32), SCALAR_SHAPE))
              ->NODE("enter_a", OP_CFG(Enter, ATTR("frame_name", "1")))
              ->NODE("merge_a", OP_CFG(Merge))
              ->NODE("switch_a", OP_CFG(Switch, INPUTS("go")))
              ->EDGE(1, 0)
              ->NODE("mul", OP_CFG(Mul, INPUTS("two")))
              ->NODE("next_a", OP_CFG(NextIteration))
              ->NODE("merge_a"));
    CHAIN(NODE("switch_a")->NODE("exit_a", OP_CFG(Exit))->NODE("out", OP_CFG(NetOutput)));
    CHAIN(NODE("switch_i")->NODE("exit_i", OP_CFG(Exit))->NODE("out"));
    CHAIN(NODE("five", OP_CFG(Const, DTYPE(GE_INT32), VALUES(5))));
    CHAIN(NODE("one", OP_CFG(Const, DTYPE(GE_INT32), VALUES(1))));
    CHAIN(NODE("two", OP_CFG(Const, DTYPE(GE_INT32), VALUES(2))));
  }
  return g_steal_pointer(&g);
}

// A graph of the int32 input "x" and the bool inputs "p" and "q".
class Writer : public V1Writer {
 public:
  GeValue *x = declare(ge_op_Data, "x");
  GeValue *p = declare(ge_op_Data, "p", GE_BOOL), *q = declare(ge_op_Data, "q", GE_BOOL);

  GeValue *plus(GeValue *value, int amount) {
    return apply(ge_op_Add, {value, number(amount)});
  }
  GeValue *side_of(GeValue *value, GeValue *predicate, bool side) {
    return ge_node_output(node(ge_op_Switch, {value, predicate}), side);
  }
  GeValue *pick(GeValue *predicate, const std::function<GeValue *(bool)> &branch) {
    return cond(predicate, [&](bool side) { return Values{branch(side)}; })[0];
  }
  GeValue *repeat(GeValue *times, GeValue *first, const std::function<GeValue *(GeValue *)> &body) {
    auto test = [&](const Values &v) { return apply(ge_op_Less, {v[0], times}); };
    auto trip = [&](const Values &v) { return Values{plus(v[0], 1), body(v[1])}; };
    return while_loop({number(0), first}, test, trip)[1];
  }
};

class V1 : public BothWays, public Writer {
 protected:
  Session session{GetParam()};

  Outcome outcome(int x_is, bool p_is = true, bool q_is = true) {
    return session.try_once(graph(), {int32(x_is), truth(p_is), truth(q_is)});
  }
  Numbers run(int x_is, bool p_is = true, bool q_is = true) {
    Outcome result = outcome(x_is, p_is, q_is);
    EXPECT_EQ(result.message, "");
    return scalars_of(result.outputs);
  }
  GeValue *variable(const char *name, int contents) {
    session.set(name, int32(contents));
    return declare(ge_op_Variable, name);
  }
  double contents(const char *name) {
    return numbers_of(session.variable(name)).at(0);
  }
  int raised_count(const GeOp &op) {
    return count_of(raised(graph()).get(), op);
  }
};
