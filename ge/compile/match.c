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

static bool has_wanted_op(const Wanted *wanted, const GeValue *value) {
  return value && value->node->op &&
         g_strv_contains((const char *const *)wanted->ops, value->node->op->name);
}

/* How far an attempt has got, from 1. A node of the wrong op is no step forward. */
static int progress_of(const GeMatch *match) {
  int progress = 1;
  for (int i = 0; i < match->rule->pattern->node_ids; i++) {
    const Bound *bound = &match->bound[i];
    const Wanted *wanted = &match->rule->wanted[i];
    if (bound->known && !bound->absent) {
      progress += !wanted->ops || has_wanted_op(wanted, bound->value);
    }
  }
  return progress;
}

bool match_refuse(const GeMatch *match, const char *format, ...) {
  int progress = progress_of(match);
  if (progress <= match->refusal->progress) return false;
  va_list arguments;
  va_start(arguments, format);
  g_free(match->refusal->text);
  *match->refusal = (Refusal){progress, g_strdup_vprintf(format, arguments)};
  va_end(arguments);
  return false;
}

static bool attrs_fit(const GeMatch *match, const GeNode *pattern, const GeNode *node) {
  for (int i = 0; i < pattern->attrs.count; i++) {
    GeAttr wanted = pattern->attrs.at[i];
    const GeAttr *attr = ge_node_attr(node, wanted.name);
    if (attr_convert(&pattern->graph->arena, &wanted, attr->kind) && ge_attr_equal(&wanted, attr)) {
      continue;
    }
    return REFUSE(match, "attribute '%s' of '%s' is not what the pattern asks for", wanted.name,
                  node->name);
  }
  for (int i = 0; i < node->attrs.count; i++) {
    const GeAttr *attr = &node->attrs.at[i];
    if (ge_attr_equal(attr, &op_find_attr(node->op, attr->name)->fallback) ||
        rule_covers_attr(match->rule, pattern, attr->name)) {
      continue;
    }
    return REFUSE(match, "'%s' sets attribute '%s', which the rule neither tests nor carries over",
                  node->name, attr->name);
  }
  return true;
}

/* Why a node of the right op cannot be part of this match, or NULL. */
static const char *obstacle(const GeMatch *match, const GeNode *pattern, const GeNode *node) {
  if (ge_node_has_control_edges(node)) return "has a control edge";
  if (node->op == &ge_op_Const) return NULL;
  if (node->parent != match->root->parent) return "is in another block";
  if (node_has_trait(node, GE_OP_STATEFUL)) return "is stateful";
  if (node->blocks.count) return "has a block";
  if (ge_node_needs_engine(node)) {
    if (node->engine != (match->engine ? match->engine : match->root->engine)) {
      return "is on another engine";
    }
    if (!g_str_equal(ge_node_stream(node), ge_node_stream(match->root))) {
      return "is on another stream";
    }
  }
  for (int port = 0; port < node->inputs.count; port++) {
    if (ge_node_input(node, port) && !ge_node_input(pattern, port)) {
      return "has an input that the pattern lacks";
    }
  }
  return NULL;
}

static bool node_fits(const GeMatch *match, const GeValue *wanted, const GeValue *value) {
  const GeNode *pattern = wanted->node, *node = value ? value->node : NULL;
  char **ops = match->rule->wanted[pattern->id].ops;
  if (!node || !node->op) {
    return REFUSE(match, "nothing is connected where the pattern has '%s'", pattern->name);
  }
  if (!has_wanted_op(&match->rule->wanted[pattern->id], value)) {
    g_autofree char *expected = match->refusal ? g_strjoinv(" or ", ops) : NULL;
    return REFUSE(match, "'%s' is %s, where the pattern has %s", node->name, node->op->name,
                  expected);
  }
  const char *fault =
      value->port != wanted->port ? "is read at another output" : obstacle(match, pattern, node);
  if (fault) return REFUSE(match, "'%s' %s", node->name, fault);
  double number;
  if (ge_value_scalar(wanted, &number)) {
    return same_number(value, number) ||
           REFUSE(match, "'%s' is not the number %g", node->name, number);
  }
  return (node->op == &ge_op_Const && !pattern->attrs.count) || attrs_fit(match, pattern, node);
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
      if (must_vanish(match, bound->value->node)) {
        return REFUSE(match, "'%s' is both inside the match and an input of it",
                      bound->value->node->name);
      }
    }
    if (!node || node == match->root || !must_vanish(match, node)) continue;
    for (int i = 0; i < node->outputs.count; i++) {
      for (const GeUse *use = node->outputs.at[i]->uses; use; use = use->next) {
        if (is_in_match(match, use->node)) continue;
        return REFUSE(match, "'%s' is also read by '%s', outside the match", node->name,
                      use->node->name);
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
    return hides_nothing(match) &&
           (!match->rule->where || match->rule->where(match) ||
            REFUSE(match, "its WHERE is false")) &&
           match->accept(match, match->data);
  }
  const GeNode *pattern = goal->pattern->node;
  const Wanted *wanted = &match->rule->wanted[pattern->id];
  Bound *bound = &match->bound[pattern->id];
  if (bound->known) {
    bool by_port = wanted->ops && !bound->absent;
    GeValue *value =
        by_port ? ge_node_output(bound->value->node, goal->pattern->port) : bound->value;
    return value == goal->value
               ? solve(match, goal->next)
               : REFUSE(match, "the pattern's '%s' would stand for two different values",
                        pattern->name);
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
                  bool (*accept)(const GeMatch *match, void *data), void *data, Refusal *refusal) {
  Bound bound[rule->pattern->node_ids];
  memset(bound, 0, sizeof bound);
  GeMatch match = {rule, engine, root, bound, accept, data, refusal};
  if (root->outputs.count != 1) {
    return REFUSE(&match, "'%s' does not have exactly one output", root->name);
  }
  return solve(&match, &(Goal){rule->root->outputs.at[0], root->outputs.at[0], NULL});
}
