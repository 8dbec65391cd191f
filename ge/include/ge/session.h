/* A session compiles graphs and runs them. Any thread may call it, and runs may overlap. */
#pragma once

#include <ge/env.h>
#include <ge/graph.h>

GE_BEGIN_DECLS

typedef struct GeSession GeSession;

/* It keeps a reference to `env`. `options` is a list of "name=value", or NULL. */
GeSession *ge_session_new(GeEnv *env, const char *const *options, GError **error);
/* No other call on the session may be in progress. */
void ge_session_free(GeSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeSession, ge_session_free)

/* How many threads its kernels use. */
int ge_session_threads(const GeSession *session);

/* Verifies the graph and keeps a copy; the caller's is never changed. */
GE_MUST_CHECK bool ge_session_add_graph(GeSession *session, uint32_t id, const GeGraph *graph,
                                        const char *const *options, GError **error);
/* Runs in progress finish first on their own. */
GE_MUST_CHECK bool ge_session_remove_graph(GeSession *session, uint32_t id, GError **error);

/* Compiles now rather than in the first run. One compilation serves every shape, so feeds are
 * needed only for inputs that declare no rank or whose default is to be overridden. If a rank is
 * still unknown, compiling waits for the run that gives it. */
GE_MUST_CHECK bool ge_session_build_graph(GeSession *session, uint32_t id, const GeFeed *feeds,
                                          int feed_count, GError **error);

/* Reads the feeds in place. `outputs` has an entry for each output of the graph. Where it is NULL,
 * the caller gets a new tensor. Otherwise the result is written straight into that tensor, which
 * must have the result's type and overlap no input or other output. After a failure, the entries
 * that were NULL still are. If a queue's data ends before one step, that is GE_ERROR_END_OF_DATA.
 */
GE_MUST_CHECK bool ge_session_run_graph(GeSession *session, uint32_t id, const GeFeed *feeds,
                                        int feed_count, GeTensor **outputs, int output_count,
                                        GError **error);

/* Called after each kernel, with a node of the compiled graph and times in nanoseconds on the
 * monotonic clock. The node lasts until the graph is removed. */
typedef void (*GeTraceFunc)(const GeNode *node, int64_t start, int64_t end, void *data);

/* A run that reports each kernel. */
GE_MUST_CHECK bool ge_session_trace_graph(GeSession *session, uint32_t id, const GeFeed *feeds,
                                          int feed_count, GeTensor **outputs, int output_count,
                                          GeTraceFunc trace, void *data, GError **error);

/* Finds the guilty pass. Compiles the graph anew, and after each pass that changes it evaluates it
 * on these feeds: on the evaluator until it is laid out, and then on its own engines. Fails with
 * GE_ERROR_MISMATCH at the first pass, and the first value, that differs from before by more than
 * `tolerance` times its largest element. It works on copies of the variables and queued batches. */
GE_MUST_CHECK bool ge_session_check_passes(GeSession *session, uint32_t id, const GeFeed *feeds,
                                           int feed_count, double tolerance, GError **error);

/* The warnings since the last call, up to a thousand. Free the list with g_strfreev. */
char **ge_session_take_warnings(GeSession *session);

/* Runs one pass of the environment on the caller's graph, which it changes, with the session's
 * engines and variables. `options` are a graph's. `changed` may be NULL. */
GE_MUST_CHECK bool ge_session_run_pass(GeSession *session, const char *pass, GeGraph *graph,
                                       const char *const *options, bool *changed, GError **error);

/* The graph as its latest compilation left it; NULL if there has been none. The session owns it
 * until the graph is removed. */
const GeGraph *ge_session_compiled_graph(GeSession *session, uint32_t id);

GE_END_DECLS
