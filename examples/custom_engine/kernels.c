#include "kernels.h"

typedef struct Matrix {
  float *data;
  int64_t rows, columns, row_stride, column_stride;
} Matrix;

/* An axis of size 1 has stride 0, so a scalar, a row or a column broadcasts by itself. */
static Matrix matrix_of(const GeView *view) {
  const int64_t *dims = view->dims, *strides = view->strides;
  if (view->rank == 0) return (Matrix){view->data, 1, 1, 0, 0};
  if (view->rank == 1) return (Matrix){view->data, 1, dims[0], 0, strides[0]};
  return (Matrix){view->data, dims[0], dims[1], strides[0], strides[1]};
}

static Matrix transposed(Matrix m) {
  return (Matrix){m.data, m.columns, m.rows, m.column_stride, m.row_stride};
}

#define AT(m, i, j) (m).data[(i) * (m).row_stride + (j) * (m).column_stride]
#define FOR_EACH_ELEMENT(m, i, j)        \
  for (int64_t i = 0; i < (m).rows; i++) \
    for (int64_t j = 0; j < (m).columns; j++)

bool npu_copy(const GeTask *task, G_GNUC_UNUSED GError **error) {
  Matrix x = matrix_of(task->inputs[0]), y = matrix_of(task->outputs[0]);
  FOR_EACH_ELEMENT(y, i, j) AT(y, i, j) = AT(x, i, j);
  return true;
}

#define ELEMENTWISE(name, sign)                                            \
  bool name(const GeTask *task, G_GNUC_UNUSED GError **error) {            \
    Matrix a = matrix_of(task->inputs[0]), b = matrix_of(task->inputs[1]); \
    Matrix y = matrix_of(task->outputs[0]);                                \
    FOR_EACH_ELEMENT(y, i, j) AT(y, i, j) = AT(a, i, j) sign AT(b, i, j);  \
    return true;                                                           \
  }

ELEMENTWISE(npu_add, +)
ELEMENTWISE(npu_subtract, -)
ELEMENTWISE(npu_multiply, *)

bool npu_mean(const GeTask *task, G_GNUC_UNUSED GError **error) {
  Matrix x = matrix_of(task->inputs[0]), y = matrix_of(task->outputs[0]);
  float sum = 0;
  FOR_EACH_ELEMENT(x, i, j) sum += AT(x, i, j);
  AT(y, 0, 0) = sum / (float)(x.rows * x.columns);
  return true;
}

bool npu_matmul(const GeTask *task, G_GNUC_UNUSED GError **error) {
  Matrix a = matrix_of(task->inputs[0]), b = matrix_of(task->inputs[1]);
  Matrix y = matrix_of(task->outputs[0]);
  if (ge_node_attr(task->node, "transpose_a")->i) a = transposed(a);
  if (ge_node_attr(task->node, "transpose_b")->i) b = transposed(b);
  FOR_EACH_ELEMENT(y, i, j) {
    float sum = 0;
    for (int64_t k = 0; k < a.columns; k++) sum += AT(a, i, k) * AT(b, k, j);
    AT(y, i, j) = sum;
  }
  return true;
}
