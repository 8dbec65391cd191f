/* Ops that turn shapes into tensors, and tensors into shapes. */
#include <math.h>

#include "family.h"

static int clamp_axis(int64_t axis, int rank) {
  return (int)(axis < 0 ? MAX(axis + rank, 0) : MIN(axis, rank));
}

static bool infer_shape(GeNode *node, G_GNUC_UNUSED GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  int start = clamp_axis(int_attr(node, "start"), x->rank);
  int end = clamp_axis(int_attr(node, "end"), x->rank);
  set_result_type(node, &(GeType){GE_INT64, 1, {MAX(end - start, 0)}});
  ge_value_set_contents(ge_node_output(node, 0), x->dims + start);
  return true;
}

const GeOp ge_op_Shape = {
    OP_HEAD(Shape, "the sizes of x, from axis `start` up to `end`", "x"),
    .attrs = GE_SCHEMA(INT_ATTR("start", 0), INT_ATTR("end", GE_MAX_RANK)),
    .infer = infer_shape,
};

static void decompose_size(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *shape = GE_APPLY(b, Shape, ge_node_input(node, 0));
  results[0] = GE_EMIT(b, ReduceProd, GE_INPUTS(shape), ge_attr_bool("keepdims", false));
}

const GeOp ge_op_Size = {
    OP_HEAD(Size, "the number of elements of x", "x"),
    .decompose = decompose_size,
};

static bool infer_iota(GeNode *node, GError **error) {
  GeType type;
  if (!read_shape_attr(node, &type, error)) return false;
  GeSize contents[GE_MAX_CONTENTS];
  for (int i = 0; i < GE_MAX_CONTENTS; i++) contents[i] = i;
  set_result_type(node, &type);
  ge_value_set_contents(ge_node_output(node, 0), contents);
  return true;
}

const GeOp ge_op_Iota = {
    .name = "Iota",
    .summary = "0, 1, 2 and so on, row-major, as int64",
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA(REQUIRED_ATTR("shape", SIZES, 0)),
    .infer = infer_iota,
};

static GeValue *emit_fill_value(GeBuilder *b, const GeNode *node) {
  if (!ge_node_has_attr(node, "value")) return ge_emit_scalar(b, GE_FLOAT32, 0);
  const GeAttr *value = ge_node_attr(node, "value");
  if (ge_tensor_count(value->tensor) != 1) {
    ge_fail(ge_builder_error(b), GE_ERROR_GRAPH,
            "'value' has %" G_GINT64_FORMAT " elements; expected 1",
            ge_tensor_count(value->tensor));
  }
  return ge_emit_reshape(b, ge_emit(b, &ge_op_Const, NULL, NULL, 0, GE_ATTRS(*value)), NULL, 0);
}

static void decompose_constant_of_shape(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  if (!check_input_dtype(node, 0, INTEGERS, error) || !check_input_rank(node, 0, 1, 1, error)) {
    return;
  }
  GeValue *shape = emit_known_sizes(b, ge_node_input(node, 0));
  results[0] = GE_APPLY(b, Expand, emit_fill_value(b, node), shape);
}

const GeOp ge_op_ConstantOfShape = {
    OP_HEAD(ConstantOfShape, "a tensor filled with `value`, or with float32 zeros", "shape"),
    .attrs = GE_SCHEMA(OPTIONAL_ATTR("value", TENSOR, 0)),
    .decompose = decompose_constant_of_shape,
};

/* The scalar inputs of a Range. */
typedef struct Range {
  GeValue *start, *limit, *delta;
} Range;

/* The length of a range, ceil((limit - start) / delta), if it needs no data. It may be negative. */
static bool known_length(GeSizes *sizes, Range range, GeSize *length) {
  const GeSize *start = ge_value_contents(range.start);
  const GeSize *limit = ge_value_contents(range.limit);
  const GeSize *delta = ge_value_contents(range.delta);
  if (start && limit && delta) {
    GeSize shortfall = ge_size_sub(sizes, *start, *limit);
    *length = ge_size_sub(sizes, 0, ge_size_div(sizes, shortfall, *delta));
    return true;
  }
  double from, to, step;
  if (!ge_value_scalar(range.start, &from) || !ge_value_scalar(range.limit, &to) ||
      !ge_value_scalar(range.delta, &step)) {
    return false;
  }
  int64_t count;
  ge_store_real(GE_INT64, &count, ceil((to - from) / step));
  *length = ge_size_of(count);
  return true;
}

/* The same length, computed as the graph runs. */
static GeValue *emit_length(GeBuilder *b, Range range) {
  GeValue *start = emit_cast(b, range.start, GE_FLOAT64);
  GeValue *distance = GE_APPLY(b, Sub, emit_cast(b, range.limit, GE_FLOAT64), start);
  GeValue *steps = GE_APPLY(b, Div, distance, emit_cast(b, range.delta, GE_FLOAT64));
  return emit_known_sizes(b, emit_cast(b, GE_APPLY(b, Ceil, steps), GE_INT64));
}

static bool is_number(const GeValue *value, int number) {
  const GeSize *contents = ge_value_contents(value);
  double scalar;
  return contents ? *contents == number : ge_value_scalar(value, &scalar) && scalar == number;
}

static GeValue *emit_range_indices(GeBuilder *b, GeSizes *sizes, Range range) {
  GeValue *measured = NULL;
  GeSize length = 0;
  if (!known_length(sizes, range, &length)) {
    measured = emit_length(b, range);
    if (!ge_builder_failed(b)) length = *ge_value_contents(measured);
  }
  length = ge_size_max(sizes, length, 0);
  GeValue *indices =
      ge_emit(b, &ge_op_Iota, NULL, NULL, 0, GE_ATTRS(ge_attr_sizes("shape", &length, 1)));
  GeValue *sources[] = {range.start, range.limit, range.delta, measured};
  for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) order_after_sizes(b, indices, sources[i]);
  return indices;
}

/* Leaves a constant as it is, so that its number can still be read. */
static GeValue *emit_range_input(GeBuilder *b, const GeNode *node, int port) {
  GeValue *input = ge_node_input(node, port);
  bool fits = ge_type_count(ge_value_type(input)) == 1 && ge_value_type(input)->rank <= 1;
  return fits ? input : ge_emit_reshape(b, input, NULL, 0);
}

static void decompose_range(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  if (!check_input_dtype(node, 0, NUMBERS, error) || !check_same_dtypes(node, 0, error)) return;
  Range range;
  range.start = emit_range_input(b, node, 0);
  range.limit = emit_range_input(b, node, 1);
  range.delta = emit_range_input(b, node, 2);
  if (is_number(range.delta, 0)) {
    ge_fail(ge_builder_error(b), GE_ERROR_GRAPH, "input 2 (delta) is 0; expected any other number");
  }
  GeDtype dtype = ge_node_input_type(node, 0)->dtype;
  GeDtype exact = ge_dtype_class(dtype) == GE_REAL ? GE_FLOAT64 : GE_INT64;
  GeValue *y = emit_cast(b, emit_range_indices(b, ge_node_sizes(node), range), exact);
  if (!is_number(range.delta, 1)) y = GE_APPLY(b, Mul, y, emit_cast(b, range.delta, exact));
  if (!is_number(range.start, 0)) y = GE_APPLY(b, Add, y, emit_cast(b, range.start, exact));
  results[0] = emit_cast(b, y, dtype);
}

const GeOp ge_op_Range = {
    OP_HEAD(Range, "start, start + delta and so on, short of limit", "start", "limit", "delta"),
    .decompose = decompose_range,
};
