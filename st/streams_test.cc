// Streams: who gets one, the events between them, and what happens when they are steered wrongly.
#include <random>

#include "device_engine.h"
#include "flow_support.h"
#include "graph_support.h"

#define ON(label) INFO(GE_INFO_STREAM, label)

namespace {

const Options kUnfused = {"engines=reference"};

std::string stream_of(const Runner &runner, const char *name) {
  return ge_node_stream(node(runner.compiled(), name));
}

// The main stream computes a and b. A side stream reads both, in the other order, and so back.
GeGraph *there_and_back() {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(2));
    CHAIN(NODE("x")->NODE("first", OP_CFG(Sign, ON("side"))));
    CHAIN(NODE("first")->NODE("a", OP_CFG(Neg))->NODE("b", OP_CFG(Abs)));
    CHAIN(NODE("c", OP_CFG(Add, INPUTS("b", "x"), ON("side"))));
    CHAIN(NODE("d", OP_CFG(Mul, INPUTS("c", "a"), ON("side"))));
    APPLY("y", Add, "d", "c");
    RESULTS("out", "y");
  }
  return g_steal_pointer(&g);
}

TEST(Streams, FollowLabelsWithAnEventForEachEdgeBetweenThem) {
  g_autoptr(GeGraph) g = there_and_back();
  Runner runner(g, kPlain);
  EXPECT_EQ(numbers_of(runner.run({tensor({2}, {2, -3})})[0]), (Numbers{0, -4}));
  EXPECT_EQ(stream_of(runner, "c"), "side");
  EXPECT_EQ(stream_of(runner, "b"), "");
  // first to a, b to c, a to d, d and c to y, and the side stream's end to the outputs
  EXPECT_EQ(count_of(runner.compiled(), ge_op_Send), 6);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_Recv), 6);
}

TEST(Streams, LoseTheEventsThatOthersImply) {
  g_autoptr(GeGraph) g = there_and_back();
  Runner runner(g, kUnfused);
  EXPECT_EQ(numbers_of(runner.run({tensor({2}, {2, -3})})[0]), (Numbers{0, -4}));
  EXPECT_EQ(count_of(runner.compiled(), ge_op_Send), 3);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_Recv), 3);
}

TEST(Streams, AreNotFusedTogether) {
  g_autoptr(GeGraph) g = there_and_back();
  Runner runner(g);
  EXPECT_EQ(numbers_of(runner.run({tensor({2}, {2, -3})})[0]), (Numbers{0, -4}));
  EXPECT_EQ(stream_of(runner, "first"), "side");
  EXPECT_EQ(stream_of(runner, "y"), "");
}

TEST(Streams, GoToAnEngineThatAsksUnlessTheNodeHasALabel) {
  g_autoptr(GeGraph) g = there_and_back();
  Device device(true);
  Runner runner(g, {"engines=device,reference"}, device.env());
  EXPECT_EQ(numbers_of(runner.run({tensor({2}, {2, -3})})[0]), (Numbers{0, -4}));
  EXPECT_EQ(stream_of(runner, "b"), "device");
  EXPECT_EQ(stream_of(runner, "c"), "side");
  EXPECT_EQ(stream_of(runner, "a"), "");
}

TEST(Streams, NeedEveryEventThatIsLeft) {
  static int victim;
  static GePass sabotage = {"sabotage", "Removes one Recv"};
  sabotage.run = [](GeGraph *graph, GePassContext *, GError **) {
    int seen = 0;
    GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
      if (ge_node_op(node) == &ge_op_Recv && seen++ == victim) ge_node_remove(node);
    }
    return GE_PASS_CHANGED;
  };
  g_autoptr(GeEnv) env = ge_env_new_default();
  ASSERT_TRUE(ge_env_add_pass(env, &sabotage, "verify-streams", nullptr));
  g_autoptr(GeGraph) g = there_and_back();
  victim = 0;
  for (const char *reader : {"node 'a'", "node 'c'", "node 'y'"}) {
    EXPECT_TRUE(failed_with(Session(kUnfused, env).try_once(g, {tensor({2}, {1, 2})}),
                            GE_ERROR_STREAMS, reader));
    victim++;
  }
}

// Streams that the graph steers itself

class Steering : public BothWays {
 protected:
  // Twice, since a failure must leave nothing behind.
  void expect_error(const GeGraph *g, const std::string &part) {
    uint32_t id = session.add(g);
    for (int i = 0; i < 2; i++) {
      EXPECT_TRUE(failed_with(session.try_run(id, {real(1)}), GE_ERROR_STREAMS, part));
    }
  }

  Session session{GetParam()};
};

GeGraph *passes_x() {
  DEF_GRAPH(g) {
    INPUT("x", SCALAR_SHAPE);
    RESULTS("out", "x");
  }
  return g_steal_pointer(&g);
}

TEST_P(Steering, ASwitchStartsItsStreamOnEachCondition) {
  const std::pair<const char *, Numbers> cases[] = {
      {"equal", {0, 1, 0}},         {"not_equal", {1, 0, 1}}, {"less", {1, 0, 0}},
      {"less_or_equal", {1, 1, 0}}, {"greater", {0, 0, 1}},   {"greater_or_equal", {0, 1, 1}}};
  for (const auto &[condition, want] : cases) {
    DEF_GRAPH(g) {
      INTEGER_INPUT("a");
      INTEGER_CONSTANT("b", 5);
      CONSTANT("one", 1);
      VARIABLE("taken", SCALAR_SHAPE);
      CHAIN(NODE("test", OP_CFG(StreamSwitch, INPUTS("a", "b"), ATTR("condition", condition),
                                ATTR("activates", "then"), ON("tester")))
                ->CTRL_EDGE()
                ->NODE("mark", OP_CFG(Assign, INPUTS("taken", "one"), ON("then"))));
      RESULTS("out", "a");
    }
    uint32_t id = session.add(g);
    for (int i = 0; i < 3; i++) {
      session.set("taken", real(0));
      session.run(id, {integer(4 + i)});
      EXPECT_TRUE(near(session.variable("taken"), real(want[i]))) << condition << " " << i;
    }
  }
}

TEST_P(Steering, ALostActivationIsAnError) {
  g_autoptr(GeGraph) g = passes_x();
  EDIT_GRAPH(g) {
    for (const char *name : {"once", "again"}) {
      CHAIN(NODE(name, OP_CFG(StreamActive, STRINGS("activates", "worker"))));
    }
    CHAIN(NODE("wait", OP_CFG(Recv, ATTR("event", 1), ON("worker"))));
    CHAIN(NODE("release", OP_CFG(Send, ATTR("event", 1))));
  }
  expect_error(g, "'again' (StreamActive): its activation would be lost");
}

TEST_P(Steering, ADeadlockIsAnError) {
  g_autoptr(GeGraph) g = passes_x();
  EDIT_GRAPH(g) {
    CHAIN(NODE("a waits", OP_CFG(Recv, ATTR("event", 1), ON("a"))));
    CHAIN(NODE("a sends", OP_CFG(Send, ATTR("event", 2), ON("a"))));
    CHAIN(NODE("b waits", OP_CFG(Recv, ATTR("event", 2), ON("b"))));
    CHAIN(NODE("b sends", OP_CFG(Send, ATTR("event", 1), ON("b"))));
  }
  expect_error(g, "waits' (Recv): deadlock");
}

TEST_P(Steering, AStreamWithNoNodesIsAnError) {
  g_autoptr(GeGraph) g = passes_x();
  EDIT_GRAPH(g) CHAIN(NODE("start", OP_CFG(StreamActive, STRINGS("activates", "nowhere"))));
  expect_error(g, "'nowhere'");
}

TEST_P(Steering, LeavingTheOutputsBehindIsAnError) {
  g_autoptr(GeGraph) g = passes_x();
  EDIT_GRAPH(g) {
    INTEGER_CONSTANT("one", 1);
    CHAIN(NODE("leave", OP_CFG(StreamSwitch, INPUTS("one"), ATTR("activates", "away"))));
    CHAIN(NODE("idle", OP_CFG(Send, ATTR("event", 1), ON("away"))));
  }
  expect_error(g, "without reaching the outputs");
}

TEST_P(Steering, ACircleOfStreamsCanBeStopped) {
  g_autoptr(GeGraph) g = passes_x();
  EDIT_GRAPH(g) {
    CHAIN(NODE("start", OP_CFG(StreamActive, STRINGS("activates", "a"))));
    CHAIN(NODE("to b", OP_CFG(StreamActive, STRINGS("activates", "b"), ON("a"))));
    CHAIN(NODE("to a", OP_CFG(StreamActive, STRINGS("activates", "a"), ON("b"))));
  }
  uint32_t id = session.add(g);
  ASSERT_TRUE(ge_session_build_graph(session.get(), id, nullptr, 0, nullptr));
  g_autoptr(GeRun) run = ge_run_new(session.get(), id);
  ge_run_set_deadline(run, g_get_monotonic_time() + 2000);
  EXPECT_TRUE(failed_with(session.try_run(id, {real(1)}, run), GE_ERROR_DEADLINE));
}

RUN_BOTH_WAYS(Steering);

// Labels never change a result

// A step that takes a batch of any length, and has a branch in a loop, a scan, a value that grows,
// and reads of a variable that outlive its writes.
GeGraph *busy_step() {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    VARIABLE("v", SHAPE(2));
    CHAIN(NODE("batch", OP_CFG(IteratorGetNext, ATTR("queue", "data"), OUTPUT_COUNT(1))));
    APPLY("old", ReadVariable, "v");
    CHAIN(NODE("old")->NODE("minus", OP_CFG(Neg))->NODE("start", OP_CFG(Tanh)));
    BOOL_CONSTANT("yes", true);
    CHAIN(
        NODE("loop", OP_CFG(While, INPUTS("n", "yes", "start", "old", "batch"), OUTPUT_COUNT(4))));
    SUBGRAPH("loop", "body") {
      for (const char *name : {"trip", "a", "b", "pile"}) PARAMETER(name);
      CHAIN(NODE("trip")->NODE("later", OP_CFG(Cast, ATTR("to", GE_BOOL)))->NODE("if", OP_CFG(If)));
      SUBGRAPH("if", "then_branch") {
        CHAIN(NODE("b")->NODE("sine", OP_CFG(Sin))->NODE("negated", OP_CFG(Neg)));
        APPLY("lower", AssignSub, "v", "negated");
        RESULTS("then", "lower");
      }
      SUBGRAPH("if", "else_branch") {
        APPLY("invariant", Cos, "old");
        RESULTS("else", "invariant");
      }
      CHAIN(NODE("pile")->NODE("waves", OP_CFG(Cos))->NODE("mean", OP_CFG(ReduceMean)));
      CHAIN(NODE("product", OP_CFG(Mul, INPUTS("if", "a")))
                ->NODE("next", OP_CFG(Add, INPUTS("mean"))));
      CHAIN(NODE("higher", OP_CFG(Concat, INPUTS("waves", "next"), ATTR("axis", 0))));
      RESULTS("results", "yes", "next", "a", "higher", "product");
    }
    CHAIN(NODE("loop")->NODE("bounded", OP_CFG(Sin))->NODE("change", OP_CFG(Sub, INPUTS("minus"))));
    APPLY("assign", Assign, "v", "change");
    APPLY("last", Mul, "old", "assign");
    RESULTS("out", "last");
    for (int port : {1, 2, 3}) CHAIN(NODE("loop")->EDGE(port, port)->NODE("out"));
  }
  return g_steal_pointer(&g);
}

Tensors three_steps_of(const GeGraph *g, Session session, bool in_one_run) {
  GeQueue *data = session.add_queue("data", {{GE_FLOAT32, 1, {-1}}});
  for (int length : {3, 40, 1}) push(data, {random_tensor({length}, length)});
  session.set("v", tensor({2}, {0.5, -0.25}));
  uint32_t id = session.add(g, in_one_run ? Options{"iterations_per_loop=3"} : Options{});
  Tensors results;
  for (int i = 0; i < (in_one_run ? 1 : 3); i++) results = session.run(id, {integer(3)});
  results.push_back(session.variable("v"));
  return results;
}

void label_at_random(GeGraph *g, unsigned seed) {
  const char *const labels[] = {"", "a", "", "b", "c"};
  std::mt19937 bits(seed);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(g, false);
  for (guint i = 0; i < nodes->len; i++) {
    ge_node_set_stream(static_cast<GeNode *>(nodes->pdata[i]), labels[bits() % (1 + seed % 5)]);
  }
}

TEST(Labels, NeverChangeAResult) {
  g_autoptr(GeGraph) g = busy_step();
  Tensors want = three_steps_of(g, Session(kPlain), false);
  for (unsigned seed = 0; seed < 240 && !HasFailure(); seed++) {
    SCOPED_TRACE(seed);
    label_at_random(g, seed);
    Device device(seed & 1);
    device.env().set_seed(seed);
    const Options ways[] = {{"engines=cpu,reference"}, kPlain, {"engines=device,cpu,reference"}};
    Tensors got = three_steps_of(g, Session(ways[seed % 3], device.env()), seed & 2);
    for (size_t i = 0; i < want.size(); i++) EXPECT_TRUE(near(got.at(i), want[i], 1e-4)) << i;
  }
}

}  // namespace
