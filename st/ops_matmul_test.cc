#include <cmath>

#include "ops_support.h"

TEST(MatMul, MatchesPlainLoopsOverBroadcastBatches) {
  const int m = 3, k = 5, n = 70;
  Tensor a = random_tensor({2, 1, m, k}, 1), b = random_tensor({3, k, n}, 2);
  Numbers left = numbers_of(a), right = numbers_of(b), want(2 * 3 * m * n);
  for (int at = 0; at < 2 * 3 * m * n; at++) {
    int column = at % n, row = at / n % m, batch = at / n / m;
    for (int i = 0; i < k; i++) {
      want[at] += left[(batch / 3 * m + row) * k + i] * right[(batch % 3 * k + i) * n + column];
    }
  }
  EXPECT_TRUE(near(run_op(OP_CFG(MatMul), {a, b}), tensor({2, 3, m, n}, want)));
}

TEST(MatMul, TransposesMatricesButNotVectors) {
  Tensor matrix = counting({2, 3}, GE_INT64);
  EXPECT_TRUE(near(run_op(OP_CFG(MatMul), {matrix, ints({1, 0, -1})}), ints({-2, -2})));
  EXPECT_TRUE(near(run_op(OP_CFG(MatMul), {ints({1, 2}), matrix}), ints({6, 9, 12})));
  EXPECT_TRUE(near(run_op(OP_CFG(MatMul), {list({1, 2}), list({3, 4})}), scalar(11)));
  EXPECT_TRUE(near(run_op(OP_CFG(MatMul, ATTR("transpose_a", true), ATTR("transpose_b", true)),
                          {matrix, ints({1, 2})}),
                   ints({6, 9, 12})));
}

TEST(MatMul, OverNothingIsZero) {
  EXPECT_TRUE(
      near(run_op(OP_CFG(MatMul), {counting({2, 0}), counting({0, 1})}), tensor({2, 1}, {0, 0})));
}

TEST(MatMul, RefusesWrongShapes) {
  EXPECT_TRUE(refused(OP_CFG(MatMul), {counting({2, 3}), counting({2, 3})}, "the inner sizes"));
  EXPECT_TRUE(refused(OP_CFG(MatMul), {scalar(1), list({1})}, "has rank 0; expected at least 1"));
}

TEST(Gemm, ScalesBothTerms) {
  Tensors inputs = {counting({2, 3}), counting({2, 3}), tensor({2, 1}, {10, 20})};
  EXPECT_TRUE(near(
      run_op(OP_CFG(Gemm, ATTR("transB", true), ATTR("alpha", 2.0), ATTR("beta", 0.5)), inputs),
      tensor({2, 2}, {15, 33, 38, 110})));
  inputs[0] = counting({1, 3});
  EXPECT_TRUE(refused(OP_CFG(Gemm, ATTR("transB", true)), inputs, "do not fit"));
}

TEST(Dense, AddsBeforeItActivates) {
  Tensors inputs = {tensor({1, 2}, {1, 2}), counting({2, 2}), list({-10, 0}), scalar(1)};
  EXPECT_TRUE(near(run_op(OP_CFG(Dense), inputs), tensor({1, 2}, {-5, 8})));
  EXPECT_TRUE(
      near(run_op(OP_CFG(Dense, ATTR("act", "leakyrelu")), inputs), tensor({1, 2}, {-0.05, 8})));
  EXPECT_TRUE(near(run_op(OP_CFG(Dense, ATTR("act", "Clamp"), ATTR("beta", 6.0)), inputs),
                   tensor({1, 2}, {-5, 6})));
  EXPECT_TRUE(refused(OP_CFG(Dense, ATTR("act", "Add")), inputs, "'act' is \"Add\""));
}

TEST(FusedAttention, ScalesThenMasks) {
  Tensors inputs = {tensor({1, 1}, {2 * std::log(3)}), tensor({1, 3}, {0, 1, 9}),
                    tensor({3, 1}, {4, 8, 100}), list({0, 0, -INFINITY})};
  EXPECT_TRUE(
      near(run_op(OP_CFG(FusedAttention, ATTR("scale", 0.5)), inputs), tensor({1, 1}, {7})));
}
