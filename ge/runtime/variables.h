#pragma once

#include "compile/space.h"
#include "runtime/store.h"

/* The last three fields belong to whoever holds it; the others to the store's lock. */
typedef struct Variable {
  char *name;
  GeType type;
  int readers, waiting_writers;
  int waiting_lookers; /* callers of variable_get, who go before any new run */
  bool has_writer, writer_is_waiting;
  Space space;
  void *data; /* NULL until it is first held */
  bool initialised;
} Variable;

/* A variable as one run needs it. */
typedef struct Hold {
  Variable *variable;
  Space space;
  bool writes;
} Hold;

/* NULL if there is none. */
Variable *variable_find(Store *store, const char *name);
void variables_free(Store *store);

/* Takes them all at once, which cannot deadlock, and brings each to its space. */
bool variables_hold(Store *store, const Hold *holds, int count, Control *control, GError **error);
void variables_release(Store *store, const Hold *holds, int count);
/* With the lock held. While its run waits for a queue, others may look at what it holds. */
void variables_set_waiting(const Hold *holds, int count, bool waiting);

/* With `only_new`, one that is initialised keeps its contents. */
bool variable_set(Store *store, const char *name, const GeTensor *contents, bool only_new,
                  GError **error);
GeTensor *variable_get(Store *store, const char *name, GError **error);
/* Gives another store a copy of each. */
bool variables_copy(Store *from, Store *to, GError **error);
char **variable_names(Store *store);
