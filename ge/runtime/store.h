/* What a session's runs share: its variables and queues, under one lock. Every change is announced,
 * so whoever waits, for whatever reason, waits in one place. */
#pragma once

#include <ge/base.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct Store {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  _Atomic uint64_t version;       /* counts the changes */
  GHashTable *variables, *queues; /* by name; neither kind is ever removed */
  GPtrArray *warnings;
} Store;

/* How a run is steered, and what it reports. */
typedef struct Control {
  int64_t iterations, deadline; /* 0 for the graph's own, and for none */
  bool never_waits;             /* to wait for a queue is an error */
  atomic_bool cancelled;
  _Atomic int64_t steps;
  atomic_bool reached_end;
} Control;

void store_init(Store *store);
void store_clear(Store *store);
char **store_take_warnings(Store *store);
void store_lock(Store *store);
void store_unlock(Store *store);
/* These two need the lock. `control` may be NULL; otherwise the wait fails as control_check does.
 */
void store_announce(Store *store);
bool store_wait(Store *store, Control *control, GError **error);

/* Fails if the run is cancelled or late. */
bool control_report(Control *control, GError **error);
static inline bool control_check(Control *control, GError **error) {
  bool doubtful =
      control->deadline || atomic_load_explicit(&control->cancelled, memory_order_relaxed);
  return !doubtful || control_report(control, error);
}
