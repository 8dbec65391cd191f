/* What one compilation works with. */
#pragma once

#include <ge/env.h>
#include <ge/observer.h>

struct GePassContext {
  const GeEnv *env;
  const GeOptions *options;
  const GPtrArray *engines;  /* those that the graph may use, best first */
  GHashTable *engine_states; /* of those, and of the evaluator */
  const char *const *disabled;
  GeWorkers *workers;
  struct Store *store;                /* the session's variables and queues */
  const GeObserver *const *observers; /* ends in NULL */
  const GePass *pass;
  GQueue requeued; /* of a pass that visits nodes */
  const GeEngine *fusing_engine;
};

#define FOR_EACH_OBSERVER(observer, observers, hook)                         \
  for (const GeObserver *const *observer = observers; *observer; observer++) \
    if ((*observer)->hook)

/* Runs the environment's passes in order. */
bool passes_run(GeGraph *graph, GePassContext *context, GError **error);
