#include "runtime/queue.h"

#include "compile/context.h"

static bool check_types(const GeType *types, int count, int capacity, GError **error) {
  bool valid = count > 0 && capacity >= 0;
  for (int i = 0; valid && i < count; i++) {
    valid = (unsigned)types[i].dtype < GE_DTYPE_COUNT && types[i].rank >= 0 &&
            types[i].rank <= GE_MAX_RANK;
    for (int axis = 0; valid && axis < types[i].rank; axis++) {
      valid = types[i].dims[axis] >= -1 && types[i].dims[axis] <= GE_SIZE_MAX;
    }
  }
  return valid || ge_fail(error, GE_ERROR_ARGUMENT,
                          "a queue needs one or more types, with sizes of -1 or more, and a "
                          "capacity of 0 or more");
}

GeQueue *queue_add(Store *store, const char *name, const GeType *types, int count, int capacity,
                   GError **error) {
  if (!check_types(types, count, capacity, error)) return NULL;
  GeQueue *queue = NULL;
  store_lock(store);
  if (!g_hash_table_contains(store->queues, name)) {
    queue = g_new(GeQueue, 1);
    *queue = (GeQueue){store, g_strdup(name), g_memdup2(types, sizeof *types * (gsize)count), count,
                       capacity};
    g_hash_table_insert(store->queues, queue->name, queue);
  }
  store_unlock(store);
  if (!queue) ge_fail(error, GE_ERROR_EXISTS, "the session already has a queue '%s'", name);
  return queue;
}

GeQueue *queue_find(Store *store, const char *name) {
  store_lock(store);
  GeQueue *queue = g_hash_table_lookup(store->queues, name);
  store_unlock(store);
  return queue;
}

const GeType *ge_pass_queue_types(const GePassContext *context, const char *name, int *count) {
  const GeQueue *queue = queue_find(context->store, name);
  *count = queue ? queue->count : 0;
  return queue ? queue->types : NULL;
}

void batch_free(const GeQueue *queue, GeTensor **batch) {
  for (int i = 0; batch && i < queue->count; i++) ge_tensor_unref(batch[i]);
  g_free(batch);
}

void queues_free(Store *store) {
  g_autoptr(GList) queues = g_hash_table_get_values(store->queues);
  for (const GList *item = queues; item; item = item->next) ge_queue_close(item->data);
  for (const GList *item = queues; item; item = item->next) {
    const GeQueue *queue = item->data;
    if (queue->has_feeder) pthread_join(queue->feeder, NULL);
  }
  for (const GList *item = queues; item; item = item->next) {
    GeQueue *queue = item->data;
    while (queue->batches.length) batch_free(queue, g_queue_pop_head(&queue->batches));
    g_clear_error(&queue->failure);
    g_free(queue->types);
    g_free(queue->name);
    g_free(queue);
  }
}

static bool check_batch(const GeQueue *queue, GeTensor *const *batch, GError **error) {
  for (int i = 0; i < queue->count; i++) {
    if (batch[i] && ge_type_admits(&queue->types[i], ge_tensor_type(batch[i]))) continue;
    g_autofree char *given =
        batch[i] ? ge_type_to_text(ge_tensor_type(batch[i]), NULL) : g_strdup("missing");
    g_autofree char *expected = ge_type_to_text(&queue->types[i], NULL);
    return ge_fail(error, GE_ERROR_ARGUMENT,
                   "tensor %d of a batch for queue '%s' is %s; expected %s", i, queue->name, given,
                   expected);
  }
  return true;
}

static void copy_queue(gpointer name, gpointer original, gpointer to) {
  const GeQueue *queue = original;
  GeQueue *copy = queue_add(to, name, queue->types, queue->count, 0, NULL);
  for (const GList *batch = queue->batches.head; batch && ge_queue_push(copy, batch->data, NULL);) {
    batch = batch->next;
  }
  copy->closed = queue->closed;
}

void queues_copy(Store *from, Store *to) {
  store_lock(from);
  g_hash_table_foreach(from->queues, copy_queue, to);
  store_unlock(from);
}

static bool is_full(const GeQueue *queue) {
  return queue->capacity && (int)queue->batches.length >= queue->capacity;
}

static Outcome put(GeQueue *queue, GeTensor **batch, bool waits, GError **error) {
  if (!check_batch(queue, batch, error)) return OUTCOME_FAILED;
  store_lock(queue->store);
  while (waits && is_full(queue) && !queue->closed) store_wait(queue->store, NULL, NULL);
  Outcome outcome = queue->closed ? OUTCOME_FAILED : is_full(queue) ? OUTCOME_WAIT : OUTCOME_DONE;
  if (outcome == OUTCOME_DONE) {
    g_queue_push_tail(&queue->batches, batch);
    store_announce(queue->store);
  }
  store_unlock(queue->store);
  if (outcome == OUTCOME_FAILED) {
    ge_fail(error, GE_ERROR_STATE, "queue '%s' is closed", queue->name);
  }
  return outcome;
}

static Outcome take(GeQueue *queue, GeTensor ***batch, bool waits, GError **error) {
  store_lock(queue->store);
  while (waits && !queue->batches.length && !queue->closed) store_wait(queue->store, NULL, NULL);
  *batch = g_queue_pop_head(&queue->batches);
  Outcome outcome = *batch           ? OUTCOME_DONE
                    : !queue->closed ? OUTCOME_WAIT
                    : queue->failure ? OUTCOME_FAILED
                                     : OUTCOME_END;
  if (outcome == OUTCOME_FAILED) g_propagate_error(error, g_error_copy(queue->failure));
  if (outcome == OUTCOME_DONE) store_announce(queue->store);
  store_unlock(queue->store);
  return outcome;
}

Outcome queue_try_put(GeQueue *queue, GeTensor **batch, GError **error) {
  return put(queue, batch, false, error);
}

Outcome queue_try_take(GeQueue *queue, GeTensor ***batch, GError **error) {
  return take(queue, batch, false, error);
}

void queue_give_back(GeQueue *queue, GeTensor **batch) {
  store_lock(queue->store);
  g_queue_push_head(&queue->batches, batch);
  store_announce(queue->store);
  store_unlock(queue->store);
}

bool ge_queue_push(GeQueue *queue, GeTensor *const *tensors, GError **error) {
  GeTensor **batch = g_new0(GeTensor *, queue->count);
  for (int i = 0; i < queue->count; i++) batch[i] = tensors[i] ? ge_tensor_ref(tensors[i]) : NULL;
  if (put(queue, batch, true, error) == OUTCOME_DONE) return true;
  batch_free(queue, batch);
  return false;
}

bool ge_queue_pop(GeQueue *queue, GeTensor **tensors) {
  g_autofree GeTensor **batch = NULL;
  if (take(queue, &batch, true, NULL) != OUTCOME_DONE) return false;
  for (int i = 0; i < queue->count; i++) tensors[i] = batch[i];
  return true;
}

int ge_queue_length(GeQueue *queue) {
  store_lock(queue->store);
  int length = (int)queue->batches.length;
  store_unlock(queue->store);
  return length;
}

void ge_queue_close(GeQueue *queue) {
  store_lock(queue->store);
  queue->closed = true;
  store_announce(queue->store);
  store_unlock(queue->store);
}

void ge_queue_reopen(GeQueue *queue) {
  store_lock(queue->store);
  while (queue->closed && queue->feeding) store_wait(queue->store, NULL, NULL);
  queue->closed = false;
  g_clear_error(&queue->failure);
  store_unlock(queue->store);
}

/* It asks for a batch only when there is room, and keeps whatever it is given, so none is lost. */
static void *feed(void *argument) {
  GeQueue *queue = argument;
  GError *failure = NULL;
  store_lock(queue->store);
  for (bool more = true; more && !queue->closed;) {
    if (is_full(queue)) {
      store_wait(queue->store, NULL, NULL);
      continue;
    }
    store_unlock(queue->store);
    GeTensor **batch = g_new0(GeTensor *, queue->count);
    more = queue->source(batch, queue->source_data, &failure) && !failure &&
           check_batch(queue, batch, &failure);
    if (!more) batch_free(queue, batch);
    store_lock(queue->store);
    if (more) g_queue_push_tail(&queue->batches, batch);
    store_announce(queue->store);
  }
  store_unlock(queue->store);
  if (queue->free_source_data) queue->free_source_data(queue->source_data);
  g_prefix_error(&failure, "the source of queue '%s': ", queue->name);
  store_lock(queue->store);
  queue->failure = failure;
  queue->closed = true;
  queue->feeding = false;
  store_announce(queue->store);
  store_unlock(queue->store);
  return NULL;
}

bool ge_queue_feed_from(GeQueue *queue, GeBatchFunc source, void *data, GDestroyNotify free_data,
                        GError **error) {
  store_lock(queue->store);
  const char *fault = queue->feeding     ? "has a source already"
                      : queue->closed    ? "is closed"
                      : !queue->capacity ? "has no bound"
                                         : NULL;
  if (!fault) {
    if (queue->has_feeder)
      pthread_join(queue->feeder, NULL); /* it has let go of the lock for good */
    queue->source = source;
    queue->source_data = data;
    queue->free_source_data = free_data;
    queue->has_feeder = queue->feeding = !pthread_create(&queue->feeder, NULL, feed, queue);
    if (!queue->feeding) fault = "cannot start a thread";
  }
  store_unlock(queue->store);
  if (fault && free_data) free_data(data);
  return !fault || ge_fail(error, GE_ERROR_STATE, "queue '%s' %s", queue->name, fault);
}
