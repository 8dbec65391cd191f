#include "ops_support.h"

#define INT64S(...) OP_CFG(Const, DTYPE(GE_INT64), __VA_ARGS__)

// "x" is [batch,seq,384]; "batch" and "seq" are its first two sizes, as scalars.
static GeGraph *sequence_graph() {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("batch"), SYMBOL("seq"), 384)))
              ->NODE("shape", OP_CFG(Shape)));
    CHAIN(NODE("0", INT64S(VALUES(0))));
    CHAIN(NODE("1", INT64S(VALUES(1))));
    CHAIN(NODE("batch", OP_CFG(Gather, INPUTS("shape", "0"))));
    CHAIN(NODE("seq", OP_CFG(Gather, INPUTS("shape", "1"))));
  }
  return g_steal_pointer(&g);
}

TEST(Contents, SplitHeadsKeepsItsSymbols) {
  g_autoptr(GeGraph) g = sequence_graph();
  EDIT_GRAPH(g) {
    CHAIN(NODE("batch")->NODE("b", OP_CFG(Unsqueeze, INTS("axes", 0))));
    CHAIN(NODE("seq")->NODE("s", OP_CFG(Unsqueeze, INTS("axes", 0))));
    CHAIN(NODE("heads", INT64S(VALUES(-1, 32))));
    CHAIN(NODE("target", OP_CFG(Concat, ATTR("axis", 0), INPUTS("b", "s", "heads"))));
    CHAIN(NODE("y", OP_CFG(Reshape, INPUTS("x", "target"))));
  }
  EXPECT_EQ(inferred_type(g, "y"), "float32[batch,seq,12,32]");
}

// PyTorch writes x.expand(batch, -1) with a Where that turns -1 into 1.
TEST(Contents, ExportedExpandFolds) {
  g_autoptr(GeGraph) g = sequence_graph();
  Tensor one = ints({1});
  EDIT_GRAPH(g) {
    CHAIN(NODE("row", OP_CFG(Range, INPUTS("0", "seq", "1"))));
    CHAIN(NODE("shape")->NODE("b", OP_CFG(Slice, INTS("starts", 0), INTS("ends", 1))));
    CHAIN(NODE("-1", INT64S(SHAPE(1), VALUES(-1))));
    CHAIN(NODE("asked", OP_CFG(Concat, ATTR("axis", 0), INPUTS("b", "-1")))
              ->NODE("rank", OP_CFG(Shape))
              ->NODE("ones", OP_CFG(ConstantOfShape, ATTR("value", one.get())))
              ->NODE("marks", OP_CFG(Mul, INPUTS("-1")))
              ->NODE("kept", OP_CFG(Equal, INPUTS("asked")))
              ->NODE("target", OP_CFG(Where, INPUTS("ones", "asked"))));
    CHAIN(NODE("y", OP_CFG(Expand, INPUTS("row", "target"))));
  }
  EXPECT_EQ(inferred_type(g, "y"), "int64[batch,seq]");
}

// Sizes and kernels are two implementations of each function, which must agree.
TEST(Contents, AgreeWithTheKernels) {
  for (const GeOp *op :
       {&ge_op_Add, &ge_op_Sub, &ge_op_Mul, &ge_op_Div, &ge_op_Rem, &ge_op_Min, &ge_op_Max,
        &ge_op_Equal, &ge_op_Less, &ge_op_LessOrEqual, &ge_op_Greater, &ge_op_GreaterOrEqual}) {
    SCOPED_TRACE(op->name);
    DEF_GRAPH(g) {
      CHAIN(NODE("four", INT64S(VALUES(4))));
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"))))
                ->NODE("shape", OP_CFG(Shape))
                ->NODE("a", OP_CFG(Sub, INPUTS("four"))));
      CHAIN(NODE("b", INT64S(SHAPE(4, 1), VALUES(-3, 0, 1, 3))));
      CHAIN(NODE("y", GE_DSL_CONFIG(op, INPUTS("a", "b"), GE_DSL_END_ITEM)));
    }
    Runner runner(g, {"engines=reference"});
    for (int64_t n : {0, 4, 5, 11}) {
      Tensor want = run_op(GE_DSL_CONFIG(op, GE_DSL_END_ITEM),
                           {ints({n - 4.0}), tensor({4, 1}, {-3, 0, 1, 3}, GE_INT64)});
      EXPECT_TRUE(near(runner.run({counting({n})})[0], want));
    }
    EXPECT_TRUE(contains(inferred_type(g, "y"), "[4,1]"));
    EXPECT_NE(ge_value_contents(ge_graph_find_value(g, "y")), nullptr);
  }
}

TEST(Contents, FollowViewsAndMovement) {
  DEF_GRAPH(g) {
    CHAIN(NODE("indices", INT64S(VALUES(-1, 0))));
    CHAIN(NODE("x", INT64S(SHAPE(2, 3), VALUES(0, 1, 2, 3, 4, 5)))
              ->NODE("t", OP_CFG(Transpose))
              ->NODE("picked", OP_CFG(Gather, INPUTS("indices"), ATTR("axis", 1)))
              ->NODE("joined", OP_CFG(Concat, INPUTS("t"), ATTR("axis", 1)))
              ->NODE("y", OP_CFG(Slice, INTS("starts", -1), INTS("ends", 0), INTS("steps", -1))));
  }
  ASSERT_EQ(inferred_type(g, "y"), "int64[2,4]");
  const GeSize *contents = ge_value_contents(ge_graph_find_value(g, "y"));
  ASSERT_NE(contents, nullptr);
  EXPECT_EQ(Dims(contents, contents + 8), (Dims{5, 2, 2, 5, 4, 1, 1, 4}));
}

TEST(Shape, GivesARangeOfSizes) {
  Tensor x = counting({2, 0, 4});
  EXPECT_TRUE(near(run_op(OP_CFG(Shape), {x}), ints({2, 0, 4})));
  EXPECT_TRUE(near(run_op(OP_CFG(Shape, ATTR("start", -2), ATTR("end", 99)), {x}), ints({0, 4})));
  EXPECT_TRUE(near(run_op(OP_CFG(Shape, ATTR("start", 2), ATTR("end", 1)), {x}), ints({})));
  EXPECT_TRUE(near(run_op(OP_CFG(Size), {counting({2, 3})}), scalar(6, GE_INT64)));
}

TEST(Iota, CountsRowMajor) {
  EXPECT_TRUE(near(run_op(OP_CFG(Iota, SHAPE(9, 11)), {}), counting({9, 11}, GE_INT64)));
}

TEST(ConstantOfShape, ReadsItsShapeFromData) {
  DEF_GRAPH(g) {
    CHAIN(
        NODE("shape", OP_CFG(Data, SHAPE(2), DTYPE(GE_INT64)))->NODE("y", OP_CFG(ConstantOfShape)));
  }
  Runner runner(g, kPlain);
  EXPECT_TRUE(near(runner.run({ints({1, 2})})[0], tensor({1, 2}, {0, 0})));
  EXPECT_TRUE(near(runner.run({ints({0, 5})})[0], tensor({0, 5}, {})));
  EXPECT_TRUE(contains(runner.error({ints({-1, 5})}), "an entry of 'shape'"));
}

static Tensor constant_range(double start, double limit, double delta, GeDtype dtype) {
  DEF_GRAPH(g) {
    CHAIN(NODE("start", OP_CFG(Const, DTYPE(dtype), VALUES(start)))->NODE("y", OP_CFG(Range)));
    CHAIN(NODE("limit", OP_CFG(Const, DTYPE(dtype), VALUES(limit)))->NODE("y"));
    CHAIN(NODE("delta", OP_CFG(Const, DTYPE(dtype), VALUES(delta)))->NODE("y"));
  }
  return Runner(g, kPlain).run()[0];
}

TEST(Range, FromConstantsOrData) {
  const struct {
    double start, limit, delta;
    Numbers want;
  } cases[] = {{0, 3, 1, {0, 1, 2}}, {1, 8, 3, {1, 4, 7}}, {10, 6, -3, {10, 7}}, {4, 1, 1, {}}};
  for (GeDtype dtype : {GE_FLOAT32, GE_INT32, GE_INT64}) {
    for (const auto &[start, limit, delta, want] : cases) {
      Tensors inputs = {scalar(start, dtype), scalar(limit, dtype), scalar(delta, dtype)};
      EXPECT_TRUE(near(run_op(OP_CFG(Range), inputs), list(want, dtype)));
      EXPECT_TRUE(near(constant_range(start, limit, delta, dtype), list(want, dtype)));
    }
  }
}
