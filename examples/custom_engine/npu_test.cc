// Trains a linear model on the engine. Its claims and kernels are real; its memory is faked, so a
// kernel that is handed a host address, or a missing copy, fails the run.
#include "npu.h"

#include <ge/testing.h>

using namespace ge::test;

constexpr int kBatch = 8, kLoops = 4, kStepsPerLoop = 10;
const std::string kLooped = "iterations_per_loop=" + std::to_string(kStepsPerLoop);

// One step of gradient descent on the mean of (x w - y) squared.
GeGraph *training_step() {
  DEF_GRAPH(step) {
    CHAIN(NODE("w", OP_CFG(Variable, SHAPE(2, 1))));
    CHAIN(NODE("batch", OP_CFG(IteratorGetNext, ATTR("queue", "batches"), OUTPUT_COUNT(2))));

    CHAIN(NODE("guess", OP_CFG(MatMul, INPUTS("batch", "w")))->NODE("miss", OP_CFG(Sub)));
    CHAIN(NODE("batch")->EDGE(1, 1)->NODE("miss"));
    CHAIN(NODE("square", OP_CFG(Mul, INPUTS("miss", "miss")))
              ->NODE("loss", OP_CFG(ReduceMean))
              ->NODE("out", OP_CFG(NetOutput)));

    CHAIN(NODE("slope", OP_CFG(MatMul, INPUTS("batch", "miss"), ATTR("transpose_a", true))));
    CHAIN(NODE("rate", OP_CFG(Const, VALUES(0.5 / kBatch))));
    CHAIN(NODE("update", OP_CFG(ApplyGradientDescent, INPUTS("w", "rate", "slope"))));
  }
  return g_steal_pointer(&step);
}

// Samples of y = 3 a - 2 b.
void queue_batches(GeSession *session) {
  const GeType types[] = {{GE_FLOAT32, 2, {kBatch, 2}}, {GE_FLOAT32, 2, {kBatch, 1}}};
  GeQueue *queue = ge_session_add_queue(session, "batches", types, 2, 0, nullptr);
  ASSERT_TRUE(queue);
  for (int seed = 0; seed < kLoops * kStepsPerLoop; seed++) {
    Tensor x = random_tensor({kBatch, 2}, seed);
    Numbers pairs = numbers_of(x), answers(kBatch);
    for (int i = 0; i < kBatch; i++) answers[i] = 3 * pairs[2 * i] - 2 * pairs[2 * i + 1];
    Tensor y = tensor({kBatch, 1}, answers);
    GeTensor *batch[] = {x.get(), y.get()};
    ASSERT_EQ(error_of(ge_queue_push, queue, batch), "");
  }
}

struct Training {
  Tensors losses;  // after each loop
  Tensor weights;
};

// Nothing falls back: a node that this engine cannot run is an error.
Training train(FakeEnv &env, const std::string &engine) {
  g_autoptr(GeGraph) step = training_step();
  Runner session = env.session(step, {"engines=" + engine, kLooped});
  session.set_variable("w", tensor({2, 1}, {0, 0}));
  queue_batches(session.session());
  Tensors losses(kLoops);
  for (Tensor &loss : losses) loss = session.run()[0];
  return {losses, session.variable("w")};
}

class Npu : public testing::Test {
 protected:
  Npu() {
    env.install(FakeEngine(npu_engine).own_memory().own_stream());
  }
  FakeEnv env;
};

TEST_F(Npu, LearnsWhatTheReferenceEngineLearns) {
  Training got = train(env, "npu"), want = train(env, "reference");
  for (int i = 0; i < kLoops; i++) EXPECT_TRUE(near(got.losses[i], want.losses[i]));
  EXPECT_LT(numbers_of(got.losses.back()).at(0), numbers_of(got.losses.front()).at(0) / 100);
  EXPECT_TRUE(near(got.weights, tensor({2, 1}, {3, -2}), 0.01));
}

TEST_F(Npu, KeepsTheWeightsOnTheDevice) {
  train(env, "npu");
  Names calls = env.calls();
  EXPECT_EQ(std::count(calls.begin(), calls.end(), "npu: launch slope"), kLoops * kStepsPerLoop);
  EXPECT_EQ(std::count(calls.begin(), calls.end(), "npu: download 8 bytes"), 1);
  EXPECT_EQ(env.bytes_in_use(), 0U);  // the session is gone
}

TEST_F(Npu, SaysWhyItRefusesANode) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(2, 2, 2)))->NODE("y", OP_CFG(Add, INPUTS("x"))));
  }
  EXPECT_TRUE(contains(env.session(g, {"engines=npu"}).build_error(),
                       "node 'y' (Add): no engine runs it; npu: it takes at most two axes"));
}
