/* Runs a plan. An executor owns all that one run changes, so several can share a plan. */
#pragma once

#include <ge/session.h>

#include "compile/plan.h"

typedef struct Executor Executor;

typedef struct Run {
  const GeTensor *const
      *inputs;        /* for each input of the plan, of the right element type and rank */
  GeTensor **outputs; /* as for ge_session_run_graph */
  GeTraceFunc trace;
  void *trace_data;
} Run;

Executor *executor_new(const Plan *plan, GeWorkers *workers);
void executor_free(Executor *executor);
bool executor_run(Executor *executor, const Run *run, GError **error);
