/* TensorFlow's element-wise ops and their gradients, as formulas over ours. */
#include <math.h>

#include "tensorflow.h"

/* A formula applies an op with F, and N is a number with the element type of the first input. */
#define F(op, ...) GE_APPLY(b, op, __VA_ARGS__)
#define N(number) emit_number(b, ge_node_input(node, 0), number)

#define UNARY(op, formula)                                                          \
  static void decompose_##op(const GeNode *node, GeBuilder *b, GeValue **results) { \
    GeValue *x = ge_node_input(node, 0);                                            \
    results[0] = formula;                                                           \
  }                                                                                 \
  const GeOp ge_op_Tf##op = {TF_HEAD(op, "x"), .decompose = decompose_##op}

#define BINARY(op, first, second, formula)                                          \
  static void decompose_##op(const GeNode *node, GeBuilder *b, GeValue **results) { \
    GeValue *first = ge_node_input(node, 0), *second = ge_node_input(node, 1);      \
    results[0] = formula;                                                           \
  }                                                                                 \
  const GeOp ge_op_Tf##op = {TF_HEAD(op, #first, #second), .decompose = decompose_##op}

#define SELU_ALPHA 1.6732632423543772
#define SELU_SCALE 1.0507009873554805

static GeValue *emit_square(GeBuilder *b, GeValue *x) {
  return F(Mul, x, x);
}

/* Near 0, it takes back the error of rounding 1 + x. */
static GeValue *emit_log1p(GeBuilder *b, const GeNode *node, GeValue *x) {
  GeValue *sum = F(Add, x, N(1)), *rough = F(Log, sum);
  GeValue *excess = F(Sub, F(Sub, sum, N(1)), x);
  GeValue *corrected = F(Sub, rough, F(Div, excess, sum));
  return F(Where, F(Less, F(Abs, x), N(0.5)), corrected, rough);
}

/* Elu is exp(x) - 1 below 0, with no cancellation. */
static GeValue *emit_expm1(GeBuilder *b, const GeNode *node, GeValue *x) {
  GeValue *below = F(Elu, F(Neg, F(Abs, x)));
  GeValue *above = F(Mul, F(Neg, below), F(Exp, x));
  return F(Where, F(Greater, x, N(0)), above, below);
}

static GeValue *emit_floor_div(GeBuilder *b, GeValue *x, GeValue *y) {
  if (ge_dtype_class(ge_value_type(x)->dtype) == GE_REAL) return F(Floor, F(Div, x, y));
  /* Div rounds towards 0, which is one too high just where the two remainders differ. */
  GeValue *differ = F(Not, F(Equal, F(Rem, x, y), F(Mod, x, y)));
  return F(Sub, F(Div, x, y), emit_cast(b, differ, ge_value_type(x)->dtype));
}

UNARY(Square, emit_square(b, x));
UNARY(Rsqrt, F(Reciprocal, F(Sqrt, x)));
UNARY(Log1p, emit_log1p(b, node, x));
UNARY(Expm1, emit_expm1(b, node, x));
UNARY(Erfc, F(Sub, N(1), F(Erf, x)));
UNARY(Selu,
      F(Mul, GE_EMIT(b, Elu, GE_INPUTS(x), ge_attr_float("alpha", SELU_ALPHA)), N(SELU_SCALE)));
UNARY(Softsign, F(Div, x, F(Add, F(Abs, x), N(1))));
UNARY(IsFinite, F(Less, F(Abs, x), N(INFINITY)));
UNARY(IsInf, F(Equal, F(Abs, x), N(INFINITY)));
UNARY(ZerosLike, F(Expand, N(0), F(Shape, x)));
UNARY(OnesLike, F(Expand, N(1), F(Shape, x)));
UNARY(L2Loss,
      F(Mul, GE_EMIT(b, ReduceSum, GE_INPUTS(emit_square(b, x)), ge_attr_bool("keepdims", false)),
        N(0.5)));

BINARY(NotEqual, x, y, F(Not, F(Equal, x, y)));
BINARY(SquaredDifference, x, y, emit_square(b, F(Sub, x, y)));
BINARY(FloorDiv, x, y, emit_floor_div(b, x, y));
BINARY(DivNoNan, x, y, F(Where, F(Equal, y, N(0)), N(0), F(Div, x, y)));
BINARY(MulNoNan, x, y, F(Where, F(Equal, y, N(0)), N(0), F(Mul, x, y)));

/* Gradients: x is the input of the forward op, y its output, and dy the gradient there. */
BINARY(ReluGrad, dy, x, F(Where, F(Greater, x, N(0)), dy, N(0)));
BINARY(Relu6Grad, dy, x, F(Where, F(And, F(Greater, x, N(0)), F(Less, x, N(6))), dy, N(0)));
BINARY(EluGrad, dy, y, F(Where, F(Less, y, N(0)), F(Mul, dy, F(Add, y, N(1))), dy));
BINARY(SeluGrad, dy, y,
       F(Mul, dy,
         F(Where, F(Less, y, N(0)), F(Add, y, N((SELU_SCALE) * (SELU_ALPHA))), N(SELU_SCALE))));
BINARY(SoftplusGrad, dy, x, F(Mul, dy, F(Sigmoid, x)));
BINARY(SoftsignGrad, dy, x, F(Div, dy, emit_square(b, F(Add, F(Abs, x), N(1)))));
BINARY(SigmoidGrad, y, dy, F(Mul, F(Mul, dy, y), F(Sub, N(1), y)));
BINARY(TanhGrad, y, dy, F(Mul, dy, F(Sub, N(1), emit_square(b, y))));
BINARY(SqrtGrad, y, dy, F(Div, F(Mul, dy, N(0.5)), y));
BINARY(RsqrtGrad, y, dy, F(Mul, F(Mul, dy, N(-0.5)), F(Mul, emit_square(b, y), y)));
BINARY(ReciprocalGrad, y, dy, F(Mul, F(Neg, dy), emit_square(b, y)));

static void decompose_leaky_relu_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *dy = ge_node_input(node, 0), *x = ge_node_input(node, 1);
  results[0] = F(Where, F(Greater, x, N(0)), dy, F(Mul, dy, N(float_attr(node, "alpha"))));
}

const GeOp ge_op_TfLeakyReluGrad = {
    TF_HEAD(LeakyReluGrad, "dy", "x"),
    .attrs = GE_SCHEMA(FLOAT_ATTR("alpha", 0.2)),
    .decompose = decompose_leaky_relu_grad,
};

static void decompose_clip_by_value(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *lowered = F(Min, ge_node_input(node, 0), ge_node_input(node, 2));
  results[0] = F(Max, lowered, ge_node_input(node, 1));
}

const GeOp ge_op_TfClipByValue = {
    TF_HEAD(ClipByValue, "x", "min", "max"),
    .decompose = decompose_clip_by_value,
};

/* A vector of conditions chooses whole rows. */
static void decompose_select(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *condition = ge_node_input(node, 0);
  for (int axis = ge_value_type(condition)->rank; axis < ge_node_input_type(node, 1)->rank;
       axis++) {
    condition = emit_unsqueeze(b, condition, axis);
  }
  results[0] = F(Where, condition, ge_node_input(node, 1), ge_node_input(node, 2));
}

const GeOp ge_op_TfSelect = {
    TF_HEAD(Select, "condition", "a", "b"),
    .decompose = decompose_select,
};

static void decompose_arg(const GeNode *node, GeBuilder *b, GeValue **results) {
  const GeOp *op = ge_node_op(node) == &ge_op_TfArgMax ? &ge_op_ArgMax : &ge_op_ArgMin;
  GeValue *index = ge_emit(b, op, node, GE_INPUTS(ge_node_input(node, 0)),
                           GE_ATTRS(ge_attr_bool("keepdims", false)));
  results[0] = emit_cast(b, index, (GeDtype)int_attr(node, "output_type"));
}

#define ARG_OP(op)                                                                            \
  const GeOp ge_op_Tf##op = {                                                                 \
      TF_HEAD(op, "x", "axis"),                                                               \
      .optional_inputs = 1,                                                                   \
      .attrs = GE_SCHEMA(REQUIRED_ATTR("axis", INT, 1), DTYPE_ATTR("output_type", GE_INT64)), \
      .decompose = decompose_arg,                                                             \
  }

ARG_OP(ArgMax);
ARG_OP(ArgMin);
