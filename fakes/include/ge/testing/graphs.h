// Graphs as text, and what the passes decided about them.
#pragma once

#include <ge/dsl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

namespace ge::test {

using Names = std::vector<std::string>;

inline std::string text_of(const GeGraph *graph) {
  g_autofree char *text = ge_graph_to_text(graph);
  return text;
}

// The text form in the order of the names, without types, runtime info and what inputs declare.
inline std::string outline_of(const GeGraph *graph) {
  std::istringstream text(text_of(graph));
  Names lines;
  std::string line, outline;
  std::getline(text, line);  // the graph's name
  while (std::getline(text, line)) {
    size_t end = std::min(line.find(" : "), line.find(" info{"));
    if (line.find(" = Data()") != std::string::npos) end = std::min(end, line.find(" {"));
    lines.push_back(line.substr(0, end));
  }
  std::sort(lines.begin(), lines.end());
  for (const std::string &sorted : lines) outline += sorted + "\n";
  return outline;
}

// The name of the engine that runs a node of a placed graph, or else a phrase in brackets.
inline std::string engine_name_of(const GeGraph *graph, const char *name) {
  const GeNode *node = graph ? ge_graph_find_node(graph, name) : nullptr;
  if (!node) return "(no such node)";
  return ge_node_engine(node) ? ge_node_engine(node)->name : "(no engine)";
}

}  // namespace ge::test

// A failure prints as a diff, with a line for each node.
#define EXPECT_GRAPH_EQ(got, want) \
  EXPECT_EQ(::ge::test::outline_of(got), ::ge::test::outline_of(want))

#define EXPECT_PLACED(graph, node, engine) \
  EXPECT_EQ(::ge::test::engine_name_of(graph, node), engine)
