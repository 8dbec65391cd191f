/* The flags that give a model its inputs: from files, or random. */
#pragma once

#include "model.h"

typedef struct InputFlags {
  char **files;
  char **shapes;
} InputFlags;

void input_flags_clear(InputFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputFlags, input_flags_clear)

/* A table for command_parse that fills `flags`. Free with g_free. */
GOptionEntry *input_flags_entries(InputFlags *flags);

/* Feeds every input that the flags name or that has no default. */
bool input_flags_feed(const InputFlags *flags, Model *model, GError **error);

/* A line for each input that got random data. */
void print_random_inputs(const Model *model);
