// Small random graphs, through the whole pipeline and through none of it. They are rich in what
// layout and the memory plan can get wrong: views, Concat, shared readers and several outputs.
#include "net.h"

namespace {

enum { kMaxElements = 2000, kMaxRank = 5 };

// Every op is continuous and keeps its values near 1, so rounding errors stay small.
class Grower {
 public:
  explicit Grower(Net &net) : net_(net), symbols_{net.symbol({3, 1, 0}), net.symbol({2, 5, 1})} {
    Dims dims(net.pick(1, 4));
    for (int64_t &dim : dims) {
      dim = net.one_in(4) ? symbols_[net.pick(0, 1)] : net.any({1, 2, 3, 3, 4, 9});
    }
    values_ = {net.input(dims)};
  }

  void grow() {
    using Step = GeValue *(Grower::*)(GeValue *);
    Step step = net_.any({&Grower::unary, &Grower::binary, &Grower::binary, &Grower::binary,
                          &Grower::select, &Grower::transpose, &Grower::slice, &Grower::reshape,
                          &Grower::expand, &Grower::concat, &Grower::concat, &Grower::pad,
                          &Grower::gather, &Grower::reduce, &Grower::normalise, &Grower::product,
                          &Grower::window, &Grower::attend});
    GeValue *y = (this->*step)(net_.one_in(3) ? any_value() : values_.back());
    if (y && rank_of(y) >= 1 && rank_of(y) <= kMaxRank && likely_count(y) <= kMaxElements) {
      values_.push_back(y);
    }
  }

  void finish() {
    net_.fetch(values_.back());
    for (int more = net_.pick(0, 3); more > 0; more--) net_.fetch(any_value());
  }

 private:
  static int64_t likely_count(const GeValue *x) {
    int64_t count = 1;
    for (GeSize dim : dims_of(x)) count *= ge_size_is_constant(dim) ? dim : 8;
    return count;
  }

  GeValue *any_value() {
    return values_[net_.pick(0, static_cast<int>(values_.size()) - 1)];
  }

  int any_axis(const GeValue *x) {
    return net_.pick(0, rank_of(x) - 1);
  }

  // An earlier value that passes the test, else `fallback`.
  GeValue *find(GeValue *fallback, const std::function<bool(const Dims &)> &test) {
    for (int tries = 0; tries < 6; tries++) {
      GeValue *value = any_value();
      if (test(dims_of(value))) return value;
    }
    return fallback;
  }

  // A value that broadcasts to these sizes. No input can have a computed size.
  GeValue *partner(Dims dims) {
    GeValue *found =
        net_.one_in(2) ? find(nullptr, [&](const Dims &own) { return own == dims; }) : nullptr;
    for (GeSize &dim : dims) {
      if (!ge_size_is_constant(dim) && dim != symbols_[0] && dim != symbols_[1]) dim = 1;
    }
    return found ? found : net_.operand(net_.narrowed(dims));
  }

  GeValue *unary(GeValue *x) {
    return net_.op(*net_.any({&ge_op_Relu, &ge_op_Neg, &ge_op_Tanh, &ge_op_Sigmoid, &ge_op_Gelu,
                              &ge_op_Identity, &ge_op_Copy}),
                   {x});
  }

  GeValue *binary(GeValue *x) {
    Values inputs = {x, net_.one_in(6) ? net_.number(net_.any({1.0, 0.5})) : partner(dims_of(x))};
    if (net_.one_in(2)) std::swap(inputs[0], inputs[1]);
    return net_.op(*net_.any({&ge_op_Add, &ge_op_Add, &ge_op_Mul, &ge_op_Sub, &ge_op_Max}), inputs);
  }

  // Through float64, the values cross to the reference engine and back.
  GeValue *select(GeValue *x) {
    Values pair = {x, partner(dims_of(x))};
    GeDtype dtype = net_.any({GE_FLOAT32, GE_FLOAT64});
    for (GeValue *&value : pair) value = net_.op(ge_op_Cast, {value}, {{"to", dtype}});
    GeValue *least = net_.op(ge_op_Where, {net_.op(ge_op_Less, pair), pair[0], pair[1]});
    return net_.op(ge_op_Cast, {least}, {{"to", GE_FLOAT32}});
  }

  GeValue *transpose(GeValue *x) {
    return net_.op(ge_op_Transpose, {x}, {{"perm", net_.permutation(rank_of(x))}});
  }

  GeValue *slice(GeValue *x) {
    Dims range =
        net_.any<Dims>({{0, 1, 1}, {1, 99, 1}, {0, -1, 1}, {0, 99, 2}, {-1, -99, -1}, {-1, 0, -2}});
    return net_.op(ge_op_Slice, {x},
                   {{"starts", Dims{range[0]}},
                    {"ends", Dims{range[1]}},
                    {"steps", Dims{range[2]}},
                    {"axes", Dims{any_axis(x)}}});
  }

  GeValue *reshape(GeValue *x) {
    Dims dims = dims_of(x);
    int axis = any_axis(x);
    if (axis > 0 && net_.one_in(2)) {
      dims[axis - 1] = ge_size_mul(ge_graph_sizes(net_.graph()), dims[axis - 1], dims[axis]);
      dims.erase(dims.begin() + axis);
    } else {
      int factor = dims[axis] == 4 ? 2 : dims[axis] == 6 || dims[axis] == 9 ? 3 : 1;
      dims[axis] /= factor;
      dims.insert(dims.begin() + axis, factor);
    }
    return net_.op(ge_op_Reshape, {x}, {{"shape", dims}, {"allowzero", true}});
  }

  GeValue *expand(GeValue *x) {
    Dims dims = Dims(net_.pick(0, 1), 2) + dims_of(x);
    for (GeSize &dim : dims) {
      if (dim == 1) dim = net_.pick(1, 3);
    }
    return net_.op(ge_op_Expand, {x}, {{"shape", dims}});
  }

  GeValue *concat(GeValue *x) {
    Dims dims = dims_of(x);
    int axis = any_axis(x);
    Values parts = {x};
    for (int more = net_.pick(1, 2); more > 0; more--) {
      GeValue *part = find(x, [&](Dims own) {
        if (own.size() == dims.size()) own[axis] = dims[axis];
        return own == dims;
      });
      if (net_.one_in(2)) values_.push_back(part = unary(part));
      parts.insert(net_.one_in(2) ? parts.begin() : parts.end(), part);
    }
    return net_.op(ge_op_Concat, parts, {{"axis", axis}});
  }

  GeValue *pad(GeValue *x) {
    return net_.op(ge_op_Pad, {x},
                   {{"pads", Dims{net_.pick(0, 2), net_.pick(0, 1)}}, {"axes", Dims{any_axis(x)}}});
  }

  GeValue *gather(GeValue *x) {
    int axis = any_axis(x);
    if (dims_of(x)[axis] < 1) return nullptr;
    Tensor indices =
        net_.one_in(2) ? tensor({}, {-1}, GE_INT64) : tensor({3}, {-1, 0, 0}, GE_INT64);
    return net_.op(ge_op_Gather, {x, net_.constant(indices)}, {{"axis", axis}});
  }

  GeValue *reduce(GeValue *x) {
    Dims axes = net_.permutation(rank_of(x));
    axes.resize(net_.pick(1, std::min(rank_of(x), 2)));
    bool may_be_empty = dims_of(x)[axes.front()] < 1 || dims_of(x)[axes.back()] < 1;
    const GeOp *op =
        may_be_empty ? &ge_op_ReduceSum : net_.any({&ge_op_ReduceMean, &ge_op_ReduceMax});
    return net_.op(*op, {x}, {{"axes", axes}, {"keepdims", net_.one_in(2)}});
  }

  GeValue *normalise(GeValue *x) {
    if (net_.one_in(2)) return net_.op(ge_op_Softmax, {x}, {{"axis", any_axis(x)}});
    return net_.op(ge_op_LayerNormalization, {x}, {{"axis", any_axis(x)}, {"epsilon", 0.25}});
  }

  GeValue *product(GeValue *x) {
    GeSize depth = dims_of(x).back();
    if (!ge_size_is_constant(depth) || net_.one_in(4)) {
      return net_.op(ge_op_MatMul, {x, x}, {{"transpose_b", true}});
    }
    return net_.op(ge_op_MatMul, {x, net_.operand({depth, net_.any<GeSize>({depth, 1, 5})})});
  }

  GeValue *window(GeValue *x) {
    int64_t channels = rank_of(x) >= 3 ? dims_of(x)[1] : 0;
    if (channels < 1) return nullptr;
    Dims kernel(rank_of(x) - 2, net_.any({1, 3}));
    Attrs attrs = {{"kernel_shape", kernel}, {"auto_pad", "SAME_UPPER"}};
    if (net_.one_in(3)) return net_.op(*net_.any({&ge_op_MaxPool, &ge_op_AveragePool}), {x}, attrs);
    int64_t groups = net_.one_in(3) ? channels : 1;
    attrs.emplace_back("group", groups);
    Dims filters =
        Dims{groups * net_.any<int64_t>({channels / groups, 2}), channels / groups} + kernel;
    return net_.op(ge_op_Conv, {x, net_.weights(filters, 0.3)}, attrs);
  }

  GeValue *attend(GeValue *x) {
    if (rank_of(x) < 2) return nullptr;
    Dims order(rank_of(x));
    for (int axis = 0; axis < rank_of(x); axis++) order[axis] = axis;
    std::swap(order.back(), order[order.size() - 2]);
    GeValue *q = net_.op(ge_op_Tanh, {x});
    GeValue *scores = net_.op(ge_op_MatMul, {q, net_.op(ge_op_Transpose, {q}, {{"perm", order}})});
    if (likely_count(scores) > kMaxElements) return nullptr;
    if (net_.one_in(2)) scores = binary(scores);
    if (net_.one_in(4)) values_.push_back(scores);
    return net_.op(ge_op_MatMul, {net_.op(ge_op_Softmax, {scores}), x});
  }

  Net &net_;
  Dims symbols_;
  Values values_;
};

TEST(RandomGraphs, AgreeWithThePlainReference) {
  for_each_seed(400, [](Net &net) {
    Grower grower(net);
    for (int steps = net.pick(2, 16); steps > 0; steps--) grower.grow();
    grower.finish();
    std::string level = cpu_levels()[net.pick(0, 5) % cpu_levels().size()];
    std::string skipped = net.any({"all", "cse", "simplify", "fold", "fuse", "cpu-chains"});
    EXPECT_TRUE(net.agrees({{level, net.any({"threads=1", "threads=2"})},
                            {level, "threads=1", "disable_passes=" + skipped},
                            {"engines=reference", "threads=1"}},
                           1e-4));
  });
}

}  // namespace
