// What a user adds to an environment: passes of three kinds, ops, and plug-ins that bring them.
#include <cmath>

#include "scratch.h"
#include "session_support.h"

namespace {

using WholeGraph = GePassResult (*)(GeGraph *, GePassContext *, GError **);
using PerNode = GePassResult (*)(GeNode *, GePassContext *, GError **);

class PassApi : public SessionTest {
 protected:
  PassApi() {
    EDIT_GRAPH(g) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))
                ->NODE("a", OP_CFG(Neg))
                ->NODE("b", OP_CFG(Neg))
                ->NODE("y", OP_CFG(Relu))
                ->NODE("out", OP_CFG(NetOutput)));
    }
  }
  ~PassApi() override {
    ge_graph_free(g);
  }

  // Each adds the pass "mine" at the default place.
  void install(WholeGraph run) {
    pass.run = run;
    install();
  }
  void install(PerNode visit) {
    pass.visit = visit;
    install();
  }
  void install(GeRuleFunc rule) {
    rules[0] = rule;
    pass.rules = rules;
    install();
  }
  void install() {
    ASSERT_EQ(error_of(ge_env_add_pass, env, &pass, nullptr), "");
  }

  // Runs one pass on `g` itself: "changed", "unchanged" or the error.
  std::string apply(const char *name = "mine", OptionList options = {}) {
    if (!session) open();
    options.push_back(nullptr);
    bool changed = false;
    std::string error = error_of(ge_session_run_pass, session, name, g, options.data(), &changed);
    return !error.empty() ? error : changed ? "changed" : "unchanged";
  }
  int position(const char *name) const {
    int index = 0;
    while (ge_env_pass_at(env, index) != ge_env_find_pass(env, name)) index++;
    return index;
  }

  GeGraph *g = ge_graph_new("g");
  Tensor x = tensor({2}, {1, -2});
  Names log;  // the pass's own data
  GeRuleFunc rules[2] = {};
  GePass pass = {"mine", "A test pass", false, nullptr, nullptr, &log};
};

GePassResult record(GePassContext *context, const std::string &entry) {
  static_cast<Names *>(ge_pass_data(context))->push_back(entry);
  return GE_PASS_UNCHANGED;
}

GePassResult record_name(GeNode *node, GePassContext *context, GError **) {
  return record(context, ge_node_name(node));
}

// The same rewrite, as each kind of pass.

DEF_RULE(cancel_by_rule) {
  MATCH {
    CHAIN(NODE("x")->NODE("first", OP_CFG(Neg))->NODE("second", OP_CFG(Neg)));
  }
  REPLACE_WITH("x");
}

GePassResult cancel_at_node(GeNode *second, GePassContext *, GError **) {
  if (ge_node_op(second) != &ge_op_Neg) return GE_PASS_UNCHANGED;
  const GeNode *first = ge_value_node(ge_node_input(second, 0));
  if (ge_node_op(first) != &ge_op_Neg) return GE_PASS_UNCHANGED;
  ge_value_replace(ge_node_output(second, 0), ge_node_input(first, 0));
  ge_node_prune(second);
  return GE_PASS_CHANGED;
}

GePassResult cancel_in_graph(GeGraph *graph, GePassContext *context, GError **error) {
  GePassResult result = GE_PASS_UNCHANGED;
  GE_FOR_EACH_NODE(each, ge_graph_root(graph)) {
    result = std::max(result, cancel_at_node(each, context, error));
  }
  return result;
}

class EachKind : public PassApi, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "graph") install(cancel_in_graph);
    if (GetParam() == "node") install(cancel_at_node);
    if (GetParam() == "rule") install(cancel_by_rule);
  }
  Names kernels_with(const std::string &disabled) {
    Runner runner(g, {"engines=reference", "disable_passes=" + disabled}, env);
    EXPECT_EQ(numbers_of(runner.run({x})[0]), (Numbers{1, 0}));
    return runner.kernels();
  }
};

INSTANTIATE_TEST_SUITE_P(, EachKind, testing::Values("graph", "node", "rule"),
                         [](const auto &info) { return info.param; });

TEST_P(EachKind, SaysWhetherItChangedTheGraph) {
  DEF_GRAPH(want) {
    CHAIN(NODE("x", OP_CFG(Data))->NODE("y", OP_CFG(Relu))->NODE("out", OP_CFG(NetOutput)));
  }
  EXPECT_EQ(apply(), "changed");
  EXPECT_GRAPH_EQ(g, want);
  EXPECT_EQ(apply(), "unchanged");
}

TEST_P(EachKind, RunsInASessionUnlessItIsDisabled) {
  const Names untouched = {"Neg", "Neg", "Relu"};
  EXPECT_EQ(kernels_with(""), Names{"Relu"});
  EXPECT_EQ(kernels_with("cse"), Names{"Relu"});
  EXPECT_EQ(kernels_with("cse,mine"), untouched);
  EXPECT_EQ(kernels_with("all"), untouched);
}

TEST_P(EachKind, CannotBeDisabledIfItIsRequired) {
  pass.required = true;
  EXPECT_EQ(kernels_with("all"), Names{"Relu"});
  EXPECT_TRUE(contains(open({"disable_passes=mine"}), "unknown optional pass 'mine'"));
}

TEST_F(PassApi, AnErrorStopsTheCompilationAndKeepsItsCode) {
  install(+[](GeGraph *, GePassContext *, GError **error) {
    ge_fail(error, GE_ERROR_LIMIT, "too deep");
    return GE_PASS_FAILED;
  });
  ASSERT_EQ(add(g), "");
  g_autoptr(GError) error = nullptr;
  ASSERT_FALSE(ge_session_build_graph(session, 1, nullptr, 0, &error));
  EXPECT_EQ(error->code, GE_ERROR_LIMIT);
  EXPECT_TRUE(contains(error->message, "too deep"));
  EXPECT_EQ(compiled(), nullptr);
}

TEST_F(PassApi, AFailureWithNoReasonNamesThePass) {
  install(+[](GeGraph *, GePassContext *, GError **) { return GE_PASS_FAILED; });
  EXPECT_TRUE(contains(apply(), "pass 'mine' failed"));
}

TEST_F(PassApi, AnErrorAtANodeNamesItAndEndsTheVisits) {
  install(+[](GeNode *node, GePassContext *context, GError **error) {
    if (ge_node_op(node) != &ge_op_Neg) return record_name(node, context, error);
    ge_fail(error, GE_ERROR_UNSUPPORTED, "too negative");
    return GE_PASS_FAILED;
  });
  EXPECT_TRUE(contains(apply(), "node 'a' (Neg): too negative"));
  EXPECT_EQ(log, Names{"x"});
}

DEF_RULE(use_unbound_name) {
  MATCH {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Neg)));
  }
  REPLACE_WITH("z");
}

TEST_F(PassApi, AWrongRuleIsNamed) {
  install(use_unbound_name);
  EXPECT_TRUE(contains(apply(), "rule 'use_unbound_name'"));
}

TEST_F(PassApi, APassReadsTheGraphsOptionsOverTheSessions) {
  install(+[](GeGraph *, GePassContext *context, GError **) {
    return record(context, ge_options_get(ge_pass_options(context), "engines"));
  });
  ASSERT_EQ(open({"engines=reference"}), "");
  EXPECT_EQ(apply(), "unchanged");
  EXPECT_EQ(apply("mine", {"engines=cpu"}), "unchanged");
  EXPECT_EQ(log, (Names{"reference", "cpu"}));
}

TEST_F(PassApi, APassAsksWhatAnEngineSupports) {
  install(+[](GeGraph *graph, GePassContext *context, GError **) {
    for (const char *engine : {"cpu", "reference", "absent"}) {
      const char *reason = ge_pass_refusal(context, engine, node(graph, "soft"));
      record(context, reason ? reason : "claimed");
    }
    return GE_PASS_UNCHANGED;
  });
  EDIT_GRAPH(g) CHAIN(NODE("y")->NODE("soft", OP_CFG(Softmax))->NODE("out"));
  ASSERT_EQ(add(g), "");
  ASSERT_EQ(build(), "");
  ASSERT_EQ(log.size(), 3U);
  EXPECT_EQ(log[0], "claimed");
  EXPECT_EQ(log[1], "it runs only primitives");
  EXPECT_NE(log[2], "claimed");
}

TEST_F(PassApi, WarningsNameTheNodeAndAreTakenOnce) {
  install(+[](GeGraph *graph, GePassContext *context, GError **) {
    ge_pass_warn(context, node(graph, "b"), "negated %d times", 2);
    return GE_PASS_UNCHANGED;
  });
  EXPECT_EQ(apply(), "unchanged");
  g_auto(GStrv) first = ge_session_take_warnings(session);
  g_auto(GStrv) second = ge_session_take_warnings(session);
  ASSERT_EQ(g_strv_length(first), 1U);
  EXPECT_TRUE(contains(first[0], "node 'b' (Neg): negated 2 times"));
  EXPECT_EQ(g_strv_length(second), 0U);
}

// The worklist

TEST_F(PassApi, VisitsProducersFirstAndEntersBlocks) {
  install(record_name);
  EDIT_GRAPH(g) {
    CHAIN(NODE("scope", OP_CFG(Scope)));
    SUBGRAPH("scope", "body")
      CHAIN(NODE("y")->NODE("inner", OP_CFG(Abs))->NODE("end", OP_CFG(NetOutput)));
    CHAIN(NODE("y")->NODE("late", OP_CFG(Exp))->NODE("scope")->NODE("out"));
  }
  EXPECT_EQ(apply(), "unchanged");
  EXPECT_EQ(log, (Names{"x", "a", "b", "y", "late", "scope", "inner", "end", "out"}));
}

TEST_F(PassApi, VisitsARequeuedNodeNext) {
  install(+[](GeNode *each, GePassContext *context, GError **error) {
    if (ge_node_op(each) == &ge_op_Relu) ge_pass_requeue(context, node(ge_node_graph(each), "a"));
    return record_name(each, context, error);
  });
  EXPECT_EQ(apply(), "unchanged");
  EXPECT_EQ(log, (Names{"x", "a", "b", "y", "a", "out"}));
}

TEST_F(PassApi, VisitsNewNodesLastAndSkipsRemovedOnes) {
  install(+[](GeNode *each, GePassContext *context, GError **error) {
    record_name(each, context, error);
    GeGraph *graph = ge_node_graph(each);
    if (each != node(graph, "a")) return GE_PASS_UNCHANGED;
    ge_pass_requeue(context, node(graph, "b"));
    ge_node_remove(node(graph, "b"));
    EDIT_GRAPH(graph) CHAIN(NODE("a")->NODE("new", OP_CFG(Abs))->NODE("y"));
    return GE_PASS_CHANGED;
  });
  EXPECT_EQ(apply(), "changed");
  EXPECT_EQ(log, (Names{"x", "a", "y", "out", "new"}));
}

TEST_F(PassApi, StopsAPassThatRequeuesForEver) {
  install(+[](GeNode *node, GePassContext *context, GError **) {
    ge_pass_requeue(context, node);
    return GE_PASS_UNCHANGED;
  });
  EXPECT_TRUE(contains(apply(), "never runs out of nodes"));
}

// Registering

TEST_F(PassApi, APassGoesBeforeOrAfterAnyOther) {
  pass.visit = record_name;
  GePass before = pass, after = pass, last = pass;
  before.name = "before", after.name = "after", last.name = "last";
  ASSERT_EQ(error_of(ge_env_add_pass, env, &before, "place"), "");
  ASSERT_EQ(error_of(ge_env_add_pass_after, env, &after, "place"), "");
  ASSERT_EQ(error_of(ge_env_add_pass_after, env, &last, "lower-blocks"), "");
  EXPECT_EQ(position("before"), position("place") - 1);
  EXPECT_EQ(position("after"), position("place") + 1);
  EXPECT_EQ(ge_env_pass_at(env, position("last") + 1), nullptr);
  EXPECT_EQ(error_of(ge_env_add_pass_after, env, &pass, "nothing"), "there is no pass 'nothing'");
  EXPECT_TRUE(contains(apply("nothing"), "no pass 'nothing'"));
}

TEST_F(PassApi, PassesAtTheDefaultPlaceKeepTheirOrder) {
  install(record_name);
  GePass second = pass, third = pass;
  second.name = "second", third.name = "third";
  ASSERT_EQ(error_of(ge_env_add_pass, env, &second, nullptr), "");
  ge_env_set_place_for_passes(env, "layout");
  ASSERT_EQ(error_of(ge_env_add_pass, env, &third, nullptr), "");
  EXPECT_EQ(position("mine"), position("simplify") - 2);
  EXPECT_EQ(position("second"), position("simplify") - 1);
  EXPECT_EQ(position("third"), position("layout") - 1);
}

TEST_F(PassApi, AtTheDefaultPlaceOpsAreTypedAndAsTheUserWroteThem) {
  install(+[](GeNode *node, GePassContext *context, GError **) {
    if (!ge_node_needs_engine(node)) return GE_PASS_UNCHANGED;
    g_autofree char *type = ge_type_to_text(ge_value_type(ge_node_output(node, 0)), nullptr);
    return record(context, std::string(ge_node_op(node)->name) + " " + type);
  });
  DEF_GRAPH(silu) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))
              ->NODE("gate", OP_CFG(Sigmoid))
              ->NODE("gated", OP_CFG(Mul, INPUTS("x")))
              ->NODE("y", OP_CFG(Sum, INPUTS("x"))));
  }
  Runner runner(silu, {"engines=reference"}, env);
  runner.run({x});
  EXPECT_EQ(log, (Names{"Sigmoid float32[2]", "Mul float32[2]", "Sum float32[2]"}));
  EXPECT_EQ(runner.kernels(), (Names{"Silu", "Add"}));
}

TEST_F(PassApi, APassIsOfExactlyOneKind) {
  EXPECT_TRUE(contains(error_of(ge_env_add_pass, env, &pass, nullptr), "pass 'mine' needs"));
  pass.run = cancel_in_graph;
  pass.visit = cancel_at_node;
  EXPECT_TRUE(contains(error_of(ge_env_add_pass, env, &pass, nullptr), "pass 'mine' needs"));
}

// Plug-ins

std::string plugin(const std::string &name) {
  return GE_TEST_PLUGINS "/libplugin_" + name + ".so";
}

class Plugins : public PassApi {
 protected:
  std::string load(const std::string &path) {
    return error_of(ge_env_load_plugin, env, path.c_str());
  }
};

TEST_F(Plugins, BringOpsPassesAndEnginesToOneEnvironment) {
  ASSERT_EQ(load(plugin("squares")), "");
  EXPECT_NE(ge_env_find_op(env, "PlugSquare"), nullptr);
  DEF_GRAPH(square) CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))->NODE("y", OP_CFG(Mul, INPUTS("x"))));
  Runner with(square, {}, env), without(square);
  EXPECT_EQ(numbers_of(with.run({x})[0]), (Numbers{1, 4}));
  EXPECT_EQ(ge_node_engine(node(with.compiled(), "y")), ge_env_find_engine(env, "squarer"));
  EXPECT_EQ(with.kernels(), Names{"PlugSquare"});
  without.run({x});
  EXPECT_EQ(without.kernels(), Names{"Mul"});
}

TEST_F(Plugins, EachFaultNamesTheFileAndItsCause) {
  Scratch scratch;
  ASSERT_EQ(load(plugin("squares")), "");
  const std::pair<std::string, std::string> faults[] = {
      {plugin("squares"), "'PlugSquare' is taken"},
      {plugin("wrong_version"), "version " + std::to_string(GE_PLUGIN_VERSION + 1000)},
      {plugin("ordinary_library"), "GE_DEFINE_PLUGIN"},
      {scratch.path("missing.so"), "No such file"},
      {scratch.write("text.so", "no library"), "too short"},
  };
  for (const auto &[path, cause] : faults) {
    std::string error = load(path);
    EXPECT_TRUE(contains(error, path));
    EXPECT_TRUE(contains(error, cause));
  }
  EXPECT_EQ(numbers_of(Runner(g, {}, env).run({x})[0]), (Numbers{1, 0}));
}

}  // namespace
