// The cpu engine's matrix products, convolutions, pools and attention, against the reference.
#include <cmath>

#include "net.h"

namespace {

Attrs any_activation(Net &net) {
  const char *name =
      net.any({"none", "none", "Relu", "Clamp", "Sigmoid", "Tanh", "Silu", "Gelu", "GeluTanh",
               "LeakyRelu", "Elu", "HardSigmoid", "HardSwish", "Softplus", "Neg"});
  if (net.one_in(2)) return {{"act", name}};
  return {{"act", name}, {"alpha", net.any({-0.25, 0.75})}, {"beta", 0.5}};
}

Dims matrix(GeSize rows, GeSize columns, bool transposed) {
  return transposed ? Dims{columns, rows} : Dims{rows, columns};
}

Dims any_batches(Net &net) {
  Dims batches(net.pick(0, 2));
  for (int64_t &size : batches) size = net.size({1, 2, 3});
  return batches;
}

void check_product(Net &net, const Dims &batches, GeSize rows, GeSize depth, GeSize columns,
                   double tolerance) {
  bool flip_a = net.one_in(3), flip_b = net.one_in(3), fused = net.one_in(2);
  auto side = [&](const Dims &dims) {
    return !fused && net.one_in(5) ? Dims{depth} : net.narrowed(batches) + dims;
  };
  Values inputs = {net.view(side(matrix(rows, depth, flip_a))),
                   net.operand(side(matrix(depth, columns, flip_b)))};
  Attrs attrs = fused ? any_activation(net) : Attrs{};
  attrs.insert(attrs.end(), {{"transpose_a", flip_a}, {"transpose_b", flip_b}});
  if (fused) {
    Dims out = dims_of(net.op(ge_op_Dense, inputs, attrs));
    inputs.push_back(net.one_in(3) ? nullptr : net.operand({columns}));
    // A computed residual is one that the result may overwrite.
    GeValue *residual = net.operand(net.narrowed(out, 1));
    inputs.push_back(net.any<GeValue *>({nullptr, residual, net.op(ge_op_Neg, {residual})}));
  }
  GeValue *y = net.op(fused ? ge_op_Dense : ge_op_MatMul, inputs, attrs);
  // Only a result that stays inside the graph can take the memory of its residual.
  net.fetch(net.one_in(2) ? y : net.op(ge_op_Abs, {y}));
  EXPECT_TRUE(net.agrees_on_cpu(tolerance));
}

TEST(CpuMatMul, OddAndEmptySizes) {
  for_each_seed(120, [](Net &net) {
    Dims batches = any_batches(net);
    Dims size = {net.size({0, 1, 1, 2, 5, 7, 9, 13, 25}), net.size({0, 1, 2, 3, 8, 17, 33}),
                 net.size({0, 1, 1, 3, 8, 15, 16, 17, 47, 65, 81})};
    check_product(net, batches, size[0], size[1], size[2], 1e-5);
  });
}

TEST(CpuMatMul, SizesThatAreCutIntoBlocks) {
  for_each_seed(18, [](Net &net) {
    Dims size = net.any<Dims>({{7, 1025, 19}, {2, 2100, 70}, {401, 9, 35}, {13, 40, 300}});
    // A float sum of 2,100 terms near 1 is off by this much.
    check_product(net, {}, size[0], size[1], size[2], size[1] > 1024 ? 1e-4 : 1e-5);
  });
}

struct Window {
  Dims image, kernel;
  Attrs attrs;
};

Window any_window(Net &net, int64_t shortest = 0) {
  int rank = net.any({1, 2, 2, 3}), longest = rank == 1 ? 30 : rank == 2 ? 10 : 2;
  Window window;
  Dims strides, dilations, before, after;
  const char *auto_pad =
      net.any({"NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  bool is_explicit = g_str_equal(auto_pad, "NOTSET");
  for (int axis = 0; axis < rank; axis++) {
    window.kernel.push_back(axis == rank - 1 ? net.any({1, 2, 3, 3, 5, 7}) : net.pick(1, 3));
    strides.push_back(net.any({1, 1, 2, 3}));
    dilations.push_back(net.any({1, 1, 1, 2}));
    before.push_back(is_explicit ? net.pick(0, 2) : 0);
    after.push_back(is_explicit ? net.pick(0, 2) : 0);
    int64_t extent = (window.kernel[axis] - 1) * dilations[axis] + 1;
    int least = static_cast<int>(std::max<int64_t>(extent - before[axis] - after[axis], shortest));
    window.image.push_back(
        net.size({least, least + 1, least + net.pick(0, longest), least + longest}));
  }
  window.attrs = {{"kernel_shape", window.kernel},
                  {"strides", strides},
                  {"dilations", dilations},
                  {"auto_pad", auto_pad}};
  if (is_explicit) window.attrs.emplace_back("pads", before + after);
  return window;
}

// Some results are written with a pitch, as part of a Concat.
void fetch_image(Net &net, GeValue *y) {
  net.fetch(net.one_in(2) ? y
                          : net.op(ge_op_Concat, {y, y}, {{"axis", net.pick(0, rank_of(y) - 1)}}));
}

void add_conv(Net &net, GeValue *x, GeValue *w, Attrs attrs) {
  Values inputs = {x, w, net.one_in(3) ? nullptr : net.operand({dims_of(w)[0]})};
  GeValue *y = net.op(ge_op_Conv, inputs, attrs);
  if (net.one_in(3)) return fetch_image(net, y);
  // Only another window has the same symbolic sizes.
  if (net.one_in(2)) inputs.push_back(net.op(ge_op_Abs, {y}));
  for (const Attr &attr : any_activation(net)) attrs.push_back(attr);
  fetch_image(net, net.op(ge_op_FusedConv, inputs, attrs));
}

TEST(CpuConv, AnyWindowAndGrouping) {
  for_each_seed(150, [](Net &net) {
    // Groups, then the inputs and outputs of each.
    Dims channels = net.any<Dims>({{1, 1, 1},
                                   {1, 3, 9},
                                   {1, 2, 70},
                                   {1, 17, 5},
                                   {1, 16, 18},
                                   {2, 3, 5},
                                   {3, 2, 17},
                                   {2, 1, 1},
                                   {19, 1, 1},
                                   {33, 1, 1},
                                   {4, 1, 2}});
    Window window = any_window(net);
    window.attrs.emplace_back("group", channels[0]);
    GeValue *x = net.view(Dims{net.size({1, 1, 2}), channels[0] * channels[1]} + window.image);
    Dims filters = Dims{channels[0] * channels[2], channels[1]} + window.kernel;
    add_conv(net, x, net.one_in(4) ? net.view(filters) : net.weights(filters, 0.25), window.attrs);
    EXPECT_TRUE(net.agrees_on_cpu(2e-5));
  });
}

TEST(CpuConv, DepthsAndLinesThatAreCut) {
  for_each_seed(12, [](Net &net) {
    // The input, then the filters.
    auto [x, w] = net.any<std::pair<Dims, Dims>>({{{1, 1030, 4}, {5, 1030, 2}},
                                                  {{1, 130, 4, 3}, {9, 130, 3, 3}},
                                                  {{1, 3, 21, 22}, {5, 3, 2, 2}},
                                                  {{1, 600, 33}, {600, 1, 3}}});
    add_conv(net, net.view(x), net.weights(w, 0.05), {{"group", x[1] / w[1]}});
    EXPECT_TRUE(net.agrees_on_cpu());
  });
}

// Winograd's filters are the only ones that grow fourfold when packed.
bool uses_winograd(const Net &net, const std::string &level) {
  Runner runner(net.graph(), {"engines=cpu", level});
  runner.run(net.feeds(0));
  GE_FOR_EACH_NODE(node, ge_graph_root(runner.compiled())) {
    const GeValue *value = ge_node_output(node, 0);
    if (ge_node_op(node) != &ge_op_Pack) continue;
    return ge_value_storage(value)->extent >= 4 * ge_type_count(ge_value_type(value));
  }
  return false;
}

TEST(CpuConv, WinogradWithRaggedPatches) {
  for_each_seed(9, [](Net &net) {
    int64_t inputs = net.any({48, 51}), outputs = net.any({33, 48, 67});
    Dims pads = {net.pick(0, 2), net.pick(0, 2), net.pick(0, 2), net.pick(0, 2)};
    // Few pixels, in a size that the cost model cannot see.
    Dims x = {net.size({1, 2}), inputs, net.symbol({net.pick(3, 11), 3}),
              net.symbol({net.pick(3, 11), 6})};
    add_conv(net, net.view(x), net.weights({outputs, inputs, 3, 3}, 0.08), {{"pads", pads}});
    for (const std::string &level : cpu_levels()) EXPECT_TRUE(uses_winograd(net, level)) << level;
    EXPECT_TRUE(net.agrees_on_cpu(2e-5));
  });
}

TEST(CpuConv, WinogradInSeveralBlocks) {
  Net net;
  add_conv(net, net.input({1, 33, 31, 30}), net.weights({32, 33, 3, 3}, 0.1), {});
  EXPECT_TRUE(uses_winograd(net, cpu_levels().back()));
  EXPECT_TRUE(net.agrees_on_cpu(2e-5));
}

TEST(CpuPool, AnyWindow) {
  for_each_seed(120, [](Net &net) {
    bool is_max = net.one_in(2), ceil_mode = net.one_in(2);
    // With ceil_mode a window must start before the input ends, so that may not be empty.
    Window window = any_window(net, ceil_mode);
    window.attrs.emplace_back("ceil_mode", ceil_mode);
    if (!is_max) window.attrs.emplace_back("count_include_pad", net.one_in(2));
    GeValue *x = net.view(Dims{net.size({1, 2}), net.size({1, 3, 16, 21})} + window.image);
    fetch_image(net, net.op(is_max ? ge_op_MaxPool : ge_op_AveragePool, {x}, window.attrs));
    EXPECT_TRUE(net.agrees_on_cpu(is_max ? 0 : 1e-6));
  });
}

TEST(CpuPool, TheMeanOfOnlyPaddingIsZero) {
  Net net;
  net.fetch(net.op(ge_op_AveragePool, {net.input(tensor({1, 1, 1}, {7}))},
                   {{"kernel_shape", Dims{2}}, {"pads", Dims{2, 0}}}));
  EXPECT_EQ(numbers_of(Runner(net.graph(), {"engines=cpu"}).run(net.feeds(0))[0]), (Numbers{0, 7}));
}

TEST(CpuAttention, AnyBatchesAndMask) {
  for_each_seed(80, [](Net &net) {
    Dims heads = any_batches(net);
    GeSize queries = net.size({1, 2, 7, 25, 53}), keys = net.size({0, 1, 5, 16, 37, 70});
    GeSize depth = net.size({0, 1, 8, 19}), width = net.size({1, 8, 21, 66});
    Values inputs = {net.view(net.narrowed(heads) + Dims{queries, depth}),
                     net.operand(net.narrowed(heads) + Dims{depth, keys}),
                     net.operand(net.narrowed(heads) + Dims{keys, width})};
    Dims scores = dims_of(net.op(ge_op_MatMul, {inputs[0], inputs[1]}));
    if (!net.one_in(4)) inputs.push_back(net.operand(net.narrowed(scores)));
    fetch_image(net, net.op(ge_op_FusedAttention, inputs, {{"scale", net.any({1.0, 0.3, -2.0})}}));
    EXPECT_TRUE(net.agrees_on_cpu());
  });
}

TEST(CpuAttention, MasksOfMinusInfinity) {
  Net net;
  double no = -INFINITY;
  net.fetch(net.op(ge_op_FusedAttention,
                   {net.input({3, 4}), net.input({4, 3}), net.input({3, 5}),
                    net.input(tensor({3, 3}, {0, no, no, no, no, no, -3e38, 0, 0}))}));
  EXPECT_TRUE(net.agrees_on_cpu());
}

}  // namespace
