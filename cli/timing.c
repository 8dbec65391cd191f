#include "timing.h"

#include <stdlib.h>
#include <time.h>

double ms_of_ns(int64_t ns) {
  return (double)ns / 1e6;
}

/* GLib's clock counts microseconds, and a small graph runs in less. */
double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + ms_of_ns(now.tv_nsec);
}

static int compare_samples(const void *a, const void *b) {
  double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

Timing timing_of(double *samples, int count) {
  qsort(samples, count, sizeof *samples, compare_samples);
  return (Timing){
      .runs = count,
      .least = samples[0],
      .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
      .p90 = samples[count - 1 - count / 10],
  };
}

bool time_runs(Model *model, Budget budget, Timing *timing, GError **error) {
  g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
  double deadline = now_ms() + budget.ms;
  do {
    double start = now_ms();
    if (!model_run(model, error)) return false;
    double elapsed = now_ms() - start;
    g_array_append_val(samples, elapsed);
  } while (budget.runs ? (int)samples->len < budget.runs : now_ms() < deadline);
  *timing = timing_of(&g_array_index(samples, double, 0), (int)samples->len);
  return true;
}
