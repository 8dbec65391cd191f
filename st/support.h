// What the system tests share: tensors from numbers, one-line runs, and comparisons.
#pragma once

#include <ge/dsl.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

using Dims = std::vector<int64_t>;
using Numbers = std::vector<double>;
using Tensor = std::shared_ptr<GeTensor>;
using Tensors = std::vector<Tensor>;
using Options = std::vector<std::string>;

// Takes over the caller's reference.
Tensor own(GeTensor *tensor);
Tensor tensor(const Dims &dims, const Numbers &numbers, GeDtype dtype = GE_FLOAT32);
// Uniform in [low, high), and the same for the same seed.
Tensor random_tensor(const Dims &dims, unsigned seed, double low = -1, double high = 1,
                     GeDtype dtype = GE_FLOAT32);
Dims dims_of(const Tensor &tensor);
Numbers numbers_of(const Tensor &tensor);

// The same type, and each element within `tolerance`, absolute plus relative. NaN equals NaN.
testing::AssertionResult near(const Tensor &got, const Tensor &want, double tolerance = 1e-5);
testing::AssertionResult contains(const std::string &text, const std::string &part);

// Takes over the error, and gives its message or "".
std::string message_of(GError *error);
std::string text_of(const GeGraph *graph);

// One graph in a session of its own. `env` defaults to the built-in one.
class Runner {
 public:
  explicit Runner(const GeGraph *graph, const Options &options = {}, GeEnv *env = nullptr);
  // Inputs by position. A failure fails the test, and gives null tensors.
  Tensors run(const Tensors &inputs = {});
  // The first error from making the session, adding the graph or this run; "" if there is none.
  std::string error(const Tensors &inputs = {});
  // After a run: the compiled graph, and the ops of its kernels in the order that they ran.
  const GeGraph *compiled() const;
  const std::vector<std::string> &kernels() const {
    return kernels_;
  }

 private:
  std::shared_ptr<GeSession> session_;
  std::string setup_error_;
  Tensors outputs_;
  std::vector<std::string> kernels_;
};

// The reference engine alone, with no optional pass: the answer that all else is held to.
extern const Options kPlain;
