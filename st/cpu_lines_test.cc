// The cpu engine's reductions, normalisations and copies, against the reference.
#include <cmath>

#include "net.h"

namespace {

// At most one axis is long.
Dims any_shape(Net &net, int least_rank = 1) {
  Dims dims(net.pick(least_rank, 4));
  for (int64_t &dim : dims) dim = net.one_in(25) ? 0 : net.size({1, 2, 3, 5});
  if (!dims.empty()) dims[net.permutation(dims.size())[0]] = net.size({0, 1, 8, 17, 33, 70, 130});
  return dims;
}

// A computed value is one that its reader may overwrite.
GeValue *any_value(Net &net, const Dims &dims) {
  GeValue *x = net.view(dims);
  return net.one_in(2) ? x : net.op(ge_op_Neg, {x});
}

const GeOp &any_reduction(Net &net) {
  return *net.any({&ge_op_ReduceSum, &ge_op_ReduceMean, &ge_op_ReduceMax, &ge_op_ReduceMin});
}

GeDtype any_dtype(Net &net) {
  return net.any(
      {GE_FLOAT32, GE_FLOAT32, GE_FLOAT64, GE_FLOAT16, GE_INT8, GE_INT32, GE_INT64, GE_BOOL});
}

TEST(CpuReduce, AnySetOfAxes) {
  for_each_seed(150, [](Net &net) {
    GeValue *x = any_value(net, any_shape(net, 0));
    Dims axes = net.permutation(rank_of(x));
    axes.resize(net.pick(0, rank_of(x)));
    net.fetch(net.op(
        any_reduction(net), {x},
        {{"axes", axes}, {"keepdims", net.one_in(2)}, {"noop_with_empty_axes", net.one_in(2)}}));
    EXPECT_TRUE(net.agrees_on_cpu(2e-5));
  });
}

TEST(CpuReduce, LongAxes) {
  for_each_seed(15, [](Net &net) {
    Dims dims = net.any<Dims>({{1, 70001, 1}, {3, 2500, 1}, {2, 1100, 19}, {1, 20, 600}});
    GeValue *x = net.input(random_tensor(dims, 1, 0.5, 1));
    if (dims[2] == 1) x = net.op(ge_op_Reshape, {x}, {{"shape", Dims{dims[0], dims[1]}}});
    if (net.one_in(2)) x = net.op(ge_op_Neg, {x});
    net.fetch(net.op(any_reduction(net), {x}, {{"axes", Dims{1}}}));
    EXPECT_TRUE(net.agrees_on_cpu(2e-6));
  });
}

// Strides are ordered by their likely sizes, which tie where an axis is likely to have size 1.
TEST(CpuReduce, AxesWhoseOrderInMemoryCannotBeGuessed) {
  Net net;
  GeValue *x = net.op(
      ge_op_Slice, {net.input({2, 20, net.symbol({1001})})},
      {{"starts", Dims{0}}, {"ends", Dims{INT64_MAX}}, {"steps", Dims{500}}, {"axes", Dims{2}}});
  x = net.op(ge_op_Transpose, {x}, {{"perm", Dims{2, 0, 1}}});
  net.fetch(net.op(ge_op_ReduceSum, {x}, {{"axes", Dims{0}}}));
  EXPECT_TRUE(net.agrees_on_cpu());
}

TEST(CpuLines, NaNAndInfinitiesSpreadAsInTheReference) {
  for (double odd : {NAN, INFINITY, -INFINITY}) {
    Net net;
    Numbers numbers = numbers_of(random_tensor({3, 19, 19}, 1));
    numbers[0] = numbers[400] = numbers.back() = odd;
    GeValue *x = net.input(tensor({3, 19, 19}, numbers));
    for (int axis : {1, 2}) {
      for (const GeOp *op : {&ge_op_ReduceSum, &ge_op_ReduceMax, &ge_op_ReduceMin}) {
        net.fetch(net.op(*op, {x}, {{"axes", Dims{axis}}}));
      }
      net.fetch(net.op(ge_op_Softmax, {x}, {{"axis", axis}}));
      net.fetch(net.op(ge_op_LayerNormalization, {x}, {{"axis", axis}}));
    }
    net.fetch(net.op(ge_op_MaxPool, {x}, {{"kernel_shape", Dims{3}}}));
    EXPECT_TRUE(net.agrees_on_cpu());
  }
}

TEST(CpuSoftmax, AnyAxis) {
  for_each_seed(60, [](Net &net) {
    GeValue *x = any_value(net, any_shape(net));
    if (net.one_in(3)) x = net.op(ge_op_Mul, {x, net.number(256)});
    GeValue *y =
        net.op(ge_op_Softmax, {x},
               {{"axis", net.pick(-rank_of(x), rank_of(x) - 1)}, {"flatten", net.one_in(4)}});
    net.fetch(net.op(ge_op_Concat, {y, x}, {{"axis", net.pick(0, rank_of(x) - 1)}}));
    EXPECT_TRUE(net.agrees_on_cpu(1e-6));
  });
}

TEST(CpuLayerNorm, AnyAxisScaleAndBias) {
  for_each_seed(60, [](Net &net) {
    Dims dims = any_shape(net);
    int axis = net.pick(0, static_cast<int>(dims.size()) - 1);
    Values inputs = {any_value(net, dims)};
    for (int port = 1; port <= 2; port++) {
      Dims shape = net.one_in(4) ? net.narrowed(dims) : Dims(dims.begin() + axis, dims.end());
      inputs.push_back(net.one_in(3) ? nullptr : net.operand(shape));
    }
    GeValue *y = net.op(ge_op_LayerNormalization, inputs, {{"axis", axis}, {"epsilon", 0.01}});
    net.fetch(net.op(ge_op_Abs, {y}));
    EXPECT_TRUE(net.agrees_on_cpu());
  });
}

// The reference rounds its mean to float32, so the answer comes from float64.
TEST(CpuLayerNorm, LargeMean) {
  for (int64_t length : {7, 5000}) {
    Tensor x = random_tensor({2, length}, 1, 1e5 - 1, 1e5 + 1);
    Net narrow, wide;
    narrow.op(ge_op_LayerNormalization, {narrow.input(x)});
    GeValue *exact = wide.input(tensor({2, length}, numbers_of(x), GE_FLOAT64));
    wide.op(ge_op_Cast, {wide.op(ge_op_LayerNormalization, {exact})}, {{"to", GE_FLOAT32}});
    Tensor want = Runner(wide.graph(), kPlain).run(wide.feeds(0))[0];
    for (const std::string &level : cpu_levels()) {
      EXPECT_TRUE(near(Runner(narrow.graph(), {"engines=cpu", level}).run({x})[0], want, 1e-6));
    }
  }
}

TEST(CpuMovement, CopyFromAnyStrides) {
  for_each_seed(60, [](Net &net) {
    Dims dims = net.one_in(2) ? any_shape(net, 0) : net.any<Dims>({{37, 70}, {2, 130, 41}, {9000}});
    GeValue *x = net.view(dims, any_dtype(net));
    net.fetch(x);
    net.fetch(net.op(ge_op_Copy, {x}));
    EXPECT_TRUE(net.agrees_on_cpu(0));
  });
}

TEST(CpuMovement, Concat) {
  for_each_seed(60, [](Net &net) {
    Dims dims = any_shape(net);
    GeDtype dtype = any_dtype(net);
    int axis = net.pick(0, static_cast<int>(dims.size()) - 1);
    Values parts = {net.view(dims, dtype)};
    for (int more = net.pick(0, 3); more > 0; more--) {
      dims[axis] = net.size({0, 1, 2, 9});
      GeValue *part = net.operand(dims, dtype);
      parts.push_back(net.any({part, parts.back(), net.op(ge_op_Copy, {part})}));
    }
    net.fetch(net.op(ge_op_Concat, parts, {{"axis", axis}}));
    EXPECT_TRUE(net.agrees_on_cpu(0));
  });
}

TEST(CpuMovement, Pad) {
  for_each_seed(50, [](Net &net) {
    GeDtype dtype = any_dtype(net);
    GeValue *x = net.view(any_shape(net), dtype);
    Dims pads(2 * rank_of(x));
    for (int64_t &pad : pads) pad = net.any({0, 0, 1, 2});
    GeValue *filler = net.one_in(2) ? net.operand({}, dtype) : nullptr;
    net.fetch(net.op(ge_op_Pad, {x, nullptr, filler}, {{"pads", pads}, {"value", 3.0}}));
    EXPECT_TRUE(net.agrees_on_cpu(0));
  });
}

TEST(CpuMovement, Gather) {
  for_each_seed(50, [](Net &net) {
    Dims dims = any_shape(net);
    int axis = net.pick(0, static_cast<int>(dims.size()) - 1), length = net.pick(1, 9);
    dims[axis] = length;
    GeValue *table = net.operand(dims, any_dtype(net));
    Dims shape = net.any<Dims>({{}, {0}, {5}, {3, 4}});
    Tensor at = random_tensor(shape, length, -length - 0.9, length, net.any({GE_INT32, GE_INT64}));
    GeValue *indices = net.one_in(2) ? net.input(at) : net.constant(at);
    net.fetch(net.op(ge_op_Gather, {table, net.op(ge_op_Transpose, {indices})}, {{"axis", axis}}));
    EXPECT_TRUE(net.agrees_on_cpu(0));
  });
}

TEST(CpuMovement, GatherRefusesAnIndexOutOfRange) {
  for (double index : {3, -4}) {
    Net net;
    net.op(ge_op_Gather, {net.input({3, 2}), net.input(tensor({2}, {0, index}, GE_INT64))});
    EXPECT_TRUE(contains(Runner(net.graph(), {"engines=cpu"}).error(net.feeds(0)),
                         "is out of range for an axis of size 3"));
  }
}

}  // namespace
