// What the passes make of a graph, what they must leave alone, and that its numbers stay the same.
#include <cmath>

#include "net.h"

namespace {

#define OP(name, ...) net.op(ge_op_##name, __VA_ARGS__)

// The ops that remain for each run, in order; the numbers are checked on the way.
std::string compiled_ops(Net &net, GeValue *result, const Options &options) {
  net.fetch(result);
  EXPECT_TRUE(net.agrees({options, {}}, 1e-5));
  Runner runner(net.graph(), options);
  runner.run(net.feeds(0));
  if (!runner.compiled()) return "no graph";
  std::string ops;
  GE_FOR_EACH_NODE(node, ge_graph_root(runner.compiled())) {
    const GeValue *value = ge_node_output(node, 0);
    if (!value || ge_value_is_constant(value) || ge_node_op(node) == &ge_op_Data) continue;
    ops += (ops.empty() ? "" : " ") + std::string(ge_node_op(node)->name);
  }
  return ops;
}

// The expression builds on a new `net`, whose first input is `x`.
#define OPS_OF(dims, expression, ...)                  \
  [&] {                                                \
    Net net;                                           \
    GeValue *x = net.input(dims);                      \
    return compiled_ops(net, expression, __VA_ARGS__); \
  }()
#define UNFUSED(dims, expression) OPS_OF(dims, expression, {"disable_passes=fuse"})
#define FUSED(dims, expression) OPS_OF(dims, expression, {})
#define EXPECT_HAS(ops, op) EXPECT_TRUE(contains(ops, op))
#define EXPECT_LACKS(ops, op) EXPECT_FALSE(contains(ops, op))

// Squares and cubes, on which a wrong axis still fits.
const Dims kSquare = {4, 4}, kCube = {4, 4, 4}, kImage = {1, 4, 4, 4};

GeValue *fetched(Net &net, GeValue *value) {
  net.fetch(value);
  return value;
}

GeValue *reshaped(Net &net, GeValue *x, const Dims &dims) {
  return OP(Reshape, {x}, {{"shape", dims}});
}

GeValue *cast(Net &net, GeValue *x, GeDtype dtype) {
  return OP(Cast, {x}, {{"to", dtype}});
}

TEST(Simplify, DropsOpsThatDoNothing) {
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {OP(Identity, {reshaped(net, x, {0, -1})})})), "Neg");
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {OP(Expand, {x}, {{"shape", Dims{1, 4}}})})), "Neg");
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {OP(Concat, {cast(net, x, GE_FLOAT32)}, {{"axis", 0}})})),
            "Neg");
  EXPECT_EQ(UNFUSED(kSquare, OP(Identity, {x})), "Copy");
  EXPECT_EQ(UNFUSED(kSquare, cast(net, cast(net, x, GE_FLOAT16), GE_FLOAT32)), "Cast Cast");
  EXPECT_EQ(UNFUSED((Dims{0, 4}), OP(Concat, {x, net.input(kSquare)}, {{"axis", 0}})), "Concat");
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {reshaped(net, x, {4, 4, 1})})), "Reshape Neg");
  EXPECT_EQ(UNFUSED((Dims{1, 4}), OP(Neg, {OP(Expand, {x}, {{"shape", kSquare}})})), "Expand Neg");
  EXPECT_EQ(
      UNFUSED((Dims{net.symbol({1, 3}), 4}), OP(Neg, {OP(Expand, {x}, {{"shape", Dims{3, 4}}})})),
      "Expand Neg");
}

TEST(Simplify, DropsAFactorOfOne) {
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {OP(Mul, {net.number(1), x})})), "Neg");
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {OP(Pow, {OP(Div, {x, net.number(1)}), net.number(1)})})),
            "Neg");
  EXPECT_EQ(UNFUSED(kSquare, OP(Div, {net.number(1), x})), "Div");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {net.number(1), x})), "Pow");
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {x, net.number(1 + 0x1p-23)})), "Mul");
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {x, net.constant(tensor({1, 1, 1}, {1}))})), "Mul");
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {x, net.constant(tensor({4}, {1, 1, 1, 2}))})), "Mul");
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {x, net.input(tensor({}, {1}))})), "Mul");
}

TEST(Simplify, MergesReshapes) {
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {reshaped(net, reshaped(net, x, {2, 8}), {0, 2, -1})})),
            "Reshape Neg");
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {reshaped(net, reshaped(net, x, {16}), {4, 4})})), "Neg");
  EXPECT_EQ(UNFUSED((Dims{net.symbol({3, 0}), 4}),
                    OP(Neg, {reshaped(net, reshaped(net, x, {0, 2, 2}), {0, 1, 4})})),
            "Reshape Neg");
  EXPECT_HAS(UNFUSED(kSquare, reshaped(net, OP(Transpose, {reshaped(net, x, {2, 8})}), kSquare)),
             "Reshape Transpose Copy Reshape");
  EXPECT_EQ(UNFUSED(kSquare, OP(Neg, {OP(Reshape, {reshaped(net, x, {16}),
                                                   net.input(tensor({2}, {2, 8}, GE_INT64))})})),
            "Reshape ReadSizes Reshape Neg");
}

TEST(Simplify, MultipliesOutSmallPowers) {
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {x, net.number(2)})), "Mul");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {x, net.number(3)})), "Mul Mul");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {x, net.number(2.5)})), "Pow");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {net.number(2), x})), "Pow");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {x, net.constant(tensor({4}, {2, 2, 2, 3}))})), "Pow");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {x, net.number(-2)})), "Pow");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {x, net.input(tensor({}, {2}))})), "Pow");
  EXPECT_EQ(UNFUSED(kSquare, OP(Pow, {x, net.constant(tensor({1, 1, 1}, {2}))})), "Pow");
}

TEST(Recognise, GatedActivations) {
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {x, OP(Sigmoid, {x})})), "Silu");
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {OP(Sigmoid, {x}), x})), "Silu");
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {net.input(kSquare), OP(Sigmoid, {x})})), "Sigmoid Mul");
  EXPECT_EQ(UNFUSED(kSquare, OP(Mul, {x, fetched(net, OP(Sigmoid, {x}))})), "Sigmoid Mul");
  auto gated = [](const Attrs &attrs) {
    return UNFUSED(kSquare, OP(Mul, {x, OP(HardSigmoid, {x}, attrs)}));
  };
  EXPECT_EQ(gated({{"alpha", 1 / 6.0F}}), "HardSwish");
  EXPECT_EQ(gated({}), "HardSigmoid Mul");
  EXPECT_EQ(gated({{"alpha", 1 / 6.0F}, {"beta", 0.4}}), "HardSigmoid Mul");
  EXPECT_EQ(
      UNFUSED(kSquare, OP(Mul, {net.input(kSquare), OP(HardSigmoid, {x}, {{"alpha", 1 / 6.0F}})})),
      "HardSigmoid Mul");
}

// `halves` are the factors on x, on the gate and on their product.
GeValue *gelu(Net &net, GeValue *x, Numbers halves, double root = M_SQRT2, double one = 1) {
  auto times = [&](GeValue *value, double factor) {
    return factor == 1 ? value : OP(Mul, {net.number(factor), value});
  };
  GeValue *gate = OP(Add, {OP(Erf, {OP(Div, {x, net.number(root)})}), net.number(one)});
  return times(OP(Mul, {times(x, halves[0]), times(gate, halves[1])}), halves[2]);
}

TEST(Recognise, Gelu) {
  EXPECT_EQ(UNFUSED(kSquare, gelu(net, x, {0.5, 1, 1})), "Gelu");
  EXPECT_EQ(UNFUSED(kSquare, gelu(net, x, {1, 0.5, 1})), "Gelu");
  EXPECT_EQ(UNFUSED(kSquare, gelu(net, x, {1, 1, 0.5})), "Gelu");
  EXPECT_EQ(UNFUSED(kSquare, gelu(net, x, {0.5, 1, 0.5})), "Gelu Mul");
  EXPECT_HAS(UNFUSED(kSquare, gelu(net, x, {1, 1, 1})), "Erf");
  EXPECT_HAS(UNFUSED(kSquare, gelu(net, x, {0.5, 0.5, 1})), "Erf");
  EXPECT_HAS(UNFUSED(kSquare, gelu(net, x, {0.5, 1, 1}, 1.41)), "Erf");
  EXPECT_HAS(UNFUSED(kSquare, gelu(net, x, {0.5, 1, 1}, M_SQRT2, 2)), "Erf");
  EXPECT_HAS(UNFUSED(kSquare, gelu(net, x, {1, 1, 0.25})), "Erf");
  EXPECT_HAS(UNFUSED(kSquare, gelu(net, x, {1, 1, 0.5}, 1.41)), "Erf");
  EXPECT_HAS(UNFUSED(kSquare, OP(Div, {net.number(2), gelu(net, x, {1, 1, 1})})), "Erf");
  EXPECT_HAS(UNFUSED(kSquare, OP(Mul, {fetched(net, gelu(net, x, {1, 1, 1})), net.number(0.5)})),
             "Erf");
  EXPECT_HAS(UNFUSED(kSquare, OP(Mul, {gelu(net, x, {1, 1, 1}), net.input(tensor({}, {0.5}))})),
             "Erf");
}

std::string norm_ops(const Attrs &mean, const Attrs &variance, const Dims &epsilon = {},
                     bool fetches_centred = false) {
  Net net;
  GeValue *x = net.input(kCube);
  GeValue *centred = OP(Sub, {x, OP(ReduceMean, {x}, mean)});
  if (fetches_centred) net.fetch(centred);
  GeValue *spread = OP(ReduceMean, {OP(Pow, {centred, net.number(2)})}, variance);
  spread = OP(Add, {spread, net.constant(random_tensor(epsilon, 1, 0.1, 0.2))});
  return compiled_ops(net, OP(Div, {centred, OP(Sqrt, {spread})}), {"disable_passes=fuse"});
}

TEST(Recognise, LayerNorm) {
  Attrs last = {{"axes", Dims{-1}}}, two = {{"axes", Dims{2, 1}}}, middle = {{"axes", Dims{1}}};
  Attrs dropped = {{"axes", Dims{-1}}, {"keepdims", false}},
        none = {{"noop_with_empty_axes", true}};
  for (const Attrs &axes : {last, two, Attrs{}}) {
    EXPECT_EQ(norm_ops(axes, axes), "LayerNormalization");
  }
  for (const Attrs &axes : {middle, dropped, none}) EXPECT_HAS(norm_ops(axes, axes), "Sqrt");
  EXPECT_HAS(norm_ops(last, two), "Sqrt");
  EXPECT_HAS(norm_ops(last, last, {4}), "Sqrt");
  EXPECT_HAS(norm_ops(last, last, {}, true), "Sqrt");
}

TEST(Recognise, TheScaleAndBiasOfALayerNorm) {
  auto then = [](const GeOp &first, const GeOp &second, const Dims &dims) {
    return UNFUSED(
        kCube,
        net.op(second,
               {net.op(first, {net.weights(dims), OP(LayerNormalization, {x}, {{"epsilon", 0.1}})}),
                net.weights(dims)}));
  };
  EXPECT_EQ(then(ge_op_Mul, ge_op_Add, {4}), "LayerNormalization");
  EXPECT_EQ(then(ge_op_Add, ge_op_Mul, {4}), "LayerNormalization Mul");
  EXPECT_EQ(then(ge_op_Add, ge_op_Add, {4}), "LayerNormalization Add");
  EXPECT_EQ(then(ge_op_Mul, ge_op_Mul, {4}), "LayerNormalization Mul");
  EXPECT_EQ(then(ge_op_Mul, ge_op_Add, {4, 1}), "LayerNormalization Mul Add");
  EXPECT_EQ(then(ge_op_Mul, ge_op_Add, {}), "LayerNormalization Mul Add");
  EXPECT_EQ(then(ge_op_Mul, ge_op_Add, kSquare), "LayerNormalization Mul Add");
  for (const GeOp *op : {&ge_op_Mul, &ge_op_Add}) {
    EXPECT_EQ(
        UNFUSED(kCube, net.op(*op, {fetched(net, OP(LayerNormalization, {x})), net.weights({4})})),
        std::string("LayerNormalization ") + op->name);
  }
}

GeValue *scores_of(Net &net, GeValue *q, const Attrs &attrs = {}) {
  return OP(MatMul, {q, net.input(kCube)}, attrs);
}

GeValue *mixed(Net &net, GeValue *scores, int axis = -1, const Dims &values = kCube) {
  return OP(MatMul, {OP(Softmax, {scores}, {{"axis", axis}}), net.input(values)});
}

TEST(Recognise, Attention) {
  EXPECT_EQ(UNFUSED(kCube, mixed(net, scores_of(net, x))), "FusedAttention");
  EXPECT_EQ(UNFUSED(kCube, mixed(net, OP(Add, {net.input({4, 1}),
                                               OP(Div, {scores_of(net, x), net.number(3)})}))),
            "FusedAttention");
  EXPECT_EQ(UNFUSED(kCube, mixed(net, OP(MatMul, {OP(Mul, {x, net.number(3)}),
                                                  OP(Div, {net.input(kCube), net.number(2)})}))),
            "FusedAttention");
  EXPECT_EQ(UNFUSED(kCube, mixed(net, scores_of(net, OP(Mul, {x, net.weights({4})})))),
            "Mul FusedAttention");
  EXPECT_HAS(UNFUSED(kCube, mixed(net, scores_of(net, x), 1)), "Softmax");
  EXPECT_HAS(UNFUSED(kCube, mixed(net, scores_of(net, x), -1, {4})), "Softmax");
  EXPECT_HAS(UNFUSED(kCube, mixed(net, scores_of(net, x, {{"transpose_b", true}}))), "Softmax");
  EXPECT_HAS(UNFUSED(kCube, mixed(net, fetched(net, scores_of(net, x)))), "Softmax");
  EXPECT_HAS(UNFUSED(kCube, mixed(net, OP(Mul, {scores_of(net, x), net.weights({4})}))), "Softmax");
  EXPECT_HAS(UNFUSED(kCube, mixed(net, OP(Div, {net.number(0.001), scores_of(net, x)}))),
             "Softmax");
}

TEST(Recognise, AScaleThatAttentionCannotTake) {
  EXPECT_EQ(UNFUSED(kCube, mixed(net, scores_of(net, OP(Mul, {x, net.number(0)})))),
            "Mul FusedAttention");
  EXPECT_EQ(UNFUSED(kCube, mixed(net, scores_of(net, OP(Div, {net.number(0.001), x})))),
            "Div FusedAttention");
  EXPECT_EQ(UNFUSED(kCube, mixed(net, scores_of(net, fetched(net, OP(Mul, {x, net.number(3)}))))),
            "Mul FusedAttention");
  EXPECT_EQ(
      UNFUSED(kCube, OP(MatMul, {OP(Softmax, {scores_of(net, x)}), OP(Mul, {x, net.number(3)})})),
      "Mul FusedAttention");
}

// An Add may widen the scores, but the mask of a FusedAttention may not.
TEST(Recognise, AttentionWhoseMaskMayBeLargerThanItsScores) {
  auto ops = [](const std::function<std::vector<Dims>(GeSize, GeSize)> &shapes) {
    Net net;
    GeSize one_or_all = net.symbol({3, 1}), all = net.symbol({3, 3});
    std::vector<Dims> dims = shapes(one_or_all, all);  // of the keys, the mask and the values
    GeValue *scores = OP(MatMul, {net.input({2, 4}), net.input(dims[0])});
    return compiled_ops(net, mixed(net, OP(Add, {scores, net.input(dims[1])}), -1, dims[2]), {});
  };
  using Shapes = std::vector<Dims>;
  EXPECT_HAS(ops([](GeSize a, GeSize b) { return Shapes{{4, a}, {b}, {b, 5}}; }), "Softmax");
  EXPECT_HAS(ops([](GeSize, GeSize b) {
               return Shapes{{1, 4, 6}, {b, 1, 6}, {b, 6, 5}};
             }),
             "Softmax");
  EXPECT_EQ(ops([](GeSize a, GeSize b) { return Shapes{{4, b}, {a}, {b, 5}}; }), "FusedAttention");
}

GeValue *dense(Net &net, GeValue *x, const Attrs &attrs = {}) {
  return OP(MatMul, {x, net.weights(kSquare)}, attrs);
}

GeValue *conv(Net &net, GeValue *x, int64_t groups = 1) {
  return OP(Conv, {x, net.weights({4, 4 / groups, 3, 3}), net.weights({4})},
            {{"pads", Dims{1, 1, 1, 1}}, {"group", groups}});
}

TEST(Epilogues, OfAMatMul) {
  for (bool flipped : {false, true}) {
    EXPECT_EQ(FUSED(kCube,
                    OP(Mul, {OP(Add, {dense(net, x, {{"transpose_b", flipped}}), net.weights({4})}),
                             net.weights({1, 4})})),
              "Dense");
  }
  EXPECT_EQ(FUSED(kCube, OP(Elu, {OP(Add, {x, OP(Add, {dense(net, x), net.number(2)})})},
                            {{"alpha", 3.0}})),
            "Dense");
  EXPECT_EQ(FUSED(kCube, OP(Add, {dense(net, x), net.weights({4, 1})})), "MatMul Add");
  EXPECT_EQ(FUSED(kCube, OP(Mul, {dense(net, x), net.weights({4, 1})})), "MatMul Mul");
  EXPECT_EQ(FUSED(kCube, OP(Mul, {dense(net, x), net.input(Dims{4})})), "MatMul Mul");
  EXPECT_EQ(FUSED(kSquare, OP(Add, {dense(net, x), net.input(kCube)})), "MatMul Add");
  EXPECT_EQ(FUSED(kSquare, OP(Add, {OP(MatMul, {x, net.weights({4})}), net.weights({4})})),
            "MatMul Add");
  EXPECT_EQ(FUSED(kCube, OP(Relu, {fetched(net, dense(net, x))})), "MatMul Relu");
  EXPECT_EQ(FUSED(kCube, OP(Add, {OP(Relu, {dense(net, x)}), net.weights({4})})), "Dense Add");
  EXPECT_EQ(FUSED(kCube, OP(Tanh, {OP(Relu, {dense(net, x)})})), "Dense Tanh");
  EXPECT_EQ(FUSED(kCube, OP(Mul, {OP(Add, {dense(net, x), x}), net.number(2)})), "Dense Mul");
  EXPECT_EQ(FUSED(kCube, OP(Mul, {OP(Relu, {dense(net, x)}), net.number(-2)})), "Dense Mul");
  EXPECT_EQ(FUSED(kCube, OP(Mul, {OP(MatMul, {x, net.input(kSquare)}), net.number(2)})),
            "Pack MatMul Mul");
  EXPECT_EQ(FUSED(kCube, OP(Mul, {fetched(net, dense(net, x)), net.number(2)})), "MatMul Mul");
  EXPECT_EQ(FUSED(kCube, OP(Add, {fetched(net, dense(net, x)), net.weights({4})})), "MatMul Add");
  EXPECT_EQ(FUSED(kCube, OP(Add, {OP(Add, {dense(net, x), x}), net.input(kCube)})), "Dense Add");
}

// Folded into the weights, it would meet products of both signs, and give NaN.
TEST(Epilogues, LeaveAnInfiniteScale) {
  EXPECT_EQ(FUSED(kCube, OP(Mul, {dense(net, x), net.number(INFINITY)})), "MatMul Mul");
  EXPECT_EQ(FUSED(kCube, OP(Mul, {dense(net, x), net.constant(tensor({4}, {1, 2, -INFINITY, 3}))})),
            "MatMul Mul");
}

TEST(Epilogues, OfAConv) {
  auto batch_norm = [](Net &net, GeValue *x) {
    return OP(BatchNormalization,
              {x, net.weights({4}), net.weights({4}), net.weights({4}), net.weights({4})},
              {{"epsilon", 1.5}});
  };
  for (int groups : {1, 2, 4}) {
    EXPECT_EQ(FUSED(kImage, OP(Clamp, {batch_norm(net, conv(net, x, groups))},
                               {{"alpha", 0.25}, {"beta", -0.25}})),
              groups == 1 ? "FusedConv Copy" : "Copy FusedConv Copy");
  }
  EXPECT_LACKS(FUSED(kImage, OP(Relu, {OP(Add, {conv(net, x), x})})), "Add");
  EXPECT_HAS(FUSED(kImage, OP(Add, {conv(net, x, 4), x})), "Conv Add");
  EXPECT_HAS(FUSED(kImage, OP(Add, {conv(net, x), net.weights({4})})), "Conv Add");
  EXPECT_HAS(FUSED(kImage, OP(Mul, {conv(net, x), net.weights({4})})), "Conv Mul");
}

TEST(Epilogues, OfAConvWhoseChannelsAreThenPutLast) {
  auto conv = [](Net &net, GeValue *x) {
    return OP(Transpose, {OP(Conv, {x, net.weights({4, 4, 1, 1})})}, {{"perm", Dims{0, 2, 3, 1}}});
  };
  EXPECT_EQ(FUSED(kImage, OP(Relu, {OP(Add, {net.weights({4}), conv(net, x)})})),
            "Copy FusedConv Transpose");
  EXPECT_HAS(FUSED(kImage, OP(Mul, {conv(net, x), net.weights({4, 1})})), "Mul");
  EXPECT_HAS(FUSED(kImage, OP(Add, {conv(net, x), net.weights({2, 1, 1, 1, 4})})), "Add");
  EXPECT_HAS(FUSED(kImage, OP(Relu, {fetched(net, conv(net, x))})), "Relu");
}

TEST(Fusions, KeepBroadcastsThatOnlyTheRunDecides) {
  Net net;
  GeSize a = net.symbol({3, 1, 3, 1}), b = net.symbol({3, 3, 1, 0});
  net.fetch(OP(Add, {dense(net, net.input({a, 4})), net.input({b, 4})}));
  net.fetch(OP(Add, {OP(MatMul, {net.input(kSquare), net.input({4, a})}), net.input(Dims{b})}));
  net.fetch(OP(Add, {conv(net, net.input({a, 4, 2, 2})), net.input({b, 4, 2, 2})}));
  net.fetch(OP(MatMul, {net.input({a, 2, 4}), net.input({b, 4, 5})}));
  net.fetch(OP(Mul, {OP(LayerNormalization, {net.input({2, a})}), net.input(Dims{b})}));
  GeValue *gaps = OP(Abs, {OP(Sub, {OP(Neg, {net.input({a, b})}), net.input({b, a})})});
  net.fetch(OP(ReduceSum, {gaps}, {{"axes", Dims{1}}}));
  net.fetch(OP(Neg, {OP(Expand, {net.input({a, b})}, {{"shape", Dims{b, a}}})}));
  EXPECT_TRUE(net.agrees_on_cpu());
}

TEST(Chains, TakeNodesOfOneShapeWithNoOutsideReader) {
  EXPECT_EQ(FUSED(kCube, OP(Add, {OP(Exp, {x}), OP(Neg, {x})})), "Chain");
  EXPECT_EQ(FUSED(kCube, OP(ReduceMax, {OP(Exp, {x})}, {{"axes", Dims{2}}})), "Chain");
  EXPECT_EQ(FUSED(kCube, OP(ReduceMax, {OP(Exp, {x})}, {{"axes", Dims{1}}})), "Exp ReduceMax");
  EXPECT_EQ(FUSED(kCube, OP(Abs, {OP(Neg, {fetched(net, OP(Exp, {x}))})})), "Exp Chain");
  EXPECT_EQ(FUSED(kCube, OP(Add, {x, OP(Exp, {net.input(kSquare)})})), "Exp Add");
  EXPECT_EQ(FUSED(kCube, OP(Neg, {cast(net, cast(net, OP(Exp, {x}), GE_INT32), GE_FLOAT32)})),
            "Exp Cast Chain");
}

TEST(Layout, CopiesOnlyWhereAKernelOrTheCallerNeedsIt) {
  EXPECT_EQ(FUSED(kImage, conv(net, conv(net, conv(net, x), 4), 2)), "Conv Conv Conv Copy");
  EXPECT_EQ(FUSED(kSquare, OP(Transpose, {OP(Neg, {OP(Transpose, {x})})})),
            "Transpose Neg Transpose");
  EXPECT_EQ(FUSED(kSquare, reshaped(net, OP(Neg, {x}), {16})), "Neg Reshape");
  EXPECT_EQ(FUSED(kSquare, OP(Neg, {reshaped(net, OP(Transpose, {x}), {16})})),
            "Transpose Copy Reshape Neg");
  EXPECT_EQ(FUSED(kSquare, fetched(net, OP(Neg, {x}))), "Neg Copy");
  EXPECT_EQ(FUSED(kImage, OP(Sub, {conv(net, x, 4), conv(net, x, 2)})), "Copy Conv Conv Sub Copy");
}

std::vector<const GeNode *> nodes_of(const Runner &runner, const GeOp &op) {
  std::vector<const GeNode *> nodes;
  GE_FOR_EACH_NODE(node, ge_graph_root(runner.compiled())) {
    if (ge_node_op(node) == &op) nodes.push_back(node);
  }
  return nodes;
}

TEST(Layout, ProducersWriteIntoAConcat) {
  Net net;
  GeValue *x = net.input({net.symbol({2, 1}), 4, net.symbol({5, 1}), 3}), *seen = conv(net, x);
  net.fetch(OP(Neg, {seen}));
  GeValue *twice = conv(net, x, 4);
  net.fetch(OP(Concat, {conv(net, x), twice, twice, seen, x}, {{"axis", 1}}));
  EXPECT_TRUE(net.agrees_on_cpu());
  Runner runner(net.graph());
  runner.run(net.feeds(0));
  const GeNode *concat = nodes_of(runner, ge_op_Concat).at(0);
  std::vector<bool> in_place(ge_node_input_count(concat));
  for (size_t port = 0; port < in_place.size(); port++) {
    in_place[port] =
        ge_value_storage(ge_node_input(concat, port))->base == ge_node_output(concat, 0);
  }
  EXPECT_EQ(in_place, (std::vector<bool>{true, true, true, false, false}));
}

TEST(Layout, AWeightIsPackedOnceForEachPacking) {
  Net net;
  GeValue *x = net.input(kSquare), *w = net.weights(kSquare);
  for (bool flipped : {false, true, false, true}) {
    x = OP(MatMul, {x, w}, {{"transpose_b", flipped}});
  }
  net.fetch(OP(Mul, {x, net.number(2)}));
  EXPECT_TRUE(net.agrees_on_cpu());
  Runner runner(net.graph());
  runner.run(net.feeds(0));
  EXPECT_EQ(nodes_of(runner, ge_op_Pack).size(), 2U);
  EXPECT_EQ(runner.kernels(),
            (std::vector<std::string>{"MatMul", "MatMul", "MatMul", "MatMul", "Mul"}));
}

TEST(MemoryPlan, OverwritesOnlyWhatIsDeadAndLiesTheSameWay) {
  Net net;
  GeValue *a = OP(Exp, {OP(Neg, {net.input(kSquare)})});
  net.fetch(OP(Abs, {OP(Sub, {a, OP(Transpose, {a})})}));
  EXPECT_TRUE(net.agrees_on_cpu());
  Runner runner(net.graph(), {"disable_passes=fuse"});
  runner.run(net.feeds(0));
  auto slot = [&](const GeOp &op) {
    return ge_value_slot(ge_node_output(nodes_of(runner, op).at(0), 0));
  };
  EXPECT_EQ(slot(ge_op_Exp), slot(ge_op_Neg));
  EXPECT_NE(slot(ge_op_Sub), slot(ge_op_Exp));
}

}  // namespace
