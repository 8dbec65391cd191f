#include "ops_support.h"

TEST(Conv, MatchesPlainLoops) {
  // Two groups of 2 channels in and 3 out; strides (2, 1), dilations (1, 2), pads (1, 2) and (0,
  // 1).
  const int height = 9, width = 8, rows = 4, columns = 9;
  Tensors inputs = {random_tensor({2, 4, height, width}, 1), random_tensor({6, 2, 3, 2}, 2),
                    random_tensor({6}, 3)};
  Numbers x = numbers_of(inputs[0]), w = numbers_of(inputs[1]), bias = numbers_of(inputs[2]);
  Numbers want;
  for (int at = 0; at < 2 * 6 * rows * columns; at++) {
    int sample = at / (6 * rows * columns), filter = at / (rows * columns) % 6;
    want.push_back(bias[filter]);
    for (int tap = 0; tap < 12; tap++) {
      int channel = filter / 3 * 2 + tap / 6;
      int row = at / columns % rows * 2 - 1 + tap / 2 % 3;
      int column = at % columns - 2 + tap % 2 * 2;
      if (row < 0 || row >= height || column < 0 || column >= width) continue;
      want.back() +=
          w[filter * 12 + tap] * x[((sample * 4 + channel) * height + row) * width + column];
    }
  }
  EXPECT_TRUE(near(run_op(OP_CFG(Conv, ATTR("group", 2), INTS("strides", 2, 1),
                                 INTS("dilations", 1, 2), INTS("pads", 1, 2, 0, 1)),
                          inputs),
                   tensor({2, 6, rows, columns}, want)));
}

static Tensor line(const Numbers &numbers) {
  return tensor({1, 1, static_cast<int64_t>(numbers.size())}, numbers);
}

TEST(Conv, PutsTheOddPadWhereAutoPadSays) {
  Tensors inputs = {line({1, 2, 3}), line({1, 10})};
  EXPECT_TRUE(
      near(run_op(OP_CFG(Conv, ATTR("auto_pad", "SAME_UPPER")), inputs), line({21, 32, 3})));
  EXPECT_TRUE(near(run_op(OP_CFG(Conv, ATTR("auto_pad", "SAME_LOWER"), INTS("strides", 2)), inputs),
                   line({10, 32})));
  EXPECT_TRUE(near(run_op(OP_CFG(Conv, ATTR("auto_pad", "VALID")), inputs), line({21, 32})));
}

TEST(Conv, SlidesOverThreeAxes) {
  Tensors inputs = {counting({1, 1, 2, 2, 3}), counting({1, 1, 2, 2, 2})};
  EXPECT_TRUE(near(run_op(OP_CFG(Conv), inputs), tensor({1, 1, 1, 1, 2}, {202, 230})));
}

TEST(Conv, KeepsSymbolicSizesSimple) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), 2, SYMBOL("h"), SYMBOL("w"))))
              ->NODE("y", OP_CFG(Conv, INTS("pads", 1, 1, 1, 1))));
    CHAIN(NODE("weight", OP_CFG(Data, SHAPE(5, 2, 3, 3)))->NODE("y"));
  }
  EXPECT_EQ(inferred_type(g, "y"), "float32[n,5,h,w]");
}

TEST(Conv, RefusesBadWindowsAndChannels) {
  Tensors inputs = {counting({1, 4, 5}), counting({3, 4, 2})};
  EXPECT_TRUE(refused(OP_CFG(Conv, INTS("strides", -1)), inputs, "'strides' holds -1"));
  EXPECT_TRUE(refused(OP_CFG(Conv, INTS("dilations", INT64_MAX)), inputs, "'dilations' holds"));
  EXPECT_TRUE(refused(OP_CFG(Conv, INTS("pads", 1)), inputs, "has length 1; expected 2"));
  EXPECT_TRUE(refused(OP_CFG(Conv, INTS("kernel_shape", 3)), inputs, "as in the weight"));
  EXPECT_TRUE(
      refused(OP_CFG(Conv, INTS("dilations", 5)), inputs, "the window and the padded input"));
  EXPECT_TRUE(refused(OP_CFG(Conv, ATTR("group", 0)), inputs, "'group' holds 0"));
  EXPECT_TRUE(refused(OP_CFG(Conv, ATTR("group", 3)), inputs, "the channels of the input"));
  EXPECT_TRUE(refused(OP_CFG(Conv, ATTR("group", 2)), {inputs[0], counting({3, 2, 2})},
                      "multiple of 'group'"));
  EXPECT_TRUE(refused(OP_CFG(Conv), {inputs[0], inputs[1], counting({4})}, "number of channels"));
}

TEST(FusedConv, AddsBeforeItActivates) {
  EXPECT_TRUE(near(run_op(OP_CFG(FusedConv, ATTR("act", "relu")),
                          {line({1, 2, 3}), line({1, 10}), list({-30}), line({2, 2})}),
                   line({0, 4})));
}

TEST(MaxPool, NeverChoosesThePadding) {
  EXPECT_TRUE(near(
      run_op(OP_CFG(MaxPool, INTS("kernel_shape", 2), INTS("pads", 1, 1)), {line({-3, -1, -2})}),
      line({-3, -1, -1, -2})));
  EXPECT_TRUE(near(run_op(OP_CFG(MaxPool, INTS("kernel_shape", 2, 2), INTS("dilations", 1, 2)),
                          {counting({1, 2, 2, 3}, GE_UINT8)}),
                   tensor({1, 2, 1, 1}, {5, 11}, GE_UINT8)));
}

TEST(MaxPool, CeilModeAddsNoWindowThatStartsPastTheInput) {
  EXPECT_TRUE(near(
      run_op(OP_CFG(MaxPool, INTS("kernel_shape", 2), INTS("strides", 2), ATTR("ceil_mode", true)),
             {line({1, 2, 3})}),
      line({2, 3})));
  EXPECT_TRUE(near(
      run_op(OP_CFG(MaxPool, INTS("kernel_shape", 1), INTS("strides", 2), ATTR("ceil_mode", true)),
             {line({1, 2})}),
      line({1})));
}

TEST(AveragePool, CountsPaddingOnlyIfAskedAndNeverTheOverhang) {
  auto pool = [](bool count_include_pad) {
    return run_op(
        OP_CFG(AveragePool, INTS("kernel_shape", 3), INTS("strides", 3), INTS("pads", 1, 0),
               ATTR("ceil_mode", true), ATTR("count_include_pad", count_include_pad)),
        {line({2, 4, 6, 8})});
  };
  EXPECT_TRUE(near(pool(false), line({3, 7})));
  EXPECT_TRUE(near(pool(true), line({2, 7})));
}
