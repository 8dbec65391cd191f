// Runs in one line, and their errors as strings.
#pragma once

#include <ge/testing/graphs.h>
#include <ge/testing/tensors.h>

namespace ge::test {

using Options = std::vector<std::string>;

// The reference engine alone, with no optional pass: the answer that all else is held to.
inline const Options kPlain = {"engines=reference", "disable_passes=all"};

inline testing::AssertionResult contains(const std::string &text, const std::string &part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in \"" << text << "\"";
}

// Takes over the error, and gives its message or "".
inline std::string message_of(GError *error) {
  g_autoptr(GError) owned = error;
  return owned ? owned->message : "";
}

// The message of a call that takes a GError ** last; "" if it succeeds. Its result must agree.
template <typename Function, typename... Arguments>
std::string error_of(Function function, Arguments... arguments) {
  GError *error = nullptr;
  bool succeeded = function(arguments..., &error);
  EXPECT_EQ(succeeded, error == nullptr);
  return message_of(error);
}

// One graph in a session of its own. `env` defaults to the built-in one.
class Runner {
 public:
  static constexpr uint32_t kGraphId = 1;

  explicit Runner(const GeGraph *graph, const Options &options = {}, GeEnv *env = nullptr);
  // Inputs by position. A failure fails the test, and gives null tensors.
  Tensors run(const Tensors &inputs = {});
  // The first error from making the session, adding the graph or this run; "" if there is none.
  std::string error(const Tensors &inputs = {});
  // The same for compiling alone.
  std::string build_error();

  // A failure of either fails the test.
  void set_variable(const char *name, const Tensor &contents);
  Tensor variable(const char *name);
  // Those since the last call.
  Names warnings();

  // After a run: its outputs, the compiled graph, and the ops of its kernels in the order that they
  // ran.
  const Tensors &outputs() const {
    return outputs_;
  }
  const GeGraph *compiled() const {
    return ge_session_compiled_graph(session(), kGraphId);
  }
  const Names &kernels() const {
    return kernels_;
  }
  GeSession *session() const {
    return session_.get();
  }

 private:
  std::shared_ptr<GeSession> session_;
  std::string setup_error_;
  Tensors outputs_;
  Names kernels_;
};

inline Runner::Runner(const GeGraph *graph, const Options &options, GeEnv *env) {
  g_autoptr(GeEnv) held = env ? ge_env_ref(env) : ge_env_new_default();
  std::vector<const char *> list;
  for (const std::string &option : options) list.push_back(option.c_str());
  list.push_back(nullptr);
  GError *error = nullptr;
  session_.reset(ge_session_new(held, list.data(), &error), ge_session_free);
  if (session_ && ge_session_add_graph(session(), kGraphId, graph, nullptr, &error)) {
    g_auto(GStrv) names = ge_graph_output_names(graph);
    outputs_.resize(g_strv_length(names));
  }
  setup_error_ = message_of(error);
}

inline std::string Runner::error(const Tensors &inputs) {
  if (!setup_error_.empty()) return setup_error_;
  std::vector<GeFeed> feeds;
  for (const Tensor &input : inputs) feeds.push_back({nullptr, input.get()});
  std::vector<GeTensor *> outputs(outputs_.size());
  auto record = [](const GeNode *node, int64_t, int64_t, void *kernels) {
    static_cast<Names *>(kernels)->emplace_back(ge_node_op(node)->name);
  };
  kernels_.clear();
  GError *error = nullptr;
  bool ran = ge_session_trace_graph(session(), kGraphId, feeds.data(),
                                    static_cast<int>(feeds.size()), outputs.data(),
                                    static_cast<int>(outputs.size()), record, &kernels_, &error);
  EXPECT_EQ(ran, error == nullptr);
  std::transform(outputs.begin(), outputs.end(), outputs_.begin(), own);
  return message_of(error);
}

inline Tensors Runner::run(const Tensors &inputs) {
  EXPECT_EQ(error(inputs), "");
  return outputs_.empty() ? Tensors(1) : outputs_;
}

inline std::string Runner::build_error() {
  if (!setup_error_.empty()) return setup_error_;
  return error_of(ge_session_build_graph, session(), kGraphId, nullptr, 0);
}

inline void Runner::set_variable(const char *name, const Tensor &contents) {
  ASSERT_TRUE(session()) << setup_error_;
  EXPECT_EQ(error_of(ge_session_set_variable, session(), name, contents.get()), "");
}

inline Tensor Runner::variable(const char *name) {
  GError *error = nullptr;
  Tensor contents = own(session() ? ge_session_get_variable(session(), name, &error) : nullptr);
  EXPECT_EQ(setup_error_ + message_of(error), "");
  return contents;
}

inline Names Runner::warnings() {
  if (!session()) return {};
  g_auto(GStrv) list = ge_session_take_warnings(session());
  return {list, list + g_strv_length(list)};
}

// Whether the outputs are near those with one optional pass off. `env` may be null.
inline testing::AssertionResult same_without_pass(GeEnv *env, const std::string &pass,
                                                  const GeGraph *graph, const Tensors &inputs,
                                                  double tolerance = 1e-5) {
  Runner off(graph, {"disable_passes=" + pass}, env), on(graph, {}, env);
  for (Runner *runner : {&off, &on}) {
    std::string error = runner->error(inputs);
    if (error.empty()) continue;
    return testing::AssertionFailure()
           << "with '" << pass << (runner == &on ? "' on: " : "' off: ") << error;
  }
  for (size_t i = 0; i < on.outputs().size(); i++) {
    testing::AssertionResult same = near(on.outputs()[i], off.outputs()[i], tolerance);
    if (same) continue;
    return testing::AssertionFailure()
           << "'" << pass << "' changes output " << i << ": " << same.message();
  }
  return testing::AssertionSuccess();
}

}  // namespace ge::test

// EXPECT_SAME_NUMBERS(env, "pass", graph, {inputs...}), with a tolerance last if need be.
#define EXPECT_SAME_NUMBERS(...) EXPECT_TRUE(::ge::test::same_without_pass(__VA_ARGS__))
