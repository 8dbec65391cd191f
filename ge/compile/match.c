#include "compile/match.h"

#include <ge/ops.h>
#include <math.h>
#include <string.h>

#include "graph/attr.h"

/* Pairs that are still to be matched, as a list on the stack. */
typedef struct Goal {
  const GeValue *pattern;
  GeValue *value;
  const struct Goal *next;
} Goal;

GeNode *match_node_of(const GeMatch *match, const GeNode *pattern) {
  const Bound *bound = &match->bound[pattern->id];
  bool there = match->rule->wanted[pattern->id].ops && bound->known && !bound->absent;
  return there ? bound->value->node : NULL;
}

GeValue *ge_match_value(const GeMatch *match, const char *name) {
  const GeNode *pattern = ge_graph_find_node(match->rule->pattern, name);
  const Bound *bound = pattern ? &match->bound[pattern->id] : NULL;
  return bound && bound->known && !bound->absent ? bound->value : NULL;
}

GeNode *ge_match_node(const GeMatch *match, const char *name) {
  const GeValue *value = ge_match_value(match, name);
  return value ? value->node : NULL;
}

const GeType *ge_match_type(const GeMatch *match, const char *name) {
  const GeValue *value = ge_match_value(match, name);
  return value ? &value->type : NULL;
}

int ge_match_rank(const GeMatch *match, const char *name) {
  const GeType *type = ge_match_type(match, name);
  return type ? type->rank : GE_RANK_UNKNOWN;
}

/* Exporters round a constant such as the square root of 2 to float32, so that much is allowed. */
static bool same_number(const GeValue *value, double wanted) {
  double number;
  return ge_value_scalar(value, &number) &&
         (number == wanted ||
          (wanted != floor(wanted) && fabs(number - wanted) <= 2e-7 * fabs(wanted)));
}

static bool attrs_fit(const GeRule *rule, const GeNode *pattern, const GeNode *node) {
  for (int i = 0; i < pattern->attrs.count; i++) {
    GeAttr wanted = pattern->attrs.at[i];
    const GeAttr *attr = ge_node_attr(node, wanted.name);
    if (!attr_convert(&pattern->graph->arena, &wanted, attr->kind)) return false;
    if (!ge_attr_equal(&wanted, attr)) return false;
  }
  for (int i = 0; i < node->attrs.count; i++) {
    const GeAttr *attr = &node->attrs.at[i];
    if (ge_attr_equal(attr, &op_find_attr(node->op, attr->name)->fallback)) continue;
    if (!rule_covers_attr(rule, pattern, attr->name)) return false;
  }
  return true;
}

static bool node_fits(const GeMatch *match, const GeValue *wanted, const GeValue *value) {
  const GeNode *pattern = wanted->node, *node = value ? value->node : NULL;
  const char *const *ops = (const char *const *)match->rule->wanted[pattern->id].ops;
  if (!node || !node->op || !g_strv_contains(ops, node->op->name) || value->port != wanted->port ||
      ge_node_has_control_edges(node)) {
    return false;
  }
  double number;
  if (ge_value_scalar(wanted, &number)) return same_number(value, number);
  if (node->op == &ge_op_Const)
    return !pattern->attrs.count || attrs_fit(match->rule, pattern, node);

  const GeEngine *engine = match->engine ? match->engine : match->root->engine;
  if (node->parent != match->root->parent || node_has_trait(node, GE_OP_STATEFUL) ||
      node->blocks.count ||
      (ge_node_needs_engine(node) &&
       (node->engine != engine ||
        !g_str_equal(ge_node_stream(node), ge_node_stream(match->root))))) {
    return false;
  }
  for (int port = 0; port < node->inputs.count; port++) {
    if (ge_node_input(node, port) && !ge_node_input(pattern, port)) return false;
  }
  return attrs_fit(match->rule, pattern, node);
}

static bool is_in_match(const GeMatch *match, const GeNode *node) {
  for (const GeNode *pattern = match->rule->pattern->root.first; pattern; pattern = pattern->next) {
    if (match_node_of(match, pattern) == node) return true;
  }
  return false;
}

/* A node that computes must vanish with the match, and so must a view that would keep it alive.
 * Constants and other views may stay for their other readers. */
static bool must_vanish(const GeMatch *match, const GeNode *node) {
  if (!is_in_match(match, node)) return false;
  const GeValue *viewed = ge_node_input(node, 0);
  return ge_node_needs_engine(node) || (viewed && must_vanish(match, viewed->node));
}

static bool hides_nothing(const GeMatch *match) {
  for (const GeNode *pattern = match->rule->pattern->root.first; pattern; pattern = pattern->next) {
    const GeNode *node = match_node_of(match, pattern);
    const Bound *bound = &match->bound[pattern->id];
    if (!match->rule->wanted[pattern->id].ops && bound->known && bound->value) {
      if (must_vanish(match, bound->value->node)) return false;
    }
    if (!node || node == match->root || !must_vanish(match, node)) continue;
    for (int i = 0; i < node->outputs.count; i++) {
      for (const GeUse *use = node->outputs.at[i]->uses; use; use = use->next) {
        if (!is_in_match(match, use->node)) return false;
      }
    }
  }
  return true;
}

static bool solve(GeMatch *match, const Goal *goal);

/* Adds the inputs of a pair to the goals, from `port` down. */
static bool solve_inputs(GeMatch *match, const GeNode *pattern, const GeNode *node, int port,
                         bool swapped, const Goal *rest) {
  if (port < 0) return solve(match, rest);
  Goal goal = {ge_node_input(pattern, port),
               ge_node_input(node, swapped && port < 2 ? !port : port), rest};
  return solve_inputs(match, pattern, node, port - 1, swapped, goal.pattern ? &goal : rest);
}

static bool solve(GeMatch *match, const Goal *goal) {
  if (!goal) {
    return hides_nothing(match) && (!match->rule->where || match->rule->where(match)) &&
           match->accept(match, match->data);
  }
  const GeNode *pattern = goal->pattern->node;
  const Wanted *wanted = &match->rule->wanted[pattern->id];
  Bound *bound = &match->bound[pattern->id];
  if (bound->known) {
    bool by_port = wanted->ops && !bound->absent;
    GeValue *value =
        by_port ? ge_node_output(bound->value->node, goal->pattern->port) : bound->value;
    return value == goal->value && solve(match, goal->next);
  }
  *bound = (Bound){.known = true, .value = goal->value};
  if (!wanted->ops && solve(match, goal->next)) return true;
  if (wanted->ops && node_fits(match, goal->pattern, goal->value)) {
    const GeNode *node = goal->value->node;
    for (int swapped = 0; swapped <= node_has_trait(node, GE_OP_COMMUTATIVE); swapped++) {
      if (solve_inputs(match, pattern, node, pattern->inputs.count - 1, swapped, goal->next)) {
        return true;
      }
    }
  }
  bound->absent = true;
  if (wanted->optional &&
      solve(match, &(Goal){ge_node_input(pattern, 0), goal->value, goal->next})) {
    return true;
  }
  *bound = (Bound){0};
  return false;
}

bool match_search(const GeRule *rule, GeNode *root, const GeEngine *engine,
                  bool (*accept)(const GeMatch *match, void *data), void *data) {
  if (root->outputs.count != 1) return false;
  Bound bound[rule->pattern->node_ids];
  memset(bound, 0, sizeof bound);
  GeMatch match = {rule, engine, root, bound, accept, data};
  return solve(&match, &(Goal){rule->root->outputs.at[0], root->outputs.at[0], NULL});
}
