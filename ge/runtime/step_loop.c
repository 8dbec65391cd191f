#include "runtime/step_loop.h"

#include <ge/state.h>

static Hold *find(Hold *holds, int count, const char *name) {
  for (int i = 0; i < count; i++) {
    if (g_str_equal(holds[i].variable->name, name)) return &holds[i];
  }
  return NULL;
}

static void take_over(Hold *hold, Variable *own) {
  *own = (Variable){hold->variable->name, hold->variable->type};
  hold->variable = own;
}

void step_loop_init(StepLoop *loop, Hold *holds, int count) {
  Hold *counter = find(holds, count, GE_VARIABLE_LOOP_COUNTER),
       *limit = find(holds, count, GE_VARIABLE_LOOP_LIMIT);
  Hold *step = find(holds, count, GE_VARIABLE_GLOBAL_STEP);
  if (!counter || !counter->writes || !limit || !step) return;
  loop->shared_step = step->variable;
  take_over(counter, &loop->counter);
  take_over(limit, &loop->limit);
  take_over(step, &loop->step);
}

void step_loop_clear(StepLoop *loop) {
  Variable *own[] = {&loop->counter, &loop->limit, &loop->step};
  for (size_t i = 0; i < G_N_ELEMENTS(own); i++) space_free(own[i]->space, own[i]->data);
}

static bool get(const Variable *variable, int64_t *number, GError **error) {
  int64_t element = 0;
  bool copied = space_copy((Space){0}, &element, variable->space, variable->data,
                           ge_dtype_size(variable->type.dtype), error);
  *number = ge_load_int(variable->type.dtype, &element);
  return copied;
}

static bool set(Variable *variable, int64_t number, GError **error) {
  int64_t element;
  ge_store_int(variable->type.dtype, &element, number);
  variable->initialised = true;
  return space_copy(variable->space, variable->data, (Space){0}, &element,
                    ge_dtype_size(variable->type.dtype), error);
}

static bool add_to_shared(StepLoop *loop, Store *store, int64_t steps, Control *control,
                          GError **error) {
  Hold hold = {loop->shared_step, .writes = true};
  if (!variables_hold(store, &hold, 1, control, error)) return false;
  int64_t total;
  bool added =
      get(loop->shared_step, &total, error) && set(loop->shared_step, total += steps, error);
  variables_release(store, &hold, 1);
  loop->last_shared = total;
  return added && set(&loop->step, total, error);
}

bool step_loop_start(StepLoop *loop, Store *store, int64_t iterations, Control *control,
                     GError **error) {
  return !loop->shared_step ||
         (set(&loop->limit, iterations, error) && set(&loop->counter, 1, error) &&
          add_to_shared(loop, store, 0, control, error));
}

bool step_loop_publish(StepLoop *loop, Store *store, GError **error) {
  int64_t now;
  if (!loop->shared_step) return true;
  return get(&loop->step, &now, error) &&
         (now == loop->last_shared ||
          add_to_shared(loop, store, now - loop->last_shared, NULL, error));
}
