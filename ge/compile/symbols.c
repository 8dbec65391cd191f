#include "compile/symbols.h"

#include <ge/ops.h>

#include "graph/size_table.h"

/* Otherwise, a size is bound by the step of that index. */
enum { BY_INPUTS = -1, NEVER = G_MAXINT };

static int binder_of(const int *binders, GeSize size) {
  return ge_size_is_constant(size) ? BY_INPUTS : binders[size_index(size)];
}

static void find_binders(const Plan *plan, int *binders) {
  const GeSizes *sizes = plan->graph->sizes;
  for (int i = 0; i < sizes_count(sizes); i++) binders[i] = NEVER;
  for (int step = 0; step < (int)plan->steps->len; step++) {
    const GeNode *node = PLAN_AT(plan, steps, Step, step)->node;
    bool is_input = node->op == &ge_op_Data;
    if (!is_input && !PLAN_AT(plan, steps, Step, step)->symbols) continue;
    const GeAttr *bound = ge_node_attr(node, is_input ? "shape" : "symbols");
    for (int i = 0; i < bound->count; i++) {
      GeSizeKind kind = ge_size_expr(sizes, bound->ints[i]).kind;
      if (kind != (is_input ? GE_SIZE_SYMBOL : GE_SIZE_LATE_SYMBOL)) continue;
      binders[size_index(bound->ints[i])] = is_input ? BY_INPUTS : step;
    }
  }
  for (int i = 0; i < sizes_count(sizes); i++) {
    GeSizeExpr expr = ge_size_expr(sizes, size_at(i));
    if (!expr.name) binders[i] = MAX(binder_of(binders, expr.a), binder_of(binders, expr.b));
  }
}

static bool check_step(const GeNode *node, const int *binders, GError **error) {
  for (int i = 0; i < node->attrs.count; i++) {
    const GeAttr *attr = &node->attrs.at[i];
    for (int k = 0; attr->kind == GE_ATTR_SIZES && k < attr->count; k++) {
      if (binder_of(binders, attr->ints[k]) != NEVER) continue;
      g_autoptr(GString) text = g_string_new(NULL);
      ge_size_print(node->graph->sizes, attr->ints[k], text);
      ge_fail(error, GE_ERROR_GRAPH, "no input's shape gives the size '%s'", text->str);
      return ge_node_blame(node, error);
    }
  }
  return true;
}

/* A block's Guard checks whatever is bound before it; `guard` is BY_INPUTS for the root. */
static void place_block(Plan *plan, const GeBlock *block, int guard, const int *binders) {
  for (int i = 0; i < block->requirements.count; i++) {
    Requirement requirement = block->requirements.at[i];
    int binder = MAX(binder_of(binders, requirement.a), binder_of(binders, requirement.b));
    if (binder == NEVER) continue; /* all that used those sizes is gone */
    Step *step =
        MAX(binder, guard) == BY_INPUTS ? NULL : PLAN_AT(plan, steps, Step, MAX(binder, guard));
    GArray **list = !step                 ? &plan->requirements
                    : binder == BY_INPUTS ? &step->early_requirements
                                          : &step->requirements;
    PLAN_APPEND(*list, requirement);
  }
}

bool plan_place_requirements(Plan *plan, GError **error) {
  g_autofree int *binders = g_new(int, sizes_count(plan->graph->sizes) + 1);
  find_binders(plan, binders);
  place_block(plan, &plan->graph->root, BY_INPUTS, binders);
  for (int i = 0; i < (int)plan->steps->len; i++) {
    const GeNode *node = PLAN_AT(plan, steps, Step, i)->node;
    if (!check_step(node, binders, error)) return false;
    if (node->op == &ge_op_Guard) place_block(plan, node->blocks.at[0], i, binders);
  }
  return true;
}
