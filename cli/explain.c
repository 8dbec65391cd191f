#include "command.h"
#include "explanation.h"
#include "select_flags.h"
#include "session_flags.h"
#include "text.h"

static bool report(const Explanation *explanation, const char *page, const char *node,
                   GError **error) {
  if (page && !explanation_save_page(explanation, page, error)) return false;
  if (page) print_line("wrote %s", page);
  if (node) return explanation_print_notes(explanation, node, error);
  if (!page) explanation_print(explanation);
  return true;
}

static bool explain(GeEnv *env, char **words, GError **error) {
  g_autoptr(History) history = history_new(env);
  g_auto(InputFlags) input_flags = {0};
  g_auto(SelectFlags) select_flags = {0};
  g_auto(SessionFlags) session_flags = {0};
  g_autofree char *page = NULL;
  g_autofree GOptionEntry *input_entries = input_flags_entries(&input_flags);
  g_autofree GOptionEntry *select_entries = select_flags_entries(&select_flags);
  g_autofree GOptionEntry *session_entries = session_flags_entries(&session_flags);
  const GOptionEntry own_entries[] = {
      {"html", 0, 0, G_OPTION_ARG_FILENAME, &page, "Write it all as one web page", "FILE"},
      {"why-not", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.why_not,
       "Say why each rule did or did not fire at this node", "NODE"},
      {NULL},
  };
  const GOptionEntry *flags[] = {own_entries, input_entries, select_entries, session_entries, NULL};
  g_auto(GStrv) operands = command_parse(&explain_command, env, words, flags, error);
  if (!operands) return false;

  g_autoptr(GeSession) session = session_flags_open(&session_flags, env, error);
  if (!session) return false;
  g_autoptr(Model) model =
      select_flags_load(&select_flags, &input_flags, env, session, operands[0], error);
  if (!model || !input_flags_feed(&input_flags, model, error)) return false;
  history_forget(history); /* the initialisers were compiled too */

  /* A compilation that fails is explained as far as it got. */
  g_autoptr(GError) failure = NULL;
  bool built = model_build(model, &failure);
  g_auto(Schedule) schedule = schedule_of(model);
  Explanation explanation = {operands[0], model, history, &schedule, failure};
  if (history->steps->len && !report(&explanation, page, session_flags.why_not, error)) {
    return false;
  }
  if (!built) g_propagate_error(error, g_steal_pointer(&failure));
  return built && session_flags_check_dumps(&session_flags, error);
}

const Command explain_command = {
    .name = "explain",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Show what each pass did, where each node runs and why, and the memory plan",
    .details =
        "It compiles the model and does not run it. Inputs are as for 'ge run'; their shapes\n"
        "give the sizes of the buffers.\n"
        "\n"
        "Examples:\n"
        "  ge explain bert.onnx --shape input_ids=1x128 --html bert.html\n"
        "  ge explain resnet.onnx --why-not relu_3\n",
    .run = explain,
};
