/* TensorFlow's biases, batch normalisation and losses, with their gradients. */
#include "tensorflow.h"

/* The axes of input 0 other than its channels. */
static unsigned batch_axes(const GeNode *node) {
  int rank = ge_node_input_type(node, 0)->rank;
  return axis_range(0, rank) & ~(1U << (has_channels_first(node) ? 1 : MAX(rank - 1, 0)));
}

/* A vector that runs along the channels of input 0. */
static GeValue *emit_per_channel(GeBuilder *b, const GeNode *node, int port) {
  const GeType *x = ge_node_input_type(node, 0);
  GeSize dims[GE_MAX_RANK];
  for (int axis = 0; axis < x->rank; axis++) {
    dims[axis] = batch_axes(node) & 1U << axis ? 1 : x->dims[axis];
  }
  return ge_emit_reshape(b, ge_node_input(node, port), dims, x->rank);
}

static GeValue *emit_flat(GeBuilder *b, GeValue *value) {
  return GE_EMIT(b, Reshape, GE_INPUTS(value), ge_attr_sizes("shape", &(GeSize){-1}, 1));
}

static bool check_has_channels(const GeNode *node, GeBuilder *b) {
  return check_input_rank(node, 0, 2, GE_MAX_RANK, ge_builder_error(b));
}

static void decompose_bias_add(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (!check_has_channels(node, b)) return;
  results[0] = GE_APPLY(b, Add, ge_node_input(node, 0), emit_per_channel(b, node, 1));
}

const GeOp ge_op_TfBiasAdd = {
    TF_HEAD(BiasAdd, "x", "bias"),
    .attrs = GE_SCHEMA(DATA_FORMAT_ATTR),
    .decompose = decompose_bias_add,
};

static void decompose_bias_add_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (!check_has_channels(node, b)) return;
  results[0] =
      emit_flat(b, emit_reduce(b, &ge_op_ReduceSum, ge_node_input(node, 0), batch_axes(node)));
}

const GeOp ge_op_TfBiasAddGrad = {
    TF_HEAD(BiasAddGrad, "dy"),
    .attrs = GE_SCHEMA(DATA_FORMAT_ATTR),
    .decompose = decompose_bias_add_grad,
};

#define BATCH_NORM_ATTRS \
  DATA_FORMAT_ATTR, FLOAT_ATTR("epsilon", 1e-4), BOOL_ATTR("is_training", true)

static GeValue *emit_batch_mean(GeBuilder *b, const GeNode *node, GeValue *value) {
  return emit_reduce(b, &ge_op_ReduceMean, value, batch_axes(node));
}

static GeValue *emit_inverse_deviation(GeBuilder *b, const GeNode *node, GeValue *variance) {
  GeValue *epsilon = emit_number(b, variance, float_attr(node, "epsilon"));
  return GE_APPLY(b, TfRsqrt, GE_APPLY(b, Add, variance, epsilon));
}

/* n / (n - 1) times the variance of n elements. */
static GeValue *emit_unbiased(GeBuilder *b, GeValue *variance, GeValue *x) {
  GeValue *count = GE_APPLY(b, Div, GE_APPLY(b, Size, x), GE_APPLY(b, Size, variance));
  count = emit_cast(b, count, ge_value_type(variance)->dtype);
  GeValue *one = emit_number(b, count, 1);
  GeValue *freedom = GE_APPLY(b, Max, GE_APPLY(b, Sub, count, one), one);
  return GE_APPLY(b, Mul, variance, GE_APPLY(b, Div, count, freedom));
}

/* Moves the running statistic at `port` towards the batch's. With a factor of 1 it may be empty. */
static GeValue *emit_running(GeBuilder *b, const GeNode *node, int port, GeValue *of_batch) {
  double factor = float_attr(node, "exponential_avg_factor");
  if (factor == 1) return of_batch;
  GeValue *old = ge_node_input(node, port);
  return GE_APPLY(b, Add, GE_APPLY(b, Mul, old, emit_number(b, old, 1 - factor)),
                  GE_APPLY(b, Mul, of_batch, emit_number(b, old, factor)));
}

/* The inputs of a batch normalisation and of its gradient agree from here on. */
enum { BATCH_NORM_MEAN = 3, BATCH_NORM_VARIANCE };

static void decompose_batch_norm(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (!check_has_channels(node, b)) return;
  bool training = int_attr(node, "is_training");
  GeValue *x = emit_cast(b, ge_node_input(node, 0), ge_node_input_type(node, 1)->dtype);
  GeValue *mean =
      training ? emit_batch_mean(b, node, x) : emit_per_channel(b, node, BATCH_NORM_MEAN);
  GeValue *centred = GE_APPLY(b, Sub, x, mean);
  GeValue *variance = training ? emit_batch_mean(b, node, GE_APPLY(b, Mul, centred, centred))
                               : emit_per_channel(b, node, BATCH_NORM_VARIANCE);
  GeValue *gain =
      GE_APPLY(b, Mul, emit_per_channel(b, node, 1), emit_inverse_deviation(b, node, variance));
  GeValue *y = GE_APPLY(b, Add, GE_APPLY(b, Mul, centred, gain), emit_per_channel(b, node, 2));
  results[0] = emit_cast(b, y, ge_node_input_type(node, 0)->dtype);
  results[1] = results[3] = emit_flat(b, mean);
  results[2] = results[4] = emit_flat(b, variance);
  results[5] = emit_number(b, x, 0);
  if (!training) return;
  results[1] = emit_running(b, node, BATCH_NORM_MEAN, results[3]);
  results[2] = emit_running(b, node, BATCH_NORM_VARIANCE, emit_unbiased(b, results[4], x));
}

const GeOp ge_op_TfFusedBatchNorm = {
    TF_NAME(FusedBatchNorm),
    .inputs = GE_NAMES("x", "scale", "offset", "mean", "variance"),
    .outputs = GE_NAMES("y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2",
                        "reserve_space_3"),
    .attrs = GE_SCHEMA(BATCH_NORM_ATTRS, FLOAT_ATTR("exponential_avg_factor", 1)),
    .decompose = decompose_batch_norm,
};

static void decompose_batch_norm_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (!check_has_channels(node, b)) return;
  GeDtype dtype = ge_node_input_type(node, 2)->dtype;
  GeValue *dy = emit_cast(b, ge_node_input(node, 0), dtype);
  GeValue *centred = GE_APPLY(b, Sub, emit_cast(b, ge_node_input(node, 1), dtype),
                              emit_per_channel(b, node, BATCH_NORM_MEAN));
  GeValue *inverse =
      emit_inverse_deviation(b, node, emit_per_channel(b, node, BATCH_NORM_VARIANCE));
  GeValue *standard = GE_APPLY(b, Mul, centred, inverse);
  GeValue *product = GE_APPLY(b, Mul, dy, standard), *dx = dy;
  if (int_attr(node, "is_training")) { /* the statistics depend on x too */
    dx = GE_APPLY(b, Sub, dx, emit_batch_mean(b, node, dy));
    dx = GE_APPLY(b, Sub, dx, GE_APPLY(b, Mul, standard, emit_batch_mean(b, node, product)));
  }
  dx = GE_APPLY(b, Mul, dx, GE_APPLY(b, Mul, emit_per_channel(b, node, 2), inverse));
  results[0] = emit_cast(b, dx, ge_node_input_type(node, 0)->dtype);
  results[1] = emit_flat(b, emit_reduce(b, &ge_op_ReduceSum, product, batch_axes(node)));
  results[2] = emit_flat(b, emit_reduce(b, &ge_op_ReduceSum, dy, batch_axes(node)));
  results[3] = results[4] = emit_cast(b, emit_integers(b, NULL, 0), dtype);
}

const GeOp ge_op_TfFusedBatchNormGrad = {
    TF_NAME(FusedBatchNormGrad),
    .inputs = GE_NAMES("dy", "x", "scale", "mean", "variance", "reserve_space_3"),
    .optional_inputs = 1,
    .outputs = GE_NAMES("x_backprop", "scale_backprop", "offset_backprop", "reserve_space_4",
                        "reserve_space_5"),
    .attrs = GE_SCHEMA(BATCH_NORM_ATTRS),
    .decompose = decompose_batch_norm_grad,
};

/* The sum of each row of `terms`, negated, and the gradient of that at the logits. */
static void emit_loss(GeBuilder *b, GeValue *terms, GeValue *log_odds, GeValue *targets,
                      GeValue **results) {
  GeValue *total = GE_EMIT(b, ReduceSum, GE_INPUTS(terms), ge_attr_ints("axes", &(int64_t){1}, 1),
                           ge_attr_bool("keepdims", false));
  results[0] = GE_APPLY(b, Neg, total);
  results[1] = GE_APPLY(b, Sub, GE_APPLY(b, Exp, log_odds), targets);
}

static void decompose_cross_entropy(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (!check_input_rank(node, 0, 2, 2, ge_builder_error(b))) return;
  GeValue *log_odds = GE_APPLY(b, LogSoftmax, ge_node_input(node, 0));
  GeValue *labels = ge_node_input(node, 1);
  emit_loss(b, GE_APPLY(b, Mul, labels, log_odds), log_odds, labels, results);
}

const GeOp ge_op_TfSoftmaxCrossEntropyWithLogits = {
    TF_NAME(SoftmaxCrossEntropyWithLogits),
    .inputs = GE_NAMES("logits", "labels"),
    .outputs = GE_NAMES("loss", "backprop"),
    .decompose = decompose_cross_entropy,
};

static void decompose_sparse_cross_entropy(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  GeValue *logits = ge_node_input(node, 0);
  if (!check_input_rank(node, 0, 2, 2, error) || !check_input_rank(node, 1, 1, 1, error) ||
      !require_size(node, ge_value_type(logits)->dims[0], GE_EQUAL,
                    ge_node_input_type(node, 1)->dims[0], "the numbers of rows and labels",
                    error)) {
    return;
  }
  /* Gather refuses a label that is no class; as an unsigned index, a negative one too. */
  GeValue *classes = emit_positions(b, logits, 1);
  GeValue *labels = GE_APPLY(b, Gather, classes, emit_cast(b, ge_node_input(node, 1), GE_UINT64));
  GeValue *hot = emit_reshape_like(b, emit_one_hot(b, labels, classes), logits);
  GeValue *log_odds = GE_APPLY(b, LogSoftmax, logits);
  emit_loss(b, GE_APPLY(b, Where, hot, log_odds, emit_number(b, logits, 0)), log_odds,
            emit_cast(b, hot, ge_value_type(logits)->dtype), results);
}

const GeOp ge_op_TfSparseSoftmaxCrossEntropyWithLogits = {
    TF_NAME(SparseSoftmaxCrossEntropyWithLogits), .inputs = GE_NAMES("logits", "labels"),
    .outputs = GE_NAMES("loss", "backprop"),      .traits = GE_OP_CHECKS_DATA,
    .decompose = decompose_sparse_cross_entropy,
};
