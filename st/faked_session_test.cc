// Whole sessions on the faked environment, and the assertions that look into them.
#include <ge/testing.h>
#include <gtest/gtest-spi.h>

#include "flow_support.h"

namespace {

class FakedSession : public testing::Test {
 protected:
  FakedSession() {
    env.install_default();
    EDIT_GRAPH(layer.get()) {
      INPUT("x", SHAPE(2));
      CONSTANT("bias", 1, -5);
      APPLY("add", Add, "x", "bias");
      APPLY("relu", Relu, "add");
    }
  }

  FakeEnv env;
  std::shared_ptr<GeGraph> layer{ge_graph_new("layer"), ge_graph_free};
  Tensor x = tensor({2}, {2, 3});
};

TEST_F(FakedSession, BuildsAnAddWhoseInputsDeclareNothing) {
  DEF_GRAPH(g) {
    CHAIN(NODE("left", OP_CFG(Data))->NODE("add", OP_CFG(Add)));
    CHAIN(NODE("right", OP_CFG(Data))->NODE("add"));
  }
  Runner session = env.session(g);
  EXPECT_EQ(session.build_error(), "");
  EXPECT_EQ(numbers_of(session.run({x, x})[0]), (Numbers{4, 6}));
  EXPECT_PLACED(session.compiled(), "add", "device");
}

// One variable of a V1 loop. Its body reads output 1 of "switch_NAME" and defines "step_NAME".
void add_loop_variable(GeGraph *graph, const std::string &name) {
  std::string enter = "enter_" + name, merge = "merge_" + name, branch = "switch_" + name;
  std::string step = "step_" + name, next = "next_" + name, leave = "exit_" + name;
  EDIT_GRAPH(graph) {
    CHAIN(NODE(name.c_str(), OP_CFG(Data, DTYPE(GE_INT32), SCALAR_SHAPE))
              ->NODE(enter.c_str(), OP_CFG(Enter, ATTR("frame_name", "loop")))
              ->NODE(merge.c_str(), OP_CFG(Merge))
              ->NODE(branch.c_str(), OP_CFG(Switch, INPUTS("go_on")))
              ->NODE(leave.c_str(), OP_CFG(Exit)));
    CHAIN(NODE(branch.c_str())
              ->EDGE(1, 0)
              ->NODE(step.c_str())
              ->NODE(next.c_str(), OP_CFG(NextIteration))
              ->NODE(merge.c_str()));
  }
}

TEST_F(FakedSession, RunsAV1LoopThatDoublesFiveTimes) {
  g_autoptr(GeGraph) g = ge_graph_new("doubling");
  add_loop_variable(g, "i");
  add_loop_variable(g, "a");
  EDIT_GRAPH(g) {
    CHAIN(NODE("one", OP_CFG(Const, DTYPE(GE_INT32), VALUES(1)))->NODE("step_i", OP_CFG(Add)));
    CHAIN(NODE("two", OP_CFG(Const, DTYPE(GE_INT32), VALUES(2)))->NODE("step_a", OP_CFG(Mul)));
    CHAIN(NODE("five", OP_CFG(Const, DTYPE(GE_INT32), VALUES(5))));
    CHAIN(NODE("less", OP_CFG(Less, INPUTS("merge_i", "five")))->NODE("go_on", OP_CFG(LoopCond)));
    RESULTS("out", "exit_a", "exit_i");
  }
  Runner session = env.session(g);
  EXPECT_EQ(session.build_error(), "");
  for (uint32_t seed = 0; seed < 10; seed++) {
    env.set_seed(seed);
    Tensors y = session.run({tensor({}, {0}, GE_INT32), tensor({}, {2}, GE_INT32)});
    EXPECT_EQ(numbers_of(y[0]), Numbers{64});
    EXPECT_EQ(numbers_of(y[1]), Numbers{5});
    EXPECT_EQ(runs_of(session, "Mul"), 5);
  }
}

TEST_F(FakedSession, RecordsEveryCallInOrder) {
  env.reset().install(FakeEngine("npu").claims("Add, Relu").own_memory());
  {
    Runner session = env.session(layer.get());
    EXPECT_EQ(numbers_of(session.run({x})[0]), (Numbers{3, 0}));
    EXPECT_GT(env.bytes_in_use(), 0U);
    EXPECT_CALL_ORDER(env, "npu: open", "npu: claim add", "npu: lay out relu",
                      "npu: compile add,relu", "npu: launch add");
    env.clear_calls();
    session.run({x});
    EXPECT_EQ(env.calls(), (Names{"npu: upload 8 bytes", "npu: launch add", "npu: launch relu",
                                  "npu: download 8 bytes"}));
  }
  EXPECT_CALL_ORDER(env, "npu: release", "npu: close");
  EXPECT_EQ(env.bytes_in_use(), 0U);
  EXPECT_NONFATAL_FAILURE(EXPECT_CALL_ORDER(env, "npu: close", "npu: release"), "too early");
}

TEST_F(FakedSession, PlacesOnTheLatestEngineThatClaims) {
  env.install(FakeEngine("npu").claims("Relu"));
  DUMP_GRAPH_WHEN(env, "infer", "place");
  env.session(layer.get()).run({x});
  CHECK_GRAPH(env, "infer") {
    EXPECT_PLACED(graph, "relu", "(no engine)");
  }
  CHECK_GRAPH(env, "place") {
    EXPECT_PLACED(graph, "relu", "npu");
    EXPECT_PLACED(graph, "add", "device");
  }
  EXPECT_EQ(env.calls(GE_CALL_REFUSE), Names{"npu: refuse add"});
  EXPECT_NONFATAL_FAILURE(CHECK_GRAPH(env, "fuse") text_of(graph), "no graph was kept");
}

TEST_F(FakedSession, ResetLeavesTheReferenceEngineAndOldSessions) {
  Runner before = env.session(layer.get());
  env.install_op({"Mystery"});
  env.reset();
  EXPECT_FALSE(ge_env_find_op(env, "Mystery"));
  Runner after = env.session(layer.get());
  EXPECT_TRUE(near(before.run({x})[0], after.run({x})[0], 0));
  EXPECT_PLACED(before.compiled(), "add", "device");
  EXPECT_PLACED(after.compiled(), "add", "reference");
  EXPECT_EQ(env.calls(), Names{});
}

TEST_F(FakedSession, RefusesNamesThatAreTakenOrMissing) {
  EXPECT_NONFATAL_FAILURE(env.install(FakeEngine("device")), "is taken");
  EXPECT_NONFATAL_FAILURE(env.install(FakeEngine(nullptr)), "has no name");
  EXPECT_NONFATAL_FAILURE(env.install(FakeEngine(GeEngine{GE_ENGINE_VERSION, "bare"})), "refuse");
  EXPECT_NONFATAL_FAILURE(env.install_op({"Add"}), "is taken");
}

TEST_F(FakedSession, RunsFakeOps) {
  const GeOp *fork = env.install_op({"Fork", 1, 2});
  const GeOp *reverse =
      env.install_op({"Reverse", 1, 1, nullptr, [](const GeTask *task, GError **) {
                        auto *from = static_cast<float *>(task->inputs[0]->data);
                        std::reverse_copy(from, from + ge_view_count(task->inputs[0]),
                                          static_cast<float *>(task->outputs[0]->data));
                        return true;
                      }});
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data))->NODE("fork", FAKE_CFG(fork))->NODE("y", OP_CFG(Sub)));
    CHAIN(NODE("fork")->EDGE(1, 0)->NODE("reverse", FAKE_CFG(reverse))->NODE("y"));
  }
  Runner session = env.session(g);
  EXPECT_EQ(numbers_of(session.run({x})[0]), (Numbers{-1, 1}));
  EXPECT_PLACED(session.compiled(), "reverse", "device");
}

TEST_F(FakedSession, RunsAClaimedCompositeWhole) {
  env.install(FakeEngine("npu").claims("Softmax").own_memory());
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), 3)))
              ->NODE("turned", OP_CFG(Transpose))
              ->NODE("y", OP_CFG(Softmax, ATTR("axis", 0))));
  }
  Runner session = env.session(g);
  for (int64_t rows : {2, 5}) {
    Tensor input = random_tensor({rows, 3}, 1);
    EXPECT_TRUE(near(session.run({input})[0], Runner(g, kPlain).run({input})[0]));
    EXPECT_EQ(runs_of(session, "Softmax"), 1);
  }
}

TEST_F(FakedSession, CapsMemoryAndRecovers) {
  env.install(FakeEngine("small").own_memory(1024));
  DEF_GRAPH(g) CHAIN(NODE("x", OP_CFG(Data, SHAPE(-1)))->NODE("y", OP_CFG(Neg)));
  Runner session = env.session(g);
  EXPECT_TRUE(contains(session.error({random_tensor({300}, 1)}), "'small': out of memory"));
  EXPECT_EQ(numbers_of(session.run({x})[0]), (Numbers{-2, -3}));
}

TEST_F(FakedSession, FailsOneCallOrAllFromThenOn) {
  Runner session = env.session(layer.get());
  env.fail({2, false, GE_CALL_LAUNCH, "device"});
  EXPECT_TRUE(contains(session.error({x}), "injected fault in \"device: launch relu\""));
  EXPECT_EQ(session.error({x}), "");
  env.fail({2, true, GE_CALL_DOWNLOAD});
  EXPECT_EQ(session.error({x}), "");
  for (int i = 0; i < 2; i++) EXPECT_TRUE(contains(session.error({x}), "download"));
  env.fail({1, true, 0, "host"});
  EXPECT_EQ(session.error({x}), "");
}

DEF_RULE(drop_relu) {
  MATCH CHAIN(NODE("y", OP_CFG(Relu, INPUTS("x"))));
  REPLACE_WITH("x");
}

TEST_F(FakedSession, ComparesNumbersWithAPassOffAndOn) {
  static const GeRuleFunc rules[] = {drop_relu, nullptr};
  static const GePass hasty = {"hasty", "Assumes that nothing is negative", false, nullptr, rules};
  env.install(hasty);
  EXPECT_SAME_NUMBERS(env, "hasty", layer.get(), {tensor({2}, {7, 8})});
  EXPECT_NONFATAL_FAILURE(EXPECT_SAME_NUMBERS(env, "hasty", layer.get(), {x}),
                          "'hasty' changes output 0: element 1 is -2, not 0");
  GeFeed feed = {nullptr, x.get()};
  Runner session = env.session(layer.get());
  EXPECT_TRUE(contains(
      error_of(ge_session_check_passes, session.session(), Runner::kGraphId, &feed, 1, 1e-5),
      "'hasty'"));
}

TEST_F(FakedSession, ShowsUnequalGraphsAsADiff) {
  g_autoptr(GeGraph) other = ge_graph_copy(layer.get());
  EXPECT_GRAPH_EQ(other, layer.get());
  EDIT_GRAPH(other) APPLY("extra", Neg, "relu");
  EXPECT_NONFATAL_FAILURE(EXPECT_GRAPH_EQ(layer.get(), other), "+  extra = Neg(relu)");
}

// The cpu engine stands for a user's: it fuses, packs weights and asks for scratch memory.
class WrappedEngine : public testing::Test {
 protected:
  // The fused node must give the reference engine's numbers.
  void expect_a_dense_layer() {
    Tensor weights = random_tensor({8, 5}, 1), x = random_tensor({3, 8}, 2);
    DEF_GRAPH(g) {
      INPUT("x", SHAPE(3, 8));
      CHAIN(NODE("w", OP_CFG(Const, ATTR("value", weights.get()))));
      CHAIN(NODE("product", OP_CFG(MatMul, INPUTS("x", "w")))->NODE("y", OP_CFG(Relu)));
    }
    Runner session = env.session(g);
    EXPECT_TRUE(near(session.run({x})[0], Runner(g, kPlain).run({x})[0]));
    EXPECT_EQ(session.kernels(), Names{"Dense"});
    EXPECT_EQ(count_of(session.compiled(), ge_op_Pack), 1);
    env.fail({1, false, GE_CALL_LAUNCH});
    EXPECT_TRUE(contains(session.error({x}), "cpu: launch y"));
  }

  std::shared_ptr<GeEnv> built_in{ge_env_new_default(), ge_env_unref};
  GeEngine real = *ge_env_find_engine(built_in.get(), "cpu");
  FakeEnv env;
};

TEST_F(WrappedEngine, RunsAsItIs) {
  env.install(FakeEngine(real));
  expect_a_dense_layer();
  EXPECT_EQ(env.calls(GE_CALL_UPLOAD), Names{});
}

TEST_F(WrappedEngine, RunsItsKernelsOnFakedMemoryAndStreams) {
  env.install(FakeEngine(real).own_memory().own_stream()).set_seed(1);
  expect_a_dense_layer();
  EXPECT_CALL_ORDER(env, "cpu: upload 96 bytes", "cpu: launch y", "cpu: download 60 bytes");
}

TEST_F(WrappedEngine, CompilesForHardwareThatIsNotThere) {
  static const GeMemory absent = {};
  static int compiled;
  compiled = 0;
  real.memory = &absent;
  real.compile = [](void *, const GeNode *const *, int count, GeKernel *kernels, GError **) {
    for (int i = 0; i < count; i++, compiled++) {
      kernels[i].run = [](const GeTask *, GError **) { return false; };
    }
    return true;
  };
  env.install(FakeEngine(real).fake_launch());
  expect_a_dense_layer();
  EXPECT_EQ(compiled, 2);
}

TEST_F(WrappedEngine, KeepsItsOwnMemory) {
  static const GeMemory plain = {
      [](void *, size_t bytes, GError **) { return g_aligned_alloc(1, bytes, 64); },
      [](void *, void *memory) { g_aligned_free(memory); },
      [](void *, void *to, bool, const void *from, bool, size_t bytes, GError **) {
        return memcpy(to, from, bytes) != nullptr;
      }};
  real.memory = &plain;
  env.install(FakeEngine(real));
  expect_a_dense_layer();
  EXPECT_CALL_ORDER(env, "cpu: upload 96 bytes", "cpu: download 60 bytes", "cpu: release");
}

}  // namespace
