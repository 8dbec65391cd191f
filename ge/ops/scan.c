/* Scan, and the two composites that let it be lowered to a While before any rank is known. */
#include "family.h"

static bool refuse_scan(G_GNUC_UNUSED GeNode *node, GError **error) {
  return ge_fail(error, GE_ERROR_GRAPH, "it must be lowered to a While before it is inferred");
}

const GeOp ge_op_Scan = {
    .name = "Scan",
    .summary = "a block, run on each slice of its last inputs in turn",
    .inputs = GE_NAMES("x"),
    .blocks = GE_NAMES("body"),
    .attrs = GE_SCHEMA(
        REQUIRED_ATTR("num_scan_inputs", INT, 0), OPTIONAL_ATTR("scan_input_axes", INTS, 0),
        OPTIONAL_ATTR("scan_input_directions", INTS, 0), OPTIONAL_ATTR("scan_output_axes", INTS, 0),
        OPTIONAL_ATTR("scan_output_directions", INTS, 0)),
    .traits = GE_OP_STRUCTURAL | GE_OP_MANY_INPUTS | GE_OP_MANY_OUTPUTS,
    .infer = refuse_scan,
};

static void decompose_common_length(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  const GeAttr *axes = ge_node_attr(node, "axes");
  if (!check_attr_length(axes, ge_node_input_count(node), error)) return;
  int first;
  if (!ge_axis_resolve(axes->ints[0], ge_node_input_type(node, 0)->rank, &first, error)) return;
  for (int port = 1, axis; port < axes->count; port++) {
    const GeType *type = ge_node_input_type(node, port);
    if (!ge_axis_resolve(axes->ints[port], type->rank, &axis, error) ||
        !require_size(node, type->dims[axis], GE_EQUAL, ge_node_input_type(node, 0)->dims[first],
                      "the lengths of its inputs", error)) {
      return;
    }
  }
  GeValue *length = GE_EMIT(b, Shape, GE_INPUTS(ge_node_input(node, 0)),
                            ge_attr_int("start", first), ge_attr_int("end", first + 1));
  results[0] = ge_emit_reshape(b, length, NULL, 0);
}

const GeOp ge_op_CommonLength = {
    OP_HEAD(CommonLength, "the size that each input must have on its entry of `axes`", "x"),
    .attrs = GE_SCHEMA(REQUIRED_ATTR("axes", INTS, 0)),
    .traits = GE_OP_MANY_INPUTS,
    .decompose = decompose_common_length,
};

static void decompose_move_axis(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  int rank = ge_node_input_type(node, 0)->rank, from, to;
  if (!ge_axis_resolve(int_attr(node, "from"), rank, &from, error) ||
      !ge_axis_resolve(int_attr(node, "to"), rank, &to, error)) {
    return;
  }
  Axes others = axes_of_mask(axis_range(0, rank) & ~(1U << from));
  int64_t perm[GE_MAX_RANK];
  for (int axis = 0; axis < rank; axis++) {
    perm[axis] = axis == to ? from : others.at[axis - (axis > to)];
  }
  results[0] =
      GE_EMIT(b, Transpose, GE_INPUTS(ge_node_input(node, 0)), ge_attr_ints("perm", perm, rank));
}

const GeOp ge_op_MoveAxis = {
    OP_HEAD(MoveAxis, "x with one axis in another place, and the rest in their order", "x"),
    .attrs = GE_SCHEMA(INT_ATTR("from", 0), INT_ATTR("to", 0)),
    .decompose = decompose_move_axis,
};
