/* The executor's ops on queues, and the end of a step, which settles what became of its batches. */
#include "runtime/queue_ops.h"

#include "runtime/own_ops.h"

static Taken *taken_at(const Executor *executor, guint index) {
  return &g_array_index(executor->taken, Taken, index);
}

static Flow flow_of(Outcome outcome, const Step *step, GError **error) {
  if (outcome == OUTCOME_FAILED) return step_failed(step, error);
  return outcome == OUTCOME_DONE   ? FLOW_NEXT
         : outcome == OUTCOME_WAIT ? FLOW_WAIT_FOR_QUEUE
                                   : FLOW_END_OF_DATA;
}

/* Finds the oldest batch that is reserved and unused, reserving one if there is none. */
static Outcome reserve_batch(Executor *executor, const Step *step, guint *index, GError **error) {
  Taken taken = {executor->queues[step->argument]};
  for (*index = 0; *index < executor->taken->len; ++*index) {
    if (taken_at(executor, *index)->queue == taken.queue && !taken_at(executor, *index)->used) {
      return OUTCOME_DONE;
    }
  }
  Outcome outcome = queue_try_take(taken.queue, &taken.batch, error);
  if (outcome == OUTCOME_DONE) g_array_append_val(executor->taken, taken);
  return outcome;
}

/* The end of the data, or a failed source, is for the step that needs the batch to find. */
static Flow prefetch(Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                     G_GNUC_UNUSED GError **error) {
  guint index;
  return reserve_batch(executor, step, &index, NULL) == OUTCOME_WAIT ? FLOW_WAIT_FOR_QUEUE
                                                                     : FLOW_NEXT;
}

static void drop(Executor *executor, guint index) {
  batch_free(taken_at(executor, index)->queue, taken_at(executor, index)->batch);
  g_array_remove_index(executor->taken, index);
}

static Flow get_next(Executor *executor, const Step *step, GeTask *task, GError **error) {
  guint index;
  Outcome outcome = reserve_batch(executor, step, &index, error);
  if (outcome != OUTCOME_DONE) return flow_of(outcome, step, error);
  GeTensor *const *batch = taken_at(executor, index)->batch;
  taken_at(executor, index)->used = true;
  taken_at(executor, index)->effects = executor->effects;
  for (int i = 0; i < task->output_count; i++) {
    binding_set_shape(executor->binding, step, i, ge_tensor_type(batch[i])->dims);
  }
  if (settle_symbols(executor, step, error) == FLOW_FAILED) return FLOW_FAILED;
  for (int i = 0; i < task->output_count; i++) {
    if (!space_copy(port_space(executor, step, task->input_count + i), task->outputs[i]->data,
                    (Space){0}, ge_tensor_data(batch[i]), ge_tensor_bytes(batch[i]), error)) {
      return step_failed(step, error);
    }
  }
  /* A loop may take any number in one step, so those are not kept. */
  if (step->guarded) drop(executor, index);
  return FLOW_NEXT;
}

static bool fill_batch(const Executor *executor, const Step *step, const GeTask *task,
                       GeTensor **batch, GError **error) {
  for (int i = 0; i < task->input_count; i++) {
    GeType type = ge_view_type(task->inputs[i]);
    batch[i] = ge_tensor_new(&type, error);
    if (!batch[i] ||
        !space_copy((Space){0}, ge_tensor_data(batch[i]), port_space(executor, step, i),
                    task->inputs[i]->data, ge_tensor_bytes(batch[i]), error)) {
      return false;
    }
  }
  return true;
}

static Flow enqueue(Executor *executor, const Step *step, GeTask *task, GError **error) {
  GeQueue *queue = executor->queues[step->argument];
  GeTensor **batch = g_new0(GeTensor *, queue->count);
  Outcome outcome = fill_batch(executor, step, task, batch, error)
                        ? queue_try_put(queue, batch, error)
                        : OUTCOME_FAILED;
  if (outcome != OUTCOME_DONE) batch_free(queue, batch);
  executor->effects += outcome == OUTCOME_DONE;
  return flow_of(outcome, step, error);
}

static void drop_used(Executor *executor) {
  for (guint i = executor->taken->len; i-- > 0;) {
    if (taken_at(executor, i)->used) drop(executor, i);
  }
}

static Flow finish_step(Executor *executor, G_GNUC_UNUSED const Step *step,
                        G_GNUC_UNUSED GeTask *task, G_GNUC_UNUSED GError **error) {
  drop_used(executor);
  _Atomic int64_t *steps = &executor->run->control->steps;
  atomic_store_explicit(steps, atomic_load_explicit(steps, memory_order_relaxed) + 1,
                        memory_order_release);
  return FLOW_NEXT;
}

void settle_batches(Executor *executor, bool step_failed) {
  for (guint i = executor->taken->len; i-- > 0;) {
    const Taken *taken = taken_at(executor, i);
    if (taken->used && (step_failed || taken->effects != executor->effects)) {
      batch_free(taken->queue, taken->batch);
    } else {
      queue_give_back(taken->queue, taken->batch);
    }
  }
  if (executor->taken->len) g_array_set_size(executor->taken, 0);
}

const OwnOp queue_ops[] = {
    {&ge_op_Prefetch, prefetch},
    {&ge_op_IteratorGetNext, get_next},
    {&ge_op_Enqueue, enqueue},
    {&ge_op_NetOutput, finish_step},
    {NULL},
};
