/* A pass, as a plug-in. Log(Softmax(x)) underflows to -inf where LogSoftmax(x) does not. */
#include <ge/dsl.h>

static DEF_RULE(fuse_log_softmax) {
  MATCH {
    CHAIN(NODE("x")->NODE("softmax", OP_CFG(Softmax))->NODE("y", OP_CFG(Log)));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(LogSoftmax, ATTRS_OF("softmax"))));
  }
}

static const GePass log_softmax = {
    .name = "log-softmax",
    .summary = "Take the logarithm of a softmax in one stable step",
    .rules = (const GeRuleFunc[]){fuse_log_softmax, NULL},
};

GE_DEFINE_PLUGIN(env, error) {
  return ge_env_add_pass(env, &log_softmax, NULL, error);
}
