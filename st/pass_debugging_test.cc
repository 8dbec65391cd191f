// The tools that find a fault in a pass: the verifier, why-not, the guilty pass and fused names.
#include <filesystem>

#include "net.h"
#include "session_support.h"

namespace {

#define EXPECT_HAS(got, part) EXPECT_TRUE(contains(got, part))

// Why a rule does not fire

bool has_rank_one(const GeMatch *match) {
  return ge_match_rank(match, "x") == 1;
}

// 2 LeakyRelu(x), for alpha = 0.5. Only its shape matters here.
void describe_doubled(GeRule *ge_rule_) {
  MATCH {
    CHAIN(NODE("two", OP_CFG(Const, VALUES(2))));
    CHAIN(NODE("x")
              ->NODE("inner", OP_CFG(LeakyRelu, ATTR("alpha", 0.5)))
              ->NODE("y", OP_CFG(Mul, INPUTS("two"))));
  }
}

DEF_RULE(doubled) {
  describe_doubled(ge_rule_);
  WHERE(has_rank_one);
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Abs)));
  }
}

class WhyNot : public SessionTest {
 protected:
  WhyNot() {
    EDIT_GRAPH(g) {
      CHAIN(NODE("in", OP_CFG(Data, SHAPE(4)))
                ->NODE("leaky", OP_CFG(LeakyRelu, ATTR("alpha", 0.5)))
                ->NODE("root", OP_CFG(Mul, INPUTS("k")))
                ->NODE("out", OP_CFG(NetOutput)));
      CHAIN(NODE("k", OP_CFG(Const, VALUES(2))));
    }
  }
  ~WhyNot() override {
    ge_graph_free(g);
  }

  std::string reason(GeRuleFunc rule = doubled, const char *at = "root",
                     const GeEngine *engine = nullptr) {
    EXPECT_EQ(error_of(ge_graph_sort, g), "");
    GE_FOR_EACH_NODE(each, ge_graph_root(g)) EXPECT_EQ(error_of(ge_node_infer, each), "");
    const std::string before = text_of(g);
    g_autofree char *text = ge_rule_why_not(rule, node(g, at), engine, nullptr);
    EXPECT_EQ(text_of(g), before);
    return text ? text : "it fires";
  }

  GeGraph *g = ge_graph_new("g");
};

TEST_F(WhyNot, ThereIsNoReasonIfItFires) {
  EXPECT_EQ(reason(), "it fires");
}

TEST_F(WhyNot, AnotherOp) {
  EXPECT_HAS(reason(doubled, "leaky"), "'leaky' is LeakyRelu, where the pattern has Mul");
  ge_node_set_input(node(g, "root"), 0, value(g, "in"));
  EXPECT_HAS(reason(), "'in' is Data, where the pattern has LeakyRelu");
}

TEST_F(WhyNot, AnotherNumber) {
  ge_node_set_attr(node(g, "k"), ge_attr_tensor("value", tensor({}, {3}).get()));
  EXPECT_HAS(reason(), "'k' is not the number 2");
}

TEST_F(WhyNot, AnotherAttribute) {
  ge_node_set_attr(node(g, "leaky"), ge_attr_float("alpha", 0.25));
  EXPECT_HAS(reason(), "attribute 'alpha' of 'leaky' is not what the pattern asks for");
}

TEST_F(WhyNot, TheNearerOfTwoCommutedMisses) {
  ge_node_set_input(node(g, "root"), 0, value(g, "k"));
  ge_node_set_input(node(g, "root"), 1, value(g, "leaky"));
  ge_node_set_attr(node(g, "leaky"), ge_attr_float("alpha", 0.25));
  EXPECT_HAS(reason(), "attribute 'alpha' of 'leaky'");
}

TEST_F(WhyNot, AnotherReader) {
  EDIT_GRAPH(g) CHAIN(NODE("leaky")->NODE("spy", OP_CFG(Neg)));
  EXPECT_HAS(reason(), "'leaky' is also read by 'spy', outside the match");
}

TEST_F(WhyNot, AControlEdge) {
  EDIT_GRAPH(g) CHAIN(NODE("first", OP_CFG(NoOp))->CTRL_EDGE()->NODE("leaky"));
  EXPECT_HAS(reason(), "'leaky' has a control edge");
}

TEST_F(WhyNot, AnotherStream) {
  ge_node_set_stream(node(g, "leaky"), "side");
  EXPECT_HAS(reason(), "'leaky' is on another stream");
}

TEST_F(WhyNot, AnotherEngineOrOneThatRefusesTheResult) {
  GeEngine picky = {GE_ENGINE_VERSION, "picky"};
  picky.refuse = [](void *, const GeNode *) { return "no"; };
  ge_node_set_engine(node(g, "root"), &picky);
  EXPECT_HAS(reason(doubled, "root", &picky), "'leaky' is on another engine");
  ge_node_set_engine(node(g, "leaky"), &picky);
  EXPECT_HAS(reason(doubled, "root", &picky), "the engine does not claim its replacement");
}

TEST_F(WhyNot, AnotherBlock) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("in")->NODE("scope", OP_CFG(Scope)));
    SUBGRAPH("scope", "body") {
      CHAIN(NODE("nested", OP_CFG(Mul, INPUTS("leaky", "k")))->NODE("end", OP_CFG(NetOutput)));
    }
  }
  EXPECT_HAS(reason(doubled, "nested"), "'leaky' is in another block");
}

TEST_F(WhyNot, ItsPredicate) {
  const GeSize dims[] = {2, 2};
  ge_node_set_attr(node(g, "in"), ge_attr_sizes("shape", dims, 2));
  EXPECT_HAS(reason(), "its WHERE is false");
}

DEF_RULE(drop_unary) {
  MATCH {
    CHAIN(NODE("x")->NODE("y", ANY_OF((LeakyRelu, Effect, Scope, Mul, Neg, Split))));
  }
  REPLACE_WITH("x");
}

TEST_F(WhyNot, WhatTheDriverProtects) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("in")->NODE("effect", OP_CFG(Effect))->NODE("scope", OP_CFG(Scope)));
    SUBGRAPH("scope", "body") CHAIN(NODE("in")->NODE("end", OP_CFG(NetOutput)));
    CHAIN(NODE("in")->NODE("sink", OP_CFG(Neg)));
    CHAIN(NODE("in")->NODE("halves", OP_CFG(Split, OUTPUT_COUNT(2))));
  }
  EXPECT_EQ(reason(drop_unary, "effect"), "rule 'drop_unary': 'effect' is stateful");
  EXPECT_HAS(reason(drop_unary, "scope"), "'scope' has a block");
  EXPECT_HAS(reason(drop_unary, "root"), "'root' has an input that the pattern lacks");
  EXPECT_HAS(reason(drop_unary, "leaky"), "sets attribute 'alpha', which the rule neither");
  EXPECT_HAS(reason(drop_unary, "sink"), "the root may be an output");
  EXPECT_HAS(reason(drop_unary, "halves"), "does not have exactly one output");
}

DEF_RULE(square) {
  MATCH {
    CHAIN(NODE("y", OP_CFG(Mul, INPUTS("x", "x"))));
  }
  REPLACE_WITH("x");
}

TEST_F(WhyNot, OneNameForTwoValues) {
  EXPECT_HAS(reason(square), "'x' would stand for two different values");
}

TEST_F(WhyNot, ItsReplacement) {
  static const GeOp *emitted;
  GeRuleFunc rule = [](GeRule *ge_rule_) {
    describe_doubled(ge_rule_);
    REPLACE_BY([](const GeMatch *match, GeBuilder *builder) {
      GeValue *x = ge_match_value(match, "x");
      return emitted ? ge_emit(builder, emitted, nullptr, &x, 1, nullptr) : nullptr;
    });
  };
  emitted = nullptr;
  EXPECT_HAS(reason(rule), "its replacement declines");
  emitted = &ge_op_IsNaN;
  EXPECT_HAS(reason(rule), "cannot be shown to have the same type");
  emitted = &ge_op_Not;
  EXPECT_HAS(reason(rule), "(Not)");
}

TEST_F(WhyNot, TheOptionTellsObserversOfEveryRule) {
  static std::string notes;
  static GeObserver observer = {};
  observer.note = [](void *, const GePass *pass, const GeNode *node, const char *text) {
    notes += std::string(pass->name) + " at " + ge_node_name(node) + ": " + text + "\n";
  };
  ge_env_add_observer(env, &observer);
  ASSERT_EQ(add(g, 1, {"why_not=root"}), "");
  ASSERT_EQ(build(), "");
  EXPECT_HAS(notes, "simplify at root: rule 'drop_factor_of_one': 'k' is not the number 1");
  EXPECT_HAS(notes, "cpu-epilogues at root: rule 'fuse_scale': 'leaky' is LeakyRelu");
}

// The verifier and the guilty pass

class Suspect : public SessionTest {
 protected:
  Suspect() {
    EDIT_GRAPH(g) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))
                ->NODE("a", OP_CFG(Neg))
                ->NODE("b", OP_CFG(LeakyRelu, ATTR("alpha", 0.5)))
                ->NODE("y", OP_CFG(Add, INPUTS("x")))
                ->NODE("out", OP_CFG(NetOutput)));
    }
  }
  ~Suspect() override {
    ge_graph_free(g);
  }

  // Adds the pass "suspect", which makes this edit.
  void suspect(const char *before, std::function<void(GeGraph *)> edit_to_make) {
    edit = std::move(edit_to_make);
    pass.run = [](GeGraph *graph, GePassContext *context, GError **) {
      static_cast<Suspect *>(ge_pass_data(context))->edit(graph);
      return GE_PASS_CHANGED;
    };
    ASSERT_EQ(error_of(ge_env_add_pass, env, &pass, before), "");
  }
  std::string verdict(const Tensors &inputs, uint32_t id = 1) {
    Feeds feeds;
    for (const Tensor &input : inputs) feeds.push_back({nullptr, input.get()});
    return error_of(ge_session_check_passes, session, id, feeds.data(),
                    static_cast<int>(feeds.size()), 1e-4);
  }

  GeGraph *g = ge_graph_new("g");
  Tensor x = tensor({2}, {1, -2});
  std::function<void(GeGraph *)> edit;
  GePass pass = {"suspect", "A test pass", false, nullptr, nullptr, this};
};

TEST_F(Suspect, TheVerifierNamesThePassAndTheFault) {
  auto fault_after = [&](const std::function<void(GeGraph *)> &broken) {
    edit = broken;
    std::string error = Runner(g, {}, env).error({x});
    EXPECT_TRUE(contains(error, "pass 'suspect' broke the graph: "));
    return error;
  };
  suspect(nullptr, nullptr);
  EXPECT_HAS(fault_after([](GeGraph *g) { ge_node_remove(node(g, "a")); }), "node 'b' (LeakyRelu)");
  EXPECT_HAS(fault_after([](GeGraph *g) { ge_node_set_input(node(g, "a"), 0, value(g, "y")); }),
             "cycle");
  EXPECT_HAS(fault_after([](GeGraph *g) { ge_node_set_attr(node(g, "a"), ge_attr_int("n", 1)); }),
             "attribute 'n'");
}

TEST_F(Suspect, TheVerifierNamesAPassThatLeavesANodeUninferred) {
  suspect(nullptr, [](GeGraph *graph) {
    ge_node_set_input(node(graph, "b"), 0, nullptr);
    EDIT_GRAPH(graph) CHAIN(NODE("a")->NODE("new", OP_CFG(Abs))->NODE("b"));
  });
  std::string error = Runner(g, {}, env).error({x});
  EXPECT_HAS(error, "pass 'suspect' broke the graph: ");
  EXPECT_HAS(error, "node 'new' (Abs)");
}

DEF_RULE(leaky_is_abs) {
  MATCH {
    CHAIN(NODE("x")->NODE("y", OP_CFG(LeakyRelu, HANDLES("alpha"))));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Abs)));
  }
}

TEST_F(Suspect, AWrongRuleIsNamedWithItsValue) {
  const GeRuleFunc rules[] = {leaky_is_abs, nullptr};
  pass.rules = rules;
  ASSERT_EQ(error_of(ge_env_add_pass, env, &pass, nullptr), "");
  ASSERT_EQ(add(g, 1), "");
  ASSERT_EQ(add(g, 2, {"disable_passes=suspect"}), "");
  EXPECT_EQ(verdict({x}),
            "pass 'suspect' changed the numbers: value 'b': element 0 was -0.5 and is 1");
  EXPECT_EQ(verdict({tensor({2}, {-1, -2})}), "");
  EXPECT_EQ(verdict({x}, 2), "");
}

class SuspectBefore : public Suspect, public testing::WithParamInterface<const char *> {};

INSTANTIATE_TEST_SUITE_P(, SuspectBefore,
                         testing::Values("prune", "place", "fuse", "layout", "partition",
                                         "plan-memory"));

TEST_P(SuspectBefore, AWrongPassIsNamedWhereverItRuns) {
  suspect(GetParam(),
          [](GeGraph *graph) { ge_node_set_attr(node(graph, "b"), ge_attr_float("alpha", 1)); });
  ASSERT_EQ(add(g, 1, {"disable_passes=cpu-chains"}), "");
  std::string error = verdict({x});
  EXPECT_HAS(error, "pass 'suspect' changed the numbers: ");
  EXPECT_TRUE(contains(error, "value 'b'") || contains(error, "output 'y'")) << error;
}

TEST_F(Suspect, AWrongUpdateIsNamedAndTheVariableIsNotTouched) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("w", OP_CFG(Variable, SHAPE(2)))->NODE("step", OP_CFG(AssignAdd, INPUTS("y"))));
  }
  suspect(nullptr,
          [](GeGraph *graph) { ge_node_set_input(node(graph, "step"), 1, value(graph, "a")); });
  ASSERT_EQ(add(g, 1), "");
  ASSERT_EQ(add(g, 2, {"disable_passes=suspect"}), "");
  ASSERT_EQ(add(g, 3, {"disable_passes=suspect", "iterations_per_loop=3"}), "");
  ASSERT_EQ(error_of(ge_session_set_variable, session, "w", x.get()), "");
  EXPECT_EQ(verdict({x}),
            "pass 'suspect' changed the numbers: variable 'w': element 0 was 1.5 and is 0");
  EXPECT_EQ(verdict({x}, 2), "");
  EXPECT_EQ(verdict({x}, 3), "");
  EXPECT_TRUE(near(own(ge_session_get_variable(session, "w", nullptr)), x, 0));
}

TEST_F(Suspect, TheCheckUsesUpNoBatch) {
  EDIT_GRAPH(g) CHAIN(NODE("next", OP_CFG(IteratorGetNext, ATTR("queue", "q")))->NODE("out"));
  ASSERT_EQ(add(g, 1, {"iterations_per_loop=2"}), "");
  GeQueue *queue = ge_session_add_queue(session, "q", ge_tensor_type(x.get()), 1, 0, nullptr);
  GeTensor *batch = x.get();
  for (int i = 0; i < 2; i++) ASSERT_EQ(error_of(ge_queue_push, queue, &batch), "");
  EXPECT_EQ(verdict({x}), "");
  EXPECT_EQ(ge_queue_length(queue), 2);
}

Tensors inputs_of_case(const std::filesystem::path &folder) {
  Tensors inputs;
  for (;;) {
    auto file = folder / "test_data_set_0" / ("input_" + std::to_string(inputs.size()) + ".pb");
    if (!exists(file)) return inputs;
    inputs.push_back(own(ge_tensor_load(file.c_str(), nullptr, nullptr)));
  }
}

TEST_F(Suspect, NoPassIsAccusedOnTheTrapCases) {
  uint32_t id = 0;
  for (const auto &entry : std::filesystem::directory_iterator(GE_TEST_DATA "/cases")) {
    if (!entry.is_directory()) continue;
    SCOPED_TRACE(entry.path());
    g_autoptr(GeGraph) model = ge_graph_load(env, (entry.path() / "model.onnx").c_str(), nullptr);
    ASSERT_EQ(add(model, ++id), "");
    EXPECT_EQ(verdict(inputs_of_case(entry.path()), id), "");
  }
  EXPECT_GT(id, 10U);
}

TEST_F(Suspect, NoPassIsAccusedOnAConvNet) {
  Net net;
  auto layer = [&](GeValue *x) {
    x = net.op(ge_op_Conv, {x, net.weights({16, 16, 3, 3}, 0.1)}, {{"pads", Dims{1, 1, 1, 1}}});
    Values inputs = {x, net.weights({16}), net.weights({16}), net.weights({16}), net.weights({16})};
    return net.op(ge_op_BatchNormalization, inputs, {{"epsilon", 1.5}});
  };
  GeValue *image = net.input({net.symbol({2}), 16, 12, 12});
  GeValue *block = net.op(ge_op_Add, {layer(net.op(ge_op_Relu, {layer(image)})), image});
  GeValue *features = net.op(ge_op_Flatten, {net.op(ge_op_GlobalAveragePool, {block})});
  GeValue *scores = net.op(ge_op_Gemm, {features, net.weights({16, 5}), net.weights({5})});
  net.fetch(net.op(ge_op_Softmax, {scores}));
  ASSERT_EQ(add(net.graph()), "");
  EXPECT_EQ(verdict(net.feeds(0)), "");
}

// Names

TEST_F(Suspect, AnInnerValueThatFusionWouldHideCanBeFetched) {
  Runner fused(g);
  fused.run({x});
  ASSERT_EQ(fused.kernels(), Names{"Chain"});
  ASSERT_EQ(error_of(ge_graph_add_output, g, "a"), "");
  Tensors outputs = Runner(g).run({x});
  EXPECT_EQ(numbers_of(outputs.at(0)), (Numbers{0.5, 0}));
  EXPECT_EQ(numbers_of(outputs.at(1)), (Numbers{-1, 2}));
}

// The cpu engine with kernels that all fail.
GeEngine broken_cpu(const GeEnv *env) {
  GeEngine engine = *ge_env_find_engine(env, "cpu");
  engine.name = "broken";
  engine.options = nullptr;
  engine.compile = [](void *, const GeNode *const *, int count, GeKernel *kernels, GError **) {
    for (int i = 0; i < count; i++) {
      kernels[i].run = [](const GeTask *task, GError **error) {
        return ge_node_op(task->node) == &ge_op_Pack || ge_fail(error, GE_ERROR_RUN, "broken");
      };
    }
    return true;
  };
  return engine;
}

TEST_F(Suspect, AnErrorInAFusedNodeNamesTheUsersNodes) {
  static const GeEngine engine = broken_cpu(env);
  ASSERT_EQ(error_of(ge_env_add_engine, env, &engine), "");
  EXPECT_HAS(Runner(g, {}, env).error({x}), "node 'y' (Chain, from 'a', 'b', 'y'): broken");
  DEF_GRAPH(dense) {
    CHAIN(NODE("w", OP_CFG(Const, SHAPE(2, 2), VALUES(1))));
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(1, 2)))
              ->NODE("product", OP_CFG(MatMul, INPUTS("w")))
              ->NODE("residual", OP_CFG(Add, INPUTS("x")))
              ->NODE("y", OP_CFG(Relu)));
  }
  EXPECT_HAS(Runner(dense, {}, env).error({tensor({1, 2}, {1, 2})}),
             "node 'y' (Dense, from 'product', 'residual', 'y'): broken");
}

}  // namespace
