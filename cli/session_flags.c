#include "session_flags.h"

#include <stdio.h>

#include "command.h"
#include "text.h"

void session_flags_clear(SessionFlags *flags) {
  g_free(flags->threads);
  g_free(flags->engines);
  g_strfreev(flags->disabled_passes);
  g_strfreev(flags->options);
  g_free(flags->why_not);
  g_strfreev(flags->dump_before);
  g_strfreev(flags->dump_after);
  g_free(flags->dump_format);
  g_free(flags->dump_folder);
  ge_dumper_free(flags->dumper);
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
      {"dump-before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->dump_before,
       "Dump the graph before a pass, or 'all' of them; repeatable", "PASS"},
      {"dump-after", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->dump_after,
       "Dump the graph after a pass, or 'all' of them; repeatable", "PASS"},
      {"dump-format", 0, 0, G_OPTION_ARG_FILENAME, &flags->dump_format,
       "Dump as text (the default), json or dot", "FORMAT"},
      {"dump-dir", 0, 0, G_OPTION_ARG_FILENAME, &flags->dump_folder,
       "Dump to files in this folder instead of stderr", "DIR"},
      {NULL},
  };
  return g_memdup2(entries, sizeof entries);
}

static void add_option(GStrvBuilder *options, const char *name, const char *value) {
  if (!value) return;
  g_autofree char *option = g_strconcat(name, "=", value, NULL);
  g_strv_builder_add(options, option);
}

static bool start_dumps(SessionFlags *flags, GeEnv *env, GError **error) {
  if (!flags->dump_before && !flags->dump_after) {
    return !(flags->dump_format || flags->dump_folder) ||
           usage_error(error, "--dump-format and --dump-dir need --dump-before or --dump-after");
  }
  GeDumpOptions options = {(const char *const *)flags->dump_before,
                           (const char *const *)flags->dump_after, flags->dump_format,
                           flags->dump_folder};
  flags->dumper = ge_dumper_new(env, &options, error);
  return flags->dumper;
}

GeSession *session_flags_open(SessionFlags *flags, GeEnv *env, GError **error) {
  if (!start_dumps(flags, env, error)) return NULL;
  g_autofree char *passes = flags->disabled_passes ? g_strjoinv(",", flags->disabled_passes) : NULL;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  add_option(builder, "threads", flags->threads);
  add_option(builder, "engines", flags->engines);
  add_option(builder, "disable_passes", passes);
  add_option(builder, "why_not", flags->why_not);
  if (flags->options) g_strv_builder_addv(builder, (const char **)flags->options);
  g_auto(GStrv) options = g_strv_builder_end(builder);
  return ge_session_new(env, (const char *const *)options, error);
}

bool session_flags_check_dumps(const SessionFlags *flags, GError **error) {
  return !flags->dumper || ge_dumper_check(flags->dumper, error);
}

void print_warnings(GeSession *session) {
  g_auto(GStrv) warnings = ge_session_take_warnings(session);
  for (char **warning = warnings; *warning; warning++) {
    g_autofree char *line = printable(*warning);
    fprintf(stderr, "ge: warning: %s\n", line);
  }
}
