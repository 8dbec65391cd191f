/* Random numbers. */
#include "tensorflow.h"

#define RANDOM_ATTRS                                                                              \
  DTYPE_ATTR("dtype", GE_FLOAT32), CHOICE_ATTR("distribution", "uniform", "normal", "truncated"), \
      INT_ATTR("seed", 0), INT_ATTR("seed2", 0)

static bool infer_random(GeNode *node, GError **error) {
  GeType type;
  if (!read_shape_attr(node, &type, error)) return false;
  type.dtype = (GeDtype)int_attr(node, "dtype");
  if (ge_dtype_class(type.dtype) != GE_REAL) {
    return ge_fail(error, GE_ERROR_TYPE, "'dtype' is %s; expected a floating-point type",
                   ge_dtype_name(type.dtype));
  }
  return set_result_type(node, &type);
}

const GeOp ge_op_Random = {
    .name = "Random",
    .summary = "the next numbers of the node's own seeded sequence",
    .outputs = GE_NAMES("y"),
    .attrs = GE_SCHEMA(REQUIRED_ATTR("shape", SIZES, 0), RANDOM_ATTRS),
    .traits = GE_OP_STATEFUL,
    .infer = infer_random,
};

/* With no seed, the node's name is one: nodes then differ, but a program repeats itself. */
static void decompose_tf_random(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *shape = emit_known_sizes(b, ge_node_input(node, 0));
  if (ge_builder_failed(b)) return;
  int64_t seed = int_attr(node, "seed");
  if (!seed && !int_attr(node, "seed2")) seed = g_str_hash(ge_node_name(node));
  int rank = (int)ge_type_count(ge_value_type(shape));
  results[0] = ge_emit(
      b, &ge_op_Random, node, NULL, 0,
      GE_ATTRS(ge_attr_sizes("shape", ge_value_contents(shape), rank), ge_attr_int("seed", seed)));
  order_after_sizes(b, results[0], shape);
}

/* It stands for RandomUniform, RandomStandardNormal and TruncatedNormal. */
const GeOp ge_op_TfRandom = {
    TF_HEAD(Random, "shape"),
    .attrs = GE_SCHEMA(RANDOM_ATTRS),
    .traits = GE_OP_STATEFUL,
    .decompose = decompose_tf_random,
};
