/* TensorFlow's V1 control flow, which the first pass raises to If and While. */
#include "family.h"

static bool refuse_inference(G_GNUC_UNUSED GeNode *node, GError **error) {
  return ge_fail(error, GE_ERROR_GRAPH, "it has no types until the pass 'raise-v1' replaces it");
}

#define V1_OP(op, about, more_traits)                                        \
  .name = #op, .summary = about, .traits = GE_OP_STRUCTURAL | (more_traits), \
  .infer = refuse_inference

/* The Ref form of an op does the same to a variable. */
#define V1_OP_AND_REF(op, about, more_traits, ...)                      \
  const GeOp ge_op_##op = {V1_OP(op, about, more_traits), __VA_ARGS__}; \
  const GeOp ge_op_Ref##op = {V1_OP(Ref##op, #op ", for a variable", more_traits), __VA_ARGS__}

#define X_TO_Y .inputs = GE_NAMES("x"), .outputs = GE_NAMES("y")

V1_OP_AND_REF(Enter, "passes a value into a loop's frame", 0, X_TO_Y,
              .attrs = GE_SCHEMA({{"frame_name", GE_ATTR_STRING, .s = ""}},
                                 BOOL_ATTR("is_constant", false),
                                 INT_ATTR("parallel_iterations", 10)));

V1_OP_AND_REF(Merge, "the one input that is live, and its position", GE_OP_MANY_INPUTS,
              .inputs = GE_NAMES("x"), .outputs = GE_NAMES("y", "value_index"));

V1_OP_AND_REF(Switch, "passes a value to one output; the other is dead", 0,
              .inputs = GE_NAMES("x", "pred"), .outputs = GE_NAMES("false", "true"));

V1_OP_AND_REF(NextIteration, "passes a value to a loop's next trip", GE_OP_BACK_EDGE, X_TO_Y);

V1_OP_AND_REF(Exit, "passes a value out of a loop's frame", 0, X_TO_Y);

const GeOp ge_op_LoopCond = {V1_OP(LoopCond, "marks the predicate of a loop", 0), X_TO_Y};

const GeOp ge_op_ControlTrigger = {
    V1_OP(ControlTrigger, "waits for its control inputs, and is never dead", 0)};
