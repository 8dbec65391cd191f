/* The checks that shape functions share, so that one mistake always reads the same way. */
#include <inttypes.h>

#include "family.h"

/* Inputs past the named ones share the last name. */
static const char *port_name(const GeNode *node, int port) {
  const char *const *names = ge_node_op(node)->inputs;
  for (; port > 0 && names[1]; port--) names++;
  return *names;
}

static const char *dtype_set_name(DtypeSet set) {
  if (set == REALS) return "floating-point numbers";
  if (set == INTEGERS) return "integers";
  return set == NUMBERS ? "numbers" : "bools";
}

bool check_input_dtype(const GeNode *node, int port, DtypeSet allowed, GError **error) {
  if (!ge_node_input(node, port)) return true;
  GeDtype dtype = ge_node_input_type(node, port)->dtype;
  if (allowed & 1 << ge_dtype_class(dtype)) return true;
  return ge_fail(error, GE_ERROR_TYPE, "input %d (%s) is %s; expected %s", port,
                 port_name(node, port), ge_dtype_name(dtype), dtype_set_name(allowed));
}

bool check_same_dtype(const GeNode *node, int port, int like, GError **error) {
  if (!ge_node_input(node, port)) return true;
  GeDtype dtype = ge_node_input_type(node, port)->dtype;
  GeDtype expected = ge_node_input_type(node, like)->dtype;
  if (dtype == expected) return true;
  return ge_fail(error, GE_ERROR_TYPE, "input %d (%s) is %s; expected %s, like input %d", port,
                 port_name(node, port), ge_dtype_name(dtype), ge_dtype_name(expected), like);
}

bool check_same_dtypes(const GeNode *node, int like, GError **error) {
  for (int port = like + 1; port < ge_node_input_count(node); port++) {
    if (!check_same_dtype(node, port, like, error)) return false;
  }
  return true;
}

bool check_input_rank(const GeNode *node, int port, int least, int most, GError **error) {
  if (!ge_node_input(node, port)) return true;
  int rank = ge_node_input_type(node, port)->rank;
  if (least <= rank && rank <= most) return true;
  const char *limit = least == most ? "" : rank < least ? "at least " : "at most ";
  return ge_fail(error, GE_ERROR_TYPE, "input %d (%s) has rank %d; expected %s%d", port,
                 port_name(node, port), rank, limit, rank < least ? least : most);
}

bool check_result_rank(int rank, GError **error) {
  return rank <= GE_MAX_RANK ||
         ge_fail(error, GE_ERROR_LIMIT, "the result would have rank %d; expected at most %d", rank,
                 GE_MAX_RANK);
}

bool check_attr_length(const GeAttr *list, int length, GError **error) {
  return list->count == length || ge_fail(error, GE_ERROR_GRAPH, "'%s' has length %d; expected %d",
                                          list->name, list->count, length);
}

bool check_attr_range(const GeAttr *attr, int64_t least, GError **error) {
  bool is_list = attr->kind != GE_ATTR_INT;
  for (int i = 0; i < (is_list ? attr->count : 1); i++) {
    int64_t number = is_list ? attr->ints[i] : attr->i;
    if (number < least || number > INT32_MAX) {
      return ge_fail(error, GE_ERROR_GRAPH, "'%s' holds %" PRId64 "; expected %" PRId64 " to %d",
                     attr->name, number, least, INT32_MAX);
    }
  }
  return true;
}

/* A decomposition has its node as const, but may still make demands in that node's name. */
bool require_size(const GeNode *node, GeSize a, GeRelation relation, GeSize b, const char *what,
                  GError **error) {
  return ge_node_require(ge_value_node(ge_node_output(node, 0)), a, relation, b, what, error);
}

bool require_input_broadcasts(const GeNode *node, int port, const GeType *to, GError **error) {
  if (!ge_node_input(node, port)) return true;
  if (!check_input_rank(node, port, 0, to->rank, error)) return false;
  const GeType *from = ge_node_input_type(node, port);
  for (int back = 1; back <= from->rank; back++) {
    if (!require_size(node, from->dims[from->rank - back], GE_BROADCASTS_TO,
                      to->dims[to->rank - back], "the sizes of an operand and the result", error)) {
      return false;
    }
  }
  return true;
}

bool require_per_channel(const GeNode *node, int port, GeSize channels, GError **error) {
  if (!ge_node_input(node, port)) return true;
  return check_input_rank(node, port, 1, 1, error) &&
         require_size(node, ge_node_input_type(node, port)->dims[0], GE_EQUAL, channels,
                      "the length of a per-channel input and the number of channels", error);
}

bool resolve_axes(const GeAttr *list, int rank, Axes *axes, GError **error) {
  *axes = (Axes){0};
  for (int i = 0; i < list->count; i++) {
    int axis;
    if (!ge_axis_resolve(list->ints[i], rank, &axis, error)) return false;
    if (axes->mask & 1U << axis) {
      return ge_fail(error, GE_ERROR_GRAPH, "'%s' names axis %d twice; expected each at most once",
                     list->name, axis);
    }
    axes->mask |= 1U << axis;
    axes->at[axes->count++] = axis;
  }
  return true;
}

Axes axes_of_mask(unsigned mask) {
  Axes axes = {.mask = mask};
  for (int axis = 0; axis < GE_MAX_RANK; axis++) {
    if (mask & 1U << axis) axes.at[axes.count++] = axis;
  }
  return axes;
}

int ge_node_axis(const GeNode *node) {
  int axis = (int)int_attr(node, "axis");
  return axis < 0 ? axis + ge_node_input_type(node, 0)->rank : axis;
}

bool read_shape_attr(GeNode *node, GeType *type, GError **error) {
  const GeAttr *shape = ge_node_attr(node, "shape");
  if (!check_result_rank(shape->count, error)) return false;
  *type = (GeType){GE_INT64, shape->count};
  for (int axis = 0; axis < type->rank; axis++) {
    type->dims[axis] = shape->ints[axis];
    if (!ge_node_require(node, 0, GE_AT_MOST, type->dims[axis],
                         "the least size and an entry of 'shape'", error)) {
      return false;
    }
  }
  return true;
}
