/* The steps of optimisers, with TensorFlow's ports and formulas.
 *
 * Each decomposition finishes with one variable before it reads the next, so that the new contents
 * can be computed straight over the old. */
#include "family.h"

typedef struct Step {
  const GeNode *node;
  GeBuilder *b;
} Step;

enum { WEIGHTS, FIRST_SLOT, SECOND_SLOT };

static GeValue *input_of_rank(Step s, int port, int rank) {
  check_input_dtype(s.node, port, REALS, ge_builder_error(s.b));
  check_same_dtype(s.node, port, WEIGHTS, ge_builder_error(s.b));
  check_input_rank(s.node, port, rank, rank, ge_builder_error(s.b));
  return ge_node_input(s.node, port);
}

static GeValue *scalar_input(Step s, int port) {
  return input_of_rank(s, port, 0);
}

/* A gradient or a variable. Neither may broadcast. */
static GeValue *full_input(Step s, int port) {
  const GeType *want = ge_node_input_type(s.node, WEIGHTS), *got = ge_node_input_type(s.node, port);
  GeValue *value = input_of_rank(s, port, want->rank);
  for (int axis = 0; axis < want->rank && !ge_builder_failed(s.b); axis++) {
    require_size(s.node, got->dims[axis], GE_EQUAL, want->dims[axis],
                 "the shapes of an input and the variable", ge_builder_error(s.b));
  }
  return value;
}

static GeValue *load(Step s, int port) {
  return GE_APPLY(s.b, ReadVariable, full_input(s, port));
}

/* Returns `contents`. */
static GeValue *store(Step s, int port, GeValue *contents) {
  GE_APPLY(s.b, Assign, ge_node_input(s.node, port), contents);
  return contents;
}

static GeValue *descend(Step s, GeValue *change) {
  GeValue *lowered = GE_APPLY(s.b, Sub, load(s, WEIGHTS), change);
  return GE_APPLY(s.b, Assign, ge_node_input(s.node, WEIGHTS), lowered);
}

static GeValue *complement(Step s, GeValue *scalar) {
  return GE_APPLY(s.b, Sub, emit_number(s.b, scalar, 1), scalar);
}

/* slot += (sample - slot) * share */
static GeValue *update_average(Step s, int port, GeValue *sample, GeValue *share) {
  GeValue *old = load(s, port);
  GeValue *change = GE_APPLY(s.b, Mul, GE_APPLY(s.b, Sub, sample, old), share);
  return store(s, port, GE_APPLY(s.b, Add, old, change));
}

/* slot = slot * momentum + push */
static GeValue *update_velocity(Step s, int port, GeValue *momentum, GeValue *push) {
  GeValue *kept = GE_APPLY(s.b, Mul, load(s, port), momentum);
  return store(s, port, GE_APPLY(s.b, Add, kept, push));
}

static void decompose_gradient_descent(const GeNode *node, GeBuilder *b, GeValue **results) {
  Step s = {node, b};
  GeValue *rate = scalar_input(s, 1), *gradient = full_input(s, 2);
  results[0] = descend(s, GE_APPLY(b, Mul, gradient, rate));
}

static void decompose_momentum(const GeNode *node, GeBuilder *b, GeValue **results) {
  Step s = {node, b};
  GeValue *rate = scalar_input(s, 2), *gradient = full_input(s, 3), *momentum = scalar_input(s, 4);
  GeValue *direction = update_velocity(s, FIRST_SLOT, momentum, gradient);
  if (int_attr(node, "use_nesterov")) {
    direction = GE_APPLY(b, Add, GE_APPLY(b, Mul, direction, momentum), gradient);
  }
  results[0] = descend(s, GE_APPLY(b, Mul, direction, rate));
}

static void decompose_adagrad(const GeNode *node, GeBuilder *b, GeValue **results) {
  Step s = {node, b};
  GeValue *rate = scalar_input(s, 2), *gradient = full_input(s, 3);
  GeValue *square = GE_APPLY(b, Mul, gradient, gradient);
  GeValue *sum = store(s, FIRST_SLOT, GE_APPLY(b, Add, load(s, FIRST_SLOT), square));
  GeValue *scaled = GE_APPLY(b, Mul, gradient, rate);
  results[0] = descend(s, GE_APPLY(b, Div, scaled, GE_APPLY(b, Sqrt, sum)));
}

static void decompose_rms_prop(const GeNode *node, GeBuilder *b, GeValue **results) {
  Step s = {node, b};
  GeValue *rate = scalar_input(s, 3), *share = complement(s, scalar_input(s, 4));
  GeValue *momentum = scalar_input(s, 5), *epsilon = scalar_input(s, 6);
  GeValue *gradient = full_input(s, 7);
  GeValue *mean_square = update_average(s, FIRST_SLOT, GE_APPLY(b, Mul, gradient, gradient), share);
  GeValue *root = GE_APPLY(b, Sqrt, GE_APPLY(b, Add, mean_square, epsilon));
  GeValue *push = GE_APPLY(b, Div, GE_APPLY(b, Mul, gradient, rate), root);
  results[0] = descend(s, update_velocity(s, SECOND_SLOT, momentum, push));
}

/* lr * sqrt(1 - beta2_power) / (1 - beta1_power) */
static GeValue *unbiased_rate(Step s) {
  GeValue *first = complement(s, scalar_input(s, 3));
  GeValue *second = GE_APPLY(s.b, Sqrt, complement(s, scalar_input(s, 4)));
  return GE_APPLY(s.b, Div, GE_APPLY(s.b, Mul, scalar_input(s, 5), second), first);
}

static void decompose_adam(const GeNode *node, GeBuilder *b, GeValue **results) {
  Step s = {node, b};
  GeValue *rate = unbiased_rate(s), *beta1 = scalar_input(s, 6);
  GeValue *share1 = complement(s, beta1), *share2 = complement(s, scalar_input(s, 7));
  GeValue *epsilon = scalar_input(s, 8), *gradient = full_input(s, 9);
  GeValue *mean = update_average(s, FIRST_SLOT, gradient, share1);
  GeValue *mean_square =
      update_average(s, SECOND_SLOT, GE_APPLY(b, Mul, gradient, gradient), share2);
  if (int_attr(node, "use_nesterov")) {
    GeValue *kept = GE_APPLY(b, Mul, mean, beta1);
    mean = GE_APPLY(b, Add, kept, GE_APPLY(b, Mul, gradient, share1));
  }
  GeValue *root = GE_APPLY(b, Add, GE_APPLY(b, Sqrt, mean_square), epsilon);
  results[0] = descend(s, GE_APPLY(b, Div, GE_APPLY(b, Mul, mean, rate), root));
}

const GeOp ge_op_ApplyGradientDescent = {
    OP_HEAD(ApplyGradientDescent, "a step of gradient descent", "var", "alpha", "delta"),
    .variable_inputs = 1,
    .traits = GE_OP_STATEFUL,
    .decompose = decompose_gradient_descent,
};

const GeOp ge_op_ApplyMomentum = {
    OP_HEAD(ApplyMomentum, "a step with momentum", "var", "accum", "lr", "grad", "momentum"),
    .variable_inputs = 2,
    .attrs = GE_SCHEMA(BOOL_ATTR("use_nesterov", false)),
    .traits = GE_OP_STATEFUL,
    .decompose = decompose_momentum,
};

const GeOp ge_op_ApplyAdagrad = {
    OP_HEAD(ApplyAdagrad, "a step of Adagrad", "var", "accum", "lr", "grad"),
    .variable_inputs = 2,
    .traits = GE_OP_STATEFUL,
    .decompose = decompose_adagrad,
};

const GeOp ge_op_ApplyRMSProp = {
    OP_HEAD(ApplyRMSProp, "a step of RMSProp", "var", "ms", "mom", "lr", "rho", "momentum",
            "epsilon", "grad"),
    .variable_inputs = 3,
    .traits = GE_OP_STATEFUL,
    .decompose = decompose_rms_prop,
};

const GeOp ge_op_ApplyAdam = {
    OP_HEAD(ApplyAdam, "a step of Adam", "var", "m", "v", "beta1_power", "beta2_power", "lr",
            "beta1", "beta2", "epsilon", "grad"),
    .variable_inputs = 3,
    .attrs = GE_SCHEMA(BOOL_ATTR("use_nesterov", false)),
    .traits = GE_OP_STATEFUL,
    .decompose = decompose_adam,
};
