// <ge/fakes.h> for GoogleTest. A mistake in setting up fails the test.
#pragma once

#include <ge/fakes.h>
#include <ge/testing/runner.h>

namespace ge::test {

// A GeFakeEngine in one expression: FakeEngine("npu").claims("Add,Mul").own_memory()
class FakeEngine {
 public:
  explicit FakeEngine(const char *name) : spec_{name} {}
  // Wraps a real engine.
  explicit FakeEngine(const GeEngine &real) : spec_{nullptr, nullptr, &real} {}

  FakeEngine &claims(const char *ops) {
    return set(spec_.ops, ops);
  }
  FakeEngine &fake_launch() {
    return set(spec_.fake_launch, true);
  }
  FakeEngine &own_memory(size_t cap = 0) {
    return set(spec_.own_memory, true).set(spec_.memory_cap, cap);
  }
  FakeEngine &own_stream() {
    return set(spec_.own_stream, true);
  }
  FakeEngine &forwards() {
    return set(spec_.forwards, true);
  }
  FakeEngine &subgraph_nodes(int least, int most = 0) {
    return set(spec_.min_subgraph_nodes, least).set(spec_.max_subgraph_nodes, most);
  }
  FakeEngine &max_subgraphs(int most) {
    return set(spec_.max_subgraphs, most);
  }
  const GeFakeEngine &spec() const {
    return spec_;
  }

 private:
  template <typename Field>
  FakeEngine &set(Field &field, Field value) {
    field = value;
    return *this;
  }

  GeFakeEngine spec_;
};

// Declare it before its sessions, and before the graphs that use its ops.
class FakeEnv {
 public:
  FakeEnv &reset() {
    ge_fake_env_reset(get());
    return *this;
  }
  FakeEnv &install_default() {
    ge_fake_env_install_default(get());
    return *this;
  }
  FakeEnv &install(const FakeEngine &engine) {
    EXPECT_EQ(error_of(ge_fake_env_install_engine, get(), &engine.spec()), "");
    return *this;
  }
  // Before the pass of that name, or where users' passes go. It must outlive the environment.
  FakeEnv &install(const GePass &pass, const char *before = nullptr) {
    EXPECT_EQ(error_of(ge_env_add_pass, ge_fake_env_get(get()), &pass, before), "");
    return *this;
  }
  const GeOp *install_op(const GeFakeOp &op) {
    GError *error = nullptr;
    const GeOp *record = ge_fake_env_install_op(get(), &op, &error);
    EXPECT_EQ(message_of(error), "");
    return record;
  }

  Runner session(const GeGraph *graph, const Options &options = {}) {
    return Runner(graph, options, *this);
  }

  void set_seed(uint32_t seed) {
    ge_fake_env_set_seed(get(), seed);
  }
  void fail(const GeFakeFault &fault) {
    ge_fake_env_fail(get(), &fault);
  }
  // As in "device: launch add", oldest first.
  Names calls(unsigned kinds = GE_CALL_ANY) {
    g_autoptr(GArray) calls = ge_fake_env_calls(get(), kinds);
    Names texts;
    for (guint i = 0; i < calls->len; i++) {
      texts.emplace_back(g_array_index(calls, GeFakeCall, i).text);
    }
    return texts;
  }
  void clear_calls() {
    ge_fake_env_clear_calls(get());
  }
  size_t bytes_in_use() {
    return ge_fake_env_bytes_in_use(get());
  }

  void keep_graphs_after(std::initializer_list<const char *> passes) {
    for (const char *pass : passes) ge_fake_env_keep_graph_after(get(), pass);
  }
  // Null, and a failure, if none was kept.
  const GeGraph *graph_after(const char *pass) {
    const GeGraph *graph = ge_fake_env_graph_after(get(), pass);
    EXPECT_TRUE(graph) << "no graph was kept after the pass '" << pass << "'";
    return graph;
  }

  GeFakeEnv *get() const {
    return fake_.get();
  }
  operator GeEnv *() const {
    return ge_fake_env_get(get());
  }

 private:
  std::shared_ptr<GeFakeEnv> fake_{ge_fake_env_new(), ge_fake_env_free};
};

// Whether `calls` has each of `wanted`, in that order, with any others between.
inline testing::AssertionResult called_in_order(const Names &calls, const Names &wanted) {
  auto next = calls.begin();
  for (const std::string &call : wanted) {
    next = std::find(next, calls.end(), call);
    if (next == calls.end()) {
      return testing::AssertionFailure()
             << "\"" << call << "\" is missing, or too early, in " << testing::PrintToString(calls);
    }
    ++next;
  }
  return testing::AssertionSuccess();
}

}  // namespace ge::test

// DUMP_GRAPH_WHEN(env, "place", "fuse") keeps the graph as those passes leave it.
#define DUMP_GRAPH_WHEN(env, ...) (env).keep_graphs_after({__VA_ARGS__})
// CHECK_GRAPH(env, "place") { ... } runs the block with that one as `graph`.
#define CHECK_GRAPH(env, pass) if (const GeGraph *graph = (env).graph_after(pass))

// EXPECT_CALL_ORDER(env, "device: upload 16 bytes", "device: launch add")
#define EXPECT_CALL_ORDER(env, ...) \
  EXPECT_TRUE(::ge::test::called_in_order((env).calls(), {__VA_ARGS__}))
