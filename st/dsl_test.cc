// The notation, in both languages.
#include "dsl_examples.h"
#include "graph_support.h"

namespace {

class Dsl : public testing::TestWithParam<const Examples *> {};
INSTANTIATE_TEST_SUITE_P(, Dsl, testing::Values(shim_examples(), &examples),
                         [](const auto &info) { return info.index ? "Cxx" : "C"; });

TEST_P(Dsl, WiresADenseLayer) {
  g_autoptr(GeGraph) g = GetParam()->dense_layer();
  EXPECT_EQ(text_of(g), R"(graph g:
  x = Data() {shape=[8,4]}
  mm = MatMul(x, w) {transpose_b=true}
  w = Data() {shape=[2,4]}
  b = Data() {shape=[2]}
  add = Add(mm, b)
  y = Relu(add)
  out = NetOutput(y)
)");
}

TEST_P(Dsl, SpellsEveryItem) {
  g_autoptr(GeGraph) g = GetParam()->every_item();
  EXPECT_EQ(error_of(ge_graph_check_edits, g), "");
  EXPECT_EQ(text_of(g), R"text(graph g:
  x = Data() {dtype=float64, shape=[n,4]}
  parts = Split(x) {axis=1}
  t = Transpose(parts:1) {perm=[1,0]}
  s = Data() {shape=[]}
  leak = LeakyRelu(s) {alpha=0.5}
  one = Const() {value=float32[](1.5)}
  row = Const() {value=int64[3](1,2,3)}
  full = Const() {value=float32[2,1](7,7)}
  none = Const() {value=int8[0]()}
  mark = NoOp() after(t) info{by="me", cost=2.5}
  out = NetOutput(t, leak) {names=["a","b"]}
  open = ?() {scales=[1,0.5]} info{any_of="(Neg)"}
)text");
}

TEST_P(Dsl, FillsABlock) {
  g_autoptr(GeGraph) g = GetParam()->with_a_block();
  EXPECT_EQ(ge_node_parent(node(g, "neg")), ge_node_block(node(g, "y"), "body"));
  EXPECT_TRUE(near(Runner(g, kPlain).run({tensor({1, 2}, {1, -2})})[0], tensor({1, 2}, {-1, 2})));
}

TEST_P(Dsl, ThePlainApiBuildsTheSame) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("batch"), 4)))->NODE("y", OP_CFG(Relu)));
  }
  g_autoptr(GeGraph) plain = GetParam()->plain_relu();
  EXPECT_EQ(text_of(plain), text_of(g));
}

TEST_P(Dsl, ARuleKeepsTheNumbers) {
  g_autoptr(GeGraph) g = GetParam()->dense_layer();
  Tensors inputs = {random_tensor({8, 4}, 1), random_tensor({2, 4}, 2), random_tensor({2}, 3)};
  Tensor before = Runner(g, kPlain).run(inputs)[0];
  EXPECT_EQ(ge_rewrite(g, GetParam()->fuse_dense), 1);
  EXPECT_TRUE(near(Runner(g).run(inputs)[0], before));
}

TEST_P(Dsl, ReplacesWithAValueOrByAFunction) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(3)))->NODE("same", OP_CFG(Identity)));
    CHAIN(NODE("y", OP_CFG(Mul, INPUTS("same", "k")))->NODE("out", OP_CFG(NetOutput)));
    CHAIN(NODE("k", OP_CFG(Const, VALUES(2))));
  }
  DEF_GRAPH(want) {
    CHAIN(NODE("x", OP_CFG(Data))
              ->NODE("y", OP_CFG(Add, INPUTS("x")))
              ->NODE("out", OP_CFG(NetOutput)));
  }
  EXPECT_EQ(ge_rewrite(g, GetParam()->drop_copy), 1);
  EXPECT_EQ(ge_rewrite(g, GetParam()->double_by_adding), 1);
  EXPECT_GRAPH_EQ(g, want);
}

TEST_P(Dsl, ASessionRefusesAMistakeWithItsFileAndLine) {
  g_autoptr(GeGraph) g = GetParam()->miswired();
  EXPECT_TRUE(contains(Runner(g).error(), "dsl_examples.h:" + std::to_string(LINE_OF_MISTAKE) +
                                              ": node 'y': input 0 is already connected"));
}

TEST(FuseDense, FusesWithBiasOnEitherSide) {
  DEF_GRAPH(want) {
    CHAIN(NODE("x", OP_CFG(Data))
              ->NODE("y", OP_CFG(Dense, ATTR("transpose_b", true), ATTR("act", "relu")))
              ->NODE("out", OP_CFG(NetOutput)));
    CHAIN(NODE("w", OP_CFG(Data))->NODE("y"));
    CHAIN(NODE("b", OP_CFG(Data))->NODE("y"));
  }
  for (int port : {0, 1}) {
    g_autoptr(GeGraph) g = shim_dense_layer(port);
    EXPECT_EQ(ge_rewrite(g, fuse_dense), 1);
    EXPECT_GRAPH_EQ(g, want);
  }
}

#define EXPECT_MISTAKE(links, message)                         \
  {                                                            \
    g_autoptr(GeGraph) g = plain_relu();                       \
    EDIT_GRAPH(g) links;                                       \
    EXPECT_TRUE(contains(fault_of(g), G_STRLOC ": " message)); \
  }

TEST(DslMistakes, EachHasItsPlace) {
  EXPECT_MISTAKE(CHAIN(NODE("y", OP_CFG(Abs))), "node 'y': is already defined, as Relu");
  EXPECT_MISTAKE(CHAIN(NODE("y")->NODE("z")), "node 'z' (no op): is used but never defined");
  EXPECT_MISTAKE(CHAIN(NODE("x")->NODE("y")), "node 'y': has no input 1");
  EXPECT_MISTAKE(CHAIN(NODE("y")->EDGE(1, 0)->NODE("z")), "node 'y': has no output 1");
  EXPECT_MISTAKE(CHAIN(NODE("y")->EDGE(-1, 0)->NODE("z")), "node 'y': has no output -1");
  EXPECT_MISTAKE(CHAIN(NODE("y")->EDGE(0, -2)->NODE("z")), "node 'z': has no input -2");
  EXPECT_MISTAKE(CHAIN(NODE("y")->NODE("z", OP_CFG(Add))), "node 'z' (Add): input 1");
  EXPECT_MISTAKE(CHAIN(NODE("z", OP_CFG(Abs, INPUTS("z")))), "node 'z' (Abs): is on a cycle");
  EXPECT_MISTAKE(CHAIN(NODE("z", OP_CFG(NoOp, SHAPE(1)))), "node 'z': NoOp has no attribute");
  EXPECT_MISTAKE(CHAIN(NODE("k", OP_CFG(Const, SHAPE(3), VALUES(1, 2)))), "node 'k': its shape");
  EXPECT_MISTAKE(CHAIN(NODE("k", OP_CFG(Const, SHAPE(-1), VALUES(1)))), "node 'k': a tensor");
  EXPECT_MISTAKE(CHAIN(NODE(nullptr)), "a node needs a name");
  EXPECT_MISTAKE(SUBGRAPH("y", "body") FAIL(), "no node 'y' with a block 'body'");
}

std::string without_spaces(const char *path) {
  g_autofree char *contents = nullptr;
  EXPECT_TRUE(g_file_get_contents(path, &contents, nullptr, nullptr)) << path;
  std::string text = contents ? contents : "";
  text.erase(std::remove_if(text.begin(), text.end(), isspace), text.end());
  return text;
}

TEST(DslPage, ShowsOnlyCodeThatIsCompiledHere) {
  std::string page = without_spaces(GE_TEST_DATA "/../docs/dsl.md");
  std::string source = without_spaces(GE_TEST_DATA "/dsl_examples.h");
  const std::string opening = "```c";
  int blocks = 0;
  for (size_t at = 0; (at = page.find(opening, at)) != std::string::npos; blocks++) {
    at += opening.size();
    EXPECT_TRUE(contains(source, page.substr(at, page.find("```", at) - at)));
  }
  EXPECT_GT(blocks, 0);
}

}  // namespace
