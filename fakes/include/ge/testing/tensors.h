// Tensors from numbers and back, and their comparison.
#pragma once

#include <ge/ge.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

namespace ge::test {

using Dims = std::vector<int64_t>;
using Numbers = std::vector<double>;
using Tensor = std::shared_ptr<GeTensor>;
using Tensors = std::vector<Tensor>;

// Takes over the caller's reference.
inline Tensor own(GeTensor *tensor) {
  return {tensor, ge_tensor_unref};
}

inline Tensor tensor(const Dims &dims, const Numbers &numbers, GeDtype dtype = GE_FLOAT32) {
  GeType type = {dtype, static_cast<int>(dims.size()), {}};
  std::copy(dims.begin(), dims.end(), type.dims);
  Tensor result = own(ge_tensor_new(&type, nullptr));
  EXPECT_EQ(ge_tensor_count(result.get()), static_cast<int64_t>(numbers.size()));
  char *data = static_cast<char *>(ge_tensor_data(result.get()));
  for (int64_t i = 0; i < ge_tensor_count(result.get()); i++) {
    ge_store_real(dtype, data + i * ge_dtype_size(dtype), numbers.at(i));
  }
  return result;
}

// Uniform in [low, high), and the same for the same seed.
inline Tensor random_tensor(const Dims &dims, unsigned seed, double low = -1, double high = 1,
                            GeDtype dtype = GE_FLOAT32) {
  size_t count = 1;
  for (int64_t dim : dims) count *= dim;
  std::mt19937 bits(seed);
  Numbers numbers(count);
  for (double &number : numbers) number = low + (high - low) * std::ldexp(bits(), -32);
  return tensor(dims, numbers, dtype);
}

inline Dims dims_of(const Tensor &tensor) {
  if (!tensor) return {-1};
  const GeType *type = ge_tensor_type(tensor.get());
  return {type->dims, type->dims + type->rank};
}

inline Numbers numbers_of(const Tensor &tensor) {
  Numbers numbers(tensor ? ge_tensor_count(tensor.get()) : 0);
  for (size_t i = 0; i < numbers.size(); i++) {
    numbers[i] = ge_tensor_real(tensor.get(), static_cast<int64_t>(i));
  }
  return numbers;
}

// The same type, and each element within `tolerance`, absolute plus relative. NaN equals NaN.
inline testing::AssertionResult near(const Tensor &got, const Tensor &want,
                                     double tolerance = 1e-5) {
  if (!got || !want) return testing::AssertionFailure() << "a tensor is missing";
  if (!ge_type_equal(ge_tensor_type(got.get()), ge_tensor_type(want.get()))) {
    g_autofree char *got_type = ge_type_to_text(ge_tensor_type(got.get()), nullptr);
    g_autofree char *want_type = ge_type_to_text(ge_tensor_type(want.get()), nullptr);
    return testing::AssertionFailure() << "the type is " << got_type << ", not " << want_type;
  }
  for (int64_t i = 0; i < ge_tensor_count(got.get()); i++) {
    double a = ge_tensor_real(got.get(), i);
    double b = ge_tensor_real(want.get(), i);
    bool close = std::isfinite(b) && std::fabs(a - b) <= tolerance * (1 + std::fabs(b));
    if (!close && a != b && !(std::isnan(a) && std::isnan(b))) {
      return testing::AssertionFailure() << "element " << i << " is " << a << ", not " << b;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace ge::test
