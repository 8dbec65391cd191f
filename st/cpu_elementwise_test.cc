// The cpu engine's element-wise functions, and its chains of them, against the reference.
#include <cfloat>
#include <cmath>
#include <cstring>

#include "net.h"

namespace {

const Numbers kSpecial = {NAN,  INFINITY, -INFINITY, 0,      -0.0,      1,          -1,     0.5,
                          -0.5, 1.5,      2.5,       -2.5,   3,         -3,         20,     -20,
                          88.5, -88.5,    89,        -104,   1e4,       -1e4,       1e20,   -1e20,
                          3e38, -3e38,    1e-40,     -1e-40, 8388607.5, -8388607.5, 8388609};

TEST(CpuFunctions, EveryPairOfSpecialValues) {
  const struct {
    const GeOp &op;
    int inputs;
    GeSignature signature;
  } functions[] = {
#define ROW(name, inputs, signature, ...) {ge_op_##name, inputs, GE_SIGNATURE_##signature},
      GE_FUNCTIONS(ROW)};
  for (const auto &[op, count, signature] : functions) {
    if (signature == GE_SIGNATURE_CAST) continue;
    Net net;
    Values inputs;
    for (int port = 0; port < count; port++) {
      bool logical = signature == GE_SIGNATURE_LOGIC || (signature == GE_SIGNATURE_SELECT && !port);
      Numbers numbers = logical ? Numbers{0, 1} : kSpecial;
      // The reference works out minus infinity times 0. The limit has its own test.
      if (&op == &ge_op_Gelu) numbers[2] = 0;
      Dims dims = Dims{static_cast<int64_t>(numbers.size())} + Dims(port, 1);
      inputs.push_back(net.input(tensor(dims, numbers, logical ? GE_BOOL : GE_FLOAT32)));
    }
    net.fetch(net.op(op, inputs));
    EXPECT_TRUE(net.agrees_on_cpu(1e-6));
  }
}

TEST(CpuFunctions, GeluVanishesAtMinusInfinity) {
  Net net;
  net.op(ge_op_Gelu, {net.input(tensor({}, {-INFINITY}))});
  EXPECT_TRUE(
      near(Runner(net.graph(), {"engines=cpu"}).run(net.feeds(0))[0], tensor({}, {0}), 1e-8));
}

// Half are spread over every finite float, and half lie where the functions bend.
Tensor sample_floats(int count) {
  Numbers numbers = numbers_of(random_tensor({count}, 1, -8, 8));
  for (uint32_t i = 0; i < numbers.size(); i += 2) {
    uint32_t bits = i / 2 * 2654435761U;
    float number;
    memcpy(&number, &bits, sizeof number);
    if (std::isfinite(number)) numbers[i] = number;
  }
  return tensor({count}, numbers);
}

// These are the bounds that vector/functions.h and docs/cpu-engine.md give.
TEST(CpuFunctions, WorstErrors) {
  const struct {
    const GeOp &op;
    double ulps;
    double floor;  // a smaller result is measured in the units of this one
  } bounds[] = {{ge_op_Exp, 4, FLT_MIN},    {ge_op_Log, 4, FLT_MIN},  {ge_op_Tanh, 16, FLT_MIN},
                {ge_op_Erf, 16, FLT_MIN},   {ge_op_Elu, 16, FLT_MIN}, {ge_op_Softplus, 5, 1e-30},
                {ge_op_Sigmoid, 5, 1e-30},  {ge_op_Silu, 5, 1e-28},   {ge_op_Gelu, 16, 0.125},
                {ge_op_GeluTanh, 5, 0.125}, {ge_op_HardSwish, 2, 1},  {ge_op_HardSigmoid, 2, 0.5}};
  Tensor x = sample_floats(effort(20000));
  for (const auto &[op, ulps, floor] : bounds) {
    Net narrow, wide;
    narrow.op(op, {narrow.input(x)});
    wide.op(op, {wide.op(ge_op_Cast, {wide.input(x)}, {{"to", GE_FLOAT64}})});
    Numbers want = numbers_of(Runner(wide.graph(), kPlain).run({x})[0]);
    for (const std::string &level : cpu_levels()) {
      Numbers got = numbers_of(Runner(narrow.graph(), {"engines=cpu", level}).run({x})[0]);
      double worst = 0;
      for (size_t i = 0; i < want.size(); i++) {
        if (got.at(i) == static_cast<float>(want[i])) continue;
        if (std::isnan(got[i]) && std::isnan(want[i])) continue;
        double unit = std::ldexp(FLT_EPSILON, std::ilogb(std::fmax(std::fabs(want[i]), floor)));
        double error = std::fabs(got[i] - want[i]) / unit;
        worst = std::isnan(error) ? INFINITY : std::fmax(worst, error);
      }
      EXPECT_LE(worst, ulps) << op.name << " at " << level;
    }
  }
}

std::vector<std::string> kernels_of(const Net &net) {
  Runner runner(net.graph(), {"engines=cpu"});
  runner.run(net.feeds(0));
  return runner.kernels();
}

// Every step here rounds as the reference's does, so no comparison can fall the other way.
GeValue *any_step(Net &net, const Values &known, const Dims &dims) {
  auto old = [&] { return known[net.pick(0, static_cast<int>(known.size()) - 1)]; };
  auto fresh = [&](GeDtype dtype) { return net.operand(net.narrowed(dims), dtype); };
  GeValue *last = known.back();
  switch (net.pick(0, 5)) {
    case 0:
      return net.op(*net.any({&ge_op_Neg, &ge_op_Abs, &ge_op_Relu, &ge_op_Floor}), {last});
    case 1:
      return net.op(ge_op_Clamp, {last}, {{"alpha", -0.5}, {"beta", net.any({-0.75, 0.75})}});
    case 2: {
      GeDtype dtype =
          net.any({GE_BOOL, GE_UINT8, GE_INT8, GE_INT32, GE_INT64, GE_FLOAT16, GE_FLOAT64});
      return net.op(ge_op_Sub, {net.op(ge_op_Cast, {fresh(dtype)}, {{"to", GE_FLOAT32}}), last});
    }
    case 3: {
      GeValue *test =
          net.op(*net.any({&ge_op_Less, &ge_op_Equal, &ge_op_GreaterOrEqual}), {last, old()});
      test = net.op(*net.any({&ge_op_And, &ge_op_Or, &ge_op_Xor}), {test, fresh(GE_BOOL)});
      if (net.one_in(4)) net.fetch(test);
      return net.op(ge_op_Where, {test, old(), fresh(GE_FLOAT32)});
    }
    default:
      return net.op(*net.any({&ge_op_Add, &ge_op_Sub, &ge_op_Mul, &ge_op_Min, &ge_op_PRelu}),
                    {last, net.one_in(2) ? old() : fresh(GE_FLOAT32)});
  }
}

TEST(CpuChains, BroadcastsBoolsAndCasts) {
  for_each_seed(100, [](Net &net) {
    Dims dims =
        net.any<Dims>({{},
                       {2, 1100},
                       {300, 5},
                       {net.size({0, 1, 37})},
                       {net.size({1, 2, 3}), net.size({1, 4}), net.size({0, 1, 3, 16, 35})}});
    Values known = {net.view(dims)};
    for (int steps = net.pick(1, 8); steps > 0; steps--) {
      known.push_back(any_step(net, known, dims));
    }
    GeValue *y = known.back();
    bool sums = rank_of(y) > 0 && net.one_in(4);
    if (sums) y = net.op(ge_op_Abs, {y});
    if (sums || (rank_of(y) > 0 && net.one_in(3))) {
      const GeOp *op = sums ? net.any({&ge_op_ReduceSum, &ge_op_ReduceMean})
                            : net.any({&ge_op_ReduceMax, &ge_op_ReduceMin});
      y = net.op(*op, {y}, {{"axes", Dims{-1}}, {"keepdims", net.one_in(2)}});
    }
    net.fetch(y);
    // A float sum runs for up to 512 terms, and equal ones all round the same way.
    EXPECT_TRUE(net.agrees_on_cpu(sums ? 512 * FLT_EPSILON / 4 : 0));
  });
}

TEST(CpuChains, AreCutWhereInputsOrRegistersRunOut) {
  for (bool shares_input : {false, true}) {
    Net net;
    GeValue *x = net.input({3, 21});
    Values terms;
    for (int i = 0; i < 70; i++) {
      terms.push_back(
          net.op(ge_op_Mul, {shares_input ? x : net.input({3, 21}), net.number(i + 2)}));
    }
    for (GeValue *term : terms) x = net.op(ge_op_Sub, {term, x});
    net.fetch(x);
    EXPECT_TRUE(net.agrees_on_cpu(0));
    std::vector<std::string> kernels = kernels_of(net);
    EXPECT_GT(kernels.size(), 1U);
    EXPECT_EQ(kernels.back(), "Chain");
  }
}

}  // namespace
