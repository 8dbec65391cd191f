#include "bench_report.h"

#include <stdio.h>

#include "input_flags.h"
#include "json_output.h"
#include "node_text.h"
#include "text.h"

/* Text */

static void add_cost_cells(Table *table, const Cost *cost, const Profile *profile) {
  table_add(table, "%.4f", cost->ms);
  table_add(table, "%.1f%%", profile->total_ms > 0 ? 100 * cost->ms / profile->total_ms : 0);
  table_add(table, "%s", ge_node_op(cost->node)->name);
  table_add(table, "%s", engine_name(cost->node));
}

static void print_nodes(const Profile *profile, int count) {
  g_autoptr(Table) table = table_new("rrllll");
  table_add_heading(table, "ms|share|op|engine|node|types");
  for (int i = 0; i < count; i++) {
    const Cost *cost = &g_array_index(profile->nodes, Cost, i);
    g_autofree char *inputs = input_types(cost->node);
    g_autofree char *outputs = output_types(cost->node);
    add_cost_cells(table, cost, profile);
    table_add(table, "%s", ge_node_name(cost->node));
    table_add(table, "%s -> %s", inputs, outputs);
  }
  printf("\nThe costliest %d of %u nodes:\n", count, profile->nodes->len);
  table_print(table);
}

static void print_ops(const Profile *profile) {
  g_autoptr(Table) table = table_new("rrllr");
  table_add_heading(table, "ms|share|op|engine|nodes");
  for (guint i = 0; i < profile->ops->len; i++) {
    const Cost *cost = &g_array_index(profile->ops, Cost, i);
    add_cost_cells(table, cost, profile);
    table_add(table, "%d", cost->node_count);
  }
  puts("\nBy op:");
  table_print(table);
}

void bench_report_print(const BenchReport *report) {
  const Timing *warm = &report->warm;
  print_random_inputs(report->model);
  print_line("threads    %d", ge_session_threads(report->model->session));
  print_line("load       %.3f ms", report->load_ms);
  print_line("build      %.3f ms", report->build_ms);
  print_line("first run  %.3f ms", report->first_run_ms);
  print_line("warm run   median %.4g ms, min %.4g ms, p90 %.4g ms, over %d runs", warm->median,
             warm->least, warm->p90, warm->runs);
  if (report->shown_nodes > 0) print_nodes(report->profile, report->shown_nodes);
  print_ops(report->profile);
}

/* JSON */

static void set_ms(json_object *object, const char *key, double ms) {
  set_decimal(object, key, ms, 6); /* to nanoseconds */
}

static json_object *append_cost(json_object *array, const Cost *cost) {
  json_object *object = append_object(array);
  set_ms(object, "ms", cost->ms);
  set_text(object, "op", ge_node_op(cost->node)->name);
  set_text(object, "engine", engine_name(cost->node));
  return object;
}

static void append_inputs(json_object *array, const Model *model) {
  for (int i = 0; i < model->input_count; i++) {
    const Input *input = &model->inputs[i];
    if (!input->tensor) continue;
    g_autofree char *type = ge_type_to_text(ge_tensor_type(input->tensor), NULL);
    json_object *object = append_object(array);
    set_text(object, "name", input->name);
    set_text(object, "type", type);
    json_object_object_add(object, "random", json_object_new_boolean(input->random));
  }
}

static void append_nodes(json_object *array, const Profile *profile, int count) {
  for (int i = 0; i < count; i++) {
    const Cost *cost = &g_array_index(profile->nodes, Cost, i);
    g_autofree char *inputs = input_types(cost->node);
    g_autofree char *outputs = output_types(cost->node);
    json_object *object = append_cost(array, cost);
    set_text(object, "name", ge_node_name(cost->node));
    set_text(object, "inputs", inputs);
    set_text(object, "outputs", outputs);
  }
}

static void append_ops(json_object *array, const Profile *profile) {
  for (guint i = 0; i < profile->ops->len; i++) {
    const Cost *cost = &g_array_index(profile->ops, Cost, i);
    set_int(append_cost(array, cost), "nodes", cost->node_count);
  }
}

void bench_report_print_json(const BenchReport *report) {
  json_object *root = json_object_new_object();
  set_text(root, "model", report->path);
  set_int(root, "threads", ge_session_threads(report->model->session));
  append_inputs(add_array(root, "inputs"), report->model);
  set_ms(root, "load_ms", report->load_ms);
  set_ms(root, "build_ms", report->build_ms);
  set_ms(root, "first_run_ms", report->first_run_ms);
  set_int(root, "runs", report->warm.runs);
  set_ms(root, "median_ms", report->warm.median);
  set_ms(root, "min_ms", report->warm.least);
  set_ms(root, "p90_ms", report->warm.p90);
  append_nodes(add_array(root, "nodes"), report->profile, report->shown_nodes);
  append_ops(add_array(root, "ops"), report->profile);
  int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
  puts(json_object_to_json_string_ext(root, style));
  json_object_put(root);
}
