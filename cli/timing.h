/* Clocks, and statistics over repeated runs. All times are in milliseconds. */
#pragma once

#include "model.h"

/* How long to keep running: `runs` times if that is not 0, otherwise for `ms` and at least once. */
typedef struct Budget {
  int runs;
  double ms;
} Budget;

typedef struct Timing {
  int runs;
  double least, median, p90;
} Timing;

double ms_of_ns(int64_t ns);
double now_ms(void);

/* Sorts the samples, of which there must be at least one. */
Timing timing_of(double *samples, int count);

bool time_runs(Model *model, Budget budget, Timing *timing, GError **error);
