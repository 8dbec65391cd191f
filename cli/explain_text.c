#include <inttypes.h>
#include <stdio.h>

#include "explanation.h"
#include "node_text.h"
#include "text.h"

static void add_count(Table *table, int count) {
  table_add(table, "%.0d", count); /* 0 is left blank */
}

static void print_passes(const History *history) {
  g_autoptr(Table) table = table_new("lrrrrrl");
  table_add_heading(table, "pass|ms|added|removed|changed|nodes|");
  int64_t total = 0;
  for (guint i = 0; i < history->steps->len; i++) {
    const Step *step = history->steps->pdata[i];
    table_add(table, "%s", step->title);
    table_add(table, "%.3f", (double)step->microseconds / 1e3);
    add_count(table, step->added);
    add_count(table, step->removed);
    add_count(table, step->changed);
    table_add(table, "%u", step->nodes->len);
    table_add(table, "%s", step->failed ? "FAILED" : "");
    total += step->microseconds;
  }
  print_line("Passes, %.3f ms in all:", (double)total / 1e3);
  table_print(table);
}

static void print_nodes(const Schedule *schedule, const History *history) {
  g_autoptr(Table) table = table_new("llllrl");
  table_add_heading(table, "node|op|engine|stream|subgraph|why");
  for (guint i = 0; i < schedule->nodes->len; i++) {
    const GeNode *node = schedule->nodes->pdata[i];
    g_autofree char *subgraph = g_strdup_printf("%d", ge_node_subgraph(node));
    table_add(table, "%s", ge_node_name(node));
    table_add(table, "%s", ge_node_op(node)->name);
    table_add(table, "%s", engine_name(node));
    table_add(table, "%s", stream_name(node));
    table_add(table, "%s", ge_node_subgraph(node) < 0 ? "" : subgraph);
    table_add(table, "%s", placement_reason(history, node));
  }
  puts("\nNodes, without inputs and work on constants:");
  table_print(table);
}

static void print_subgraphs(const GeGraph *graph) {
  g_autoptr(GPtrArray) subgraphs = ge_graph_subgraphs(graph);
  g_autoptr(Table) table = table_new("rlrrrr");
  table_add_heading(table, "subgraph|engine|nodes|inputs|outputs|kept");
  for (guint i = 0; i < subgraphs->len; i++) {
    const GeSubgraph *subgraph = subgraphs->pdata[i];
    if (subgraph->nodes->len == 0) continue;
    table_add(table, "%u", i);
    table_add(table, "%s", subgraph->engine->name);
    table_add(table, "%u", subgraph->nodes->len);
    table_add(table, "%u", subgraph->inputs->len);
    table_add(table, "%u", subgraph->outputs->len);
    table_add(table, "%u", subgraph->kept->len);
  }
  puts("\nSubgraphs:");
  table_print(table);
}

static void print_streams(const Schedule *schedule) {
  g_autoptr(Table) table = table_new("lr");
  table_add_heading(table, "stream|nodes");
  for (guint i = 0; i < schedule->streams->len; i++) {
    const Stream *stream = &g_array_index(schedule->streams, Stream, i);
    table_add(table, "%s", stream->name);
    table_add(table, "%d", stream->nodes);
  }
  puts("\nStreams:");
  table_print(table);
}

static void print_memory(const Schedule *schedule, const Model *model) {
  puts("\nMemory, without inputs, outputs, variables, constants and kernels' scratch:");
  g_autoptr(Table) table = table_new("lr");
  table_add(table, "buffers");
  table_add(table, "%u", schedule->buffers->len);
  table_add(table, "sized by data, so not counted");
  table_add(table, "%d", schedule->unknown_buffers);
  table_add(table, "slots that they share");
  table_add(table, "%u", schedule->slot_bytes->len);
  table_add(table, "bytes");
  table_add(table, "%" PRId64, schedule->planned_bytes);
  table_add(table, "bytes without sharing");
  table_add(table, "%" PRId64, schedule->unshared_bytes);
  table_print(table);
  for (int i = 0; i < model->feed_count; i++) {
    g_autofree char *type = ge_type_to_text(ge_tensor_type(model->feeds[i].tensor), NULL);
    print_line("for input %s: %s", model->feeds[i].name, type);
  }
}

void explanation_print(const Explanation *explanation) {
  const Schedule *schedule = explanation->schedule;
  print_passes(explanation->history);
  if (!schedule->graph) return;
  print_nodes(schedule, explanation->history);
  print_subgraphs(schedule->graph);
  print_streams(schedule);
  print_memory(schedule, explanation->model);
}

/* Returns how many there are. */
static int print_notes_of_step(const Step *step, const char *node) {
  int count = 0;
  for (guint i = 0; i < step->notes->len; i++) {
    const Note *note = &g_array_index(step->notes, Note, i);
    if (!g_str_equal(note->node, node)) continue;
    if (count++ == 0) print_line("%s:", step->title);
    print_line("  %s", note->text);
  }
  return count;
}

bool explanation_print_notes(const Explanation *explanation, const char *node, GError **error) {
  const GPtrArray *steps = explanation->history->steps;
  int count = 0;
  for (guint i = 0; i < steps->len; i++) count += print_notes_of_step(steps->pdata[i], node);
  if (count || explanation->failure) return true;
  if (!ge_graph_find_node(explanation->model->graph, node)) {
    return ge_fail(error, GE_ERROR_NOT_FOUND, "there is no node '%s'", node);
  }
  print_line("No rule was tried at '%s': it was gone before the first pass that has rules.", node);
  return true;
}
