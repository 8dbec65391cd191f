#include <cmath>

#include "ops_support.h"

TEST(Elementwise, BroadcastsBothWays) {
  EXPECT_TRUE(near(run_op(OP_CFG(Sub), {tensor({2, 1}, {10, 20}), list({1, 2, 3})}),
                   tensor({2, 3}, {9, 8, 7, 19, 18, 17})));
  EXPECT_TRUE(
      near(run_op(OP_CFG(Where), {tensor({2, 1}, {1, 0}, GE_BOOL), list({1, 2}), scalar(9)}),
           tensor({2, 2}, {1, 2, 9, 9})));
  EXPECT_EQ(dims_of(run_op(OP_CFG(Add), {counting({0, 3}), counting({3})})), (Dims{0, 3}));
}

TEST(Elementwise, RunsInEveryNumericType) {
  for (int i = 0; i < GE_DTYPE_COUNT; i++) {
    auto dtype = static_cast<GeDtype>(i);
    if (dtype == GE_BOOL) continue;
    Tensors inputs = {list({2, 9}, dtype), list({5, 3}, dtype)};
    EXPECT_TRUE(near(run_op(OP_CFG(Mul), inputs), list({10, 27}, dtype)));
    EXPECT_TRUE(near(run_op(OP_CFG(Less), inputs), list({1, 0}, GE_BOOL)));
  }
}

TEST(Elementwise, ParametersHaveDefaults) {
  Tensor x = list({-2, 1});
  EXPECT_TRUE(near(run_op(OP_CFG(LeakyRelu), {x}), list({-0.02, 1})));
  EXPECT_TRUE(near(run_op(OP_CFG(HardSigmoid, ATTR("alpha", 0.1)), {x}), list({0.3, 0.6})));
}

TEST(Elementwise, SaturatesFarFromZero) {
  Tensor x = list({-1000, 1000});
  EXPECT_TRUE(near(run_op(OP_CFG(Sigmoid), {x}), list({0, 1})));
  EXPECT_TRUE(near(run_op(OP_CFG(Softplus), {x}), list({0, 1000})));
  EXPECT_TRUE(near(run_op(OP_CFG(GeluTanh), {x}), list({0, 1000})));
}

TEST(Elementwise, MinAndMaxKeepNaN) {
  Tensors inputs = {list({NAN, 1}), list({1, NAN})};
  EXPECT_TRUE(near(run_op(OP_CFG(Min), inputs), list({NAN, NAN})));
  EXPECT_TRUE(near(run_op(OP_CFG(Max), inputs), list({NAN, NAN})));
}

TEST(Elementwise, IntegersTruncateWrapAndNeverTrap) {
  Tensors inputs = {ints({-7, 7, 5, -0x1p63}), ints({2, -2, 0, -1})};
  EXPECT_TRUE(near(run_op(OP_CFG(Div), inputs), ints({-3, -3, 0, -0x1p63}), 0));
  EXPECT_TRUE(near(run_op(OP_CFG(Rem), inputs), ints({-1, 1, 5, 0}), 0));
  EXPECT_TRUE(
      near(run_op(OP_CFG(Add), {scalar(127, GE_INT8), scalar(1, GE_INT8)}), scalar(-128, GE_INT8)));
}

TEST(Elementwise, LargeUnsignedNumbersStayPositive) {
  Tensor large = scalar(0x1p63, GE_UINT64);
  EXPECT_TRUE(near(run_op(OP_CFG(Greater), {large, scalar(1, GE_UINT64)}), scalar(1, GE_BOOL)));
  EXPECT_TRUE(near(run_op(OP_CFG(Cast, ATTR("to", GE_FLOAT32)), {large}), scalar(0x1p63)));
}

TEST(Elementwise, PowMixesTypes) {
  EXPECT_TRUE(near(run_op(OP_CFG(Pow), {list({2, 0.5}), ints({-1, 2})}), list({0.5, 0.25})));
  EXPECT_TRUE(near(run_op(OP_CFG(Pow), {ints({9, 2}), list({0.5, 3})}), ints({3, 8})));
  EXPECT_TRUE(near(run_op(OP_CFG(Pow), {ints({3, 2, -1}), ints({4, -1, -3})}), ints({81, 0, -1})));
}

TEST(Elementwise, Casts) {
  Tensor x = list({-1.9, 0, 0.5});
  EXPECT_TRUE(near(run_op(OP_CFG(Cast, ATTR("to", GE_INT64)), {x}), ints({-1, 0, 0})));
  EXPECT_TRUE(near(run_op(OP_CFG(CastLike), {x, scalar(0, GE_BOOL)}), list({1, 0, 1}, GE_BOOL)));
}

TEST(Elementwise, RefusesWrongTypesAndShapes) {
  EXPECT_TRUE(refused(OP_CFG(Add), {list({1}), ints({1})}, "is int64; expected float32"));
  EXPECT_TRUE(refused(OP_CFG(Sqrt), {ints({1})}, "expected floating-point numbers"));
  EXPECT_TRUE(refused(OP_CFG(Not), {list({1})}, "expected bools"));
  EXPECT_TRUE(refused(OP_CFG(Add), {counting({2}), counting({3})}, "does not broadcast"));
}

TEST(Clip, TakesBoundsEitherWay) {
  Tensor x = list({-5, 0.5, 5});
  EXPECT_TRUE(near(run_op(OP_CFG(Clip, ATTR("min", 0.0)), {x}), list({0, 0.5, 5})));
  EXPECT_TRUE(near(run_op(OP_CFG(Clip), {x, nullptr, scalar(1)}), list({-5, 0.5, 1})));
  EXPECT_TRUE(near(run_op(OP_CFG(Clip), {ints({-5, 5}), scalar(0, GE_INT64)}), ints({0, 5})));
}

TEST(Clip, MaxWinsWhenTheBoundsCross) {
  Tensor x = list({-5, 5});
  EXPECT_TRUE(near(run_op(OP_CFG(Clip, ATTR("min", 2.0), ATTR("max", 1.0)), {x}), list({1, 1})));
  EXPECT_TRUE(near(run_op(OP_CFG(Clip), {x, scalar(2), scalar(1)}), list({1, 1})));
}

TEST(Mod, FollowsTheDivisorUnlessFmod) {
  Tensors inputs = {ints({-7, 7, -7, 6}), ints({3, -3, -3, -3})};
  EXPECT_TRUE(near(run_op(OP_CFG(Mod), inputs), ints({2, -2, -1, 0})));
  EXPECT_TRUE(near(run_op(OP_CFG(Mod, ATTR("fmod", true)), inputs), ints({-1, 1, -1, 0})));
}

TEST(Sum, AddsAnyNumberOfInputs) {
  EXPECT_TRUE(near(run_op(OP_CFG(Sum), {list({1, 2})}), list({1, 2})));
  EXPECT_TRUE(near(run_op(OP_CFG(Sum), {list({1, 2}), scalar(10), list({3, 4})}), list({14, 16})));
}
