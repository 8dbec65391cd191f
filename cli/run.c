#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "command.h"
#include "element.h"
#include "select_flags.h"
#include "session_flags.h"
#include "text.h"

enum { SHOWN_ELEMENTS = 8, SHOWN_DIGITS = 6, LONGEST_FILE_STEM = 100 };

static void print_first_elements(const GeTensor *tensor) {
  int64_t count = ge_tensor_count(tensor);
  g_autoptr(GString) line = g_string_new(NULL);
  for (int64_t i = 0; i < MIN(count, SHOWN_ELEMENTS); i++) {
    g_autofree char *element = element_to_text(tensor, i, SHOWN_DIGITS);
    g_string_append_printf(line, "%s%s", i ? ", " : "", element);
  }
  print_line("  [%s%s]", line->str, count > SHOWN_ELEMENTS ? ", ..." : "");
}

static void print_statistics(const GeTensor *tensor) {
  int64_t count = ge_tensor_count(tensor);
  int64_t nans = 0;
  double least = NAN, most = NAN, sum = 0;
  for (int64_t i = 0; i < count; i++) {
    double number = ge_tensor_real(tensor, i);
    least = fmin(least, number);
    most = fmax(most, number);
    if (isnan(number)) {
      nans++;
    } else {
      sum += number;
    }
  }
  if (nans < count) {
    print_line("  min %g, mean %g, max %g", least, sum / (double)(count - nans), most);
  }
  if (nans) print_line("  %" PRId64 " of %" PRId64 " elements are NaN", nans, count);
}

/* A name from the model must not reach outside the folder, hide the file or look like a flag.
 * `taken` holds the names so far in lower case, since some file systems ignore case. */
static char *safe_file_name(const char *name, GHashTable *taken) {
  g_autofree char *stem = g_strndup(*name ? name : "output", LONGEST_FILE_STEM);
  g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
  if (!g_ascii_isalnum(stem[0])) stem[0] = '_';

  char *file = g_strconcat(stem, ".npy", NULL);
  for (int copy = 2; !g_hash_table_add(taken, g_ascii_strdown(file, -1)); copy++) {
    g_free(file);
    file = g_strdup_printf("%s-%d.npy", stem, copy);
  }
  return file;
}

static void print_outputs(const Model *model) {
  for (int i = 0; i < model->output_count; i++) {
    const GeTensor *output = model->outputs[i];
    g_autofree char *type = ge_type_to_text(ge_tensor_type(output), NULL);
    print_line("output %s: %s", model->output_names[i], type);
    print_first_elements(output);
    if (ge_tensor_count(output) > SHOWN_ELEMENTS) print_statistics(output);
  }
}

static bool save_outputs(const Model *model, const char *folder, GError **error) {
  if (g_mkdir_with_parents(folder, 0777) != 0) {
    return ge_fail(error, GE_ERROR_FILE, "cannot make the folder '%s': %s", folder,
                   g_strerror(errno));
  }
  g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (int i = 0; i < model->output_count; i++) {
    g_autofree char *file = safe_file_name(model->output_names[i], taken);
    g_autofree char *path = g_build_filename(folder, file, NULL);
    if (!ge_tensor_save_npy(model->outputs[i], path, error)) return false;
    print_line("wrote %s -> %s", model->output_names[i], path);
  }
  return true;
}

static bool run(GeEnv *env, char **words, GError **error) {
  g_auto(InputFlags) input_flags = {0};
  g_auto(SelectFlags) select_flags = {0};
  g_auto(SessionFlags) session_flags = {0};
  g_autofree char *folder = NULL;
  gboolean check_passes = false;
  double tolerance = 1e-3;
  g_autofree GOptionEntry *input_entries = input_flags_entries(&input_flags);
  g_autofree GOptionEntry *select_entries = select_flags_entries(&select_flags);
  g_autofree GOptionEntry *session_entries = session_flags_entries(&session_flags);
  const GOptionEntry own_entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder,
       "Write each output to this folder as an npy file", "DIR"},
      {"check-passes", 0, 0, G_OPTION_ARG_NONE, &check_passes,
       "First look for a pass that changes the numbers", NULL},
      {"tolerance", 0, 0, G_OPTION_ARG_DOUBLE, &tolerance,
       "The change that it allows, as a part of a value's largest element (1e-3)", "T"},
      {NULL},
  };
  const GOptionEntry *flags[] = {input_entries, select_entries, own_entries, session_entries, NULL};
  g_auto(GStrv) operands = command_parse(&run_command, env, words, flags, error);
  if (!operands) return false;
  if (!(tolerance >= 0)) return usage_error(error, "--tolerance must be 0 or more");

  g_autoptr(GeSession) session = session_flags_open(&session_flags, env, error);
  if (!session) return false;
  g_autoptr(Model) model =
      select_flags_load(&select_flags, &input_flags, env, session, operands[0], error);
  if (!model || !input_flags_feed(&input_flags, model, error)) return false;
  print_random_inputs(model);
  if (check_passes && !model_check_passes(model, tolerance, error)) return false;
  if (check_passes) print_line("no pass changes the numbers by more than %g", tolerance);
  if (!model_run(model, error)) return false;
  print_outputs(model);
  return !folder || save_outputs(model, folder, error);
}

const Command run_command = {
    .name = "run",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run a model once and show its outputs",
    .details =
        "MODEL is an ONNX file, a TensorFlow GraphDef or a JSON graph. NAME= may be left out\n"
        "if it needs one input.\n"
        "An input with no file and no default gets seeded random data: reals in [-1, 1),\n"
        "integers and bools 0 or 1. Its open sizes are 1, unless another input fixes them.\n"
        "\n"
        "Examples:\n"
        "  ge run resnet.onnx -i image.npy -o results\n"
        "  ge run bert.onnx --shape input_ids=1x128\n"
        "  ge run graph.pb --init init --target step --fetch loss:0 -i x:0=x.npy\n",
    .run = run,
};
