/* Finds composites that an exporter wrote out in parts, so that an engine can claim them whole. */
#include <math.h>

#include "passes.h"

static DEF_RULE(find_silu) {
  MATCH {
    CHAIN(NODE("x")->NODE("gate", OP_CFG(Sigmoid))->NODE("y", OP_CFG(Mul, INPUTS("x"))));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Silu)));
  }
}

static bool gate_is_hard_swish(const GeMatch *match) {
  GeActivation gate = ge_node_activation(ge_match_node(match, "gate"));
  return fabs(gate.alpha * 6 - 1) < 2e-7 && gate.beta == 0.5;
}

static DEF_RULE(find_hard_swish) {
  MATCH {
    CHAIN(NODE("x")
              ->NODE("gate", OP_CFG(HardSigmoid, HANDLES("alpha", "beta")))
              ->NODE("y", OP_CFG(Mul, INPUTS("x"))));
  }
  WHERE(gate_is_hard_swish);
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(HardSwish)));
  }
}

/* The factor that a Mul or Div applies, where `operand` is a scalar constant; otherwise NaN. */
static double factor_of(const GeMatch *match, const char *node, const char *operand) {
  if (!ge_match_node(match, node)) return 1;
  double number;
  if (!ge_value_scalar(ge_match_value(match, operand), &number)) return NAN;
  return ge_node_op(ge_match_node(match, node)) == &ge_op_Div ? 1 / number : number;
}

/* x (1 + erf(x / sqrt 2)) / 2, where exporters put the half in any of three places. */
static bool has_gelu_factors(const GeMatch *match) {
  double half = factor_of(match, "half_x", "a") * factor_of(match, "half_gate", "b") *
                factor_of(match, "halved", "c");
  return half == 0.5 && fabs(factor_of(match, "scaled", "root") * G_SQRT2 - 1) < 2e-7;
}

static void describe_gelu(GeRule *ge_rule_, const char *rule_name, const char *product) {
  EDIT_GRAPH(ge_rule_pattern(ge_rule_, rule_name)) {
    CHAIN(NODE("one", OP_CFG(Const, VALUES(1))));
    CHAIN(NODE("half_x", ANY_OF((Mul, Div), OPTIONAL, INPUTS("x", "a"))));
    CHAIN(NODE("scaled", ANY_OF((Mul, Div), INPUTS("x", "root")))
              ->NODE("erf", OP_CFG(Erf))
              ->NODE("gate", OP_CFG(Add, INPUTS("one")))
              ->NODE("half_gate", ANY_OF((Mul, Div), OPTIONAL, INPUTS("b")))
              ->NODE(product, OP_CFG(Mul, INPUTS("half_x"))));
  }
  WHERE(has_gelu_factors);
}

static DEF_RULE(find_gelu) {
  describe_gelu(ge_rule_, __func__, "y");
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(Gelu)));
  }
}

static DEF_RULE(find_gelu_halved_last) {
  describe_gelu(ge_rule_, __func__, "product");
  MATCH {
    CHAIN(NODE("product")->NODE("halved", ANY_OF((Mul, Div), INPUTS("c"))));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("halved", OP_CFG(Gelu)));
  }
}

static GeValue *emit_layer_norm(const GeMatch *match, GeBuilder *builder) {
  unsigned axes = ge_node_reduced_axes(ge_match_node(match, "mean"));
  int first = g_bit_nth_lsf(axes, -1);
  double epsilon;
  if (!axes || axes != ge_node_reduced_axes(ge_match_node(match, "variance")) ||
      axes + (1U << first) != 1U << ge_match_rank(match, "x") ||
      !ge_value_scalar(ge_match_value(match, "epsilon"), &epsilon)) {
    return NULL;
  }
  return GE_EMIT(builder, LayerNormalization, GE_INPUTS(ge_match_value(match, "x")),
                 ge_attr_int("axis", first), ge_attr_float("epsilon", epsilon));
}

static DEF_RULE(find_layer_norm) {
  MATCH {
    CHAIN(NODE("x")->NODE("mean", OP_CFG(ReduceMean, HANDLES("axes", "noop_with_empty_axes"))));
    CHAIN(NODE("centred", OP_CFG(Sub, INPUTS("x", "mean")))
              ->NODE("square", OP_CFG(Mul, INPUTS("centred")))
              ->NODE("variance", OP_CFG(ReduceMean, HANDLES("axes", "noop_with_empty_axes")))
              ->NODE("padded", OP_CFG(Add, INPUTS("epsilon")))
              ->NODE("deviation", OP_CFG(Sqrt)));
    CHAIN(NODE("y", OP_CFG(Div, INPUTS("centred", "deviation"))));
  }
  REPLACE_BY(emit_layer_norm);
}

/* Whether a scale or bias has exactly the shape of the normalised axes. */
static bool spans_norm(const GeMatch *match) {
  const GeType *x = ge_match_type(match, "x"), *operand = ge_match_type(match, "operand");
  int first = ge_node_axis(ge_match_node(match, "norm"));
  bool spans = operand->rank == x->rank - first;
  for (int i = 0; spans && i < operand->rank; i++) spans = operand->dims[i] == x->dims[first + i];
  return spans;
}

static DEF_RULE(find_norm_scale) {
  MATCH {
    CHAIN(NODE("x")
              ->NODE("norm", OP_CFG(LayerNormalization))
              ->NODE("y", OP_CFG(Mul, INPUTS("operand"))));
  }
  WHERE(spans_norm);
  REPLACE {
    CHAIN(NODE("y", OP_CFG(LayerNormalization, INPUTS("x", "operand"), ATTRS_OF("norm"))));
  }
}

static DEF_RULE(find_norm_bias) {
  MATCH {
    CHAIN(NODE("norm", OP_CFG(LayerNormalization, INPUTS("x", "scale")))
              ->NODE("y", OP_CFG(Add, INPUTS("operand"))));
  }
  WHERE(spans_norm);
  REPLACE {
    CHAIN(NODE("y", OP_CFG(LayerNormalization, INPUTS("x", "scale", "operand"), ATTRS_OF("norm"))));
  }
}

/* An Add may widen the scores, which a mask may not. Along the keys, the values can rule it out. */
static bool mask_keeps_shape(const GeMatch *match) {
  const GeType *scores = ge_match_type(match, "scores"), *v = ge_match_type(match, "v");
  GeType masked = *ge_match_type(match, "weights");
  masked.dims[masked.rank - 1] = v->dims[v->rank - 2];
  return ge_type_same_shape(scores, &masked) ||
         ge_type_same_shape(scores, ge_match_type(match, "weights"));
}

static GeValue *emit_attention(const GeMatch *match, GeBuilder *builder) {
  double scale = factor_of(match, "scaled", "factor");
  int rank = ge_match_rank(match, "weights");
  if (!isfinite(scale) || ge_match_rank(match, "q") < 2 || ge_match_rank(match, "kt") < 2 ||
      ge_match_rank(match, "v") < 2 || !mask_keeps_shape(match) ||
      ge_node_reduced_axes(ge_match_node(match, "weights")) != 1U << (rank - 1)) {
    return NULL;
  }
  return GE_EMIT(builder, FusedAttention,
                 GE_INPUTS(ge_match_value(match, "q"), ge_match_value(match, "kt"),
                           ge_match_value(match, "v"), ge_match_value(match, "mask")),
                 ge_attr_float("scale", scale));
}

static DEF_RULE(find_attention) {
  MATCH {
    CHAIN(NODE("scores", OP_CFG(MatMul, INPUTS("q", "kt")))
              ->NODE("scaled", ANY_OF((Mul, Div), OPTIONAL, INPUTS("factor")))
              ->NODE("masked", OP_CFG(Add, OPTIONAL, INPUTS("mask")))
              ->NODE("weights", OP_CFG(Softmax, HANDLES("axis", "flatten")))
              ->NODE("y", OP_CFG(MatMul, INPUTS("v"))));
  }
  REPLACE_BY(emit_attention);
}

/* The scale that an exporter spreads over the queries and the keys. */
static GeValue *emit_with_scale(const GeMatch *match, GeBuilder *builder) {
  const GeNode *attention = ge_match_node(match, "y");
  double scale = factor_of(match, "scaled_q", "a") * factor_of(match, "scaled_kt", "b") *
                 ge_node_attr(attention, "scale")->f;
  if (!isnormal((float)scale) ||
      !(ge_match_node(match, "scaled_q") || ge_match_node(match, "scaled_kt"))) {
    return NULL;
  }
  return GE_EMIT(builder, FusedAttention,
                 GE_INPUTS(ge_match_value(match, "q"), ge_match_value(match, "kt"),
                           ge_match_value(match, "v"), ge_match_value(match, "mask")),
                 ge_attr_float("scale", scale));
}

static DEF_RULE(find_attention_scale) {
  MATCH {
    CHAIN(NODE("scaled_q", ANY_OF((Mul, Div), OPTIONAL, INPUTS("q", "a"))));
    CHAIN(NODE("scaled_kt", ANY_OF((Mul, Div), OPTIONAL, INPUTS("kt", "b"))));
    CHAIN(NODE("y", OP_CFG(FusedAttention, INPUTS("scaled_q", "scaled_kt", "v", "mask"),
                           HANDLES("scale"))));
  }
  REPLACE_BY(emit_with_scale);
}

const GeRuleFunc composite_rules[] = {
    find_silu,       find_hard_swish, find_gelu,      find_gelu_halved_last, find_layer_norm,
    find_norm_scale, find_norm_bias,  find_attention, find_attention_scale,  NULL};
