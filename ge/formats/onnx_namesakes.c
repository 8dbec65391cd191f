/* Which of an environment's ops an ONNX node may name. */
#include "formats/onnx.h"
#include "runtime/env.h"

/* The built-in ops that are ONNX's of the same name. Any other is out of a file's reach, even where
 * ONNX has its name, as with Pack. */
/* clang-format off */
static const char *const namesakes[] = {
    "Abs", "Add", "And", "ArgMax", "ArgMin", "AveragePool", "CastLike", "Ceil", "Clip", "Concat",
    "ConstantOfShape", "Conv", "Cos", "Div", "Elu", "Equal", "Erf", "Exp", "Expand", "Flatten",
    "Floor", "Gather", "Gemm", "GlobalAveragePool", "GlobalMaxPool", "Greater", "GreaterOrEqual",
    "GroupNormalization", "HardSigmoid", "HardSwish", "Identity", "If", "InstanceNormalization",
    "IsNaN", "LayerNormalization", "LeakyRelu", "Less", "LessOrEqual", "Log", "MatMul", "MaxPool",
    "Mod", "Mul", "Neg", "Not", "Or", "PRelu", "Pad", "Pow", "Range", "Reciprocal", "ReduceMax",
    "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum", "Relu", "Reshape", "Round", "Shape",
    "Sigmoid", "Sign", "Sin", "Size", "Slice", "Softplus", "Split", "Sqrt", "Squeeze", "Sub", "Sum",
    "Tanh", "Tile", "Transpose", "Unsqueeze", "Where", "Xor", NULL,
};
/* clang-format on */

const GeOp *ge_onnx_find_op(const GeEnv *env, const char *name) {
  const GeOp *op = ge_env_find_op(env, name);
  return g_strv_contains(namesakes, name) || !op_is_built_in(op) ? op : NULL;
}
