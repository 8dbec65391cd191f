#include <ge/session.h>
#include <pthread.h>

#include "graph/error.h"
#include "runtime/options.h"
#include "runtime/program.h"
#include "runtime/workers.h"

struct GeSession {
  GeEnv *env;
  GeOptions *options;
  GeWorkers *workers;
  pthread_mutex_t lock; /* over the two tables */
  GHashTable *programs;
  GHashTable *engine_states; /* of the engines that are open */
};

GeSession *ge_session_new(GeEnv *env, const char *const *list, GError **error) {
  g_autoptr(GeOptions) options = options_new(env, NULL, list, error);
  if (!options) return NULL;
  const char *threads = ge_options_get(options, "threads");
  guint64 count;
  if (!g_ascii_string_to_unsigned(threads, 10, 0, MAX_WORKERS, &count, NULL)) {
    ge_fail(error, GE_ERROR_ARGUMENT, "option 'threads' is '%s'; expected a number from 0 to %d",
            threads, MAX_WORKERS);
    return NULL;
  }
  GeSession *session = g_new(GeSession, 1);
  *session = (GeSession){ge_env_ref(env),
                         g_steal_pointer(&options),
                         workers_new((int)count),
                         PTHREAD_MUTEX_INITIALIZER,
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)program_unref),
                         g_hash_table_new(NULL, NULL)};
  return session;
}

static void close_engine(gpointer key, gpointer state, G_GNUC_UNUSED gpointer data) {
  const GeEngine *engine = key;
  if (engine->close) engine->close(state);
}

void ge_session_free(GeSession *session) {
  if (!session) return;
  g_hash_table_unref(session->programs);
  g_hash_table_foreach(session->engine_states, close_engine, NULL);
  g_hash_table_unref(session->engine_states);
  workers_free(session->workers);
  options_free(session->options);
  ge_env_unref(session->env);
  g_free(session);
}

int ge_session_threads(const GeSession *session) {
  return ge_workers_count(session->workers);
}

static GPtrArray *allowed_engines(const GeEnv *env, const GeOptions *options) {
  GPtrArray *engines = g_ptr_array_new();
  g_auto(GStrv) names = options_get_list(options, "engines");
  for (int i = 0; names[0] ? names[i] != NULL : ge_env_engine_at(env, i) != NULL; i++) {
    const GeEngine *engine =
        names[0] ? ge_env_find_engine(env, names[i]) : ge_env_engine_at(env, i);
    g_ptr_array_add(engines, (gpointer)engine);
  }
  return engines;
}

/* With the lock held. Copies the engine's state to `states`. */
static bool open_engine(GeSession *session, const GeEngine *engine, GHashTable *states,
                        GError **error) {
  void *state = NULL;
  if (!g_hash_table_lookup_extended(session->engine_states, engine, NULL, &state)) {
    if (engine->open && !engine->open(engine, session->options, &state, error)) {
      return error_add_context(error, "engine '%s': ", engine->name);
    }
    g_hash_table_insert(session->engine_states, (gpointer)engine, state);
  }
  g_hash_table_insert(states, (gpointer)engine, state);
  return true;
}

bool ge_session_add_graph(GeSession *session, uint32_t id, const GeGraph *graph,
                          const char *const *list, GError **error) {
  g_autoptr(GeOptions) options = options_new(session->env, session->options, list, error);
  if (!options || !ge_graph_verify(graph, error)) return false;
  GeGraph *copy = ge_graph_copy(graph);
  ge_graph_ensure_outputs(copy);
  GePassContext context = {.env = session->env,
                           .engines = allowed_engines(session->env, options),
                           .engine_states = g_hash_table_new(NULL, NULL),
                           .workers = session->workers};
  g_autoptr(Program) program = program_new(copy, g_steal_pointer(&options), &context);

  pthread_mutex_lock(&session->lock);
  bool added = !g_hash_table_contains(session->programs, GUINT_TO_POINTER(id)) ||
               ge_fail(error, GE_ERROR_EXISTS, "graph id %u is taken; expected an unused id", id);
  for (guint i = 0; added && i < context.engines->len; i++) {
    added = open_engine(session, context.engines->pdata[i], context.engine_states, error);
  }
  const GeEngine *evaluator = ge_env_evaluator(session->env);
  if (added && evaluator) added = open_engine(session, evaluator, context.engine_states, error);
  if (added) g_hash_table_insert(session->programs, GUINT_TO_POINTER(id), program_ref(program));
  pthread_mutex_unlock(&session->lock);
  return added;
}

static Program *find_program(GeSession *session, uint32_t id, bool remove, GError **error) {
  pthread_mutex_lock(&session->lock);
  Program *program = g_hash_table_lookup(session->programs, GUINT_TO_POINTER(id));
  if (program) program_ref(program);
  if (remove) g_hash_table_remove(session->programs, GUINT_TO_POINTER(id));
  pthread_mutex_unlock(&session->lock);
  if (!program) ge_fail(error, GE_ERROR_NOT_FOUND, "there is no graph %u; add it first", id);
  return program;
}

bool ge_session_remove_graph(GeSession *session, uint32_t id, GError **error) {
  g_autoptr(Program) program = find_program(session, id, true, error);
  return program;
}

bool ge_session_build_graph(GeSession *session, uint32_t id, const GeFeed *feeds, int feed_count,
                            GError **error) {
  g_autoptr(Program) program = find_program(session, id, false, error);
  return program && program_build(program, feeds, feed_count, error);
}

bool ge_session_run_graph(GeSession *session, uint32_t id, const GeFeed *feeds, int feed_count,
                          GeTensor **outputs, int output_count, GError **error) {
  return ge_session_trace_graph(session, id, feeds, feed_count, outputs, output_count, NULL, NULL,
                                error);
}

bool ge_session_trace_graph(GeSession *session, uint32_t id, const GeFeed *feeds, int feed_count,
                            GeTensor **outputs, int output_count, GeTraceFunc trace, void *data,
                            GError **error) {
  g_autoptr(Program) program = find_program(session, id, false, error);
  return program &&
         program_run(program, feeds, feed_count, outputs, output_count, trace, data, error);
}

const GeGraph *ge_session_compiled_graph(GeSession *session, uint32_t id) {
  g_autoptr(Program) program = find_program(session, id, false, NULL);
  return program ? program_compiled_graph(program) : NULL;
}
