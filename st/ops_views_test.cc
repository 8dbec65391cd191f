#include "ops_support.h"

TEST(Reshape, CopiesZerosAndFillsMinusOne) {
  Tensor x = counting({2, 3, 4});
  EXPECT_TRUE(near(run_op(OP_CFG(Reshape, SHAPE(0, -1, 2)), {x}), counting({2, 6, 2})));
  EXPECT_TRUE(near(run_op(OP_CFG(Reshape, SHAPE(0, -1)), {counting({0, 3})}), counting({0, 3})));
  EXPECT_TRUE(
      near(run_op(OP_CFG(Reshape, SHAPE(3, 0), ATTR("allowzero", true)), {counting({0, 2})}),
           counting({3, 0})));
}

TEST(Reshape, ReadsItsShapeFromData) {
  Tensor x = counting({2, 3, 4});
  EXPECT_TRUE(near(run_op(OP_CFG(Reshape), {x, ints({-1, 0, 2})}), counting({4, 3, 2})));
  EXPECT_TRUE(refused(OP_CFG(Reshape), {x, ints({-1, -1})}, "do not fit"));
  EXPECT_TRUE(refused(OP_CFG(Reshape), {x, ints({-2, 12})}, "an entry of 'shape'"));
}

TEST(Reshape, RefusesShapesThatDoNotFit) {
  Tensor x = counting({2, 3});
  EXPECT_TRUE(refused(OP_CFG(Reshape, SHAPE(4, -1)), {x}, "element counts"));
  EXPECT_TRUE(refused(OP_CFG(Reshape, SHAPE(-1, -1)), {x}, "the number of -1s"));
  EXPECT_TRUE(refused(OP_CFG(Reshape, SHAPE(-2, 3)), {x}, "holds -2"));
  EXPECT_TRUE(refused(OP_CFG(Reshape, SHAPE(1, 6, 0)), {x}, "copies axis 2"));
  EXPECT_TRUE(refused(OP_CFG(Reshape, SHAPE(1LL << 40, 1LL << 40)), {x}, "element counts"));
  EXPECT_TRUE(refused(OP_CFG(Reshape, SHAPE(1, 1, 1, 1, 1, 1, 1, 2, 3)), {x}, "rank 9"));
}

// Whether a [n,c,h,w] value that lies channels last can be seen with the given sizes.
static bool is_view_of_channels_last(const std::vector<std::string> &products) {
  DEF_GRAPH(g) {
    Dims dims;
    for (const std::string &product : products) {
      dims.push_back(1);
      for (char letter : product) {
        GeSize factor = SYMBOL(std::string(1, letter).c_str());
        dims.back() = ge_size_mul(ge_graph_sizes(g), dims.back(), factor);
      }
    }
    GeAttr shape = ge_attr_sizes("shape", dims.data(), static_cast<int>(dims.size()));
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), SYMBOL("c"), SYMBOL("h"), SYMBOL("w"))))
              ->NODE("y", OP_CFG(Reshape, GE_DSL_ATTR_ITEM(shape))));
  }
  EXPECT_TRUE(contains(inferred_type(g, "y"), "float32"));
  const int channels_last[] = {0, 2, 3, 1};
  GeStorage storage = ge_storage_dense(ge_graph_find_value(g, "x"), channels_last);
  return ge_op_Reshape.view(ge_graph_find_node(g, "y"), &storage);
}

TEST(Reshape, IsAViewWhereTheStridesAllow) {
  EXPECT_TRUE(is_view_of_channels_last({"n", "c", "hw"}));
  EXPECT_TRUE(is_view_of_channels_last({"", "n", "", "c", "w", "h", ""}));
  EXPECT_FALSE(is_view_of_channels_last({"n", "chw"}));
  EXPECT_FALSE(is_view_of_channels_last({"nc", "hw"}));
}

TEST(Reshape, Composites) {
  Tensor x = counting({2, 1, 3});
  EXPECT_TRUE(near(run_op(OP_CFG(Flatten, ATTR("axis", -1)), {x}), counting({2, 3})));
  EXPECT_TRUE(near(run_op(OP_CFG(Flatten, ATTR("axis", 3)), {x}), counting({6, 1})));
  EXPECT_TRUE(near(run_op(OP_CFG(Squeeze, INTS("axes", -2)), {x}), counting({2, 3})));
  EXPECT_TRUE(near(run_op(OP_CFG(Unsqueeze, INTS("axes", -1, 0)), {x}), counting({1, 2, 1, 3, 1})));
  EXPECT_TRUE(refused(OP_CFG(Squeeze, INTS("axes", 0)), {x}, "do not fit"));
  EXPECT_TRUE(refused(OP_CFG(Unsqueeze, INTS("axes", 0, -5)), {x}, "names axis 0 twice"));
}

TEST(Squeeze, WithoutAxesDropsOnlyConstantOnes) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(1, SYMBOL("n"), 1)))->NODE("y", OP_CFG(Squeeze)));
  }
  Runner runner(g, kPlain);
  EXPECT_EQ(dims_of(runner.run({counting({1, 3, 1})})[0]), Dims{3});
  EXPECT_TRUE(contains(runner.error({counting({1, 1, 1})}), "without 'axes'"));
}

TEST(Transpose, PermutesAxes) {
  Tensor x = counting({1, 2, 3});
  EXPECT_TRUE(near(run_op(OP_CFG(Transpose, INTS("perm", 2, 0, 1)), {x}),
                   tensor({3, 1, 2}, {0, 3, 1, 4, 2, 5})));
  EXPECT_TRUE(refused(OP_CFG(Transpose, INTS("perm", 1, 0)), {x}, "has length 2; expected 3"));
  EXPECT_TRUE(refused(OP_CFG(Transpose, INTS("perm", 1, 0, 1)), {x}, "twice"));
  EXPECT_TRUE(refused(OP_CFG(Transpose, INTS("perm", 1, 0, 3)), {x}, "axis 3"));
}

static Numbers sliced(int64_t length, int64_t start, int64_t end, int64_t step) {
  int64_t low = step > 0 ? 0 : -1;
  int64_t high = length + low;
  start = std::min(std::max<int64_t>(start < 0 ? start + length : start, 0), high);
  end = std::clamp(end < 0 ? end + length : end, low, high);
  Numbers kept;
  for (int64_t i = start; step > 0 ? i < end : i > end; i += step) kept.push_back(i);
  return kept;
}

TEST(Slice, ClampsEveryStartAndEnd) {
  const int64_t indices[] = {-GE_SIZE_MAX, -6, -2, -1, 0, 1, 3, 6, GE_SIZE_MAX};
  for (int64_t step : {1, 2, -1, -3}) {
    DEF_GRAPH(from_data) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(-1)))->NODE("y", OP_CFG(Slice, INTS("steps", step))));
      CHAIN(NODE("start", OP_CFG(Data, SHAPE(1), DTYPE(GE_INT64)))->NODE("y"));
      CHAIN(NODE("end", OP_CFG(Data, SHAPE(1), DTYPE(GE_INT64)))->NODE("y"));
    }
    Runner late(from_data, kPlain);
    for (int64_t start : indices) {
      for (int64_t end : indices) {
        for (int64_t length : {0, 1, 4}) {
          SCOPED_TRACE(testing::Message() << length << " " << start << ":" << end << ":" << step);
          Tensor x = counting({length});
          Tensor want = list(sliced(length, start, end, step));
          EXPECT_TRUE(near(
              run_op(OP_CFG(Slice, INTS("starts", start), INTS("ends", end), INTS("steps", step)),
                     {x}),
              want));
          EXPECT_TRUE(near(late.run({x, ints({double(start)}), ints({double(end)})})[0], want));
        }
      }
    }
  }
}

TEST(Slice, TakesAxesInAnyOrder) {
  EXPECT_TRUE(near(run_op(OP_CFG(Slice, INTS("starts", 1, 2), INTS("ends", 3, 0),
                                 INTS("axes", -1, 0), INTS("steps", 1, INT64_MIN)),
                          {counting({3, 4})}),
                   tensor({1, 2}, {9, 10})));
}

TEST(Slice, RefusesBadLists) {
  Tensor x = counting({4});
  EXPECT_TRUE(
      refused(OP_CFG(Slice, INTS("starts", 0), INTS("ends", 1, 2)), {x}, "'ends' has length"));
  EXPECT_TRUE(refused(OP_CFG(Slice, INTS("starts", 0, 0), INTS("ends", 1, 2)), {x}, "has rank 1"));
  EXPECT_TRUE(refused(OP_CFG(Slice, INTS("starts", 0), INTS("ends", 1), INTS("steps", 0)), {x},
                      "'steps' holds 0"));
}

TEST(Split, EvenlyOrBySizes) {
  Tensor x = counting({5});
  Tensors even = run_all(OP_CFG(Split, OUTPUT_COUNT(2), ATTR("num_outputs", 2)), {x});
  EXPECT_TRUE(near(even.at(0), list({0, 1, 2})));
  EXPECT_TRUE(near(even.at(1), list({3, 4})));
  Tensors given = run_all(OP_CFG(Split, OUTPUT_COUNT(3)), {x, ints({1, 0, 4})});
  EXPECT_TRUE(near(given.at(1), list({})));
  EXPECT_TRUE(near(given.at(2), list({1, 2, 3, 4})));
  EXPECT_TRUE(refused(OP_CFG(Split, OUTPUT_COUNT(2), INTS("split", 1, 2)), {x}, "sum of 'split'"));
  EXPECT_TRUE(refused(OP_CFG(Split, OUTPUT_COUNT(2)), {x, ints({6, -1})}, "entry of 'split'"));
}

TEST(Expand, BroadcastsBothWays) {
  Tensor x = tensor({2, 1}, {1, 2});
  Tensor want = tensor({1, 2, 3}, {1, 1, 1, 2, 2, 2});
  EXPECT_TRUE(near(run_op(OP_CFG(Expand, SHAPE(1, 1, 3)), {x}), want));
  EXPECT_TRUE(near(run_op(OP_CFG(Expand), {x, ints({1, 1, 3})}), want));
  EXPECT_TRUE(refused(OP_CFG(Expand, SHAPE(3, 3)), {x}, "does not broadcast"));
  EXPECT_TRUE(refused(OP_CFG(Expand, SHAPE(-1)), {x}, "an entry of 'shape'"));
}

TEST(Tile, RepeatsEachAxis) {
  Tensor x = counting({2, 2});
  Tensor want = tensor({4, 4}, {0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3});
  EXPECT_TRUE(near(run_op(OP_CFG(Tile, INTS("repeats", 2, 2)), {x}), want));
  EXPECT_TRUE(near(run_op(OP_CFG(Tile), {x, ints({2, 2})}), want));
  EXPECT_EQ(dims_of(run_op(OP_CFG(Tile, INTS("repeats", 0, 3)), {x})), (Dims{0, 6}));
  EXPECT_TRUE(refused(OP_CFG(Tile, INTS("repeats", 1, -1)), {x}, "'repeats'"));
}
