/* The built-in ops. Ports, attributes and meanings are ONNX's, unless a comment says otherwise.
 * In the comments, ? marks an optional input, and {name<-k} an attribute that input k may give. */
#pragma once

#include <ge/op.h>

GE_BEGIN_DECLS

/* clang-format off */
#define GE_OPS(X)                                                                                  \
  /* Structure */                                                                                  \
  X(Data)       /* {dtype, shape, default}: an input; a size of -1 may be anything */              \
  X(Const)      /* {value} */                                                                      \
  X(NetOutput)  /* (values...) {names} */                                                          \
  X(NoOp)       /* a place for control edges to meet */                                            \
  X(Sizes)      /* {values, shape, dtype}: a tensor that holds sizes, filled as they are bound */  \
  X(ReadSizes)  /* (x) {symbols}: x itself; binds a late symbol to each element */                 \
  X(Copy)       /* (x): x, in a buffer of its own */                                               \
  X(Pack)       /* (x) {packing}: x, in a form that only the engine that asked for it can read */  \
  X(Chain)      /* (x...), block "body": element-wise ops, then perhaps a reduction, as one op */  \
  /* Control flow; docs/control-flow.md has the details */                                         \
  X(If)         /* (condition), blocks "then_branch" and "else_branch" */                          \
  X(While)      /* (trips?, go?, carried...) to (carried..., scans...), block "body":              \
                 * (trip, carried...) to (go, carried..., scans...) */                             \
  X(Scan)       /* (states..., xs...), block "body" of (states..., slices...); as in ONNX 9 */     \
  X(Fail)       /* {message}: fails the run. A branch that holds one needs no NetOutput */         \
  /* State. An op that writes a variable gives that variable as its output. */                     \
  X(Variable)   /* {name, dtype, shape}: any input but a variable input reads it there and then */ \
  X(ReadVariable) X(IsInitialized) /* (variable) */                                                \
  X(Assign) X(AssignAdd) X(AssignSub) /* (variable, value) */                                      \
  /* Optimisers' steps, as in TensorFlow. Each writes `var` and the slots that follow it. */       \
  X(ApplyGradientDescent) /* (var, alpha, delta) */                                                \
  X(ApplyMomentum) /* (var, accum, lr, grad, momentum) {use_nesterov} */                           \
  X(ApplyAdagrad) /* (var, accum, lr, grad) */                                                     \
  X(ApplyRMSProp) /* (var, ms, mom, lr, rho, momentum, epsilon, grad) */                           \
  X(ApplyAdam)  /* (var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad)          \
                 * {use_nesterov} */                                                               \
  /* Queues */                                                                                     \
  X(IteratorGetNext) /* {queue}: the tensors of the next batch */                                  \
  X(Enqueue)    /* (values...) {queue} */                                                          \
  X(Prefetch)   /* {queue}: waits for a batch and reserves it */                                   \
  /* Streams */                                                                                    \
  X(StreamSwitch) /* (a, b?) {condition, activates}: if so, starts a stream and leaves its own */  \
  X(StreamActive) /* {activates, loop}: starts streams from the top */                             \
  X(Send) X(Recv) /* {event} */                                                                    \
  /* What blocks are lowered to */                                                                 \
  X(Buffer) X(Carry) X(Append) X(Count) X(ReadShape) X(Guard)                                      \
  X(Transfer)   /* (x): x, in another memory */                                                    \
  /* V1 control flow, with TensorFlow's meaning; docs/v1-control-flow.md has the details */        \
  X(Enter)      /* (x) {frame_name, is_constant, parallel_iterations} */                           \
  X(Merge)      /* (x...) to (y, value_index) */                                                   \
  X(Switch)     /* (x, pred) to (false, true) */                                                   \
  X(LoopCond) X(NextIteration) X(Exit) X(ControlTrigger)                                           \
  X(RefEnter) X(RefMerge) X(RefSwitch) X(RefNextIteration) X(RefExit)                              \
  /* Views */                                                                                      \
  X(Identity)                                                                                      \
  X(Reshape)    /* {shape<-1, allowzero} */                                                        \
  X(Transpose)  /* {perm} */                                                                       \
  X(Slice)      /* {starts<-1, ends<-2, axes<-3, steps<-4} */                                      \
  X(Expand)     /* {shape<-1} */                                                                   \
  /* Other primitives; the element-wise ones are in functions.h */                                 \
  X(Shape)      /* {start, end} */                                                                 \
  X(Iota)       /* {shape}: int64 0, 1, 2 and so on, row-major */                                  \
  X(Concat)     /* (x...) {axis} */                                                                \
  X(Gather)     /* (x, indices) {axis} */                                                          \
  X(Pad)        /* (x, pads?, value?, axes?) {pads<-1, axes<-3, mode} */                           \
  X(ReduceSum) X(ReduceMean) X(ReduceMax) X(ReduceMin) X(ReduceProd)                               \
                /* {axes<-1, keepdims, noop_with_empty_axes} */                                    \
  X(ArgMax) X(ArgMin) /* {axis, keepdims, select_last_index} */                                    \
  X(MatMul)     /* (a, b) {transpose_a, transpose_b}: NumPy's, on the last two axes as given */    \
  X(Conv)       /* (x, w, bias?) {kernel_shape, strides, dilations, pads, auto_pad, group} */      \
  X(MaxPool)    /* {kernel_shape, strides, dilations, pads, auto_pad, ceil_mode} */                \
  X(AveragePool) /* the same, and {count_include_pad} */                                           \
  /* Composites */                                                                                 \
  X(Flatten) X(Squeeze) X(Unsqueeze) X(Split) X(Tile) X(Size) X(ConstantOfShape) X(Range)          \
  X(Clip) X(Mod) X(Sum) X(CastLike) X(Gemm) X(GlobalAveragePool) X(GlobalMaxPool)                  \
  X(BatchNormalization) X(InstanceNormalization) X(GroupNormalization)                             \
  X(Softmax) X(LogSoftmax) /* {axis, flatten}: with flatten, over every axis from `axis` on */     \
  X(LayerNormalization)    /* (x, scale?, bias?) {axis, epsilon} */                                \
  X(MoveAxis)     /* {from, to} */                                                                 \
  X(CommonLength) /* (x...) {axes}: the size that input k has on axes[k], the same for all */      \
  /* Fused: y = act(product + bias + residual). `act` is "none" or the name of an element-wise op  \
   * of one real input, in any case; `alpha` and `beta` are its parameters. */                     \
  X(Dense)      /* (x, w, bias?, residual?) MatMul's attributes and {act, alpha, beta} */          \
  X(FusedConv)  /* (x, w, bias?, residual?) Conv's attributes and {act, alpha, beta} */            \
  X(FusedAttention) /* (q, kt, v, mask?) {scale}: Softmax(q kt * scale + mask) v */                \
  GE_TENSORFLOW_OPS(X)

/* What the TensorFlow importer needs besides. */
#define GE_TENSORFLOW_OPS(X)                                                                       \
  X(Unsupported) /* (x...) {what}: an error unless it is pruned */                                 \
  X(Random)     /* {shape, dtype, distribution, seed, seed2}: other numbers each time */           \
  /* Composites with the ports and attributes of TensorFlow's op of that name */                   \
  X(TfSquare) X(TfRsqrt) X(TfLog1p) X(TfExpm1) X(TfErfc) X(TfSelu) X(TfSoftsign) X(TfIsFinite)     \
  X(TfIsInf) X(TfZerosLike) X(TfOnesLike) X(TfL2Loss) X(TfNotEqual) X(TfSquaredDifference)         \
  X(TfFloorDiv) X(TfDivNoNan) X(TfMulNoNan) X(TfClipByValue) X(TfSelect) X(TfArgMax) X(TfArgMin)   \
  X(TfReluGrad) X(TfRelu6Grad) X(TfLeakyReluGrad) X(TfEluGrad) X(TfSeluGrad) X(TfSoftplusGrad)     \
  X(TfSoftsignGrad) X(TfSigmoidGrad) X(TfTanhGrad) X(TfSqrtGrad) X(TfRsqrtGrad)                    \
  X(TfReciprocalGrad)                                                                              \
  X(TfShapeN) X(TfSize) X(TfRank) X(TfFill) X(TfTranspose) X(TfGatherV2) X(TfOneHot)               \
  X(TfUnsortedSegmentSum) X(TfInvertPermutation) X(TfDynamicStitch) X(TfBroadcastGradientArgs)     \
  X(TfConcatOffset)                                                                                \
  X(TfSlice) X(TfStridedSlice) X(TfStridedSliceGrad) X(TfReverseV2) X(TfSplit) X(TfSplitV)         \
  X(TfUnpack) X(TfPack) X(TfConcatV2) X(TfPad)                                                     \
  X(TfConv) X(TfConvBackpropInput) X(TfConvBackpropFilter) X(TfMaxPool) X(TfMaxPoolGrad)           \
  X(TfAvgPool) X(TfAvgPoolGrad)                                                                    \
  X(TfBiasAdd) X(TfBiasAddGrad) X(TfFusedBatchNorm) X(TfFusedBatchNormGrad)                        \
  X(TfSoftmaxCrossEntropyWithLogits) X(TfSparseSoftmaxCrossEntropyWithLogits) X(TfRandom)
/* clang-format on */

#define GE_DECLARE_OP(name) extern const GeOp ge_op_##name;
#define GE_DECLARE_FUNCTION_OP(name, ...) GE_DECLARE_OP(name)
GE_OPS(GE_DECLARE_OP)
GE_FUNCTIONS(GE_DECLARE_FUNCTION_OP)

/* What engines and rules need to know of an inferred node. */

/* Whether an engine runs the node: it is neither a view nor structural. */
bool ge_node_needs_engine(const GeNode *node);

/* False for a node that does nothing in a run: an input, a variable or a constant. */
bool ge_node_is_on_stream(const GeNode *node);

/* The inputs of a While. */
enum { GE_WHILE_TRIPS, GE_WHILE_GO, GE_WHILE_CARRIED };
/* Runtime info, GE_ATTR_BOOL, of a Const that is a result of a branch: nothing reads that result
 * when this branch is taken. Inferring the If puts zeros of the other branch's type in its place.
 */
#define GE_INFO_DEAD "dead"
/* Whether it is one element that is known to be true. */
bool ge_value_is_true(const GeValue *value);

/* The name of the session's variable that a Variable node stands for. */
const char *ge_variable_name(const GeNode *variable);
bool ge_op_writes_variables(const GeOp *op);
/* The name of the queue that it uses, or NULL. */
const char *ge_node_queue(const GeNode *node);

/* Whether it is StreamSwitch, StreamActive, Send or Recv. */
bool ge_op_steers_streams(const GeOp *op);
/* How many streams the node starts by label; if any, `labels` then points to them. */
int ge_node_activated_streams(const GeNode *node, const char *const **labels);

/* The op of an element-wise function. */
const GeOp *ge_function_op(GeFunction function);

typedef struct GeActivation {
  GeFunction function; /* GE_FUNCTION_NONE for "none" */
  double alpha, beta;  /* the function's own defaults, where the node sets none */
} GeActivation;

/* Of a Dense or FusedConv; or, of an element-wise node, its own function and parameters. */
GeActivation ge_node_activation(const GeNode *node);

/* A bit for each axis of input 0 that a Reduce, Arg, Softmax or LayerNormalization node spans. */
unsigned ge_node_reduced_axes(const GeNode *node);

/* The attribute "axis", counted from the front of input 0. */
int ge_node_axis(const GeNode *node);

/* What a Pad adds before and after each axis of input 0. */
void ge_node_pads(const GeNode *node, int64_t *before, int64_t *after);

enum { GE_MAX_WINDOW_RANK = 3 };
typedef enum GeAutoPad { GE_PAD_EXPLICIT, GE_PAD_SAME_UPPER, GE_PAD_SAME_LOWER } GeAutoPad;

/* The sliding window of a convolution or pool, with defaults filled in. */
typedef struct GeWindow {
  int rank;
  GeAutoPad auto_pad;
  int64_t kernel[GE_MAX_WINDOW_RANK];
  int64_t strides[GE_MAX_WINDOW_RANK];
  int64_t dilations[GE_MAX_WINDOW_RANK];
  int64_t before[GE_MAX_WINDOW_RANK];
  int64_t after[GE_MAX_WINDOW_RANK];
} GeWindow;

GeWindow ge_node_window(const GeNode *node);
/* Works out the padding that auto_pad leaves open until the input's sizes are known. */
void ge_window_fit(GeWindow *window, const GeView *input);

GE_END_DECLS
