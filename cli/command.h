/* The subcommands of `ge`, and the parsing of their command lines. */
#pragma once

#include <ge/ge.h>

typedef struct Command {
  const char *name;
  const char *operands; /* as the usage line shows them */
  int least_operands, most_operands;
  const char *summary;
  const char *details; /* the end of its --help, with an example */
  /* `words` starts with the command's name. It may fail without an error if it has said why. */
  bool (*run)(GeEnv *env, char **words, GError **error);
} Command;

extern const Command run_command, check_command, bench_command, explain_command, convert_command,
    pass_command, passes_command, engines_command;

/* Gives the operands, to be freed with g_strfreev, or NULL. `flags` is a list of tables that ends
 * in NULL. Text flags are all of GOption's FILENAME kinds, which pass bytes through in any locale.
 * Every command also has --plugin, and this loads those into `env`. */
char **command_parse(const Command *command, GeEnv *env, char **words,
                     const GOptionEntry *const *flags, GError **error);

/* Like ge_fail, for a command line that is wrong whatever the files hold. */
bool usage_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
