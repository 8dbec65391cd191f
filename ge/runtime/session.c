#include "runtime/session.h"

#include <pthread.h>

#include "graph/error.h"
#include "runtime/options.h"
#include "runtime/queue.h"
#include "runtime/variables.h"
#include "runtime/workers.h"

struct GeSession {
  GeEnv *env;
  GeOptions *options;
  GeWorkers *workers;
  pthread_mutex_t lock; /* over the two tables */
  GHashTable *programs;
  GHashTable *engine_states; /* of the engines that are open */
  Store store;
  GPtrArray *observers; /* ends in NULL */
};

GeSession *ge_session_new(GeEnv *env, const char *const *list, GError **error) {
  g_autoptr(GeOptions) options = options_new(env, NULL, list, error);
  if (!options) return NULL;
  guint64 count = g_ascii_strtoull(ge_options_get(options, "threads"), NULL, 10);
  GeSession *session = g_new(GeSession, 1);
  *session = (GeSession){ge_env_ref(env),
                         g_steal_pointer(&options),
                         workers_new((int)count),
                         PTHREAD_MUTEX_INITIALIZER,
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)program_unref),
                         g_hash_table_new(NULL, NULL)};
  store_init(&session->store);
  session->observers = g_ptr_array_new();
  for (int i = 0; !i || ge_env_observer_at(env, i - 1); i++) {
    g_ptr_array_add(session->observers, (gpointer)ge_env_observer_at(env, i));
  }
  return session;
}

static void close_engine(gpointer key, gpointer state, G_GNUC_UNUSED gpointer data) {
  const GeEngine *engine = key;
  if (engine->close) engine->close(state);
}

void ge_session_free(GeSession *session) {
  if (!session) return;
  queues_free(&session->store);
  g_hash_table_unref(session->programs);
  variables_free(&session->store);
  store_clear(&session->store);
  g_hash_table_foreach(session->engine_states, close_engine, NULL);
  g_hash_table_unref(session->engine_states);
  g_ptr_array_unref(session->observers);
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

/* Takes the graph. */
static Program *make_program(GeSession *session, GeGraph *graph, const char *const *list,
                             GError **error) {
  g_autoptr(GeGraph) owned = graph;
  GeOptions *options = options_new(session->env, session->options, list, error);
  if (!options) return NULL;
  GePassContext context = {.env = session->env,
                           .engines = allowed_engines(session->env, options),
                           .engine_states = g_hash_table_new(NULL, NULL),
                           .workers = session->workers,
                           .store = &session->store,
                           .observers = (const GeObserver *const *)session->observers->pdata};
  g_autoptr(Program) program = program_new(g_steal_pointer(&owned), options, &context);
  const GeEngine *evaluator = ge_env_evaluator(session->env);
  pthread_mutex_lock(&session->lock);
  bool open = !evaluator || open_engine(session, evaluator, context.engine_states, error);
  for (guint i = 0; open && i < context.engines->len; i++) {
    open = open_engine(session, context.engines->pdata[i], context.engine_states, error);
  }
  pthread_mutex_unlock(&session->lock);
  return open ? g_steal_pointer(&program) : NULL;
}

static bool set_up_loop(GeSession *session, GError **error) {
  static const struct {
    const char *name;
    int64_t first;
  } variables[] = {{GE_VARIABLE_GLOBAL_STEP, 0},
                   {GE_VARIABLE_LOOP_LIMIT, 1},
                   {GE_VARIABLE_LOOP_COUNTER, 1},
                   {GE_VARIABLE_LOOP_INCREMENT, 1},
                   {GE_VARIABLE_LOOP_RESET, 1}};
  for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
    g_autoptr(GeTensor) first = ge_tensor_new_copy(&(GeType){GE_INT64}, &variables[i].first, error);
    if (!first || !variable_set(&session->store, variables[i].name, first, true, error)) {
      return false;
    }
  }
  return true;
}

/* Laying a graph out again would pack its weights twice and mix old buffers with new ones. */
static bool check_not_laid_out(const GeGraph *graph, GError **error) {
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    const GeValue *result = ge_node_output(node, 0);
    if (!result || !ge_value_storage(result)->base) continue;
    return ge_fail(error, GE_ERROR_GRAPH,
                   "the graph is already laid out; expected one from before the pass 'layout'");
  }
  return true;
}

bool ge_session_add_graph(GeSession *session, uint32_t id, const GeGraph *graph,
                          const char *const *list, GError **error) {
  if (!ge_graph_verify(graph, error) || !check_not_laid_out(graph, error)) return false;
  GeGraph *copy = ge_graph_copy(graph);
  ge_graph_ensure_outputs(copy);
  g_autoptr(Program) program = make_program(session, copy, list, error);
  if (!program || (program_loops(program) && !set_up_loop(session, error))) return false;
  pthread_mutex_lock(&session->lock);
  bool is_free = !g_hash_table_contains(session->programs, GUINT_TO_POINTER(id));
  if (is_free) g_hash_table_insert(session->programs, GUINT_TO_POINTER(id), program_ref(program));
  pthread_mutex_unlock(&session->lock);
  return is_free ||
         ge_fail(error, GE_ERROR_EXISTS, "graph id %u is taken; expected an unused id", id);
}

bool ge_session_run_pass(GeSession *session, const char *name, GeGraph *graph,
                         const char *const *list, bool *changed, GError **error) {
  const GePass *pass = ge_env_find_pass(session->env, name);
  if (!pass) return ge_fail(error, GE_ERROR_NOT_FOUND, "there is no pass '%s'", name);
  g_autoptr(Program) program = make_program(session, ge_graph_new(name), list, error);
  GePassResult result = program && ge_graph_verify(graph, error)
                            ? program_run_pass(program, pass, graph, error)
                            : GE_PASS_FAILED;
  if (changed) *changed = result == GE_PASS_CHANGED;
  return result != GE_PASS_FAILED;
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
  Control control = {0};
  return session_run(session, id,
                     &(Call){feeds, feed_count, outputs, output_count, &control, trace, data},
                     error) &&
         (control.steps ||
          ge_fail(error, GE_ERROR_END_OF_DATA, "the data ended before a step was done"));
}

bool ge_session_check_passes(GeSession *session, uint32_t id, const GeFeed *feeds, int feed_count,
                             double tolerance, GError **error) {
  g_autoptr(Program) program = find_program(session, id, false, error);
  return program && program_check_passes(program, feeds, feed_count, tolerance, error);
}

char **ge_session_take_warnings(GeSession *session) {
  return store_take_warnings(&session->store);
}

bool session_run(GeSession *session, uint32_t id, const Call *call, GError **error) {
  g_autoptr(Program) program = find_program(session, id, false, error);
  return program && program_run(program, call, error);
}

int session_output_count(GeSession *session, uint32_t id, GError **error) {
  g_autoptr(Program) program = find_program(session, id, false, error);
  return program ? program_output_count(program) : -1;
}

Store *session_store(GeSession *session) {
  return &session->store;
}

bool ge_session_set_variable(GeSession *session, const char *name, const GeTensor *contents,
                             GError **error) {
  return variable_set(&session->store, name, contents, false, error);
}

GeTensor *ge_session_get_variable(GeSession *session, const char *name, GError **error) {
  return variable_get(&session->store, name, error);
}

char **ge_session_variable_names(GeSession *session) {
  return variable_names(&session->store);
}

GeQueue *ge_session_add_queue(GeSession *session, const char *name, const GeType *types, int count,
                              int capacity, GError **error) {
  return queue_add(&session->store, name, types, count, capacity, error);
}

const GeGraph *ge_session_compiled_graph(GeSession *session, uint32_t id) {
  g_autoptr(Program) program = find_program(session, id, false, NULL);
  return program ? program_compiled_graph(program) : NULL;
}
