/* What shape functions share: requirements on sizes, broadcasting and axes. */
#include "graph/require.h"

bool requirement_check(const Requirement *requirement, int64_t a, int64_t b, GError **error) {
  GeRelation relation = requirement->relation;
  if (a == b || (relation == GE_AT_MOST ? a < b : relation == GE_BROADCASTS_TO && a == 1)) {
    return true;
  }
  static const char *const faults[] = {[GE_EQUAL] = "is not",
                                       [GE_AT_MOST] = "is more than",
                                       [GE_BROADCASTS_TO] = "does not broadcast to"};
  return ge_fail(error, GE_ERROR_TYPE, "%s%s do not fit: %" G_GINT64_FORMAT " %s %" G_GINT64_FORMAT,
                 requirement->blame, requirement->what, a, faults[relation], b);
}

GeBlock *requirements_home(const GeNode *node) {
  return node_is_fused_part(node) ? node->parent->owner->parent : node->parent;
}

void requirement_add(GeBlock *block, Requirement requirement) {
  const int searched = 32;
  for (int i = MAX(block->requirements.count - searched, 0); i < block->requirements.count; i++) {
    const Requirement *known = &block->requirements.at[i];
    if (known->a == requirement.a && known->b == requirement.b &&
        known->relation == requirement.relation) {
      return;
    }
  }
  requirement.what = arena_string(&block->graph->arena, requirement.what);
  requirement.blame = arena_string(&block->graph->arena, requirement.blame);
  LIST_APPEND(&block->graph->arena, block->requirements, requirement);
}

bool ge_node_require(GeNode *node, GeSize a, GeRelation relation, GeSize b, const char *what,
                     GError **error) {
  Requirement requirement = {a, b, relation, what, ""};
  if (ge_size_is_constant(a) && ge_size_is_constant(b)) {
    return requirement_check(&requirement, a, b, error);
  }
  bool proven = a == b || (relation == GE_BROADCASTS_TO && a == 1) ||
                (relation == GE_AT_MOST && ge_size_min(ge_node_sizes(node), a, b) == a);
  if (proven) return true;
  g_autofree char *blame = node_blame_text(node);
  requirement.blame = blame;
  requirement_add(requirements_home(node), requirement);
  return true;
}

static GeSize dim_from_end(const GeType *type, int back) {
  return back <= type->rank ? type->dims[type->rank - back] : 1;
}

bool ge_node_broadcast(GeNode *node, GeType *type, const GeType *other, GError **error) {
  GeType wide = {type->dtype, MAX(type->rank, other->rank)};
  for (int back = 1; back <= wide.rank; back++) {
    GeSize a = dim_from_end(type, back), b = dim_from_end(other, back);
    /* A constant sorts above every expression, and decides unless it is 1. */
    GeSize both = ge_size_apply(ge_node_sizes(node), GE_SIZE_BROADCAST, MAX(a, b), MIN(a, b));
    if (!ge_node_require(node, a, GE_BROADCASTS_TO, both, "the shapes", error) ||
        !ge_node_require(node, b, GE_BROADCASTS_TO, both, "the shapes", error)) {
      return false;
    }
    wide.dims[wide.rank - back] = both;
  }
  *type = wide;
  return true;
}

bool ge_axis_resolve(int64_t axis, int rank, int *resolved, GError **error) {
  *resolved = 0;
  if (axis < -rank || axis >= rank) {
    return ge_fail(error, GE_ERROR_TYPE, "there is no axis %" G_GINT64_FORMAT " in rank %d", axis,
                   rank);
  }
  *resolved = (int)(axis < 0 ? axis + rank : axis);
  return true;
}

const GeType *ge_node_input_type(const GeNode *node, int port) {
  return &node->inputs.at[port].value->type;
}
