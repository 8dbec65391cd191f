/* A graph in a session, with its compilations. Any thread may use it. */
#pragma once

#include <ge/session.h>

#include "compile/context.h"
#include "runtime/store.h"

typedef struct Program Program;

/* The arguments of one run. */
typedef struct Call {
  const GeFeed *feeds;
  int feed_count;
  GeTensor **outputs;
  int output_count;
  Control *control;
  GeTraceFunc trace;
  void *trace_data;
} Call;

/* Takes the graph, the options and the containers in `context`; the rest must outlive it. */
Program *program_new(GeGraph *graph, GeOptions *options, const GePassContext *context);
Program *program_ref(Program *program);
void program_unref(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_unref)

bool program_build(Program *program, const GeFeed *feeds, int feed_count, GError **error);
bool program_run(Program *program, const Call *call, GError **error);
bool program_check_passes(Program *program, const GeFeed *feeds, int feed_count, double tolerance,
                          GError **error);
bool program_loops(const Program *program);
int program_output_count(const Program *program);
/* Runs one pass on another graph, as this program would. */
GePassResult program_run_pass(Program *program, const GePass *pass, GeGraph *graph, GError **error);
const GeGraph *program_compiled_graph(Program *program);
