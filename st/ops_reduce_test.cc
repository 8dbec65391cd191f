#include <cmath>

#include "ops_support.h"

TEST(Reduce, SpansTheGivenAxes) {
  Tensor x = counting({2, 2, 2});
  EXPECT_TRUE(
      near(run_op(OP_CFG(ReduceSum, INTS("axes", -1, 0)), {x}), tensor({1, 2, 1}, {10, 18})));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceMean, ATTR("keepdims", false)), {x}), scalar(3.5)));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceProd, INTS("axes", 1), ATTR("keepdims", false)), {x}),
                   tensor({2, 2}, {0, 3, 24, 35})));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceMax, ATTR("noop_with_empty_axes", true)), {x}), x));
  EXPECT_TRUE(refused(OP_CFG(ReduceSum, INTS("axes", 2, -1)), {x}, "twice"));
}

TEST(Reduce, OverNothingGivesTheIdentity) {
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceSum), {list({})}), list({0})));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceProd), {ints({})}), ints({1})));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceMean), {list({})}), list({NAN})));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceMax), {list({})}), list({-INFINITY})));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceMax), {list({}, GE_INT8)}), list({-128}, GE_INT8)));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceMin), {list({}, GE_BOOL)}), list({1}, GE_BOOL)));
}

TEST(Reduce, AccumulatesWide) {
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceSum), {list({1e8, 1, -1e8})}), list({1})));
  EXPECT_TRUE(near(run_op(OP_CFG(ReduceMean), {list({100, 120}, GE_INT8)}), list({110}, GE_INT8)));
}

TEST(Arg, BreaksTiesEitherWay) {
  Tensor x = tensor({2, 3}, {5, 1, 5, 2, NAN, 2});
  EXPECT_TRUE(
      near(run_op(OP_CFG(ArgMax, ATTR("axis", 1), ATTR("keepdims", false)), {x}), ints({0, 1})));
  EXPECT_TRUE(
      near(run_op(OP_CFG(ArgMin, ATTR("select_last_index", true)), {ints({1, 4, 1})}), ints({2})));
  EXPECT_TRUE(refused(OP_CFG(ArgMax), {list({})}, "can be searched"));
}

TEST(GlobalPool, ReducesEachChannel) {
  Tensor x = counting({1, 2, 2, 2});
  EXPECT_TRUE(near(run_op(OP_CFG(GlobalAveragePool), {x}), tensor({1, 2, 1, 1}, {1.5, 5.5})));
  EXPECT_TRUE(near(run_op(OP_CFG(GlobalMaxPool), {x}), tensor({1, 2, 1, 1}, {3, 7})));
}

TEST(Softmax, SpansOneAxisUnlessFlattened) {
  Tensor x = tensor({1, 2, 2}, {1000, 1000, 1000 + std::log(3), 1000 + std::log(3)}, GE_FLOAT64);
  EXPECT_TRUE(near(run_op(OP_CFG(Softmax, ATTR("axis", 1)), {x}),
                   tensor({1, 2, 2}, {0.25, 0.25, 0.75, 0.75}, GE_FLOAT64)));
  EXPECT_TRUE(near(run_op(OP_CFG(Softmax, ATTR("axis", 1), ATTR("flatten", true)), {x}),
                   tensor({1, 2, 2}, {0.125, 0.125, 0.375, 0.375}, GE_FLOAT64)));
  EXPECT_TRUE(near(run_op(OP_CFG(LogSoftmax), {list({0, -1000})}), list({0, -1000})));
}

TEST(LayerNormalization, SurvivesALargeMean) {
  Tensor x = tensor({2, 2}, {10001, 10003, -5, 5});
  EXPECT_TRUE(near(run_op(OP_CFG(LayerNormalization), {x, list({2, 3}), list({10, 20})}),
                   tensor({2, 2}, {8, 23, 8, 23})));
  EXPECT_TRUE(near(run_op(OP_CFG(LayerNormalization), {list({-1000, 1000}, GE_FLOAT16)}),
                   list({-1, 1}, GE_FLOAT16)));
  EXPECT_TRUE(refused(OP_CFG(LayerNormalization), {x, counting({3})}, "does not broadcast"));
}

TEST(BatchNormalization, ScalesAndShiftsEachChannel) {
  Tensors inputs = {counting({1, 2, 2}), list({2, 3}), list({10, 20}), list({1, 2}), list({3, 8})};
  EXPECT_TRUE(near(run_op(OP_CFG(BatchNormalization, ATTR("epsilon", 1.0)), inputs),
                   tensor({1, 2, 2}, {9, 10, 20, 21})));
  inputs[3] = list({1});
  EXPECT_TRUE(refused(OP_CFG(BatchNormalization), inputs, "the number of channels"));
}

TEST(InstanceNormalization, StandardisesEachChannel) {
  EXPECT_TRUE(near(run_op(OP_CFG(InstanceNormalization),
                          {tensor({1, 2, 1, 2}, {0, 10, 50, 30}), list({1, 2}), list({0, 5})}),
                   tensor({1, 2, 1, 2}, {-1, 1, 7, 3})));
}

TEST(GroupNormalization, ScalesByChannelOrByGroup) {
  Tensor x = tensor({1, 4, 1}, {0, 10, 50, 30});
  EXPECT_TRUE(near(run_op(OP_CFG(GroupNormalization, ATTR("num_groups", 2)),
                          {x, list({1, 2, 3, 4}), list({0, 0, 0, 1})}),
                   tensor({1, 4, 1}, {-1, 2, 3, -3})));
  Tensors by_group = {x, list({1, 2}), list({0, 5})};
  EXPECT_TRUE(near(run_op(OP_CFG(GroupNormalization, ATTR("num_groups", 2)), by_group),
                   tensor({1, 4, 1}, {-1, 1, 7, 3})));
  EXPECT_TRUE(refused(OP_CFG(GroupNormalization, ATTR("num_groups", 0)), by_group, "holds 0"));
  EXPECT_TRUE(refused(OP_CFG(GroupNormalization, ATTR("num_groups", 3)),
                      {x, counting({4}), counting({4})}, "do not fit: 4 is not 3"));
}
