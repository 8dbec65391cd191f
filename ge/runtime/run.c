#include <ge/run.h>

#include "runtime/session.h"

struct GeRun {
  GeSession *session;
  uint32_t graph_id;
  Control control;
  pthread_mutex_t lock; /* over the rest */
  pthread_cond_t idle;
  bool running;
  int threads; /* that have not yet returned from their callback */
  bool doomed; /* freed by a callback, so the last thread frees it */
};

/* What a run's thread is given. */
typedef struct Errand {
  GeRun *run;
  GeFeed *feeds;
  int feed_count, output_count;
  GeRunFunc done;
  void *data;
} Errand;

/* The run whose callback this thread is in. */
static _Thread_local const GeRun *calling_back;

GeRun *ge_run_new(GeSession *session, uint32_t graph_id) {
  GeRun *run = g_new0(GeRun, 1);
  run->session = session;
  run->graph_id = graph_id;
  pthread_mutex_init(&run->lock, NULL);
  pthread_cond_init(&run->idle, NULL);
  return run;
}

void ge_run_wait(GeRun *run) {
  pthread_mutex_lock(&run->lock);
  while (run->running || run->threads > (calling_back == run)) {
    pthread_cond_wait(&run->idle, &run->lock);
  }
  pthread_mutex_unlock(&run->lock);
}

static void destroy(GeRun *run) {
  pthread_cond_destroy(&run->idle);
  pthread_mutex_destroy(&run->lock);
  g_free(run);
}

void ge_run_free(GeRun *run) {
  if (!run) return;
  pthread_mutex_lock(&run->lock);
  run->doomed = calling_back == run;
  while (run->running || (run->threads && !run->doomed)) {
    ge_run_cancel(run); /* each time, since a callback may start it again */
    pthread_cond_wait(&run->idle, &run->lock);
  }
  bool doomed = run->doomed;
  pthread_mutex_unlock(&run->lock);
  if (!doomed) destroy(run);
}

void ge_run_set_iterations(GeRun *run, int64_t iterations) {
  run->control.iterations = iterations;
}

void ge_run_set_deadline(GeRun *run, int64_t deadline) {
  run->control.deadline = deadline;
}

void ge_run_cancel(GeRun *run) {
  Store *store = session_store(run->session);
  store_lock(store);
  run->control.cancelled = true;
  store_announce(store);
  store_unlock(store);
}

int64_t ge_run_steps(const GeRun *run) {
  return run->control.steps;
}

bool ge_run_reached_end(const GeRun *run) {
  return run->control.reached_end;
}

static bool begin(GeRun *run, int threads, GError **error) {
  pthread_mutex_lock(&run->lock);
  bool was_running = run->running;
  run->running = true;
  run->threads += was_running ? 0 : threads;
  pthread_mutex_unlock(&run->lock);
  if (was_running) return ge_fail(error, GE_ERROR_ARGUMENT, "the run is already in progress");
  run->control.steps = 0;
  run->control.reached_end = false;
  return true;
}

static void end(GeRun *run, bool of_running, bool of_thread) {
  pthread_mutex_lock(&run->lock);
  run->running &= !of_running;
  run->threads -= of_thread;
  bool last = run->doomed && !run->threads;
  pthread_cond_broadcast(&run->idle);
  pthread_mutex_unlock(&run->lock);
  if (last) destroy(run);
}

bool ge_run_execute(GeRun *run, const GeFeed *feeds, int feed_count, GeTensor **outputs,
                    int output_count, GError **error) {
  if (!begin(run, 0, error)) return false;
  Call call = {feeds, feed_count, outputs, output_count, &run->control};
  bool ran = session_run(run->session, run->graph_id, &call, error);
  end(run, true, false);
  return ran;
}

static void errand_free(Errand *errand) {
  for (int i = 0; i < errand->feed_count; i++) {
    g_free((char *)errand->feeds[i].name);
    ge_tensor_unref((GeTensor *)errand->feeds[i].tensor);
  }
  g_free(errand->feeds);
  g_free(errand);
}

static void *run_errand(void *argument) {
  Errand *errand = argument;
  GeRun *run = errand->run;
  GeTensor **outputs = g_new0(GeTensor *, errand->output_count + 1);
  GError *error = NULL;
  Call call = {errand->feeds, errand->feed_count, outputs, errand->output_count, &run->control};
  session_run(run->session, run->graph_id, &call, &error);
  end(run, true, false);
  calling_back = run;
  if (errand->done) errand->done(run, outputs, errand->output_count, error, errand->data);
  for (int i = 0; i < errand->output_count; i++) ge_tensor_unref(outputs[i]);
  g_free(outputs);
  g_clear_error(&error);
  errand_free(errand);
  end(run, false, true);
  return NULL;
}

bool ge_run_start(GeRun *run, const GeFeed *feeds, int feed_count, GeRunFunc done, void *data,
                  GError **error) {
  int output_count = session_output_count(run->session, run->graph_id, error);
  if (output_count < 0 || !begin(run, 1, error)) return false;
  Errand *errand = g_new(Errand, 1);
  *errand = (Errand){run, g_new0(GeFeed, MAX(feed_count, 0)), feed_count, output_count, done, data};
  for (int i = 0; i < feed_count; i++) {
    errand->feeds[i] =
        (GeFeed){g_strdup(feeds[i].name),
                 feeds[i].tensor ? ge_tensor_ref((GeTensor *)feeds[i].tensor) : NULL};
  }
  pthread_t thread;
  if (!pthread_create(&thread, NULL, run_errand, errand)) return !pthread_detach(thread);
  errand_free(errand);
  end(run, true, true);
  return ge_fail(error, GE_ERROR_LIMIT, "cannot start a thread for the run");
}
