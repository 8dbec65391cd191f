/* Streams are coroutines on the caller's thread. Each runs until it ends or must wait. */
#include "runtime/scheduler.h"

#include <string.h>
#include <time.h>

#include "compile/streams.h"
#include "runtime/own_ops.h"

static void start_stream(Executor *executor, int stream) {
  executor->cursors[stream] = (Cursor){true, FLOW_NEXT, executor->binding->stream_starts[stream]};
  executor->ready[executor->ready_count++] = stream;
}

/* Every loop passes through here, so here a run notices that it should stop. It does not at a mere
 * branch or fork, which would leave a step half done. */
static Flow start_targets(Executor *executor, const Step *step, bool leaves, GError **error) {
  if (leaves) executor->cursors[step->stream].running = false;
  for (guint i = 0; step->targets && i < step->targets->len; i++) {
    int target = g_array_index(step->targets, int, i);
    if (executor->cursors[target].running) {
      ge_fail(error, GE_ERROR_STREAMS, "its activation would be lost: stream '%s' is still running",
              PLAN_AT(executor->plan, streams, Stream, target)->label);
      return step_failed(step, error);
    }
    start_stream(executor, target);
  }
  if (step->may_repeat && !control_check(executor->run->control, error)) return FLOW_FAILED;
  return leaves ? FLOW_LEAVE_STREAM : FLOW_NEXT;
}

static Flow activate(Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                     GError **error) {
  return start_targets(executor, step, step->ends_stream, error);
}

static inline int64_t integer_at(const GeView *view) {
  int64_t number;
  if (!view) return 0;
  if (view->dtype == GE_BOOL) return *(const uint8_t *)view->data != 0;
  if (view->dtype != GE_INT64) return ge_load_int(view->dtype, view->data);
  return *(int64_t *)memcpy(&number, view->data, sizeof number);
}

static Flow test(Executor *executor, const Step *step, GeTask *task, GError **error) {
  int64_t a = integer_at(task->inputs[0]), b = integer_at(task->inputs[1]);
  int outcome = a < b ? TAKEN_IF_LESS : a == b ? TAKEN_IF_EQUAL : TAKEN_IF_GREATER;
  return step->number & outcome ? start_targets(executor, step, true, error) : FLOW_NEXT;
}

static Flow send(Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                 G_GNUC_UNUSED GError **error) {
  executor->events[step->argument]++;
  return FLOW_NEXT;
}

static Flow receive(Executor *executor, const Step *step, G_GNUC_UNUSED GeTask *task,
                    G_GNUC_UNUSED GError **error) {
  if (!executor->events[step->argument]) return FLOW_WAIT_FOR_EVENT;
  executor->events[step->argument]--;
  return FLOW_NEXT;
}

const OwnOp stream_ops[] = {
    {&ge_op_StreamActive, activate},
    {&ge_op_StreamSwitch, test},
    {&ge_op_Send, send},
    {&ge_op_Recv, receive},
    {NULL},
};

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static Flow run_kernel(Executor *executor, const Step *step, GeTask *task, GError **error) {
  const Run *run = executor->run;
  int64_t start = run->trace ? nanoseconds() : 0;
  task->shared = executor->scratch.data;
  if (!step->kernel.run(task, error)) return step_failed(step, error);
  if (run->trace) run->trace(step->node, start, nanoseconds(), run->trace_data);
  return FLOW_NEXT;
}

static inline Flow run_step(Executor *executor, int index, GError **error) {
  const Step *step = PLAN_AT(executor->plan, steps, Step, index);
  if (step->late && !step->symbols) { /* one that binds symbols does this itself, afterwards */
    if (!places_refresh(executor, index, error)) return FLOW_FAILED;
    if (!executor->binding->has_work[index]) return FLOW_NEXT;
  }
  StepFunc own = executor->functions[index];
  GeTask *task = &executor->binding->tasks[index];
  return own ? own(executor, step, task, error) : run_kernel(executor, step, task, error);
}

static bool is_wait(Flow flow) {
  return flow == FLOW_WAIT_FOR_EVENT || flow == FLOW_WAIT_FOR_QUEUE;
}

static Flow park(Executor *executor, int stream, int at, Flow flow) {
  executor->cursors[stream] = (Cursor){true, flow, at};
  executor->waiting[executor->waiting_count++] = stream;
  return flow;
}

/* Runs the stream that became ready last, as far as it goes. `*moved` is set if that is anywhere.
 */
static Flow run_stream(Executor *executor, bool *moved, GError **error) {
  const Binding *binding = executor->binding;
  int stream = executor->ready[--executor->ready_count];
  Cursor *cursor = &executor->cursors[stream];
  for (int at = cursor->next, end = binding->stream_starts[stream + 1]; at < end; at++) {
    Flow flow = run_step(executor, binding->active[at], error);
    if (flow == FLOW_NEXT) continue;
    *moved |= !is_wait(flow) || at > cursor->next;
    return is_wait(flow) ? park(executor, stream, at, flow) : flow;
  }
  cursor->running = false;
  *moved = true;
  return FLOW_NEXT;
}

static void wake_all(Executor *executor) {
  while (executor->waiting_count) {
    executor->ready[executor->ready_count++] = executor->waiting[--executor->waiting_count];
  }
}

/* The same for observers: one step, of the stream that they choose. */
static Flow run_observed_step(Executor *executor, bool *moved, GError **error) {
  const Binding *binding = executor->binding;
  int choice = executor->ready_count - 1;
  FOR_EACH_OBSERVER(observer, executor->observers, choose_stream) {
    choice = (int)((unsigned)(*observer)->choose_stream((*observer)->data, executor->ready,
                                                        executor->ready_count) %
                   (unsigned)executor->ready_count);
  }
  int stream = executor->ready[choice], others = --executor->ready_count;
  executor->ready[choice] = executor->ready[others];
  Cursor *cursor = &executor->cursors[stream];
  int at = cursor->next, end = binding->stream_starts[stream + 1];
  Flow flow = at < end ? run_step(executor, binding->active[at], error) : FLOW_NEXT;
  if (is_wait(flow)) return park(executor, stream, at, flow);
  if (flow >= FLOW_END_OF_DATA) return flow;
  *moved = true;
  if (at < end && (binding->has_work[binding->active[at]] ||
                   PLAN_AT(executor->plan, steps, Step, binding->active[at])->symbols)) {
    FOR_EACH_OBSERVER(observer, executor->observers, after_step) {
      (*observer)->after_step((*observer)->data, &binding->tasks[binding->active[at]], stream,
                              executor->ready + others, executor->ready_count - others);
    }
  }
  wake_all(executor);
  if (flow == FLOW_NEXT) *cursor = (Cursor){at + 1 < end, FLOW_NEXT, at + 1};
  if (flow == FLOW_NEXT && cursor->running) executor->ready[executor->ready_count++] = stream;
  return flow;
}

/* No stream can go on. Only a change to a queue since `version` can help. */
static bool wait_for_others(Executor *executor, uint64_t version, GError **error) {
  bool hopeful = false;
  for (int i = 0; i < executor->waiting_count; i++) {
    hopeful |= executor->cursors[executor->waiting[i]].waiting == FLOW_WAIT_FOR_QUEUE;
  }
  if (!hopeful) {
    int step = executor->binding->active[executor->cursors[executor->waiting[0]].next];
    const GeNode *node = executor->binding->tasks[step].node;
    ge_fail(error, GE_ERROR_STREAMS,
            "deadlock: it waits for event %" G_GINT64_FORMAT ", which no stream is left to send",
            ge_node_attr(node, "event")->i);
    return ge_node_blame(node, error);
  }
  if (executor->run->control->never_waits) {
    return ge_fail(error, GE_ERROR_STATE, "it needs a batch that is not in its queue yet");
  }
  Store *store = executor->store;
  int holds = (int)executor->plan->variables->len;
  bool fine = step_loop_publish(&executor->loop, store, error);
  store_lock(store);
  variables_set_waiting(executor->holds, holds, true);
  pthread_cond_broadcast(&store->changed); /* for those who want to look; no queue has changed */
  while (fine && store->version == version) fine = store_wait(store, executor->run->control, error);
  variables_set_waiting(executor->holds, holds, false);
  store_unlock(store);
  return fine;
}

bool scheduler_run(Executor *executor, GError **error) {
  const Plan *plan = executor->plan;
  executor->ready_count = executor->waiting_count = 0;
  for (int i = 0; i < plan->events; i++) executor->events[i] = 0;
  for (int i = (int)plan->streams->len; i-- > 0;) {
    executor->cursors[i].running = false;
    if (!PLAN_AT(plan, streams, Stream, i)->dormant) start_stream(executor, i);
  }
  bool observed = false;
  for (const GeObserver *const *each = executor->observers; *each; each++) {
    observed |= (*each)->choose_stream || (*each)->after_step;
  }
  for (;;) {
    uint64_t version = executor->store->version;
    bool moved = false;
    while (executor->ready_count) {
      Flow flow = observed ? run_observed_step(executor, &moved, error)
                           : run_stream(executor, &moved, error);
      if (flow == FLOW_END_OF_DATA) executor->run->control->reached_end = true;
      if (flow >= FLOW_END_OF_DATA) return flow != FLOW_FAILED;
    }
    if (!executor->waiting_count) return true;
    if (!moved && !wait_for_others(executor, version, error)) return false;
    wake_all(executor);
  }
}
