#pragma once

#include <ge/state.h>

#include "runtime/store.h"

/* A batch is an array of `count` tensors. */
struct GeQueue {
  Store *store;
  char *name;
  GeType *types;
  int count, capacity;
  GQueue batches;
  bool closed;
  GError *failure; /* of its source */

  GeBatchFunc source;
  void *source_data;
  GDestroyNotify free_source_data;
  pthread_t feeder;
  bool has_feeder, feeding;
};

GeQueue *queue_add(Store *store, const char *name, const GeType *types, int count, int capacity,
                   GError **error);
/* NULL if there is none. */
GeQueue *queue_find(Store *store, const char *name);
/* Gives another store an unbounded copy of each, with the batches that it holds now. */
void queues_copy(Store *from, Store *to);
/* Closes them all, and waits for their feeders. */
void queues_free(Store *store);

typedef enum Outcome { OUTCOME_DONE, OUTCOME_WAIT, OUTCOME_END, OUTCOME_FAILED } Outcome;

/* Neither waits. The first hands a batch over; the second takes one, if it is done. */
Outcome queue_try_take(GeQueue *queue, GeTensor ***batch, GError **error);
Outcome queue_try_put(GeQueue *queue, GeTensor **batch, GError **error);
/* Makes a batch that was taken the next again. */
void queue_give_back(GeQueue *queue, GeTensor **batch);
void batch_free(const GeQueue *queue, GeTensor **batch);
