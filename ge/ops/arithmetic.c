/* Composites of element-wise functions. */
#include <math.h>

#include "family.h"

/* One bound of a Clip, which is an input or else an attribute. False if it is not a constant. */
static bool constant_bound(const GeNode *node, int port, const char *name, double *bound) {
  const GeValue *input = ge_node_input(node, port);
  *bound = float_attr(node, name);
  return !input || ge_value_scalar(input, bound);
}

/* NULL if there is no such bound. */
static GeValue *emit_bound(GeBuilder *b, const GeNode *node, int port, const char *name) {
  GeValue *input = ge_node_input(node, port);
  if (input) return ge_emit_reshape(b, input, NULL, 0);
  double bound = float_attr(node, name);
  return isinf(bound) ? NULL : emit_number(b, ge_node_input(node, 0), bound);
}

static void decompose_clip(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  if (!check_input_dtype(node, 0, NUMBERS, error) || !check_same_dtypes(node, 0, error)) return;
  GeValue *x = ge_node_input(node, 0);
  double low, high;
  if (ge_dtype_class(ge_value_type(x)->dtype) == GE_REAL && constant_bound(node, 1, "min", &low) &&
      constant_bound(node, 2, "max", &high)) {
    results[0] =
        GE_EMIT(b, Clamp, GE_INPUTS(x), ge_attr_float("alpha", low), ge_attr_float("beta", high));
    return;
  }
  GeValue *raised = emit_update(b, &ge_op_Max, x, emit_bound(b, node, 1, "min"));
  results[0] = emit_update(b, &ge_op_Min, raised, emit_bound(b, node, 2, "max"));
}

const GeOp ge_op_Clip = {
    OP_HEAD(Clip, "x limited to [min, max]; max wins if they cross", "x", "min", "max"),
    .optional_inputs = 2,
    .attrs = GE_SCHEMA(FLOAT_ATTR("min", -INFINITY), FLOAT_ATTR("max", INFINITY)),
    .decompose = decompose_clip,
};

static void decompose_mod(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *divisor = ge_node_input(node, 1);
  GeValue *rest = GE_APPLY(b, Rem, ge_node_input(node, 0), divisor);
  if (int_attr(node, "fmod") || ge_dtype_class(ge_value_type(rest)->dtype) == GE_UNSIGNED) {
    results[0] = rest;
    return;
  }
  GeValue *zero = emit_number(b, rest, 0);
  GeValue *rest_is_negative = GE_APPLY(b, Less, rest, zero);
  GeValue *rest_is_positive = GE_APPLY(b, Greater, rest, zero);
  GeValue *divisor_is_negative = GE_APPLY(b, Less, divisor, zero);
  GeValue *wrong_sign = GE_APPLY(b, Where, divisor_is_negative, rest_is_positive, rest_is_negative);
  results[0] = GE_APPLY(b, Where, wrong_sign, GE_APPLY(b, Add, rest, divisor), rest);
}

const GeOp ge_op_Mod = {
    OP_HEAD(Mod, "the remainder, with the sign of b, or with fmod that of a", "a", "b"),
    .attrs = GE_SCHEMA(BOOL_ATTR("fmod", false)),
    .decompose = decompose_mod,
};

static void decompose_sum(const GeNode *node, GeBuilder *b, GeValue **results) {
  if (!check_same_dtypes(node, 0, ge_builder_error(b))) return;
  results[0] = ge_node_input(node, 0);
  for (int port = 1; port < ge_node_input_count(node); port++) {
    results[0] = GE_APPLY(b, Add, results[0], ge_node_input(node, port));
  }
}

const GeOp ge_op_Sum = {
    OP_HEAD(Sum, "the sum of its inputs", "x"),
    .traits = GE_OP_MANY_INPUTS,
    .decompose = decompose_sum,
};

static void decompose_cast_like(const GeNode *node, GeBuilder *b, GeValue **results) {
  results[0] = emit_cast(b, ge_node_input(node, 0), ge_node_input_type(node, 1)->dtype);
}

const GeOp ge_op_CastLike = {
    OP_HEAD(CastLike, "x with the element type of another value", "x", "like"),
    .decompose = decompose_cast_like,
};
