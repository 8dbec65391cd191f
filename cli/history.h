/* An observer that keeps what each pass of one compilation did. Nodes are told apart by name. */
#pragma once

#include <ge/ge.h>

typedef struct Note {
  const char *node, *text;
} Note;

/* One run of one pass. */
typedef struct Step {
  const GePass *pass; /* NULL for the first step: the graph as it came */
  const char *title;  /* as in "infer", or "fuse/cpu-chains" for a pass within another */
  bool failed;
  int64_t microseconds; /* without the passes within it */
  int added, removed, changed;
  GArray *nodes; /* of int: the graph after it, as indices of descriptions */
  GArray *notes; /* of Note */
} Step;

typedef struct History {
  GPtrArray *steps;        /* in the order that they ended */
  GPtrArray *descriptions; /* JSON for each state that a node has been in */
  struct Recording *recording;
} History;

/* Starts to observe `env`. Free it after the last use of that. */
History *history_new(GeEnv *env);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
/* Drops the steps so far, between compilations. */
void history_forget(History *history);

/* Why a node of the compiled graph runs where it does, or else which pass made it. */
const char *placement_reason(const History *history, const GeNode *node);
