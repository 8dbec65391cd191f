// The TensorFlow importer on files that TensorFlow would not write, and selecting part of a graph.
// The command's tests hold the results of st/tf_cases to TensorFlow's.
#include "onnx_writer.h"

namespace {

using onnx::Bytes;
using onnx::field;
using onnx::float_field;
using onnx::int_field;
using onnx::Names;
using Graph = std::shared_ptr<GeGraph>;

enum Code { kFloat = 1, kDouble, kInt32, kInt8 = 6, kString, kInt64 = 9, kBool, kHalf = 19 };

Bytes attr(const std::string &name, const Bytes &value) {
  return field(5, field(1, name) + field(2, value));
}

Bytes shape(const Dims &dims) {
  Bytes bytes;
  for (int64_t size : dims) bytes += field(2, int_field(1, size));
  return bytes;
}

// `number` is that of the field that holds nodes: 1 in a graph, and 3 in a function.
Bytes node(const std::string &name, const std::string &op, const Names &inputs = {},
           const Bytes &attrs = "", int number = 1) {
  Bytes bytes = field(1, name) + field(2, op);
  for (const std::string &input : inputs) bytes += field(3, input);
  return field(number, bytes + attrs);
}

Bytes placeholder(const std::string &name, const Dims &dims, Code code = kFloat) {
  return node(name, "Placeholder", {},
              attr("dtype", int_field(6, code)) + attr("shape", field(7, shape(dims))));
}

Bytes constant(Code code, const Dims &dims, const Bytes &elements) {
  return node("y", "Const", {},
              attr("value", field(8, int_field(1, code) + field(2, shape(dims)) + elements)));
}

// A function from "a" to "r", which is the tensor `result`.
Bytes function(const std::string &name, const Bytes &nodes, const std::string &result) {
  Bytes signature = field(1, name) + field(2, field(1, "a")) + field(3, field(1, "r"));
  return field(2,
               field(1, field(1, signature) + nodes + field(4, field(1, "r") + field(2, result))));
}

std::vector<const char *> list_of(const Names &names) {
  std::vector<const char *> list;
  for (const std::string &name : names) list.push_back(name.c_str());
  list.push_back(nullptr);
  return list;
}

Names input_names(const Graph &graph) {
  g_autoptr(GPtrArray) inputs = ge_graph_inputs(graph.get());
  Names names;
  for (guint i = 0; i < inputs->len; i++) {
    names.emplace_back(ge_node_name(static_cast<GeNode *>(inputs->pdata[i])));
  }
  return names;
}

class TensorFlow : public testing::Test {
 protected:
  Graph load_path(const std::string &path) {
    GError *error = nullptr;
    Graph graph(ge_graph_load(env_.get(), path.c_str(), &error), ge_graph_free);
    error_ = message_of(error);
    return graph;
  }

  Graph load(const Bytes &bytes) {
    return load_path(scratch_.write("graph.pb", bytes));
  }

  static std::string case_path(const std::string &name) {
    return GE_TEST_DATA "/tf_cases/" + name + "/graph.pb";
  }

  Graph select(const Graph &graph, const Names &fetches, const std::vector<GeFeed> &feeds = {},
               const Names &targets = {}) {
    if (!graph) throw std::runtime_error(error_);
    GError *error = nullptr;
    Graph part(ge_graph_select(graph.get(), feeds.data(), static_cast<int>(feeds.size()),
                               list_of(fetches).data(), list_of(targets).data(), &error),
               ge_graph_free);
    error_ = message_of(error);
    return part;
  }

  Tensor run_for_y(const Bytes &bytes, const Tensors &inputs = {}) {
    Graph part = select(load(bytes), {"y"});
    if (!part) throw std::runtime_error(error_);
    return Runner(part.get(), {}, env_.get()).run(inputs).at(0);
  }

  testing::AssertionResult refused(const Graph &graph, const std::string &part) const {
    return graph ? testing::AssertionFailure() << "there was no error" : contains(error_, part);
  }

  std::shared_ptr<GeEnv> env_{ge_env_new_default(), ge_env_unref};
  Scratch scratch_;
  std::string error_;
};

TEST_F(TensorFlow, ReadsEveryEncodingOfAConstant) {
  const std::pair<Bytes, Tensor> cases[] = {
      {constant(kFloat, {2}, field(4, bytes_of({1.5F, -2.F}))), tensor({2}, {1.5, -2})},
      {constant(kFloat, {2}, field(5, bytes_of({1.5F, -2.F}))), tensor({2}, {1.5, -2})},
      {constant(kFloat, {3}, float_field(5, 1) + float_field(5, 2)), tensor({3}, {1, 2, 2})},
      {constant(kFloat, {2}, ""), tensor({2}, {0, 0})},
      {constant(kFloat, {0, 2}, ""), tensor({0, 2}, {})},
      {constant(kFloat, {9, 9}, float_field(5, 3)), tensor({9, 9}, Numbers(81, 3))},
      {constant(kDouble, {}, field(6, bytes_of({0.1}))), tensor({}, {0.1}, GE_FLOAT64)},
      {constant(kInt8, {}, int_field(7, -3)), tensor({}, {-3}, GE_INT8)},
      {constant(kInt64, {}, int_field(10, -(1LL << 40))), tensor({}, {-0x1p40}, GE_INT64)},
      {constant(kBool, {2}, int_field(11, 1)), tensor({2}, {1, 1}, GE_BOOL)},
      {constant(kHalf, {}, int_field(13, 0x3e00)), tensor({}, {1.5}, GE_FLOAT16)},
  };
  for (const auto &[bytes, want] : cases) EXPECT_TRUE(near(run_for_y(bytes), want, 0));
}

TEST_F(TensorFlow, NamesWhatIsWrongWithAFile) {
  const Bytes x = placeholder("x", {1});
  const std::pair<Bytes, const char *> cases[] = {
      {"", "the file is empty"},
      {"PK\3\4....", "not a TensorFlow GraphDef: it looks like a zip archive"},
      {"node {\n  name: \"x\"\n}\n", "a GraphDef in text form"},
      {int_field(1, 1) + field(2, field(2, x)), "this is a SavedModel"},
      {x + x, "node 'x' is defined twice"},
      {x + node("y", "Neg", {"z"}), "node 'y' reads 'z', which nothing defines"},
      {x + node("y", "Neg", {"x:1"}), "node 'y' reads 'x:1'"},
      {x + node("y", "Neg", {"x", "^z"}), "waits for 'z'"},
      {x + node("y", "Add", {"x"}), "node 'y' (Add): input 1"},
      {node("y", "Neg", {"y"}), "is on a cycle"},
      {x + node("y", "PartitionedCall", {"x"}), "no such function"},
      {constant(kFloat, {2}, field(4, "abc")), "node 'y': a tensor needs 8 bytes, but has 3"},
      {constant(kInt32, {}, int_field(7, 1) + int_field(7, 2)), "of 1 elements lists 2"},
      {constant(kInt32, {1LL << 40}, int_field(7, 1) + int_field(7, 2)), "more than 2 GiB"},
      {constant(kFloat, {-1}, ""), "an unknown shape"},
  };
  for (const auto &[bytes, message] : cases) {
    EXPECT_TRUE(refused(load(bytes), message));
    EXPECT_TRUE(contains(error_, "graph.pb: "));
  }
  scratch_.write("export/saved_model.pb", "");
  EXPECT_TRUE(refused(load_path(scratch_.path("export")), "this is a SavedModel"));
}

TEST_F(TensorFlow, LoadsAnOnnxModelNamedPb) {
  const std::string path = scratch_.path("model.pb");
  std::filesystem::copy_file(GE_TEST_DATA "/cases/bias_along_rows/model.onnx", path);
  EXPECT_TRUE(load_path(path)) << error_;
}

// A cut between two nodes leaves a smaller graph, which no reader can tell from a whole one.
TEST_F(TensorFlow, SurvivesACutOrAChangeAtEveryByte) {
  for (const char *name : {"functional_control_flow", "v1_loop_with_resource"}) {
    std::ifstream file(case_path(name), std::ios::binary);
    const Bytes whole{std::istreambuf_iterator<char>(file), {}};
    ASSERT_TRUE(load(whole)) << error_;
    for (size_t i = 0; i < whole.size(); i++) {
      Bytes changed = whole;
      changed[i] = static_cast<char>(changed[i] ^ (1 << i % 8));
      for (const Bytes &bytes : {whole.substr(0, i), changed}) {
        if (!load(bytes)) {
          ASSERT_TRUE(contains(error_, "graph.pb: ")) << name << " at " << i;
        }
      }
    }
  }
}

TEST_F(TensorFlow, TakesAnEmptyShapeAsUnknownOnlyInOldFiles) {
  const Bytes graph = placeholder("x", {}) + node("y", "Neg", {"x"});
  EXPECT_TRUE(near(run_for_y(graph, {tensor({2}, {1, 2})}), tensor({2}, {-1, -2})));
  Graph recent = load(graph + field(4, int_field(1, 22)));
  EXPECT_TRUE(contains(Runner(recent.get()).error({tensor({2}, {1, 2})}), "expected float32[]"));
}

TEST_F(TensorFlow, InlinesFunctionsThatAreCalledByName) {
  const Bytes library =
      function("twice", node("sum", "AddV2", {"a", "a"}, "", 3), "sum:z:0") +
      function("four", node("p", "twice", {"q:r:0"}, "", 3) + node("q", "twice", {"a"}, "", 3),
               "p:r:0");
  const Bytes graph = node("y", "four", {"x"}) + placeholder("x", {1}) + library;
  EXPECT_TRUE(near(run_for_y(graph, {tensor({1}, {3})}), tensor({1}, {12})));
}

TEST_F(TensorFlow, RefusesRecursionAndDeepCalls) {
  const Bytes call = placeholder("x", {1}) + node("y", "f0", {"x"});
  Graph recursive = load(call + function("f0", node("p", "f0", {"a"}, "", 3), "p:r:0"));
  EXPECT_TRUE(refused(select(recursive, {"y"}), "f0 (a recursive function): 'y/p'"));
  Bytes chain;
  for (int i = 0; i < 100; i++) {
    chain += function("f" + std::to_string(i), node("p", "f" + std::to_string(i + 1), {"a"}, "", 3),
                      "p:r:0");
  }
  EXPECT_TRUE(refused(load(call + chain), "functions nest 64 deep"));
}

TEST_F(TensorFlow, UsesAnOpThatWasAddedForIt) {
  static GeOp custom = ge_op_Neg;
  custom.name = "tensorflow.Flip";
  custom.function = GE_FUNCTION_NONE;
  custom.infer = nullptr;
  custom.decompose = [](const GeNode *flip, GeBuilder *builder, GeValue **results) {
    GeValue *x = ge_node_input(flip, 0);
    results[0] = ge_emit(builder, &ge_op_Neg, nullptr, &x, 1, nullptr);
  };
  ASSERT_TRUE(ge_env_add_op(env_.get(), &custom, nullptr));
  const Bytes graph = placeholder("x", {1}) + node("y", "Flip", {"x"});
  EXPECT_TRUE(near(run_for_y(graph, {tensor({1}, {3})}), tensor({1}, {-3})));
}

TEST_F(TensorFlow, ReportsAtOnceAllThatASelectionLacks) {
  Graph graph = load_path(case_path("partly_unsupported"));
  EXPECT_TRUE(refused(select(graph, {"z"}), "RFFT: 'rfft'"));
  EXPECT_TRUE(contains(error_, "ComplexAbs: 'spectrum'"));
  EXPECT_FALSE(contains(error_, "Summary"));
  EXPECT_TRUE(refused(select(graph, {"summary"}), "Const (string tensors): 'summary/tags'"));
  EXPECT_TRUE(contains(Runner(graph.get()).error({tensor({1}, {1})}), "ScalarSummary: 'summary'"));
}

TEST_F(TensorFlow, FailsARunOnAFalseAssertion) {
  Graph part = select(load_path(case_path("partly_unsupported")), {"y"});
  EXPECT_TRUE(contains(Runner(part.get()).error({tensor({2}, {1, -1})}),
                       "assertion failed: x must be positive"));
}

TEST_F(TensorFlow, FailsARunOnALabelOrIndexOutOfRange) {
  Graph loss = select(load(placeholder("x", {1, 2}) + placeholder("label", {1}, kInt32) +
                           node("y", "SparseSoftmaxCrossEntropyWithLogits", {"x", "label"})),
                      {"y"});
  for (double label : {-1, 2}) {
    const Tensors inputs = {tensor({1, 2}, {0, 0}), tensor({1}, {label}, GE_INT32)};
    EXPECT_TRUE(contains(Runner(loss.get()).error(inputs), "out of range"));
  }
  Graph row = select(load_path(case_path("strided_slices")), {"strided_slice_3"});
  const Tensors inputs = {random_tensor({2, 3, 4}, 1), tensor({}, {2}, GE_INT32)};
  EXPECT_TRUE(contains(Runner(row.get()).error(inputs), "node 'strided_slice_3'"));
}

TEST_F(TensorFlow, SelectsOnlyTheInputsAndStateThatAreNeeded) {
  Graph graph = load_path(case_path("mlp_training"));
  const std::string before = text_of(graph.get());
  Graph hidden = select(graph, {"hidden:0"});
  EXPECT_EQ(input_names(hidden), Names{"x"});
  EXPECT_FALSE(contains(text_of(hidden.get()), "Assign"));
  EXPECT_EQ(input_names(select(graph, {}, {}, {"init"})), Names{});
  EXPECT_EQ(input_names(select(graph, {}, {{"y:0", nullptr}}, {"step"})), (Names{"y:0", "x"}));
  EXPECT_EQ(input_names(select(graph, {"x"}, {{"y", nullptr}})), (Names{"y", "x"}));
  EXPECT_EQ(text_of(graph.get()), before);
}

TEST_F(TensorFlow, SelectsAwayAWholeV1Loop) {
  Graph part = select(load_path(case_path("doubling_loop")), {"a"});
  EXPECT_EQ(ge_graph_node_count(part.get()), 2);
}

TEST_F(TensorFlow, FeedsOneOutputOfANodeThatStillRuns) {
  const Bytes graph = placeholder("x", {2}) +
                      node("halves", "Unpack", {"x"}, attr("num", int_field(3, 2))) +
                      node("y", "Sub", {"halves", "halves:1"});
  const Tensor ten = tensor({}, {10});
  Graph part = select(load(graph), {"y", "halves:0"}, {{"halves", ten.get()}});
  ASSERT_EQ(input_names(part), (Names{"halves", "x"}));
  Tensors outputs = Runner(part.get()).run({ten, tensor({2}, {1, 2})});
  EXPECT_TRUE(near(outputs.at(0), tensor({}, {8})));
  EXPECT_TRUE(near(outputs.at(1), ten));
}

TEST_F(TensorFlow, NamesAWrongFeedFetchOrTarget) {
  Graph graph = load_path(case_path("mlp_training"));
  EXPECT_TRUE(refused(select(graph, {"loss:1"}), "no value 'loss:1' to fetch"));
  EXPECT_TRUE(refused(select(graph, {"step"}), "may be a target"));
  EXPECT_TRUE(refused(select(graph, {}, {}, {"stop"}), "no node 'stop' to run"));
  EXPECT_TRUE(refused(select(graph, {}, {{"z", nullptr}}), "no value 'z' to feed"));
  EXPECT_TRUE(refused(select(graph, {}, {{"hidden", nullptr}}), "needs a tensor"));
  EXPECT_TRUE(refused(select(graph, {}, {{"x", nullptr}, {"x:0", nullptr}}), "fed twice"));
}

}  // namespace
