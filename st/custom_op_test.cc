// A user's op, with its own shape function, kernel and gradient.
#include <cmath>

#include "net.h"
#include "session_support.h"

namespace {

// RowLength: float64[rows, columns] to the Euclidean length of each row.

bool infer_row_length(GeNode *node, GError **error) {
  GeType type = *ge_node_input_type(node, 0);
  if (type.rank != 2 || type.dtype != GE_FLOAT64) {
    return ge_fail(error, GE_ERROR_TYPE, "it takes a float64 matrix");
  }
  type.dims[1] = 1;
  ge_value_set_type(ge_node_output(node, 0), &type);
  return true;
}

bool run_row_length(const GeTask *task, GError **error) {
  const auto *x = static_cast<const double *>(task->inputs[0]->data);
  auto *y = static_cast<double *>(task->outputs[0]->data);
  for (int64_t row = 0; row < task->inputs[0]->dims[0]; row++) {
    y[row] = 0;
    for (int64_t i = 0; i < task->inputs[0]->dims[1]; i++) y[row] = std::hypot(y[row], *x++);
    if (std::isnan(y[row])) return ge_fail(error, GE_ERROR_RUN, "a row has no length");
  }
  return true;
}

GeValue *apply(GeBuilder *builder, const GeOp &op, const Values &inputs) {
  return ge_emit(builder, &op, nullptr, inputs.data(), static_cast<int>(inputs.size()), nullptr);
}

void row_length_gradient(const GeNode *node, GeBuilder *builder, GeValue *const *of_outputs,
                         GeValue **of_inputs) {
  GeValue *direction = apply(builder, ge_op_Div, {ge_node_input(node, 0), ge_node_output(node, 0)});
  of_inputs[0] = apply(builder, ge_op_Mul, {direction, of_outputs[0]});
}

GeOp row_length() noexcept {
  static const GeKernel kernel = {nullptr, run_row_length};
  GeOp op = unary_op("RowLength");
  op.infer = infer_row_length;
  op.kernel = &kernel;
  op.gradient = row_length_gradient;
  return op;
}

const GeOp ge_op_RowLength = row_length();

Tensor matrix(const Dims &dims, const Numbers &numbers) {
  return tensor(dims, numbers, GE_FLOAT64);
}

class CustomOp : public SessionTest {
 protected:
  CustomOp() {
    EXPECT_EQ(error_of(ge_env_add_op, env, &ge_op_RowLength), "");
  }

  // Emits the gradient of `y` with respect to its input, and gives the error or "".
  std::string fetch_gradient(GeValue *y, GeValue *of_y) {
    GeValue *anchor = net.op(ge_op_Identity, {of_y}), *of_x = nullptr;
    g_autoptr(GeBuilder) builder = ge_builder_new(ge_value_node(anchor));
    ge_emit_gradient(builder, ge_value_node(y), &of_y, &of_x);
    std::string error = error_of(ge_builder_keep, builder);
    if (error.empty()) net.fetch(of_x);
    return error;
  }

  Net net;
  Tensor x = random_tensor({3, 4}, 1, -1, 1, GE_FLOAT64);
  Tensor weights = random_tensor({3, 1}, 2, -1, 1, GE_FLOAT64);
};

TEST_F(CustomOp, RunsOnAnyShapeAndSeesDenseOperands) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, DTYPE(GE_FLOAT64), SHAPE(2, SYMBOL("n"))))
              ->NODE("columns", OP_CFG(Transpose))
              ->NODE("y", OP_CFG(RowLength)));
  }
  Runner runner(g, {}, env);
  EXPECT_TRUE(near(runner.run({matrix({2, 2}, {3, 5, 4, 12})})[0], matrix({2, 1}, {5, 13})));
  EXPECT_TRUE(near(runner.run({matrix({2, 1}, {8, 15})})[0], matrix({1, 1}, {17})));
  EXPECT_TRUE(contains(runner.error({matrix({2, 1}, {NAN, 0})}),
                       "node 'y' (RowLength): a row has no length"));
}

TEST_F(CustomOp, ItsShapeFunctionRefusesWrongInputs) {
  DEF_GRAPH(g) CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))->NODE("y", OP_CFG(RowLength)));
  EXPECT_TRUE(contains(Runner(g, {}, env).error({tensor({2}, {1, 2})}),
                       "node 'y' (RowLength): it takes a float64 matrix"));
}

TEST_F(CustomOp, ItsKernelFoldsConstants) {
  net.fetch(net.op(ge_op_RowLength, {net.constant(matrix({1, 2}, {3, 4}))}));
  Runner runner(net.graph(), {}, env);
  EXPECT_EQ(numbers_of(runner.run()[0]), Numbers{5});
  EXPECT_EQ(runner.kernels(), Names{"Copy"});
}

TEST_F(CustomOp, ItsGradientAgreesWithFiniteDifferences) {
  GeValue *y = net.op(ge_op_RowLength, {net.input(x)}), *of_y = net.constant(weights);
  net.fetch(net.op(ge_op_ReduceSum, {net.op(ge_op_Mul, {y, of_y})}));
  ASSERT_EQ(fetch_gradient(y, of_y), "");
  Runner runner(net.graph(), {}, env);
  auto loss_when_moved = [&](size_t index, double step) {
    Numbers moved = numbers_of(x);
    moved[index] += step;
    return numbers_of(runner.run({matrix(dims_of(x), moved)})[0]).at(0);
  };
  const Numbers gradient = numbers_of(runner.run({x}).at(1));
  ASSERT_EQ(gradient.size(), 12U);
  for (size_t i = 0; i < gradient.size(); i++) {
    EXPECT_NEAR(gradient[i], (loss_when_moved(i, 1e-6) - loss_when_moved(i, -1e-6)) / 2e-6, 1e-7);
  }
}

TEST_F(CustomOp, AMissingOrMisshapenGradientIsAnError) {
  static GeOp missing = row_length(), misshapen = row_length();
  missing.gradient = nullptr;
  misshapen.gradient = [](const GeNode *, GeBuilder *, GeValue *const *of_outputs,
                          GeValue **of_inputs) { of_inputs[0] = of_outputs[0]; };
  GeValue *input = net.input(x), *of_y = net.constant(weights);
  EXPECT_TRUE(contains(fetch_gradient(net.op(missing, {input}), of_y), "no gradient"));
  EXPECT_TRUE(contains(fetch_gradient(net.op(misshapen, {input}), of_y), "float64[3,1]"));
}

}  // namespace
