#include "ops_support.h"

TEST(Concat, JoinsAlongAnAxis) {
  EXPECT_TRUE(near(run_op(OP_CFG(Concat, ATTR("axis", -1)),
                          {counting({2, 2}), counting({2, 0}), tensor({2, 1}, {8, 9})}),
                   tensor({2, 3}, {0, 1, 8, 2, 3, 9})));
  EXPECT_TRUE(refused(OP_CFG(Concat, ATTR("axis", 0)), {counting({2, 2}), counting({2, 3})},
                      "an axis that is not joined"));
  EXPECT_TRUE(refused(OP_CFG(Concat, ATTR("axis", 0)), {counting({2, 2}), counting({2})},
                      "has rank 1; expected 2"));
}

TEST(Gather, PutsTheIndicesInPlaceOfTheAxis) {
  Tensor x = counting({2, 3});
  EXPECT_TRUE(near(run_op(OP_CFG(Gather), {x, scalar(-1, GE_INT32)}), list({3, 4, 5})));
  EXPECT_TRUE(near(run_op(OP_CFG(Gather, ATTR("axis", 1)), {x, tensor({2, 1}, {2, 0}, GE_INT64)}),
                   tensor({2, 2, 1}, {2, 0, 5, 3})));
}

TEST(Gather, RefusesBadIndices) {
  Tensor x = counting({2, 3});
  EXPECT_TRUE(refused(OP_CFG(Gather), {x, ints({2})}, "index 2 is out of range"));
  EXPECT_TRUE(refused(OP_CFG(Gather), {x, ints({-3})}, "index -3 is out of range"));
  EXPECT_TRUE(refused(OP_CFG(Gather), {counting({0}), ints({0})}, "which has size 0"));
  EXPECT_TRUE(refused(OP_CFG(Gather), {x, list({0})}, "expected integers"));
}

static Tensor padded(const char *mode, int before, int after) {
  return run_op(OP_CFG(Pad, ATTR("mode", mode), INTS("pads", before, after)), {list({1, 2, 3})});
}

TEST(Pad, HasFourModes) {
  EXPECT_TRUE(near(padded("constant", 1, 2), list({0, 1, 2, 3, 0, 0})));
  EXPECT_TRUE(near(padded("edge", 1, 2), list({1, 1, 2, 3, 3, 3})));
  EXPECT_TRUE(near(padded("wrap", 4, 1), list({3, 1, 2, 3, 1, 2, 3, 1})));
  EXPECT_TRUE(near(padded("reflect", 4, 1), list({1, 2, 3, 2, 1, 2, 3, 2})));
}

TEST(Pad, CropsFirst) {
  EXPECT_TRUE(near(padded("wrap", -1, 2), list({2, 3, 2, 3})));
  EXPECT_TRUE(near(padded("constant", -5, 4), list({0, 0})));
}

TEST(Pad, TakesAxesAndAValue) {
  Tensor x = tensor({2, 1}, {1, 2});
  Tensor want = tensor({2, 2}, {7, 1, 7, 2});
  EXPECT_TRUE(near(
      run_op(OP_CFG(Pad, INTS("pads", 1, 0), INTS("axes", -1)), {x, nullptr, scalar(7)}), want));
  EXPECT_TRUE(near(run_op(OP_CFG(Pad, INTS("pads", 0, 1, 0, 0), ATTR("value", 7.0)), {x}), want));
  EXPECT_TRUE(near(run_op(OP_CFG(Pad, INTS("pads", 1, 1)), {list({})}), list({0, 0})));
}

TEST(Pad, RefusesWhatItCannotPad) {
  Tensor x = list({1});
  EXPECT_TRUE(refused(OP_CFG(Pad, INTS("pads", 1)), {x}, "has length 1; expected 2"));
  EXPECT_TRUE(refused(OP_CFG(Pad, INTS("pads", INT64_MAX, 1)), {x}, "'pads' holds"));
  EXPECT_TRUE(refused(OP_CFG(Pad, INTS("pads", -1, -1)), {x}, "a cropped one"));
  EXPECT_TRUE(
      refused(OP_CFG(Pad, INTS("pads", 1, 1), ATTR("mode", "wrap")), {list({})}, "can pad"));
}
