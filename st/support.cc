#include "support.h"

#include <cmath>
#include <random>

const Options kPlain = {"engines=reference", "disable_passes=all"};

Tensor own(GeTensor *tensor) {
  return {tensor, ge_tensor_unref};
}

Tensor tensor(const Dims &dims, const Numbers &numbers, GeDtype dtype) {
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

Tensor random_tensor(const Dims &dims, unsigned seed, double low, double high, GeDtype dtype) {
  size_t count = 1;
  for (int64_t dim : dims) count *= dim;
  std::mt19937 bits(seed);
  Numbers numbers(count);
  for (double &number : numbers) number = low + (high - low) * std::ldexp(bits(), -32);
  return tensor(dims, numbers, dtype);
}

Dims dims_of(const Tensor &tensor) {
  if (!tensor) return {-1};
  const GeType *type = ge_tensor_type(tensor.get());
  return {type->dims, type->dims + type->rank};
}

Numbers numbers_of(const Tensor &tensor) {
  Numbers numbers(tensor ? ge_tensor_count(tensor.get()) : 0);
  for (size_t i = 0; i < numbers.size(); i++) {
    numbers[i] = ge_tensor_real(tensor.get(), static_cast<int64_t>(i));
  }
  return numbers;
}

testing::AssertionResult near(const Tensor &got, const Tensor &want, double tolerance) {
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

testing::AssertionResult contains(const std::string &text, const std::string &part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in \"" << text << "\"";
}

std::string message_of(GError *error) {
  g_autoptr(GError) owned = error;
  return owned ? owned->message : "";
}

std::string text_of(const GeGraph *graph) {
  g_autofree char *text = ge_graph_to_text(graph);
  return text;
}

Runner::Runner(const GeGraph *graph, const Options &options, GeEnv *env) {
  g_autoptr(GeEnv) held = env ? ge_env_ref(env) : ge_env_new_default();
  std::vector<const char *> list = {"verify=true"};
  for (const std::string &option : options) list.push_back(option.c_str());
  list.push_back(nullptr);
  GError *error = nullptr;
  session_.reset(ge_session_new(held, list.data(), &error), ge_session_free);
  if (session_ && ge_session_add_graph(session_.get(), 1, graph, nullptr, &error)) {
    g_auto(GStrv) names = ge_graph_output_names(graph);
    outputs_.resize(g_strv_length(names));
  }
  setup_error_ = message_of(error);
}

std::string Runner::error(const Tensors &inputs) {
  if (!setup_error_.empty()) return setup_error_;
  std::vector<GeFeed> feeds;
  for (const Tensor &input : inputs) feeds.push_back({nullptr, input.get()});
  std::vector<GeTensor *> outputs(outputs_.size());
  auto record = [](const GeNode *node, int64_t, int64_t, void *kernels) {
    static_cast<std::vector<std::string> *>(kernels)->emplace_back(ge_node_op(node)->name);
  };
  kernels_.clear();
  GError *error = nullptr;
  bool ran = ge_session_trace_graph(session_.get(), 1, feeds.data(), static_cast<int>(feeds.size()),
                                    outputs.data(), static_cast<int>(outputs.size()), record,
                                    &kernels_, &error);
  EXPECT_EQ(ran, error == nullptr);
  std::transform(outputs.begin(), outputs.end(), outputs_.begin(), own);
  return message_of(error);
}

Tensors Runner::run(const Tensors &inputs) {
  EXPECT_EQ(error(inputs), "");
  return outputs_.empty() ? Tensors(1) : outputs_;
}

const GeGraph *Runner::compiled() const {
  return ge_session_compiled_graph(session_.get(), 1);
}
