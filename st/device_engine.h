// An engine with its own memory, which runs the reference engine's kernels. Its addresses are not
// valid on the host, so whatever touches them directly crashes.
#pragma once

#include <atomic>

#include "support.h"

class Device {
 public:
  // The engine is called "device". It refuses Neg, so that a graph can need two memories.
  explicit Device(bool own_stream = false) : engine_(*ge_env_find_engine(env(), "reference")) {
    static const GeMemory memory = {allocate, release, copy};
    reference = ge_env_find_engine(env(), "reference");
    engine_.name = "device";
    engine_.memory = &memory;
    engine_.own_stream = own_stream;
    engine_.refuse = refuse;
    engine_.compile = compile;
    EXPECT_TRUE(ge_env_add_engine(env(), &engine_, nullptr));
  }
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device() {
    EXPECT_EQ(live_allocations, 0);
  }

  GeEnv *env() const {
    return env_.get();
  }

  static inline std::atomic<size_t> bytes_in, bytes_out;
  static inline std::atomic<bool> copies_fail;

 private:
  static constexpr uintptr_t kTag = uintptr_t{1} << 55;

  static void *on_host(const void *address, bool is_there = false) {
    uintptr_t bits = reinterpret_cast<uintptr_t>(address);
    EXPECT_EQ(!(bits & kTag), is_there) << "an address is in the wrong memory";
    return reinterpret_cast<void *>(bits & ~kTag);
  }

  static void *allocate(void *, size_t bytes, GError **) {
    live_allocations++;
    return reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(g_malloc(bytes)) | kTag);
  }

  static void release(void *, void *memory) {
    live_allocations--;
    g_free(on_host(memory));
  }

  static bool copy(void *, void *to, bool to_host, const void *from, bool from_host, size_t bytes,
                   GError **error) {
    if (copies_fail) return ge_fail(error, GE_ERROR_RUN, "the bus is down");
    if (from_host) bytes_in += bytes;
    if (to_host) bytes_out += bytes;
    memcpy(on_host(to, to_host), on_host(from, from_host), bytes);
    return true;
  }

  static const char *refuse(void *state, const GeNode *node) {
    return ge_node_op(node) == &ge_op_Neg ? "it cannot negate" : reference->refuse(state, node);
  }

  static bool run(const GeTask *task, GError **error) {
    std::vector<GeView> views(task->input_count + task->output_count);
    std::vector<const GeView *> ports(views.size());
    for (int i = 0; i < static_cast<int>(views.size()); i++) {
      const GeView *view =
          i < task->input_count ? task->inputs[i] : task->outputs[i - task->input_count];
      if (!view) continue;
      views[i] = *view;
      if (ge_view_count(view)) views[i].data = on_host(view->data);
      ports[i] = &views[i];
    }
    GeTask inner = *task;
    inner.inputs = ports.data();
    inner.outputs = ports.data() + task->input_count;
    return static_cast<const GeKernel *>(task->data)->run(&inner, error);
  }

  // The reference engine's kernels have no data of their own.
  static bool compile(void *state, const GeNode *const *nodes, int count, GeKernel *kernels,
                      GError **error) {
    if (!reference->compile(state, nodes, count, kernels, error)) return false;
    for (GeKernel *kernel = kernels; kernel < kernels + count; kernel++) {
      kernel->data = g_memdup2(kernel, sizeof *kernel);
      kernel->free_data = g_free;
      kernel->run = run;
    }
    return true;
  }

  static inline const GeEngine *reference;
  static inline std::atomic<int> live_allocations;
  std::shared_ptr<GeEnv> env_{ge_env_new_default(), ge_env_unref};
  GeEngine engine_;
};
