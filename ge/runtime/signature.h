/* A graph's inputs and outputs as callers see them, and the checks on what they pass. */
#pragma once

#include <ge/session.h>

typedef struct Input {
  const char *name;
  GeType type;
  GeTensor *fallback; /* its default, or NULL */
} Input;

typedef struct Signature {
  const GeGraph *graph;
  Input *inputs;
  int input_count;
  GHashTable *by_name;
  char **output_names;
  int output_count;
} Signature;

/* It borrows from the graph. */
Signature signature_of(const GeGraph *graph);
void signature_clear(Signature *signature);

/* Puts each feed at its input's place in `tensors`, which starts as NULLs, and checks its type. */
bool signature_place_feeds(const Signature *signature, const GeFeed *feeds, int feed_count,
                           const GeTensor **tensors, GError **error);
/* Checks that a run has all its inputs, and outputs that it can write to. */
bool signature_check_run(const Signature *signature, const GeTensor *const *tensors,
                         GeTensor *const *outputs, int output_count, GError **error);
