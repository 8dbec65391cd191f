#include "net.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace {

bool is_fixed(const Dims &dims) {
  return ge_sizes_all_constant(dims.data(), static_cast<int>(dims.size()));
}

Tensor random_elements(const Dims &dims, unsigned seed, GeDtype dtype, double bound = 1) {
  GeDtypeClass kind = ge_dtype_class(dtype);
  if (kind == GE_REAL) return random_tensor(dims, seed, -bound, bound, dtype);
  if (kind != GE_LOGICAL) return random_tensor(dims, seed, kind == GE_SIGNED ? -99 : 0, 99, dtype);
  return tensor(dims, numbers_of(random_tensor(dims, seed, 0, 2, GE_UINT8)), dtype);
}

Tensor at_odd_address(const Tensor &tensor) {
  size_t bytes = ge_tensor_bytes(tensor.get());
  char *memory = static_cast<char *>(g_malloc(bytes + 1));
  if (bytes) memcpy(memory + 1, ge_tensor_data(tensor.get()), bytes);
  return own(ge_tensor_wrap(ge_tensor_type(tensor.get()), memory + 1, g_free, memory, nullptr));
}

}  // namespace

Dims dims_of(const GeValue *value) {
  const GeType *type = ge_value_type(value);
  return {type->dims, type->dims + std::max(type->rank, 0)};
}

int rank_of(const GeValue *value) {
  return ge_value_type(value)->rank;
}

Dims operator+(Dims front, const Dims &back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Net::Net(unsigned seed)
    : graph_(ge_graph_new("net"), ge_graph_free),
      random_(g_rand_new_with_seed(seed), g_rand_free),
      seed_(seed) {}

int Net::pick(int low, int high) {
  return g_rand_int_range(random_.get(), low, high + 1);
}

bool Net::one_in(int count) {
  return pick(1, count) == 1;
}

Dims Net::permutation(int rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < rank; i++) std::swap(order[i], order[pick(0, i)]);
  return order;
}

Dims Net::narrowed(Dims dims, int kept_axes) {
  int free_axes = static_cast<int>(dims.size()) - kept_axes;
  for (int axis = 0; axis < free_axes; axis++) {
    if (one_in(3)) dims[axis] = 1;
  }
  if (one_in(3)) dims.erase(dims.begin(), dims.begin() + pick(0, free_axes));
  return dims;
}

GeSize Net::symbol(const Dims &numbers) {
  std::string name = "s" + std::to_string(symbols_.size());
  GeSize symbol = ge_size_symbol(ge_graph_sizes(graph()), name.c_str());
  symbols_[symbol] = numbers;
  runs_ = std::max(runs_, static_cast<int>(numbers.size()));
  return symbol;
}

GeSize Net::size(std::initializer_list<int> choices) {
  return one_in(4) ? symbol({any(choices), any(choices)}) : any(choices);
}

GeValue *Net::input(const Dims &dims, GeDtype dtype) {
  inputs_.push_back({dims, dtype});
  return op(ge_op_Data, {}, {{"shape", dims}, {"dtype", dtype}});
}

GeValue *Net::input(const Tensor &tensor) {
  GeValue *value = input(dims_of(tensor), ge_tensor_type(tensor.get())->dtype);
  inputs_.back().given = tensor;
  return value;
}

GeValue *Net::constant(const Tensor &tensor) {
  Tensor stored = one_in(2) ? at_odd_address(tensor) : tensor;
  return op(ge_op_Const, {}, {{"value", stored.get()}});
}

GeValue *Net::weights(const Dims &dims, double bound, GeDtype dtype) {
  return constant(random_elements(dims, g_rand_int(random_.get()), dtype, bound));
}

GeValue *Net::number(double number) {
  return constant(tensor({}, {number}));
}

GeValue *Net::view(const Dims &dims, GeDtype dtype) {
  int rank = static_cast<int>(dims.size());
  if (rank == 0 || one_in(3)) return input(dims, dtype);
  Dims source = dims;
  if (one_in(2)) {
    Dims order = permutation(rank);
    for (int axis = 0; axis < rank; axis++) source[order[axis]] = dims[axis];
    return op(ge_op_Transpose, {view(source, dtype)}, {{"perm", order}});
  }
  int axis = pick(0, rank - 1);
  if (!ge_size_is_constant(dims[axis]) || dims[axis] == 0) return input(dims, dtype);
  if (one_in(4)) {
    source[axis] = 1;
    return op(ge_op_Expand, {view(source, dtype)}, {{"shape", dims}});
  }
  int64_t step = any({1, 1, 2, -1, -2}), reach = (dims[axis] - 1) * std::abs(step) + 1;
  source[axis] = reach + 2;
  return op(ge_op_Slice, {input(source, dtype)},
            {{"starts", Dims{step > 0 ? 1 : reach}},
             {"ends", Dims{step > 0 ? reach + 1 : 0}},
             {"axes", Dims{axis}},
             {"steps", Dims{step}}});
}

GeValue *Net::operand(const Dims &dims, GeDtype dtype) {
  return is_fixed(dims) && one_in(2) ? weights(dims, 1, dtype) : view(dims, dtype);
}

GeValue *Net::op(const GeOp &op, const Values &inputs, const Attrs &attrs) {
  GeNode *node = ge_block_add_node(ge_graph_root(graph()), nullptr, &op);
  for (size_t port = 0; port < inputs.size(); port++) {
    if (inputs[port]) ge_node_set_input(node, static_cast<int>(port), inputs[port]);
  }
  for (const auto &[attr, list] : attrs) {
    auto make = is_fixed(list) ? ge_attr_ints : ge_attr_sizes;
    ge_node_set_attr(
        node, attr.kind ? attr : make(attr.name, list.data(), static_cast<int>(list.size())));
  }
  GError *error = nullptr;
  if (!ge_graph_check_edits(graph(), &error) || !ge_node_infer(node, &error)) {
    throw std::runtime_error(message_of(error) + "\n" + text_of(graph()));
  }
  return ge_node_output(node, 0);
}

void Net::fetch(GeValue *value) {
  GeBlock *root = ge_graph_root(graph());
  GeNode *outputs = ge_graph_find_node(graph(), "outputs");
  if (!outputs) outputs = ge_block_add_node(root, "outputs", &ge_op_NetOutput);
  ge_node_set_input(outputs, ge_node_first_free_input(outputs), value);
}

Tensors Net::feeds(int run) const {
  Tensors feeds;
  for (Input input : inputs_) {
    for (int64_t &dim : input.dims) {
      if (!ge_size_is_constant(dim)) dim = symbols_.at(dim).at(run % symbols_.at(dim).size());
    }
    unsigned seed = seed_ * 1000 + run * 100 + feeds.size();
    feeds.push_back(input.given ? input.given : random_elements(input.dims, seed, input.dtype));
  }
  return feeds;
}

testing::AssertionResult Net::agrees(const std::vector<Options> &setups, double tolerance) const {
  g_autoptr(GeEnv) env = ge_env_new_default();
  Runner plain(graph(), kPlain, env);
  std::vector<Tensors> given, wanted;
  for (int run = 0; run < runs_; run++) {
    given.push_back(feeds(run));
    wanted.push_back(plain.run(given.back()));
  }
  for (const Options &options : setups) {
    Runner runner(graph(), options, env);
    for (int run = 0; run < runs_; run++) {
      Tensors got = runner.run(given[run]);
      for (size_t i = 0; i < got.size(); i++) {
        testing::AssertionResult result = near(got[i], wanted[run].at(i), tolerance);
        if (result) continue;
        result << ", in output " << i << " of run " << run << " with "
               << testing::PrintToString(options) << "\n"
               << text_of(graph());
        return runner.compiled() ? result << text_of(runner.compiled()) : result;
      }
    }
  }
  return testing::AssertionSuccess();
}

// The thread counts take turns, so any three seeds in a row cover every combination.
testing::AssertionResult Net::agrees_on_cpu(double tolerance) const {
  const char *threads[] = {"threads=1", "threads=2", "threads=5"};
  std::vector<Options> setups;
  for (const std::string &level : cpu_levels()) {
    for (bool optimised : {true, false}) {
      setups.push_back({"engines=cpu", level, threads[(seed_ + setups.size()) % 3]});
      if (!optimised) setups.back().emplace_back("disable_passes=all");
    }
  }
  return agrees(setups, tolerance);
}

const Options &cpu_levels() {
  static const Options levels = [] {
    Net net;
    net.fetch(net.op(ge_op_Relu, {net.input(Dims{1})}));
    Options found = {"cpu_level=baseline"};
    for (const char *level : {"cpu_level=avx2", "cpu_level=avx512"}) {
      std::string error = Runner(net.graph(), {"engines=cpu", level}).error(net.feeds(0));
      if (!contains(error, "this processor does not have")) found.emplace_back(level);
    }
    return found;
  }();
  return levels;
}

int effort(int count) {
  const char *factor = g_getenv("GE_TEST_EFFORT");
  return factor ? count * std::stoi(factor) : count;
}

void for_each_seed(int count, const std::function<void(Net &)> &check) {
  const testing::TestResult *result =
      testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int seed = 0; seed < effort(count) && !result->Failed(); seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Net net(seed);
    check(net);
  }
}
