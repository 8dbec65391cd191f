/* What one compilation works with. */
#pragma once

#include <ge/env.h>
#include <ge/pass.h>

struct GePassContext {
  const GeEnv *env;
  const GeOptions *options;
  const GPtrArray *engines;  /* those that the graph may use, best first */
  GHashTable *engine_states; /* of those, and of the evaluator */
  const char *const *disabled;
  GeWorkers *workers;
  struct Store *store; /* the session's variables and queues */
  const GePass *pass;
  const GeEngine *fusing_engine;
};

/* Runs the environment's passes in order. */
bool passes_run(GeGraph *graph, GePassContext *context, GError **error);
