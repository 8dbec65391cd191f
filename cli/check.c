#include <limits.h>
#include <string.h>

#include "command.h"
#include "model.h"
#include "recorded_runs.h"
#include "session_flags.h"
#include "text.h"

static int compare_numbered(const void *a, const void *b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The paths in a folder whose names fit a pattern, with "x_2" before "x_10". */
static GPtrArray *list_numbered(const char *folder, const char *pattern, GError **error) {
  g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
  if (!dir) return NULL;
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; (name = g_dir_read_name(dir));) {
    if (g_pattern_match_simple(pattern, name)) {
      g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
  }
  g_ptr_array_sort(paths, compare_numbered);
  return paths;
}

/* By name, else by position. Positions skip the inputs that have defaults, unless there is a file
 * for every input. */
static Input *match_input(const Model *model, const char *name, int position, int file_count) {
  for (int i = 0; i < model->input_count; i++) {
    if (g_strcmp0(name, model->inputs[i].name) == 0) return &model->inputs[i];
  }
  for (int i = 0; i < model->input_count; i++) {
    bool counts = !model->inputs[i].fallback || file_count >= model->input_count;
    if (counts && position-- == 0) return &model->inputs[i];
  }
  return NULL;
}

static bool feed_inputs(Model *model, const char *data_set, GError **error) {
  g_autoptr(GPtrArray) paths = list_numbered(data_set, "input_*.pb", error);
  if (!paths) return false;
  for (int i = 0; i < (int)paths->len; i++) {
    const char *path = paths->pdata[i];
    g_autofree char *name = NULL;
    g_autoptr(GeTensor) tensor = ge_tensor_load(path, &name, error);
    if (!tensor) return false;
    Input *input = match_input(model, name, i, (int)paths->len);
    if (!input) return ge_fail(error, GE_ERROR_ARGUMENT, "the model has no input for '%s'", path);
    if (!model_feed(model, input, g_steal_pointer(&tensor), error)) return false;
  }
  return true;
}

static bool compare_outputs(const Model *model, const char *data_set, Tolerance tolerance,
                            GError **error) {
  g_autoptr(GPtrArray) paths = list_numbered(data_set, "output_*.pb", error);
  if (!paths) return false;
  if ((int)paths->len != model->output_count) {
    return ge_fail(error, GE_ERROR_FORMAT, "expected %d output_N.pb files, but found %u",
                   model->output_count, paths->len);
  }
  for (int i = 0; i < model->output_count; i++) {
    g_autoptr(GeTensor) want = ge_tensor_load(paths->pdata[i], NULL, error);
    if (!want ||
        !compare_output(model->output_names[i], model->outputs[i], want, tolerance, error)) {
      return false;
    }
  }
  return true;
}

static bool check_data_sets(const GeEnv *env, GeSession *session, const char *folder,
                            Tolerance tolerance, GError **error) {
  g_autoptr(GPtrArray) data_sets = list_numbered(folder, "test_data_set_*", error);
  if (!data_sets) return false;
  if (data_sets->len == 0) return ge_fail(error, GE_ERROR_FORMAT, "no test_data_set_N folders");

  g_autofree char *path = g_build_filename(folder, "model.onnx", NULL);
  GeGraph *graph = ge_graph_load(env, path, error);
  g_autoptr(Model) model = graph ? model_new(session, 0, graph, error) : NULL;
  if (!model) return false;
  for (guint i = 0; i < data_sets->len; i++) {
    const char *data_set = data_sets->pdata[i];
    if (!feed_inputs(model, data_set, error) || !model_run(model, error) ||
        !compare_outputs(model, data_set, tolerance, error)) {
      g_autofree char *name = g_path_get_basename(data_set);
      g_prefix_error(error, "%s: ", name);
      return false;
    }
    model_reset(model);
  }
  return true;
}

static bool check(GeEnv *env, char **words, GError **error) {
  g_auto(SessionFlags) session_flags = {0};
  Tolerance tolerance = {.relative = 1e-4, .absolute = 1e-4};
  g_autofree GOptionEntry *session_entries = session_flags_entries(&session_flags);
  const GOptionEntry own_entries[] = {
      {"rtol", 0, 0, G_OPTION_ARG_DOUBLE, &tolerance.relative, "Relative tolerance (1e-4)", "R"},
      {"atol", 0, 0, G_OPTION_ARG_DOUBLE, &tolerance.absolute, "Absolute tolerance (1e-4)", "A"},
      {NULL},
  };
  const GOptionEntry *flags[] = {own_entries, session_entries, NULL};
  g_auto(GStrv) folders = command_parse(&check_command, env, words, flags, error);
  if (!folders) return false;
  if (!(tolerance.relative >= 0 && tolerance.absolute >= 0)) {
    return usage_error(error, "--rtol and --atol must be 0 or more");
  }

  int passed = 0, failed = 0;
  for (char **folder = folders; *folder; folder++) {
    /* Cases must not share variables. */
    g_autoptr(GeSession) session = session_flags_open(&session_flags, env, error);
    if (!session) return false;
    g_autoptr(GError) failure = NULL;
    if ((has_recorded_runs(*folder) ? check_recorded_runs : check_data_sets)(env, session, *folder,
                                                                             tolerance, &failure)) {
      print_line("PASS %s", *folder);
      passed++;
    } else {
      g_autofree char *reason = error_line(failure);
      print_line("FAIL %s: %s", *folder, reason);
      failed++;
    }
  }
  print_line("%d passed, %d failed", passed, failed);
  return failed == 0;
}

const Command check_command = {
    .name = "check",
    .operands = "DIR...",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .summary = "Compare models' outputs with the expected ones in test-data folders",
    .details =
        "Each DIR holds model.onnx and test_data_set_N/{input,output}_N.pb, or TensorFlow's\n"
        "graph.pb and runs.json. Its data sets or runs go in order in one session. A real\n"
        "passes if |got - want| <= A + R * |want|; NaN equals only NaN, and integers must be\n"
        "equal. The exit status is 1 if any case fails.\n"
        "\n"
        "Example:\n"
        "  ge check st/cases/*/ --engines reference\n",
    .run = check,
};
