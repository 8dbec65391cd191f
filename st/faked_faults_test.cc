// The fakes catch planted faults; and the executor, on fakes, survives faults and any schedule.
#include <ge/testing.h>

#include <set>
#include <thread>

#include "flow_support.h"

namespace {

// Each test plants its fault after every built-in pass has had its say.
class Sabotage : public testing::Test {
 protected:
  Sabotage() {
    pass.data = this;
    pass.run = [](GeGraph *graph, GePassContext *context, GError **) {
      auto *test = static_cast<Sabotage *>(ge_pass_data(context));
      int seen = 0;
      GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
        if (ge_node_op(node) != test->op || seen++ != test->victim) continue;
        if (ge_node_output(node, 0)) {
          ge_value_replace(ge_node_output(node, 0), ge_node_input(node, 0));
        }
        ge_node_remove(node);
      }
      test->candidates = seen;
      return GE_PASS_CHANGED;
    };
    env.install(FakeEngine("host"))
        .install(FakeEngine("npu").claims("Relu").own_memory().own_stream());
    EXPECT_TRUE(ge_env_add_pass_after(env, &pass, "lower-blocks", nullptr));
  }

  // Of a graph that goes from the host to the device and back, without its k-th node of an op.
  std::string error_without(const GeOp &removed, int k) {
    DEF_GRAPH(g) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))
                ->NODE("before", OP_CFG(Neg))
                ->NODE("relu", OP_CFG(Relu))
                ->NODE("after", OP_CFG(Neg)));
    }
    op = &removed;
    victim = k;
    return env.session(g).error({tensor({2}, {1, -2})});
  }

  GePass pass = {"sabotage", "Removes one node"};
  const GeOp *op = nullptr;
  int victim = 0, candidates = 0;
  FakeEnv env;
};

TEST_F(Sabotage, ARemovedWaitIsARaceUnderEverySeed) {
  ASSERT_EQ(error_without(ge_op_Recv, -1), "");
  ASSERT_GT(candidates, 0);
  for (uint32_t seed = 0; seed < 20; seed++) {
    env.set_seed(seed);
    std::string error = error_without(ge_op_Recv, candidates - 1);
    EXPECT_TRUE(contains(error, "race: "));
    EXPECT_TRUE(contains(error, "'relu'"));
    EXPECT_TRUE(contains(error, "stream 'npu'"));
    EXPECT_TRUE(contains(error, seed ? "(replay with seed " + std::to_string(seed) + ")" : ""));
    EXPECT_EQ(error_without(ge_op_Recv, candidates - 1), error);
  }
}

TEST_F(Sabotage, ARemovedSignalIsADeadlock) {
  env.set_seed(7);
  std::string error = error_without(ge_op_Send, 0);
  EXPECT_TRUE(contains(error, "deadlock"));
  EXPECT_TRUE(contains(error, "(replay with seed 7)"));
}

TEST_F(Sabotage, ARemovedUploadFailsTheDevicesKernel) {
  std::string error = error_without(ge_op_Transfer, 0);
  EXPECT_TRUE(contains(error, "'relu'"));
  EXPECT_TRUE(
      contains(error, "input 0 is in the memory of the host, not of npu: a copy is missing"));
}

TEST_F(Sabotage, ARemovedDownloadFailsTheHostsKernel) {
  std::string error = error_without(ge_op_Transfer, 1);
  EXPECT_TRUE(contains(error, "'after'"));
  EXPECT_TRUE(contains(error, "the host reads 'relu', which is in the memory of npu"));
}

TEST(Scheduler, InterleavesTheWritersOfOneConcatWithoutAReport) {
  FakeEnv env;
  env.install_default();
  DEF_GRAPH(g) {
    INPUT("x", SHAPE(2, 2));
    CHAIN(NODE("a", OP_CFG(Neg, INPUTS("x"), INFO(GE_INFO_STREAM, "left"))));
    CHAIN(NODE("b", OP_CFG(Relu, INPUTS("x"), INFO(GE_INFO_STREAM, "right"))));
    CHAIN(NODE("both", OP_CFG(Concat, INPUTS("a", "b"), ATTR("axis", 1))));
  }
  Runner session = env.session(g);
  std::set<Names> orders;
  for (uint32_t seed = 1; seed <= 60; seed++) {
    env.set_seed(seed);
    Tensors x = {tensor({2, 2}, {1, -2, 3, -4})};
    EXPECT_EQ(numbers_of(session.run(x)[0]), (Numbers{-1, 2, 1, 0, -3, 4, 3, 0}));
    Names order = session.kernels();
    session.run(x);
    EXPECT_EQ(session.kernels(), order);
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 2U);
  auto base = [&](const char *name) {
    return ge_value_storage(ge_graph_find_value(session.compiled(), name))->base;
  };
  EXPECT_EQ(base("a"), base("b"));
}

TEST(Scheduler, ChecksRunsThatOverlapApart) {
  FakeEnv env;
  env.install_default().set_seed(3);
  DEF_GRAPH(g) CHAIN(NODE("x", OP_CFG(Data, SHAPE(1)))->NODE("y", OP_CFG(Neg)));
  Session session({}, env);
  uint32_t id = session.add(g);
  auto run_many = [&](double x) {
    for (int i = 0; i < 200; i++) {
      EXPECT_EQ(numbers_of(session.run(id, {tensor({1}, {x})})[0]), Numbers{-x});
    }
  };
  std::thread other(run_many, 1);
  run_many(2);
  other.join();
}

// Each step takes a batch, squashes its prediction in a loop, and moves the weights and the bias.
GeGraph *training_step() {
  DEF_GRAPH(g) {
    CHAIN(NODE("batch", OP_CFG(IteratorGetNext, ATTR("queue", "in"), OUTPUT_COUNT(1))));
    VARIABLE("w", SHAPE(3, 1));
    VARIABLE("b", SHAPE(1, 1));
    CONSTANT("rate", 0.125);
    INTEGER_CONSTANT("trips", 2);
    APPLY("product", MatMul, "batch", "w");
    APPLY("guess", Add, "product", "b");
    COUNTED_LOOP("squashed", "trips", "guess");
    SUBGRAPH("squashed", "body") {
      PARAMETER("trip");
      PARAMETER("carried");
      BOOL_CONSTANT("again", true);
      CONSTANT("gain", 1.5);
      CHAIN(NODE("scaled", OP_CFG(Mul, INPUTS("carried", "gain")))
                ->NODE("tanh", OP_CFG(Tanh, INFO(GE_INFO_STREAM, "inner"))));
      RESULTS("next", "again", "tanh");
    }
    CHAIN(NODE("dw", OP_CFG(MatMul, INPUTS("batch", "squashed"), ATTR("transpose_a", true),
                            INFO(GE_INFO_STREAM, "weights"))));
    CHAIN(NODE("db", OP_CFG(ReduceSum, INPUTS("squashed"), INFO(GE_INFO_STREAM, "bias"))));
    CHAIN(NODE("move_w", OP_CFG(ApplyGradientDescent, INPUTS("w", "rate", "dw"),
                                INFO(GE_INFO_STREAM, "weights"))));
    APPLY("move_b", ApplyGradientDescent, "b", "rate", "db");
    CHAIN(NODE("db")->NODE("report", OP_CFG(Enqueue, ATTR("queue", "out"))));
    RESULTS("results", "squashed");
  }
  return g_steal_pointer(&g);
}

class Trainer {
 public:
  static constexpr int kSteps = 3;

  // With -1 rows, each batch is longer than the last.
  Trainer(GeEnv *env, const Options &options, int rows = -1)
      : session_(options, env), rows_(rows) {}

  // From the same start each time. Gives the last output, the reports, the weights and the bias.
  Outcome train() {
    Outcome last;
    auto succeeds = [&](const Outcome &outcome) { return !(last = outcome).code; };
    refill();
    if ((!added_ && !(added_ = succeeds(add()))) ||
        !succeeds(session_.try_set("w", random_tensor({3, 1}, 1))) ||
        !succeeds(session_.try_set("b", tensor({1, 1}, {0.5}))) ||
        !succeeds(session_.try_run(id_))) {
      return last;
    }
    Tensors results = last.outputs;
    Numbers reports = drain(out_);
    results.push_back(tensor({static_cast<int64_t>(reports.size())}, reports));
    for (const char *name : {"w", "b"}) {
      if (!succeeds(session_.try_variable(name))) return last;
      results.push_back(last.outputs[0]);
    }
    return {results};
  }

 private:
  Outcome add() {
    g_autoptr(GeGraph) g = training_step();
    id_ = attempts_++;
    return session_.try_add(g, {"iterations_per_loop=" + std::to_string(kSteps)});
  }

  void refill() {
    drain(in_);
    drain(out_);
    for (int i = 0; i < kSteps; i++) {
      push(in_, {random_tensor({rows_ < 0 ? 2 + i : rows_, 3}, 10 + i)});
    }
  }

  Session session_;
  int rows_;
  GeQueue *in_ = session_.add_queue("in", {{GE_FLOAT32, 2, {rows_, 3}}});
  GeQueue *out_ = session_.add_queue("out", {{GE_FLOAT32, 2, {1, 1}}});
  uint32_t id_ = 0, attempts_ = 0;
  bool added_ = false;
};

TEST_F(Sabotage, NoRemovedWaitChangesTrainingUnreported) {
  Outcome want = Trainer(nullptr, kPlain, 2).train();
  std::set<std::string> races;
  op = &ge_op_Recv;
  for (victim = 0; victim == 0 || victim < candidates; victim++) {
    Trainer trainer(env, {}, 2);
    for (uint32_t seed = 1; seed <= 10; seed++) {
      env.set_seed(seed);
      Outcome got = trainer.train();
      EXPECT_TRUE(!got.code || got.code == GE_ERROR_STREAMS) << got.message;
      for (size_t i = 0; !got.code && i < want.outputs.size(); i++) {
        EXPECT_TRUE(near(got.outputs[i], want.outputs[i], 0)) << victim << ", seed " << seed;
      }
      for (const char *kind : {"race: it reads", "race: it writes"}) {
        if (contains(got.message, kind)) races.insert(kind);
      }
    }
  }
  EXPECT_EQ(races.size(), 2U);
}

enum Hardware { kOneDevice, kDeviceAndHost, kTwoDevices };

class FakedTraining : public testing::TestWithParam<std::tuple<bool, Hardware>> {
 protected:
  void install() {
    Hardware hardware = std::get<Hardware>(GetParam());
    env.install_default();
    if (hardware == kDeviceAndHost) env.reset().install(FakeEngine("host").forwards());
    if (hardware != kOneDevice) {
      env.install(FakeEngine("npu").claims("MatMul,Mul").own_memory().own_stream().forwards());
    }
  }

  void expect_the_same_bits(const Outcome &got) const {
    ASSERT_EQ(got.message, "");
    ASSERT_EQ(want.message, "");
    for (size_t i = 0; i < want.outputs.size(); i++) {
      EXPECT_TRUE(near(got.outputs[i], want.outputs[i], 0)) << "result " << i;
    }
  }

  // False once the fault comes too late to strike.
  bool survives(const GeFakeFault &fault) {
    install();
    env.fail(fault);
    bool struck = false;
    {
      Trainer trainer(env, options);
      Outcome outcome = trainer.train();
      g_autoptr(GArray) calls = ge_fake_env_calls(env.get(), GE_CALL_ANY);
      for (guint i = 0; i < calls->len; i++) struck |= g_array_index(calls, GeFakeCall, i).faulted;
      EXPECT_EQ(bool(contains(outcome.message, "injected fault")), struck) << outcome.message;
      env.fail({});
      expect_the_same_bits(trainer.train());
    }
    EXPECT_EQ(env.bytes_in_use(), 0U);
    return struck;
  }

  FakeEnv env;
  Options options = {"threads=1",
                     std::get<bool>(GetParam()) ? "disable_passes=" : "disable_passes=all"};
  Outcome want = Trainer(nullptr, kPlain).train();
};

TEST_P(FakedTraining, GivesTheSameBitsUnderEverySeed) {
  install();
  Trainer trainer(env, options);
  std::set<Names> orders;
  for (uint32_t seed = 0; seed < 200 && !HasFailure(); seed++) {
    env.set_seed(seed);
    env.clear_calls();
    expect_the_same_bits(trainer.train());
    orders.insert(env.calls(GE_CALL_LAUNCH));
  }
  EXPECT_GT(orders.size(), 20U);
}

TEST_P(FakedTraining, SurvivesAFaultInEachCall) {
  for (bool persists : {false, true}) {
    int call = 1;
    for (; !HasFailure(); call++) {
      SCOPED_TRACE(testing::Message() << "call " << call << (persists ? " and after" : ""));
      if (!survives({call, persists})) break;
    }
    EXPECT_GT(call, 50);
  }
}

std::string name_of(const testing::TestParamInfo<FakedTraining::ParamType> &way) {
  const Names kinds = {"OneDevice", "DeviceAndHost", "TwoDevices"};
  return (std::get<bool>(way.param) ? "Optimised" : "Plain") + kinds[std::get<Hardware>(way.param)];
}

INSTANTIATE_TEST_SUITE_P(, FakedTraining,
                         testing::Combine(testing::Bool(),
                                          testing::Values(kOneDevice, kDeviceAndHost, kTwoDevices)),
                         name_of);

}  // namespace
