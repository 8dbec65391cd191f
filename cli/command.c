#include "command.h"

static bool load_plugins(GeEnv *env, char **paths, GError **error) {
  for (; paths && *paths; paths++) {
    if (!ge_env_load_plugin(env, *paths, error)) return false;
  }
  return true;
}

char **command_parse(const Command *command, GeEnv *env, char **words,
                     const GOptionEntry *const *flags, GError **error) {
  g_autofree char *program = g_strconcat("ge ", command->name, NULL);
  g_set_prgname(program);

  g_auto(GStrv) operands = NULL;
  g_auto(GStrv) plugins = NULL;
  const GOptionEntry common[] = {
      {"plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &plugins,
       "Load ops, passes and engines from a shared library; repeatable", "FILE.so"},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, command->operands},
      {NULL},
  };
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_set_summary(context, command->summary);
  g_option_context_set_description(context, command->details);
  for (; flags && *flags; flags++) g_option_context_add_main_entries(context, *flags, NULL);
  g_option_context_add_main_entries(context, common, NULL);

  g_auto(GStrv) unparsed = g_strdupv(words);
  if (!g_option_context_parse_strv(context, &unparsed, error)) return NULL;

  if (!operands) operands = g_new0(char *, 1);
  int count = (int)g_strv_length(operands);
  if (count < command->least_operands) {
    usage_error(error, "expected %s", command->operands);
    return NULL;
  }
  if (count > command->most_operands) {
    usage_error(error, "unexpected argument '%s'", operands[command->most_operands]);
    return NULL;
  }
  return load_plugins(env, plugins, error) ? g_steal_pointer(&operands) : NULL;
}

bool usage_error(GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_propagate_error(error,
                    g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, arguments));
  va_end(arguments);
  return false;
}
