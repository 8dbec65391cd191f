// A graph split between a delegate and a native engine: subgraphs, borders, releases and
// forwarding.
#include <ge/testing.h>

#include <map>
#include <optional>
#include <set>

#include "scratch.h"

namespace {

using Indices = std::vector<int>;
using IndexSet = std::set<int>;

struct Operation {
  const GeOp *op;
  Indices inputs, outputs;  // of tensors
};

Operation unpack(int x, int first, int second) {
  return {&ge_op_TfUnpack, {x}, {first, second}};
}

Operation add(int a, int b, int sum) {
  return {&ge_op_Add, {a, b}, {sum}};
}

Operation mul(int a, int b, int product) {
  return {&ge_op_Mul, {a, b}, {product}};
}

enum Delegate { kInHostMemory, kInOwnMemory, kOnOwnStream };

// Tensor k is the value "tk", and operation k is the node "nk".
class Partition : public testing::TestWithParam<std::tuple<bool, Delegate>> {
 protected:
  static bool optimises() {
    return std::get<bool>(GetParam());
  }
  static Delegate kind() {
    return std::get<Delegate>(GetParam());
  }
  static FakeEngine delegate(const char *ops = "TfUnpack,Add") {
    FakeEngine engine = FakeEngine("delegate").claims(ops).forwards();
    if (kind() != kInHostMemory) engine.own_memory();
    if (kind() == kOnOwnStream) engine.own_stream();
    return engine;
  }
  static std::string named(char letter, int index) {
    return letter + std::to_string(index);
  }

  GeValue *value(int tensor) const {
    return ge_graph_find_value(graph.get(), named('t', tensor).c_str());
  }

  void define(const std::map<int, Dims> &inputs, const std::vector<Operation> &list,
              const Indices &outputs) {
    GeBlock *root = ge_graph_root(graph.get());
    for (const auto &[tensor, dims] : inputs) {
      GeNode *data = ge_block_add_node(root, named('t', tensor).c_str(), &ge_op_Data);
      ge_node_set_attr(data, ge_attr_sizes("shape", dims.data(), static_cast<int>(dims.size())));
    }
    for (const Operation &operation : list) {
      GeNode *node = ge_block_add_node(root, named('n', operations.size()).c_str(), operation.op);
      int input = 0, output = 0;
      ge_node_grow_outputs(node, static_cast<int>(operation.outputs.size()));
      for (int tensor : operation.inputs) ge_node_set_input(node, input++, value(tensor));
      for (int tensor : operation.outputs) {
        ge_value_add_name(ge_node_output(node, output++), named('t', tensor).c_str());
      }
      operations.push_back(operation);
    }
    GeNode *results = ge_block_add_node(root, "results", &ge_op_NetOutput);
    for (int tensor : outputs) {
      ge_node_set_input(results, ge_node_first_free_input(results), value(tensor));
    }
  }

  Runner &open(const FakeEngine &engine = delegate()) {
    env.install(FakeEngine("native").forwards()).install(engine).set_seed(kind() == kOnOwnStream);
    return session.emplace(graph.get(),
                           Options{optimises() ? "disable_passes=" : "disable_passes=all"}, env);
  }

  GeNode *compiled(size_t operation) const {
    return ge_graph_find_node(session->compiled(), named('n', operation).c_str());
  }

  // The operations of each subgraph that the engine is given.
  std::vector<IndexSet> subgraphs_of(const char *engine) const {
    std::map<int, IndexSet> by_subgraph;
    for (size_t i = 0; i < operations.size(); i++) {
      if (engine_name_of(session->compiled(), named('n', i).c_str()) != engine) continue;
      by_subgraph[ge_node_subgraph(compiled(i))].insert(static_cast<int>(i));
    }
    std::vector<IndexSet> subgraphs;
    subgraphs.reserve(by_subgraph.size());
    for (const auto &[number, members] : by_subgraph) subgraphs.push_back(members);
    return subgraphs;
  }

  static Names names_of(const GPtrArray *values) {
    Names names;
    for (guint i = 0; i < values->len; i++) {
      names.emplace_back(ge_value_name(static_cast<GeValue *>(values->pdata[i])));
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  // Two inputs are unpacked, their halves added, and the two sums multiplied.
  void define_halves(const std::vector<Operation> &more = {}, int output = 8) {
    std::vector<Operation> list = {unpack(0, 1, 2), unpack(3, 4, 5), add(1, 4, 6), add(2, 5, 7),
                                   mul(6, 7, 8)};
    list.insert(list.end(), more.begin(), more.end());
    define({{0, {2, -1, 1}}, {3, {2, -1, 1}}}, list, {output});
  }

  // The one Mul lies in the middle of the left branch, and the right branch passes it by.
  void define_two_branches() {
    define({{0, {2, 2, 2, 1}}, {1, {2, 2, 1}}},
           {unpack(0, 2, 10), add(1, 2, 3), unpack(3, 4, 5), mul(4, 5, 6), unpack(6, 7, 8),
            add(7, 8, 9), unpack(10, 11, 12), add(11, 12, 13), unpack(13, 14, 15), add(14, 15, 16),
            add(9, 16, 17)},
           {17});
  }

  void expect_two_branches() {
    Tensors y = session->run(
        {tensor({2, 2, 2, 1}, {3, 1, 0.5, -1, 4, -1, -2, 5}), tensor({2, 2, 1}, {0, 1, 1.5, 3})});
    EXPECT_TRUE(near(y[0], tensor({1}, {16}), 0));
    y = session->run(
        {tensor({2, 2, 2, 1}, {4, 1, 1.5, -2, 2, 0, -2, 3}), tensor({2, 2, 1}, {0, 2, 1.5, 3})});
    EXPECT_TRUE(near(y[0], tensor({1}, {18}), 0));
  }

  // Tensor 12 must be (factor * x + factor) * (x + 1). The Mul that makes it is the last reader of
  // tensor 10, which so must outlive two delegated subgraphs. The last Add has an input to take.
  void expect_forwarding(const std::vector<Operation> &list, const Indices &outputs,
                         double factor) {
    define({{0, {3}}, {1, {3}}, {2, {3}}}, list, outputs);
    Tensors inputs = {tensor({3}, {3, 4, 5}), tensor({3}, {1, 1, 1}), tensor({3}, {2, 2, 2})};
    open();
    for (int run = 0; run < 2; run++) {
      EXPECT_EQ(numbers_of(session->run(inputs)[0]),
                (Numbers{16 * factor, 25 * factor, 36 * factor}));
    }
    EXPECT_EQ(numbers_of(inputs[0]), (Numbers{3, 4, 5}));
    EXPECT_EQ(subgraphs_of("delegate").size(), 2U);
    for (size_t i = 0; i < list.size(); i++) expect_no_reader_after_forwarding(compiled(i));
    if (kind() != kOnOwnStream) {
      EXPECT_GE(ge_node_forwarded_input(compiled(list.size() - 2)), 0);
    }
  }

  static void expect_no_reader_after_forwarding(const GeNode *node) {
    int port = node ? ge_node_forwarded_input(node) : -1;
    for (const GeNode *later = node; port >= 0 && (later = ge_node_next(later));) {
      for (int i = 0; i < ge_node_input_count(later); i++) {
        EXPECT_NE(ge_node_input(later, i), ge_node_input(node, port)) << ge_node_name(later);
      }
    }
  }

  FakeEnv env;
  std::shared_ptr<GeGraph> graph{ge_graph_new("g"), ge_graph_free};
  std::vector<Operation> operations;
  std::optional<Runner> session;
  Tensor halves = tensor({2, 2, 1}, {1.1, 2.2, 3.3, 4.4});
};

TEST_P(Partition, DelegatesAWholeGraphForAnyShape) {
  define_halves();
  open(delegate("TfUnpack,Add,Mul"));
  EXPECT_TRUE(near(session->run({halves, halves})[0], tensor({2, 1}, {14.52, 38.72}), 1e-6));
  Tensor longer = tensor({2, 3, 1}, {2, 2, 3, 3, 4, 4});
  EXPECT_TRUE(near(session->run({longer, longer})[0], tensor({3, 1}, {24, 32, 48}), 0));
  EXPECT_EQ(env.calls(GE_CALL_COMPILE), Names{"delegate: compile n0,n1,n2,n3,n4"});
}

TEST_P(Partition, ReleasesEachTensorAfterItsLastReader) {
  define_halves();
  ASSERT_EQ(open(delegate("TfUnpack,Add,Mul")).build_error(), "");
  std::map<int, std::string> releases;
  for (size_t i = 0; i < operations.size(); i++) {
    int port = 0;
    for (int tensor : operations[i].inputs) {
      const GeNode *last = ge_value_released_after(ge_node_input(compiled(i), port++));
      if (last) releases[tensor] = ge_node_name(last);
    }
  }
  std::map<int, std::string> expected = {{1, "n2"}, {2, "n3"}, {4, "n2"},
                                         {5, "n3"}, {6, "n4"}, {7, "n4"}};
  // The caller's tensors are only borrowed, but their uploads are released.
  if (kind() != kInHostMemory) expected.insert({{0, "n0"}, {3, "n1"}});
  EXPECT_EQ(releases, expected);
}

TEST_P(Partition, KeepsOnlyWhatALaterSubgraphOfTheEngineReads) {
  define_halves({add(6, 8, 9)}, 9);
  EXPECT_TRUE(near(open().run({halves, halves})[0], tensor({2, 1}, {16.72, 43.12}), 1e-6));
  g_autoptr(GPtrArray) subgraphs = ge_graph_subgraphs(session->compiled());
  ASSERT_EQ(subgraphs->len, 3U);
  const auto *first = static_cast<GeSubgraph *>(subgraphs->pdata[0]);
  EXPECT_EQ(names_of(first->outputs), (Names{"t6", "t7"}));
  EXPECT_EQ(names_of(first->kept), Names{"t6"});
  // Up go the two inputs and tensor 8. Down come tensors 6, 7 and 9.
  size_t copies = kind() == kInHostMemory ? 0 : 3;
  EXPECT_EQ(env.calls(GE_CALL_UPLOAD).size(), copies);
  EXPECT_EQ(env.calls(GE_CALL_DOWNLOAD).size(), copies);
}

TEST_P(Partition, LeavesTheLastNodeToTheNativeEngine) {
  define_halves();
  EXPECT_TRUE(near(open().run({halves, halves})[0], tensor({2, 1}, {14.52, 38.72}), 1e-6));
  EXPECT_EQ(subgraphs_of("delegate"), (std::vector<IndexSet>{{0, 1, 2, 3}}));
  EXPECT_EQ(subgraphs_of("native"), std::vector<IndexSet>{{4}});
}

TEST_P(Partition, MakesTwoMaximalSubgraphsAroundANativeNode) {
  define_two_branches();
  open();
  expect_two_branches();
  EXPECT_EQ(subgraphs_of("delegate"), (std::vector<IndexSet>{{0, 1, 2, 6, 7, 8, 9}, {4, 5, 10}}));
  EXPECT_EQ(subgraphs_of("native"), std::vector<IndexSet>{{3}});
}

TEST_P(Partition, KeepsOnlyTheLargestSubgraphs) {
  define_two_branches();
  open(delegate().max_subgraphs(1));
  expect_two_branches();
  EXPECT_EQ(subgraphs_of("delegate"), (std::vector<IndexSet>{{0, 1, 2, 6, 7, 8, 9}}));
}

TEST_P(Partition, GivesUpShortSubgraphs) {
  define_two_branches();
  open(delegate().subgraph_nodes(4));
  expect_two_branches();
  EXPECT_EQ(subgraphs_of("delegate"), (std::vector<IndexSet>{{0, 1, 2, 6, 7, 8, 9}}));
}

TEST_P(Partition, SplitsLongSubgraphs) {
  define_two_branches();
  open(delegate().subgraph_nodes(0, 4));
  expect_two_branches();
  EXPECT_EQ(subgraphs_of("delegate"), (std::vector<IndexSet>{{0, 1, 2, 6}, {7, 8, 9}, {4, 5, 10}}));
}

TEST_P(Partition, ForwardsNoTensorThatALaterSubgraphReadsTwice) {
  expect_forwarding(
      {add(0, 1, 3), add(0, 1, 10), mul(3, 2, 4), add(10, 4, 11), add(11, 10, 7), mul(10, 7, 12)},
      {12}, 4);
}

TEST_P(Partition, ReleasesNoInputOfASubgraphThatAnotherReads) {
  expect_forwarding({add(0, 1, 3), add(0, 1, 10), add(10, 1, 15), add(10, 1, 16), mul(3, 2, 4),
                     add(10, 4, 11), add(10, 11, 7), mul(10, 7, 12)},
                    {12, 15, 16}, 4);
}

TEST_P(Partition, ForwardsNoInputThatASubgraphReadsOnceAndAnotherAgain) {
  expect_forwarding(
      {add(0, 1, 3), add(0, 1, 10), mul(3, 2, 4), add(10, 4, 11), add(11, 4, 7), mul(10, 7, 12)},
      {12}, 5);
}

TEST_P(Partition, WarnsOfDeclaredShapesAndUsesTheInferredOnes) {
  define({{0, {2, 2, 3}}}, {unpack(0, 1, 2), add(1, 2, 3), mul(3, 3, 4), add(4, 4, 5)}, {5});
  const std::map<int, GeType> declared = {{1, {GE_FLOAT32, 1, {1}}},
                                          {2, {GE_FLOAT32, 2, {2, 3}}},
                                          {3, {GE_FLOAT32, 3, {4, 5, 6}}},
                                          {4, {GE_FLOAT32, 2, {-1, 4}}},
                                          {5, {GE_FLOAT32, GE_RANK_UNKNOWN}}};
  for (const auto &[tensor, type] : declared) ge_value_set_type(value(tensor), &type);
  EXPECT_EQ(dims_of(open().run({random_tensor({2, 2, 3}, 1)})[0]), (Dims{2, 3}));
  Names warnings = session->warnings();
  ASSERT_EQ(warnings.size(), 3U);
  EXPECT_TRUE(contains(warnings[0], "'n0'"));
  EXPECT_TRUE(contains(warnings[0], "output 0 is declared as float32[1], but is float32[2,3]"));
  EXPECT_TRUE(contains(warnings[1], "declared as float32[4,5,6], but is float32[2,3]"));
  EXPECT_TRUE(contains(warnings[2], "declared as float32[?,4], but is float32[2,3]"));
  g_autofree char *unknown = ge_type_to_text(&declared.at(5), nullptr);
  EXPECT_STREQ(unknown, "float32[...]");
}

TEST_P(Partition, NamesAnOpThatIsNotRegistered) {
  Scratch scratch;
  std::string path = scratch.write("g.json", R"({"format": "geflow-graph", "version": 1, "nodes": [
      {"name": "x", "op": "Data"}, {"name": "y", "op": "Unheard", "inputs": ["x"]}]})");
  env.install(delegate("Unheard"));
  GError *error = nullptr;
  EXPECT_FALSE(ge_graph_load(env, path.c_str(), &error));
  EXPECT_TRUE(contains(message_of(error), "there is no op 'Unheard'"));
  env.install_op({"Unheard"});
  g_autoptr(GeGraph) loaded = ge_graph_load(env, path.c_str(), nullptr);
  EXPECT_TRUE(near(env.session(loaded).run({halves})[0], halves, 0));
}

TEST_P(Partition, NamesAWrongCountOfOutputs) {
  define({{0, {2, 2, 1}}}, {{&ge_op_Identity, {0}, {1}}}, {1});
  ge_node_grow_outputs(ge_value_node(value(1)), 2);
  EXPECT_TRUE(contains(open().error({halves}), "has no output 1"));
}

TEST_P(Partition, NamesAMissingAttribute) {
  define({{0, {2, 2, 1}}}, {{&ge_op_Cast, {0}, {1}}}, {1});
  EXPECT_TRUE(contains(open().build_error(), "attribute 'to' is missing"));
}

TEST_P(Partition, NamesAnEngineThatClaimsWhatItCannotRun) {
  static GeEngine greedy = {GE_ENGINE_VERSION, "greedy"};
  greedy.refuse = [](void *, const GeNode *) -> const char * { return nullptr; };
  greedy.compile = [](void *, const GeNode *const *nodes, int count, GeKernel *kernels, GError **) {
    for (int i = 0; i < count; i++) {
      if (ge_node_op(nodes[i]) == &ge_op_Mul) continue;
      kernels[i].run = [](const GeTask *, GError **) { return true; };
    }
    return true;
  };
  define({{0, {2, 2, 1}}}, {unpack(0, 1, 2), mul(1, 2, 3)}, {3});
  std::string error = open(FakeEngine(greedy).fake_launch()).build_error();
  EXPECT_TRUE(contains(error, "'n1'"));
  EXPECT_TRUE(contains(error, "engine 'greedy' claimed it but gave no kernel"));
}

std::string name_of(const testing::TestParamInfo<Partition::ParamType> &way) {
  const Names kinds = {"InHostMemory", "InOwnMemory", "OnOwnStream"};
  return (std::get<bool>(way.param) ? "Optimised" : "Plain") + kinds[std::get<Delegate>(way.param)];
}

INSTANTIATE_TEST_SUITE_P(
    , Partition,
    testing::Combine(testing::Bool(), testing::Values(kInHostMemory, kInOwnMemory, kOnOwnStream)),
    name_of);

}  // namespace
