/* If and While, and the ops that the last passes lower them to. */
#include "family.h"

static bool check_single(GeNode *node, const GeValue *value, const char *what, bool logical,
                         GError **error) {
  const GeType *type = ge_value_type(value);
  GeDtypeClass class = ge_dtype_class(type->dtype);
  if (logical ? class != GE_LOGICAL : type->dtype != GE_INT64 && type->dtype != GE_INT32) {
    return ge_fail(error, GE_ERROR_TYPE, "its %s '%s' is %s; expected %s", what,
                   ge_value_name(value), ge_dtype_name(type->dtype),
                   logical ? "bool" : "int32 or int64");
  }
  return ge_node_require(
      node, ge_size_product(ge_node_sizes(node), type->dims, type->rank), GE_EQUAL, 1,
      logical ? "the element count of a condition and 1" : "the element count of the trips and 1",
      error);
}

static bool check_inferred(const GeNode *results, GError **error) {
  for (int i = 0; results && i < ge_node_input_count(results); i++) {
    if (ge_node_input_type(results, i)->rank < 0) {
      return ge_fail(error, GE_ERROR_GRAPH, "its blocks are not inferred");
    }
  }
  return true;
}

static bool check_alike(const GeNode *node, int index, const GeType *a, const GeType *b,
                        GError **error) {
  if (a->dtype == b->dtype && a->rank == b->rank) return true;
  g_autofree char *first = ge_type_to_text(a, ge_node_sizes(node));
  g_autofree char *second = ge_type_to_text(b, ge_node_sizes(node));
  return ge_fail(error, a->dtype == b->dtype ? GE_ERROR_UNSUPPORTED : GE_ERROR_TYPE,
                 "output %d would be %s or %s; only its sizes may differ", index, first, second);
}

/* A size that is late inside a block means nothing outside it, which needs a symbol of its own. */
static void renew_late_sizes(GeNode *node, GeType *type) {
  for (int axis = 0; axis < type->rank; axis++) {
    if (!ge_size_is_late(ge_node_sizes(node), type->dims[axis])) continue;
    type->dims[axis] = ge_size_late_symbol(ge_node_sizes(node), NULL);
  }
}

static bool check_branch(const GeNode *node, const char *name, GError **error) {
  const GeBlock *block = ge_node_block(node, name);
  const GeNode *results = ge_block_net_output(block);
  bool fails = false;
  GE_FOR_EACH_NODE(inner, block) {
    fails |= ge_node_op(inner) == &ge_op_Fail;
    if (ge_node_op(inner) == &ge_op_Data) {
      return ge_fail(error, GE_ERROR_GRAPH, "its %s has a parameter", name);
    }
  }
  int count = results ? ge_node_input_count(results) : 0;
  if (count < ge_node_output_count(node) && (results || !fails)) {
    return ge_fail(error, GE_ERROR_GRAPH, "its %s has %d results; expected %d", name, count,
                   ge_node_output_count(node));
  }
  return check_inferred(results, error);
}

/* Sizes that are computed may be invalid while their branch is not taken, so they become 0. */
static bool fill_dead_result(const GeNode *results, int index, const GeType *like, GError **error) {
  GeNode *dead = ge_value_node(ge_node_input(results, index));
  if (!ge_node_info(dead, GE_INFO_DEAD)) return true;
  GeSize dims[GE_MAX_RANK];
  for (int axis = 0; axis < like->rank; axis++) {
    GeSize size = like->dims[axis];
    bool is_plain =
        ge_size_is_constant(size) || ge_size_expr(ge_node_sizes(dead), size).kind == GE_SIZE_SYMBOL;
    dims[axis] = is_plain ? size : 0;
  }
  g_autoptr(GeBuilder) b = ge_builder_new(dead);
  GeValue *zeros = GE_EMIT(b, Expand, GE_INPUTS(ge_emit_scalar(b, like->dtype, 0)),
                           ge_attr_sizes("shape", dims, like->rank));
  ge_value_set_type(ge_node_output(dead, 0), ge_value_type(zeros));
  return ge_builder_commit(b, &zeros, error);
}

static bool infer_if(GeNode *node, GError **error) {
  const GeNode *then = ge_block_net_output(ge_node_block(node, "then_branch"));
  const GeNode *otherwise = ge_block_net_output(ge_node_block(node, "else_branch"));
  ge_node_grow_outputs(node, MAX(then ? ge_node_input_count(then) : 0,
                                 otherwise ? ge_node_input_count(otherwise) : 0));
  if (!check_single(node, ge_node_input(node, 0), "condition", true, error) ||
      !check_branch(node, "then_branch", error) || !check_branch(node, "else_branch", error)) {
    return false;
  }
  for (int i = 0; i < ge_node_output_count(node); i++) {
    if (!then && !otherwise) return ge_fail(error, GE_ERROR_TYPE, "both of its branches fail");
    if (then && otherwise &&
        (!fill_dead_result(then, i, ge_node_input_type(otherwise, i), error) ||
         !fill_dead_result(otherwise, i, ge_node_input_type(then, i), error))) {
      return false;
    }
    GeType type = *ge_node_input_type(then ? then : otherwise, i);
    const GeType *other = then && otherwise ? ge_node_input_type(otherwise, i) : NULL;
    if (other && !check_alike(node, i, &type, other, error)) return false;
    if (!other) renew_late_sizes(node, &type);
    for (int axis = 0; other && axis < type.rank; axis++) {
      if (type.dims[axis] != other->dims[axis]) {
        type.dims[axis] = ge_size_late_symbol(ge_node_sizes(node), NULL);
      }
    }
    ge_value_set_type(ge_node_output(node, i), &type);
  }
  return true;
}

const GeOp ge_op_If = {
    .name = "If",
    .summary = "the results of one of two blocks",
    .inputs = GE_NAMES("condition"),
    .blocks = GE_NAMES("then_branch", "else_branch"),
    .traits = GE_OP_STRUCTURAL | GE_OP_MANY_OUTPUTS,
    .infer = infer_if,
};

bool ge_value_is_true(const GeValue *value) {
  const GeSize *contents = ge_value_contents(value);
  return contents && ge_type_count(ge_value_type(value)) == 1 && contents[0] == 1;
}

/* It is known beforehand if nothing but the count can end the loop. */
static GeSize count_trips(GeNode *node, const GeNode *results) {
  const GeValue *trips = ge_node_input(node, GE_WHILE_TRIPS),
                *go = ge_node_input(node, GE_WHILE_GO);
  if (trips && ge_value_contents(trips) && (!go || ge_value_is_true(go)) &&
      ge_value_is_true(ge_node_input(results, 0)) &&
      !ge_size_is_late(ge_node_sizes(node), ge_value_contents(trips)[0])) {
    return ge_size_max(ge_node_sizes(node), ge_value_contents(trips)[0], 0);
  }
  return ge_size_late_symbol(ge_node_sizes(node), NULL);
}

static bool infer_while(GeNode *node, GError **error) {
  const GeBlock *body = ge_node_block(node, "body");
  const GeNode *results = ge_block_net_output(body);
  const GeValue *trips = ge_node_input(node, GE_WHILE_TRIPS),
                *go = ge_node_input(node, GE_WHILE_GO);
  g_autoptr(GPtrArray) parameters = ge_block_parameters(body);
  int carried = ge_node_input_count(node) - GE_WHILE_CARRIED;
  int outputs = results ? ge_node_input_count(results) - 1 : -1;
  if ((int)parameters->len != 1 + carried) {
    return ge_fail(error, GE_ERROR_GRAPH,
                   "its body has %u parameters; expected the trip and %d carried values",
                   parameters->len, carried);
  }
  if (outputs < MAX(carried, ge_node_output_count(node))) {
    return ge_fail(error, GE_ERROR_GRAPH,
                   "its body has %d results; expected a condition and %d more", outputs + 1,
                   MAX(carried, ge_node_output_count(node)));
  }
  if (!check_inferred(results, error) ||
      (trips && !check_single(node, trips, "trip count", false, error)) ||
      (go && !check_single(node, go, "condition", true, error)) ||
      !check_single((GeNode *)results, ge_node_input(results, 0), "condition", true, error)) {
    return false;
  }
  ge_node_grow_outputs(node, outputs);
  GeSize length = count_trips(node, results);
  for (int i = 0; i < outputs; i++) {
    GeType type = *ge_node_input_type(results, 1 + i);
    if (i < carried) {
      const GeType *first = ge_node_input_type(node, GE_WHILE_CARRIED + i);
      const GeType *every = ge_value_type(ge_node_output(parameters->pdata[1 + i], 0));
      if (!check_alike(node, i, first, &type, error)) return false;
      for (int axis = 0; axis < type.rank; axis++) {
        if (every->dims[axis] != first->dims[axis]) {
          type.dims[axis] = ge_size_late_symbol(ge_node_sizes(node), NULL);
        }
      }
    } else if (type.rank == GE_MAX_RANK) {
      return ge_fail(error, GE_ERROR_LIMIT, "output %d would have a rank over %d", i, GE_MAX_RANK);
    } else {
      renew_late_sizes(node, &type);
      for (int axis = type.rank++; axis > 0; axis--) type.dims[axis] = type.dims[axis - 1];
      type.dims[0] = length;
    }
    ge_value_set_type(ge_node_output(node, i), &type);
  }
  return true;
}

const GeOp ge_op_While = {
    .name = "While",
    .summary = "a block, run up to `trips` times while `go` holds",
    .inputs = GE_NAMES("trips", "go"),
    .optional_inputs = 2,
    .blocks = GE_NAMES("body"),
    .traits = GE_OP_STRUCTURAL | GE_OP_MANY_INPUTS | GE_OP_MANY_OUTPUTS,
    .infer = infer_while,
};

#define EFFECT(op, about) .name = #op, .summary = about, .traits = GE_OP_STRUCTURAL | GE_OP_STATEFUL

const GeOp ge_op_Fail = {
    EFFECT(Fail, "fails the run with a message"),
    .attrs = GE_SCHEMA({{"message", GE_ATTR_STRING, .s = "it was reached"}}),
    .infer = infer_no_outputs,
};

static bool infer_stream_switch(GeNode *node, GError **error) {
  for (int port = 0; port < 2; port++) {
    const GeType *type = ge_node_input(node, port) ? ge_node_input_type(node, port) : NULL;
    if (!type) continue;
    if (ge_dtype_class(type->dtype) == GE_REAL) {
      return ge_fail(error, GE_ERROR_TYPE, "it compares integers or bools");
    }
    if (!ge_node_require(node, ge_size_product(ge_node_sizes(node), type->dims, type->rank),
                         GE_EQUAL, 1, "the element count of an operand and 1", error)) {
      return false;
    }
  }
  return true;
}

const GeOp ge_op_StreamSwitch = {
    EFFECT(StreamSwitch, "if a compares so with b, or with 0, starts a stream and leaves its own"),
    .inputs = GE_NAMES("a", "b"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(CHOICE_ATTR("condition", "not_equal", "equal", "less", "less_or_equal",
                                   "greater", "greater_or_equal"),
                       {{"activates", GE_ATTR_STRING}, .required = true}),
    .infer = infer_stream_switch,
};

const GeOp ge_op_StreamActive = {
    EFFECT(StreamActive, "starts streams from the top"),
    .attrs = GE_SCHEMA({{"activates", GE_ATTR_STRINGS}}, BOOL_ATTR("loop", false)),
    .infer = infer_no_outputs,
};

const GeOp ge_op_Send = {
    EFFECT(Send, "lets one Recv of its event go on"),
    .attrs = GE_SCHEMA(REQUIRED_ATTR("event", INT, 0)),
    .infer = infer_no_outputs,
};

const GeOp ge_op_Recv = {
    EFFECT(Recv, "waits for a Send of its event"),
    .attrs = GE_SCHEMA(REQUIRED_ATTR("event", INT, 0)),
    .infer = infer_no_outputs,
};

bool ge_op_steers_streams(const GeOp *op) {
  return op == &ge_op_StreamSwitch || op == &ge_op_StreamActive || op == &ge_op_Send ||
         op == &ge_op_Recv;
}

int ge_node_activated_streams(const GeNode *node, const char *const **labels) {
  bool one = ge_node_op(node) == &ge_op_StreamSwitch;
  if (!one && ge_node_op(node) != &ge_op_StreamActive) return 0;
  const GeAttr *attr = ge_node_attr(node, "activates");
  *labels = one ? &attr->s : attr->strings;
  return one ? 1 : attr->count;
}

/* The rest are made by passes that know their types, after inference. */

static bool refuse_inference(G_GNUC_UNUSED GeNode *node, GError **error) {
  return ge_fail(error, GE_ERROR_GRAPH, "only the last passes may make this op");
}

#define LOWERED(op, about) .name = #op, .summary = about, .infer = refuse_inference
#define LOWERED_TRAITS (GE_OP_STRUCTURAL | GE_OP_STATEFUL)

const GeOp ge_op_Buffer = {
    LOWERED(Buffer, "memory that Carry, Append or Count writes, binding its own late symbols"),
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA({{"symbols", GE_ATTR_SIZES}}),
    .traits = LOWERED_TRAITS,
};

const GeOp ge_op_Carry = {
    LOWERED(Carry, "copies a value into a Buffer"),
    .inputs = GE_NAMES("buffer", "value"),
    .traits = LOWERED_TRAITS,
};

const GeOp ge_op_Append = {
    LOWERED(Append, "copies a value into a row of a Buffer"),
    .inputs = GE_NAMES("buffer", "value", "row"),
    .traits = LOWERED_TRAITS,
};

const GeOp ge_op_Count = {
    LOWERED(Count, "adds 1 to a Buffer of one element, or gives it the value `set`"),
    .inputs = GE_NAMES("buffer"),
    .attrs = GE_SCHEMA(INT_ATTR("set", 0)),
    .traits = LOWERED_TRAITS,
};

const GeOp ge_op_ReadShape = {
    LOWERED(ReadShape, "a Buffer as it now is, with late symbols bound to its sizes"),
    .inputs = GE_NAMES("buffer"),
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA({{"symbols", GE_ATTR_SIZES}}),
    .traits = LOWERED_TRAITS,
    .view = view_unchanged,
};

const GeOp ge_op_Guard = {
    LOWERED(Guard,
            "fails if the sizes do not suit the block that the next `nodes` nodes came from"),
    .blocks = GE_NAMES("requirements"),
    .attrs = GE_SCHEMA(INT_ATTR("nodes", 0)),
    .traits = LOWERED_TRAITS,
};
