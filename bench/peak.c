/* Prints one thread's peak float32 GFLOP/s. floor.py builds it for the machine that it runs on. */
#include <stdio.h>
#include <time.h>

/* Enough independent sums to hide the latency of the FMA units, and few enough for 16 registers. */
enum { SUMS = 14, STEPS = 1 << 20, TRIALS = 200 };

/* The widest register of the target. */
typedef float Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

static volatile Vector unknown;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double gflops_of_one_trial(void) {
  Vector factor = unknown, term = unknown, sums[SUMS];
  for (int i = 0; i < SUMS; i++) sums[i] = unknown;
  double start = now();
  for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 16
    for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + term;
  }
  for (int i = 0; i < SUMS; i++) unknown = sums[i];
  return 2.0 * STEPS * SUMS * sizeof(Vector) / sizeof(float) / (now() - start) / 1e9;
}

int main(void) {
  /* The mean, since the best trial may be one in which a thread had a shared core to itself. */
  double sum = 0;
  for (int trial = 0; trial < TRIALS; trial++) sum += gflops_of_one_trial();
  printf("%f\n", sum / TRIALS);
}
