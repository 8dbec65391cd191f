/* Folds what follows a convolution or a matrix product into it, one node at a time. */
#include <ge/dsl.h>
#include <math.h>

#include "conv.h"
#include "fusions.h"

/* The operands of the product "p", as they will be. */
typedef struct Operands {
  GeValue *weights, *bias, *residual;
} Operands;

static bool is_conv(const GeNode *node) {
  return ge_node_op(node) == &ge_op_Conv || ge_node_op(node) == &ge_op_FusedConv;
}

/* False if the product has an activation, after which nothing more can be folded. */
static bool open_operands(const GeMatch *match, Operands *operands) {
  const GeNode *product = ge_match_node(match, "p");
  *operands =
      (Operands){ge_node_input(product, 1), ge_node_input(product, 2), ge_node_input(product, 3)};
  return !ge_node_has_attr(product, "act") || !ge_node_activation(product).function;
}

static GeValue *emit_fused(const GeMatch *match, GeBuilder *builder, Operands operands,
                           const GeAttr *attrs) {
  const GeNode *product = ge_match_node(match, "p");
  return ge_emit(
      builder, is_conv(product) ? &ge_op_FusedConv : &ge_op_Dense, product,
      GE_INPUTS(ge_match_value(match, "x"), operands.weights, operands.bias, operands.residual),
      attrs);
}

/* The operand as a vector with an element for each output channel, if that is all it varies by. */
static GeValue *emit_per_channel(const GeMatch *match, GeBuilder *builder) {
  const GeNode *product = ge_match_node(match, "p");
  const GeType *out = ge_match_type(match, "p"), *type = ge_match_type(match, "operand");
  if (ge_match_rank(match, "x") < 2 || ge_match_rank(match, "w") < 2 || type->rank > out->rank) {
    return NULL;
  }
  int channel = is_conv(product) ? 1 : out->rank - 1;
  GeSize length = 1;
  for (int i = 0, axis = out->rank - type->rank; i < type->rank; i++, axis++) {
    if (axis == channel) length = type->dims[i];
    if (axis != channel && type->dims[i] != 1) return NULL;
  }
  GeValue *vector = ge_emit_reshape(builder, ge_match_value(match, "operand"), &length, 1);
  if (length == out->dims[channel]) return vector;
  if (length != 1 || !ge_size_is_constant(out->dims[channel])) return NULL;
  return GE_EMIT(builder, Expand, GE_INPUTS(vector),
                 ge_attr_sizes("shape", &out->dims[channel], 1));
}

/* Infinite weights would give sums of both signs, and so NaN. */
static bool is_known_to_be_infinite(const GeValue *value) {
  const GeTensor *tensor = ge_value_tensor(value);
  for (int64_t i = 0; tensor && i < ge_tensor_count(tensor); i++) {
    if (isinf(ge_tensor_real(tensor, i))) return true;
  }
  return false;
}

static GeValue *fold_scale(const GeMatch *match, GeBuilder *builder) {
  const GeNode *product = ge_match_node(match, "p");
  Operands operands;
  /* Shared weights would be stored once for each scale. */
  if (!open_operands(match, &operands) || operands.residual ||
      !ge_value_only_reader(operands.weights) || !ge_value_is_constant(operands.weights) ||
      !ge_value_is_constant(ge_match_value(match, "operand"))) {
    return NULL;
  }
  GeValue *scale = emit_per_channel(match, builder);
  if (!scale || is_known_to_be_infinite(ge_match_value(match, "operand"))) return NULL;
  int rank = is_conv(product) ? ge_match_rank(match, "w")
                              : 1 + (int)ge_node_attr(product, "transpose_b")->i;
  GeSize dims[GE_MAX_RANK] = {ge_value_type(scale)->dims[0], 1, 1, 1, 1};
  operands.weights =
      GE_APPLY(builder, Mul, operands.weights, ge_emit_reshape(builder, scale, dims, rank));
  if (operands.bias) operands.bias = GE_APPLY(builder, Mul, operands.bias, scale);
  return emit_fused(match, builder, operands, NULL);
}

static GeValue *fold_addend(const GeMatch *match, GeBuilder *builder) {
  Operands operands;
  if (!open_operands(match, &operands)) return NULL;
  GeValue *bias = emit_per_channel(match, builder);
  const GeNode *product = ge_match_node(match, "p");
  if (bias &&
      (!operands.bias || (ge_value_is_constant(bias) && ge_value_is_constant(operands.bias)))) {
    operands.bias = operands.bias ? GE_APPLY(builder, Add, operands.bias, bias) : bias;
  } else if (!operands.residual && !(is_conv(product) && is_depthwise(product))) {
    operands.residual = ge_match_value(match, "operand");
  } else {
    return NULL;
  }
  return emit_fused(match, builder, operands, NULL);
}

static GeValue *fold_activation(const GeMatch *match, GeBuilder *builder) {
  const GeNode *node = ge_match_node(match, "y");
  GeActivation activation = ge_node_activation(node);
  Operands operands;
  if (!open_operands(match, &operands)) return NULL;
  GeAttr attrs[4] = {ge_attr_string("act", ge_node_op(node)->name)};
  if (ge_node_attr(node, "alpha")->kind) attrs[1] = ge_attr_float("alpha", activation.alpha);
  if (ge_node_attr(node, "beta")->kind) attrs[2] = ge_attr_float("beta", activation.beta);
  return emit_fused(match, builder, operands, attrs);
}

/* A channels-last network transposes each convolution's result. Moving that view past the next op
 * lets the op be folded. */
static GeValue *transpose_afterwards(const GeMatch *match, GeBuilder *builder) {
  const GeNode *view = ge_match_node(match, "view"), *node = ge_match_node(match, "y");
  const GeAttr *order = ge_node_attr(view, "perm");
  GeValue *operand = ge_match_value(match, "operand");
  Operands operands;
  if (!is_conv(ge_match_node(match, "p")) || !open_operands(match, &operands) || !order->count ||
      ge_match_rank(match, "operand") > order->count) {
    return NULL;
  }
  if (operand) {
    const GeType *type = ge_value_type(operand);
    GeSize dims[GE_MAX_RANK];
    int64_t back[GE_MAX_RANK];
    for (int axis = 0, added = order->count - type->rank; axis < order->count; axis++) {
      dims[axis] = axis < added ? 1 : type->dims[axis - added];
      back[(order->ints[axis] + order->count) % order->count] = axis;
    }
    operand = ge_emit_reshape(builder, operand, dims, order->count);
    operand =
        GE_EMIT(builder, Transpose, GE_INPUTS(operand), ge_attr_ints("perm", back, order->count));
  }
  GeValue *result = ge_emit(builder, ge_node_op(node), node,
                            GE_INPUTS(ge_match_value(match, "p"), operand), NULL);
  return ge_emit(builder, &ge_op_Transpose, view, GE_INPUTS(result), NULL);
}

#define ACTIVATIONS                                                                          \
  (Relu, Clamp, Sigmoid, Tanh, Silu, Gelu, GeluTanh, LeakyRelu, Elu, HardSigmoid, HardSwish, \
   Softplus)
#define PRODUCT                                                                            \
  NODE("p", ANY_OF((Conv, FusedConv, MatMul, Dense), INPUTS("x", "w", "bias", "residual"), \
                   HANDLES("*")))

static DEF_RULE(fuse_scale) {
  MATCH {
    CHAIN(PRODUCT->NODE("y", OP_CFG(Mul, INPUTS("operand"))));
  }
  REPLACE_BY(fold_scale);
}

static DEF_RULE(fuse_addend) {
  MATCH {
    CHAIN(PRODUCT->NODE("y", OP_CFG(Add, INPUTS("operand"))));
  }
  REPLACE_BY(fold_addend);
}

static DEF_RULE(fuse_activation) {
  MATCH {
    CHAIN(PRODUCT->NODE("y", ANY_OF(ACTIVATIONS, HANDLES("alpha", "beta"))));
  }
  REPLACE_BY(fold_activation);
}

static DEF_RULE(pass_transpose_by_operand) {
  MATCH {
    CHAIN(PRODUCT->NODE("view", OP_CFG(Transpose, HANDLES("perm")))
              ->NODE("y", ANY_OF((Add, Mul), INPUTS("operand"))));
  }
  REPLACE_BY(transpose_afterwards);
}

static DEF_RULE(pass_transpose_by_activation) {
  MATCH {
    CHAIN(PRODUCT->NODE("view", OP_CFG(Transpose, HANDLES("perm")))
              ->NODE("y", ANY_OF(ACTIVATIONS, HANDLES("alpha", "beta"))));
  }
  REPLACE_BY(transpose_afterwards);
}

const GePass epilogue_fusion = {
    .name = "cpu-epilogues",
    .summary = "Fold scales, biases, residuals and activations into products",
    .rules = (const GeRuleFunc[]){fuse_scale, fuse_addend, fuse_activation,
                                  pass_transpose_by_operand, pass_transpose_by_activation, NULL},
};
