/* Where the time of a run goes: by node of the compiled graph, and by op. */
#pragma once

#include "model.h"

typedef struct Cost {
  const GeNode *node; /* for an op, one of its nodes */
  int node_count;
  double ms;
} Cost;

/* Both arrays hold Costs, the largest first. They borrow nodes from the model. */
typedef struct Profile {
  GArray *nodes;
  GArray *ops; /* an entry for each op on each engine */
  double total_ms;
} Profile;

void profile_clear(Profile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, profile_clear)

/* Fills a zeroed profile with each node's median over `runs` traced runs. */
bool profile_measure(Profile *profile, Model *model, int runs, GError **error);
