/* Rules that remove or shorten nodes, and change no result beyond its last bit. */
#include "passes.h"

/* The driver fires these only where the type stays the same, which is most of their condition. */
static DEF_RULE(drop_idle_op) {
  MATCH {
    CHAIN(NODE("x")->NODE("y", ANY_OF((Identity, Reshape, Expand, Cast, Concat), HANDLES("*"))));
  }
  REPLACE_WITH("x");
}

static DEF_RULE(drop_factor_of_one) {
  MATCH {
    CHAIN(NODE("one", OP_CFG(Const, VALUES(1))));
    CHAIN(NODE("y", ANY_OF((Mul, Div, Pow), INPUTS("x", "one"))));
  }
  REPLACE_WITH("x");
}

static GeValue *reshape_once(const GeMatch *match, GeBuilder *builder) {
  const GeType *type = ge_match_type(match, "y");
  if (ge_value_is_late(ge_match_value(match, "y"))) return NULL;
  return ge_emit_reshape(builder, ge_match_value(match, "x"), type->dims, type->rank);
}

static DEF_RULE(merge_reshapes) {
  MATCH {
    CHAIN(NODE("x")
              ->NODE("first", OP_CFG(Reshape, HANDLES("*")))
              ->NODE("y", OP_CFG(Reshape, HANDLES("*"))));
  }
  REPLACE_BY(reshape_once);
}

/* A whole power needs no libm. */
static GeValue *multiply_out(const GeMatch *match, GeBuilder *builder) {
  GeValue *x = ge_match_value(match, "x");
  double power;
  if (!ge_value_scalar(ge_match_value(match, "power"), &power) || (power != 2 && power != 3)) {
    return NULL;
  }
  GeValue *square = GE_APPLY(builder, Mul, x, x);
  return power == 2 ? square : GE_APPLY(builder, Mul, square, x);
}

static DEF_RULE(expand_small_power) {
  MATCH {
    CHAIN(NODE("y", OP_CFG(Pow, INPUTS("x", "power"))));
  }
  REPLACE_BY(multiply_out);
}

const GeRuleFunc simplifying_rules[] = {drop_idle_op, drop_factor_of_one, merge_reshapes,
                                        expand_small_power, NULL};
