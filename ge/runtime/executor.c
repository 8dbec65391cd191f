#include "runtime/executor.h"

#include "runtime/own_ops.h"
#include "runtime/queue_ops.h"
#include "runtime/scheduler.h"

static StepFunc find_function(const GeOp *op) {
  const OwnOp *const tables[] = {move_ops, queue_ops, stream_ops};
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
    for (const OwnOp *own = tables[i]; own->op; own++) {
      if (own->op == op) return own->run;
    }
  }
  return NULL;
}

static bool find_functions(Executor *executor, GError **error) {
  for (guint i = 0; i < executor->plan->steps->len; i++) {
    const Step *step = PLAN_AT(executor->plan, steps, Step, i);
    if (step->kernel.run || !step_acts(step)) continue;
    executor->functions[i] = find_function(step->node->op);
    if (executor->functions[i]) continue;
    ge_fail(error, GE_ERROR_UNSUPPORTED, "it is structural, but the executor does not know it");
    return ge_node_blame(step->node, error);
  }
  return true;
}

/* A pass may have added nodes after the state was declared. */
static bool find_state(Executor *executor, GError **error) {
  const Plan *plan = executor->plan;
  for (guint i = 0; i < plan->variables->len; i++) {
    const VariableUse *use = PLAN_AT(plan, variables, VariableUse, i);
    Variable *variable = variable_find(executor->store, ge_variable_name(use->node));
    if (!variable || !ge_type_equal(&variable->type, &use->node->outputs.at[0]->type)) {
      ge_fail(error, GE_ERROR_NOT_FOUND, "the session has no variable of its name and type");
      return ge_node_blame(use->node, error);
    }
    executor->holds[i] =
        (Hold){variable, PLAN_AT(plan, buffers, Buffer, use->buffer)->space, use->written};
  }
  step_loop_init(&executor->loop, executor->holds, (int)plan->variables->len);
  for (guint i = 0; i < plan->queues->len; i++) {
    const char *name = *PLAN_AT(plan, queues, const char *, i);
    executor->queues[i] = queue_find(executor->store, name);
    if (!executor->queues[i]) {
      return ge_fail(error, GE_ERROR_NOT_FOUND, "the session has no queue '%s'", name);
    }
  }
  return true;
}

Executor *executor_new(const Plan *plan, const GePassContext *context, GError **error) {
  g_autoptr(Executor) executor = g_new(Executor, 1);
  *executor = (Executor){
      plan,
      context->workers,
      context->store,
      context->observers,
      .functions = g_new0(StepFunc, plan->steps->len),
      .arenas = g_new0(Region, plan->arenas->len),
      .arena_count = 1,
      .growing = g_new0(Region, plan->buffers->len),
      .starts = g_new0(char *, plan->buffers->len),
      .made = g_new0(bool, plan->outputs->len),
      .cursors = g_new0(Cursor, plan->streams->len),
      .ready = g_new0(int, plan->streams->len),
      .waiting = g_new0(int, plan->streams->len),
      .events = g_new0(int64_t, plan->events),
      .holds = g_new0(Hold, plan->variables->len),
      .queues = g_new0(GeQueue *, plan->queues->len),
      .taken = g_array_new(FALSE, FALSE, sizeof(Taken)),
  };
  return find_functions(executor, error) && find_state(executor, error) ? g_steal_pointer(&executor)
                                                                        : NULL;
}

void executor_free(Executor *executor) {
  places_free(executor);
  step_loop_clear(&executor->loop);
  void *parts[] = {executor->functions, executor->arenas,  executor->growing, executor->starts,
                   executor->made,      executor->cursors, executor->ready,   executor->waiting,
                   executor->events,    executor->holds,   executor->queues};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) g_free(parts[i]);
  g_array_unref(executor->taken);
  g_free(executor);
}

static bool was_stopped(const GError *error) {
  return g_error_matches(error, GE_ERROR, GE_ERROR_CANCELLED) ||
         g_error_matches(error, GE_ERROR, GE_ERROR_DEADLINE);
}

bool executor_run(Executor *executor, const Run *run, GError **error) {
  int holds = (int)executor->plan->variables->len;
  executor->run = run;
  if (!control_check(run->control, error) ||
      !variables_hold(executor->store, executor->holds, holds, run->control, error)) {
    return false;
  }
  if (!step_loop_start(&executor->loop, executor->store, run->iterations, run->control, error)) {
    variables_release(executor->store, executor->holds, holds);
    return false;
  }
  GError *cause = NULL;
  FOR_EACH_OBSERVER(observer, executor->observers, before_run)
    (*observer)->before_run((*observer)->data, (int)executor->plan->streams->len);
  bool ran = places_prepare(executor, &cause) && scheduler_run(executor, &cause);
  if (ran && !run->control->steps && !run->control->reached_end) {
    ran = ge_fail(&cause, GE_ERROR_STREAMS, "the streams ended without reaching the outputs");
  }
  FOR_EACH_OBSERVER(observer, executor->observers, after_run)
    (*observer)->after_run((*observer)->data, &cause);
  step_loop_publish(&executor->loop, executor->store, cause ? NULL : &cause);
  ran &= !cause;
  settle_batches(executor, !ran && !was_stopped(cause));
  variables_release(executor->store, executor->holds, holds);
  for (guint i = 0; i < executor->plan->outputs->len; i++) {
    if (executor->made[i] && !(ran && run->control->steps)) {
      g_clear_pointer(&run->outputs[i], ge_tensor_unref);
    }
    executor->made[i] = false;
  }
  if (cause) g_propagate_error(error, cause);
  return ran;
}
