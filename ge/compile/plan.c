#include "compile/plan.h"

#include "compile/evaluate.h"

/* clang-format off */
#define PLAN_LISTS(X)                                                                  \
  X(buffers, Buffer) X(operands, Operand) X(steps, Step) X(ports, int) X(inputs, int)  \
  X(outputs, int) X(borrowed, int) X(arenas, Space) X(variables, VariableUse)          \
  X(queues, const char *) X(streams, Stream)
/* clang-format on */

Plan *plan_new(GeGraph *graph) {
  Plan *plan = g_new0(Plan, 1);
  plan->graph = graph;
#define MAKE_LIST(list, type) plan->list = g_array_new(FALSE, FALSE, sizeof(type));
  PLAN_LISTS(MAKE_LIST)
  return plan;
}

void plan_free(Plan *plan) {
  if (!plan) return;
  for (guint i = 0; i < plan->steps->len; i++) {
    Step *step = PLAN_AT(plan, steps, Step, i);
    kernel_clear(&step->kernel);
    g_clear_pointer(&step->requirements, g_array_unref);
    g_clear_pointer(&step->early_requirements, g_array_unref);
    g_clear_pointer(&step->targets, g_array_unref);
    g_clear_error(&step->failure);
  }
  for (guint i = 0; i < plan->buffers->len; i++) {
    ge_tensor_unref(PLAN_AT(plan, buffers, Buffer, i)->constant);
  }
#define FREE_LIST(list, type) g_array_unref(plan->list);
  PLAN_LISTS(FREE_LIST)
  g_clear_pointer(&plan->requirements, g_array_unref);
  ge_graph_free(plan->graph);
  g_free(plan);
}

int plan_append(GArray **list, const void *item, size_t size) {
  if (!*list) *list = g_array_new(FALSE, FALSE, (guint)size);
  g_array_append_vals(*list, item, 1);
  return (int)(*list)->len - 1;
}
