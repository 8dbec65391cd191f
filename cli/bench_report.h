/* What `ge bench` found, as text or as JSON. */
#pragma once

#include "profile.h"
#include "timing.h"

typedef struct BenchReport {
  const char *path;
  const Model *model;
  double load_ms, build_ms, first_run_ms;
  Timing warm;
  const Profile *profile;
  int shown_nodes;
} BenchReport;

void bench_report_print(const BenchReport *report);
void bench_report_print_json(const BenchReport *report);
