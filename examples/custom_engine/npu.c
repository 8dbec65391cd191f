/* What the device claims, how it wants its operands, and which kernel runs each node. */
#include "npu.h"

#include "kernels.h"

static NpuKernel *kernel_for(const GeNode *node) {
  static const struct {
    const GeOp *op;
    NpuKernel *kernel;
  } table[] = {
      {&ge_op_Copy, npu_copy},    {&ge_op_Add, npu_add},         {&ge_op_Sub, npu_subtract},
      {&ge_op_Mul, npu_multiply}, {&ge_op_ReduceMean, npu_mean}, {&ge_op_MatMul, npu_matmul},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
    if (table[i].op == ge_node_op(node)) return table[i].kernel;
  }
  return NULL;
}

/* A refused node goes to the next engine. If all refuse, it is decomposed and its parts come back:
 * that is how the device runs an optimiser's step without a kernel for it. */
static const char *refuse(G_GNUC_UNUSED void *state, const GeNode *node) {
  NpuKernel *kernel = kernel_for(node);
  if (!kernel) return "it has no kernel for this op";
  for (int port = 0; port < ge_node_input_count(node); port++) {
    if (!ge_node_input(node, port)) continue;
    const GeType *type = ge_node_input_type(node, port);
    if (type->dtype != GE_FLOAT32) return "it computes only in float32";
    if (type->rank > 2) return "it takes at most two axes";
    if (kernel == npu_matmul && type->rank < 2) return "it multiplies only matrices";
  }
  if (kernel == npu_mean && ge_type_count(ge_value_type(ge_node_output(node, 0))) != 1) {
    return "it averages only whole tensors";
  }
  return NULL;
}

/* The kernels follow strides, so a transposed or sliced input needs no copy. */
static void lay_out(G_GNUC_UNUSED void *state, const GeNode *node, GePortLayout *inputs,
                    GePortLayout *outputs) {
  for (int port = 0; port < ge_node_input_count(node); port++) {
    inputs[port].demand = GE_DEMAND_NOTHING;
    inputs[port].overwritable = ge_node_op(node)->function != GE_FUNCTION_NONE;
  }
  outputs[0].demand = GE_DEMAND_NOTHING;
}

static bool compile(G_GNUC_UNUSED void *state, const GeNode *const *nodes, int count,
                    GeKernel *kernels, G_GNUC_UNUSED GError **error) {
  for (int i = 0; i < count; i++) kernels[i].run = kernel_for(nodes[i]);
  return true;
}

/* With a driver, `.open` would start the device and `.memory` would allocate and copy on it. The
 * test fakes that part. */
const GeEngine npu_engine = {
    .version = GE_ENGINE_VERSION,
    .name = "npu",
    .summary = "float32 matrices on an imaginary accelerator",
    .refuse = refuse,
    .lay_out = lay_out,
    .compile = compile,
};
