/* MatMul, and the ops that are built round it. */
#include "family.h"

#define TRANSPOSE_ATTRS BOOL_ATTR("transpose_a", false), BOOL_ATTR("transpose_b", false)

/* The type of an operand after its flag has swapped the last two axes. A vector has none to swap.
 */
static GeType oriented_operand(const GeNode *node, int port, const char *flag) {
  const GeType *given = ge_node_input_type(node, port);
  GeType type = *given;
  if (type.rank >= 2 && int_attr(node, flag)) {
    type.dims[type.rank - 2] = given->dims[type.rank - 1];
    type.dims[type.rank - 1] = given->dims[type.rank - 2];
  }
  return type;
}

static GeType batch_type(GeType operand) {
  operand.rank = MAX(operand.rank - 2, 0);
  return operand;
}

static bool product_type(GeNode *node, GeType a, GeType b, GeType *type, GError **error) {
  GeType b_batch = batch_type(b);
  *type = batch_type(a);
  if (!ge_node_require(node, a.dims[a.rank - 1], GE_EQUAL, b.dims[b_batch.rank], "the inner sizes",
                       error) ||
      !ge_node_broadcast(node, type, &b_batch, error)) {
    return false;
  }
  if (a.rank >= 2) type->dims[type->rank++] = a.dims[a.rank - 2];
  if (b.rank >= 2) type->dims[type->rank++] = b.dims[b.rank - 1];
  return true;
}

static bool infer_matmul(GeNode *node, GError **error) {
  GeType type;
  return check_input_dtype(node, 0, NUMBERS, error) && check_same_dtypes(node, 0, error) &&
         check_input_rank(node, 0, 1, GE_MAX_RANK, error) &&
         check_input_rank(node, 1, 1, GE_MAX_RANK, error) &&
         product_type(node, oriented_operand(node, 0, "transpose_a"),
                      oriented_operand(node, 1, "transpose_b"), &type, error) &&
         set_result_type(node, &type);
}

const GeOp ge_op_MatMul = {
    OP_HEAD(MatMul, "the matrix product, as in NumPy", "a", "b"),
    .attrs = GE_SCHEMA(TRANSPOSE_ATTRS),
    .infer = infer_matmul,
};

static GeValue *emit_scaled(GeBuilder *b, GeValue *value, double factor) {
  return factor == 1 ? value : GE_APPLY(b, Mul, value, emit_number(b, value, factor));
}

static void decompose_gemm(const GeNode *node, GeBuilder *b, GeValue **results) {
  GError **error = ge_builder_error(b);
  if (!check_input_rank(node, 0, 1, GE_MAX_RANK, error) ||
      !check_input_rank(node, 1, 2, 2, error) || !check_same_dtypes(node, 0, error)) {
    return;
  }
  /* Only flags that are on are set, which leaves rules less to handle. */
  GeAttr flags[3] = {{0}};
  int flag_count = 0;
  if (int_attr(node, "transA")) flags[flag_count++] = ge_attr_bool("transpose_a", true);
  if (int_attr(node, "transB")) flags[flag_count++] = ge_attr_bool("transpose_b", true);
  GeValue *product = ge_emit(b, &ge_op_MatMul, NULL,
                             GE_INPUTS(ge_node_input(node, 0), ge_node_input(node, 1)), flags);
  results[0] = emit_scaled(b, product, float_attr(node, "alpha"));
  GeValue *c = ge_node_input(node, 2);
  double beta = float_attr(node, "beta");
  if (c && beta != 0 &&
      require_input_broadcasts(node, 2, ge_value_type(product), ge_builder_error(b))) {
    results[0] = emit_update(b, &ge_op_Add, results[0], emit_scaled(b, c, beta));
  }
}

const GeOp ge_op_Gemm = {
    OP_HEAD(Gemm, "alpha a b + beta c, where b is a matrix", "a", "b", "c"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(FLOAT_ATTR("alpha", 1), FLOAT_ATTR("beta", 1), BOOL_ATTR("transA", false),
                       BOOL_ATTR("transB", false)),
    .decompose = decompose_gemm,
};

static bool infer_dense(GeNode *node, GError **error) {
  return infer_matmul(node, error) && check_activation(node, error) &&
         require_input_broadcasts(node, 2, result_type(node), error) &&
         require_input_broadcasts(node, 3, result_type(node), error);
}

static void decompose_dense(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *y = ge_emit(b, &ge_op_MatMul, node,
                       GE_INPUTS(ge_node_input(node, 0), ge_node_input(node, 1)), NULL);
  y = emit_update(b, &ge_op_Add, y, ge_node_input(node, 2));
  y = emit_update(b, &ge_op_Add, y, ge_node_input(node, 3));
  results[0] = emit_activation(b, node, y);
}

const GeOp ge_op_Dense = {
    OP_HEAD(Dense, "act(x w + bias + residual)", "x", "w", "bias", "residual"),
    .optional_inputs = 2,
    .attrs = GE_SCHEMA(TRANSPOSE_ATTRS, ACTIVATION_ATTRS),
    .infer = infer_dense,
    .decompose = decompose_dense,
};

static bool infer_attention(GeNode *node, GError **error) {
  for (int port = 0; port < 3; port++) {
    if (!check_input_rank(node, port, 2, GE_MAX_RANK, error)) return false;
  }
  GeType scores, type;
  return check_input_dtype(node, 0, REALS, error) && check_same_dtypes(node, 0, error) &&
         product_type(node, *ge_node_input_type(node, 0), *ge_node_input_type(node, 1), &scores,
                      error) &&
         require_input_broadcasts(node, 3, &scores, error) &&
         product_type(node, scores, *ge_node_input_type(node, 2), &type, error) &&
         set_result_type(node, &type);
}

static void decompose_attention(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *scores = GE_APPLY(b, MatMul, ge_node_input(node, 0), ge_node_input(node, 1));
  scores = emit_scaled(b, scores, float_attr(node, "scale"));
  scores = emit_update(b, &ge_op_Add, scores, ge_node_input(node, 3));
  results[0] = GE_APPLY(b, MatMul, GE_APPLY(b, Softmax, scores), ge_node_input(node, 2));
}

const GeOp ge_op_FusedAttention = {
    OP_HEAD(FusedAttention, "Softmax(q kt scale + mask) v", "q", "kt", "v", "mask"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(FLOAT_ATTR("scale", 1)),
    .infer = infer_attention,
    .decompose = decompose_attention,
};
