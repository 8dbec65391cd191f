/* Primitives that move elements without looking at them. */
#include "family.h"

static bool infer_concat(GeNode *node, GError **error) {
  GeType type = *ge_node_input_type(node, 0);
  int joined;
  if (!ge_axis_resolve(int_attr(node, "axis"), type.rank, &joined, error) ||
      !check_same_dtypes(node, 0, error)) {
    return false;
  }
  for (int port = 1; port < ge_node_input_count(node); port++) {
    if (!check_input_rank(node, port, type.rank, type.rank, error)) return false;
    const GeSize *dims = ge_node_input_type(node, port)->dims;
    for (int axis = 0; axis < type.rank; axis++) {
      if (axis == joined) {
        type.dims[axis] = ge_size_add(ge_node_sizes(node), type.dims[axis], dims[axis]);
      } else if (!ge_node_require(node, type.dims[axis], GE_EQUAL, dims[axis],
                                  "the sizes of an axis that is not joined", error)) {
        return false;
      } else if (ge_size_is_constant(dims[axis])) {
        type.dims[axis] = dims[axis];
      }
    }
  }
  set_result_type(node, &type);
  infer_concat_contents(node);
  return true;
}

const GeOp ge_op_Concat = {
    OP_HEAD(Concat, "its inputs joined along an axis", "x"),
    .attrs = GE_SCHEMA(REQUIRED_ATTR("axis", INT, 0)),
    .traits = GE_OP_MANY_INPUTS,
    .infer = infer_concat,
};

static bool infer_gather(GeNode *node, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  const GeType *indices = ge_node_input_type(node, 1);
  int gathered;
  if (!ge_axis_resolve(int_attr(node, "axis"), x->rank, &gathered, error) ||
      !check_input_dtype(node, 1, INTEGERS, error) ||
      !check_result_rank(x->rank - 1 + indices->rank, error)) {
    return false;
  }
  GeType type = {x->dtype, 0};
  for (int axis = 0; axis < gathered; axis++) type.dims[type.rank++] = x->dims[axis];
  for (int axis = 0; axis < indices->rank; axis++) type.dims[type.rank++] = indices->dims[axis];
  for (int axis = gathered + 1; axis < x->rank; axis++) type.dims[type.rank++] = x->dims[axis];
  set_result_type(node, &type);
  infer_gather_contents(node);
  return true;
}

const GeOp ge_op_Gather = {
    OP_HEAD(Gather, "the slices of x at the given indices of an axis", "x", "indices"),
    .attrs = GE_SCHEMA(INT_ATTR("axis", 0)),
    .traits = GE_OP_CHECKS_DATA,
    .infer = infer_gather,
};

static bool check_pad_value(GeNode *node, GError **error) {
  if (!ge_node_input(node, 2)) return true;
  const GeType *value = ge_node_input_type(node, 2);
  return check_same_dtype(node, 2, 0, error) &&
         ge_node_require(node, ge_size_product(ge_node_sizes(node), value->dims, value->rank),
                         GE_EQUAL, 1, "the element count of the pad value and 1", error);
}

static bool pad_size(GeNode *node, GeSize *size, int64_t before, int64_t after, GError **error) {
  GeSizes *sizes = ge_node_sizes(node);
  GeSize cropped = ge_size_add(sizes, *size, MIN(before, 0) + MIN(after, 0));
  *size = ge_size_add(sizes, *size, before + after);
  if (MAX(before, after) > 0 && !g_str_equal(ge_node_attr(node, "mode")->s, "constant")) {
    return ge_node_require(node, 1, GE_AT_MOST, cropped,
                           "the least size that this mode can pad, and that of an axis", error);
  }
  return before + after >= 0 ||
         ge_node_require(node, 0, GE_AT_MOST, *size, "the least size and a cropped one", error);
}

static bool infer_pad(GeNode *node, GError **error) {
  GeType type = *ge_node_input_type(node, 0);
  const GeAttr *pads = ge_node_attr(node, "pads");
  Axes axes = axes_of_mask(axis_range(0, type.rank));
  if ((ge_node_has_attr(node, "axes") &&
       !resolve_axes(ge_node_attr(node, "axes"), type.rank, &axes, error)) ||
      !check_attr_length(pads, 2 * axes.count, error) ||
      !check_attr_range(pads, INT32_MIN, error) || !check_pad_value(node, error)) {
    return false;
  }
  for (int i = 0; i < axes.count; i++) {
    if (!pad_size(node, &type.dims[axes.at[i]], pads->ints[i], pads->ints[axes.count + i], error)) {
      return false;
    }
  }
  return set_result_type(node, &type);
}

void ge_node_pads(const GeNode *node, int64_t *before, int64_t *after) {
  const GeAttr *pads = ge_node_attr(node, "pads"), *axes = ge_node_attr(node, "axes");
  int rank = ge_node_input_type(node, 0)->rank;
  for (int axis = 0; axis < rank; axis++) before[axis] = after[axis] = 0;
  for (int i = 0, count = pads->count / 2; i < count; i++) {
    int64_t axis = axes->count > 0 ? (axes->ints[i] + rank) % rank : i;
    before[axis] = pads->ints[i];
    after[axis] = pads->ints[count + i];
  }
}

const GeOp ge_op_Pad = {
    OP_HEAD(Pad, "x with a border; a negative one crops first", "x", "pads", "value", "axes"),
    .optional_inputs = 3,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("pads", INTS, 1), OPTIONAL_ATTR("axes", INTS, 3),
                       CHOICE_ATTR("mode", "constant", "reflect", "edge", "wrap"),
                       FLOAT_ATTR("value", 0)),
    .infer = infer_pad,
};
