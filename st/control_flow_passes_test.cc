// What the passes make of If and While, and what a trip costs.
#include "allocations.h"
#include "flow_support.h"

namespace {

// One kernel for each node, so that runs can be counted by op.
const Options kUnfused = {"engines=reference"};

// c ? exp(x) : -x. The caller defines c.
GeGraph *exp_or_neg() {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(2));
    APPLY("if", If, "c");
    SUBGRAPH("if", "then_branch") {
      APPLY("exp", Exp, "x");
      RESULTS("then", "exp");
    }
    SUBGRAPH("if", "else_branch") {
      APPLY("neg", Neg, "x");
      RESULTS("else", "neg");
    }
    RESULTS("out", "if");
  }
  return g_steal_pointer(&g);
}

// n times, a = a + term. The caller defines the term, in the body.
GeGraph *repeated_sum() {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    INPUT("x", SHAPE(2));
    COUNTED_LOOP("loop", "n", "x");
    SUBGRAPH("loop", "body") {
      for (const char *name : {"trip", "a"}) PARAMETER(name);
      BOOL_CONSTANT("yes", true);
      APPLY("next", Add, "a", "term");
      RESULTS("results", "yes", "next");
    }
    RESULTS("out", "loop");
  }
  return g_steal_pointer(&g);
}

TEST(DeadBranches, GoWhenTheConditionIsConstant) {
  g_autoptr(GeGraph) g = exp_or_neg();
  EDIT_GRAPH(g) BOOL_CONSTANT("c", false);
  Runner runner(g, kUnfused);
  EXPECT_EQ(numbers_of(runner.run({tensor({2}, {1, 2})})[0]), (Numbers{-1, -2}));
  EXPECT_EQ(count_of(runner.compiled(), ge_op_Exp), 0);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_StreamSwitch), 0);
}

TEST(DeadBranches, GoWhenAShapeDecides) {
  g_autoptr(GeGraph) g = exp_or_neg();
  EDIT_GRAPH(g) {
    INTEGER_CONSTANT("two", 2);
    CHAIN(NODE("x")->NODE("size", OP_CFG(Size))->NODE("c", OP_CFG(Equal, INPUTS("two"))));
  }
  Runner runner(g, kUnfused);
  EXPECT_EQ(numbers_of(runner.run({tensor({2}, {0, 0})})[0]), (Numbers{1, 1}));
  EXPECT_EQ(count_of(runner.compiled(), ge_op_Neg), 0);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_StreamSwitch), 0);
}

// Exporters write a squeeze of an axis that may not be 1 in this way.
TEST(DeadBranches, MayHaveAnotherRank) {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(1, 2));
    BOOL_CONSTANT("c", true);
    APPLY("if", If, "c");
    SUBGRAPH("if", "then_branch") {
      CHAIN(NODE("x")->NODE("flat", OP_CFG(Squeeze))->NODE("then", OP_CFG(NetOutput)));
    }
    SUBGRAPH("if", "else_branch") RESULTS("else", "x");
    RESULTS("out", "if");
  }
  for (const Options &options : {Options{}, kPlain}) {
    EXPECT_EQ(dims_of(Runner(g, options).run({tensor({1, 2}, {1, 2})})[0]), Dims{2});
  }
}

TEST(Hoisting, ComputesAnInvariantOnce) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g)
    SUBGRAPH("loop", "body") {
      CHAIN(NODE("x")->NODE("root", OP_CFG(Sqrt))->NODE("term", OP_CFG(Neg)));
    }
  Runner runner(g, kUnfused);
  EXPECT_EQ(numbers_of(runner.run({integer(5), tensor({2}, {4, 9})})[0]), (Numbers{-6, -6}));
  EXPECT_EQ(runs_of(runner, "Sqrt"), 1);
  EXPECT_EQ(runs_of(runner, "Neg"), 1);
  EXPECT_EQ(runs_of(runner, "Add"), 5);
}

TEST(Hoisting, LeavesWhatCouldFail) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g) {
    INTEGER_INPUT("index");
    SUBGRAPH("loop", "body") APPLY("term", Gather, "x", "index");
  }
  Runner runner(g);
  Tensor x = tensor({2}, {4, 9});
  EXPECT_TRUE(near(runner.run({integer(0), x, integer(7)})[0], x));
  EXPECT_TRUE(contains(runner.error({integer(1), x, integer(7)}), "'term'"));
}

TEST(Hoisting, LeavesWhatIsInABranch) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g)
    SUBGRAPH("loop", "body") {
      APPLY("never", Less, "n", "trip");
      APPLY("term", If, "never");
      SUBGRAPH("term", "then_branch") {
        CHAIN(NODE("x")->NODE("exp", OP_CFG(Exp))->NODE("then", OP_CFG(NetOutput)));
      }
      SUBGRAPH("term", "else_branch") RESULTS("else", "x");
    }
  Runner runner(g, kUnfused);
  EXPECT_EQ(numbers_of(runner.run({integer(3), tensor({2}, {1, 2})})[0]), (Numbers{4, 8}));
  EXPECT_EQ(runs_of(runner, "Exp"), 0);
}

TEST(Hoisting, LeavesAReadOfAVariableThatTheLoopWrites) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g) {
    VARIABLE("v", SHAPE(2));
    SUBGRAPH("loop", "body") {
      CHAIN(NODE("v")->NODE("term", OP_CFG(Neg)));
      APPLY("bump", AssignAdd, "v", "x");
      AFTER("term", "bump");
    }
  }
  Session session;
  session.set("v", tensor({2}, {0, 0}));
  EXPECT_EQ(numbers_of(session.run(session.add(g), {integer(4), tensor({2}, {1, 2})})[0]),
            (Numbers{-5, -10}));
}

// Inference turns the Range into nodes that have its length in an attribute, and no input.
TEST(Hoisting, LeavesWhatHasASizeThatChanges) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g)
    SUBGRAPH("loop", "body") {
      INTEGER_CONSTANT("zero", 0);
      INTEGER_CONSTANT("one", 1);
      APPLY("count", ReadSizes, "trip");
      COUNTED_LOOP("inner", "one", "zero");
      SUBGRAPH("inner", "body") {
        for (const char *name : {"inner trip", "unused"}) PARAMETER(name);
        CHAIN(NODE("range", OP_CFG(Range, INPUTS("zero", "count", "one")))
                  ->NODE("sum", OP_CFG(ReduceSum, ATTR("keepdims", false))));
        RESULTS("inner results", "yes", "sum");
      }
      CHAIN(NODE("inner")->NODE("term", OP_CFG(Cast, ATTR("to", GE_FLOAT32))));
    }
  for (const Options &options : {Options{}, kPlain}) {
    EXPECT_EQ(numbers_of(Runner(g, options).run({integer(5), tensor({2}, {0, 1})})[0]),
              (Numbers{10, 11}));
  }
}

TEST(Hoisting, KeepsAnInvariantAliveThroughEveryTrip) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g)
    SUBGRAPH("loop", "body") {
      APPLY("invariant", Neg, "x");
      APPLY("product", Mul, "invariant", "a");
      CHAIN(NODE("product")->NODE("absolute", OP_CFG(Abs))->NODE("term", OP_CFG(Sqrt)));
    }
  Tensors inputs = {integer(6), tensor({2}, {3, 5})};
  for (const Options &options : {Options{}, kUnfused}) {
    EXPECT_TRUE(near(Runner(g, options).run(inputs)[0], Runner(g, kPlain).run(inputs)[0]));
  }
}

TEST(Lowering, TurnsABranchIntoStreams) {
  g_autoptr(GeGraph) g = exp_or_neg();
  EDIT_GRAPH(g) BOOL_INPUT("c");
  Runner runner(g, kUnfused);
  runner.run({tensor({2}, {1, 2}), truth(false)});
  EXPECT_EQ(runner.kernels().front(), "Neg");
  EXPECT_EQ(runs_of(runner, "Exp"), 0);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_If), 0);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_StreamSwitch), 1);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_StreamActive), 2);
}

TEST(Lowering, TurnsALoopIntoStreams) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g)
    SUBGRAPH("loop", "body") APPLY("term", Abs, "a");
  Runner runner(g, kUnfused);
  runner.run({integer(3), tensor({2}, {1, 2})});
  EXPECT_EQ(count_of(runner.compiled(), ge_op_While), 0);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_StreamSwitch), 1);
  EXPECT_EQ(count_of(runner.compiled(), ge_op_StreamActive), 2);
}

TEST(Allocations, AreCounted) {
  EXPECT_EQ(allocations_in([] { g_free(g_strdup("planted")); }), 1);
}

TEST(Allocations, AreNoneInAWarmRunIntoTheCallersTensor) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(-1, 2)))
              ->NODE("mm", OP_CFG(MatMul))
              ->NODE("y", OP_CFG(Softmax)));
    CHAIN(NODE("w", OP_CFG(Const, SHAPE(2, 2), VALUES(1)))->NODE("mm"));
  }
  Session session;
  uint32_t id = session.add(g);
  Tensor x = tensor({1, 2}, {1, 2}), y = tensor({1, 2}, {0, 0});
  GeFeed feed = {"x", x.get()};
  GeTensor *output = y.get();
  auto run = [&] {
    EXPECT_TRUE(ge_session_run_graph(session.get(), id, &feed, 1, &output, 1, nullptr));
  };
  run();
  EXPECT_EQ(allocations_in(run), 0);
  EXPECT_EQ(numbers_of(y), (Numbers{0.5, 0.5}));
}

void expect_no_allocation_per_trip(const GeGraph *g) {
  for (const Options &options : {Options{}, kPlain}) {
    Session session(options);
    uint32_t id = session.add(g);
    auto count = [&](int trips) {
      Tensors inputs = {integer(trips), tensor({2}, {-1, 0})};
      return allocations_in([&] { session.run(id, inputs); });
    };
    count(10);  // compiles
    long few = count(10);
    EXPECT_EQ(count(10000), few);
  }
}

TEST(Allocations, DoNotGrowWithTheTrips) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g)
    SUBGRAPH("loop", "body") APPLY("term", Abs, "a");
  expect_no_allocation_per_trip(g);
}

TEST(Allocations, DoNotGrowWithTripsThatBranchBetweenShapes) {
  g_autoptr(GeGraph) g = repeated_sum();
  EDIT_GRAPH(g)
    SUBGRAPH("loop", "body") {
      INTEGER_CONSTANT("two", 2);
      APPLY("parity", Mod, "trip", "two");
      CHAIN(NODE("parity")->NODE("odd", OP_CFG(Cast, ATTR("to", GE_BOOL)))->NODE("if", OP_CFG(If)));
      SUBGRAPH("if", "then_branch") RESULTS("then", "x");
      SUBGRAPH("if", "else_branch") {
        CONSTANT("three", 1, 2, 3);
        RESULTS("else", "three");
      }
      APPLY("term", ReduceSum, "if");
    }
  expect_no_allocation_per_trip(g);
}

}  // namespace
