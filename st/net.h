// A graph made from seeded choices, with its feeds, to be held to the reference engine.
#pragma once

#include <functional>
#include <map>

#include "support.h"

// A GeAttr that owns its list.
struct Attr {
  template <typename T>
  Attr(const char *name, T value) : attr(ge_dsl_attr(name, value)) {}
  Attr(const char *name, Dims list) : attr{name}, list(std::move(list)) {}
  GeAttr attr;
  Dims list;
};

using Attrs = std::vector<Attr>;
using Values = std::vector<GeValue *>;

Dims dims_of(const GeValue *value);
int rank_of(const GeValue *value);
Dims operator+(Dims front, const Dims &back);

// Nodes are inferred as they are added. Dims may hold symbols.
class Net {
 public:
  explicit Net(unsigned seed = 0);

  // From `low` to `high`, both included.
  int pick(int low, int high);
  bool one_in(int count);
  template <typename T>
  T any(std::initializer_list<T> choices) {
    return choices.begin()[pick(0, static_cast<int>(choices.size()) - 1)];
  }
  Dims permutation(int rank);
  // Some leading axes go, and some others become 1.
  Dims narrowed(Dims dims, int kept_axes = 0);

  // A size with a number for each run.
  GeSize symbol(const Dims &numbers);
  // One of these; now and then a symbol, which is another of them on the next run.
  GeSize size(std::initializer_list<int> choices);

  // Reals are in [-1, 1).
  GeValue *input(const Dims &dims, GeDtype dtype = GE_FLOAT32);
  GeValue *input(const Tensor &tensor);
  // Its address is odd half of the time, as in a mapped file.
  GeValue *constant(const Tensor &tensor);
  GeValue *weights(const Dims &dims, double bound = 1, GeDtype dtype = GE_FLOAT32);
  GeValue *number(double number);
  // An input, seen through some of Transpose, Slice and Expand.
  GeValue *view(const Dims &dims, GeDtype dtype = GE_FLOAT32);
  // That, or a constant if it can be one.
  GeValue *operand(const Dims &dims, GeDtype dtype = GE_FLOAT32);

  // A null input leaves its port unconnected.
  GeValue *op(const GeOp &op, const Values &inputs, const Attrs &attrs = {});
  void fetch(GeValue *value);

  const GeGraph *graph() const {
    return graph_.get();
  }
  int runs() const {
    return runs_;
  }
  Tensors feeds(int run) const;

  // Whether each run under each list of options gives what kPlain does.
  testing::AssertionResult agrees(const std::vector<Options> &setups, double tolerance) const;
  // The cpu engine alone: every level, with and without the optional passes, on 1, 2 and 5 threads.
  testing::AssertionResult agrees_on_cpu(double tolerance = 1e-5) const;

 private:
  struct Input {
    Dims dims;
    GeDtype dtype;
    Tensor given;
  };

  std::shared_ptr<GeGraph> graph_;
  std::shared_ptr<GRand> random_;
  unsigned seed_;
  int runs_ = 1;
  std::map<GeSize, Dims> symbols_;
  std::vector<Input> inputs_;
};

// "cpu_level=..." for each level that this processor has.
const Options &cpu_levels();

// `count`, times GE_TEST_EFFORT if the environment sets that.
int effort(int count);

// Calls `check` on a new Net for each seed, until one fails.
void for_each_seed(int count, const std::function<void(Net &)> &check);
