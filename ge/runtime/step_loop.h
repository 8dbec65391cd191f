/* The variables of a graph's loop over steps. Each executor has its own, so that looping graphs can
 * run together, and one can feed another. Its steps are added to the session's global step whenever
 * it stops or waits. */
#pragma once

#include "runtime/variables.h"

typedef struct StepLoop {
  Variable counter, limit, step;
  Variable *shared_step;
  int64_t last_shared; /* what `step` was when the two last agreed */
} StepLoop;

/* Points the holds at its own variables, if they include the loop's counter. */
void step_loop_init(StepLoop *loop, Hold *holds, int count);
void step_loop_clear(StepLoop *loop);

/* These two need the run's variables held, and do nothing for a graph with no such loop. */
bool step_loop_start(StepLoop *loop, Store *store, int64_t iterations, Control *control,
                     GError **error);
bool step_loop_publish(StepLoop *loop, Store *store, GError **error);
