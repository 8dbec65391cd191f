#include "runtime/store.h"

void store_init(Store *store) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&store->changed, &monotonic);
  pthread_condattr_destroy(&monotonic);
  pthread_mutex_init(&store->lock, NULL);
  store->variables = g_hash_table_new(g_str_hash, g_str_equal);
  store->queues = g_hash_table_new(g_str_hash, g_str_equal);
}

void store_clear(Store *store) {
  g_hash_table_unref(store->variables);
  g_hash_table_unref(store->queues);
  pthread_cond_destroy(&store->changed);
}

void store_lock(Store *store) {
  pthread_mutex_lock(&store->lock);
}

void store_unlock(Store *store) {
  pthread_mutex_unlock(&store->lock);
}

void store_announce(Store *store) {
  store->version++;
  pthread_cond_broadcast(&store->changed);
}

bool store_wait(Store *store, Control *control, GError **error) {
  if (control && !control_check(control, error)) return false;
  if (control && control->deadline) {
    struct timespec until = {control->deadline / G_USEC_PER_SEC,
                             control->deadline % G_USEC_PER_SEC * 1000};
    pthread_cond_timedwait(&store->changed, &store->lock, &until);
  } else {
    pthread_cond_wait(&store->changed, &store->lock);
  }
  return true;
}

bool control_report(Control *control, GError **error) {
  if (atomic_exchange(&control->cancelled, false))
    return ge_fail(error, GE_ERROR_CANCELLED, "the run was cancelled");
  return !control->deadline || g_get_monotonic_time() < control->deadline ||
         ge_fail(error, GE_ERROR_DEADLINE, "the run passed its deadline");
}
