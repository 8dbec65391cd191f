/* One of each: an op, a pass that finds it, and an engine that runs it. */
#include <ge/dsl.h>

static bool infer_square(GeNode *node, G_GNUC_UNUSED GError **error) {
  ge_value_set_type(ge_node_output(node, 0), ge_node_input_type(node, 0));
  return true;
}

static const GeOp ge_op_PlugSquare = {"PlugSquare", "x times x", .inputs = GE_NAMES("x"),
                                      .outputs = GE_NAMES("y"), .infer = infer_square};

static DEF_RULE(find_square) {
  MATCH {
    CHAIN(NODE("y", OP_CFG(Mul, INPUTS("x", "x"))));
  }
  REPLACE {
    CHAIN(NODE("x")->NODE("y", OP_CFG(PlugSquare)));
  }
}

static const GePass pass = {"find-squares", "Finds squares",
                            .rules = (const GeRuleFunc[]){find_square, NULL}};

static bool square(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const float *x = task->inputs[0]->data;
  float *y = task->outputs[0]->data;
  for (int64_t i = 0; i < ge_view_count(task->outputs[0]); i++) y[i] = x[i] * x[i];
  return true;
}

static const char *refuse(G_GNUC_UNUSED void *state, const GeNode *node) {
  return ge_node_op(node) == &ge_op_PlugSquare ? NULL : "it only squares";
}

static bool compile(G_GNUC_UNUSED void *state, G_GNUC_UNUSED const GeNode *const *nodes, int count,
                    GeKernel *kernels, G_GNUC_UNUSED GError **error) {
  for (int i = 0; i < count; i++) kernels[i].run = square;
  return true;
}

static const GeEngine engine = {GE_ENGINE_VERSION, "squarer", "Squares", .refuse = refuse,
                                .compile = compile};

GE_DEFINE_PLUGIN(env, error) {
  return ge_env_add_op(env, &ge_op_PlugSquare, error) && ge_env_add_pass(env, &pass, NULL, error) &&
         ge_env_add_engine(env, &engine, error);
}
