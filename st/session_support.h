// A session whose environment, graphs and buffers a test controls.
#pragma once

#include "graph_support.h"

using OptionList = std::vector<const char *>;
using Feeds = std::vector<GeFeed>;

class SessionTest : public testing::Test {
 protected:
  ~SessionTest() override {
    ge_session_free(session);
    ge_env_unref(env);
  }

  // Each of these gives its error's message, or "".
  std::string open(OptionList options = {}) {
    options.push_back(nullptr);
    ge_session_free(session);
    GError *error = nullptr;
    session = ge_session_new(env, options.data(), &error);
    return message_of(error);
  }
  std::string add(const GeGraph *graph, uint32_t id = 1, OptionList options = {}) {
    if (!session) open();
    options.push_back(nullptr);
    return error_of(ge_session_add_graph, session, id, graph, options.data());
  }
  std::string build(uint32_t id = 1) {
    return error_of(ge_session_build_graph, session, id, nullptr, 0);
  }
  std::string run_into(const Feeds &feeds, GeTensor **outputs, int count = 1, uint32_t id = 1) {
    return error_of(ge_session_run_graph, session, id, feeds.data(), static_cast<int>(feeds.size()),
                    outputs, count);
  }
  std::string run_error(const Feeds &feeds, uint32_t id = 1) {
    g_autoptr(GeTensor) output = nullptr;
    std::string error = run_into(feeds, &output, 1, id);
    EXPECT_EQ(output == nullptr, !error.empty());
    return error;
  }

  // The only output, from inputs by position.
  Tensor run(const Tensors &inputs, uint32_t id = 1) {
    Feeds feeds;
    for (const Tensor &input : inputs) feeds.push_back({nullptr, input.get()});
    GeTensor *output = nullptr;
    EXPECT_EQ(run_into(feeds, &output, 1, id), "");
    return own(output);
  }
  const GeGraph *compiled(uint32_t id = 1) {
    return ge_session_compiled_graph(session, id);
  }

  GeEnv *env = ge_env_new_default();
  GeSession *session = nullptr;
};
