#include "runtime/store.h"

#include "compile/context.h"
#include "graph/ir.h"

enum { MAX_WARNINGS = 1000 };

void store_init(Store *store) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&store->changed, &monotonic);
  pthread_condattr_destroy(&monotonic);
  store->warnings = g_ptr_array_new_with_free_func(g_free);
  pthread_mutex_init(&store->lock, NULL);
  store->variables = g_hash_table_new(g_str_hash, g_str_equal);
  store->queues = g_hash_table_new(g_str_hash, g_str_equal);
}

void store_clear(Store *store) {
  g_hash_table_unref(store->variables);
  g_hash_table_unref(store->queues);
  g_ptr_array_unref(store->warnings);
  pthread_cond_destroy(&store->changed);
}

void store_lock(Store *store) {
  pthread_mutex_lock(&store->lock);
}

void store_unlock(Store *store) {
  pthread_mutex_unlock(&store->lock);
}

void ge_pass_warn(const GePassContext *context, const GeNode *node, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *blame = node_blame_text(node);
  g_autofree char *text = g_strconcat(blame, cause, NULL);
  GPtrArray *warnings = context->store->warnings;
  store_lock(context->store);
  if (warnings->len < MAX_WARNINGS &&
      !g_ptr_array_find_with_equal_func(warnings, text, g_str_equal, NULL)) {
    g_ptr_array_add(warnings, g_steal_pointer(&text));
  }
  store_unlock(context->store);
}

char **store_take_warnings(Store *store) {
  store_lock(store);
  g_ptr_array_add(store->warnings, NULL);
  char **warnings = (char **)g_ptr_array_steal(store->warnings, NULL);
  store_unlock(store);
  return warnings;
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
  if (atomic_exchange(&control->cancelled, false)) {
    return ge_fail(error, GE_ERROR_CANCELLED, "the run was cancelled");
  }
  return !control->deadline || g_get_monotonic_time() < control->deadline ||
         ge_fail(error, GE_ERROR_DEADLINE, "the run passed its deadline");
}
