/* The ops that give a graph its inputs, outputs and plumbing. */
#include "family.h"
#include "graph/unsupported.h"

bool ge_node_needs_engine(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  return !op->view && !(op->traits & GE_OP_STRUCTURAL);
}

bool ge_node_is_on_stream(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  const GeValue *result = ge_node_output(node, 0);
  return op != &ge_op_Data && op != &ge_op_Variable && !(result && ge_value_is_constant(result));
}

static bool check_rank(const GeAttr *shape, GError **error) {
  return shape->count <= GE_MAX_RANK ||
         ge_fail(error, GE_ERROR_LIMIT, "rank %d is more than %d", shape->count, GE_MAX_RANK);
}

static bool infer_data(GeNode *node, GError **error) {
  GeType type = ge_data_type(node);
  if (!check_rank(ge_node_attr(node, "shape"), error)) return false;
  if (type.rank < 0) return ge_fail(error, GE_ERROR_TYPE, "its rank is not known");
  for (int i = 0; i < type.rank; i++) {
    if (type.dims[i] == -1) type.dims[i] = ge_size_symbol(ge_node_sizes(node), NULL);
  }
  ge_node_set_attr(node, ge_attr_sizes("shape", type.dims, type.rank));
  ge_value_set_type(ge_node_output(node, 0), &type);
  return true;
}

const GeOp ge_op_Data = {
    .name = "Data",
    .summary = "an input of the graph, or a parameter of a block",
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA({{"dtype", GE_ATTR_DTYPE}}, {{"shape", GE_ATTR_SIZES}},
                       {{"default", GE_ATTR_TENSOR}}),
    .traits = GE_OP_STRUCTURAL,
    .infer = infer_data,
};

static bool infer_const(GeNode *node, G_GNUC_UNUSED GError **error) {
  GeValue *value = ge_node_output(node, 0);
  const GeTensor *tensor = ge_value_tensor(value);
  const GeType *type = ge_tensor_type(tensor);
  ge_value_set_type(value, type);
  if (ge_dtype_class(type->dtype) == GE_REAL || ge_tensor_count(tensor) > GE_MAX_CONTENTS) {
    return true;
  }
  GeSize contents[GE_MAX_CONTENTS] = {0};
  for (int i = 0; i < ge_tensor_count(tensor); i++) {
    contents[i] = ge_tensor_int(tensor, i);
    if (contents[i] != ge_size_of(contents[i])) return true;
  }
  ge_value_set_contents(value, contents);
  return true;
}

const GeOp ge_op_Const = {
    .name = "Const",
    .summary = "a constant tensor",
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA({{"value", GE_ATTR_TENSOR}, .required = true}),
    .traits = GE_OP_STRUCTURAL,
    .infer = infer_const,
};

bool infer_no_outputs(G_GNUC_UNUSED GeNode *node, G_GNUC_UNUSED GError **error) {
  return true;
}

const GeOp ge_op_NetOutput = {
    .name = "NetOutput",
    .summary = "the outputs of the graph, or the results of a block",
    .attrs = GE_SCHEMA({{"names", GE_ATTR_STRINGS}}),
    .traits = GE_OP_STRUCTURAL | GE_OP_MANY_INPUTS,
    .infer = infer_no_outputs,
};

const GeOp ge_op_NoOp = {
    .name = "NoOp",
    .summary = "a place for control edges to meet",
    .traits = GE_OP_STRUCTURAL,
    .infer = infer_no_outputs,
};

static bool infer_sizes(GeNode *node, GError **error) {
  const GeAttr *values = ge_node_attr(node, "values"), *shape = ge_node_attr(node, "shape");
  if (!check_rank(shape, error)) return false;
  GeType type = {(GeDtype)ge_node_attr(node, "dtype")->i, shape->count};
  for (int i = 0; i < type.rank; i++) type.dims[i] = ge_size_of(shape->ints[i]);
  if (ge_type_count(&type) != values->count) {
    return ge_fail(error, GE_ERROR_TYPE, "%d values do not fill its shape", values->count);
  }
  ge_value_set_type(ge_node_output(node, 0), &type);
  ge_value_set_contents(ge_node_output(node, 0), values->ints);
  return true;
}

const GeOp ge_op_Sizes = {
    .name = "Sizes",
    .summary = "a tensor of sizes; any inputs only place it after the late symbols that it uses",
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA({{"values", GE_ATTR_SIZES}, .required = true}, {{"shape", GE_ATTR_INTS}},
                       {{"dtype", GE_ATTR_DTYPE, .i = GE_INT64}}),
    .traits = GE_OP_STRUCTURAL | GE_OP_MANY_INPUTS,
    .infer = infer_sizes,
};

bool infer_like_input(GeNode *node, G_GNUC_UNUSED GError **error) {
  ge_value_set_type(ge_node_output(node, 0), ge_node_input_type(node, 0));
  return true;
}

static bool infer_read_sizes(GeNode *node, GError **error) {
  const GeType *type = ge_node_input_type(node, 0);
  int64_t count = ge_type_count(type);
  if ((type->dtype != GE_INT64 && type->dtype != GE_INT32) || count < 0 ||
      count > GE_MAX_CONTENTS) {
    return ge_fail(error, GE_ERROR_TYPE,
                   "sizes must be a fixed number, at most %d, of int32 or int64", GE_MAX_CONTENTS);
  }
  const GeAttr *known = ge_node_attr(node, "symbols");
  GeSize symbols[GE_MAX_CONTENTS] = {0};
  for (int i = 0; i < count; i++) {
    bool kept = i < known->count &&
                ge_size_expr(ge_node_sizes(node), known->ints[i]).kind == GE_SIZE_LATE_SYMBOL;
    symbols[i] = kept ? known->ints[i] : ge_size_late_symbol(ge_node_sizes(node), NULL);
  }
  ge_node_set_attr(node, ge_attr_sizes("symbols", symbols, (int)count));
  infer_like_input(node, error);
  ge_value_set_contents(ge_node_output(node, 0), symbols);
  return true;
}

bool view_unchanged(G_GNUC_UNUSED const GeNode *node, G_GNUC_UNUSED GeStorage *storage) {
  return true;
}

const GeOp ge_op_ReadSizes = {
    .name = "ReadSizes",
    .summary = "its input, with a late symbol bound to each element",
    .inputs = GE_NAMES("x"),
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA({{"symbols", GE_ATTR_SIZES}}),
    .traits = GE_OP_STRUCTURAL,
    .infer = infer_read_sizes,
    .view = view_unchanged,
};

const GeOp ge_op_Copy = {
    .name = "Copy",
    .summary = "its input, in a buffer of its own",
    .inputs = GE_NAMES("x"),
    .outputs = GE_NAMES("y"),
    .infer = infer_like_input,
};

const GeOp ge_op_Transfer = {
    OP_HEAD(Transfer, "its input, in another memory", "x"),
    .traits = GE_OP_STRUCTURAL,
    .infer = infer_like_input,
};

const GeOp ge_op_Pack = {
    .name = "Pack",
    .summary = "its input, in a form that only one engine reads",
    .inputs = GE_NAMES("x"),
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA({{"packing", GE_ATTR_INTS}}),
    .infer = infer_like_input,
};

/* The body's parameters take the types of the inputs. */
static bool infer_chain(GeNode *chain, GError **error) {
  const GeBlock *body = ge_node_block(chain, "body");
  int parameters = 0;
  GE_FOR_EACH_NODE(node, body) {
    const GeOp *op = ge_node_op(node);
    if (op->decompose || op->blocks || (op->traits & GE_OP_STATEFUL)) {
      return ge_fail(error, GE_ERROR_GRAPH, "its body cannot hold a %s", op->name);
    }
    if (op == &ge_op_Data && parameters++ < ge_node_input_count(chain)) {
      const GeType *type = ge_node_input_type(chain, parameters - 1);
      ge_node_set_attr(node, ge_attr_dtype("dtype", type->dtype));
      ge_node_set_attr(node, ge_attr_sizes("shape", type->dims, type->rank));
    }
    if (!ge_node_infer(node, error)) return false;
  }
  const GeNode *results = ge_block_net_output(body);
  if (parameters != ge_node_input_count(chain) || !results || ge_node_input_count(results) != 1) {
    return ge_fail(error, GE_ERROR_GRAPH, "its body needs a Data for each input, and one result");
  }
  ge_value_set_type(ge_node_output(chain, 0), ge_node_input_type(results, 0));
  return true;
}

/* Emits the body again, on the chain's own inputs. */
static void decompose_chain(const GeNode *chain, GeBuilder *builder, GeValue **results) {
  g_autoptr(GHashTable) outside = g_hash_table_new(NULL, NULL);
  int parameter = 0;
  GE_FOR_EACH_NODE(node, ge_node_block(chain, "body")) {
    const GeOp *op = ge_node_op(node);
    int count = ge_node_input_count(node);
    g_autofree GeValue **inputs = g_new0(GeValue *, count + 1);
    GeValue *value = NULL;
    for (int i = 0; i < count; i++) {
      inputs[i] = g_hash_table_lookup(outside, ge_node_input(node, i));
    }
    if (op == &ge_op_NetOutput) {
      results[0] = inputs[0];
    } else {
      value = op == &ge_op_Data ? ge_node_input(chain, parameter++)
                                : ge_emit(builder, op, node, inputs, count, NULL);
    }
    g_hash_table_insert(outside, ge_node_output(node, 0), value);
  }
}

const GeOp ge_op_Chain = {
    .name = "Chain",
    .summary = "element-wise ops, then perhaps a reduction, as one op",
    .outputs = GE_NAMES("y"),
    .blocks = GE_NAMES("body"),
    .traits = GE_OP_MANY_INPUTS | GE_OP_FUSED,
    .infer = infer_chain,
    .decompose = decompose_chain,
};

static bool infer_unsupported(GeNode *node, GError **error) {
  return graph_check_supported(ge_node_graph(node), error);
}

const GeOp ge_op_Unsupported = {
    .name = "Unsupported",
    .summary = "holds the place of `what` a model file has and we lack",
    .attrs = GE_SCHEMA(REQUIRED_ATTR("what", STRING, 0)),
    .traits = GE_OP_STRUCTURAL | GE_OP_MANY_INPUTS | GE_OP_MANY_OUTPUTS,
    .infer = infer_unsupported,
};
