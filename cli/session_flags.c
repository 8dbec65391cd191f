#include "session_flags.h"

void session_flags_clear(SessionFlags *flags) {
  g_free(flags->threads);
  g_free(flags->engines);
  g_strfreev(flags->disabled_passes);
  g_strfreev(flags->options);
}

GOptionEntry *session_flags_entries(SessionFlags *flags) {
  const GOptionEntry entries[] = {
      {"threads", 0, 0, G_OPTION_ARG_FILENAME, &flags->threads, "How many threads to use", "N"},
      {"engines", 0, 0, G_OPTION_ARG_FILENAME, &flags->engines,
       "Use only these engines, in order of preference", "A,B"},
      {"disable-pass", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->disabled_passes,
       "Skip an optional pass, or 'all' of them; repeatable", "NAME"},
      {"option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->options,
       "Set an option that 'ge engines' lists; repeatable", "NAME=VALUE"},
      {NULL},
  };
  return g_memdup2(entries, sizeof entries);
}

static void add_option(GStrvBuilder *options, const char *name, const char *value) {
  if (!value) return;
  g_autofree char *option = g_strconcat(name, "=", value, NULL);
  g_strv_builder_add(options, option);
}

GeSession *session_flags_open(const SessionFlags *flags, GeEnv *env, GError **error) {
  g_autofree char *passes = flags->disabled_passes ? g_strjoinv(",", flags->disabled_passes) : NULL;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  add_option(builder, "threads", flags->threads);
  add_option(builder, "engines", flags->engines);
  add_option(builder, "disable_passes", passes);
  if (flags->options) g_strv_builder_addv(builder, (const char **)flags->options);
  g_auto(GStrv) options = g_strv_builder_end(builder);
  return ge_session_new(env, (const char *const *)options, error);
}
