/* Runs one pass on a saved graph. */
#include <stdio.h>

#include "command.h"
#include "session_flags.h"

/* Past the last pass if there is no such one, and -1 for NULL. */
static int position_of(const GeEnv *env, const char *name) {
  if (!name) return -1;
  int position = 0;
  const GePass *pass;
  while ((pass = ge_env_pass_at(env, position)) && !g_str_equal(pass->name, name)) position++;
  return position;
}

static const char *required_pass_before(const GeEnv *env, int position) {
  while (position-- > 0) {
    if (ge_env_pass_at(env, position)->required) return ge_env_pass_at(env, position)->name;
  }
  return NULL;
}

/* A pass relies on all that the required ones before it have done, and on nothing after. */
static bool check_stage(const GeEnv *env, const char *name, const GeGraph *graph, GError **error) {
  const char *stage = ge_graph_stage(graph);
  int position = position_of(env, name), reached = position_of(env, stage);
  const char *needed = required_pass_before(env, position);
  bool takes_any_model = position <= position_of(env, "infer");
  bool too_early = !takes_any_model && reached < position_of(env, needed);
  if (!too_early && reached < position) return true;
  return ge_fail(error, GE_ERROR_GRAPH,
                 "pass '%s' needs a graph that has %s through '%s'; save one with "
                 "'ge explain MODEL --dump-before %s --dump-format json --dump-dir DIR'",
                 name, too_early ? "been" : "not been", too_early ? needed : stage, name);
}

/* A node that was added to the file by hand may lack what the stage promises. */
static bool check_values(const GeEnv *env, const GeGraph *graph, GError **error) {
  int reached = position_of(env, ge_graph_stage(graph));
  bool typed = reached >= position_of(env, "infer"),
       laid_out = reached >= position_of(env, "layout");
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; typed && i < nodes->len; i++) {
    for (int port = 0; port < ge_node_output_count(nodes->pdata[i]); port++) {
      const GeValue *value = ge_node_output(nodes->pdata[i], port);
      bool has_type = ge_value_type(value)->rank >= 0;
      bool needs_storage = laid_out && (ge_value_uses(value) || ge_node_engine(nodes->pdata[i]));
      if (has_type && (!needs_storage || ge_value_storage(value)->base)) continue;
      ge_fail(error, GE_ERROR_GRAPH, "output %d has no %s, though the graph has been through '%s'",
              port, has_type ? "storage" : "type", ge_graph_stage(graph));
      return ge_node_blame(nodes->pdata[i], error);
    }
  }
  return true;
}

static bool check_fit(const GeEnv *env, const char *name, const GeGraph *graph, GError **error) {
  if (ge_env_find_pass(env, name)) {
    return check_stage(env, name, graph, error) && check_values(env, graph, error);
  }
  return ge_fail(error, GE_ERROR_NOT_FOUND,
                 "the pipeline has no pass '%s'; engines' fusions run as part of 'fuse'", name);
}

static bool run_pass(GeEnv *env, char **words, GError **error) {
  g_auto(SessionFlags) session_flags = {0};
  g_autofree char *target = NULL;
  g_autofree GOptionEntry *session_entries = session_flags_entries(&session_flags);
  const GOptionEntry own_entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &target,
       "Save the result to a .json, .dot or .txt file instead of printing it", "OUT"},
      {NULL},
  };
  const GOptionEntry *flags[] = {own_entries, session_entries, NULL};
  g_auto(GStrv) operands = command_parse(&pass_command, env, words, flags, error);
  if (!operands) return false;
  const char *name = operands[0];

  g_autoptr(GeSession) session = session_flags_open(&session_flags, env, error);
  g_autoptr(GeGraph) graph = session ? ge_graph_load(env, operands[1], error) : NULL;
  if (!graph || !check_fit(env, name, graph, error)) return false;
  if (!ge_graph_stage(graph)) ge_graph_ensure_outputs(graph);
  bool ran = ge_session_run_pass(session, name, graph, NULL, NULL, error);
  print_warnings(session);
  if (!ran || !session_flags_check_dumps(&session_flags, error)) return false;
  if (target) return ge_graph_save(graph, target, error);
  g_autofree char *text = ge_graph_to_text(graph);
  fputs(text, stdout);
  return true;
}

const Command pass_command = {
    .name = "pass",
    .operands = "NAME IN",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Run one pass on a saved graph",
    .details =
        "IN is a JSON dump taken before that pass. Up to 'infer', any model will do.\n"
        "\n"
        "Example:\n"
        "  ge explain model.onnx --dump-before simplify --dump-format json --dump-dir dumps\n"
        "  ge pass simplify dumps/001-before-simplify.json -o simpler.json\n",
    .run = run_pass,
};
