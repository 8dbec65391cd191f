/* Variables and queues. */
#include "family.h"

static bool infer_variable(GeNode *node, GError **error) {
  GeType type = ge_data_type(node);
  if (ge_type_count(&type) < 0) return ge_fail(error, GE_ERROR_TYPE, "it needs a constant shape");
  return set_result_type(node, &type);
}

const GeOp ge_op_Variable = {
    .name = "Variable",
    .summary = "the session's variable of this `name`, or of the node's",
    .outputs = GE_NAMES("variable"),
    .attrs = GE_SCHEMA({{"name", GE_ATTR_STRING}}, {{"dtype", GE_ATTR_DTYPE}},
                       {{"shape", GE_ATTR_SIZES}}),
    .traits = GE_OP_STRUCTURAL,
    .infer = infer_variable,
};

const char *ge_variable_name(const GeNode *variable) {
  const char *name = ge_node_attr(variable, "name")->s;
  return name ? name : ge_node_name(variable);
}

bool ge_op_writes_variables(const GeOp *op) {
  return op->variable_inputs && op != &ge_op_ReadVariable && op != &ge_op_IsInitialized;
}

const GeOp ge_op_ReadVariable = {
    OP_HEAD(ReadVariable, "the contents of a variable at this point", "variable"),
    .variable_inputs = 1,
    .traits = GE_OP_STRUCTURAL | GE_OP_STATEFUL,
    .infer = infer_like_input,
    .view = view_unchanged,
};

static bool infer_flag(GeNode *node, G_GNUC_UNUSED GError **error) {
  return set_result_type(node, &(GeType){GE_BOOL});
}

const GeOp ge_op_IsInitialized = {
    OP_HEAD(IsInitialized, "whether a variable has been given contents", "variable"),
    .variable_inputs = 1,
    .traits = GE_OP_STRUCTURAL | GE_OP_STATEFUL,
    .infer = infer_flag,
};

static bool infer_assign(GeNode *node, GError **error) {
  const GeType *variable = ge_node_input_type(node, 0), *value = ge_node_input_type(node, 1);
  if (!check_same_dtypes(node, 0, error) ||
      !check_input_rank(node, 1, variable->rank, variable->rank, error)) {
    return false;
  }
  for (int axis = 0; axis < variable->rank; axis++) {
    if (!ge_node_require(node, value->dims[axis], GE_EQUAL, variable->dims[axis],
                         "the shapes of the value and the variable", error)) {
      return false;
    }
  }
  return set_result_type(node, variable);
}

const GeOp ge_op_Assign = {
    OP_HEAD(Assign, "gives a variable new contents", "variable", "value"),
    .variable_inputs = 1,
    .traits = GE_OP_STRUCTURAL | GE_OP_STATEFUL,
    .infer = infer_assign,
    .view = view_unchanged,
};

static void decompose_update(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *variable = ge_node_input(node, 0), *old = GE_APPLY(b, ReadVariable, variable);
  const GeOp *op = ge_node_op(node) == &ge_op_AssignAdd ? &ge_op_Add : &ge_op_Sub;
  results[0] = GE_APPLY(b, Assign, variable, emit_update(b, op, old, ge_node_input(node, 1)));
}

#define UPDATE_OP(op, about)                   \
  const GeOp ge_op_##op = {                    \
      OP_HEAD(op, about, "variable", "value"), \
      .variable_inputs = 1,                    \
      .traits = GE_OP_STATEFUL,                \
      .decompose = decompose_update,           \
  }

UPDATE_OP(AssignAdd, "adds to a variable");
UPDATE_OP(AssignSub, "subtracts from a variable");

#define QUEUE_ATTR REQUIRED_ATTR("queue", STRING, 0)

const char *ge_node_queue(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  bool has_queue = op == &ge_op_IteratorGetNext || op == &ge_op_Prefetch || op == &ge_op_Enqueue;
  return has_queue ? ge_node_attr(node, "queue")->s : NULL;
}

/* The pass that declares state gives the outputs the queue's types. */
static bool infer_get_next(GeNode *node, GError **error) {
  for (int i = 0; i < ge_node_output_count(node); i++) {
    if (ge_value_type(ge_node_output(node, i))->rank >= 0) continue;
    return ge_fail(error, GE_ERROR_TYPE, "the types of its queue are not known");
  }
  return true;
}

const GeOp ge_op_IteratorGetNext = {
    .name = "IteratorGetNext",
    .summary = "the tensors of a queue's next batch",
    .inputs = GE_NAMES("prefetched"),
    .optional_inputs = 1,
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA(QUEUE_ATTR, {{"symbols", GE_ATTR_SIZES}}),
    .traits = GE_OP_STRUCTURAL | GE_OP_STATEFUL | GE_OP_MANY_OUTPUTS,
    .infer = infer_get_next,
};

const GeOp ge_op_Prefetch = {
    .name = "Prefetch",
    .summary = "waits for a batch, and reserves it for an IteratorGetNext",
    .outputs = GE_NAMES("token"),
    .attrs = GE_SCHEMA(QUEUE_ATTR),
    .traits = GE_OP_STRUCTURAL | GE_OP_STATEFUL,
    .infer = infer_flag,
};

const GeOp ge_op_Enqueue = {
    .name = "Enqueue",
    .summary = "pushes its inputs to a queue, as one batch",
    .attrs = GE_SCHEMA(QUEUE_ATTR),
    .traits = GE_OP_STRUCTURAL | GE_OP_STATEFUL | GE_OP_MANY_INPUTS,
    .infer = infer_no_outputs,
};
