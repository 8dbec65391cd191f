#include "cpu.h"

#include "conv.h"
#include "fusions.h"

static const struct {
  const GeOp *op;
  const Family *family;
} families[] = {
    {&ge_op_AveragePool, &window_family},
    {&ge_op_Chain, &chain_family},
    {&ge_op_Concat, &concat_family},
    {&ge_op_Conv, &conv_family},
    {&ge_op_Copy, &copy_family},
    {&ge_op_Dense, &matmul_family},
    {&ge_op_FusedAttention, &attention_family},
    {&ge_op_FusedConv, &conv_family},
    {&ge_op_Gather, &gather_family},
    {&ge_op_LayerNormalization, &layer_norm_family},
    {&ge_op_MatMul, &matmul_family},
    {&ge_op_MaxPool, &window_family},
    {&ge_op_Pack, &pack_family},
    {&ge_op_Pad, &pad_family},
    {&ge_op_ReduceMax, &reduce_family},
    {&ge_op_ReduceMean, &reduce_family},
    {&ge_op_ReduceMin, &reduce_family},
    {&ge_op_ReduceSum, &reduce_family},
    {&ge_op_Softmax, &softmax_family},
};

static const Family *family_of(const GeNode *node) {
  if (ge_node_op(node)->function) return &chain_family;
  for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
    if (families[i].op == ge_node_op(node)) return families[i].family;
  }
  return NULL;
}

/* For a node that its family has claimed. */
static const Family *best_family(const Routines *routines, const GeNode *node) {
  const Family *family = family_of(node);
  if (family != &conv_family) return family;
  return is_depthwise(node)               ? &window_family
         : suits_winograd(routines, node) ? &winograd_family
                                          : family;
}

static bool open_cpu(G_GNUC_UNUSED const GeEngine *engine, const GeOptions *options, void **state,
                     GError **error) {
  const Routines *usable[] = {
#if defined(__x86_64__)
    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw")
        ? &routines_avx512
        : NULL,
    __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &routines_avx2 : NULL,
#endif
    &routines_baseline
  };
  const char *level = ge_options_get(options, "cpu_level");
  for (size_t i = 0; i < G_N_ELEMENTS(usable); i++) {
    *state = (void *)usable[i];
    if (usable[i] && (g_str_equal(level, "auto") || g_str_equal(level, usable[i]->name))) {
      return true;
    }
  }
  return ge_fail(error, GE_ERROR_UNSUPPORTED, "this processor does not have %s", level);
}

static const char *refuse(G_GNUC_UNUSED void *state, const GeNode *node) {
  const Family *family = family_of(node);
  if (!family) return "it has no kernel for the op";
  return family->refuse ? family->refuse(node) : NULL;
}

static void lay_out(void *state, const GeNode *node, GePortLayout *inputs, GePortLayout *outputs) {
  const Family *family = best_family(state, node);
  if (family->lay_out) family->lay_out(state, node, inputs, outputs);
}

static bool compile(void *state, const GeNode *const *nodes, int count, GeKernel *kernels,
                    G_GNUC_UNUSED GError **error) {
  for (int i = 0; i < count; i++) {
    kernels[i] = best_family(state, nodes[i])->compile(state, nodes[i]);
  }
  return true;
}

const GeEngine ge_engine_cpu = {
    .version = GE_ENGINE_VERSION,
    .name = "cpu",
    .summary = "Tuned float32 kernels on vector instructions and threads",
    .options = (const GeOptionSpec[]){{"cpu_level", "The instruction set of the cpu engine", "auto",
                                       GE_NAMES("auto", "avx512", "avx2", "baseline")},
                                      {NULL}},
    .fusions = (const GePass *const[]){&epilogue_fusion, &chain_fusion, NULL},
    .open = open_cpu,
    .refuse = refuse,
    .lay_out = lay_out,
    .compile = compile,
};
