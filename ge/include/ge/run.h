/* A run with more to say: many steps, a deadline, cancellation, or a thread of its own. */
#pragma once

#include <ge/session.h>

GE_BEGIN_DECLS

/* It can be run again once it has ended. Free it before its session. */
typedef struct GeRun GeRun;

GeRun *ge_run_new(GeSession *session, uint32_t graph_id);
/* Cancels it and waits, if it is in progress. Its own callback may call this. */
void ge_run_free(GeRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeRun, ge_run_free)

/* For a graph added with the option "iterations_per_loop": the steps to do, in place of that. */
void ge_run_set_iterations(GeRun *run, int64_t iterations);
/* On the clock of g_get_monotonic_time; 0 is none. Past it, the run fails with GE_ERROR_DEADLINE.
 */
void ge_run_set_deadline(GeRun *run, int64_t deadline);
/* From any thread. The run in progress, or else the next one, fails with GE_ERROR_CANCELLED at its
 * next trip, step or wait. Finished steps stay done, and unused batches go back to their queues.
 * A batch is used once its step has written a variable or a queue. */
void ge_run_cancel(GeRun *run);

/* As ge_session_run_graph, with the outputs of the last step. The end of the data is a success; if
 * it came before any step, no output is written. */
GE_MUST_CHECK bool ge_run_execute(GeRun *run, const GeFeed *feeds, int feed_count,
                                  GeTensor **outputs, int output_count, GError **error);

/* Called on the run's thread. It borrows its arguments; `error` is NULL on success. */
typedef void (*GeRunFunc)(GeRun *run, GeTensor *const *outputs, int output_count,
                          const GError *error, void *data);
/* The same on a new thread. It keeps references to the feeds. Unless this fails, `done` is called
 * exactly once. Runs that are started together keep no order. */
GE_MUST_CHECK bool ge_run_start(GeRun *run, const GeFeed *feeds, int feed_count, GeRunFunc done,
                                void *data, GError **error);
/* Returns once `done` has. */
void ge_run_wait(GeRun *run);

/* Of its latest run, failed or not: the steps finished so far, and whether a queue's data ended. */
int64_t ge_run_steps(const GeRun *run);
bool ge_run_reached_end(const GeRun *run);

GE_END_DECLS
