// Runs the built `ge`, and checks what it says.
#pragma once

#include <sys/wait.h>

#include "scratch.h"

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

const char *const kCases = GE_TEST_DATA "/cases";

struct Outcome {
  int status;
  std::string out, err;
};

inline Outcome run_ge(const Words &words) {
  std::vector<char *> argv = {const_cast<char *>(GE_COMMAND)};
  for (const std::string &word : words) argv.push_back(const_cast<char *>(word.c_str()));
  argv.push_back(nullptr);
  g_autofree char *out = nullptr;
  g_autofree char *err = nullptr;
  int status = 0;
  GError *error = nullptr;
  if (!g_spawn_sync(nullptr, argv.data(), nullptr, G_SPAWN_DEFAULT, nullptr, nullptr, &out, &err,
                    &status, &error)) {
    return {-1, "", message_of(error)};
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, out, err};
}

inline void expect_parts(const std::string &text, const Words &parts) {
  for (const std::string &part : parts) EXPECT_TRUE(contains(text, part));
}

// Gives what it printed.
inline std::string expect_success(const Words &words, const Words &parts = {}) {
  Outcome outcome = run_ge(words);
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(outcome.err, "");
  expect_parts(outcome.out, parts);
  return outcome.out;
}

inline void expect_one_line_error(const Words &words, const Words &parts, int status = 1) {
  Outcome outcome = run_ge(words);
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_EQ(outcome.err.substr(0, 4), "ge: ");
  EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << outcome.err;
  expect_parts(outcome.err, parts);
}

inline std::string case_folder(const std::string &name) {
  return fs::path(kCases) / name;
}

inline std::string case_model(const std::string &name) {
  return case_folder(name) + "/model.onnx";
}

inline void save(const std::string &path, const GeGraph *graph) {
  GError *error = nullptr;
  EXPECT_TRUE(ge_graph_save_json(graph, path.c_str(), &error)) << message_of(error);
}
