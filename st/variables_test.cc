// Variables: who sees which contents, and when.
#include <thread>

#include "device_engine.h"
#include "flow_support.h"

namespace {

class Variables : public BothWays {
 protected:
  Numbers v() const {
    return numbers_of(session.variable("v"));
  }

  Session session{GetParam()};
};

// v += x
GeGraph *adder() {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(2));
    VARIABLE("v", SHAPE(2));
    APPLY("add", AssignAdd, "v", "x");
  }
  return g_steal_pointer(&g);
}

GeGraph *reader() {
  DEF_GRAPH(g) {
    VARIABLE("alias", ATTR("name", "v"), SHAPE(2));
    RESULTS("out", "alias");
  }
  return g_steal_pointer(&g);
}

TEST_P(Variables, AreCopiedInAndOut) {
  Tensor given = tensor({2}, {1, 2});
  session.set("v", given);
  session.set("count", integer(7));
  static_cast<float *>(ge_tensor_data(given.get()))[0] = 9;
  Tensor got = session.variable("v");
  session.set("v", tensor({2}, {3, 4}));
  EXPECT_EQ(numbers_of(got), (Numbers{1, 2}));
  EXPECT_EQ(v(), (Numbers{3, 4}));
  g_auto(GStrv) names = ge_session_variable_names(session.get());
  EXPECT_EQ(Options(names, names + g_strv_length(names)), (Options{"count", "v"}));
  EXPECT_TRUE(failed_with(session.try_set("v", tensor({1, 2}, {0, 0})), GE_ERROR_TYPE, "'v'"));
  EXPECT_TRUE(failed_with(session.try_variable("w"), GE_ERROR_NOT_FOUND, "'w'"));
}

TEST_P(Variables, AreSharedByNameAndOutliveGraphs) {
  g_autoptr(GeGraph) add = adder();
  g_autoptr(GeGraph) read = reader();
  uint32_t adding = session.add(add), reading = session.add(read);
  session.set("v", tensor({2}, {1, 2}));
  Tensor before = session.run(reading)[0];
  Tensor sum = session.run(adding, {tensor({2}, {10, 20})})[0];
  session.run(adding, {tensor({2}, {100, 200})});
  ASSERT_TRUE(ge_session_remove_graph(session.get(), adding, nullptr));
  EXPECT_EQ(numbers_of(before), (Numbers{1, 2}));
  EXPECT_EQ(numbers_of(sum), (Numbers{11, 22}));
  EXPECT_EQ(numbers_of(session.run(reading)[0]), (Numbers{111, 222}));
  EXPECT_TRUE(failed_with(Session().try_once(read), GE_ERROR_STATE));
}

TEST_P(Variables, AreInitialisedByTheRunThatAssignsThem) {
  DEF_GRAPH(g) {
    BOOL_INPUT("c");
    VARIABLE("v", SHAPE(2));
    APPLY("before", IsInitialized, "v");
    APPLY("if", If, "c");
    SUBGRAPH("if", "then_branch") {
      CONSTANT("first", 1, 2);
      APPLY("assign", Assign, "v", "first");
    }
    APPLY("after", IsInitialized, "v");
    AFTER("before", "if");
    AFTER("if", "after");
    RESULTS("out", "before", "after");
  }
  uint32_t id = session.add(g);
  auto flags = [&](bool assign) {
    Tensors y = session.run(id, {truth(assign)});
    return std::pair{numbers_of(y[0]), numbers_of(y[1])};
  };
  EXPECT_EQ(flags(false), (std::pair{Numbers{0}, Numbers{0}}));
  EXPECT_TRUE(failed_with(session.try_variable("v"), GE_ERROR_STATE, "'v'"));
  EXPECT_EQ(flags(true), (std::pair{Numbers{0}, Numbers{1}}));
  EXPECT_EQ(flags(false), (std::pair{Numbers{1}, Numbers{1}}));
  EXPECT_EQ(v(), (Numbers{1, 2}));
}

TEST_P(Variables, MustBeInitialisedBeforeARead) {
  g_autoptr(GeGraph) g = adder();
  uint32_t id = session.add(g);
  Outcome outcome = session.try_run(id, {tensor({2}, {1, 2})});
  EXPECT_TRUE(failed_with(outcome, GE_ERROR_STATE, "node 'add"));
  EXPECT_TRUE(contains(outcome.message, "'v'"));
  EXPECT_TRUE(failed_with(session.try_variable("v"), GE_ERROR_STATE));
  session.set("v", tensor({2}, {1, 1}));
  EXPECT_EQ(numbers_of(session.run(id, {tensor({2}, {1, 2})})[0]), (Numbers{2, 3}));
}

TEST_P(Variables, HaveOneTypeInEveryGraph) {
  g_autoptr(GeGraph) first = adder();
  session.set("v", tensor({2}, {1, 1}));
  session.run(session.add(first), {tensor({2}, {1, 2})});
  for (auto [dtype, size] : {std::pair{GE_FLOAT32, 3}, std::pair{GE_INT32, 2}}) {
    DEF_GRAPH(second) {
      VARIABLE("clash", ATTR("name", "v"), DTYPE(dtype), SHAPE(size));
      RESULTS("out", "clash");
    }
    Outcome outcome = session.try_once(second);
    EXPECT_TRUE(failed_with(outcome, GE_ERROR_TYPE, "'clash'"));
    EXPECT_TRUE(contains(outcome.message, "float32[2]"));
  }
  EXPECT_EQ(v(), (Numbers{2, 3}));
}

TEST_P(Variables, AreAllThatCanBeAssigned) {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(2));
    APPLY("assign", Assign, "x", "x");
  }
  EXPECT_TRUE(failed_with(session.try_once(g, {tensor({2}, {1, 2})}), GE_ERROR_GRAPH, "'assign'"));
}

TEST_P(Variables, AReadKeepsTheOldContents) {
  DEF_GRAPH(g) {
    VARIABLE("v", SHAPE(2, 2));
    APPLY("old", ReadVariable, "v");
    APPLY("turned", Transpose, "old");
    CHAIN(NODE("old")->NODE("row", OP_CFG(Slice, INTS("starts", 1), INTS("ends", 2))));
    APPLY("twice", Add, "old", "old");
    APPLY("assign", Assign, "v", "twice");
    APPLY("new", ReadVariable, "assign");
    APPLY("sum", Add, "turned", "new");
    APPLY("late", Neg, "row");
    AFTER("assign", "late");
    RESULTS("out", "old", "sum", "late");
  }
  session.set("v", tensor({2, 2}, {1, 2, 3, 4}));
  Tensors y = session.run(session.add(g));
  EXPECT_EQ(numbers_of(y[0]), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbers_of(y[1]), (Numbers{3, 7, 8, 12}));
  EXPECT_EQ(numbers_of(y[2]), (Numbers{-3, -4}));
  EXPECT_EQ(v(), (Numbers{2, 4, 6, 8}));
}

TEST_P(Variables, AnAssignedValueKeepsItsContentsToo) {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(2));
    VARIABLE("v", SHAPE(2));
    VARIABLE("w", SHAPE(2));
    APPLY("value", Neg, "x");
    APPLY("first", Assign, "v", "value");
    APPLY("second", AssignAdd, "first", "value");
    APPLY("other", Assign, "w", "value");
    APPLY("late", Mul, "value", "second");
    AFTER("second", "other");
    RESULTS("out", "late");
  }
  EXPECT_EQ(numbers_of(session.run(session.add(g), {tensor({2}, {1, 2})})[0]), (Numbers{2, 8}));
  EXPECT_EQ(v(), (Numbers{-2, -4}));
  EXPECT_EQ(numbers_of(session.variable("w")), (Numbers{-1, -2}));
}

TEST_P(Variables, MayBeAssignedWhatOverlapsThem) {
  const Tensor start = random_tensor({40, 40}, 1);
  for (const GeOp *op : {&ge_op_Transpose, &ge_op_MatMul, &ge_op_Add}) {
    auto compute = [&](GeGraph *g) {
      EDIT_GRAPH(g) {
        APPLY("turned", Transpose, "v");
        ge_block_add_node(ge_graph_root(g), "value", op);
        CHAIN(NODE("v")->NODE("value"));
        if (op != &ge_op_Transpose) CHAIN(NODE("turned")->NODE("value"));
      }
    };
    DEF_GRAPH(pure) {
      INPUT("v", SHAPE(40, 40));
      compute(pure);
      RESULTS("out", "value");
    }
    DEF_GRAPH(g) {
      VARIABLE("v", SHAPE(40, 40));
      compute(g);
      APPLY("assign", Assign, "v", "value");
      RESULTS("out", "assign");
    }
    session.set("v", start);
    session.run(session.add(g));
    EXPECT_TRUE(near(session.variable("v"), Runner(pure, kPlain).run({start})[0])) << op->name;
  }
}

TEST_P(Variables, CanBeSwapped) {
  DEF_GRAPH(g) {
    for (const char *name : {"v", "w"}) VARIABLE(name, SHAPE(2));
    APPLY("old v", ReadVariable, "v");
    APPLY("old w", ReadVariable, "w");
    APPLY("to v", Assign, "v", "old w");
    APPLY("to w", Assign, "w", "old v");
    AFTER("old v", "to v");
    AFTER("old w", "to w");
  }
  session.set("v", tensor({2}, {1, 2}));
  session.set("w", tensor({2}, {3, 4}));
  session.run(session.add(g));
  EXPECT_EQ(v(), (Numbers{3, 4}));
  EXPECT_EQ(numbers_of(session.variable("w")), (Numbers{1, 2}));
}

// old = v; n times { seen = v; v += old; scan seen }
TEST_P(Variables, AReadKeepsTheOldContentsThroughALoop) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    VARIABLE("v", SHAPE(2));
    APPLY("old", ReadVariable, "v");
    APPLY("loop", While, "n");
    SUBGRAPH("loop", "body") {
      PARAMETER("trip");
      BOOL_CONSTANT("yes", true);
      APPLY("seen", ReadVariable, "v");
      APPLY("add", AssignAdd, "v", "old");
      AFTER("seen", "add");
      RESULTS("results", "yes", "seen");
    }
    RESULTS("out", "loop", "old");
  }
  session.set("v", tensor({2}, {1, 10}));
  Tensors y = session.run(session.add(g), {integer(3)});
  EXPECT_EQ(numbers_of(y[0]), (Numbers{1, 10, 2, 20, 3, 30}));
  EXPECT_EQ(numbers_of(y[1]), (Numbers{1, 10}));
  EXPECT_EQ(v(), (Numbers{4, 40}));
}

TEST_P(Variables, AReadKeepsTheOldContentsThroughABranch) {
  DEF_GRAPH(g) {
    BOOL_INPUT("c");
    VARIABLE("v", SHAPE(2));
    APPLY("old", ReadVariable, "v");
    APPLY("if", If, "c");
    SUBGRAPH("if", "then_branch") {
      APPLY("double", AssignAdd, "v", "old");
      RESULTS("then", "old");
    }
    SUBGRAPH("if", "else_branch") RESULTS("else", "v");
    APPLY("last", AssignAdd, "v", "if");
    APPLY("late", Add, "old", "if");
    AFTER("last", "late");
    RESULTS("out", "late");
  }
  uint32_t id = session.add(g);
  for (bool taken : {true, false}) {
    session.set("v", tensor({2}, {1, 10}));
    EXPECT_EQ(numbers_of(session.run(id, {truth(taken)})[0]), (Numbers{2, 20}));
    EXPECT_EQ(v(), taken ? (Numbers{3, 30}) : (Numbers{2, 20}));
  }
}

TEST_P(Variables, AreNeverPackedOnceAndForAll) {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(8, 32));
    VARIABLE("v", SHAPE(32, 32));
    APPLY("y", MatMul, "x", "v");
  }
  uint32_t id = session.add(g);
  for (double weight : {1, 2}) {
    session.set("v", tensor({32, 32}, Numbers(1024, weight)));
    EXPECT_EQ(numbers_of(session.run(id, {tensor({8, 32}, Numbers(256, 1))})[0]),
              Numbers(256, 32 * weight));
  }
}

TEST_P(Variables, AFailedRunAssignsNothingThatItDidNotFinish) {
  DEF_GRAPH(g) {
    INPUT("indices", DTYPE(GE_INT64), SHAPE(2));
    VARIABLE("v", SHAPE(2));
    CONSTANT("table", 5, 6);
    APPLY("picked", Gather, "table", "indices");
    APPLY("assign", Assign, "v", "picked");
  }
  session.set("v", tensor({2}, {1, 2}));
  EXPECT_TRUE(failed_with(session.try_once(g, {tensor({2}, {0, 9}, GE_INT64)}), GE_ERROR_RUN));
  EXPECT_EQ(v(), (Numbers{1, 2}));
}

TEST_P(Variables, ConcurrentRunsLoseNoUpdateAndSeeNoHalfOfOne) {
  const int writers = 3, runs = 200;
  g_autoptr(GeGraph) add = adder();
  g_autoptr(GeGraph) read = reader();
  uint32_t adding[] = {session.add(add), session.add(add)}, reading = session.add(read);
  session.set("v", tensor({2}, {0, 0}));
  std::vector<std::thread> threads;
  threads.reserve(writers);
  for (int i = 0; i < writers; i++) {
    threads.emplace_back([&, i] {
      for (int k = 0; k < runs; k++) session.run(adding[i % 2], {tensor({2}, {1, -1})});
    });
  }
  for (int k = 0; k < runs; k++) {
    Numbers seen = k % 2 ? v() : numbers_of(session.run(reading)[0]);
    EXPECT_EQ(seen.at(0), -seen.at(1));
  }
  for (std::thread &thread : threads) thread.join();
  EXPECT_EQ(v(), (Numbers{writers * runs, -writers * runs}));
}

TEST_P(Variables, MayBeEmptyOrDeclaredInsideABlock) {
  DEF_GRAPH(g) {
    BOOL_INPUT("c");
    APPLY("if", If, "c");
    SUBGRAPH("if", "then_branch") {
      VARIABLE("inner", ATTR("name", "v"), SHAPE(2));
      APPLY("double", AssignAdd, "inner", "inner");
    }
    VARIABLE("v", SHAPE(2));
    VARIABLE("empty", SHAPE(0));
    APPLY("nothing", AssignAdd, "empty", "empty");
    RESULTS("out", "v", "nothing");
  }
  session.set("v", tensor({2}, {1, 2}));
  session.set("empty", tensor({0}, {}));
  uint32_t id = session.add(g);
  EXPECT_EQ(numbers_of(session.run(id, {truth(false)})[0]), (Numbers{1, 2}));
  EXPECT_EQ(numbers_of(session.run(id, {truth(true)})[0]), (Numbers{2, 4}));
}

RUN_BOTH_WAYS(Variables);

// Variables and an engine that has its own memory. One graph doubles v there, and one on the host.
class VariablesOnADevice : public testing::Test {
 protected:
  static constexpr size_t kBytes = 100 * sizeof(float);

  VariablesOnADevice() {
    DEF_GRAPH(g) {
      VARIABLE("v", SHAPE(100));
      APPLY("double", AssignAdd, "v", "v");
      CHAIN(NODE("out", OP_CFG(NetOutput)));
    }
    on_device = session.add(g, {"engines=device"});
    on_host = session.add(g, {"engines=cpu"});
    session.set("v", filled(1));
    device.env().clear_calls();
  }

  static Tensor filled(double number) {
    return tensor({100}, Numbers(100, number));
  }

  Device device;
  Session session{{}, device.env()};
  uint32_t on_device, on_host;
};

TEST_F(VariablesOnADevice, MoveOnlyWhenAGraphNeedsThemElsewhere) {
  for (int i = 0; i < 3; i++) session.run(on_device);
  EXPECT_EQ(device.bytes_copied(GE_CALL_UPLOAD), kBytes);
  EXPECT_EQ(device.bytes_copied(GE_CALL_DOWNLOAD), 0);
  for (int i = 0; i < 2; i++) session.run(on_host);
  EXPECT_EQ(device.bytes_copied(GE_CALL_DOWNLOAD), kBytes);
  session.run(on_device);
  EXPECT_EQ(device.bytes_copied(GE_CALL_UPLOAD), 2 * kBytes);
  EXPECT_TRUE(near(session.variable("v"), filled(64)));
  session.set("v", filled(3));
  session.run(on_device);
  EXPECT_EQ(device.bytes_copied(GE_CALL_UPLOAD), 3 * kBytes);
  EXPECT_TRUE(near(session.variable("v"), filled(6)));
}

TEST_F(VariablesOnADevice, SurviveAMoveThatFails) {
  session.run(on_device);
  device.env().fail({1, true, GE_CALL_UPLOAD | GE_CALL_DOWNLOAD});
  EXPECT_TRUE(failed_with(session.try_run(on_host), GE_ERROR_RUN, "variable 'v'"));
  EXPECT_TRUE(failed_with(session.try_variable("v"), GE_ERROR_RUN, "injected fault"));
  device.env().fail({});
  session.run(on_host);
  EXPECT_TRUE(near(session.variable("v"), filled(4)));
}

TEST_F(VariablesOnADevice, MoveSafelyUnderConcurrentRuns) {
  std::thread other([&] {
    for (int i = 0; i < 50; i++) session.run(on_device);
  });
  for (int i = 0; i < 50; i++) session.run(on_host);
  other.join();
  EXPECT_TRUE(near(session.variable("v"), filled(0x1p100)));
}

}  // namespace
