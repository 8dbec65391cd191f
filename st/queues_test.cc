// Queues, and runs that wait on them, are cancelled or go on in the background.
#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "flow_support.h"

namespace {

// from, from + 1 and so on, up to but without `end`
Numbers counting(int from, int end) {
  Numbers numbers(end - from);
  std::iota(numbers.begin(), numbers.end(), from);
  return numbers;
}

template <typename Condition>
void wait_until(Condition holds) {
  while (!holds()) g_usleep(100);
}

// A callback that counts.
struct Source {
  int next, end;
  bool fails;
  std::atomic<bool> *freed;

  static bool give(GeTensor **batch, void *data, GError **error) {
    auto *source = static_cast<Source *>(data);
    if (source->next == source->end) {
      return source->fails && ge_fail(error, GE_ERROR_FILE, "the disk is gone");
    }
    *batch = ge_tensor_ref(tensor({1}, {1. * source->next++}).get());
    return true;
  }

  void start(GeQueue *queue) const {
    auto free_copy = [](void *data) {
      std::unique_ptr<Source> source(static_cast<Source *>(data));
      if (source->freed) *source->freed = true;
    };
    EXPECT_TRUE(ge_queue_feed_from(queue, give, new Source(*this), free_copy, nullptr));
  }
};

// Each step takes a batch from "in", adds its sum to "total", and puts that sum in "out".
class Queues : public BothWays {
 protected:
  static constexpr int kCapacity = 4;

  void SetUp() override {
    DEF_GRAPH(g) {
      CHAIN(NODE("batch", OP_CFG(IteratorGetNext, ATTR("queue", "in"), OUTPUT_COUNT(1)))
                ->NODE("sum", OP_CFG(ReduceSum, ATTR("keepdims", false)))
                ->NODE("report", OP_CFG(Enqueue, ATTR("queue", "out"))));
      VARIABLE("total", SCALAR_SHAPE);
      APPLY("add", AssignAdd, "total", "sum");
      RESULTS("results", "batch");
    }
    session.set("total", real(0));
    single = session.add(g);
    looping = session.add(g, {"iterations_per_loop=3"});
    run.reset(ge_run_new(session.get(), looping), ge_run_free);
  }

  void feed(int from, int end) const {
    for (int i = from; i < end; i++) EXPECT_TRUE(push(in, {tensor({1}, {1. * i})}));
  }

  Outcome steps(int64_t count) const {
    ge_run_set_iterations(run.get(), count);
    return session.try_run(looping, {}, run.get());
  }

  std::future<Outcome> start(int64_t count) {
    auto done = [](GeRun *, GeTensor *const *outputs, int count, const GError *error, void *data) {
      Outcome outcome = {{}, error ? error->code : 0, error ? error->message : ""};
      for (int i = 0; !error && i < count; i++) {
        if (outputs[i]) outcome.outputs.push_back(own(ge_tensor_ref(outputs[i])));
      }
      static_cast<std::promise<Outcome> *>(data)->set_value(outcome);
    };
    ge_run_wait(run.get());
    promise = {};
    std::future<Outcome> future = promise.get_future();
    ge_run_set_iterations(run.get(), count);
    EXPECT_TRUE(ge_run_start(run.get(), nullptr, 0, done, &promise, nullptr));
    return future;
  }

  void cancel_until_the_data_ends() {
    const int batches = 2000;
    Source{0, batches, false, nullptr}.start(in);
    int64_t done = 0;
    for (int round = 0; !ge_run_reached_end(run.get()); round++) {
      std::future<Outcome> future = start(batches + 1);
      g_usleep(round % 7 * 50);
      ge_run_cancel(run.get());
      future.wait();
      ge_run_wait(run.get());
      done += ge_run_steps(run.get());
    }
    EXPECT_EQ(done, batches);
    EXPECT_EQ(drain(out), counting(0, batches));
    EXPECT_TRUE(near(session.variable("total"), real(batches * (batches - 1) / 2.), 0));
    EXPECT_TRUE(near(session.variable(GE_VARIABLE_GLOBAL_STEP), integer(batches), 0));
  }

  Session session{GetParam()};
  GeQueue *in = session.add_queue("in", {{GE_FLOAT32, 1, {-1}}}, kCapacity);
  GeQueue *out = session.add_queue("out", {{GE_FLOAT32, 0, {}}});
  uint32_t single = 0, looping = 0;
  std::promise<Outcome> promise;
  std::shared_ptr<GeRun> run;
};

TEST_P(Queues, RefuseWrongBatchesAndNames) {
  EXPECT_FALSE(push(in, {real(1)}));
  EXPECT_FALSE(push(in, {tensor({1}, {1}, GE_INT32)}));
  EXPECT_EQ(ge_queue_length(in), 0);
  GeType scalar = {GE_FLOAT32, 0, {}};
  EXPECT_FALSE(ge_session_add_queue(session.get(), "in", &scalar, 1, 0, nullptr));
  DEF_GRAPH(g) {
    CHAIN(NODE("next", OP_CFG(IteratorGetNext, ATTR("queue", "none"), OUTPUT_COUNT(1))));
  }
  EXPECT_TRUE(failed_with(session.try_once(g), GE_ERROR_NOT_FOUND, "'next'"));
  DEF_GRAPH(h) {
    CHAIN(NODE("pair", OP_CFG(Const, VALUES(1, 2)))
              ->NODE("put", OP_CFG(Enqueue, ATTR("queue", "out"))));
  }
  EXPECT_TRUE(failed_with(session.try_once(h), GE_ERROR_ARGUMENT, "'put'"));
}

TEST_P(Queues, HoldNoMoreThanTheirCapacity) {
  std::thread feeder([&] { feed(0, 50); });
  for (int i = 0; i < 50; i++) {
    wait_until([&] { return ge_queue_length(in) >= std::min(kCapacity, 50 - i); });
    EXPECT_LE(ge_queue_length(in), kCapacity);
    EXPECT_EQ(numbers_of(session.run(single)[0]), Numbers{1. * i});
  }
  feeder.join();
}

TEST_P(Queues, ClosingWakesAPushThatWaits) {
  feed(0, kCapacity);
  std::thread feeder([&] { EXPECT_FALSE(push(in, {tensor({1}, {9})})); });
  ge_queue_close(in);
  feeder.join();
  EXPECT_EQ(drain(in), counting(0, kCapacity));
}

TEST_P(Queues, ARunTakesOnlyTheBatchesThatItUses) {
  feed(0, 4);
  EXPECT_EQ(numbers_of(session.run(looping)[0]), Numbers{2});
  EXPECT_EQ(drain(in), Numbers{3});
  EXPECT_EQ(drain(out), counting(0, 3));
}

TEST_P(Queues, EveryBatchIsUsedOnceAcrossRunsAndGraphs) {
  std::thread feeder([&] { feed(0, 230); });
  for (int count = 1; count <= 20; count++) {
    EXPECT_EQ(steps(count).message, "");
    session.run(single);
  }
  feeder.join();
  EXPECT_EQ(drain(out), counting(0, 230));
}

TEST_P(Queues, ConcurrentRunsShareTheBatches) {
  std::thread other([&] {
    for (int i = 0; i < 20; i++) session.run(looping);
  });
  std::thread feeder([&] { feed(0, 200); });
  for (int i = 0; i < 20; i++) EXPECT_EQ(steps(7).message, "");
  other.join();
  feeder.join();
  EXPECT_EQ(drain(out), counting(0, 200));
}

TEST_P(Queues, TheEndOfTheDataEndsTheRunWithItsLastStep) {
  ASSERT_TRUE(push(in, {tensor({3}, {1, 2, 3})}));
  ASSERT_TRUE(push(in, {tensor({2}, {4, 5})}));
  ge_queue_close(in);
  Outcome outcome = steps(10);
  EXPECT_EQ(outcome.message, "");
  EXPECT_EQ(numbers_of(outcome.outputs[0]), (Numbers{4, 5}));
  EXPECT_EQ(ge_run_steps(run.get()), 2);
  EXPECT_TRUE(ge_run_reached_end(run.get()));
  EXPECT_EQ(drain(out), (Numbers{6, 9}));
  EXPECT_TRUE(near(session.variable(GE_VARIABLE_GLOBAL_STEP), integer(2)));

  outcome = steps(10);
  EXPECT_EQ(outcome.message, "");
  EXPECT_EQ(outcome.outputs[0], nullptr);
  EXPECT_EQ(ge_run_steps(run.get()), 0);
  EXPECT_TRUE(failed_with(session.try_run(looping), GE_ERROR_END_OF_DATA));
  EXPECT_TRUE(failed_with(session.try_run(single), GE_ERROR_END_OF_DATA));

  ge_queue_reopen(in);
  feed(0, 3);
  EXPECT_EQ(steps(3).message, "");
  EXPECT_FALSE(ge_run_reached_end(run.get()));
  EXPECT_EQ(drain(out), counting(0, 3));
}

TEST_P(Queues, ACallbackFeedsEpochAfterEpoch) {
  for (int epoch = 0; epoch < 2; epoch++) {
    Source{0, 100, false, nullptr}.start(in);
    EXPECT_EQ(steps(1000).message, "");
    EXPECT_EQ(drain(out), counting(0, 100));
    ge_queue_reopen(in);
  }
}

TEST_P(Queues, ACallbacksErrorFailsOnlyTheStepThatNeedsTheBatch) {
  Source{0, 5, true, nullptr}.start(in);
  EXPECT_EQ(steps(3).message, "");
  EXPECT_TRUE(failed_with(steps(3), GE_ERROR_FILE, "the disk is gone"));
  EXPECT_EQ(ge_run_steps(run.get()), 2);
  EXPECT_EQ(drain(out), counting(0, 5));
}

TEST_P(Queues, FreeingTheSessionStopsAnEndlessCallback) {
  std::atomic<bool> freed = false;
  {
    Session other;
    GeQueue *queue = other.add_queue("in", {{GE_FLOAT32, 1, {1}}}, 2);
    Source{0, -1, false, &freed}.start(queue);
    wait_until([&] { return ge_queue_length(queue) == 2; });
  }
  EXPECT_TRUE(freed);
}

TEST_P(Queues, ARunInTheBackgroundCallsBackWithItsOutputs) {
  std::future<Outcome> future = start(10);
  EXPECT_TRUE(failed_with(session.try_run(looping, {}, run.get()), GE_ERROR_ARGUMENT, "progress"));
  feed(0, 10);
  EXPECT_EQ(numbers_of(future.get().outputs.at(0)), Numbers{9});
  ge_run_wait(run.get());
  EXPECT_EQ(ge_run_steps(run.get()), 10);
}

TEST_P(Queues, AVariableCanBeReadWhileARunWaits) {
  std::future<Outcome> future = start(5);
  feed(1, 4);
  wait_until([&] { return numbers_of(session.variable("total")) == Numbers{6}; });
  feed(4, 6);
  EXPECT_EQ(future.get().message, "");
}

TEST_P(Queues, CancellingWakesARunThatWaits) {
  std::future<Outcome> future = start(5);
  feed(0, 2);
  wait_until([&] { return ge_queue_length(out) == 2; });
  ge_run_cancel(run.get());
  EXPECT_TRUE(failed_with(future.get(), GE_ERROR_CANCELLED));
  ge_run_wait(run.get());
  EXPECT_EQ(ge_run_steps(run.get()), 2);
  feed(2, 5);
  EXPECT_EQ(steps(3).message, "");
  EXPECT_EQ(drain(out), counting(0, 5));
}

TEST_P(Queues, CancellingWakesARunThatWaitsForAnothersVariables) {
  std::future<Outcome> future = start(2);
  feed(0, 1);
  wait_until([&] { return ge_queue_length(out) == 1; });
  g_autoptr(GeRun) second = ge_run_new(session.get(), single);
  ge_run_set_deadline(second, g_get_monotonic_time() + 1000);
  EXPECT_TRUE(failed_with(session.try_run(single, {}, second), GE_ERROR_DEADLINE));
  ge_run_set_deadline(second, 0);
  std::thread canceller([&] { ge_run_cancel(second); });
  EXPECT_TRUE(failed_with(session.try_run(single, {}, second), GE_ERROR_CANCELLED));
  canceller.join();
  feed(1, 2);
  EXPECT_EQ(future.get().message, "");
}

TEST_P(Queues, NoBatchIsLostOrUsedTwiceAcrossCancellations) {
  cancel_until_the_data_ends();
}

// total += batch, with a branch and a side stream between that and the step's other effect.
GeGraph *step_in_two_halves(const char *queue) {
  DEF_GRAPH(g) {
    VARIABLE("total", SCALAR_SHAPE);
    CHAIN(NODE("batch", OP_CFG(IteratorGetNext, ATTR("queue", "in"), OUTPUT_COUNT(1)))
              ->NODE("sum", OP_CFG(ReduceSum, ATTR("keepdims", false))));
    CHAIN(NODE("add", OP_CFG(AssignAdd, INPUTS("total", "sum")))
              ->NODE("some", OP_CFG(Cast, ATTR("to", GE_BOOL), INFO(GE_INFO_STREAM, "side")))
              ->NODE("if", OP_CFG(If))
              ->NODE("report", OP_CFG(Enqueue, ATTR("queue", queue))));
    SUBGRAPH("if", "then_branch") RESULTS("then", "sum");
    SUBGRAPH("if", "else_branch") RESULTS("else", "add");
    RESULTS("results", "sum");
  }
  return g_steal_pointer(&g);
}

TEST_P(Queues, CancellingLetsAStepWithBranchesAndStreamsFinish) {
  g_autoptr(GeGraph) g = step_in_two_halves("out");
  looping = session.add(g, {"iterations_per_loop=1"});
  run.reset(ge_run_new(session.get(), looping), ge_run_free);
  cancel_until_the_data_ends();
}

TEST_P(Queues, ABatchThatHasChangedAVariableDoesNotGoBack) {
  GeQueue *narrow = session.add_queue("narrow", {{GE_FLOAT32, 0, {}}}, 1);
  g_autoptr(GeGraph) g = step_in_two_halves("narrow");
  run.reset(ge_run_new(session.get(), session.add(g, {"iterations_per_loop=1"})), ge_run_free);
  feed(1, 5);
  std::future<Outcome> future = start(4);
  wait_until([&] { return numbers_of(session.variable("total")) == Numbers{1 + 2}; });
  ge_run_cancel(run.get());
  EXPECT_TRUE(failed_with(future.get(), GE_ERROR_CANCELLED));
  EXPECT_EQ(drain(narrow), Numbers{1});
  EXPECT_EQ(drain(in), (Numbers{3, 4}));
}

TEST_P(Queues, AMarkedReaderOfTheBatchSeesEachOnce) {
  GeQueue *fixed = session.add_queue("fixed", {{GE_FLOAT32, 0, {}}});
  for (GeQueue *queue : {fixed, in}) {
    DEF_GRAPH(g) {
      CHAIN(NODE("batch", OP_CFG(IteratorGetNext, ATTR("queue", queue == in ? "in" : "fixed"),
                                 OUTPUT_COUNT(1)))
                ->NODE("taken", OP_CFG(Copy, INFO(GE_INFO_INPUT_LOOP, true)))
                ->NODE("aside", OP_CFG(Abs, INFO(GE_INFO_STREAM, "side")))
                ->NODE("sum", OP_CFG(ReduceSum, ATTR("keepdims", false)))
                ->NODE("report", OP_CFG(Enqueue, ATTR("queue", "out"))));
      RESULTS("results", "batch");
    }
    for (double i : {0, 1, 2, 3}) push(queue, {queue == in ? tensor({1}, {i}) : real(i)});
    ge_queue_close(queue);
    uint32_t id = session.add(g, {"iterations_per_loop=3"});
    EXPECT_EQ(numbers_of(session.run(id)[0]), Numbers{2});
    EXPECT_EQ(numbers_of(session.run(id)[0]), Numbers{3});
    EXPECT_EQ(drain(out), counting(0, 4));
  }
}

TEST_P(Queues, AStepBeginsOnlyIfEveryQueueHasABatch) {
  GeQueue *labels = session.add_queue("labels", {{GE_FLOAT32, 0, {}}});
  DEF_GRAPH(g) {
    for (const char *name : {"in", "labels"}) {
      CHAIN(NODE(name, OP_CFG(IteratorGetNext, ATTR("queue", name), OUTPUT_COUNT(1))));
    }
    RESULTS("results", "in", "labels");
  }
  feed(0, 3);
  for (double label : {10, 11}) push(labels, {real(label)});
  ge_queue_close(labels);
  Tensors y = session.run(session.add(g, {"iterations_per_loop=9"}));
  EXPECT_EQ(numbers_of(y[0]), Numbers{1});
  EXPECT_EQ(numbers_of(y[1]), Numbers{11});
  EXPECT_EQ(drain(in), Numbers{2});
}

TEST_P(Queues, ADeadlineEndsAWait) {
  ge_run_set_deadline(run.get(), g_get_monotonic_time() + 1000);
  EXPECT_TRUE(failed_with(steps(2), GE_ERROR_DEADLINE));
  ge_run_set_deadline(run.get(), 0);
  feed(0, 2);
  EXPECT_EQ(steps(2).message, "");
}

TEST_P(Queues, FreeingARunCancelsIt) {
  std::future<Outcome> future = start(1);
  run.reset();
  EXPECT_TRUE(failed_with(future.get(), GE_ERROR_CANCELLED));
}

TEST_P(Queues, ACallbackMayFreeItsRun) {
  auto done = [](GeRun *own_run, GeTensor *const *, int, const GError *, void *data) {
    ge_run_free(own_run);
    *static_cast<std::atomic<bool> *>(data) = true;
  };
  std::atomic<bool> called = false;
  feed(0, 1);
  ASSERT_TRUE(ge_run_start(ge_run_new(session.get(), single), nullptr, 0, done, &called, nullptr));
  wait_until([&] { return called.load(); });
}

TEST_P(Queues, OneLoopingGraphFeedsAnother) {
  GeType type = {GE_INT64, 0, {}};
  ASSERT_TRUE(ge_session_add_queue(session.get(), "between", &type, 1, 2, nullptr));
  session.set("made", integer(0));
  session.set("sum", integer(0));
  DEF_GRAPH(producer) {
    CHAIN(NODE("one", OP_CFG(Const, DTYPE(GE_INT64), VALUES(1))));
    CHAIN(NODE("made", OP_CFG(Variable))
              ->NODE("next", OP_CFG(AssignAdd, INPUTS("one")))
              ->NODE("put", OP_CFG(Enqueue, ATTR("queue", "between"))));
  }
  DEF_GRAPH(consumer) {
    CHAIN(NODE("get", OP_CFG(IteratorGetNext, ATTR("queue", "between"))));
    CHAIN(NODE("sum", OP_CFG(Variable))->NODE("add", OP_CFG(AssignAdd, INPUTS("get"))));
  }
  g_autoptr(GeRun) making =
      ge_run_new(session.get(), session.add(producer, {"iterations_per_loop=100"}));
  uint32_t adding = session.add(consumer, {"iterations_per_loop=100"});
  ASSERT_TRUE(ge_run_start(making, nullptr, 0, nullptr, nullptr, nullptr));
  EXPECT_EQ(numbers_of(session.run(adding)[0]), Numbers{5050});
  ge_run_wait(making);
  EXPECT_TRUE(near(session.variable(GE_VARIABLE_GLOBAL_STEP), integer(200), 0));
}

TEST_P(Queues, AnEndlessLoopCanBeStopped) {
  DEF_GRAPH(g) {
    BOOL_INPUT("go");
    CHAIN(NODE("loop", OP_CFG(While, OUTPUT_COUNT(1))));
    CHAIN(NODE("go")->EDGE(0, GE_WHILE_CARRIED)->NODE("loop"));
    SUBGRAPH("loop", "body") {
      for (const char *name : {"trip", "flag"}) PARAMETER(name);
      RESULTS("results", "flag", "flag");
    }
  }
  uint32_t id = session.add(g);
  g_autoptr(GeRun) endless = ge_run_new(session.get(), id);
  session.run(id, {truth(false)}, endless);
  std::thread canceller([&] {
    g_usleep(2000);
    ge_run_cancel(endless);
  });
  EXPECT_TRUE(failed_with(session.try_run(id, {truth(true)}, endless), GE_ERROR_CANCELLED));
  canceller.join();
  ge_run_set_deadline(endless, g_get_monotonic_time() + 2000);
  EXPECT_TRUE(failed_with(session.try_run(id, {truth(true)}, endless), GE_ERROR_DEADLINE));
  EXPECT_EQ(numbers_of(session.run(id, {truth(false)})[0]), Numbers{0});
}

RUN_BOTH_WAYS(Queues);

}  // namespace
