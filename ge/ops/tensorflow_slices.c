/* TensorFlow's ops that cut, join and pad tensors. */
#include "tensorflow.h"

GeValue *emit_slice(GeBuilder *b, GeValue *value, int64_t axis, GeSize start, GeSize end,
                    int64_t step) {
  return GE_EMIT(b, Slice, GE_INPUTS(value), ge_attr_sizes("starts", &start, 1),
                 ge_attr_sizes("ends", &end, 1), ge_attr_ints("axes", &axis, 1),
                 ge_attr_ints("steps", &step, 1));
}

GeValue *emit_reverse(GeBuilder *b, GeValue *value, int axis) {
  return emit_slice(b, value, axis, -1, -GE_SIZE_MAX, -1);
}

GeValue *emit_pad(GeBuilder *b, GeValue *value, int64_t axis, int64_t before, int64_t after,
                  GeValue *fill) {
  if (!before && !after) return value;
  return GE_EMIT(b, Pad, GE_INPUTS(value, NULL, fill), ge_attr_ints("axes", &axis, 1),
                 ge_attr_ints("pads", (int64_t[]){before, after}, 2));
}

/* For a value whose attributes hold sizes that inputs 1 and 2 of the node gave. */
static GeValue *after_bounds(GeBuilder *b, const GeNode *node, GeValue *value) {
  order_after_sizes(b, value, ge_node_input(node, 1));
  order_after_sizes(b, value, ge_node_input(node, 2));
  return value;
}

/* Exactly `length` positions of an axis, where Slice would settle for those that exist. */
static GeValue *emit_span(GeBuilder *b, const GeNode *node, GeValue *value, int axis, GeSize start,
                          GeSize length) {
  GeType type = *ge_value_type(value);
  GeSize end = ge_size_add(ge_node_sizes(node), start, length);
  GError **error = ge_builder_error(b);
  if (!require_size(node, 0, GE_AT_MOST, start, "0 and the start of a slice", error) ||
      !require_size(node, start, GE_AT_MOST, end, "the start and the end of a slice", error) ||
      !require_size(node, end, GE_AT_MOST, type.dims[axis],
                    "the end of a slice and the size of its axis", error) ||
      (start == 0 && length == type.dims[axis])) {
    return value;
  }
  type.dims[axis] = length;
  value = after_bounds(b, node, emit_slice(b, value, axis, start, end, 1));
  return ge_emit_reshape(b, value, type.dims, type.rank);
}

/* A size of -1 stands for `rest`. */
static GeSize size_or_rest(GeSizes *sizes, GeSize size, GeSize rest) {
  return ge_size_select(sizes, ge_size_apply(sizes, GE_SIZE_LESS, size, 0), rest, size);
}

static void decompose_slice(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *x = ge_node_input_type(node, 0);
  const GeAttr *begin = ge_node_attr(node, "begin"), *size = ge_node_attr(node, "size");
  GError **error = ge_builder_error(b);
  if (!check_attr_length(begin, x->rank, error) || !check_attr_length(size, x->rank, error)) return;
  results[0] = ge_node_input(node, 0);
  for (int axis = 0; axis < x->rank; axis++) {
    GeSize start = begin->ints[axis], rest = ge_size_sub(sizes, x->dims[axis], start);
    results[0] =
        emit_span(b, node, results[0], axis, start, size_or_rest(sizes, size->ints[axis], rest));
  }
}

const GeOp ge_op_TfSlice = {
    TF_HEAD(Slice, "x", "begin", "size"),
    .optional_inputs = 2,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("begin", SIZES, 1), REQUIRED_ATTR("size", SIZES, 2)),
    .decompose = decompose_slice,
};

/* What a StridedSlice takes of one axis of its input. */
typedef struct Cut {
  enum { CUT_WHOLE, CUT_RANGE, CUT_INDEX } kind;
  GeSize start, end;
  int64_t step;
} Cut;

enum { NEW_AXIS = -1, MAX_SLICE_ENTRIES = 2 * GE_MAX_RANK + 1 };

typedef struct Slicing {
  Cut cuts[GE_MAX_RANK];
  /* For each axis of the result, the input's axis or NEW_AXIS. */
  int sources[GE_MAX_RANK + MAX_SLICE_ENTRIES];
  int rank;
} Slicing;

static bool has_bit(const GeNode *node, const char *mask, int entry) {
  return (uint64_t)int_attr(node, mask) >> entry & 1;
}

static Cut read_cut(const GeNode *node, int entry, GeSize length) {
  GeSizes *sizes = ge_node_sizes(node);
  Cut cut = {CUT_RANGE, ge_node_attr(node, "begin")->ints[entry],
             ge_node_attr(node, "end")->ints[entry], ge_node_attr(node, "strides")->ints[entry]};
  if (has_bit(node, "shrink_axis_mask", entry)) {
    GeSize index = size_or_rest(sizes, cut.start, ge_size_add(sizes, cut.start, length));
    return (Cut){CUT_INDEX, index, ge_size_add(sizes, index, 1), 1};
  }
  if (has_bit(node, "begin_mask", entry)) cut.start = cut.step > 0 ? 0 : -1;
  if (has_bit(node, "end_mask", entry)) cut.end = cut.step > 0 ? GE_SIZE_MAX : -GE_SIZE_MAX;
  if (cut.start == 0 && cut.end == GE_SIZE_MAX && cut.step == 1) cut.kind = CUT_WHOLE;
  /* Going backwards from before the first element gives nothing, where Slice would take that. */
  if (cut.step < 0 && !has_bit(node, "begin_mask", entry)) {
    GeSize too_early = ge_size_apply(sizes, GE_SIZE_LESS, ge_size_add(sizes, cut.start, length), 0);
    cut.end = ge_size_select(sizes, too_early, 0, cut.end);
  }
  return cut;
}

static bool read_slicing(const GeNode *node, const GeType *x, Slicing *slicing, GError **error) {
  int entries = ge_node_attr(node, "begin")->count, named = 0, ellipses = 0;
  if (!check_attr_length(ge_node_attr(node, "end"), entries, error) ||
      !check_attr_length(ge_node_attr(node, "strides"), entries, error)) {
    return false;
  }
  for (int i = 0; i < MIN(entries, MAX_SLICE_ENTRIES); i++) {
    ellipses += has_bit(node, "ellipsis_mask", i);
    named += !has_bit(node, "ellipsis_mask", i) && !has_bit(node, "new_axis_mask", i);
  }
  if (ellipses > 1) return ge_fail(error, GE_ERROR_GRAPH, "it has more than one ellipsis");
  if (named > x->rank || entries > MAX_SLICE_ENTRIES) {
    return ge_fail(error, GE_ERROR_TYPE, "it has too many indices for rank %d", x->rank);
  }
  int axis = 0;
  for (int i = 0; i < entries; i++) {
    if (has_bit(node, "ellipsis_mask", i)) {
      for (int left = x->rank - named; left > 0; left--) slicing->sources[slicing->rank++] = axis++;
    } else if (has_bit(node, "new_axis_mask", i)) {
      slicing->sources[slicing->rank++] = NEW_AXIS;
    } else {
      slicing->cuts[axis] = read_cut(node, i, x->dims[axis]);
      if (slicing->cuts[axis].kind != CUT_INDEX) slicing->sources[slicing->rank++] = axis;
      axis++;
    }
  }
  while (axis < x->rank) slicing->sources[slicing->rank++] = axis++;
  return check_result_rank(slicing->rank, error);
}

static GeValue *emit_cut(GeBuilder *b, const GeNode *node, GeValue *value, int axis, Cut cut) {
  if (cut.kind == CUT_WHOLE) return value;
  if (cut.kind == CUT_INDEX) return emit_span(b, node, value, axis, cut.start, 1);
  return after_bounds(b, node, emit_slice(b, value, axis, cut.start, cut.end, cut.step));
}

static void decompose_strided_slice(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *y = ge_node_input(node, 0);
  const GeType *x = ge_value_type(y);
  Slicing slicing = {0};
  if (!read_slicing(node, x, &slicing, ge_builder_error(b))) return;
  for (int axis = 0; axis < x->rank; axis++) y = emit_cut(b, node, y, axis, slicing.cuts[axis]);
  GeSize dims[GE_MAX_RANK];
  for (int i = 0; i < slicing.rank; i++) {
    dims[i] = slicing.sources[i] == NEW_AXIS ? 1 : ge_value_type(y)->dims[slicing.sources[i]];
  }
  results[0] = ge_emit_reshape(b, y, dims, slicing.rank);
}

#define STRIDED_SLICE_SCHEMA                                                                       \
  GE_SCHEMA(REQUIRED_ATTR("begin", SIZES, 1), REQUIRED_ATTR("end", SIZES, 2),                      \
            REQUIRED_ATTR("strides", INTS, 3), INT_ATTR("begin_mask", 0), INT_ATTR("end_mask", 0), \
            INT_ATTR("ellipsis_mask", 0), INT_ATTR("new_axis_mask", 0),                            \
            INT_ATTR("shrink_axis_mask", 0))

const GeOp ge_op_TfStridedSlice = {
    TF_HEAD(StridedSlice, "x", "begin", "end", "strides"),
    .optional_inputs = 3,
    .attrs = STRIDED_SLICE_SCHEMA,
    .decompose = decompose_strided_slice,
};

/* Puts what a cut took back among `positions`. Each gathers its element, or a zero at the end. */
static GeValue *emit_uncut(GeBuilder *b, const GeNode *node, GeValue *dy, int axis, Cut cut,
                           GeValue *positions) {
  GeValue *taken = emit_cut(b, node, positions, 0, cut);
  GeValue *first = emit_reduce(b, &ge_op_ReduceSum, emit_slice(b, taken, 0, 0, 1, 1), 1);
  GeValue *offset = GE_APPLY(b, Sub, positions, first);
  GeValue *step = emit_integers(b, &cut.step, 1), *last = emit_number(b, offset, -1);
  GeValue *index =
      GE_APPLY(b, Clip, GE_APPLY(b, Div, offset, step), last, emit_size_of_axis(b, dy, axis));
  GeValue *hit = GE_APPLY(b, Equal, GE_APPLY(b, Rem, offset, step), emit_number(b, offset, 0));
  index = GE_APPLY(b, Where, hit, index, last);
  return GE_EMIT(b, Gather, GE_INPUTS(emit_pad(b, dy, axis, 0, 1, NULL), index),
                 ge_attr_int("axis", axis));
}

static void decompose_strided_slice_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *dx = ge_node_input(node, 4);
  if (!dx) {
    ge_fail(ge_builder_error(b), GE_ERROR_GRAPH, "input 4 ('dy') is not connected");
    return;
  }
  GeValue *like = GE_APPLY(b, Expand, emit_number(b, dx, 0), ge_node_input(node, 0));
  const GeType *x = ge_value_type(like);
  Slicing slicing = {0};
  if (!read_slicing(node, x, &slicing, ge_builder_error(b)) ||
      !check_input_rank(node, 4, slicing.rank, slicing.rank, ge_builder_error(b))) {
    return;
  }
  GeSize dims[GE_MAX_RANK];
  for (int axis = 0; axis < x->rank; axis++) dims[axis] = 1;
  for (int i = 0; i < slicing.rank; i++) {
    if (slicing.sources[i] != NEW_AXIS) dims[slicing.sources[i]] = ge_value_type(dx)->dims[i];
  }
  dx = ge_emit_reshape(b, dx, dims, x->rank);
  for (int axis = 0; axis < x->rank; axis++) {
    if (slicing.cuts[axis].kind == CUT_WHOLE) continue;
    dx = emit_uncut(b, node, dx, axis, slicing.cuts[axis], emit_positions(b, like, axis));
  }
  results[0] = dx;
}

const GeOp ge_op_TfStridedSliceGrad = {
    TF_HEAD(StridedSliceGrad, "shape", "begin", "end", "strides", "dy"),
    .optional_inputs = 4,
    .attrs = STRIDED_SLICE_SCHEMA,
    .decompose = decompose_strided_slice_grad,
};

static void decompose_reverse(const GeNode *node, GeBuilder *b, GeValue **results) {
  Axes axes;
  if (!resolve_axes(ge_node_attr(node, "axes"), ge_node_input_type(node, 0)->rank, &axes,
                    ge_builder_error(b))) {
    return;
  }
  results[0] = ge_node_input(node, 0);
  for (int i = 0; i < axes.count; i++) results[0] = emit_reverse(b, results[0], (int)axes.at[i]);
}

const GeOp ge_op_TfReverseV2 = {
    TF_HEAD(ReverseV2, "x", "axes"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("axes", INTS, 1)),
    .decompose = decompose_reverse,
};

/* A part for each output, with these lengths or else equal ones. */
static void emit_parts(GeBuilder *b, const GeNode *node, GeValue *x, int axis,
                       const GeSize *lengths, GeValue **parts) {
  GeSizes *sizes = ge_node_sizes(node);
  int count = ge_node_output_count(node);
  GeSize whole = ge_value_type(x)->dims[axis], rest = whole, start = 0;
  for (int i = 0; lengths && i < count; i++) {
    rest = ge_size_sub(sizes, rest, ge_size_max(sizes, lengths[i], 0));
  }
  for (int i = 0; i < count; i++) {
    GeSize length =
        lengths ? size_or_rest(sizes, lengths[i], rest) : ge_size_div(sizes, whole, count);
    parts[i] = emit_span(b, node, x, axis, start, length);
    start = ge_size_add(sizes, start, length);
  }
  require_size(node, start, GE_EQUAL, whole, "the sum of the parts and the size of the axis",
               ge_builder_error(b));
}

static void decompose_split(const GeNode *node, GeBuilder *b, GeValue **results) {
  int axis;
  if (read_axis_input(node, 0, ge_node_input_type(node, 1)->rank, &axis, ge_builder_error(b))) {
    emit_parts(b, node, ge_node_input(node, 1), axis, NULL, results);
  }
}

const GeOp ge_op_TfSplit = {
    TF_HEAD(Split, "axis", "x"),
    .traits = GE_OP_MANY_OUTPUTS,
    .decompose = decompose_split,
};

static bool read_axis_attr(const GeNode *node, int *axis, GError **error) {
  return ge_axis_resolve(int_attr(node, "axis"), ge_node_input_type(node, 0)->rank, axis, error);
}

static void decompose_split_v(const GeNode *node, GeBuilder *b, GeValue **results) {
  const GeAttr *lengths = ge_node_attr(node, "lengths");
  int axis;
  if (read_axis_attr(node, &axis, ge_builder_error(b)) &&
      check_attr_length(lengths, ge_node_output_count(node), ge_builder_error(b))) {
    emit_parts(b, node, ge_node_input(node, 0), axis, lengths->ints, results);
  }
}

const GeOp ge_op_TfSplitV = {
    TF_HEAD(SplitV, "x", "lengths", "axis"),
    .optional_inputs = 2,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("lengths", SIZES, 1), REQUIRED_ATTR("axis", INT, 2)),
    .traits = GE_OP_MANY_OUTPUTS,
    .decompose = decompose_split_v,
};

static void decompose_unpack(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *x = ge_node_input(node, 0);
  int axis;
  if (!read_axis_attr(node, &axis, ge_builder_error(b)) ||
      !require_size(node, ge_value_type(x)->dims[axis], GE_EQUAL, ge_node_output_count(node),
                    "the size of the axis and the number of outputs", ge_builder_error(b))) {
    return;
  }
  for (int i = 0; i < ge_node_output_count(node); i++) {
    results[i] = GE_EMIT(b, Squeeze, GE_INPUTS(emit_span(b, node, x, axis, i, 1)),
                         ge_attr_ints("axes", &(int64_t){axis}, 1));
  }
}

const GeOp ge_op_TfUnpack = {
    TF_HEAD(Unpack, "x"),
    .attrs = GE_SCHEMA(INT_ATTR("axis", 0)),
    .traits = GE_OP_MANY_OUTPUTS,
    .decompose = decompose_unpack,
};

static GeValue *emit_concat(GeBuilder *b, GeValue *const *parts, int count, int64_t axis) {
  return ge_emit(b, &ge_op_Concat, NULL, parts, count, GE_ATTRS(ge_attr_int("axis", axis)));
}

static void decompose_pack(const GeNode *node, GeBuilder *b, GeValue **results) {
  int count = ge_node_input_count(node);
  g_autofree GeValue **parts = g_new(GeValue *, count);
  for (int i = 0; i < count; i++) {
    parts[i] = emit_unsqueeze(b, ge_node_input(node, i), int_attr(node, "axis"));
  }
  results[0] = emit_concat(b, parts, count, int_attr(node, "axis"));
}

const GeOp ge_op_TfPack = {
    TF_HEAD(Pack, "x"),
    .attrs = GE_SCHEMA(INT_ATTR("axis", 0)),
    .traits = GE_OP_MANY_INPUTS,
    .decompose = decompose_pack,
};

/* Its last input is the axis. */
static void decompose_concat(const GeNode *node, GeBuilder *b, GeValue **results) {
  int count = ge_node_input_count(node) - 1, axis;
  if (!read_axis_input(node, count, ge_node_input_type(node, 0)->rank, &axis,
                       ge_builder_error(b))) {
    return;
  }
  g_autofree GeValue **parts = g_new(GeValue *, count);
  for (int i = 0; i < count; i++) parts[i] = ge_node_input(node, i);
  results[0] = emit_concat(b, parts, count, axis);
}

const GeOp ge_op_TfConcatV2 = {
    TF_HEAD(ConcatV2, "x"),
    .traits = GE_OP_MANY_INPUTS,
    .decompose = decompose_concat,
};

/* One side of the padding of an axis. Pad itself takes only constant amounts. */
static GeValue *emit_border(GeBuilder *b, const GeNode *node, GeValue *x, int axis, GeSize width,
                            bool before) {
  const char *mode = ge_node_attr(node, "mode")->s;
  GeType type = *ge_value_type(x);
  if (!g_str_equal(mode, "CONSTANT")) {
    GeSizes *sizes = ge_node_sizes(node);
    GeSize edge = g_str_equal(mode, "REFLECT");
    GeSize start =
        before ? edge : ge_size_sub(sizes, type.dims[axis], ge_size_add(sizes, width, edge));
    return emit_reverse(b, emit_span(b, node, x, axis, start, width), axis);
  }
  GeValue *fill = ge_node_input(node, 2) ? ge_node_input(node, 2) : emit_number(b, x, 0);
  type.dims[axis] = width;
  GeValue *border =
      GE_EMIT(b, Expand, GE_INPUTS(fill), ge_attr_sizes("shape", type.dims, type.rank));
  order_after_sizes(b, border, GE_APPLY(b, Shape, x));
  return after_bounds(b, node, border);
}

static void decompose_pad(const GeNode *node, GeBuilder *b, GeValue **results) {
  const GeAttr *paddings = ge_node_attr(node, "paddings");
  GeValue *y = ge_node_input(node, 0);
  int rank = ge_value_type(y)->rank;
  if (!check_attr_length(paddings, 2 * rank, ge_builder_error(b))) return;
  bool mirrors = !g_str_equal(ge_node_attr(node, "mode")->s, "CONSTANT");
  if (!mirrors && ge_sizes_all_constant(paddings->ints, paddings->count)) {
    if (!check_attr_range(paddings, 0, ge_builder_error(b))) return;
    int64_t pads[2 * GE_MAX_RANK];
    for (int i = 0; i < 2 * rank; i++) pads[i / 2 + i % 2 * rank] = paddings->ints[i];
    results[0] = GE_EMIT(b, Pad, GE_INPUTS(y, NULL, ge_node_input(node, 2)),
                         ge_attr_ints("pads", pads, 2 * rank));
    return;
  }
  for (int axis = 0; axis < rank; axis++) {
    GeSize before = paddings->ints[2 * axis], after = paddings->ints[2 * axis + 1];
    if (!before && !after) continue;
    GeValue *parts[] = {emit_border(b, node, y, axis, before, true), y,
                        emit_border(b, node, y, axis, after, false)};
    y = emit_concat(b, parts, 3, axis);
  }
  results[0] = y;
}

/* It stands for PadV2 and MirrorPad too. */
const GeOp ge_op_TfPad = {
    TF_HEAD(Pad, "x", "paddings", "value"),
    .optional_inputs = 2,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("paddings", SIZES, 1),
                       CHOICE_ATTR("mode", "CONSTANT", "REFLECT", "SYMMETRIC")),
    .decompose = decompose_pad,
};
