// The IR, through the plain API.
#include <functional>
#include <utility>

#include "graph_support.h"

namespace {

// x -> a -> b, with no NetOutput.
GeGraph *new_line() {
  DEF_GRAPH(line) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))->NODE("a", OP_CFG(Neg))->NODE("b", OP_CFG(Relu)));
  }
  return g_steal_pointer(&line);
}

Names order_of(const GeBlock *block) {
  Names names;
  GE_FOR_EACH_NODE(each, block) names.emplace_back(ge_node_name(each));
  return names;
}

class Graph : public testing::Test {
 protected:
  ~Graph() override {
    ge_graph_free(g);
  }
  GeNode *add(const char *name, const GeOp *op) {
    return ge_block_add_node(root, name, op);
  }

  GeGraph *g = new_line();
  GeBlock *root = ge_graph_root(g);
  GeNode *x = node(g, "x"), *a = node(g, "a"), *b = node(g, "b");
};

// What the verifier says of a new line after an edit.
std::string fault_after(const std::function<void(GeGraph *)> &edit) {
  g_autoptr(GeGraph) g = new_line();
  edit(g);
  return fault_of(g);
}

#define EXPECT_FAULT(edit, message) \
  EXPECT_TRUE(contains(fault_after([&](GeGraph *g) { edit; }), message))

TEST_F(Graph, KeepsReadersInStepWithEdges) {
  EXPECT_EQ(ge_value_only_reader(value(g, "a")), b);
  GeNode *sum = add("sum", &ge_op_Sum);
  for (int port = 0; port < 40; port++) ge_node_set_input(sum, port, value(g, "a"));
  ge_node_set_input(sum, 3, value(g, "x"));
  ge_node_remove_input(sum, 0);
  EXPECT_EQ(ge_node_input_count(sum), 39);
  EXPECT_EQ(ge_node_input(sum, 2), value(g, "x"));
  int readers = 0;
  for (const GeUse *use = ge_value_uses(value(g, "a")); use; use = use->next, readers++) {
    EXPECT_EQ(ge_node_input(use->node, use->port), value(g, "a"));
  }
  EXPECT_EQ(readers, 39);
  ge_node_set_input(sum, 7, nullptr);
  EXPECT_EQ(ge_node_first_free_input(sum), 7);
}

TEST_F(Graph, InsertsOnAnEdgeByReplacingTheValue) {
  ge_value_add_name(value(g, "a"), "hidden");
  GeNode *copy = add("copy", &ge_op_Copy);
  ge_node_set_input(copy, 0, value(g, "a"));
  ge_value_replace(value(g, "a"), value(g, "copy"));
  EXPECT_EQ(ge_node_input(b, 0), value(g, "copy"));
  EXPECT_EQ(ge_node_input(copy, 0), value(g, "a"));
  EXPECT_EQ(value(g, "hidden"), value(g, "copy"));
  EXPECT_EQ(error_of(ge_graph_sort, g), "");
  EXPECT_EQ(order_of(root), (Names{"x", "a", "copy", "b"}));
}

TEST_F(Graph, RemovingANodeFreesItsNamesAndEdges) {
  ge_value_add_name(value(g, "a"), "hidden");
  ge_node_add_control_input(b, a);
  ge_node_remove(a);
  EXPECT_EQ(ge_node_parent(a), nullptr);
  EXPECT_EQ(value(g, "hidden"), nullptr);
  EXPECT_EQ(ge_value_uses(value(g, "x")), nullptr);
  EXPECT_FALSE(ge_node_has_control_edges(b));
  EXPECT_TRUE(contains(fault_of(g), "node 'b' (Relu): input 0 ('x') is not connected"));
}

TEST_F(Graph, PruningStopsAtWhatIsNeeded) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("effect", OP_CFG(Effect))->NODE("tail", OP_CFG(Abs)));
  }
  ge_node_prune(a);
  EXPECT_EQ(ge_graph_node_count(g), 5);
  ge_node_prune(b);
  ge_node_prune(node(g, "tail"));
  EXPECT_EQ(order_of(root), (Names{"x", "effect"}));
}

TEST_F(Graph, NamesNodesAndValues) {
  EXPECT_STREQ(ge_node_name(add(nullptr, &ge_op_NoOp)), "NoOp");
  EXPECT_STREQ(ge_node_name(ge_block_add_node_like(root, "a", &ge_op_NoOp)), "a_1");
  GeNode *split = add("split", &ge_op_Split);
  ge_node_grow_outputs(split, 2);
  ge_node_rename(split, "halves");
  GeValue *second = ge_node_output(split, 1);
  EXPECT_STREQ(ge_value_name(second), "halves:1");
  EXPECT_EQ(value(g, "halves:1"), second);
  ge_value_add_name(second, "right");
  ge_value_add_name(second, "odd");
  EXPECT_STREQ(ge_value_name(second), "right");
  EXPECT_EQ(value(g, "odd"), second);
  EXPECT_EQ(error_of(ge_graph_check_edits, g), "");
}

TEST_F(Graph, LookUpsOfNothingGiveNull) {
  for (const char *name : {"nobody", "a:1", "a:-1", "a:", "", static_cast<const char *>(nullptr)}) {
    EXPECT_EQ(value(g, name), nullptr);
    EXPECT_EQ(node(g, name), nullptr);
  }
  for (int index : {-1, 1}) {
    EXPECT_EQ(ge_node_input(a, index), nullptr);
    EXPECT_EQ(ge_node_output(a, index), nullptr);
    EXPECT_EQ(ge_node_control_input(a, index), nullptr);
    EXPECT_EQ(ge_node_control_output(a, index), nullptr);
    EXPECT_EQ(ge_node_info_at(a, index), nullptr);
    EXPECT_EQ(ge_value_name_at(value(g, "a"), index), nullptr);
  }
}

TEST_F(Graph, ControlEdgesOrderNodes) {
  GeNode *first = add("first", &ge_op_NoOp);
  ge_node_add_control_input(a, first);
  ge_node_add_control_input(a, first);
  EXPECT_EQ(ge_node_control_input_count(a), 1);
  EXPECT_EQ(ge_node_control_output(first, 0), a);
  EXPECT_EQ(error_of(ge_graph_sort, g), "");
  EXPECT_EQ(order_of(root), (Names{"x", "first", "a", "b"}));
  ge_node_remove_control_input(a, first);
  EXPECT_FALSE(ge_node_has_control_edges(first));
}

TEST_F(Graph, TheSchemaSettlesKindsAndDefaults) {
  GeNode *dense = add("dense", &ge_op_Dense);
  EXPECT_STREQ(ge_node_attr(dense, "act")->s, "none");
  EXPECT_FALSE(ge_node_has_attr(dense, "act"));
  EXPECT_EQ(ge_node_attr(dense, "colour")->kind, GE_ATTR_NONE);
  ge_node_set_attr(dense, ge_attr_int("transpose_b", 1));
  ge_node_set_attr(dense, ge_attr_int("alpha", 2));
  EXPECT_EQ(ge_node_attr(dense, "transpose_b")->kind, GE_ATTR_BOOL);
  EXPECT_EQ(ge_node_attr(dense, "alpha")->f, 2.0);

  GeNode *late = add("late", nullptr);
  ge_node_set_attr(late, ge_attr_int("transpose_b", 1));
  ge_node_set_op(late, &ge_op_MatMul);
  EXPECT_EQ(ge_node_attr(late, "transpose_b")->kind, GE_ATTR_BOOL);
}

TEST(GraphFaults, AttributesAreCheckedBeforeOrAfterTheOpIsKnown) {
  const GeSize foreign = INT64_MIN + 99;
  const struct {
    const GeOp *op;
    GeAttr attr;
    const char *message;
  } cases[] = {
      {&ge_op_MatMul, ge_attr_int("axis", 1),
       "no attribute 'axis'; it has transpose_a, transpose_b"},
      {&ge_op_MatMul, ge_attr_int("transpose_a", 2), "must be of kind bool, not this int"},
      {&ge_op_Concat, ge_attr_float("axis", 1), "must be of kind int, not this float"},
      {&ge_op_Cast, ge_attr_int("to", 99), "must be of kind dtype"},
      {&ge_op_Pad, ge_attr_string("mode", "odd"), "'mode' is 'odd'; expected one of constant"},
      {&ge_op_Pad, ge_attr_string("mode", nullptr), "'mode' has no valid value"},
      {&ge_op_Const, ge_attr_tensor("value", nullptr), "'value' has no valid value"},
      {&ge_op_Transpose, ge_attr_ints("perm", nullptr, 2), "'perm' has no valid value"},
      {&ge_op_Data, ge_attr_sizes("shape", &foreign, 1), "'shape' has no valid value"},
  };
  for (const auto &wrong : cases) {
    EXPECT_FAULT(ge_node_set_attr(ge_block_add_node(ge_graph_root(g), "n", wrong.op), wrong.attr),
                 wrong.message);
    EXPECT_FAULT(GeNode *n = ge_block_add_node(ge_graph_root(g), "n", nullptr);
                 ge_node_set_attr(n, wrong.attr); ge_node_set_op(n, wrong.op), wrong.message);
  }
}

TEST_F(Graph, RuntimeInfoTakesAnyKeyAndKind) {
  std::string owner = "me";
  ge_node_set_info(a, ge_attr_int("rank", 1));
  ge_node_set_info(a, ge_attr_string("owner", owner.c_str()));
  ge_node_set_info(a, ge_attr_float("rank", 0.5));
  owner = "no";
  ASSERT_EQ(ge_node_info_count(a), 2);
  EXPECT_STREQ(ge_node_info_at(a, 0)->s, "me");
  EXPECT_EQ(ge_node_info(a, "rank")->f, 0.5);
  EXPECT_EQ(ge_node_info(b, "rank"), nullptr);
}

TEST_F(Graph, AddsAndRemovesOutputs) {
  EXPECT_EQ(output_names(g), Names{"b"});
  EXPECT_EQ(error_of(ge_graph_add_output, g, "a:0"), "");
  EXPECT_EQ(error_of(ge_graph_add_output, g, "x"), "");
  EXPECT_EQ(error_of(ge_graph_add_output, g, "b"), "'b' is already an output");
  EXPECT_TRUE(contains(error_of(ge_graph_add_output, g, "c"), "has no value 'c'"));
  EXPECT_EQ(error_of(ge_graph_remove_output, g, "b"), "");
  EXPECT_EQ(error_of(ge_graph_remove_output, g, "b"), "graph 'line' has no output 'b'");
  EXPECT_EQ(output_names(g), (Names{"a:0", "x"}));
  Tensors outputs = Runner(g).run({tensor({2}, {1, -2})});
  EXPECT_EQ(numbers_of(outputs.at(0)), (Numbers{-1, 2}));
  EXPECT_EQ(numbers_of(outputs.at(1)), (Numbers{1, -2}));
}

TEST_F(Graph, OverridesInputAndOutputTypes) {
  const GeSize any[] = {-1, 1};
  EXPECT_EQ(error_of(ge_graph_set_input_dtype, g, "x", GE_INT8), "");
  EXPECT_EQ(error_of(ge_graph_set_input_shape, g, "x", any, 2), "");
  EXPECT_EQ(error_of(ge_graph_set_output_dtype, g, "b", GE_FLOAT16), "");
  EXPECT_EQ(output_names(g), Names{"b"});
  // Negating -128 shows that the graph still computes in its own type.
  EXPECT_TRUE(near(Runner(g).run({tensor({3, 1}, {-128, 5, -1}, GE_INT8)})[0],
                   tensor({3, 1}, {128, 0, 1}, GE_FLOAT16)));
}

TEST_F(Graph, AWrongOverrideChangesNothing) {
  std::string before = text_of(g);
  const GeSize dims[GE_MAX_RANK + 1] = {1, -2};
  EXPECT_EQ(error_of(ge_graph_set_input_dtype, g, "a", GE_INT8), "graph 'line' has no input 'a'");
  EXPECT_TRUE(contains(error_of(ge_graph_set_input_dtype, g, "x", GE_DTYPE_COUNT), "no element"));
  EXPECT_TRUE(contains(error_of(ge_graph_set_output_dtype, g, "b", GE_DTYPE_COUNT), "no element"));
  for (int rank : {-1, 2, GE_MAX_RANK + 1}) {
    EXPECT_TRUE(contains(error_of(ge_graph_set_input_shape, g, "x", dims, rank), "a shape needs"));
  }
  EXPECT_EQ(text_of(g), before);
  EXPECT_EQ(fault_of(g), "");
}

// Puts a Scope of x in the graph, whose block reads `outer`.
void add_scope(GeGraph *g, const char *outer) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("scope", OP_CFG(Scope)));
    SUBGRAPH("scope", "body") {
      CHAIN(NODE(outer)->NODE("inner", OP_CFG(Abs))->NODE("result", OP_CFG(NetOutput)));
    }
  }
}

TEST_F(Graph, ABlockComesAfterWhatItReadsAndGoesWithItsOwner) {
  add_scope(g, "b");
  GeNode *scope = node(g, "scope");
  EXPECT_EQ(ge_block_owner(ge_node_parent(node(g, "inner"))), scope);
  EXPECT_EQ(output_names(g), Names{"scope"});
  ge_node_move(scope, root, x);
  EXPECT_EQ(error_of(ge_graph_sort, g), "");
  EXPECT_EQ(order_of(root), (Names{"x", "a", "b", "scope"}));
  ge_node_remove(scope);
  EXPECT_EQ(ge_graph_node_count(g), 3);
  EXPECT_EQ(output_names(g), Names{"b"});
}

TEST(GraphFaults, BlocksKeepTheirScopes) {
  EXPECT_FAULT(add_scope(g, "a"); ge_node_set_input(node(g, "b"), 0, value(g, "inner")),
                                  "reads 'inner', which lies inside another block");
  EXPECT_FAULT(add_scope(g, "a"); ge_node_add_control_input(node(g, "inner"), node(g, "b")),
                                  "has a control edge from 'b', in another block");
  EXPECT_FAULT(add_scope(g, "scope"), "is on a cycle: 'scope' -> 'scope'");
  EXPECT_FAULT(add_scope(g, "a");
               ge_node_move(node(g, "scope"), ge_node_parent(node(g, "inner")), nullptr),
               "cannot move into its own block");
  EXPECT_FAULT(GeNode *chain = ge_block_add_node(ge_graph_root(g), "chain", &ge_op_Chain);
               ge_node_move(node(g, "b"), ge_node_block(chain, "body"), nullptr),
               "reads 'a', from outside its fused body");
}

TEST_F(Graph, BlocksNestToALimit) {
  GeBlock *block = root;
  for (int depth = 0; depth < GE_MAX_NESTING; depth++) {
    block = ge_node_block(ge_block_add_node(block, nullptr, &ge_op_Scope), "body");
  }
  EXPECT_EQ(error_of(ge_graph_check_edits, g), "");
  ge_block_add_node(block, nullptr, &ge_op_Scope);
  EXPECT_TRUE(contains(fault_of(g), "blocks nest more than 64 deep"));
}

TEST(GraphFaults, TheVerifierNamesTheNode) {
  auto add = [](GeGraph *g, const char *name, const GeOp *op) {
    return ge_block_add_node(ge_graph_root(g), name, op);
  };
  EXPECT_FAULT(add(g, "a", &ge_op_NoOp), "there is already a node 'a'");
  EXPECT_FAULT(add(g, "n", nullptr), "node 'n' (no op): is used but never defined");
  EXPECT_FAULT(add(g, "n", &ge_op_Const), "node 'n' (Const): attribute 'value' is missing");
  EXPECT_FAULT(add(g, "m", &ge_op_NetOutput); add(g, "n", &ge_op_NetOutput), "not the only");
  EXPECT_FAULT(ge_node_set_input(add(g, "n", &ge_op_NetOutput), 1, value(g, "b")),
               "node 'n' (NetOutput): input 0 is not connected");
  EXPECT_FAULT(ge_node_set_input(node(g, "b"), 1, value(g, "x")), "node 'b': has no input 1");
  EXPECT_FAULT(ge_node_grow_outputs(node(g, "b"), 2), "node 'b': has no output 1");
  EXPECT_FAULT(ge_node_add_control_input(node(g, "x"), add(g, "n", &ge_op_NoOp)), "cannot wait");
  EXPECT_FAULT(ge_value_add_name(value(g, "a"), "v");
               ge_value_add_name(value(g, "b"), "v"), "node 'b': the name 'v' belongs to node 'a'");
  EXPECT_FAULT(ge_value_add_name(value(g, "a"), nullptr), "name cannot be empty");
  EXPECT_FAULT(ge_node_rename(node(g, "a"), nullptr), "node 'a': needs a name");
}

TEST(GraphFaults, NothingCrossesToAnotherGraph) {
  g_autoptr(GeGraph) other = new_line();
  EXPECT_FAULT(ge_node_set_input(node(g, "b"), 0, value(other, "a")), "is not in this graph");
  EXPECT_FAULT(ge_node_add_control_input(node(g, "b"), node(other, "a")), "is not in this graph");
  EXPECT_FAULT(ge_value_replace(value(g, "b"), value(other, "a")), "is not in this graph");
  EXPECT_FAULT(ge_node_move(node(g, "b"), ge_graph_root(other), nullptr), "into another graph");
  EXPECT_FAULT(ge_node_move(node(g, "b"), ge_graph_root(g), node(other, "a")), "not in that block");
  EXPECT_EQ(order_of(ge_graph_root(other)), (Names{"x", "a", "b"}));
}

TEST(GraphFaults, ARemovedNodeStaysRemoved) {
  Tensor one = tensor({}, {1});
  auto remove = [](GeGraph *g) {
    GeNode *gone = ge_block_add_node(ge_graph_root(g), "gone", &ge_op_Scope);
    ge_node_remove(gone);
    return gone;
  };
  const char *message = "node 'gone': has been removed";
  EXPECT_FAULT(ge_node_rename(remove(g), "back"), message);
  EXPECT_FAULT(ge_node_move(remove(g), ge_graph_root(g), nullptr), message);
  EXPECT_FAULT(ge_node_set_input(remove(g), 0, value(g, "a")), message);
  EXPECT_FAULT(ge_node_add_control_input(remove(g), node(g, "a")), message);
  EXPECT_FAULT(ge_node_set_info(remove(g), ge_attr_tensor("kept", one.get())), message);
  EXPECT_FAULT(ge_value_add_name(ge_node_output(remove(g), 0), "v"), message);
  EXPECT_FAULT(ge_block_add_node(ge_node_block(remove(g), "body"), "n", &ge_op_NoOp), message);
  EXPECT_FAULT(ge_node_move(node(g, "b"), ge_node_block(remove(g), "body"), nullptr), "removed");
}

TEST_F(Graph, TheFirstMistakeSticksWithItsPlace) {
  ge_graph_set_place(g, "net.py:7");
  ge_node_set_op(a, &ge_op_Abs);
  ge_node_set_input(b, 9, value(g, "x"));
  g_autoptr(GeGraph) copy = ge_graph_copy(g);
  EXPECT_EQ(fault_of(copy), "net.py:7: node 'a': is already defined, as Neg");
  EXPECT_EQ(Runner(g).error(), fault_of(copy));
}

TEST_F(Graph, TheSortNamesACycle) {
  GeNode *c = add("c", &ge_op_NoOp);
  ge_node_add_control_input(c, b);
  ge_node_add_control_input(a, c);
  EXPECT_TRUE(contains(error_of(ge_graph_sort, g), "is on a cycle: 'a' -> 'b' -> 'c' -> 'a'"));
  EXPECT_EQ(fault_of(g), error_of(ge_graph_sort, g));
}

TEST_F(Graph, PrintsAndCopiesEverything) {
  add_scope(g, "a");
  EDIT_GRAPH(g) {
    CHAIN(NODE("k", OP_CFG(Const, DTYPE(GE_INT32), VALUES(1, 2), INFO("by", "a \"pass\""))));
    CHAIN(NODE("k")->CTRL_EDGE()->NODE("odd name", OP_CFG(Data, SHAPE(SYMBOL("n"), -1))));
  }
  ge_value_add_name(value(g, "a"), "hidden");
  ASSERT_EQ(error_of(ge_node_infer, x), "");
  const std::string text = R"(graph line:
  x = Data() {shape=[2]} : float32[2]
  a = Neg(x)
  b = Relu(a)
  scope = Scope(x)
    body:
      inner = Abs(a)
      result = NetOutput(inner)
  k = Const() {value=int32[2](1,2)} info{by="a \"pass\""}
  "odd name" = Data() after(k) {shape=[n,-1]}
)";
  EXPECT_EQ(text_of(g), text);

  GeGraph *original = std::exchange(g, ge_graph_copy(g));
  EXPECT_EQ(ge_value_tensor(value(g, "k")), ge_value_tensor(value(original, "k")));
  ge_graph_free(original);
  EXPECT_EQ(text_of(g), text);
  EXPECT_EQ(value(g, "hidden"), value(g, "a"));
}

TEST(TensorFaults, WrongTypesAndDataAreErrors) {
  GeType type = {GE_FLOAT32, 2, {2, 3}};
  EXPECT_EQ(error_of(ge_tensor_new_copy, &type, nullptr), "a tensor's data cannot be NULL");
  type.dims[0] = -1;
  EXPECT_TRUE(contains(error_of(ge_tensor_new, &type), "not float32[?,3]"));
  type.dims[0] = INT64_MAX;
  EXPECT_TRUE(contains(error_of(ge_tensor_new, &type), "is too large"));
}

}  // namespace
