#include "watcher.h"

#include <pthread.h>

#include "checker.h"

struct Watcher {
  GeObserver observer;
  Heap *heap;
  uint32_t seed;
  pthread_mutex_t lock; /* over the two tables */
  GHashTable *graphs;   /* from the name of a pass to a graph, or to NULL until it runs */
  GHashTable *runs;     /* from a thread to the Run that it is in */
};

typedef struct Run {
  Checker *checker;
  GRand *dice;
  GError *report; /* the first */
} Run;

static void run_free(gpointer data) {
  Run *run = data;
  checker_free(run->checker);
  g_rand_free(run->dice);
  g_clear_error(&run->report);
  g_free(run);
}

static void *look_up(Watcher *watcher, GHashTable *table, const void *key) {
  pthread_mutex_lock(&watcher->lock);
  void *found = g_hash_table_lookup(table, key);
  pthread_mutex_unlock(&watcher->lock);
  return found;
}

static Run *current_run(Watcher *watcher) {
  return look_up(watcher, watcher->runs, g_thread_self());
}

static void after_pass(void *data, const GePass *pass, const GeGraph *graph, GePassResult result,
                       G_GNUC_UNUSED int64_t microseconds) {
  Watcher *watcher = data;
  pthread_mutex_lock(&watcher->lock);
  if (result != GE_PASS_FAILED && g_hash_table_contains(watcher->graphs, pass->name)) {
    g_hash_table_insert(watcher->graphs, g_strdup(pass->name), ge_graph_copy(graph));
  }
  pthread_mutex_unlock(&watcher->lock);
}

static void before_run(void *data, int stream_count) {
  Watcher *watcher = data;
  Run run = {checker_new(watcher->heap, stream_count), g_rand_new_with_seed(watcher->seed)};
  pthread_mutex_lock(&watcher->lock);
  g_hash_table_insert(watcher->runs, g_thread_self(), g_memdup2(&run, sizeof run));
  pthread_mutex_unlock(&watcher->lock);
}

static int choose_stream(void *data, G_GNUC_UNUSED const int *ready, int count) {
  return g_rand_int_range(current_run(data)->dice, 0, count);
}

static void after_step(void *data, const GeTask *task, int stream, const int *started, int count) {
  Run *run = current_run(data);
  if (!run->report) checker_step(run->checker, task, stream, started, count, &run->report);
}

static void add_seed(GError *error, uint32_t seed) {
  g_autofree char *message = error->message;
  error->message = g_strdup_printf("%s (replay with seed %" G_GUINT32_FORMAT ")", message, seed);
}

static void after_run(void *data, GError **error) {
  Watcher *watcher = data;
  Run *run = current_run(watcher);
  if (run && run->report) { /* it came first, and so is the likely cause of any other error */
    g_clear_error(error);
    *error = g_steal_pointer(&run->report);
  }
  if (*error && watcher->seed) add_seed(*error, watcher->seed);
  pthread_mutex_lock(&watcher->lock);
  g_hash_table_remove(watcher->runs, g_thread_self());
  pthread_mutex_unlock(&watcher->lock);
}

Watcher *watcher_new(GeEnv *env, Heap *heap) {
  Watcher *watcher = g_new(Watcher, 1);
  *watcher = (Watcher){
      .observer = {watcher, .after_pass = after_pass, .before_run = before_run,
                   .after_step = after_step, .after_run = after_run},
      .heap = heap,
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .graphs =
          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ge_graph_free),
      .runs = g_hash_table_new_full(NULL, NULL, NULL, run_free),
  };
  ge_env_add_observer(env, &watcher->observer);
  return watcher;
}

void watcher_free(Watcher *watcher) {
  g_hash_table_unref(watcher->graphs);
  g_hash_table_unref(watcher->runs);
  g_free(watcher);
}

void watcher_set_seed(Watcher *watcher, uint32_t seed) {
  watcher->seed = seed;
  watcher->observer.choose_stream = seed ? choose_stream : NULL;
}

void watcher_keep_graph_after(Watcher *watcher, const char *pass) {
  pthread_mutex_lock(&watcher->lock);
  g_hash_table_insert(watcher->graphs, g_strdup(pass), NULL);
  pthread_mutex_unlock(&watcher->lock);
}

const GeGraph *watcher_graph_after(Watcher *watcher, const char *pass) {
  return look_up(watcher, watcher->graphs, pass);
}
