/* Runs a plan. An executor owns all that one run changes, so several can share a plan. */
#pragma once

#include <ge/session.h>

#include "compile/plan.h"
#include "runtime/store.h"

typedef struct Executor Executor;

typedef struct Run {
  const GeTensor *const *inputs; /* one for each of the plan's, of the right dtype and rank */
  GeTensor **outputs;            /* as for ge_session_run_graph */
  Control *control;
  int64_t iterations; /* for the loop's limit; 0 if the graph has no such loop */
  GeTraceFunc trace;
  void *trace_data;
} Run;

/* NULL if the plan has an op that nothing runs, or names state that the store lacks. */
Executor *executor_new(const Plan *plan, const GePassContext *context, GError **error);
void executor_free(Executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Executor, executor_free)
bool executor_run(Executor *executor, const Run *run, GError **error);
