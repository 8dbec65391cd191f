// The passes, and a user's own ops, passes and engines among them.
#include <pthread.h>

#include <set>

#include "session_support.h"

namespace {

const GeOp ge_op_Triple = unary_op("Triple");

// What the toy engine is told to do, and what it saw.
struct Toy {
  std::string fail_in;
  int opened = 0, closed = 0;
  std::string gain;
  std::vector<int> subgraph_sizes;
  const void *input = nullptr, *output = nullptr;
} toy;

bool triple(const GeTask *task, GError **) {
  toy.input = task->inputs[0]->data;
  toy.output = task->outputs[0]->data;
  for (int64_t i = 0; i < ge_view_count(task->outputs[0]); i++) {
    static_cast<float *>(task->outputs[0]->data)[i] = 3 * static_cast<const float *>(toy.input)[i];
  }
  return toy.fail_in != "run";
}

// It runs Triple and Effect, both by tripling, and fails without giving a reason.
GeEngine toy_engine() noexcept {
  static const GeOptionSpec options[] = {{"toy.gain", "Only recorded", "low"}, {}};
  GeEngine engine = {GE_ENGINE_VERSION, "toy", "Triples", options};
  engine.open = [](const GeEngine *, const GeOptions *options, void **, GError **) {
    toy.opened++;
    toy.gain = ge_options_get(options, "toy.gain");
    return toy.fail_in != "open";
  };
  engine.close = [](void *) { toy.closed++; };
  engine.refuse = [](void *, const GeNode *node) {
    const GeOp *op = ge_node_op(node);
    return op == &ge_op_Triple || op == &ge_op_Effect ? nullptr : "it only triples";
  };
  engine.compile = [](void *, const GeNode *const *, int count, GeKernel *kernels, GError **) {
    toy.subgraph_sizes.push_back(count);
    for (int i = 0; i < count; i++) kernels[i].run = triple;
    return toy.fail_in != "compile";
  };
  return engine;
}

const GeEngine kToy = toy_engine();

class Pipeline : public SessionTest {
 protected:
  Pipeline() {
    toy = {};
    EXPECT_EQ(error_of(ge_env_add_op, env, &ge_op_Triple), "");
    EXPECT_EQ(error_of(ge_env_add_engine, env, &kToy), "");
    EDIT_GRAPH(g) CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n")))));
  }
  ~Pipeline() override {
    ge_graph_free(g);
  }
  // The kernels that a run needs, without the cpu engine's fusions.
  Names kernels_for(const Numbers &want, Options options = {}) {
    options.emplace_back("engines=toy,reference");
    Runner runner(g, options, env);
    EXPECT_EQ(numbers_of(runner.run({x})[0]), want);
    return runner.kernels();
  }

  GeGraph *g = ge_graph_new("g");
  Tensor x = tensor({2}, {1, -2});
};

TEST_F(Pipeline, FoldsConstantsAndShapeArithmetic) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("k", OP_CFG(Const, VALUES(3)))->NODE("square", OP_CFG(Mul, INPUTS("k"))));
    CHAIN(NODE("x")
              ->NODE("shape", OP_CFG(Shape))
              ->NODE("pair", OP_CFG(Concat, INPUTS("shape"), ATTR("axis", 0))));
    CHAIN(NODE("wide", OP_CFG(Expand, INPUTS("x", "pair")))
              ->NODE("y", OP_CFG(Add, INPUTS("square"))));
  }
  EXPECT_EQ(kernels_for({10, 7, 10, 7}), Names{"Add"});
}

TEST_F(Pipeline, MergesCommonNodesAndDropsDeadOnes) {
  EDIT_GRAPH(g) {
    for (const char *name : {"a", "b"}) CHAIN(NODE("x")->NODE(name, OP_CFG(Neg))->NODE("y"));
    CHAIN(NODE("y", OP_CFG(Add))->NODE("out", OP_CFG(NetOutput)));
    CHAIN(NODE("a")->NODE("dead", OP_CFG(Exp)));
  }
  EXPECT_EQ(kernels_for({-2, 4}), (Names{"Neg", "Add"}));
  EXPECT_EQ(kernels_for({-2, 4}, {"disable_passes=cse"}), (Names{"Neg", "Neg", "Add"}));
}

TEST_F(Pipeline, KeepsApartNodesThatDifferInAnAttribute) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("a", OP_CFG(LeakyRelu, ATTR("alpha", 0.5)))->NODE("y", OP_CFG(Add)));
    CHAIN(NODE("x")->NODE("b", OP_CFG(LeakyRelu, ATTR("alpha", 2)))->NODE("y"));
  }
  EXPECT_EQ(kernels_for({2, -5}), (Names{"LeakyRelu", "LeakyRelu", "Add"}));
}

TEST_F(Pipeline, NeverFoldsMergesOrDropsStateAndKeepsItsOrder) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Neg))->NODE("out", OP_CFG(NetOutput)));
    CHAIN(NODE("k", OP_CFG(Const, VALUES(1))));
    for (const char *name : {"a", "b"}) CHAIN(NODE("k")->NODE(name, OP_CFG(Effect)));
  }
  EXPECT_EQ(kernels_for({-1, 2}), (Names{"Neg", "Effect", "Effect"}));
  EDIT_GRAPH(g) CHAIN(NODE("b")->CTRL_EDGE()->NODE("y"));
  EXPECT_EQ(kernels_for({-1, 2}), (Names{"Effect", "Effect", "Neg"}));
}

TEST_F(Pipeline, DecomposesOnlyWhatNoEngineClaims) {
  EDIT_GRAPH(g) CHAIN(NODE("x")->NODE("y", OP_CFG(Softmax)));
  Runner whole(g), parts(g, kPlain);
  EXPECT_TRUE(near(whole.run({x})[0], parts.run({x})[0]));
  EXPECT_EQ(whole.kernels(), Names{"Softmax"});
  EXPECT_GT(parts.kernels().size(), 3U);
}

TEST_F(Pipeline, DecomposesABodyWithAllItsInputs) {
  EDIT_GRAPH(g) {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Chain)));
    SUBGRAPH("y", "body") {
      CHAIN(NODE("p", OP_CFG(Data))
                ->NODE("all", OP_CFG(Concat, INPUTS("p", "p", "p"), ATTR("axis", 0))));
      CHAIN(NODE("all")->NODE("result", OP_CFG(NetOutput)));
    }
  }
  EXPECT_EQ(kernels_for({1, -2, 1, -2, 1, -2, 1, -2}), Names{"Concat"});
}

TEST_F(Pipeline, SaysWhyEachEngineRefusedANode) {
  EDIT_GRAPH(g) CHAIN(NODE("x")->NODE("y", OP_CFG(Neg)));
  EXPECT_TRUE(contains(Runner(g, {"engines=toy"}, env).error({x}),
                       "node 'y' (Neg): no engine runs it; toy: it only triples"));
}

DEF_RULE(find_triple) {
  MATCH {
    CHAIN(NODE("y", OP_CFG(Sum, INPUTS("x", "x", "x"))));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Triple)));
  }
}

TEST_F(Pipeline, AUsersRuleSeesTheOpsThatTheUserWrote) {
  static const GeRuleFunc rules[] = {find_triple, nullptr};
  static const GePass pass = {"triple", "Finds triples", false, nullptr, rules};
  ASSERT_EQ(error_of(ge_env_add_pass, env, &pass, "simplify"), "");
  EDIT_GRAPH(g) CHAIN(NODE("y", OP_CFG(Sum, INPUTS("x", "x", "x"))));
  EXPECT_EQ(kernels_for({3, -6}), Names{"Triple"});
  EXPECT_EQ(kernels_for({3, -6}, {"disable_passes=triple"}), (Names{"Add", "Add"}));
}

TEST_F(Pipeline, NamesAPassThatBreaksTheGraph) {
  static const GePass pass = {"vandal", "", false, [](GeGraph *graph, GePassContext *, GError **) {
                                ge_node_set_input(node(graph, "y"), 0, nullptr);
                                return GE_PASS_CHANGED;
                              }};
  ASSERT_EQ(error_of(ge_env_add_pass, env, &pass, "place"), "");
  EDIT_GRAPH(g) CHAIN(NODE("x")->NODE("y", OP_CFG(Neg)));
  EXPECT_TRUE(contains(Runner(g, {}, env).error({x}), "pass 'vandal' broke the graph: "));
}

TEST_F(Pipeline, TheEnvironmentRefusesWrongRecords) {
  EXPECT_EQ(ge_env_find_op(env, "Triple"), &ge_op_Triple);
  EXPECT_EQ(error_of(ge_env_add_op, env, &ge_op_Add), "the op name 'Add' is taken");
  EXPECT_EQ(error_of(ge_env_add_engine, env, &kToy), "the engine name 'toy' is taken");
  GeEngine other = kToy;
  other.name = "other";
  EXPECT_EQ(error_of(ge_env_add_engine, env, &other), "the option name 'toy.gain' is taken");
  other.version = 0;
  EXPECT_TRUE(contains(error_of(ge_env_add_engine, env, &other), "has version 0; expected"));
  GePass pass = *ge_env_pass_at(env, 0);
  EXPECT_TRUE(contains(error_of(ge_env_add_pass, env, &pass, nullptr), "is taken"));
  pass.name = "mine";
  EXPECT_EQ(error_of(ge_env_add_pass, env, &pass, "nothing"), "there is no pass 'nothing'");
  pass.run = nullptr;
  EXPECT_EQ(error_of(ge_env_add_pass, env, &pass, nullptr),
            "pass 'mine' needs exactly one of run, rules and visit");
}

TEST_F(Pipeline, AnEngineOpensOnceAndWorksInTheCallersBuffers) {
  EDIT_GRAPH(g) CHAIN(NODE("x")->NODE("y", OP_CFG(Triple)));
  ASSERT_EQ(open({"toy.gain=high"}), "");
  ASSERT_EQ(add(g, 1), "");
  ASSERT_EQ(add(g, 2), "");
  const GeType *type = ge_tensor_type(x.get());
  float memory[2][2][2] = {{{1, 2}}, {{1, 2}}};
  for (auto &[in, out] : memory) {  // the second pair shows that no address is kept
    g_autoptr(GeTensor) input = ge_tensor_wrap(type, in, nullptr, nullptr, nullptr);
    g_autoptr(GeTensor) output = ge_tensor_wrap(type, out, nullptr, nullptr, nullptr);
    EXPECT_EQ(run_into({{"x", input}}, &output), "");
    EXPECT_EQ(toy.input, in);
    EXPECT_EQ(toy.output, out);
    EXPECT_EQ(out[1], 6);
  }
  g_clear_pointer(&session, ge_session_free);
  EXPECT_EQ(toy.gain, "high");
  EXPECT_EQ(toy.opened, 1);
  EXPECT_EQ(toy.closed, 1);
}

TEST_F(Pipeline, ASessionSurvivesEachFailureOfAnEngine) {
  EDIT_GRAPH(g) CHAIN(NODE("x")->NODE("y", OP_CFG(Triple)));
  toy.fail_in = "open";
  EXPECT_EQ(add(g), "engine 'toy': it failed, and gave no reason");
  toy.fail_in = "compile";
  ASSERT_EQ(add(g), "");
  EXPECT_EQ(build(), "engine 'toy': it failed, and gave no reason");
  toy.fail_in = "run";
  EXPECT_TRUE(contains(run_error({{"x", x.get()}}), "node 'y' (Triple): it failed"));
  toy.fail_in = "";
  EXPECT_EQ(numbers_of(run({x})), (Numbers{3, -6}));
}

TEST_F(Pipeline, PartitionsInterleavedBranchesIntoFewSubgraphs) {
  std::string previous = "x";
  EDIT_GRAPH(g) {
    for (const std::string branch : {"a", "b", "c"}) {
      CHAIN(NODE(previous.c_str())
                ->NODE(branch.c_str(), OP_CFG(Triple))
                ->NODE((branch + "/abs").c_str(), OP_CFG(Abs))
                ->NODE("y"));
      previous = branch;
    }
    CHAIN(NODE("y", OP_CFG(Sum)));
  }
  ASSERT_EQ(add(g, 1, {"engines=toy,reference"}), "");
  EXPECT_EQ(numbers_of(run({x})), (Numbers{39, 78}));
  EXPECT_EQ(toy.subgraph_sizes, std::vector<int>{3});
  EXPECT_EQ(ge_node_subgraph(node(compiled(), "x")), -1);
  EXPECT_EQ(ge_node_subgraph(node(compiled(), "c")), 0);
  EXPECT_EQ(ge_node_subgraph(node(compiled(), "y")), 1);
}

// Adds `count` nodes of one op in a row, and gives the last one's value.
GeValue *extend(GeValue *end, const GeOp *op, int count) {
  for (int i = 0; i < count; i++) {
    GeNode *next = ge_block_add_node(ge_node_parent(ge_value_node(end)), nullptr, op);
    ge_node_set_input(next, 0, end);
    end = ge_node_output(next, 0);
  }
  return end;
}

TEST_F(Pipeline, SharesSlotsBetweenValuesThatAreNeverLiveTogether) {
  GeValue *kept = extend(value(g, "x"), &ge_op_Triple, 1);
  GeValue *end = extend(kept, &ge_op_Triple, 8);
  EDIT_GRAPH(g) CHAIN(NODE("y", OP_CFG(Add, INPUTS(ge_value_name(kept), ge_value_name(end)))));
  ASSERT_EQ(add(g), "");
  EXPECT_EQ(numbers_of(run({x})), (Numbers{19686, -39372}));
  std::set<int> slots;
  GE_FOR_EACH_NODE(each, ge_graph_root(compiled())) {
    if (ge_node_op(each) == &ge_op_Triple) slots.insert(ge_value_slot(ge_node_output(each, 0)));
  }
  EXPECT_EQ(slots, (std::set<int>{0, 1, 2}));
  EXPECT_EQ(ge_value_slot(value(compiled(), "x")), -1);
  EXPECT_EQ(ge_value_slot(value(compiled(), "y")), -1);
}

// Runs a graph on a stack so small that recursion over its nodes would overflow it.
Numbers run_on_small_stack(const GeGraph *graph, const Tensor &input) {
  Numbers result;
  auto job = [&] { result = numbers_of(Runner(graph).run({input})[0]); };
  auto start = [](void *argument) -> void * {
    (*static_cast<decltype(job) *>(argument))();
    return nullptr;
  };
  pthread_attr_t settings;
  pthread_attr_init(&settings);
  pthread_attr_setstacksize(&settings, 512 << 10);
  pthread_t thread;
  if (pthread_create(&thread, &settings, start, &job) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&settings);
  return result;
}

TEST_F(Pipeline, CompilesALongChain) {
  extend(value(g, "x"), &ge_op_Neg, 100001);
  EXPECT_EQ(run_on_small_stack(g, x), (Numbers{-1, 2}));
}

TEST_F(Pipeline, CompilesAWideFan) {
  const int width = 20000;
  EDIT_GRAPH(g) {
    CHAIN(NODE("all", OP_CFG(Concat, ATTR("axis", 0)))->NODE("y", OP_CFG(ReduceMin)));
    for (int i = 1; i <= width; i++) {
      CHAIN(NODE("x")
                ->NODE(std::to_string(i).c_str(), OP_CFG(LeakyRelu, ATTR("alpha", i)))
                ->NODE("all"));
    }
  }
  EXPECT_EQ(run_on_small_stack(g, x), Numbers{-2 * width});
}

}  // namespace
