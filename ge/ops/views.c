/* The views that reorder or repeat axes, and Tile. Reshape and Slice have files of their own. */
#include "family.h"

static bool infer_identity(GeNode *node, G_GNUC_UNUSED GError **error) {
  set_result_type(node, ge_node_input_type(node, 0));
  infer_view_contents(node);
  return true;
}

static bool view_identity(G_GNUC_UNUSED const GeNode *node, G_GNUC_UNUSED GeStorage *storage) {
  return true;
}

const GeOp ge_op_Identity = {
    OP_HEAD(Identity, "x itself", "x"),
    .infer = infer_identity,
    .view = view_identity,
};

/* Puts a list with an entry per axis into the order of the output. */
static bool permute(const GeNode *node, const GeSize *from, GeSize *to, GError **error) {
  int rank = ge_node_input_type(node, 0)->rank;
  const GeAttr *perm = ge_node_attr(node, "perm");
  Axes axes;
  if ((perm->count > 0 && !check_attr_length(perm, rank, error)) ||
      !resolve_axes(perm, rank, &axes, error)) {
    return false;
  }
  for (int axis = 0; axis < rank; axis++) {
    to[axis] = from[perm->count > 0 ? axes.at[axis] : rank - 1 - axis];
  }
  return true;
}

static bool infer_transpose(GeNode *node, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  GeType type = *x;
  if (!permute(node, x->dims, type.dims, error)) return false;
  set_result_type(node, &type);
  infer_view_contents(node);
  return true;
}

static bool view_transpose(const GeNode *node, GeStorage *storage) {
  GeStorage input = *storage;
  return permute(node, input.strides, storage->strides, NULL);
}

const GeOp ge_op_Transpose = {
    OP_HEAD(Transpose, "x with its axes in the order of `perm`, or reversed", "x"),
    .attrs = GE_SCHEMA(OPTIONAL_ATTR("perm", INTS, 0)),
    .infer = infer_transpose,
    .view = view_transpose,
};

static bool infer_expand(GeNode *node, GError **error) {
  GeType type = *ge_node_input_type(node, 0);
  GeType target;
  if (!read_shape_attr(node, &target, error) || !ge_node_broadcast(node, &type, &target, error)) {
    return false;
  }
  set_result_type(node, &type);
  infer_view_contents(node);
  return true;
}

static bool view_expand(const GeNode *node, GeStorage *storage) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *x = ge_node_input_type(node, 0);
  const GeType *type = result_type(node);
  for (int axis = type->rank - 1, from = x->rank - 1; axis >= 0; axis--, from--) {
    GeSize stride = from >= 0 ? storage->strides[from] : 0;
    if (from >= 0 && x->dims[from] != type->dims[axis]) {
      GeSize repeats = ge_size_apply(sizes, GE_SIZE_EQUAL, x->dims[from], 1);
      stride = ge_size_select(sizes, repeats, 0, stride);
    }
    storage->strides[axis] = stride;
  }
  return true;
}

const GeOp ge_op_Expand = {
    OP_HEAD(Expand, "x broadcast with a shape", "x", "shape"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("shape", SIZES, 1)),
    .infer = infer_expand,
    .view = view_expand,
};

/* One axis at a time, so that the rank never grows. */
static void decompose_tile(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeAttr *repeats = ge_node_attr(node, "repeats");
  GeValue *tiled = ge_node_input(node, 0);
  GeType type = *ge_value_type(tiled);
  if (!check_attr_length(repeats, type.rank, ge_builder_error(b))) return;
  for (int axis = type.rank - 1; axis >= 0; axis--) {
    if (repeats->ints[axis] == 1) continue;
    if (!require_size(node, 0, GE_AT_MOST, repeats->ints[axis],
                      "the least count and an entry of 'repeats'", ge_builder_error(b))) {
      return;
    }
    GeSize dims[] = {ge_size_product(sizes, type.dims, axis), 1,
                     ge_size_product(sizes, type.dims + axis, type.rank - axis)};
    GeValue *blocks = ge_emit_reshape(b, tiled, dims, 3);
    dims[1] = repeats->ints[axis];
    tiled = GE_EMIT(b, Expand, GE_INPUTS(blocks), ge_attr_sizes("shape", dims, 3));
    order_after_sizes(b, tiled, ge_node_input(node, 1));
    type.dims[axis] = ge_size_mul(sizes, type.dims[axis], repeats->ints[axis]);
  }
  results[0] = ge_emit_reshape(b, tiled, type.dims, type.rank);
}

const GeOp ge_op_Tile = {
    OP_HEAD(Tile, "x repeated along each axis", "x", "repeats"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("repeats", SIZES, 1)),
    .decompose = decompose_tile,
};
