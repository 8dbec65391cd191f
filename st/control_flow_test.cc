// What If, While and Scan compute, written in the DSL.
#include "flow_support.h"

namespace {

class If : public BothWays {};
class While : public BothWays {};
class Scan : public BothWays {};

TEST_P(If, RunsOneBranchOnOuterValues) {
  DEF_GRAPH(g) {
    BOOL_INPUT("c");
    INPUT("x", SHAPE(2));
    APPLY("twice", Add, "x", "x");
    CHAIN(NODE("if", OP_CFG(If, INPUTS("c"), OUTPUT_COUNT(2))));
    SUBGRAPH("if", "then_branch") {
      APPLY("negated", Neg, "twice");
      RESULTS("then", "negated", "negated");
    }
    SUBGRAPH("if", "else_branch") {
      CONSTANT("fixed", 7, 8);
      RESULTS("else", "x", "fixed");
    }
  }
  Runner runner(g, GetParam());
  for (bool taken : {true, false, true}) {
    Tensors y = runner.run({truth(taken), tensor({2}, {1, 2})});
    EXPECT_EQ(numbers_of(y[0]), taken ? (Numbers{-2, -4}) : (Numbers{1, 2}));
    EXPECT_EQ(numbers_of(y[1]), taken ? (Numbers{-2, -4}) : (Numbers{7, 8}));
  }
}

TEST_P(If, BranchesMayGiveDifferentShapes) {
  DEF_GRAPH(g) {
    BOOL_INPUT("c");
    INPUT("x", SHAPE(SYMBOL("n"), 2));
    CHAIN(NODE("if", OP_CFG(If, INPUTS("c")))->NODE("y", OP_CFG(Neg)));
    APPLY("shape", Shape, "if");
    SUBGRAPH("if", "then_branch") {
      CHAIN(NODE("both", OP_CFG(Concat, INPUTS("x", "x"), ATTR("axis", 0))));
      RESULTS("then", "both");
    }
    SUBGRAPH("if", "else_branch") {
      APPLY("turned", Transpose, "x");
      RESULTS("else", "turned");
    }
    RESULTS("out", "y", "shape");
  }
  Runner runner(g, GetParam());
  Tensor x = tensor({3, 2}, {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(near(runner.run({truth(false), x})[0], tensor({2, 3}, {-1, -3, -5, -2, -4, -6})));
  EXPECT_EQ(numbers_of(runner.run({truth(true), x})[1]), (Numbers{6, 2}));
  EXPECT_TRUE(
      near(runner.run({truth(true), tensor({1, 2}, {1, 2})})[0], tensor({2, 2}, {-1, -2, -1, -2})));
}

// The then-branch gives the node "risky", and the other gives x.
void expect_only_the_taken_branch_fails(GeGraph *g, const Options &options, const Tensor &x) {
  EDIT_GRAPH(g) {
    SUBGRAPH("if", "then_branch") RESULTS("then", "risky");
    SUBGRAPH("if", "else_branch") RESULTS("else", "x");
    RESULTS("out", "if");
  }
  Runner runner(g, options);
  EXPECT_TRUE(near(runner.run({truth(false), x})[0], x));
  EXPECT_TRUE(contains(runner.error({truth(true), x}), "'risky'"));
  EXPECT_TRUE(near(runner.run({truth(false), x})[0], x));
}

GeGraph *branch_on_input(GeSize length) {
  DEF_GRAPH(g) {
    BOOL_INPUT("c");
    INPUT("x", SHAPE(length));
    APPLY("if", If, "c");
  }
  return g_steal_pointer(&g);
}

TEST_P(If, UntakenBranchMayHaveWrongShapes) {
  for (GeSize length : {3, -1}) {  // found by inference, and as the sizes are bound
    g_autoptr(GeGraph) g = branch_on_input(length);
    EDIT_GRAPH(g)
      SUBGRAPH("if", "then_branch") {
        CONSTANT("pair", 1, 2);
        APPLY("risky", Add, "x", "pair");
      }
    expect_only_the_taken_branch_fails(g, GetParam(), tensor({3}, {1, 2, 3}));
  }
}

TEST_P(If, UntakenBranchMayHaveAConstantThatFails) {
  for (int length : {2, 1000}) {  // one that is folded, and one that is left to the linker
    g_autoptr(GeGraph) g = branch_on_input(length);
    EDIT_GRAPH(g)
      SUBGRAPH("if", "then_branch") {
        CONSTANT("table", 1, 2);
        CHAIN(NODE("far", OP_CFG(Const, DTYPE(GE_INT64), SHAPE(length), VALUES(9))));
        APPLY("risky", Gather, "table", "far");
      }
    expect_only_the_taken_branch_fails(g, GetParam(), random_tensor({length}, 1));
  }
}

TEST_P(If, UntakenBranchMayRefuseItsData) {
  g_autoptr(GeGraph) g = branch_on_input(2);
  EDIT_GRAPH(g)
    SUBGRAPH("if", "then_branch") {
      CHAIN(NODE("x")->NODE("indices", OP_CFG(Cast, ATTR("to", GE_INT64))));
      APPLY("risky", Gather, "x", "indices");
    }
  expect_only_the_taken_branch_fails(g, GetParam(), tensor({2}, {0, 9}));
}

TEST_P(If, FailEndsTheRunWithItsMessage) {
  g_autoptr(GeGraph) g = branch_on_input(1);
  EDIT_GRAPH(g) {
    SUBGRAPH("if", "then_branch") CHAIN(NODE("stop", OP_CFG(Fail, ATTR("message", "too hot"))));
    SUBGRAPH("if", "else_branch") RESULTS("else", "x");
    RESULTS("out", "if");
  }
  Runner runner(g, GetParam());
  EXPECT_TRUE(contains(runner.error({truth(true), tensor({1}, {4})}), "too hot"));
  EXPECT_EQ(numbers_of(runner.run({truth(false), tensor({1}, {4})})[0]), Numbers{4});
}

TEST_P(If, NeedsOneBool) {
  DEF_GRAPH(g) {
    INPUT("c", SCALAR_SHAPE);
    APPLY("if", If, "c");
    SUBGRAPH("if", "then_branch") RESULTS("then", "c");
    SUBGRAPH("if", "else_branch") RESULTS("else", "c");
    RESULTS("out", "if");
  }
  EXPECT_TRUE(failed_with(Session(GetParam()).try_once(g, {real(1)}), GE_ERROR_TYPE, "'if'"));
}

// Doubles x while the trips last and the result is under the limit, and scans the old values.
TEST_P(While, EndsByItsCountOrItsCondition) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    BOOL_INPUT("go");
    INPUT("x", SCALAR_SHAPE);
    CONSTANT("limit", 20);
    CHAIN(NODE("loop", OP_CFG(While, INPUTS("n", "go", "x"), OUTPUT_COUNT(3))));
    SUBGRAPH("loop", "body") {
      PARAMETER("trip");
      PARAMETER("a");
      APPLY("next", Add, "a", "a");
      APPLY("small", Less, "next", "limit");
      RESULTS("results", "small", "next", "a", "trip");
    }
  }
  const struct {
    double trips;
    bool go;
    double last;
    Numbers seen;
  } cases[] = {{2, true, 12, {3, 6}}, {0, true, 3, {}},  {99, true, 24, {3, 6, 12}},
               {5, false, 3, {}},     {-4, true, 3, {}}, {1, true, 6, {3}}};
  Runner runner(g, GetParam());
  for (const auto &[trips, go, last, seen] : cases) {
    Tensors y = runner.run({integer(trips), truth(go), real(3)});
    Numbers counts = {0, 1, 2};
    counts.resize(seen.size());
    EXPECT_TRUE(near(y[0], real(last)));
    EXPECT_TRUE(near(y[1], tensor({static_cast<int64_t>(seen.size())}, seen)));
    EXPECT_EQ(numbers_of(y[2]), counts);
  }
}

TEST_P(While, ScansMoreRowsThanItCouldForesee) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("last");
    CHAIN(NODE("loop", OP_CFG(While, OUTPUT_COUNT(1))));
    SUBGRAPH("loop", "body") {
      PARAMETER("trip");
      INTEGER_CONSTANT("signs", 1, -1);
      APPLY("row", Mul, "trip", "signs");
      APPLY("more", Less, "trip", "last");
      RESULTS("results", "more", "row");
    }
  }
  Runner runner(g, GetParam());
  for (int rows : {3, 5000, 1}) {
    Numbers want;
    for (int i = 0; i < rows; i++) want.insert(want.end(), {1. * i, -1. * i});
    EXPECT_TRUE(near(runner.run({integer(rows - 1)})[0], tensor({rows, 2}, want, GE_INT64), 0));
  }
}

TEST_P(While, ReadsEveryCarriedValueBeforeWritingAny) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    INPUT("x", SHAPE(2, 2));
    INPUT("y", SHAPE(2, 2));
    BOOL_CONSTANT("yes", true);
    CHAIN(NODE("loop", OP_CFG(While, INPUTS("n", "yes", "x", "y", "x", "y"), OUTPUT_COUNT(4))));
    SUBGRAPH("loop", "body") {
      for (const char *name : {"trip", "a", "b", "c", "d"}) PARAMETER(name);
      APPLY("turned", Transpose, "c");
      APPLY("sum", Add, "d", "a");
      RESULTS("results", "yes", "b", "a", "turned", "sum");
    }
  }
  Runner runner(g, GetParam());
  Tensor x = tensor({2, 2}, {1, 2, 3, 4}), y = tensor({2, 2}, {10, 20, 30, 40});
  Tensors got = runner.run({integer(3), x, y});
  EXPECT_EQ(numbers_of(got[0]), (Numbers{10, 20, 30, 40}));
  EXPECT_EQ(numbers_of(got[1]), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbers_of(got[2]), (Numbers{1, 3, 2, 4}));
  EXPECT_EQ(numbers_of(got[3]), (Numbers{22, 44, 66, 88}));
  EXPECT_EQ(numbers_of(x), (Numbers{1, 2, 3, 4}));
}

TEST_P(While, CarriedValuesMayGrowAndShrink) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    INPUT("x", SHAPE(3));
    BOOL_CONSTANT("yes", true);
    CHAIN(NODE("loop", OP_CFG(While, INPUTS("n", "yes", "x", "x"), OUTPUT_COUNT(2))));
    SUBGRAPH("loop", "body") {
      for (const char *name : {"trip", "long", "short"}) PARAMETER(name);
      CHAIN(NODE("longer", OP_CFG(Concat, INPUTS("long", "short"), ATTR("axis", 0))));
      CHAIN(NODE("short")->NODE("shorter", OP_CFG(Slice, INTS("starts", 1), INTS("ends", 99))));
      RESULTS("results", "yes", "longer", "shorter");
    }
  }
  Runner runner(g, GetParam());
  Tensor x = tensor({3}, {1, 2, 3});
  Tensors y = runner.run({integer(2), x});
  EXPECT_EQ(numbers_of(y[0]), (Numbers{1, 2, 3, 1, 2, 3, 2, 3}));
  EXPECT_EQ(numbers_of(y[1]), Numbers{3});
  y = runner.run({integer(5), x});
  EXPECT_EQ(numbers_of(y[0]), (Numbers{1, 2, 3, 1, 2, 3, 2, 3, 3}));
  EXPECT_EQ(dims_of(y[1]), Dims{0});
  EXPECT_TRUE(near(runner.run({integer(0), x})[0], x));
}

TEST_P(While, ScannedRowsMustKeepTheirShape) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    INPUT("x", SHAPE(1));
    BOOL_CONSTANT("yes", true);
    CHAIN(NODE("loop", OP_CFG(While, INPUTS("n", "yes", "x"), OUTPUT_COUNT(2))));
    SUBGRAPH("loop", "body") {
      for (const char *name : {"trip", "a"}) PARAMETER(name);
      CHAIN(NODE("longer", OP_CFG(Concat, INPUTS("a", "a"), ATTR("axis", 0))));
      RESULTS("results", "yes", "longer", "longer");
    }
  }
  Runner runner(g, GetParam());
  EXPECT_TRUE(contains(runner.error({integer(2), tensor({1}, {5})}), "loop"));
  EXPECT_TRUE(near(runner.run({integer(1), tensor({1}, {5})})[1], tensor({1, 2}, {5, 5})));
}

TEST_P(While, BodyThatNeverRunsMayHaveWrongSizes) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    INPUT("x", SHAPE(SYMBOL("size")));
    CONSTANT("pair", 1, 2);
    COUNTED_LOOP("loop", "n", "pair");
    SUBGRAPH("loop", "body") {
      for (const char *name : {"trip", "a"}) PARAMETER(name);
      BOOL_CONSTANT("yes", true);
      APPLY("risky", Mul, "x", "pair");
      APPLY("next", Add, "a", "risky");
      RESULTS("results", "yes", "next");
    }
    RESULTS("out", "loop");
  }
  Runner runner(g, GetParam());
  EXPECT_EQ(numbers_of(runner.run({integer(0), tensor({3}, {1, 1, 1})})[0]), (Numbers{1, 2}));
  EXPECT_TRUE(contains(runner.error({integer(1), tensor({3}, {1, 1, 1})}), "'risky'"));
  EXPECT_EQ(numbers_of(runner.run({integer(2), tensor({2}, {1, 1})})[0]), (Numbers{3, 6}));
}

// for i < n: for j < i: total += j < 2 ? x : i
TEST_P(While, NestsAndReadsEveryScopeAroundIt) {
  DEF_GRAPH(g) {
    INTEGER_INPUT("n");
    INTEGER_INPUT("x");
    INTEGER_CONSTANT("two", 2);
    BOOL_CONSTANT("yes", true);
    COUNTED_LOOP("outer", "n", "two");
    SUBGRAPH("outer", "body") {
      for (const char *name : {"i", "total"}) PARAMETER(name);
      COUNTED_LOOP("inner", "i", "total");
      SUBGRAPH("inner", "body") {
        for (const char *name : {"j", "part"}) PARAMETER(name);
        CHAIN(NODE("early", OP_CFG(Less, INPUTS("j", "two")))->NODE("term", OP_CFG(If)));
        SUBGRAPH("term", "then_branch") RESULTS("then", "x");
        SUBGRAPH("term", "else_branch") RESULTS("else", "i");
        APPLY("sum", Add, "part", "term");
        RESULTS("inner results", "yes", "sum");
      }
      RESULTS("outer results", "yes", "inner");
    }
    RESULTS("out", "outer");
  }
  Runner runner(g, GetParam());
  for (int n : {6, 0, 1, 3}) {
    int total = 2;
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < i; j++) total += j < 2 ? 100 : i;
    }
    EXPECT_TRUE(near(runner.run({integer(n), integer(100)})[0], integer(total), 0));
  }
}

// Gives the sum of x[t] * y[t], and each product. The caller sets the axes and directions.
GeGraph *sum_of_products() {
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(-1, -1));
    INPUT("y", SHAPE(-1, -1));
    CONSTANT("zeros", 0, 0);
    CHAIN(NODE("scan", OP_CFG(Scan, INPUTS("zeros", "x", "y"), ATTR("num_scan_inputs", 2),
                              OUTPUT_COUNT(2))));
    SUBGRAPH("scan", "body") {
      for (const char *name : {"sum", "a", "b"}) PARAMETER(name);
      APPLY("product", Mul, "a", "b");
      APPLY("next", Add, "sum", "product");
      RESULTS("results", "next", "product");
    }
  }
  return g_steal_pointer(&g);
}

void set_list(GeGraph *g, const char *name, const Dims &list) {
  ge_node_set_attr(ge_graph_find_node(g, "scan"),
                   ge_attr_ints(name, list.data(), static_cast<int>(list.size())));
}

TEST_P(Scan, GoesForwardsAlongTheFirstAxis) {
  g_autoptr(GeGraph) g = sum_of_products();
  Runner runner(g, GetParam());
  Tensor x = tensor({3, 2}, {1, 2, 3, 4, 5, 6}), none = tensor({0, 2}, {});
  Tensors y = runner.run({x, x});
  EXPECT_EQ(numbers_of(y[0]), (Numbers{35, 56}));
  EXPECT_TRUE(near(y[1], tensor({3, 2}, {1, 4, 9, 16, 25, 36})));
  y = runner.run({none, none});
  EXPECT_EQ(numbers_of(y[0]), (Numbers{0, 0}));
  EXPECT_TRUE(near(y[1], none));
}

TEST_P(Scan, TakesAnyAxisInEitherDirection) {
  g_autoptr(GeGraph) g = sum_of_products();
  set_list(g, "scan_input_axes", {0, -1});
  set_list(g, "scan_input_directions", {0, 1});
  set_list(g, "scan_output_axes", {-1});
  set_list(g, "scan_output_directions", {1});
  Tensors y = Runner(g, GetParam())
                  .run({tensor({3, 2}, {1, 2, 3, 4, 5, 6}), tensor({2, 3}, {1, 10, 100, 2, 3, 4})});
  EXPECT_EQ(numbers_of(y[0]), (Numbers{135, 32}));
  EXPECT_TRUE(near(y[1], tensor({2, 3}, {5, 30, 100, 12, 12, 8})));
}

TEST_P(Scan, RefusesInputsOfUnequalLength) {
  g_autoptr(GeGraph) g = sum_of_products();
  std::string error =
      Runner(g, GetParam()).error({random_tensor({2, 2}, 1), random_tensor({3, 2}, 2)});
  EXPECT_TRUE(contains(error, "'scan"));
  EXPECT_TRUE(contains(error, "the lengths of its inputs"));
}

TEST_P(Scan, RefusesWrongLists) {
  const std::tuple<const char *, Dims, const char *> cases[] = {
      {"scan_input_axes", {0}, "has length 1; expected 2"},
      {"scan_input_axes", {0, 2}, "no axis 2"},
      {"scan_output_axes", {-3}, "no axis -3"},
      {"scan_output_directions", {2}, "expected 0 or 1"}};
  Tensor x = random_tensor({2, 2}, 1);
  for (const auto &[name, list, message] : cases) {
    g_autoptr(GeGraph) g = sum_of_products();
    set_list(g, name, list);
    EXPECT_TRUE(contains(Runner(g, GetParam()).error({x, x}), message));
  }
}

RUN_BOTH_WAYS(If);
RUN_BOTH_WAYS(While);
RUN_BOTH_WAYS(Scan);

}  // namespace
