// The rewrite driver, and the builder under it.
#include "graph_support.h"

namespace {

DEF_RULE(neg_neg) {
  MATCH {
    CHAIN(NODE("x")->NODE("inner", OP_CFG(Neg))->NODE("y", OP_CFG(Neg)));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Copy)));
  }
}

// Turns any of several ops into Abs, and says nothing of their attributes or further inputs.
DEF_RULE(to_abs) {
  MATCH {
    CHAIN(NODE("x")->NODE("y", ANY_OF((Relu, Softmax, Sum, Cast, Effect, Scope), HANDLES("to"))));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Abs)));
  }
}

DEF_RULE(drop_identity) {
  MATCH {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Identity)));
  }
  REPLACE_WITH("x");
}

class Rewrite : public testing::Test {
 protected:
  Rewrite() {
    EDIT_GRAPH(g) CHAIN(NODE("x", OP_CFG(Data, SHAPE(2, 2))));
  }
  ~Rewrite() override {
    ge_graph_free(g);
  }
  void add_two_negs() {
    EDIT_GRAPH(g) CHAIN(NODE("x")->NODE("a", OP_CFG(Neg))->NODE("b", OP_CFG(Neg)));
  }
  void expect_refused(GeRuleFunc rule) {
    std::string before = outline_of(g);
    EXPECT_EQ(ge_rewrite(g, rule), 0);
    EXPECT_EQ(outline_of(g), before);
    EXPECT_EQ(fault_of(g), "");
  }
  std::string op_of(const char *name) {
    return node(g, name) ? ge_node_op(node(g, name))->name : "";
  }
  // Whether the text form has a line that begins so.
  testing::AssertionResult has(const std::string &line) {
    return contains(text_of(g), "  " + line);
  }

  GeGraph *g = ge_graph_new("g");
};

TEST_F(Rewrite, TheNewRootKeepsNamesAndInfo) {
  add_two_negs();
  ge_value_add_name(value(g, "b"), "result");
  ge_node_set_info(node(g, "b"), ge_attr_int("mark", 1));
  EXPECT_EQ(ge_rewrite(g, neg_neg), 1);
  EXPECT_TRUE(has(R"(b = Copy(x) : float32[2,2] info{fused_names=["a","b"], mark=1})"));
  EXPECT_EQ(node(g, "a"), nullptr);
  EXPECT_EQ(output_names(g), Names{"result"});
}

TEST_F(Rewrite, RefusesToHideAValueThatIsRead) {
  add_two_negs();
  EDIT_GRAPH(g) CHAIN(NODE("a")->NODE("other", OP_CFG(Abs)));
  expect_refused(neg_neg);
}

TEST_F(Rewrite, RefusesToHideAnOutput) {
  add_two_negs();
  ASSERT_EQ(error_of(ge_graph_add_output, g, "a"), "");
  expect_refused(neg_neg);
}

DEF_RULE(neg_view_neg) {
  MATCH {
    CHAIN(NODE("x")->NODE("a", OP_CFG(Neg))->NODE("v", OP_CFG(Identity))->NODE("y", OP_CFG(Neg)));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Copy)));
  }
}

DEF_RULE(skip_view) {
  MATCH {
    CHAIN(NODE("x")->NODE("v", OP_CFG(Identity))->NODE("y", OP_CFG(Neg)));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Neg)));
  }
}

TEST_F(Rewrite, AViewMayStayUnlessItKeepsMatchedWorkAlive) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("a", OP_CFG(Neg))->NODE("view", OP_CFG(Identity)));
    CHAIN(NODE("view")->NODE("b", OP_CFG(Neg)));
    CHAIN(NODE("view")->NODE("other", OP_CFG(Abs)));
  }
  expect_refused(neg_view_neg);
  EXPECT_EQ(ge_rewrite(g, skip_view), 1);
  EXPECT_TRUE(has("other = Abs(view)"));
}

TEST_F(Rewrite, RefusesControlEdges) {
  add_two_negs();
  EDIT_GRAPH(g) CHAIN(NODE("first", OP_CFG(NoOp))->CTRL_EDGE()->NODE("a"));
  expect_refused(neg_neg);
}

TEST_F(Rewrite, RefusesStateBlocksUnmentionedPartsAndNewTypes) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("state", OP_CFG(Effect)));
    CHAIN(NODE("x")->NODE("block", OP_CFG(Scope)));
    CHAIN(NODE("x")->NODE("attribute", OP_CFG(Softmax, ATTR("axis", 0))));
    CHAIN(NODE("x")->NODE("input", OP_CFG(Sum, INPUTS("x"))));
    CHAIN(NODE("x")->NODE("type", OP_CFG(Cast, ATTR("to", GE_INT32))));
  }
  expect_refused(to_abs);
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("default", OP_CFG(Softmax, ATTR("axis", -1))));
    CHAIN(NODE("x")->NODE("alone", OP_CFG(Sum)));
    CHAIN(NODE("x")->NODE("same", OP_CFG(Cast, ATTR("to", GE_FLOAT32))));
  }
  EXPECT_EQ(ge_rewrite(g, to_abs), 3);
}

TEST_F(Rewrite, WorksInsideABlockButNotAcrossIt) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("a", OP_CFG(Neg)));
    CHAIN(NODE("x")->NODE("scope", OP_CFG(Scope)));
    SUBGRAPH("scope", "body") CHAIN(NODE("a")->NODE("b", OP_CFG(Neg)));
  }
  expect_refused(neg_neg);
  ge_node_move(node(g, "a"), ge_node_parent(node(g, "b")), nullptr);
  EXPECT_EQ(ge_rewrite(g, neg_neg), 1);
  EXPECT_EQ(ge_block_owner(ge_node_parent(node(g, "b"))), node(g, "scope"));
}

TEST_F(Rewrite, AnEngineRewritesOnlyItsOwnNodesToWhatItClaims) {
  GeEngine willing = {}, unwilling = {};
  willing.refuse = [](void *, const GeNode *) -> const char * { return nullptr; };
  unwilling.refuse = [](void *, const GeNode *) { return "no"; };
  add_two_negs();
  GE_FOR_EACH_NODE(each, ge_graph_root(g)) ASSERT_EQ(error_of(ge_node_infer, each), "");
  auto rewrite = [&](const GeEngine *first, const GeEngine *second, const GeEngine *fusing) {
    const GeRuleFunc rules[] = {neg_neg, nullptr};
    ge_node_set_engine(node(g, "a"), first);
    ge_node_set_engine(node(g, "b"), second);
    return ge_graph_rewrite(g, rules, fusing, nullptr, nullptr);
  };
  EXPECT_EQ(rewrite(&unwilling, &willing, nullptr), 0);
  EXPECT_EQ(rewrite(&unwilling, &willing, &willing), 0);
  EXPECT_EQ(rewrite(&unwilling, &unwilling, &willing), 0);
  EXPECT_EQ(rewrite(&unwilling, &unwilling, &unwilling), 0);
  EXPECT_EQ(ge_graph_node_count(g), 3);
  EXPECT_EQ(rewrite(&willing, &willing, &willing), 1);
  EXPECT_EQ(ge_node_engine(node(g, "b")), &willing);
}

TEST_F(Rewrite, KeepsTheSinksThatAreTheOutputs) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("same", OP_CFG(Identity)));
    CHAIN(NODE("shape", OP_CFG(Const, DTYPE(GE_INT64), SHAPE(1), VALUES(4))));
    CHAIN(NODE("flat", OP_CFG(Reshape, INPUTS("x", "shape"))));
  }
  EXPECT_EQ(ge_rewrite(g, drop_identity), 0);
  EXPECT_EQ(output_names(g), (Names{"same", "flat"}));
}

DEF_RULE(cancel_sum) {
  MATCH {
    CHAIN(NODE("sum", OP_CFG(Add, INPUTS("p", "q")))->NODE("y", OP_CFG(Sub, INPUTS("q"))));
  }
  REPLACE {
    CHAIN(NODE("p")->NODE("y", OP_CFG(Copy)));
  }
}

TEST_F(Rewrite, SwapsOnlyCommutativeInputsAndBindsANameOnce) {
  EDIT_GRAPH(g) {
    for (const char *name : {"u", "v"}) CHAIN(NODE(name, OP_CFG(Data, SHAPE(2, 2))));
    for (const char *name : {"s1", "s2", "s3", "s4"}) {
      CHAIN(NODE(name, OP_CFG(Add, INPUTS("x", "u"))));
    }
    CHAIN(NODE("straight", OP_CFG(Sub, INPUTS("s1", "u"))));
    CHAIN(NODE("swapped", OP_CFG(Sub, INPUTS("s2", "x"))));
    CHAIN(NODE("reversed", OP_CFG(Sub, INPUTS("u", "s3"))));
    CHAIN(NODE("unrelated", OP_CFG(Sub, INPUTS("s4", "v"))));
  }
  EXPECT_EQ(ge_rewrite(g, cancel_sum), 2);
  EXPECT_TRUE(has("straight = Copy(x)"));
  EXPECT_TRUE(has("swapped = Copy(u)"));
}

DEF_RULE(product_with_optional_bias) {
  MATCH {
    CHAIN(NODE("mm", OP_CFG(MatMul, INPUTS("x", "w"), ATTR("transpose_a", false)))
              ->NODE("add", OP_CFG(Add, INPUTS("b"), OPTIONAL))
              ->NODE("y", OP_CFG(Relu)));
  }
  REPLACE {
    CHAIN(NODE("dense", OP_CFG(Dense, INPUTS("x", "w", "b"), ATTRS_OF("mm")))
              ->NODE("y", OP_CFG(Relu)));
  }
}

TEST_F(Rewrite, OptionalNodesAndAttributeConstraints) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("bias", OP_CFG(Const, VALUES(1, 2))));
    CHAIN(NODE("m1", OP_CFG(MatMul, INPUTS("x", "x")))->NODE("bare", OP_CFG(Relu)));
    CHAIN(NODE("m2", OP_CFG(MatMul, INPUTS("x", "x"), ATTR("transpose_b", true))));
    CHAIN(NODE("add", OP_CFG(Add, INPUTS("bias", "m2")))->NODE("biased", OP_CFG(Relu)));
    CHAIN(NODE("m3", OP_CFG(MatMul, INPUTS("x", "x"), ATTR("transpose_a", true))));
    CHAIN(NODE("m3")->NODE("unfit", OP_CFG(Relu)));
  }
  EXPECT_EQ(ge_rewrite(g, product_with_optional_bias), 2);
  EXPECT_TRUE(has("bare/Dense = Dense(x, x) :"));
  EXPECT_TRUE(has("biased/Dense = Dense(x, x, bias) {transpose_b=true}"));
  EXPECT_TRUE(has("unfit = Relu(m3)"));
}

TEST_F(Rewrite, APredicateMayDecline) {
  add_two_negs();
  expect_refused([](GeRule *ge_rule_) {
    neg_neg(ge_rule_);
    WHERE([](const GeMatch *match) { return ge_match_rank(match, "x") == 1; });
  });
}

DEF_RULE(other_half) {
  MATCH {
    CHAIN(NODE("x")->NODE("s", OP_CFG(Split))->EDGE(1, 0)->NODE("y", OP_CFG(Neg)));
  }
  REPLACE {
    CHAIN(NODE("s")->NODE("y", OP_CFG(Abs)));
  }
}

TEST_F(Rewrite, AReplacementReadsThePortThatItNames) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("parts", OP_CFG(Split))->EDGE(1, 0)->NODE("y", OP_CFG(Neg)));
  }
  EXPECT_EQ(ge_rewrite(g, other_half), 1);
  EXPECT_TRUE(has("y = Abs(parts)"));
}

DEF_RULE(difference) {
  MATCH {
    CHAIN(NODE("y", OP_CFG(Sub, INPUTS("x", "x"))));
  }
  REPLACE {
    CHAIN(NODE("y", OP_CFG(Const, SHAPE(2, 2), VALUES(0))));
  }
}

TEST_F(Rewrite, ComesBackToAMatchThatALaterRewriteFrees) {
  add_two_negs();
  EDIT_GRAPH(g) CHAIN(NODE("a")->NODE("zero", OP_CFG(Sub, INPUTS("a"))));
  const GeRuleFunc rules[] = {neg_neg, difference, nullptr};
  EXPECT_EQ(ge_graph_rewrite(g, rules, nullptr, nullptr, nullptr), 2);
  EXPECT_EQ(op_of("b"), "Copy");
}

DEF_RULE(again) {
  MATCH {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Neg)));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Neg)));
  }
}

TEST_F(Rewrite, StopsARuleThatNeverEnds) {
  add_two_negs();
  EXPECT_EQ(ge_rewrite(g, again), -1);
  EXPECT_TRUE(contains(fault_of(g), "it never stops firing, at node '"));
}

std::string fault_of_rule(GeRuleFunc rule) {
  g_autoptr(GeGraph) g = ge_graph_new("empty");
  EXPECT_EQ(ge_rewrite(g, rule), -1);
  return fault_of(g);
}

#define EXPECT_BAD_RULE(body, message)                         \
  {                                                            \
    struct Local {                                             \
      static DEF_RULE(bad) {                                   \
        body;                                                  \
      }                                                        \
    };                                                         \
    EXPECT_TRUE(contains(fault_of_rule(Local::bad), message)); \
  }

// The pattern of a rule whose replacement is at fault.
void match_neg(GeRule *ge_rule_) {
  MATCH CHAIN(NODE("x")->NODE("y", OP_CFG(Neg)));
}

#define EXPECT_BAD_PATTERN(links, message) \
  EXPECT_BAD_RULE(MATCH CHAIN(links); REPLACE_WITH("x"), message)
#define EXPECT_BAD_REPLACEMENT(links, message) \
  EXPECT_BAD_RULE(match_neg(ge_rule_); REPLACE CHAIN(links), message)

TEST(BadRules, AreRefusedBeforeTheyRun) {
  EXPECT_BAD_RULE(REPLACE_WITH("x"), "its pattern has 0 sinks, not 1");
  EXPECT_BAD_RULE(match_neg(ge_rule_); MATCH CHAIN(NODE("z")), "its pattern has 2 sinks, not 1");
  EXPECT_BAD_RULE(match_neg(ge_rule_), "rule 'match_neg': it needs exactly one way to replace");
  EXPECT_BAD_RULE(neg_neg(ge_rule_); REPLACE_WITH("x"), "exactly one way");
  EXPECT_BAD_RULE(match_neg(ge_rule_); REPLACE_WITH("z"), "its pattern does not bind 'z'");
  EXPECT_BAD_PATTERN(NODE("x"), "its root must have an op");
  EXPECT_BAD_PATTERN(NODE("x")->NODE("y", OP_CFG(Neg, OPTIONAL)), "cannot be optional");
  EXPECT_BAD_PATTERN(NODE("x", OP_CFG(Neg, OPTIONAL))->NODE("y", OP_CFG(Neg)), "has no input 0");
  EXPECT_BAD_PATTERN(NODE("x")->NODE("y", OP_CFG(Neg, SHAPE(1))), "rewrite_test.cc:");
  EXPECT_BAD_PATTERN(NODE("x")->NODE("y", OP_CFG(Scope)), "a rule cannot have a block");
  EXPECT_BAD_REPLACEMENT(NODE("z")->NODE("y", OP_CFG(Abs)), "its pattern does not bind 'z'");
  EXPECT_BAD_REPLACEMENT(NODE("x")->NODE("y", OP_CFG(Abs, ATTRS_OF("z"))), "does not bind 'z'");
  EXPECT_BAD_REPLACEMENT(NODE("x")->NODE("z", OP_CFG(Abs)), "its replacement does not define 'y'");
  EXPECT_BAD_REPLACEMENT(NODE("x")->NODE("y", OP_CFG(Add)), "is not connected");
  EXPECT_BAD_REPLACEMENT(NODE("x")->NODE("y", OP_CFG(Split, OUTPUT_COUNT(2))),
                         "cannot add outputs");
  EXPECT_BAD_REPLACEMENT(NODE("x")->NODE("y", OP_CFG(Expand, SHAPE(SYMBOL("n")))), "a symbol");
  EXPECT_BAD_REPLACEMENT(NODE("x")->CTRL_EDGE()->NODE("y", OP_CFG(NoOp)), "a control edge");
}

TEST_F(Rewrite, ABuilderThatCannotCommitLeavesNoTrace) {
  add_two_negs();
  GE_FOR_EACH_NODE(each, ge_graph_root(g)) ASSERT_EQ(error_of(ge_node_infer, each), "");
  std::string before = text_of(g);
  auto commit = [&](const GeOp *op, const char *input) {
    g_autoptr(GeBuilder) builder = ge_builder_new(node(g, "a"));
    GeValue *result = value(g, input);
    if (op) result = ge_emit(builder, op, nullptr, &result, 1, nullptr);
    return error_of(ge_builder_commit, builder, &result);
  };
  EXPECT_EQ(commit(&ge_op_Shape, "x"), "its replacement gives int64[2], not float32[2,2]");
  EXPECT_TRUE(contains(commit(&ge_op_Add, "x"), "is not connected"));
  EXPECT_EQ(commit(&ge_op_Abs, "a"), "the replacement reads what it replaces");
  EXPECT_EQ(commit(nullptr, "a"), "the replacement reads what it replaces");
  EXPECT_TRUE(contains(error_of(ge_node_decompose, node(g, "a")), "has no decomposition"));
  EXPECT_EQ(text_of(g), before);
}

}  // namespace
