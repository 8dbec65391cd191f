/* TensorFlow's ops that compute shapes and indices, or that build a tensor from them. */
#include "tensorflow.h"

/* NULL unless they are known before any run. */
static const GeSize *constant_contents(const GeNode *node, int port, GError **error) {
  const GeValue *input = ge_node_input(node, port);
  const GeSize *contents = ge_value_contents(input);
  if (contents && ge_sizes_all_constant(contents, (int)ge_type_count(ge_value_type(input)))) {
    return contents;
  }
  ge_fail(error, GE_ERROR_UNSUPPORTED, "input %d must be at most %d constant integers", port,
          GE_MAX_CONTENTS);
  return NULL;
}

bool read_axis_input(const GeNode *node, int port, int rank, int *axis, GError **error) {
  const GeSize *contents = constant_contents(node, port, error);
  return contents &&
         require_size(node, ge_type_count(ge_node_input_type(node, port)), GE_EQUAL, 1,
                      "the element count of the axis and 1", error) &&
         ge_axis_resolve(*contents, rank, axis, error);
}

GeValue *emit_integers(GeBuilder *b, const int64_t *numbers, int64_t count) {
  g_autoptr(GeTensor) tensor = ge_tensor_new_copy(&(GeType){GE_INT64, 1, {count}}, numbers, NULL);
  return ge_emit(b, &ge_op_Const, NULL, NULL, 0, GE_ATTRS(ge_attr_tensor("value", tensor)));
}

GeValue *emit_size_of_axis(GeBuilder *b, GeValue *value, int axis) {
  GeValue *size =
      GE_EMIT(b, Shape, GE_INPUTS(value), ge_attr_int("start", axis), ge_attr_int("end", axis + 1));
  return ge_emit_reshape(b, size, NULL, 0);
}

static GeValue *emit_count_to(GeBuilder *b, GeValue *limit) {
  return GE_APPLY(b, Range, ge_emit_scalar(b, GE_INT64, 0), emit_cast(b, limit, GE_INT64),
                  ge_emit_scalar(b, GE_INT64, 1));
}

GeValue *emit_positions(GeBuilder *b, GeValue *value, int axis) {
  return emit_count_to(b, emit_size_of_axis(b, value, axis));
}

GeValue *emit_unsqueeze(GeBuilder *b, GeValue *value, int64_t axis) {
  return GE_EMIT(b, Unsqueeze, GE_INPUTS(value), ge_attr_ints("axes", &axis, 1));
}

GeValue *emit_transpose(GeBuilder *b, GeValue *value, const int64_t *order, int rank) {
  return GE_EMIT(b, Transpose, GE_INPUTS(value), ge_attr_ints("perm", order, rank));
}

GeValue *emit_move_axis(GeBuilder *b, GeValue *value, int from, int to) {
  if (from == to) return value;
  int rank = ge_value_type(value)->rank;
  int64_t order[GE_MAX_RANK];
  for (int axis = 0, next = 0; axis < rank; axis++) {
    if (next == from) next++;
    order[axis] = axis == to ? from : next++;
  }
  return emit_transpose(b, value, order, rank);
}

GeValue *emit_one_hot(GeBuilder *b, GeValue *indices, GeValue *positions) {
  return GE_APPLY(b, Equal, emit_unsqueeze(b, emit_cast(b, indices, GE_INT64), -1), positions);
}

/* Measures each input. */
static void decompose_measure(const GeNode *node, GeBuilder *b, GeValue **results) {
  const GeOp *op = ge_node_op(node) == &ge_op_TfSize ? &ge_op_Size : &ge_op_Shape;
  for (int i = 0; i < MIN(ge_node_input_count(node), ge_node_output_count(node)); i++) {
    GeValue *sizes = ge_emit(b, op, NULL, GE_INPUTS(ge_node_input(node, i)), NULL);
    results[i] = emit_cast(b, sizes, (GeDtype)int_attr(node, "out_type"));
  }
}

const GeOp ge_op_TfShapeN = {
    TF_HEAD(ShapeN, "x"),
    .attrs = GE_SCHEMA(DTYPE_ATTR("out_type", GE_INT32)),
    .traits = GE_OP_MANY_INPUTS | GE_OP_MANY_OUTPUTS,
    .decompose = decompose_measure,
};

const GeOp ge_op_TfSize = {
    TF_HEAD(Size, "x"),
    .attrs = GE_SCHEMA(DTYPE_ATTR("out_type", GE_INT32)),
    .decompose = decompose_measure,
};

static void decompose_rank(const GeNode *node, GeBuilder *b, GeValue **results) {
  results[0] = ge_emit_scalar(b, GE_INT32, ge_node_input_type(node, 0)->rank);
}

const GeOp ge_op_TfRank = {TF_HEAD(Rank, "x"), .decompose = decompose_rank};

static void decompose_fill(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *value = ge_emit_reshape(b, ge_node_input(node, 1), NULL, 0);
  results[0] = GE_APPLY(b, Expand, value, ge_node_input(node, 0));
}

const GeOp ge_op_TfFill = {TF_HEAD(Fill, "dims", "value"), .decompose = decompose_fill};

static void decompose_transpose(const GeNode *node, GeBuilder *b, GeValue **results) {
  results[0] = ge_emit(b, &ge_op_Transpose, node, GE_INPUTS(ge_node_input(node, 0)), NULL);
}

const GeOp ge_op_TfTranspose = {
    TF_HEAD(Transpose, "x", "perm"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("perm", INTS, 1)),
    .decompose = decompose_transpose,
};

static void decompose_gather(const GeNode *node, GeBuilder *b, GeValue **results) {
  results[0] = ge_emit(b, &ge_op_Gather, node,
                       GE_INPUTS(ge_node_input(node, 0), ge_node_input(node, 1)), NULL);
}

const GeOp ge_op_TfGatherV2 = {
    TF_HEAD(GatherV2, "x", "indices", "axis"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("axis", INT, 2)),
    .traits = GE_OP_CHECKS_DATA,
    .decompose = decompose_gather,
};

static void decompose_one_hot(const GeNode *node, GeBuilder *b, GeValue **results) {
  int last = ge_node_input_type(node, 0)->rank, axis;
  if (!ge_axis_resolve(int_attr(node, "axis"), last + 1, &axis, ge_builder_error(b))) return;
  GeValue *hot = emit_one_hot(b, ge_node_input(node, 0), emit_count_to(b, ge_node_input(node, 1)));
  results[0] = GE_APPLY(b, Where, emit_move_axis(b, hot, last, axis), ge_node_input(node, 2),
                        ge_node_input(node, 3));
}

const GeOp ge_op_TfOneHot = {
    TF_HEAD(OneHot, "indices", "depth", "on", "off"),
    .attrs = GE_SCHEMA(INT_ATTR("axis", -1)),
    .decompose = decompose_one_hot,
};

/* With the first `count` axes as one. */
static GeValue *emit_rows(GeBuilder *b, GeValue *value, int count) {
  const GeType *type = ge_value_type(value);
  GeSize dims[GE_MAX_RANK + 1] = {
      ge_size_product(ge_node_sizes(ge_value_node(value)), type->dims, count)};
  for (int axis = count; axis < type->rank; axis++) dims[1 + axis - count] = type->dims[axis];
  return ge_emit_reshape(b, value, dims, 1 + MAX(type->rank - count, 0));
}

/* A product with a matrix that has a 1 for each row's segment. */
static void decompose_segment_sum(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *x = ge_node_input(node, 0), *ids = ge_node_input(node, 1);
  int id_rank = ge_value_type(ids)->rank;
  if (!check_input_rank(node, 0, id_rank, GE_MAX_RANK, ge_builder_error(b))) return;
  GeValue *rows = emit_rows(b, x, id_rank), *segments = emit_count_to(b, ge_node_input(node, 2));
  GeValue *hot = emit_one_hot(b, emit_rows(b, ids, id_rank), segments);
  GeValue *sums = GE_EMIT(
      b, MatMul, GE_INPUTS(emit_cast(b, hot, ge_value_type(x)->dtype), GE_APPLY(b, Flatten, rows)),
      ge_attr_bool("transpose_a", true));
  GeType type = *ge_value_type(rows);
  type.dims[0] = ge_value_type(segments)->dims[0];
  results[0] = ge_emit_reshape(b, sums, type.dims, type.rank);
}

const GeOp ge_op_TfUnsortedSegmentSum = {
    TF_HEAD(UnsortedSegmentSum, "x", "segment_ids", "num_segments"),
    .decompose = decompose_segment_sum,
};

/* Where each of 0, 1, 2 and so on last appears in the first `count` inputs, laid end to end. */
static GeValue *emit_inverse(GeBuilder *b, const GeNode *node, int count) {
  int64_t sources[GE_MAX_CONTENTS] = {0}, length = 0, seen = 0;
  for (int port = 0; port < count; port++) {
    int64_t size = ge_type_count(ge_node_input_type(node, port));
    const GeSize *indices = size ? constant_contents(node, port, ge_builder_error(b)) : NULL;
    for (int i = 0; indices && i < size; i++) {
      if (indices[i] < 0 || indices[i] >= GE_MAX_CONTENTS) {
        ge_fail(ge_builder_error(b), GE_ERROR_UNSUPPORTED, "its indices must be from 0 to %d",
                GE_MAX_CONTENTS - 1);
        break;
      }
      sources[indices[i]] = seen++;
      length = MAX(length, indices[i] + 1);
    }
  }
  return emit_integers(b, sources, length);
}

static void decompose_invert_permutation(const GeNode *node, GeBuilder *b, GeValue **results) {
  results[0] = emit_cast(b, emit_inverse(b, node, 1), ge_node_input_type(node, 0)->dtype);
}

const GeOp ge_op_TfInvertPermutation = {
    TF_HEAD(InvertPermutation, "x"),
    .decompose = decompose_invert_permutation,
};

/* Its inputs are lists of indices, and then as many tensors. */
static void decompose_dynamic_stitch(const GeNode *node, GeBuilder *b, GeValue **results) {
  int count = ge_node_input_count(node) / 2;
  g_autofree GeValue **rows = g_new(GeValue *, count);
  for (int i = 0; i < count; i++) {
    rows[i] = emit_rows(b, ge_node_input(node, count + i), ge_node_input_type(node, i)->rank);
  }
  GeValue *all = ge_emit(b, &ge_op_Concat, NULL, rows, count, GE_ATTRS(ge_attr_int("axis", 0)));
  results[0] = GE_APPLY(b, Gather, all, emit_inverse(b, node, count));
}

const GeOp ge_op_TfDynamicStitch = {
    TF_HEAD(DynamicStitch, "indices", "x"),
    .traits = GE_OP_MANY_INPUTS,
    .decompose = decompose_dynamic_stitch,
};

/* A shape, right-aligned in GE_MAX_RANK entries, with 1s before it. */
static bool read_aligned_shape(GeBuilder *b, const GeNode *node, int port, GeSize *shape) {
  if (!check_input_rank(node, port, 1, 1, ge_builder_error(b))) return false;
  GeSize rank = ge_node_input_type(node, port)->dims[0];
  const GeSize *given =
      rank ? ge_value_contents(emit_known_sizes(b, ge_node_input(node, port))) : NULL;
  if (ge_builder_failed(b) || !check_result_rank((int)rank, ge_builder_error(b))) return false;
  for (int i = 0; i < GE_MAX_RANK; i++) {
    shape[i] = given && i >= GE_MAX_RANK - rank ? given[i - (GE_MAX_RANK - rank)] : 1;
  }
  return true;
}

/* The axes along which each of two shapes is broadcast. Their number fixes a rank, so a size that
 * only the run knows must not be the one that stretches. */
static void decompose_broadcast_args(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeSize shapes[2][GE_MAX_RANK];
  if (!read_aligned_shape(b, node, 0, shapes[0]) || !read_aligned_shape(b, node, 1, shapes[1])) {
    return;
  }
  GeSize ranks[] = {ge_node_input_type(node, 0)->dims[0], ge_node_input_type(node, 1)->dims[0]};
  int first = GE_MAX_RANK - (int)MAX(ranks[0], ranks[1]);
  unsigned stretched[2] = {0};
  for (int i = first; i < GE_MAX_RANK; i++) {
    for (int side = 0; side < 2; side++) {
      stretched[side] |= (unsigned)(shapes[side][i] == 1) << (i - first);
    }
    if (shapes[0][i] != 1 && shapes[1][i] != 1 &&
        !require_size(node, shapes[0][i], GE_EQUAL, shapes[1][i],
                      "two sizes that a gradient takes to be equal", ge_builder_error(b))) {
      return;
    }
  }
  bool alike = ranks[0] == ranks[1] && stretched[0] == stretched[1];
  for (int side = 0; side < 2; side++) {
    Axes axes = axes_of_mask(alike ? 0 : stretched[side]);
    results[side] =
        emit_cast(b, emit_integers(b, axes.at, axes.count), ge_node_input_type(node, 0)->dtype);
  }
}

const GeOp ge_op_TfBroadcastGradientArgs = {
    TF_NAME(BroadcastGradientArgs),
    .inputs = GE_NAMES("s0", "s1"),
    .outputs = GE_NAMES("r0", "r1"),
    .decompose = decompose_broadcast_args,
};

/* Where each of some shapes starts in their concatenation. */
static void decompose_concat_offset(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *first = ge_node_input(node, 1);
  int64_t rank = ge_type_count(ge_value_type(first));
  int axis;
  if (!read_axis_input(node, 0, (int)CLAMP(rank, 0, GE_MAX_RANK), &axis, ge_builder_error(b))) {
    return;
  }
  GeValue *joined = emit_one_hot(b, ge_emit_scalar(b, GE_INT64, axis), emit_positions(b, first, 0));
  GeValue *zero = emit_number(b, first, 0), *offset = GE_APPLY(b, Mul, first, zero);
  for (int i = 0; i < MIN(ge_node_input_count(node) - 1, ge_node_output_count(node)); i++) {
    results[i] = offset;
    offset = GE_APPLY(b, Add, offset, GE_APPLY(b, Where, joined, ge_node_input(node, 1 + i), zero));
  }
}

const GeOp ge_op_TfConcatOffset = {
    TF_HEAD(ConcatOffset, "axis", "shape"),
    .traits = GE_OP_MANY_INPUTS | GE_OP_MANY_OUTPUTS,
    .decompose = decompose_concat_offset,
};
