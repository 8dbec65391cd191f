#include <sys/resource.h>

#include <cmath>
#include <csignal>

#include "scratch.h"

namespace {

using Graph = std::shared_ptr<GeGraph>;

class Json : public testing::Test {
 protected:
  Graph load(const std::string &name = "net.json") {
    GError *error = nullptr;
    Graph graph(ge_graph_load(env.get(), scratch.path(name).c_str(), &error), ge_graph_free);
    EXPECT_EQ(!graph, error != nullptr);
    message = message_of(error);
    return graph;
  }

  Graph parse(const std::string &text) {
    scratch.write("net.json", text);
    return load();
  }

  std::string error_of(const std::string &text) {
    EXPECT_FALSE(parse(text));
    EXPECT_TRUE(contains(message, "net.json: "));
    return message;
  }

  bool save(const GeGraph *graph, const std::string &name = "net.json") {
    GError *error = nullptr;
    bool saved = ge_graph_save_json(graph, scratch.path(name).c_str(), &error);
    message = message_of(error);
    return saved;
  }

  // Also checks that the copy prints the same, and saves to the same text.
  Graph round_trip(const GeGraph *graph) {
    EXPECT_TRUE(save(graph)) << message;
    std::string first = scratch.read("net.json");
    Graph copy = load();
    if (!copy) throw std::runtime_error(message);
    EXPECT_EQ(text_of(copy.get()), text_of(graph));
    EXPECT_TRUE(save(copy.get())) << message;
    EXPECT_EQ(scratch.read("net.json"), first);
    return copy;
  }

  std::string weights_file() const {
    for (const std::string &name : scratch.names()) {
      if (g_str_has_suffix(name.c_str(), ".safetensors")) return name;
    }
    return "";
  }

  Scratch scratch;
  std::shared_ptr<GeEnv> env{ge_env_new_default(), ge_env_unref};
  std::string message;
};

std::string with_nodes(const std::string &nodes, const std::string &more = "") {
  return R"({"format": "geflow-graph", "version": 1, )" + more + R"("nodes": [)" + nodes + "]}";
}

std::string with_constant(const std::string &value) {
  return with_nodes(R"({"name": "w", "op": "Const", "attrs": {"value": )" + value + "}}");
}

Graph holding(const Tensor &value) {
  DEF_GRAPH(graph) {
    CHAIN(NODE("w", OP_CFG(Const, ATTR("value", value.get()))));
  }
  return {g_steal_pointer(&graph), ge_graph_free};
}

Tensor held_by(const Graph &graph, const char *name = "w") {
  return graph ? own(ge_tensor_ref(ge_value_tensor(ge_graph_find_value(graph.get(), name))))
               : nullptr;
}

const char kByHand[] = R"({
  "format": "geflow-graph", "version": 1,
  "nodes": [
    {"name": "y", "op": "LeakyRelu", "inputs": ["sum"], "attrs": {"alpha": 0.5}},
    {"name": "x", "op": "Data", "attrs": {"shape": ["batch", 4]}},
    {"name": "half", "op": "Split", "inputs": ["x"], "attrs": {"axis": 1}, "outputs": 2},
    {"name": "b", "op": "Const", "attrs": {"value": {"values": [1, -1e1]}}},
    {"name": "sum", "op": "Add", "inputs": ["half:1", "b"]}
  ]
})";

TEST_F(Json, RunsAFileWrittenByHand) {
  std::string from_windows = "\xef\xbb\xbf";
  for (char c : std::string(kByHand)) from_windows += c == '\n' ? "\r\n" : std::string(1, c);
  for (const std::string &text : {std::string(kByHand), from_windows}) {
    Graph graph = parse(text);
    ASSERT_TRUE(graph) << message;
    EXPECT_TRUE(
        near(Runner(graph.get()).run({tensor({1, 4}, {1, 2, 3, 4})})[0], tensor({1, 2}, {4, -3})));
  }
}

TEST_F(Json, WritesALinePerNode) {
  DEF_GRAPH(net) {
    CHAIN(
        NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), 2)))->NODE("y", OP_CFG(Elu, ATTR("alpha", 0.1))));
  }
  ASSERT_TRUE(save(net)) << message;
  EXPECT_EQ(scratch.read("net.json"), R"({
  "format": "geflow-graph",
  "version": 1,
  "name": "net",
  "sizes": [
    { "symbol": "n" }
  ],
  "nodes": [
    { "name": "x", "op": "Data", "attrs": { "shape": [ "n", 2 ] } },
    { "name": "y", "op": "Elu", "inputs": [ "x" ], "attrs": { "alpha": 0.1 } }
  ]
}
)");
}

TEST_F(Json, KeepsOrderNamesEdgesAndBlocks) {
  DEF_GRAPH(net) {
    CHAIN(NODE("late \"é\"\n", OP_CFG(Clip)));
    CHAIN(NODE("x", OP_CFG(Data))
              ->NODE("s", OP_CFG(Split, OUTPUT_COUNT(3)))
              ->EDGE(1, 0)
              ->NODE("late \"é\"\n"));
    CHAIN(NODE("s:1", OP_CFG(Const, VALUES(6)))->EDGE(0, 2)->NODE("late \"é\"\n"));
    CHAIN(NODE("wait", OP_CFG(NoOp))->CTRL_EDGE()->NODE("s"));
    CHAIN(NODE("x")->NODE("chain", OP_CFG(Chain)));
    SUBGRAPH("chain", "body") {
      CHAIN(NODE("p", OP_CFG(Data))->NODE("r", OP_CFG(Relu))->NODE("results", OP_CFG(NetOutput)));
    }
  }
  GeValue *part = ge_node_output(ge_graph_find_node(net, "s"), 1);
  ge_value_add_name(part, "x");
  ge_value_add_name(part, "alias");

  Graph copy = round_trip(net);
  GeNode *clip = ge_block_first(ge_graph_root(copy.get())),
         *split = ge_graph_find_node(copy.get(), "s");
  EXPECT_EQ(ge_node_input(clip, 0), ge_node_output(split, 1));
  EXPECT_EQ(ge_node_input(clip, 1), nullptr);
  EXPECT_STREQ(ge_node_name(ge_value_node(ge_node_input(clip, 2))), "s:1");
  EXPECT_STREQ(ge_node_name(ge_value_node(ge_node_input(split, 0))), "x");
  EXPECT_EQ(ge_graph_find_value(copy.get(), "alias"), ge_node_output(split, 1));
  EXPECT_EQ(ge_node_output_count(split), 3);
  EXPECT_STREQ(ge_node_name(ge_node_control_input(split, 0)), "wait");
  EXPECT_STREQ(ge_node_name(ge_block_owner(ge_node_parent(ge_graph_find_node(copy.get(), "r")))),
               "chain");
}

TEST_F(Json, KeepsInfoOfEveryKindToTheBit) {
  const int64_t ints[] = {INT64_MIN, INT64_MAX, 0}, sizes[] = {-1, 7};
  const double floats[] = {
      0.1,      -0.0,      1 / 3.0, 5e-324, 1.7976931348623157e308, 1e21, 123456789012345678.0,
      INFINITY, -INFINITY, NAN,     -NAN,   std::nan("5")};
  const char *strings[] = {"", "inf", "a\\/\t"};
  Tensor small = tensor({}, {1}), large = random_tensor({100}, 1);
  const GeAttr items[] = {ge_attr_bool("bool", true),
                          ge_attr_int("int", 1),
                          ge_attr_dtype("dtype", GE_UINT8),
                          ge_attr_float("float", 1),
                          ge_attr_string("string", "1"),
                          ge_attr_tensor("small", small.get()),
                          ge_attr_tensor("large", large.get()),
                          ge_attr_ints("ints", ints, 3),
                          ge_attr_ints("none", nullptr, 0),
                          ge_attr_sizes("sizes", sizes, 2),
                          ge_attr_floats("floats", floats, G_N_ELEMENTS(floats)),
                          ge_attr_strings("strings", strings, 3)};
  Graph graph = holding(small);
  for (const GeAttr &item : items) ge_node_set_info(ge_graph_find_node(graph.get(), "w"), item);

  Graph copy = round_trip(graph.get());
  for (const GeAttr &item : items) {
    EXPECT_TRUE(ge_attr_equal(ge_node_info(ge_graph_find_node(copy.get(), "w"), item.name), &item))
        << item.name;
  }
}

TEST_F(Json, KeepsTensorsOfEveryTypeToTheBit) {
  for (int dtype = 0; dtype < GE_DTYPE_COUNT; dtype++) {
    for (const Dims &dims : {Dims{}, Dims{2, 0}, Dims{8, 8}, Dims{5, 13}}) {
      Tensor want = random_tensor(dims, 1, 0, 2, static_cast<GeDtype>(dtype));
      auto *bytes = static_cast<uint8_t *>(ge_tensor_data(want.get()));
      // Any bits will do but for a bool. The first ones, all set, make a NaN or an extreme.
      for (size_t i = 0; dtype != GE_BOOL && i < ge_tensor_bytes(want.get()); i++) {
        bytes[i] = i < 8 ? 0xff : static_cast<uint8_t>(i * i * 37 + i / 3);
      }
      Tensor got = held_by(round_trip(holding(want).get()));
      EXPECT_TRUE(ge_tensor_equal(got.get(), want.get())) << dtype;
      EXPECT_EQ(weights_file().empty(), ge_tensor_count(want.get()) <= 64);
    }
  }
}

TEST_F(Json, KeepsSizeExpressionsInLinearSpace) {
  DEF_GRAPH(net) {
    CHAIN(NODE("x", OP_CFG(Data)));
  }
  GeSizes *sizes = ge_graph_sizes(net);
  GeSize late = ge_size_late_symbol(sizes, "count"), size = ge_size_symbol(sizes, nullptr);
  for (int i = 0; i < 100; i++) size = ge_size_div(sizes, size, ge_size_max(sizes, size, late));
  ge_node_set_info(ge_graph_find_node(net, "x"), ge_attr_sizes("deep", &size, 1));
  ASSERT_TRUE(save(net)) << message;
  std::string text = scratch.read("net.json");
  EXPECT_LT(text.size(), 20000U);

  Graph copy = load();
  ASSERT_TRUE(copy) << message;
  GeSize loaded = ge_node_info(ge_graph_find_node(copy.get(), "x"), "deep")->ints[0];
  EXPECT_TRUE(ge_size_is_late(ge_graph_sizes(copy.get()), loaded));
  ASSERT_TRUE(save(copy.get()));
  EXPECT_EQ(scratch.read("net.json"), text);
}

TEST_F(Json, KeepsWhatCompilingFoundOut) {
  DEF_GRAPH(net) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), SYMBOL("m"), 4)))
              ->NODE("t", OP_CFG(Transpose))
              ->NODE("e", OP_CFG(Exp))
              ->NODE("y", OP_CFG(Relu)));
    CHAIN(NODE("x")->NODE("shape", OP_CFG(Shape)));
  }
  Runner runner(net);
  runner.run({random_tensor({2, 3, 4}, 1)});
  round_trip(runner.compiled());
  for (const char *key : {"\"engine\"", "\"storage\"", "\"mul\""}) {
    EXPECT_TRUE(contains(scratch.read("net.json"), key));
  }
}

// Weights

TEST_F(Json, StoresASharedTensorOnce) {
  Tensor value = random_tensor({100}, 1);
  DEF_GRAPH(net) {
    CHAIN(NODE("a", OP_CFG(Const, ATTR("value", value.get()))));
    CHAIN(NODE("b", OP_CFG(Const, ATTR("value", value.get()))));
  }
  Graph copy = round_trip(net);
  EXPECT_EQ(held_by(copy, "a"), held_by(copy, "b"));
}

TEST_F(Json, SavingOverALiveGraphReplacesItsWeights) {
  Tensor first = random_tensor({5000}, 1), second = random_tensor({5000}, 2);
  Graph live = round_trip(holding(first).get());
  ASSERT_TRUE(save(holding(second).get()));
  EXPECT_EQ(scratch.names().size(), 2U);
  EXPECT_TRUE(near(held_by(live), first, 0));
  EXPECT_TRUE(near(held_by(load()), second, 0));
}

TEST_F(Json, SavingOverACopyLeavesTheOriginalItsWeights) {
  ASSERT_TRUE(save(holding(random_tensor({100}, 1)).get()));
  scratch.write("copy.json", scratch.read("net.json"));
  ASSERT_TRUE(save(holding(random_tensor({100}, 2)).get(), "copy.json"));
  EXPECT_TRUE(load()) << message;
}

TEST_F(Json, AFullDiskLeavesTheEarlierSave) {
  Tensor first = random_tensor({100}, 1);
  ASSERT_TRUE(save(holding(first).get()));
  std::set<std::string> names = scratch.names();
  Graph long_weights = holding(random_tensor({5000}, 2)),
        long_text = holding(random_tensor({100}, 3));
  ge_node_set_info(ge_graph_find_node(long_text.get(), "w"),
                   ge_attr_string("note", std::string(5000, 'a').c_str()));

  for (const Graph &graph : {long_weights, long_text}) {
    rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    rlimit tight = {4096, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    bool saved = save(graph.get());
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_FALSE(saved);
    EXPECT_TRUE(contains(message, "cannot write the file"));
    EXPECT_EQ(scratch.names(), names);
    EXPECT_TRUE(near(held_by(load()), first, 0));
  }
}

TEST_F(Json, RefusesMissingOrShortWeights) {
  ASSERT_TRUE(save(holding(random_tensor({65}, 1, 0, 9, GE_UINT8)).get()));
  std::string name = weights_file(), whole = scratch.read(name);
  for (size_t size = 0; size < whole.size(); size++) {
    scratch.write(name, whole.substr(0, size));
    EXPECT_FALSE(load());
    EXPECT_TRUE(contains(message, "weights '" + name + "': "));
  }
  std::filesystem::remove(scratch.path(name));
  EXPECT_FALSE(load());
  EXPECT_TRUE(contains(message, "No such file"));
  EXPECT_TRUE(
      contains(error_of(with_nodes("", R"("weights": "../w", )")), "inside the model's folder"));
  EXPECT_TRUE(contains(error_of(with_constant(R"({"weight": "w"})")), "no tensor 'w'"));
}

// Mistakes

TEST_F(Json, RefusesOtherFilesAndVersions) {
  EXPECT_TRUE(contains(error_of(""), "the file is empty"));
  EXPECT_TRUE(contains(error_of("\xff\xfe{"), "UTF-16"));
  EXPECT_TRUE(contains(error_of(R"({"model_type": "bert"})"), "not a JSON graph"));
  EXPECT_TRUE(contains(error_of(R"({"format": "geflow-graph", "version": 2, "new": 1})"),
                       "version 2 and needs a newer geflow"));
  EXPECT_TRUE(contains(error_of("{\n  \"é\" 1}"), "line 2, column 7"));
  EXPECT_TRUE(contains(error_of("{\"\xe9\": 1}"), "line 1, column 3: the text is not UTF-8"));
  EXPECT_TRUE(contains(error_of(with_nodes("") + "{}"), "line 1"));
  EXPECT_TRUE(contains(error_of(with_nodes(std::string(100000, '['))), "too deep"));
}

TEST_F(Json, NamesTheNodeAndTheMistake) {
  auto error = [&](const std::string &rest) {
    return error_of(with_nodes(R"({"name": "x", "op": "Data"}, {"name": "y", )" + rest + "}"));
  };
  EXPECT_TRUE(contains(error(R"("op": "Relu", "input": ["x"])"), "node 'y': unknown key 'input'"));
  EXPECT_TRUE(contains(error(R"("inputs": ["x"])"), "node 'y': the key 'op' is missing"));
  EXPECT_TRUE(contains(error(R"("op": "Frob")"), "node 'y': there is no op 'Frob'"));
  EXPECT_TRUE(contains(error(R"("op": "Relu", "inputs": "x")"), "expected a list, not \"x\""));
  EXPECT_TRUE(contains(error(R"("op": "Relu", "inputs": ["z"])"), "no node or value 'z'"));
  EXPECT_TRUE(contains(error(R"("op": "Relu", "inputs": [["x", 1]])"), "'x' has no output 1"));
  EXPECT_TRUE(contains(error(R"("op": "Relu", "inputs": ["y"])"), "cycle"));
  EXPECT_TRUE(contains(error(R"("op": "Relu", "outputs": 2)"), "too many for Relu"));
  EXPECT_TRUE(contains(error(R"("op": "Relu", "blocks": {"body": []})"), "no block 'body'"));
  EXPECT_TRUE(contains(error(R"("op": "Relu", "engine": "abacus")"), "no engine 'abacus'"));
  EXPECT_TRUE(contains(error(R"("op": "Data", "attrs": {"colour": "red"})"), "colour"));
  EXPECT_TRUE(contains(error(R"("op": "Data", "attrs": {"dtype": "float"})"),
                       "attribute 'dtype': expected an element type"));
  EXPECT_TRUE(contains(error(R"("op": "Data", "attrs": {"shape": [1.5]})"), "not 1.5"));
  EXPECT_TRUE(contains(error(R"("op": "Data", "attrs": {"shape": [{"size": 0}]})"), "not 0"));
  EXPECT_TRUE(contains(error(R"("op": "Data", "info": {"note": 1})"), "info 'note': expected"));
  EXPECT_TRUE(contains(error(R"("op": "Data"}, {"name": "y", "op": "Data")"), "name is taken"));
  EXPECT_TRUE(contains(error_of(with_nodes("{}")), "item 0 of the nodes"));
  EXPECT_TRUE(
      contains(error_of(with_nodes("", R"("sizes": [{"add": [1]}], )")), "row 0 of 'sizes'"));
}

TEST_F(Json, RefusesNumbersThatDoNotFit) {
  auto error = [&](const std::string &dtype, const std::string &number) {
    return error_of(with_constant(R"({"dtype": ")" + dtype + R"(", "values": [)" + number + "]}"));
  };
  EXPECT_TRUE(contains(error("int8", "128"), "fits int8, not 128"));
  EXPECT_TRUE(contains(error("uint64", "-1"), "fits uint64"));
  EXPECT_TRUE(contains(error("int64", "9223372036854775808"), "fits int64"));
  EXPECT_TRUE(contains(error("float32", "1e39"), "fits float32"));
  EXPECT_TRUE(contains(error("float32", "\"1,5\""), "fits float32"));
  EXPECT_TRUE(contains(error("float64", "100000000000000000000000"), "fits float64"));
  EXPECT_TRUE(contains(error("bool", "2"), "true or false"));
  EXPECT_TRUE(
      contains(error_of(with_constant(R"({"shape": [3], "values": [1]})")), "needs 3 values"));
  EXPECT_EQ(
      numbers_of(held_by(parse(with_constant(R"({"dtype": "int32", "values": [2.0, -1e3]})")))),
      (Numbers{2, -1000}));
}

TEST_F(Json, RefusesToSaveWhatItCouldNotLoad) {
  Graph graph = holding(tensor({}, {1}));
  ge_node_rename(ge_graph_find_node(graph.get(), "w"), "\xff");
  EXPECT_FALSE(save(graph.get()));
  EXPECT_TRUE(contains(message, "not UTF-8"));
  EXPECT_TRUE(scratch.names().empty());
}

TEST_F(Json, SaysThatAFileIsTruncatedWhereverItEnds) {
  std::string whole = kByHand;
  for (size_t size = 1; size < whole.size(); size++) {
    EXPECT_TRUE(contains(error_of(whole.substr(0, size)), "truncated")) << size;
  }
}

}  // namespace
