/* Reshape, and the composites that only work out a shape for it. */
#include <inttypes.h>

#include "family.h"

/* Whether an entry of the shape is read from data, and so may turn out to be 0 or -1. Other
 * symbolic entries stand for themselves. */
static bool is_read_from_data(const GeNode *node, GeSize entry) {
  return ge_node_input(node, 1) && ge_size_is_late(ge_node_sizes(node), entry);
}

/* The shape, with its zeros replaced. */
static bool read_shape(GeNode *node, GeType *type, GError **error) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *x = ge_node_input_type(node, 0);
  const GeAttr *shape = ge_node_attr(node, "shape");
  if (!check_result_rank(shape->count, error)) return false;
  *type = (GeType){x->dtype, shape->count};
  bool zero_copies = !int_attr(node, "allowzero");
  for (int axis = 0; axis < type->rank; axis++) {
    GeSize entry = shape->ints[axis];
    if (ge_size_is_constant(entry) && entry < -1) {
      return ge_fail(error, GE_ERROR_GRAPH, "'shape' holds %" PRId64 "; expected -1 or more",
                     entry);
    }
    if (zero_copies && entry == 0 && axis >= x->rank) {
      return ge_fail(error, GE_ERROR_TYPE,
                     "the 0 in 'shape' copies axis %d, but the input has rank %d", axis, x->rank);
    }
    if (zero_copies && axis < x->rank && entry != x->dims[axis] &&
        (entry == 0 || is_read_from_data(node, entry))) {
      GeSize is_zero = ge_size_apply(sizes, GE_SIZE_EQUAL, entry, 0);
      entry = ge_size_add(sizes, entry, ge_size_mul(sizes, is_zero, x->dims[axis]));
    }
    type->dims[axis] = entry;
  }
  return true;
}

/* The product of the input's sizes over that of `factors`. Equal sizes cancel first: that keeps the
 * result simple, and right when one of them is 0. */
static GeSize leftover_size(GeSizes *sizes, GeType input, const GeSize *factors, int count) {
  GeSize divisor = 1;
  for (int i = 0; i < count; i++) {
    int axis = 0;
    while (axis < input.rank && input.dims[axis] != factors[i]) axis++;
    if (axis < input.rank) {
      input.dims[axis] = 1;
    } else {
      divisor = ge_size_mul(sizes, divisor, factors[i]);
    }
  }
  return ge_size_div(sizes, ge_size_product(sizes, input.dims, input.rank), divisor);
}

/* Gives the entry that is -1, if any, what the others leave over. */
static bool fill_open_size(GeNode *node, GeType *type, GError **error) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeSize *shape = ge_node_attr(node, "shape")->ints;
  GeSize is_open[GE_MAX_RANK];
  GeSize factors[GE_MAX_RANK];
  GeSize open_count = 0;
  for (int axis = 0; axis < type->rank; axis++) {
    GeSize entry = type->dims[axis];
    bool may_be_open = entry == -1 || is_read_from_data(node, shape[axis]);
    if (!ge_node_require(node, may_be_open ? -1 : 0, GE_AT_MOST, entry,
                         "the least size and an entry of 'shape'", error)) {
      return false;
    }
    is_open[axis] = may_be_open ? ge_size_apply(sizes, GE_SIZE_LESS, entry, 0) : 0;
    factors[axis] = may_be_open ? ge_size_max(sizes, entry, ge_size_sub(sizes, 0, entry)) : entry;
    open_count = ge_size_add(sizes, open_count, is_open[axis]);
  }
  if (open_count == 0) return true;
  GeSize leftover = leftover_size(sizes, *ge_node_input_type(node, 0), factors, type->rank);
  for (int axis = 0; axis < type->rank; axis++) {
    if (is_open[axis] == 0) continue;
    GeSize filled = ge_size_mul(sizes, is_open[axis], leftover);
    type->dims[axis] = is_open[axis] == 1 ? filled : ge_size_max(sizes, type->dims[axis], filled);
  }
  return ge_node_require(node, open_count, GE_AT_MOST, 1,
                         "the number of -1s in 'shape' and its limit", error);
}

static bool infer_reshape(GeNode *node, GError **error) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *x = ge_node_input_type(node, 0);
  GeType type;
  if (!read_shape(node, &type, error) || !fill_open_size(node, &type, error) ||
      !ge_node_require(node, ge_size_product(sizes, x->dims, x->rank), GE_EQUAL,
                       ge_size_product(sizes, type.dims, type.rank),
                       "the element counts of the input and the new shape", error)) {
    return false;
  }
  set_result_type(node, &type);
  infer_view_contents(node);
  return true;
}

/* Neighbouring axes that one stride steps through. */
typedef struct Run {
  GeSize length, stride;
} Run;

/* From the innermost outwards. Returns how many there are. */
static int find_runs(GeSizes *sizes, const GeType *type, const GeSize *strides, Run *runs) {
  int count = 0;
  GeSize next_stride = 0;
  for (int axis = type->rank - 1; axis >= 0; axis--) {
    if (type->dims[axis] == 0) return 0;
    if (type->dims[axis] == 1) continue;
    if (count == 0 || strides[axis] != next_stride) runs[count++] = (Run){1, strides[axis]};
    runs[count - 1].length = ge_size_mul(sizes, runs[count - 1].length, type->dims[axis]);
    next_stride = ge_size_mul(sizes, strides[axis], type->dims[axis]);
  }
  return count;
}

/* Each run must split into whole axes of the output. The last needs no proof, since the element
 * counts are equal. */
static bool view_reshape(const GeNode *node, GeStorage *storage) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *type = result_type(node);
  Run runs[GE_MAX_RANK] = {{1, 1}};
  int last = find_runs(sizes, ge_node_input_type(node, 0), storage->strides, runs) - 1;
  GeStorage reshaped = *storage;
  int run = 0;
  GeSize covered = 1;
  for (int axis = type->rank - 1; axis >= 0; axis--) {
    GeSize stride = ge_size_mul(sizes, runs[run].stride, covered);
    reshaped.strides[axis] = type->dims[axis] == 1 ? 0 : stride;
    covered = ge_size_mul(sizes, covered, type->dims[axis]);
    if (run < last && covered == runs[run].length) {
      run++;
      covered = 1;
    }
  }
  if (run < last) return false;
  *storage = reshaped;
  return true;
}

const GeOp ge_op_Reshape = {
    OP_HEAD(Reshape, "the same elements, row-major, in another shape", "x", "shape"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("shape", SIZES, 1), BOOL_ATTR("allowzero", false)),
    .infer = infer_reshape,
    .view = view_reshape,
};

static void decompose_flatten(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *x = ge_node_input_type(node, 0);
  int axis = x->rank;
  if (int_attr(node, "axis") != x->rank &&
      !ge_axis_resolve(int_attr(node, "axis"), x->rank, &axis, ge_builder_error(b))) {
    return;
  }
  GeSize dims[] = {ge_size_product(sizes, x->dims, axis),
                   ge_size_product(sizes, x->dims + axis, x->rank - axis)};
  results[0] = ge_emit_reshape(b, ge_node_input(node, 0), dims, 2);
}

const GeOp ge_op_Flatten = {
    OP_HEAD(Flatten, "a matrix whose columns are the axes from `axis` on", "x"),
    .attrs = GE_SCHEMA(INT_ATTR("axis", 1)),
    .decompose = decompose_flatten,
};

static bool find_squeezed_axes(const GeNode *node, Axes *axes, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  if (!resolve_axes(ge_node_attr(node, "axes"), x->rank, axes, error)) return false;
  for (int i = 0; i < axes->count; i++) {
    if (!require_size(node, x->dims[axes->at[i]], GE_EQUAL, 1, "the size of a squeezed axis and 1",
                      error)) {
      return false;
    }
  }
  if (axes->count > 0) return true;
  /* The rank is fixed when the graph is compiled, so a symbolic size must not turn out to be 1. */
  GeSize late_ones = 0;
  for (int axis = 0; axis < x->rank; axis++) {
    if (x->dims[axis] == 1) {
      axes->mask |= 1U << axis;
    } else {
      GeSize is_one = ge_size_apply(ge_node_sizes(node), GE_SIZE_EQUAL, x->dims[axis], 1);
      late_ones = ge_size_add(ge_node_sizes(node), late_ones, is_one);
    }
  }
  return require_size(node, late_ones, GE_AT_MOST, 0,
                      "without 'axes' it cannot drop a size that varies; such sizes of 1", error);
}

static void decompose_squeeze(const GeNode *node, GeBuilder *b, GeValue **results) {
  const GeType *x = ge_node_input_type(node, 0);
  Axes axes;
  if (!find_squeezed_axes(node, &axes, ge_builder_error(b))) return;
  GeSize dims[GE_MAX_RANK];
  int rank = 0;
  for (int axis = 0; axis < x->rank; axis++) {
    if (!(axes.mask & 1U << axis)) dims[rank++] = x->dims[axis];
  }
  results[0] = ge_emit_reshape(b, ge_node_input(node, 0), dims, rank);
}

const GeOp ge_op_Squeeze = {
    OP_HEAD(Squeeze, "x without the given axes of size 1, or without all such", "x", "axes"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(OPTIONAL_ATTR("axes", INTS, 1)),
    .decompose = decompose_squeeze,
};

static void decompose_unsqueeze(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  const GeType *x = ge_node_input_type(node, 0);
  const GeAttr *list = ge_node_attr(node, "axes");
  int rank = x->rank + list->count;
  Axes axes;
  if (!check_result_rank(rank, error) || !resolve_axes(list, rank, &axes, error)) return;
  GeSize dims[GE_MAX_RANK];
  const GeSize *next = x->dims;
  for (int axis = 0; axis < rank; axis++) dims[axis] = axes.mask & 1U << axis ? 1 : *next++;
  results[0] = ge_emit_reshape(b, ge_node_input(node, 0), dims, rank);
}

const GeOp ge_op_Unsqueeze = {
    OP_HEAD(Unsqueeze, "x with new axes of size 1", "x", "axes"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(REQUIRED_ATTR("axes", INTS, 1)),
    .decompose = decompose_unsqueeze,
};
