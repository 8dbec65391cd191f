/* Reductions over axes, and the global pools, which are reductions too. */
#include "family.h"

unsigned ge_node_reduced_axes(const GeNode *node) {
  int rank = ge_node_input_type(node, 0)->rank;
  const GeAttr *list = ge_node_attr(node, "axes");
  if (list->kind == GE_ATTR_NONE) {
    const GeAttr *flatten = ge_node_attr(node, "flatten");
    bool to_the_end = ge_node_op(node) == &ge_op_LayerNormalization ||
                      (flatten->kind == GE_ATTR_BOOL && flatten->i);
    return axis_range(ge_node_axis(node), to_the_end ? rank : ge_node_axis(node) + 1);
  }
  if (list->count == 0) return int_attr(node, "noop_with_empty_axes") ? 0 : axis_range(0, rank);
  Axes axes;
  return resolve_axes(list, rank, &axes, NULL) ? axes.mask : 0;
}

static bool set_reduced_type(GeNode *node, GeDtype dtype) {
  const GeType *x = ge_node_input_type(node, 0);
  unsigned reduced = ge_node_reduced_axes(node);
  GeType type = {dtype, 0};
  for (int axis = 0; axis < x->rank; axis++) {
    if (!(reduced & 1U << axis)) {
      type.dims[type.rank++] = x->dims[axis];
    } else if (int_attr(node, "keepdims")) {
      type.dims[type.rank++] = 1;
    }
  }
  return set_result_type(node, &type);
}

static bool infer_reduction(GeNode *node, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  Axes axes;
  return resolve_axes(ge_node_attr(node, "axes"), x->rank, &axes, error) &&
         set_reduced_type(node, x->dtype);
}

static bool infer_arithmetic_reduction(GeNode *node, GError **error) {
  return check_input_dtype(node, 0, NUMBERS, error) && infer_reduction(node, error);
}

static bool infer_reduce_prod(GeNode *node, GError **error) {
  if (!infer_arithmetic_reduction(node, error)) return false;
  infer_product_contents(node);
  return true;
}

#define REDUCE_OP(op, what, infer_function)                                           \
  const GeOp ge_op_##op = {                                                           \
      OP_HEAD(op, "the " what " over the given axes, or over all", "x", "axes"),      \
      .optional_inputs = 1,                                                           \
      .attrs = GE_SCHEMA(OPTIONAL_ATTR("axes", INTS, 1), BOOL_ATTR("keepdims", true), \
                         BOOL_ATTR("noop_with_empty_axes", false)),                   \
      .infer = infer_function,                                                        \
  }

REDUCE_OP(ReduceSum, "sum", infer_arithmetic_reduction);
REDUCE_OP(ReduceMean, "mean", infer_arithmetic_reduction);
REDUCE_OP(ReduceProd, "product", infer_reduce_prod);
REDUCE_OP(ReduceMax, "maximum", infer_reduction);
REDUCE_OP(ReduceMin, "minimum", infer_reduction);

static bool infer_arg(GeNode *node, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  int axis;
  return ge_axis_resolve(int_attr(node, "axis"), x->rank, &axis, error) &&
         ge_node_require(node, 1, GE_AT_MOST, x->dims[axis],
                         "the least size that can be searched, and that of the axis", error) &&
         set_reduced_type(node, GE_INT64);
}

#define ARG_OP(op, what)                                                   \
  const GeOp ge_op_##op = {                                                \
      OP_HEAD(op, "the index of the " what " along an axis", "x"),         \
      .attrs = GE_SCHEMA(INT_ATTR("axis", 0), BOOL_ATTR("keepdims", true), \
                         BOOL_ATTR("select_last_index", false)),           \
      .infer = infer_arg,                                                  \
  }

ARG_OP(ArgMax, "maximum");
ARG_OP(ArgMin, "minimum");

static void decompose_global_pool(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (!check_input_rank(node, 0, 3, GE_MAX_RANK, ge_builder_error(b))) return;
  const GeOp *op = ge_node_op(node) == &ge_op_GlobalMaxPool ? &ge_op_ReduceMax : &ge_op_ReduceMean;
  GeValue *x = ge_node_input(node, 0);
  results[0] = emit_reduce(b, op, x, axis_range(2, ge_value_type(x)->rank));
}

const GeOp ge_op_GlobalAveragePool = {
    OP_HEAD(GlobalAveragePool, "the mean of each channel", "x"),
    .decompose = decompose_global_pool,
};

const GeOp ge_op_GlobalMaxPool = {
    OP_HEAD(GlobalMaxPool, "the maximum of each channel", "x"),
    .decompose = decompose_global_pool,
};
