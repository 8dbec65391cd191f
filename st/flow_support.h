// What the tests of control flow and state share: a session with several graphs, and small helpers.
#pragma once

#include <ge/run.h>
#include <ge/state.h>

#include <algorithm>

#include "support.h"

inline Tensor real(double number) {
  return tensor({}, {number});
}

inline Tensor integer(double number) {
  return tensor({}, {number}, GE_INT64);
}

inline Tensor truth(bool holds) {
  return tensor({}, {holds ? 1. : 0.}, GE_BOOL);
}

// In nested blocks too.
inline int count_of(const GeGraph *graph, const GeOp &op) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, true);
  int count = 0;
  for (guint i = 0; i < nodes->len; i++) {
    count += ge_node_op(static_cast<GeNode *>(nodes->pdata[i])) == &op;
  }
  return count;
}

// How often a kernel of this op ran in the latest run.
inline int runs_of(const Runner &runner, const std::string &op) {
  return static_cast<int>(std::count(runner.kernels().begin(), runner.kernels().end(), op));
}

// The outputs of a run, or its error.
struct Outcome {
  Tensors outputs;
  int code = 0;
  std::string message;
};

inline testing::AssertionResult failed_with(const Outcome &outcome, GeErrorCode code,
                                            const std::string &part = "") {
  if (outcome.code == code) return contains(outcome.message, part);
  return testing::AssertionFailure()
         << "the code is " << outcome.code << ", not " << code << ": " << outcome.message;
}

// Graphs get the ids 0, 1, 2 and so on. A call that gives no Outcome fails the test on an error.
class Session {
 public:
  explicit Session(const Options &options = {}, GeEnv *env = nullptr) {
    g_autoptr(GeEnv) held = env ? ge_env_ref(env) : ge_env_new_default();
    GError *error = nullptr;
    session_.reset(ge_session_new(held, list_of(options).data(), &error), ge_session_free);
    EXPECT_EQ(message_of(error), "");
  }

  GeSession *get() const {
    return session_.get();
  }

  Outcome try_add(const GeGraph *graph, const Options &options = {}) {
    g_auto(GStrv) names = ge_graph_output_names(graph);
    uint32_t id = output_counts_.size();
    output_counts_.push_back(static_cast<int>(g_strv_length(names)));
    GError *error = nullptr;
    return outcome_of(ge_session_add_graph(get(), id, graph, list_of(options).data(), &error),
                      &error);
  }

  uint32_t add(const GeGraph *graph, const Options &options = {}) {
    EXPECT_EQ(try_add(graph, options).message, "");
    return output_counts_.size() - 1;
  }

  // Through `control`, if there is one.
  Outcome try_run(uint32_t id, const Tensors &inputs = {}, GeRun *control = nullptr) const {
    std::vector<GeFeed> feeds;
    for (const Tensor &input : inputs) feeds.push_back({nullptr, input.get()});
    int fed = static_cast<int>(feeds.size()), count = output_counts_.at(id);
    std::vector<GeTensor *> outputs(count);
    GError *error = nullptr;
    Outcome outcome = outcome_of(
        control ? ge_run_execute(control, feeds.data(), fed, outputs.data(), count, &error)
                : ge_session_run_graph(get(), id, feeds.data(), fed, outputs.data(), count, &error),
        &error);
    for (GeTensor *output : outputs) outcome.outputs.push_back(own(output));
    return outcome;
  }

  Tensors run(uint32_t id, const Tensors &inputs = {}, GeRun *control = nullptr) const {
    Outcome outcome = try_run(id, inputs, control);
    EXPECT_EQ(outcome.message, "");
    return outcome.outputs;
  }

  // The first error from adding a graph or running it.
  Outcome try_once(const GeGraph *graph, const Tensors &inputs = {}, const Options &options = {}) {
    Outcome added = try_add(graph, options);
    return added.code ? added : try_run(output_counts_.size() - 1, inputs);
  }

  Outcome try_pass(const char *pass, GeGraph *graph, const Options &options = {},
                   bool *changed = nullptr) const {
    GError *error = nullptr;
    return outcome_of(
        ge_session_run_pass(get(), pass, graph, list_of(options).data(), changed, &error), &error);
  }

  Outcome try_set(const char *name, const Tensor &contents) const {
    GError *error = nullptr;
    return outcome_of(ge_session_set_variable(get(), name, contents.get(), &error), &error);
  }

  void set(const char *name, const Tensor &contents) const {
    EXPECT_EQ(try_set(name, contents).message, "");
  }

  Outcome try_variable(const char *name) const {
    GError *error = nullptr;
    Tensor contents = own(ge_session_get_variable(get(), name, &error));
    Outcome outcome = outcome_of(contents != nullptr, &error);
    outcome.outputs = {contents};
    return outcome;
  }

  Tensor variable(const char *name) const {
    Outcome outcome = try_variable(name);
    EXPECT_EQ(outcome.message, "");
    return outcome.outputs[0];
  }

  GeQueue *add_queue(const char *name, const std::vector<GeType> &types, int capacity = 0) const {
    GError *error = nullptr;
    GeQueue *queue = ge_session_add_queue(get(), name, types.data(), static_cast<int>(types.size()),
                                          capacity, &error);
    EXPECT_EQ(message_of(error), "");
    return queue;
  }

  const GeGraph *compiled(uint32_t id) const {
    return ge_session_compiled_graph(get(), id);
  }

 private:
  static std::vector<const char *> list_of(const Options &options) {
    std::vector<const char *> list;
    for (const std::string &option : options) list.push_back(option.c_str());
    list.push_back(nullptr);
    return list;
  }

  static Outcome outcome_of(bool succeeded, GError **error) {
    EXPECT_EQ(succeeded, *error == nullptr);
    return {{}, *error ? (*error)->code : 0, message_of(*error)};
  }

  std::shared_ptr<GeSession> session_;
  std::vector<int> output_counts_;
};

inline bool push(GeQueue *queue, const Tensors &batch) {
  std::vector<GeTensor *> tensors;
  for (const Tensor &part : batch) tensors.push_back(part.get());
  return ge_queue_push(queue, tensors.data(), nullptr);
}

// The elements of all that a queue of single tensors holds now.
inline Numbers drain(GeQueue *queue) {
  Numbers all;
  for (GeTensor *batch = nullptr; ge_queue_length(queue) > 0 && ge_queue_pop(queue, &batch);) {
    for (double number : numbers_of(own(batch))) all.push_back(number);
  }
  return all;
}

// A suite whose tests run with every optimisation and with none.
class BothWays : public testing::TestWithParam<Options> {};

#define RUN_BOTH_WAYS(suite)                                                 \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Options{}, kPlain),      \
                           [](const testing::TestParamInfo<Options> &way) {  \
                             return way.param.empty() ? "Default" : "Plain"; \
                           })

// Whole statements of the DSL.
#define INPUT(name, ...) CHAIN(NODE(name, OP_CFG(Data, __VA_ARGS__)))
#define INTEGER_INPUT(name) INPUT(name, DTYPE(GE_INT64), SCALAR_SHAPE)
#define BOOL_INPUT(name) INPUT(name, DTYPE(GE_BOOL), SCALAR_SHAPE)
#define PARAMETER(name) CHAIN(NODE(name, OP_CFG(Data)))
#define CONSTANT(name, ...) CHAIN(NODE(name, OP_CFG(Const, VALUES(__VA_ARGS__))))
#define INTEGER_CONSTANT(name, ...) \
  CHAIN(NODE(name, OP_CFG(Const, DTYPE(GE_INT64), VALUES(__VA_ARGS__))))
#define BOOL_CONSTANT(name, holds) CHAIN(NODE(name, OP_CFG(Const, DTYPE(GE_BOOL), VALUES(holds))))
#define VARIABLE(name, ...) CHAIN(NODE(name, OP_CFG(Variable, __VA_ARGS__)))
#define APPLY(name, op, ...) CHAIN(NODE(name, OP_CFG(op, INPUTS(__VA_ARGS__))))
#define RESULTS(name, ...) APPLY(name, NetOutput, __VA_ARGS__)
#define AFTER(earlier, later) CHAIN(NODE(earlier)->CTRL_EDGE()->NODE(later))
// A While with a trip count, no condition, and one carried value.
#define COUNTED_LOOP(name, trips, first) \
  APPLY(name, While, trips);             \
  CHAIN(NODE(first)->EDGE(0, GE_WHILE_CARRIED)->NODE(name))
