#include <math.h>

#include "bench_report.h"
#include "command.h"
#include "select_flags.h"
#include "session_flags.h"
#include "trace.h"

enum { WARM_UP_DIVISOR = 5, MOST_TRACED_RUNS = 21 };

static bool time_step(bool (*step)(Model *, GError **), Model *model, double *ms, GError **error) {
  double start = now_ms();
  bool done = step(model, error);
  *ms = now_ms() - start;
  return done;
}

static bool measure(Model *model, Budget budget, BenchReport *report, GError **error) {
  Budget warm_up = {budget.runs / WARM_UP_DIVISOR, budget.ms / WARM_UP_DIVISOR};
  Timing discarded;
  return time_step(model_build, model, &report->build_ms, error) &&
         time_step(model_run, model, &report->first_run_ms, error) &&
         time_runs(model, warm_up, &discarded, error) &&
         time_runs(model, budget, &report->warm, error);
}

static bool bench(GeEnv *env, char **words, GError **error) {
  g_auto(InputFlags) input_flags = {0};
  g_auto(SelectFlags) select_flags = {0};
  g_auto(SessionFlags) session_flags = {0};
  int runs = 0, top = 10;
  double seconds = 1;
  gboolean as_json = false;
  g_autofree char *trace = NULL;
  g_autofree GOptionEntry *input_entries = input_flags_entries(&input_flags);
  g_autofree GOptionEntry *select_entries = select_flags_entries(&select_flags);
  g_autofree GOptionEntry *session_entries = session_flags_entries(&session_flags);
  const GOptionEntry own_entries[] = {
      {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, "Time runs for this long (1)", "S"},
      {"runs", 0, 0, G_OPTION_ARG_INT, &runs, "Time this many runs instead", "N"},
      {"top", 0, 0, G_OPTION_ARG_INT, &top, "List this many of the costliest nodes (10)", "N"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the report as JSON", NULL},
      {"trace", 0, 0, G_OPTION_ARG_FILENAME, &trace, "Write a trace of one run, for Perfetto",
       "FILE"},
      {NULL},
  };
  const GOptionEntry *flags[] = {input_entries, select_entries, own_entries, session_entries, NULL};
  g_auto(GStrv) operands = command_parse(&bench_command, env, words, flags, error);
  if (!operands) return false;
  if (runs < 0 || top < 0 || seconds < 0 || !isfinite(seconds)) {
    return usage_error(error, "--seconds, --runs and --top must be finite and 0 or more");
  }

  g_autoptr(GeSession) session = session_flags_open(&session_flags, env, error);
  if (!session) return false;
  double start = now_ms();
  g_autoptr(Model) model =
      select_flags_load(&select_flags, &input_flags, env, session, operands[0], error);
  if (!model) return false;
  BenchReport report = {.path = operands[0], .model = model, .load_ms = now_ms() - start};

  g_auto(Profile) profile = {0};
  Budget budget = {runs, runs ? 0 : seconds * 1e3};
  if (!input_flags_feed(&input_flags, model, error) || !measure(model, budget, &report, error) ||
      !profile_measure(&profile, model, MIN(report.warm.runs, MOST_TRACED_RUNS), error)) {
    return false;
  }
  if (trace && !trace_save(model, trace, error)) return false;
  report.profile = &profile;
  report.shown_nodes = MIN(top, (int)profile.nodes->len);
  (as_json ? bench_report_print_json : bench_report_print)(&report);
  return true;
}

const Command bench_command = {
    .name = "bench",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Time a model and list its costliest nodes",
    .details =
        "Inputs are as for 'ge run'. After a warm-up, runs write into outputs that are made\n"
        "once. The times of nodes come from further, traced runs.\n"
        "\n"
        "Example:\n"
        "  ge bench bert.onnx --shape input_ids=1x128 --threads 2 --top 20\n",
    .run = bench,
};
