/* A plug-in whose pass changes the numbers: it takes -x for |x|. */
#include <ge/dsl.h>
#include <ge/plugin.h>

static DEF_RULE(drop_sign) {
  MATCH {
    CHAIN(NODE("y", OP_CFG(Neg, INPUTS("x"))));
  }
  REPLACE {
    CHAIN(NODE("y", OP_CFG(Abs, INPUTS("x"))));
  }
}

static const GeRuleFunc rules[] = {drop_sign, NULL};
static const GePass pass = {"drop-sign", "Take -x for |x|", .rules = rules};

GE_DEFINE_PLUGIN(env, error) {
  return ge_env_add_pass(env, &pass, NULL, error);
}
