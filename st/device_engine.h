// The built-in engines, and a faked device with its own memory.
#pragma once

#include <ge/testing.h>

#include "support.h"

class Device {
 public:
  // The engine is called "device". It refuses Neg, so that a graph can need two memories.
  explicit Device(bool own_stream = false) {
    g_autoptr(GeEnv) built_in = ge_env_new_default();
    static const GeEngine *const reference = ge_env_evaluator(built_in);
    engine_ = *reference;
    engine_.name = "device";
    engine_.own_stream = own_stream;
    engine_.refuse = [](void *state, const GeNode *node) {
      return ge_node_op(node) == &ge_op_Neg ? "it cannot negate" : reference->refuse(state, node);
    };
    EXPECT_TRUE(ge_env_add_engine(env_, ge_env_find_engine(built_in, "cpu"), nullptr));
    env_.install(FakeEngine(engine_).own_memory());
  }
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device() {
    EXPECT_EQ(env_.bytes_in_use(), 0U);
  }

  FakeEnv &env() {
    return env_;
  }

  size_t bytes_copied(GeFakeCallKind kind) const {
    g_autoptr(GArray) calls = ge_fake_env_calls(env_.get(), kind);
    size_t bytes = 0;
    for (guint i = 0; i < calls->len; i++) bytes += g_array_index(calls, GeFakeCall, i).bytes;
    return bytes;
  }

 private:
  GeEngine engine_;
  FakeEnv env_;
};
