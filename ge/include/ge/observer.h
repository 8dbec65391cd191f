/* Watching a session compile and run. Tools and tests are built on this. */
#pragma once

#include <ge/pass.h>

GE_BEGIN_DECLS

/* Each function is optional, and is called on the thread that compiles or runs. Its arguments are
 * borrowed for the call. Passes nest: an engine's fusions run inside "fuse". */
struct GeObserver {
  void *data;
  void (*before_pass)(void *data, const GePass *pass, const GeGraph *graph);
  /* The graph is verified and sorted, unless the pass failed. */
  void (*after_pass)(void *data, const GePass *pass, const GeGraph *graph, GePassResult result,
                     int64_t microseconds);
  /* What a pass says of a node, such as why it went to its engine. */
  void (*note)(void *data, const GePass *pass, const GeNode *node, const char *text);

  /* Streams are numbered from 0 within a run. They take turns in one thread. */
  void (*before_run)(void *data, int stream_count);
  /* With this, streams take turns after every step. Returns the index of the one to go next. */
  int (*choose_stream)(void *data, const int *ready, int count);
  /* A kernel, or an op of the executor's, is done; it started the streams in `started`. */
  void (*after_step)(void *data, const GeTask *task, int stream, const int *started, int count);
  /* It may fail the run, or add to its error. `*error` is NULL if the run succeeded. */
  void (*after_run)(void *data, GError **error);
};

GE_END_DECLS
