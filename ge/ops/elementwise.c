/* An op for each row of GE_FUNCTIONS, and the activations of fused ops, which name those rows. */
#include <math.h>

#include "family.h"

static const struct {
  const GeOp *op;
  int input_count;
  GeSignature signature;
} functions[GE_FUNCTION_COUNT] = {
#define FUNCTION_ROW(name, inputs, signature, ...) \
  [GE_FUNCTION_##name] = {&ge_op_##name, inputs, GE_SIGNATURE_##signature},
    GE_FUNCTIONS(FUNCTION_ROW)};

const GeOp *ge_function_op(GeFunction function) {
  return functions[function].op;
}

static bool infer_dtype(const GeNode *node, GeDtype *dtype, GError **error) {
  *dtype = ge_node_input_type(node, 0)->dtype;
  switch (functions[ge_node_op(node)->function].signature) {
    case GE_SIGNATURE_REAL:
      return check_input_dtype(node, 0, REALS, error);
    case GE_SIGNATURE_NUMBER:
      return check_input_dtype(node, 0, NUMBERS, error) && check_same_dtypes(node, 0, error);
    case GE_SIGNATURE_POWER:
      return check_input_dtype(node, 0, NUMBERS, error) &&
             check_input_dtype(node, 1, NUMBERS, error);
    case GE_SIGNATURE_COMPARE:
      *dtype = GE_BOOL;
      return check_same_dtypes(node, 0, error);
    case GE_SIGNATURE_LOGIC:
      return check_input_dtype(node, 0, BOOLS, error) && check_same_dtypes(node, 0, error);
    case GE_SIGNATURE_SELECT:
      *dtype = ge_node_input_type(node, 1)->dtype;
      return check_input_dtype(node, 0, BOOLS, error) && check_same_dtypes(node, 1, error);
    case GE_SIGNATURE_CAST:
      *dtype = (GeDtype)int_attr(node, "to");
      break;
  }
  return true;
}

static bool infer_function(GeNode *node, GError **error) {
  GeType type = *ge_node_input_type(node, 0);
  if (!infer_dtype(node, &type.dtype, error)) return false;
  for (int port = 1; port < ge_node_input_count(node); port++) {
    if (!ge_node_broadcast(node, &type, ge_node_input_type(node, port), error)) return false;
  }
  set_result_type(node, &type);
  infer_function_contents(node);
  return true;
}

#define INPUTS_1 "x"
#define INPUTS_2 "a", "b"
#define INPUTS_3 "condition", "a", "b"

#define PARAMETERS(count, alpha, beta) PARAMETERS_##count(alpha, beta)
#define PARAMETERS_0(alpha, beta) NULL
#define PARAMETERS_1(alpha, beta) GE_SCHEMA(FLOAT_ATTR("alpha", alpha))
#define PARAMETERS_2(alpha, beta) GE_SCHEMA(FLOAT_ATTR("alpha", alpha), FLOAT_ATTR("beta", beta))

static const GeAttrSpec cast_schema[] = {REQUIRED_ATTR("to", DTYPE, 0), {.required = false}};

#define FUNCTION_OP(op, inputs, signature, commutes, parameters, ...)                          \
  const GeOp ge_op_##op = {                                                                    \
      OP_HEAD(op, #op " of each element", INPUTS_##inputs),                                    \
      .attrs =                                                                                 \
          GE_SIGNATURE_##signature == GE_SIGNATURE_CAST ? cast_schema : PARAMETERS parameters, \
      .traits = (commutes) ? GE_OP_COMMUTATIVE : 0,                                            \
      .function = GE_FUNCTION_##op,                                                            \
      .infer = infer_function,                                                                 \
  };
GE_FUNCTIONS(FUNCTION_OP)

/* GE_FUNCTION_NONE unless it is a function from one real to another. */
static GeFunction find_activation(const char *name) {
  for (GeFunction function = GE_FUNCTION_NONE + 1; function < GE_FUNCTION_COUNT; function++) {
    GeSignature signature = functions[function].signature;
    if (functions[function].input_count == 1 &&
        (signature == GE_SIGNATURE_REAL || signature == GE_SIGNATURE_NUMBER) &&
        g_ascii_strcasecmp(name, functions[function].op->name) == 0) {
      return function;
    }
  }
  return GE_FUNCTION_NONE;
}

static double parameter(const GeNode *node, const GeOp *function_op, const char *name) {
  for (const GeAttrSpec *spec = function_op->attrs; spec && spec->fallback.name; spec++) {
    if (g_str_equal(spec->fallback.name, name)) {
      return ge_node_has_attr(node, name) ? float_attr(node, name) : spec->fallback.f;
    }
  }
  return 0;
}

GeActivation ge_node_activation(const GeNode *node) {
  const GeAttr *act = ge_node_attr(node, "act");
  GeFunction function =
      act->kind == GE_ATTR_STRING ? find_activation(act->s) : ge_node_op(node)->function;
  if (function == GE_FUNCTION_NONE) return (GeActivation){GE_FUNCTION_NONE, 0, 0};
  const GeOp *op = ge_function_op(function);
  return (GeActivation){function, parameter(node, op, "alpha"), parameter(node, op, "beta")};
}

bool check_activation(const GeNode *node, GError **error) {
  const char *name = ge_node_attr(node, "act")->s;
  if (g_ascii_strcasecmp(name, "none") == 0) return true;
  if (find_activation(name) != GE_FUNCTION_NONE) return check_input_dtype(node, 0, REALS, error);
  return ge_fail(error, GE_ERROR_GRAPH,
                 "'act' is \"%s\"; expected \"none\" or an element-wise op of one real input",
                 name);
}

GeValue *emit_activation(GeBuilder *builder, const GeNode *node, GeValue *value) {
  GeFunction function = ge_node_activation(node).function;
  if (function == GE_FUNCTION_NONE) return value;
  return ge_emit(builder, ge_function_op(function), node, GE_INPUTS(value), NULL);
}
