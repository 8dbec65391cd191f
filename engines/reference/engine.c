#include "kernels.h"
#include "reference.h"

static const struct {
  const GeOp *op;
  const GeKernel *kernel;
} kernel_table[] = {
    {&ge_op_Copy, &reference_copy},         {&ge_op_Pack, &reference_copy},
    {&ge_op_Shape, &reference_shape},       {&ge_op_Iota, &reference_iota},
    {&ge_op_Concat, &reference_concat},     {&ge_op_Gather, &reference_gather},
    {&ge_op_Pad, &reference_pad},           {&ge_op_ReduceSum, &reference_reduce},
    {&ge_op_ReduceMean, &reference_reduce}, {&ge_op_ReduceProd, &reference_reduce},
    {&ge_op_ReduceMax, &reference_reduce},  {&ge_op_ReduceMin, &reference_reduce},
    {&ge_op_ArgMax, &reference_arg},        {&ge_op_ArgMin, &reference_arg},
    {&ge_op_MatMul, &reference_matmul},     {&ge_op_Conv, &reference_conv},
    {&ge_op_MaxPool, &reference_pool},      {&ge_op_AveragePool, &reference_pool},
    {&ge_op_Random, &reference_random},
};

static const GeKernel *find_kernel(const GeOp *op) {
  if (op->kernel) return op->kernel;
  if (op->function != GE_FUNCTION_NONE) return &reference_elementwise;
  for (size_t i = 0; i < G_N_ELEMENTS(kernel_table); i++) {
    if (kernel_table[i].op == op) return kernel_table[i].kernel;
  }
  return NULL;
}

static const char *refuse(G_GNUC_UNUSED void *state, const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  if (op->decompose && !op->kernel) return "it runs only primitives";
  return find_kernel(op) ? NULL : "it has no kernel for this op";
}

static void lay_out(G_GNUC_UNUSED void *state, const GeNode *node, GePortLayout *inputs,
                    GePortLayout *outputs) {
  if (ge_node_op(node)->kernel) return;
  for (int port = 0; port < ge_node_input_count(node); port++) {
    inputs[port].demand = GE_DEMAND_NOTHING;
  }
  outputs[0].demand = GE_DEMAND_NOTHING;
}

static bool compile(void *state, const GeNode *const *nodes, int count, GeKernel *kernels,
                    GError **error) {
  for (int i = 0; i < count; i++) {
    const char *reason = refuse(state, nodes[i]);
    if (reason) {
      ge_fail(error, GE_ERROR_UNSUPPORTED, "the reference engine cannot run it: %s", reason);
      return ge_node_blame(nodes[i], error);
    }
    kernels[i] = *find_kernel(ge_node_op(nodes[i]));
    kernels[i].reads_unaligned |= !ge_node_op(nodes[i])->kernel;
    kernels[i].free_data = NULL; /* an op's kernel keeps its data */
    if (ge_node_op(nodes[i]) == &ge_op_Random) random_start_sequence(nodes[i], &kernels[i]);
  }
  return true;
}

const GeEngine ge_engine_reference = {
    .version = GE_ENGINE_VERSION,
    .name = "reference",
    .summary = "plain scalar C that runs every primitive in every type",
    .refuse = refuse,
    .lay_out = lay_out,
    .compile = compile,
};
