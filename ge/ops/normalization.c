/* Softmax and the normalisations. All are composites, though an engine may claim one whole. */
#include "family.h"

#define EPSILON_ATTR FLOAT_ATTR("epsilon", 1e-5)

/* Sums and squares of 16-bit reals overflow too soon, so they are worked out in float32. */
static GeDtype working_dtype(const GeNode *node) {
  return ge_node_input_type(node, 0)->dtype == GE_FLOAT64 ? GE_FLOAT64 : GE_FLOAT32;
}

static GeValue *emit_widened_input(GeBuilder *b, const GeNode *node, int port) {
  return emit_cast(b, ge_node_input(node, port), working_dtype(node));
}

static GeValue *emit_narrowed(GeBuilder *b, const GeNode *node, GeValue *value) {
  return emit_cast(b, value, ge_node_input_type(node, 0)->dtype);
}

/* sqrt(variance + epsilon) */
static GeValue *emit_deviation(GeBuilder *b, const GeNode *node, GeValue *variance) {
  GeValue *epsilon = emit_number(b, variance, float_attr(node, "epsilon"));
  return GE_APPLY(b, Sqrt, GE_APPLY(b, Add, variance, epsilon));
}

/* For an op over an axis of reals, whose output is like its input. */
static bool infer_over_axis(GeNode *node, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  int axis;
  return check_input_dtype(node, 0, REALS, error) &&
         ge_axis_resolve(int_attr(node, "axis"), x->rank, &axis, error) && set_result_type(node, x);
}

static void decompose_softmax(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (int_attr(node, "flatten")) {
    GeValue *rows = ge_emit(b, &ge_op_Flatten, NULL, GE_INPUTS(ge_node_input(node, 0)),
                            GE_ATTRS(ge_attr_int("axis", ge_node_axis(node))));
    rows = ge_emit(b, ge_node_op(node), NULL, GE_INPUTS(rows), NULL);
    results[0] = emit_reshape_like(b, rows, ge_node_input(node, 0));
    return;
  }
  unsigned axes = ge_node_reduced_axes(node);
  GeValue *x = emit_widened_input(b, node, 0);
  GeValue *shifted = GE_APPLY(b, Sub, x, emit_reduce(b, &ge_op_ReduceMax, x, axes));
  GeValue *powers = GE_APPLY(b, Exp, shifted);
  GeValue *total = emit_reduce(b, &ge_op_ReduceSum, powers, axes);
  GeValue *y = ge_node_op(node) == &ge_op_Softmax
                   ? GE_APPLY(b, Div, powers, total)
                   : GE_APPLY(b, Sub, shifted, GE_APPLY(b, Log, total));
  results[0] = emit_narrowed(b, node, y);
}

#define SOFTMAX_OP(op, about)                                                \
  const GeOp ge_op_##op = {                                                  \
      OP_HEAD(op, about, "x"),                                               \
      .attrs = GE_SCHEMA(INT_ATTR("axis", -1), BOOL_ATTR("flatten", false)), \
      .infer = infer_over_axis,                                              \
      .decompose = decompose_softmax,                                        \
  }

SOFTMAX_OP(Softmax, "exp(x), scaled to sum to 1 along an axis");
SOFTMAX_OP(LogSoftmax, "the logarithm of Softmax");

static bool infer_layer_norm(GeNode *node, GError **error) {
  return infer_over_axis(node, error) && check_same_dtypes(node, 0, error) &&
         require_input_broadcasts(node, 1, result_type(node), error) &&
         require_input_broadcasts(node, 2, result_type(node), error);
}

/* The variance takes a second pass, since E[x^2] - E[x]^2 cancels when the mean is large. */
static void decompose_layer_norm(const GeNode *node, GeBuilder *b, GeValue **results) {
  unsigned axes = ge_node_reduced_axes(node);
  GeValue *x = emit_widened_input(b, node, 0);
  GeValue *centred = GE_APPLY(b, Sub, x, emit_reduce(b, &ge_op_ReduceMean, x, axes));
  GeValue *variance = emit_reduce(b, &ge_op_ReduceMean, GE_APPLY(b, Mul, centred, centred), axes);
  GeValue *y = emit_narrowed(b, node, GE_APPLY(b, Div, centred, emit_deviation(b, node, variance)));
  y = emit_update(b, &ge_op_Mul, y, ge_node_input(node, 1));
  results[0] = emit_update(b, &ge_op_Add, y, ge_node_input(node, 2));
}

const GeOp ge_op_LayerNormalization = {
    OP_HEAD(LayerNormalization, "x standardised over the axes from `axis` on", "x", "scale",
            "bias"),
    .optional_inputs = 2,
    .attrs = GE_SCHEMA(INT_ATTR("axis", -1), EPSILON_ATTR),
    .infer = infer_layer_norm,
    .decompose = decompose_layer_norm,
};

/* Reals with a channel axis, then vectors of reals with this length. */
static bool check_channel_inputs(const GeNode *node, GeSize length, GError **error) {
  for (int port = 0; port < ge_node_input_count(node); port++) {
    if (!check_input_dtype(node, port, REALS, error) ||
        !(port == 0 ? check_input_rank(node, 0, 2, GE_MAX_RANK, error)
                    : require_per_channel(node, port, length, error))) {
      return false;
    }
  }
  return true;
}

/* x * scale + shift, for vectors that run along axis 1. */
static GeValue *emit_channel_affine(GeBuilder *b, GeValue *x, GeValue *scale, GeValue *shift) {
  if (ge_builder_failed(b)) return x;
  const GeType *type = ge_value_type(x);
  GeSize dims[GE_MAX_RANK] = {ge_value_type(scale)->dims[0]};
  for (int axis = 1; axis < GE_MAX_RANK; axis++) dims[axis] = 1;
  scale = ge_emit_reshape(b, emit_cast(b, scale, type->dtype), dims, type->rank - 1);
  shift = ge_emit_reshape(b, emit_cast(b, shift, type->dtype), dims, type->rank - 1);
  return GE_APPLY(b, Add, GE_APPLY(b, Mul, x, scale), shift);
}

static void decompose_batch_norm(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *x = ge_node_input(node, 0);
  if (!check_channel_inputs(node, ge_value_type(x)->dims[1], ge_builder_error(b))) return;
  GeValue *deviation = emit_deviation(b, node, emit_widened_input(b, node, 4));
  GeValue *scale = GE_APPLY(b, Div, emit_widened_input(b, node, 1), deviation);
  GeValue *scaled_mean = GE_APPLY(b, Mul, emit_widened_input(b, node, 3), scale);
  GeValue *shift = GE_APPLY(b, Sub, emit_widened_input(b, node, 2), scaled_mean);
  results[0] = emit_channel_affine(b, x, scale, shift);
}

const GeOp ge_op_BatchNormalization = {
    OP_HEAD(BatchNormalization, "each channel standardised by a given mean and variance", "x",
            "scale", "bias", "mean", "variance"),
    .attrs = GE_SCHEMA(EPSILON_ATTR),
    .decompose = decompose_batch_norm,
};

/* The standardised input, as [batch, groups, everything in a group]. */
static GeValue *emit_standard_groups(GeBuilder *b, const GeNode *node, GeSize groups,
                                     GeSize group_channels) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *x = ge_node_input_type(node, 0);
  GeSize area = ge_size_product(sizes, x->dims + 2, x->rank - 2);
  GeSize dims[] = {x->dims[0], groups, ge_size_mul(sizes, group_channels, area)};
  GeValue *grouped = ge_emit_reshape(b, ge_node_input(node, 0), dims, 3);
  return ge_emit(b, &ge_op_LayerNormalization, node, GE_INPUTS(grouped), NULL);
}

static void decompose_instance_norm(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *x = ge_node_input(node, 0);
  GeSize channels = ge_value_type(x)->dims[1];
  if (!check_channel_inputs(node, channels, ge_builder_error(b))) return;
  GeValue *y = emit_reshape_like(b, emit_standard_groups(b, node, channels, 1), x);
  results[0] = emit_channel_affine(b, y, ge_node_input(node, 1), ge_node_input(node, 2));
}

const GeOp ge_op_InstanceNormalization = {
    OP_HEAD(InstanceNormalization, "each channel of each sample standardised", "x", "scale",
            "bias"),
    .attrs = GE_SCHEMA(EPSILON_ATTR),
    .decompose = decompose_instance_norm,
};

static void decompose_group_norm(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  GeSizes *sizes = ge_node_sizes(node);
  GeValue *x = ge_node_input(node, 0);
  GeValue *scale = ge_node_input(node, 1);
  GeSize channels = ge_value_type(x)->dims[1];
  int64_t groups = int_attr(node, "num_groups");
  /* Before opset 21, scale and bias had an element for each group. */
  bool per_group = ge_value_type(scale)->dims[0] == groups;
  if (!check_attr_range(ge_node_attr(node, "num_groups"), 1, error) ||
      !check_channel_inputs(node, per_group ? groups : channels, error)) {
    return;
  }
  GeSize group_channels = ge_size_div(sizes, channels, groups);
  if (!require_size(node, channels, GE_EQUAL, ge_size_mul(sizes, group_channels, groups),
                    "the channels and a whole multiple of 'num_groups'", error)) {
    return;
  }
  GeValue *y = emit_standard_groups(b, node, groups, group_channels);
  if (!per_group) y = emit_reshape_like(b, y, x);
  results[0] = emit_reshape_like(b, emit_channel_affine(b, y, scale, ge_node_input(node, 2)), x);
}

const GeOp ge_op_GroupNormalization = {
    OP_HEAD(GroupNormalization, "each group of channels of each sample standardised", "x", "scale",
            "bias"),
    .attrs = GE_SCHEMA(REQUIRED_ATTR("num_groups", INT, 0), EPSILON_ATTR),
    .decompose = decompose_group_norm,
};
