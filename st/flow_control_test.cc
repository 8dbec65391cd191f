// Many steps in one run: the nodes that the flow-control pass adds, and what they do.
#include "device_engine.h"
#include "flow_support.h"
#include "graph_support.h"

namespace {

// The pass alone

const GeOp ge_op_Stage = unary_op("Stage");
const GeOp ge_op_Train = unary_op("Train");
const GeOp ge_op_Lookup = unary_op("Lookup");

const Options kLooping = {"iterations_per_loop=5"};
const char *const kLoopVariables[] = {GE_VARIABLE_LOOP_COUNTER, GE_VARIABLE_LOOP_LIMIT,
                                      GE_VARIABLE_LOOP_INCREMENT, GE_VARIABLE_LOOP_RESET};

// A step of six nodes. "stage" takes the batch away from "next", which may then fetch another.
class FlowControlPass : public testing::Test {
 protected:
  FlowControlPass() {
    EDIT_GRAPH(g) {
      CHAIN(NODE("next", OP_CFG(IteratorGetNext, ATTR("queue", "data"), OUTPUT_COUNT(1)))
                ->NODE("stage", OP_CFG(Stage, INFO(GE_INFO_INPUT_LOOP, true)))
                ->NODE("train", OP_CFG(Train))
                ->NODE("out", OP_CFG(NetOutput)));
      CHAIN(NODE("step", OP_CFG(Variable))->NODE("lookup", OP_CFG(Lookup))->NODE("out"));
    }
    EXPECT_TRUE(ge_graph_sort(g, nullptr));
  }
  ~FlowControlPass() override {
    ge_graph_free(g);
  }

  static Session session_without(const std::string &missing = "") {
    Session session;
    session.set(GE_VARIABLE_GLOBAL_STEP, tensor({1}, {0}, GE_UINT64));
    for (const char *name : kLoopVariables) {
      if (name != missing) session.set(name, tensor({1}, {1}, GE_UINT64));
    }
    return session;
  }

  void expect_two_loops() {
    bool changed = false;
    EXPECT_EQ(session_without().try_pass("flow-control", g, kLooping, &changed).message, "");
    EXPECT_TRUE(changed);
    EXPECT_EQ(fault_of(g), "");
    EXPECT_EQ(ge_graph_node_count(g), 16);
    EXPECT_EQ(count_of(g, ge_op_StreamSwitch), 2);
    EXPECT_EQ(count_of(g, ge_op_StreamActive), 2);
  }

  void expect_failure(const Session &session, GeErrorCode code, const std::string &culprit) {
    std::string before = text_of(g);
    EXPECT_TRUE(failed_with(session.try_pass("flow-control", g, kLooping), code, culprit));
    EXPECT_EQ(text_of(g), before);
  }

  GeGraph *g = ge_graph_new("step");
};

TEST_F(FlowControlPass, AddsALoopForTheStepAndOneForItsInput) {
  expect_two_loops();
  for (const char *line : {
           "out/StreamSwitch = StreamSwitch(ge/loop_counter, ge/iterations_per_loop) after(out)",
           "out/StreamSwitch/Assign = Assign(ge/loop_counter, ge/loop_reset) "
           "after(out/StreamSwitch, next/StreamSwitch)",
           "out/StreamSwitch/AssignAdd = AssignAdd(ge/loop_counter, ge/loop_increment) "
           "after(out/StreamSwitch, next/StreamSwitch/StreamActive)",
           "out/StreamSwitch/StreamActive = StreamActive() after(out/StreamSwitch/AssignAdd)",
           "next/StreamSwitch = StreamSwitch(ge/loop_counter, ge/iterations_per_loop) "
           "after(stage, next)",
           "next/StreamSwitch/StreamActive = StreamActive() after(next/StreamSwitch)",
       }) {
    EXPECT_TRUE(contains(text_of(g), line));
  }
}

TEST_F(FlowControlPass, HasEachSwitchStartTheStreamThatRestartsItsLoop) {
  expect_two_loops();
  for (std::string name : {"out/StreamSwitch", "next/StreamSwitch"}) {
    const GeNode *test = node(g, name.c_str()), *again = node(g, (name + "/StreamActive").c_str());
    EXPECT_STREQ(ge_node_attr(test, "condition")->s, "less");
    EXPECT_STREQ(ge_node_attr(test, "activates")->s, ge_node_stream(again));
    EXPECT_TRUE(ge_node_attr(again, "loop")->i);
  }
  EXPECT_STREQ(ge_node_attr(node(g, "next/StreamSwitch/StreamActive"), "activates")->strings[0],
               ge_node_stream(node(g, "next")));
}

TEST_F(FlowControlPass, UsesTheVariableNodesThatAreThere) {
  for (const char *name : kLoopVariables) {
    ge_block_add_node(ge_graph_root(g), name, &ge_op_Variable);
  }
  expect_two_loops();
}

// The input's loop needs the counter and the limit, and finds them whichever the graph had.
TEST_F(FlowControlPass, AddsTheCounterIfOnlyTheLimitIsThere) {
  EDIT_GRAPH(g) CHAIN(NODE(GE_VARIABLE_LOOP_LIMIT, OP_CFG(Variable)));
  expect_two_loops();
}

TEST_F(FlowControlPass, AddsTheLimitIfOnlyTheCounterIsThere) {
  EDIT_GRAPH(g) CHAIN(NODE(GE_VARIABLE_LOOP_COUNTER, OP_CFG(Variable)));
  expect_two_loops();
}

TEST_F(FlowControlPass, ChangesNothingWithoutTheOption) {
  g_autoptr(GeGraph) empty = ge_graph_new("empty");
  for (GeGraph *graph : {g, empty}) {
    std::string before = text_of(graph);
    bool changed = true;
    EXPECT_EQ(session_without().try_pass("flow-control", graph, {}, &changed).message, "");
    EXPECT_FALSE(changed);
    EXPECT_EQ(text_of(graph), before);
  }
}

TEST_F(FlowControlPass, FailsIfTheSessionHasOnlyTheLimit) {
  Session session;
  session.set(GE_VARIABLE_LOOP_LIMIT, integer(1));
  expect_failure(session, GE_ERROR_NOT_FOUND, GE_VARIABLE_LOOP_COUNTER);
}

TEST_F(FlowControlPass, FailsIfTheSessionLacksAnyOneVariable) {
  for (const char *name : kLoopVariables) {
    expect_failure(session_without(name), GE_ERROR_NOT_FOUND, name);
  }
}

TEST_F(FlowControlPass, FailsIfTheSessionLacksWhatTheInputsLoopReads) {
  ge_block_add_node(ge_graph_root(g), GE_VARIABLE_LOOP_LIMIT, &ge_op_Variable);
  ASSERT_TRUE(ge_graph_sort(g, nullptr));
  expect_failure(session_without(GE_VARIABLE_LOOP_COUNTER), GE_ERROR_NOT_FOUND, "loop_counter");
  ge_node_rename(node(g, GE_VARIABLE_LOOP_LIMIT), GE_VARIABLE_LOOP_COUNTER);
  expect_failure(session_without(GE_VARIABLE_LOOP_LIMIT), GE_ERROR_NOT_FOUND,
                 "iterations_per_loop");
}

TEST_F(FlowControlPass, FailsIfAVariableIsNotOneInteger) {
  for (const Tensor &wrong : {tensor({1}, {1}), tensor({2}, {1, 1}, GE_UINT64)}) {
    Session session = session_without(GE_VARIABLE_LOOP_RESET);
    session.set(GE_VARIABLE_LOOP_RESET, wrong);
    expect_failure(session, GE_ERROR_TYPE, GE_VARIABLE_LOOP_RESET);
  }
}

TEST_F(FlowControlPass, FailsIfTheMarkedNodesInputIsCut) {
  ge_node_set_input(node(g, "stage"), 0, nullptr);
  expect_failure(session_without(), GE_ERROR_GRAPH, "'stage'");
  expect_failure(Session(), GE_ERROR_GRAPH, "'stage'");
}

TEST_F(FlowControlPass, FailsIfAMarkedNodeHasNoInputAtAll) {
  ge_node_set_info(node(g, "next"), ge_attr_bool(GE_INFO_INPUT_LOOP, true));
  expect_failure(session_without(), GE_ERROR_GRAPH, "'next'");
}

// Neither the reset nor the increment could be connected to it.
TEST_F(FlowControlPass, FailsIfANodeWithNoOutputHasAVariablesName) {
  for (const char *name : kLoopVariables) {
    GeNode *impostor = ge_block_add_node(ge_graph_root(g), name, &ge_op_NoOp);
    ASSERT_TRUE(ge_graph_sort(g, nullptr));
    expect_failure(session_without(), GE_ERROR_GRAPH, name);
    ge_node_remove(impostor);
  }
}

// The edit that the pass makes for each of its two assignments.
std::string fault_of_assignment(const GeOp &target, const GeOp &source) {
  g_autoptr(GeGraph) g = ge_graph_new("edited");
  GeBlock *root = ge_graph_root(g);
  GeNode *add = ge_block_add_node(root, "add", &ge_op_AssignAdd);
  ge_node_set_input(add, 0, ge_node_output(ge_block_add_node(root, "target", &target), 0));
  ge_node_set_input(add, 1, ge_node_output(ge_block_add_node(root, "source", &source), 0));
  return fault_of(g);
}

TEST(FlowControlEdits, AnAssignmentNeedsAnOutputOnBothSides) {
  EXPECT_EQ(fault_of_assignment(ge_op_Variable, ge_op_Variable), "");
  EXPECT_TRUE(
      contains(fault_of_assignment(ge_op_NoOp, ge_op_Variable), "'add' (AssignAdd): input 0"));
  EXPECT_TRUE(
      contains(fault_of_assignment(ge_op_Variable, ge_op_NoOp), "'add' (AssignAdd): input 1"));
}

// Whole runs

class Steps : public BothWays {};

// count += 1. It gives the count, the global step and the loop's counter.
GeGraph *counting_step() {
  DEF_GRAPH(g) {
    for (const char *name : {"count", GE_VARIABLE_GLOBAL_STEP, GE_VARIABLE_LOOP_COUNTER}) {
      VARIABLE(name, DTYPE(GE_INT64), SCALAR_SHAPE);
    }
    INTEGER_CONSTANT("one", 1);
    APPLY("add", AssignAdd, "count", "one");
    RESULTS("out", "add", GE_VARIABLE_GLOBAL_STEP, GE_VARIABLE_LOOP_COUNTER);
  }
  return g_steal_pointer(&g);
}

TEST_P(Steps, AreExactlyAsManyAsAskedWithOneCompilation) {
  Session session(GetParam());
  session.set("count", integer(0));
  g_autoptr(GeGraph) g = counting_step();
  uint32_t id = session.add(g, kLooping);
  EXPECT_TRUE(near(session.run(id)[0], integer(5)));
  const GeGraph *compiled = session.compiled(id);
  g_autoptr(GeRun) run = ge_run_new(session.get(), id);
  int total = 5;
  for (int steps : {1, 1000, 2}) {
    ge_run_set_iterations(run, steps);
    Tensors y = session.run(id, {}, run);
    total += steps;
    EXPECT_EQ(ge_run_steps(run), steps);
    EXPECT_TRUE(near(y[0], integer(total), 0));
    EXPECT_TRUE(near(y[1], integer(total - 1), 0));
    EXPECT_TRUE(near(y[2], integer(steps), 0));
    EXPECT_TRUE(near(session.variable(GE_VARIABLE_GLOBAL_STEP), integer(total), 0));
  }
  EXPECT_TRUE(near(session.run(id)[0], integer(total + 5), 0));
  EXPECT_EQ(session.compiled(id), compiled);
  ge_run_set_iterations(run, -1);
  EXPECT_TRUE(failed_with(session.try_run(id, {}, run), GE_ERROR_ARGUMENT));
}

TEST_P(Steps, CountOnFromARestoredGlobalStepInEveryGraph) {
  Session session(GetParam());
  session.set("count", integer(0));
  session.set(GE_VARIABLE_GLOBAL_STEP, integer(100));
  g_autoptr(GeGraph) g = counting_step();
  session.run(session.add(g, kLooping));
  session.run(session.add(g, {"iterations_per_loop=2"}));
  EXPECT_TRUE(near(session.variable(GE_VARIABLE_GLOBAL_STEP), integer(107), 0));
}

TEST_P(Steps, ThatFailAreNotCountedAndLeaveNoTraceInTheLoop) {
  g_autoptr(GeGraph) g = counting_step();
  EDIT_GRAPH(g) {
    CONSTANT("table", 1, 2, 3, 4, 5, 6, 7, 8);
    CHAIN(NODE("entry", OP_CFG(Gather, INPUTS("table", "add")))->NODE("out"));
  }
  Session session(GetParam());
  session.set("count", integer(5));
  uint32_t id = session.add(g, kLooping);
  EXPECT_TRUE(failed_with(session.try_run(id), GE_ERROR_RUN, "'entry'"));
  EXPECT_TRUE(near(session.variable(GE_VARIABLE_GLOBAL_STEP), integer(2), 0));
  session.set("count", integer(0));
  EXPECT_TRUE(near(session.run(id)[0], integer(5), 0));
}

TEST_P(Steps, MayHoldLoopsAndBranches) {
  g_autoptr(GeGraph) g = counting_step();
  EDIT_GRAPH(g) {
    VARIABLE("total", DTYPE(GE_INT64), SCALAR_SHAPE);
    BOOL_CONSTANT("yes", true);
    APPLY("loop", While, "add");
    SUBGRAPH("loop", "body") {
      PARAMETER("trip");
      CHAIN(NODE("late", OP_CFG(Less, INPUTS("one", "trip")))->NODE("if", OP_CFG(If)));
      SUBGRAPH("if", "then_branch") APPLY("sum", AssignAdd, "total", "trip");
      RESULTS("results", "yes");
    }
  }
  Session session(GetParam());
  for (const char *name : {"count", "total"}) session.set(name, integer(0));
  session.run(session.add(g, kLooping));
  EXPECT_TRUE(near(session.variable("total"), integer(2 + (2 + 3) + (2 + 3 + 4)), 0));
}

// Training: y = tanh(x w1) w2, on the squared error, with momentum.

const std::pair<const char *, Dims> kWeights[] = {
    {"w1", {6, 20}}, {"m1", {6, 20}}, {"w2", {20, 3}}, {"m2", {20, 3}}};

GeGraph *training_step() {
  DEF_GRAPH(g) {
    for (const auto &[name, dims] : kWeights) VARIABLE(name, SHAPE(dims[0], dims[1]));
    CONSTANT("rate", 0.005);
    CONSTANT("momentum", 0.5);
    CONSTANT("one", 1);
    CHAIN(NODE("batch", OP_CFG(IteratorGetNext, ATTR("queue", "data"), OUTPUT_COUNT(2))));
    CHAIN(NODE("z", OP_CFG(MatMul, INPUTS("batch", "w1")))->NODE("h", OP_CFG(Tanh)));
    CHAIN(NODE("y", OP_CFG(MatMul, INPUTS("h", "w2")))->NODE("error", OP_CFG(Sub)));
    CHAIN(NODE("batch")->EDGE(1, 1)->NODE("error"));
    CHAIN(NODE("squares", OP_CFG(Mul, INPUTS("error", "error")))
              ->NODE("loss", OP_CFG(ReduceMean, ATTR("keepdims", false)))
              ->NODE("report", OP_CFG(Enqueue, ATTR("queue", "losses"))));
    CHAIN(NODE("g2", OP_CFG(MatMul, INPUTS("h", "error"), ATTR("transpose_a", true))));
    CHAIN(NODE("dh", OP_CFG(MatMul, INPUTS("error", "w2"), ATTR("transpose_b", true))));
    APPLY("h2", Mul, "h", "h");
    APPLY("slope", Sub, "one", "h2");
    APPLY("dz", Mul, "dh", "slope");
    CHAIN(NODE("g1", OP_CFG(MatMul, INPUTS("batch", "dz"), ATTR("transpose_a", true))));
    APPLY("update2", ApplyMomentum, "w2", "m2", "rate", "g2", "momentum");
    APPLY("update1", ApplyMomentum, "w1", "m1", "rate", "g1", "momentum");
    RESULTS("out", "loss");
  }
  return g_steal_pointer(&g);
}

// Each variable, and then the losses, after some runs. The last batch is a smaller one.
Tensors train(const GeGraph *g, Session session, const Options &options, int runs) {
  const int batches = 30;
  GeQueue *data = session.add_queue("data", {{GE_FLOAT32, 2, {-1, 6}}, {GE_FLOAT32, 2, {-1, 3}}});
  GeQueue *losses = session.add_queue("losses", {{GE_FLOAT32, 0, {}}});
  for (int i = 0; i < batches; i++) {
    int64_t rows = i + 1 < batches ? 8 : 5;
    push(data, {random_tensor({rows, 6}, i % 2), random_tensor({rows, 3}, 2 + i % 2)});
  }
  for (const auto &[name, dims] : kWeights) {
    session.set(name, random_tensor(dims, name[0], -.5, .5));
  }
  uint32_t id = session.add(g, options);
  for (int i = 0; i < runs; i++) session.run(id);
  Tensors results;
  for (const auto &[name, dims] : kWeights) results.push_back(session.variable(name));
  results.push_back(tensor({batches}, drain(losses)));
  return results;
}

TEST_P(Steps, InOneRunTrainExactlyAsInMany) {
  g_autoptr(GeGraph) g = training_step();
  Tensors together = train(g, Session(GetParam()), {"iterations_per_loop=30"}, 1);
  Tensors looped = train(g, Session(GetParam()), {"iterations_per_loop=1"}, 30);
  Tensors apart = train(g, Session(GetParam()), {}, 30);
  Tensors plain = train(g, Session(kPlain), {}, 30);
  for (size_t i = 0; i < together.size(); i++) {
    EXPECT_TRUE(ge_tensor_equal(together[i].get(), looped[i].get())) << i;
    EXPECT_TRUE(ge_tensor_equal(together[i].get(), apart[i].get())) << i;
    EXPECT_TRUE(near(together[i], plain[i], 1e-4)) << i;
  }
  Numbers losses = numbers_of(together.back());
  EXPECT_LT(losses[28], losses[0] * 0.75);
}

TEST(StepsOnADevice, TrainAsOnTheHost) {
  g_autoptr(GeGraph) g = training_step();
  Tensors want = train(g, Session(kPlain), {}, 30);
  for (bool own_stream : {false, true}) {
    Device device(own_stream);
    Tensors got = train(g, Session({}, device.env()), {"iterations_per_loop=10"}, 3);
    for (size_t i = 0; i < got.size(); i++) EXPECT_TRUE(near(got[i], want[i], 0)) << i;
  }
}

RUN_BOTH_WAYS(Steps);

}  // namespace
