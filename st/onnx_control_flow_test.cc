// ONNX's If, Loop and Scan: their scopes, and where they differ from our own ops.
#include "flow_support.h"
#include "onnx_writer.h"

using namespace onnx;

namespace {

class OnnxControlFlow : public testing::Test {
 protected:
  // The first error from loading the model or running it.
  Outcome attempt(const Bytes &graph, const Tensors &inputs = {}, int opset = 21) {
    g_autoptr(GeEnv) env = ge_env_new_default();
    GError *error = nullptr;
    std::string path = scratch_.write("model.onnx", model(graph, opset));
    g_autoptr(GeGraph) loaded = ge_graph_load(env, path.c_str(), &error);
    if (!loaded) return {{}, error->code, message_of(error)};
    return Session().try_once(loaded, inputs);
  }

  Tensor first_output(const Bytes &graph, const Tensors &inputs) {
    Outcome outcome = attempt(graph, inputs);
    EXPECT_EQ(outcome.message, "");
    return outcome.outputs.empty() ? nullptr : outcome.outputs[0];
  }

 private:
  Scratch scratch_;
};

Bytes untyped(const std::string &name) {
  return field(11, field(1, name));
}

Bytes branch(const std::string &result, const Bytes &then, const Bytes &otherwise) {
  return node("If", {"c"}, {result},
              graph_attr("then_branch", then) + graph_attr("else_branch", otherwise));
}

Bytes condition_and_x() {
  return input("c", kBool) + input("x");
}

TEST_F(OnnxControlFlow, SubgraphsReadOuterTensorsThatAreDefinedLater) {
  Bytes graph = condition_and_x() +
                branch("y", node("Abs", {"late"}, {"t"}) + output("t"), output("late")) +
                node("Neg", {"x"}, {"late"}) + output("y");
  EXPECT_TRUE(near(first_output(graph, {truth(true), real(3)}), real(3)));
  EXPECT_TRUE(near(first_output(graph, {truth(false), real(3)}), real(-3)));
}

TEST_F(OnnxControlFlow, InnerNamesHideOuterOnesAndMayRepeat) {
  Bytes hides_x = initializer("x", kFloat, {}, raw({10.F})) +
                  branch("t", node("Neg", {"x"}, {"y"}) + output("y"), output("x")) + output("t");
  Bytes graph = condition_and_x() + branch("t", hides_x, node("Abs", {"x"}, {"t"}) + output("t")) +
                node("Add", {"t", "x"}, {"y"}) + output("y");
  EXPECT_TRUE(near(first_output(graph, {truth(true), real(3)}), real(-7)));
  EXPECT_TRUE(near(first_output(graph, {truth(false), real(3)}), real(6)));
}

TEST_F(OnnxControlFlow, InnerNamesAreNotSeenOutside) {
  Bytes defines = node("Neg", {"x"}, {"inner"}) + output("inner");
  EXPECT_TRUE(
      failed_with(attempt(condition_and_x() + branch("y", defines, output("inner")) + output("y")),
                  GE_ERROR_FORMAT, "'inner', which nothing defines"));
}

TEST_F(OnnxControlFlow, ASubgraphMayNotReadItsOwnNode) {
  EXPECT_TRUE(
      failed_with(attempt(condition_and_x() + branch("y", output("y"), output("x")) + output("y")),
                  GE_ERROR_GRAPH, "'y'"));
}

TEST_F(OnnxControlFlow, ListsWhatSubgraphsLack) {
  Bytes lacking = node("Frob", {"x"}, {"t"}) + output("t");
  Outcome outcome = attempt(condition_and_x() + branch("y", lacking, output("x")) +
                            node("Neg", {"x"}, {"z"}, graph_attr("body", lacking)) + output("y"));
  EXPECT_TRUE(failed_with(outcome, GE_ERROR_UNSUPPORTED, "Frob: 't'"));
  EXPECT_TRUE(contains(outcome.message, "Neg (attribute 'body'): 'z'"));
}

TEST_F(OnnxControlFlow, NestsUpToTheLimit) {
  auto nested = [](int depth) {
    Bytes graph = node("Neg", {"x"}, {"y"}) + output("y");
    for (int i = 0; i < depth; i++) graph = branch("y", graph, output("x")) + output("y");
    return condition_and_x() + graph;
  };
  EXPECT_TRUE(near(first_output(nested(GE_MAX_NESTING), {truth(true), real(3)}), real(-3)));
  for (int depth : {GE_MAX_NESTING + 1, 1000}) {
    EXPECT_TRUE(failed_with(attempt(nested(depth)), GE_ERROR_LIMIT, "nest more than 64 deep"));
  }
}

// Doubles x while it is under 20. The body's x hides the input, and declares a wrong type.
Bytes doubling(const Names &inputs) {
  Bytes body = untyped("i") + untyped("go") + input("x", kInt8, dim(5)) +
               initializer("limit", kFloat, {}, raw({20.F})) + node("Add", {"x", "x"}, {"next"}) +
               node("Less", {"next", "limit"}, {"small"}) + node("And", {"go", "small"}, {"more"}) +
               output("more") + output("next") + output("x");
  return input("n", kInt64) + condition_and_x() +
         node("Loop", inputs, {"", "seen"}, graph_attr("body", body)) + output("seen");
}

TEST_F(OnnxControlFlow, LoopTakesACountAConditionOrBoth) {
  auto seen = [&](const Names &inputs, int trips, bool go) {
    return numbers_of(first_output(doubling(inputs), {integer(trips), truth(go), real(3)}));
  };
  EXPECT_EQ(seen({"n", "c", "x"}, 2, true), (Numbers{3, 6}));
  EXPECT_EQ(seen({"n", "c", "x"}, 2, false), Numbers{});
  EXPECT_EQ(seen({"", "c", "x"}, 0, true), (Numbers{3, 6, 12}));
  EXPECT_EQ(seen({"n", "", "x"}, 0, true), Numbers{});
  // The standard would ignore the body's condition here; ONNX Runtime does not.
  EXPECT_EQ(seen({"n", "", "x"}, 9, true), (Numbers{3, 6, 12}));
}

TEST_F(OnnxControlFlow, LoopGivesItsTripTheDeclaredRank) {
  auto trips = [&](const Bytes &dims) {
    Bytes body = input("i", kInt64, dims) + input("go", kBool, dims) + output("go") + output("i");
    return first_output(
        input("n", kInt64) + node("Loop", {"n", ""}, {"y"}, graph_attr("body", body)) + output("y"),
        {tensor({1}, {3}, GE_INT64)});
  };
  EXPECT_TRUE(near(trips(""), tensor({3}, {0, 1, 2}, GE_INT64)));
  EXPECT_TRUE(near(trips(dim(1)), tensor({3, 1}, {0, 1, 2}, GE_INT64)));
}

TEST_F(OnnxControlFlow, LoopNeedsAParameterForEachCarriedValue) {
  EXPECT_TRUE(
      failed_with(attempt(doubling({"n", "c", "x", "x"}), {integer(1), truth(true), real(3)}),
                  GE_ERROR_GRAPH, "parameters"));
}

TEST_F(OnnxControlFlow, ScanIsReadFromOpset9) {
  Bytes body = untyped("sum") + untyped("column") + node("Add", {"sum", "column"}, {"next"}) +
               output("next") + output("next");
  Bytes graph = input("first") + input("x") +
                node("Scan", {"first", "x"}, {"last", "y"},
                     graph_attr("body", body) + int_attr("num_scan_inputs", 1) +
                         ints_attr("scan_input_axes", {1}) + ints_attr("scan_output_axes", {1}) +
                         ints_attr("scan_input_directions", {1})) +
                output("y");
  Tensors inputs = {tensor({2}, {0, 100}), tensor({2, 3}, {1, 2, 3, 4, 5, 6})};
  EXPECT_TRUE(near(first_output(graph, inputs), tensor({2, 3}, {3, 5, 6, 106, 111, 115})));
  EXPECT_TRUE(failed_with(attempt(graph, inputs, 8), GE_ERROR_UNSUPPORTED, "before opset 9"));
}

}  // namespace
