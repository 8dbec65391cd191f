/* Slice, and Split, which is several of them. */
#include <inttypes.h>

#include "family.h"

/* What a Slice keeps of one axis. */
typedef struct Span {
  GeSize first, count, step;
} Span;

/* An index into an axis, counted from the end if negative, and then held to [low, high]. */
static GeSize clamp_index(GeSizes *sizes, GeSize index, GeSize length, GeSize low, GeSize high) {
  /* These need no proof that the length is in range, which an expression may not give. */
  if (index == GE_SIZE_MAX || index == high) return high;
  if (index == -GE_SIZE_MAX || (index == 0 && low == 0)) return low;
  return ge_size_select(sizes, ge_size_apply(sizes, GE_SIZE_LESS, index, 0),
                        ge_size_max(sizes, ge_size_add(sizes, index, length), low),
                        ge_size_min(sizes, index, high));
}

/* How many steps start within `distance`, which is not negative. */
static GeSize step_count(GeSizes *sizes, GeSize distance, GeSize step) {
  return ge_size_add(sizes, ge_size_div(sizes, ge_size_sub(sizes, distance, 1), step), 1);
}

static Span forward_span(GeSizes *sizes, GeSize length, GeSize start, GeSize end, GeSize step) {
  /* Counting from a start that may lie past the end gives x[1:] the same size as x[:-1]. */
  GeSize from = clamp_index(sizes, start, length, 0, GE_SIZE_MAX);
  GeSize to = clamp_index(sizes, end, length, 0, length);
  GeSize distance = from == 0 ? to : ge_size_max(sizes, ge_size_sub(sizes, to, from), 0);
  return (Span){clamp_index(sizes, start, length, 0, length), step_count(sizes, distance, step),
                step};
}

static Span backward_span(GeSizes *sizes, GeSize length, GeSize start, GeSize end, GeSize step) {
  if (length == 0) return (Span){0, 0, step};
  GeSize last = ge_size_sub(sizes, length, 1);
  GeSize from =
      start == -1 ? last : clamp_index(sizes, start, length, ge_size_min(sizes, 0, last), last);
  GeSize to = clamp_index(sizes, end, length, -1, last);
  GeSize distance = ge_size_max(sizes, ge_size_sub(sizes, from, to), 0);
  return (Span){from, step_count(sizes, distance, -step), step};
}

static bool find_sliced_axes(const GeNode *node, Axes *axes, GError **error) {
  int rank = ge_node_input_type(node, 0)->rank;
  int count = ge_node_attr(node, "starts")->count;
  const GeAttr *list = ge_node_attr(node, "axes");
  const GeAttr *steps = ge_node_attr(node, "steps");
  if (!check_input_rank(node, 0, count, GE_MAX_RANK, error) ||
      !check_attr_length(ge_node_attr(node, "ends"), count, error) ||
      (steps->count > 0 && !check_attr_length(steps, count, error))) {
    return false;
  }
  *axes = axes_of_mask(axis_range(0, count));
  return list->count == 0 ||
         (check_attr_length(list, count, error) && resolve_axes(list, rank, axes, error));
}

/* One for each axis of the input. */
static bool find_spans(const GeNode *node, Span *spans, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  const GeAttr *steps = ge_node_attr(node, "steps");
  Axes axes;
  if (!find_sliced_axes(node, &axes, error)) return false;
  for (int axis = 0; axis < x->rank; axis++) spans[axis] = (Span){0, x->dims[axis], 1};
  for (int i = 0; i < axes.count; i++) {
    GeSize step = steps->count > 0 ? ge_size_of(steps->ints[i]) : 1;
    if (step == 0) return ge_fail(error, GE_ERROR_GRAPH, "'steps' holds 0; expected any other");
    spans[axes.at[i]] = (step > 0 ? forward_span : backward_span)(
        ge_node_sizes(node), x->dims[axes.at[i]], ge_node_attr(node, "starts")->ints[i],
        ge_node_attr(node, "ends")->ints[i], step);
  }
  return true;
}

static bool infer_slice(GeNode *node, GError **error) {
  GeType type = *ge_node_input_type(node, 0);
  Span spans[GE_MAX_RANK];
  if (!find_spans(node, spans, error)) return false;
  for (int axis = 0; axis < type.rank; axis++) type.dims[axis] = spans[axis].count;
  set_result_type(node, &type);
  infer_view_contents(node);
  return true;
}

static bool view_slice(const GeNode *node, GeStorage *storage) {
  GeSizes *sizes = ge_node_sizes(node);
  Span spans[GE_MAX_RANK] = {0};
  if (!find_spans(node, spans, NULL)) return false;
  for (int axis = 0; axis < result_type(node)->rank; axis++) {
    GeSize stride = storage->strides[axis];
    storage->offset =
        ge_size_add(sizes, storage->offset, ge_size_mul(sizes, spans[axis].first, stride));
    storage->strides[axis] =
        spans[axis].count == 1 ? 0 : ge_size_mul(sizes, stride, spans[axis].step);
  }
  return true;
}

const GeOp ge_op_Slice = {
    OP_HEAD(Slice, "x[start:end:step] on each given axis", "x", "starts", "ends", "axes", "steps"),
    .optional_inputs = 4,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("starts", SIZES, 1), REQUIRED_ATTR("ends", SIZES, 2),
                       OPTIONAL_ATTR("axes", INTS, 3), OPTIONAL_ATTR("steps", INTS, 4)),
    .infer = infer_slice,
    .view = view_slice,
};

static bool check_split(const GeNode *node, GeSize length, GError **error) {
  const GeAttr *split = ge_node_attr(node, "split");
  int count = ge_node_output_count(node);
  if (ge_node_has_attr(node, "num_outputs") && int_attr(node, "num_outputs") != count) {
    return ge_fail(error, GE_ERROR_GRAPH,
                   "'num_outputs' is %" PRId64 "; expected %d, the number of outputs",
                   int_attr(node, "num_outputs"), count);
  }
  if (split->count == 0) return true;
  if (!check_attr_length(split, count, error)) return false;
  GeSize total = 0;
  for (int i = 0; i < count; i++) {
    if (!require_size(node, 0, GE_AT_MOST, split->ints[i], "the least size and an entry of 'split'",
                      error)) {
      return false;
    }
    total = ge_size_add(ge_node_sizes(node), total, split->ints[i]);
  }
  return require_size(node, total, GE_EQUAL, length, "the sum of 'split' and the size of the axis",
                      error);
}

static void decompose_split(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  GeSizes *sizes = ge_node_sizes(node);
  GeValue *x = ge_node_input(node, 0);
  const GeType *type = ge_value_type(x);
  int axis;
  if (!ge_axis_resolve(int_attr(node, "axis"), type->rank, &axis, error) ||
      !check_split(node, type->dims[axis], error)) {
    return;
  }
  const GeAttr *split = ge_node_attr(node, "split");
  GeSize even_share = step_count(sizes, type->dims[axis], ge_node_output_count(node));
  GeSize start = 0;
  for (int i = 0; i < ge_node_output_count(node); i++) {
    GeSize end = ge_size_add(sizes, start, split->count > 0 ? split->ints[i] : even_share);
    results[i] = GE_EMIT(b, Slice, GE_INPUTS(x), ge_attr_sizes("starts", &start, 1),
                         ge_attr_sizes("ends", &end, 1), ge_attr_ints("axes", &(int64_t){axis}, 1));
    order_after_sizes(b, results[i], ge_node_input(node, 1));
    start = end;
  }
}

const GeOp ge_op_Split = {
    OP_HEAD(Split, "x cut along an axis, evenly or into the given sizes", "x", "split"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(INT_ATTR("axis", 0), OPTIONAL_ATTR("split", SIZES, 1),
                       OPTIONAL_ATTR("num_outputs", INT, 0)),
    .traits = GE_OP_MANY_OUTPUTS,
    .decompose = decompose_split,
};
