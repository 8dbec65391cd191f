#include <sys/stat.h>

#include "onnx_writer.h"

using namespace onnx;

namespace {

using Graph = std::shared_ptr<GeGraph>;

class Onnx : public testing::Test {
 protected:
  Graph load_path(const std::string &path) {
    GError *failure = nullptr;
    Graph graph(ge_graph_load(env.get(), path.c_str(), &failure), ge_graph_free);
    EXPECT_EQ(!graph, failure != nullptr);
    code = failure ? failure->code : 0;
    message = message_of(failure);
    return graph;
  }

  Graph load(const Bytes &file) {
    return load_path(scratch.write("model.onnx", file));
  }

  std::string error_of(const Bytes &file) {
    EXPECT_FALSE(load(file));
    EXPECT_TRUE(contains(message, scratch.path("model.onnx") + ": "));
    return message;
  }

  Tensor run(const Bytes &file, const Tensors &inputs = {}) {
    Graph graph = load(file);
    EXPECT_EQ(message, "");
    return graph ? Runner(graph.get()).run(inputs)[0] : nullptr;
  }

  Tensor load_tensor(const Bytes &file, char **name = nullptr) {
    GError *failure = nullptr;
    Tensor result = own(ge_tensor_load(scratch.write("input.pb", file).c_str(), name, &failure));
    message = message_of(failure);
    return result;
  }

  Scratch scratch;
  std::shared_ptr<GeEnv> env{ge_env_new_default(), ge_env_unref};
  std::string message;
  int code = 0;
};

// From x to y.
Bytes unary(const std::string &op, const Bytes &more = "", int opset = 21) {
  return model(input("x") + node(op, {"x"}, {"y"}, more) + output("y"), opset);
}

Bytes with_weight(const Bytes &contents) {
  return model(initializer("w", kFloat, {2}, contents) + output("w"));
}

Bytes rich_model() {
  return model(input("x", kFloat, symbol("n") + dim(2)) +
               initializer("w", kFloat, {2, 2}, raw({1.F, 2.F, 3.F, 4.F})) +
               initializer("s", kInt64, {1}, field(7, varint(-1))) +
               node("Gemm", {"x", "w"}, {"g"},
                    named("gemm") + float_attr("alpha", 2) + int_attr("transB", 1)) +
               node("Transpose", {"g"}, {"t"}, ints_attr("perm", {1, 0})) +
               node("Constant", {}, {"c"},
                    tensor_attr("value", tensor_proto("", kFloat, {}, float_field(4, 9)))) +
               node("Max", {"t", "c", "c"}, {"m"}) + node("Reshape", {"m", "s"}, {"y"}) +
               output("y"));
}

const char *op_of(const Graph &graph, const char *value) {
  return ge_node_op(ge_value_node(ge_graph_find_value(graph.get(), value)))->name;
}

// Graphs

TEST_F(Onnx, RunsAModel) {
  EXPECT_TRUE(near(run(rich_model(), {tensor({1, 2}, {1, 1})}), tensor({2}, {9, 14})));
}

TEST_F(Onnx, InputsKeepTheirOrderNamesAndShapes) {
  Graph graph =
      load(model(input("b", kInt64, symbol("n") + dim(3) + dim(-1) + field(1, "") + symbol("?")) +
                 input("a", kBool, "") + input("c") + output("c") + output("a")));
  ASSERT_TRUE(graph) << message;
  g_autoptr(GPtrArray) inputs = ge_graph_inputs(graph.get());
  ASSERT_EQ(inputs->len, 3U);
  auto data = [&](int i) { return static_cast<GeNode *>(inputs->pdata[i]); };
  GeType type = ge_data_type(data(0));
  EXPECT_STREQ(ge_node_name(data(0)), "b");
  EXPECT_EQ(type.dtype, GE_INT64);
  EXPECT_EQ(Dims(type.dims, type.dims + type.rank),
            (Dims{ge_size_symbol(ge_graph_sizes(graph.get()), "n"), 3, -1, -1, -1}));
  EXPECT_EQ(ge_data_type(data(1)).rank, 0);
  EXPECT_FALSE(ge_node_has_attr(data(2), "shape"));
  g_auto(GStrv) outputs = ge_graph_output_names(graph.get());
  EXPECT_EQ(Names(outputs, outputs + g_strv_length(outputs)), (Names{"c", "a"}));
}

TEST_F(Onnx, AnInitializerThatIsAnInputIsADefaultFromIrVersion4) {
  Bytes graph =
      input("w", kFloat, dim(1)) + initializer("w", kFloat, {1}, raw({5.F})) + output("w");
  EXPECT_STREQ(op_of(load(model(graph, 9, 3)), "w"), "Const");
  EXPECT_TRUE(near(run(model(graph, 9, 4)), tensor({1}, {5})));
  EXPECT_TRUE(near(run(model(graph, 9, 4), {tensor({1}, {6})}), tensor({1}, {6})));
}

TEST_F(Onnx, NodesMayComeInAnyOrderUnderAnyName) {
  Bytes file = model(node("Neg", {"b"}, {"y"}, named("x")) + node("Abs", {"a"}, {"b"}, named("x")) +
                     node("Neg", {"x"}, {"a"}) + input("x") + output("y"));
  EXPECT_TRUE(near(run(file, {tensor({1}, {2})}), tensor({1}, {-2})));
  Graph graph = load(file);
  EXPECT_STREQ(ge_node_op(ge_graph_find_node(graph.get(), "x"))->name, "Data");
  EXPECT_STREQ(ge_node_op(ge_graph_find_node(graph.get(), "a"))->name, "Neg");
  EXPECT_STREQ(op_of(graph, "b"), "Abs");
}

TEST_F(Onnx, NamesThatAreNotTextStayDistinctAndPrintable) {
  std::string nul("a\0b", 3);
  Graph graph = load(model(input("a\xff") + input("a\xfe") +
                           node("Sub", {"a\xff", "a\xfe"}, {nul}) + output(nul)));
  ASSERT_TRUE(graph) << message;
  EXPECT_STREQ(op_of(graph, "a\\x00b"), "Sub");
  EXPECT_TRUE(contains(error_of(unary("Bad\xc3", named("\xff%s"))), "Bad\\xc3: '\\xff%s'"));
}

TEST_F(Onnx, ReportsFaultyWiring) {
  Bytes ends = input("x") + output("y");
  EXPECT_TRUE(contains(error_of(model(ends + node("Neg", {"q"}, {"y"}))),
                       "node 'y' reads 'q', which nothing defines"));
  EXPECT_TRUE(contains(error_of(model(ends + node("Neg", {"x"}, {"x"}))), "'x' is defined twice"));
  EXPECT_TRUE(contains(
      error_of(model(ends + node("Neg", {"a"}, {"y"}) + node("Neg", {"y"}, {"a"}))), "cycle"));
  EXPECT_TRUE(contains(error_of(model(input("x"))), "no outputs"));
  EXPECT_TRUE(contains(error_of(unary("Add")), "'y'"));
}

TEST_F(Onnx, LoadsALongChainOfNodesWithOneName) {
  enum { kCount = 50000 };
  Bytes graph = input("0") + output(std::to_string(kCount));
  for (int i = 0; i < kCount; i++) {
    graph += node("Relu", {std::to_string(i)}, {std::to_string(i + 1)}, named("same"));
  }
  Graph loaded = load(model(graph));
  ASSERT_TRUE(loaded) << message;
  EXPECT_EQ(ge_graph_node_count(loaded.get()), kCount + 2);
}

// Ops that differ from ours

TEST_F(Onnx, ConstantInEachForm) {
  auto constant = [&](const Bytes &attr) {
    return run(model(node("Constant", {}, {"y"}, attr) + output("y")));
  };
  EXPECT_TRUE(near(constant(float_attr("value_float", 1.5)), tensor({}, {1.5})));
  EXPECT_TRUE(near(constant(int_attr("value_int", -3)), tensor({}, {-3}, GE_INT64)));
  EXPECT_TRUE(near(constant(attribute("value_int", 2, "")), tensor({}, {0}, GE_INT64)));
  EXPECT_TRUE(near(constant(ints_attr("value_ints", {1, 2})), tensor({2}, {1, 2}, GE_INT64)));
  EXPECT_TRUE(near(constant(ints_attr("value_ints", {})), tensor({0}, {}, GE_INT64)));
  EXPECT_TRUE(near(constant(attribute("value_floats", 6, field(7, bytes_of({1.F, 2.F})))),
                   tensor({2}, {1, 2})));
}

TEST_F(Onnx, MinMaxAndMeanTakeAnyNumberOfInputs) {
  Tensors inputs = {tensor({2}, {1, 8}, GE_FLOAT64), tensor({2}, {5, 4}, GE_FLOAT64),
                    tensor({}, {3}, GE_FLOAT64)};
  auto apply = [&](const char *op, const Names &names) {
    return numbers_of(run(model(input("a", kDouble) + input("b", kDouble) + input("c", kDouble) +
                                node(op, names, {"y"}) + output("y")),
                          inputs));
  };
  EXPECT_EQ(apply("Min", {"a"}), (Numbers{1, 8}));
  EXPECT_EQ(apply("Min", {"a", "b", "c"}), (Numbers{1, 3}));
  EXPECT_EQ(apply("Max", {"c", "c", "a", "b"}), (Numbers{5, 8}));
  EXPECT_EQ(apply("Mean", {"a", "b", "c"}), (Numbers{3, 5}));
}

TEST_F(Onnx, SoftmaxSpansLaterAxesBeforeOpset13) {
  Tensor zeros = tensor({1, 2, 2}, {0, 0, 0, 0});
  EXPECT_EQ(numbers_of(run(unary("Softmax", "", 12), {zeros})), Numbers(4, 0.25));
  EXPECT_EQ(numbers_of(run(unary("Softmax", "", 13), {zeros})), Numbers(4, 0.5));
}

TEST_F(Onnx, AttributesThatLaterBecameInputs) {
  Tensor x = tensor({3}, {-2, 0, 2});
  EXPECT_EQ(
      numbers_of(run(unary("Pad", ints_attr("pads", {1, 0}) + float_attr("value", 7), 10), {x})),
      (Numbers{7, -2, 0, 2}));
  EXPECT_EQ(numbers_of(run(unary("Clip", float_attr("min", -1), 10), {x})), (Numbers{-1, 0, 2}));
  EXPECT_EQ(
      numbers_of(
          run(unary("Slice", ints_attr("starts", {INT64_MIN}) + ints_attr("ends", {INT64_MAX}), 9),
              {x})),
      (Numbers{-2, 0, 2}));
}

TEST_F(Onnx, AttributesPickTheOp) {
  EXPECT_STREQ(op_of(load(unary("Gelu")), "y"), "Gelu");
  EXPECT_STREQ(op_of(load(unary("Gelu", string_attr("approximate", "tanh"))), "y"), "GeluTanh");
  EXPECT_STREQ(op_of(load(unary("Swish", float_attr("alpha", 1), 24)), "y"), "Silu");
  EXPECT_TRUE(contains(error_of(unary("Swish", float_attr("alpha", 2), 24)), "Swish (alpha"));
  EXPECT_TRUE(near(
      run(unary("Cast", int_attr("to", kInt32) + int_attr("saturate", 1)), {tensor({1}, {2.5})}),
      tensor({1}, {2}, GE_INT32)));
}

TEST_F(Onnx, DropoutIsTheIdentityUnlessItTrains) {
  auto dropout = [](bool training, const char *fetched) {
    return model(input("x") + node("Dropout", {"x", "", "t"}, {"y", "mask"}) +
                 node("Constant", {}, {"t"},
                      tensor_attr("value", tensor_proto("", kBool, {}, raw({training})))) +
                 output(fetched));
  };
  EXPECT_STREQ(op_of(load(dropout(false, "y")), "y"), "Identity");
  EXPECT_TRUE(contains(error_of(dropout(true, "y")), "Dropout (training mode): 'y'"));
  EXPECT_TRUE(contains(error_of(dropout(false, "mask")), "Dropout (output 1): 'y'"));
}

TEST_F(Onnx, BatchNormalizationIsForInference) {
  auto norm = [](const Names &outputs, const Bytes &attrs, int opset) {
    return model(
        input("x") + node("BatchNormalization", Names(5, "x"), outputs, attrs) + output("y"),
        opset);
  };
  EXPECT_TRUE(load(norm({"y"}, float_attr("momentum", 0.5) + int_attr("spatial", 1), 7)))
      << message;
  EXPECT_TRUE(contains(error_of(norm({"y"}, int_attr("spatial", 0), 7)), "spatial"));
  EXPECT_TRUE(contains(error_of(norm({"y", "m", "v"}, "", 9)), "training mode"));
  EXPECT_TRUE(contains(error_of(norm({"y"}, int_attr("training_mode", 1), 15)), "training mode"));
}

TEST_F(Onnx, AnOutputThatWeDoNotComputeMattersOnlyIfRead) {
  Bytes pool = input("x") + node("MaxPool", {"x"}, {"y", "indices"},
                                 ints_attr("kernel_shape", {2}) + int_attr("storage_order", 1));
  EXPECT_TRUE(load(model(pool + output("y")))) << message;
  EXPECT_TRUE(contains(error_of(model(pool + output("indices"))), "MaxPool (output 1)"));
}

TEST_F(Onnx, SplitHasAsManyOutputsAsItNames) {
  Bytes file = model(input("x") + node("Split", {"x"}, {"a", "", "c"}, int_attr("num_outputs", 3)) +
                     output("c"));
  EXPECT_EQ(numbers_of(run(file, {tensor({5}, {1, 2, 3, 4, 5})})), Numbers{5});
}

// What we lack

TEST_F(Onnx, ListsAllThatIsUnsupportedAtOnce) {
  Bytes graph = input("x") + input("words", kString) +
                initializer("tiny", kFloat8, {1}, raw({'\0'})) +
                initializer("unread", kString, {1}, field(6, "a")) + node("Neg", {"tiny"}, {"n"}) +
                node("Mine", {"x"}, {"m"}, domain("local")) +
                node("Theirs", {"m"}, {"t"}, domain("com.example")) +
                node("Relu", {"t"}, {"y"}, int_attr("colour", 1)) + output("y");
  for (std::string name : {"a", "b", "c", "d", "e"}) graph += node("Frob", {"x"}, {name});
  EXPECT_EQ(error_of(model(graph) + field(25, field(1, "Mine") + field(10, "local"))),
            scratch.path("model.onnx") +
                ": the model needs what is not supported:\n"
                "  Frob: 'a', 'b', 'c' and 2 more\n"
                "  Relu (attribute 'colour'): 'y'\n"
                "  com.example.Theirs: 't'\n"
                "  local.Mine (a local function): 'm'\n"
                "  string tensors: 'words'\n"
                "  tensors of 8-bit floats or narrower types: 'tiny'");
  EXPECT_EQ(code, GE_ERROR_UNSUPPORTED);
}

TEST_F(Onnx, OurOwnOpsAreNotReachable) {
  for (std::string op :
       {"Data", "Dense", "Chain", "Copy", "Silu", "Clamp", "Rem", "Pack", "While", "Fail",
        "Variable", "Assign", "ApplyAdam", "Enqueue", "Send", "Carry", "MoveAxis"}) {
    EXPECT_TRUE(contains(error_of(unary(op)), "\n  " + op + ": 'y'"));
  }
}

TEST_F(Onnx, AnotherDomainIsLookedUpInTheEnvironment) {
  static GeOp negate = ge_op_Neg;
  negate.name = "com.example.Negate";
  ASSERT_TRUE(ge_env_add_op(env.get(), &negate, nullptr));
  EXPECT_STREQ(op_of(load(unary("Negate", domain("com.example"))), "y"), negate.name);
  EXPECT_STREQ(op_of(load(unary("Neg", domain("ai.onnx"))), "y"), "Neg");
  EXPECT_TRUE(contains(error_of(unary("Neg", domain("com.example"))), "com.example.Neg:"));
}

TEST_F(Onnx, RefusesOnlyTheOldOpsThatMeantSomethingElse) {
  EXPECT_TRUE(load(unary("Relu", "", 6))) << message;
  EXPECT_TRUE(contains(error_of(unary("Dropout", "", 6)), "Dropout (before opset 7)"));
  EXPECT_TRUE(contains(error_of(unary("Add", int_attr("broadcast", 1), 6)), "'broadcast'"));
}

TEST_F(Onnx, RefusesHighRanks) {
  EXPECT_TRUE(
      contains(error_of(model(initializer("w", kFloat, Dims(9, 1), raw({1.F})) + output("w"))),
               "more than 8 axes: 'w'"));
}

// Tensors

TEST_F(Onnx, ReadsEachEncodingOfElements) {
  auto holds = [&](Type type, const Bytes &contents, GeDtype dtype, const Numbers &numbers) {
    EXPECT_TRUE(
        near(load_tensor(tensor_proto("", type, {2}, contents)), tensor({2}, numbers, dtype), 0))
        << type << message;
  };
  holds(kFloat, raw({1.F, -2.F}), GE_FLOAT32, {1, -2});
  holds(kFloat, field(4, bytes_of({1.F, -2.F})), GE_FLOAT32, {1, -2});
  holds(kFloat, field(4, bytes_of({1.F})) + float_field(4, -2), GE_FLOAT32, {1, -2});
  holds(kDouble, field(10, bytes_of({0.1, -2.0})), GE_FLOAT64, {0.1, -2});
  holds(kDouble, "\x51" + bytes_of({0.1}) + "\x51" + bytes_of({-2.0}), GE_FLOAT64, {0.1, -2});
  holds(kFloat16, field(5, varint(0x3c00) + varint(0xc000)), GE_FLOAT16, {1, -2});
  holds(kBfloat16, field(5, varint(0x3f80) + varint(0xc000)), GE_BFLOAT16, {1, -2});
  Bytes signs = int_field(5, 1) + int_field(5, -2), large = field(5, varint(1) + varint(200));
  holds(kInt8, signs, GE_INT8, {1, -2});
  holds(kInt16, signs, GE_INT16, {1, -2});
  holds(kInt32, signs, GE_INT32, {1, -2});
  holds(kUint8, large, GE_UINT8, {1, 200});
  holds(kUint16, large, GE_UINT16, {1, 200});
  holds(kBool, field(5, varint(0) + varint(256)), GE_BOOL, {0, 1});
  holds(kInt64, field(7, varint(1) + varint(-(1LL << 40))), GE_INT64, {1, -0x1p40});
  holds(kUint32, field(11, varint(1) + varint(1U << 31)), GE_UINT32, {1, 0x1p31});
  holds(kUint64, field(11, varint(1) + varint(1ULL << 60)), GE_UINT64, {1, 0x1p60});
}

TEST_F(Onnx, ATensorFileGivesItsNameAndAlignedElements) {
  g_autofree char *name = nullptr;
  Tensor loaded = load_tensor(tensor_proto("abc", kDouble, {1}, raw({1.0})), &name);
  EXPECT_STREQ(name, "abc");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(ge_tensor_data(loaded.get())) % 8, 0U);
  EXPECT_EQ(dims_of(load_tensor(tensor_proto("", kFloat, {3, 0}, ""))), (Dims{3, 0}));
}

TEST_F(Onnx, RefusesFaultyTensors) {
  auto error = [&](const Bytes &file) { return load_tensor(file) ? "" : message; };
  EXPECT_TRUE(contains(error(""), "input.pb: the file is empty"));
  EXPECT_TRUE(contains(error("some words"), "not an ONNX tensor: it looks like text"));
  EXPECT_TRUE(contains(error(rich_model()), "not an ONNX tensor"));
  EXPECT_TRUE(contains(error(tensor_proto("", kString, {1}, field(6, "a"))), "string tensors"));
  EXPECT_TRUE(contains(error(tensor_proto("", kFloat, {-1}, "")), "axis of size -1"));
  EXPECT_TRUE(contains(error(tensor_proto("w", kFloat, {3}, raw({1.F}))),
                       "tensor 'w': float32[3] needs 12 bytes, but has 4"));
  EXPECT_TRUE(contains(error(tensor_proto("", kInt64, {1LL << 40, 1LL << 40}, int_field(7, 1))),
                       "elements, but has 1"));
  Bytes whole = tensor_proto("w", kFloat, {2}, raw({1.F, 2.F}));
  for (size_t size = 0; size < whole.size(); size++) EXPECT_NE(error(whole.substr(0, size)), "");
}

TEST_F(Onnx, ReadsExternalDataFromOneMapping) {
  scratch.write("data/weights", "?" + bytes_of({1.F, 2.F, 3.F, 4.F}));
  Bytes file = model(initializer("a", kFloat, {2}, external("data/weights", "1", "8")) +
                     initializer("b", kFloat, {2}, external("data/weights", "9")) +
                     node("Add", {"a", "b"}, {"y"}) + output("y"));
  EXPECT_TRUE(near(run(file), tensor({2}, {4, 6})));
  Graph graph = load(file);
  auto data = [&](const char *name) {
    return static_cast<char *>(
        ge_tensor_data(ge_value_tensor(ge_graph_find_value(graph.get(), name))));
  };
  EXPECT_EQ(data("b"), data("a") + 8);
}

TEST_F(Onnx, FollowsTheLinksOfAModelCache) {
  scratch.write("blobs/1", with_weight(external("model.data")));
  scratch.write("blobs/2", bytes_of({1.F, 2.F}));
  std::filesystem::create_directory(scratch.path("snapshot"));
  std::filesystem::create_symlink("../blobs/1", scratch.path("snapshot/model.onnx"));
  std::filesystem::create_symlink("../blobs/2", scratch.path("snapshot/model.data"));
  EXPECT_TRUE(load_path(scratch.path("snapshot/model.onnx"))) << message;
}

TEST_F(Onnx, ExternalDataStaysInTheFolder) {
  std::string outside = scratch.write("outside", bytes_of({1.F, 2.F}));
  for (const std::string &location : Names{outside, "../outside", "./../outside"}) {
    EXPECT_FALSE(load_path(scratch.write("inner/model.onnx", with_weight(external(location)))));
    EXPECT_TRUE(contains(message, "inside the model's folder"));
  }
}

TEST_F(Onnx, RefusesFaultyExternalData) {
  auto error = [&](const Bytes &contents) { return error_of(with_weight(contents)); };
  scratch.write("short", bytes_of({1.F}));
  scratch.write("pointer", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_TRUE(contains(error(external("gone")), "tensor 'w': external data 'gone': cannot read"));
  EXPECT_TRUE(contains(error(external("short")), "too short: it has 4 bytes"));
  EXPECT_TRUE(contains(error(external("short", "9223372036854775807")), "too short"));
  EXPECT_TRUE(contains(error(external("short", "-4")), "'-4' is not a number of bytes"));
  EXPECT_TRUE(contains(error(external("short", "0", "4")), "needs 8 bytes, but has 4"));
  EXPECT_TRUE(contains(error(external("pointer", "4096")), "Git LFS"));
}

// Files that are not models

TEST_F(Onnx, SaysWhyAPathCannotBeRead) {
  EXPECT_FALSE(load_path(scratch.path("gone.onnx")));
  EXPECT_TRUE(contains(message, "gone.onnx: cannot read the file: No such file"));
  EXPECT_EQ(code, GE_ERROR_FILE);
  EXPECT_FALSE(load_path(scratch.path("")));
  EXPECT_TRUE(contains(message, "a folder"));
  ASSERT_EQ(mkfifo(scratch.path("pipe").c_str(), 0600), 0);
  EXPECT_FALSE(load_path(scratch.path("pipe")));
  EXPECT_TRUE(contains(message, "a pipe"));
}

TEST_F(Onnx, SaysWhatAnotherFileLooksLike) {
  EXPECT_TRUE(contains(error_of(""), "the file is empty"));
  EXPECT_TRUE(contains(error_of("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"));
  EXPECT_TRUE(contains(error_of("PK\3\4archive/data.pkl"), "PyTorch checkpoint"));
  EXPECT_TRUE(contains(error_of("\n<!DOCTYPE html><html>"), "HTML"));
  EXPECT_TRUE(contains(error_of("Entry not found"), "not an ONNX model: it looks like text"));
  EXPECT_TRUE(contains(error_of(Bytes(100, '\0')), "not an ONNX model"));
  EXPECT_TRUE(contains(error_of(tensor_proto("x", kFloat, {1}, raw({1.F}))), "not an ONNX model"));
  EXPECT_EQ(code, GE_ERROR_FORMAT);
}

TEST_F(Onnx, SaysThatAFileIsTruncatedWhereverItEnds) {
  Bytes whole = rich_model();
  for (size_t size = 1; size < whole.size(); size++) {
    EXPECT_TRUE(contains(error_of(whole.substr(0, size)), "truncated")) << size;
  }
}

TEST_F(Onnx, SurvivesDamageToAnyByte) {
  Bytes whole = rich_model();
  for (size_t at = 0; at < whole.size(); at++) {
    for (int flip : {0x01, 0x02, 0x08, 0x80, 0xff}) {
      Bytes damaged = whole;
      damaged[at] = static_cast<char>(damaged[at] ^ flip);
      load(damaged);
      EXPECT_TRUE(g_utf8_validate(message.c_str(), -1, nullptr));
    }
  }
}

}  // namespace
