/* The flags that say which part of a model to run, and what to run before it. */
#pragma once

#include "input_flags.h"

typedef struct SelectFlags {
  char **fetches;
  char **targets;
  char **initializers;
} SelectFlags;

void select_flags_clear(SelectFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelectFlags, select_flags_clear)

/* A table for command_parse that fills `flags`. Free with g_free. */
GOptionEntry *select_flags_entries(SelectFlags *flags);

/* Loads a model, runs its initialisers, and gives the chosen part of it. Any value that `inputs`
 * gives a file for is an input of that part. */
Model *select_flags_load(const SelectFlags *flags, const InputFlags *inputs, const GeEnv *env,
                         GeSession *session, const char *path, GError **error);
