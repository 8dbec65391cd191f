/* MatMul, and the panels of columns that it shares with Conv. */
#include "kernels.h"

size_t panel_scratch_size(int64_t depth) {
  /* A depth too large for any memory must fail to be allocated, and not wrap. */
  return (size_t)MIN(depth, INT64_C(1) << 40) * (1 + PANEL_COLUMNS) * sizeof(Number);
}

Panel panel_in_scratch(const GeTask *task, int64_t depth, int64_t columns_left) {
  Number *row = ge_task_scratch(task, 0);
  return (Panel){row, row + depth, depth, MIN(columns_left, PANEL_COLUMNS)};
}

void panel_read_row(const Panel *panel, Cursor *rows, Domain domain) {
  for (int64_t i = 0; i < panel->depth; i++) panel->row[i] = cursor_read(rows, domain);
}

Number panel_dot(const Panel *panel, int64_t column, Domain domain) {
  const Number *a = panel->row;
  const Number *b = panel->columns + column * panel->depth;
  if (domain == DOMAIN_REAL) {
    double sum = 0;
    for (int64_t i = 0; i < panel->depth; i++) sum += a[i].real * b[i].real;
    return (Number){.real = sum};
  }
  uint64_t sum = 0;
  for (int64_t i = 0; i < panel->depth; i++) sum += a[i].natural * b[i].natural;
  return (Number){.natural = sum};
}

typedef struct Transposes {
  bool a, b;
} Transposes;

/* Stacks of matrices that share their inner axis: a is [..., m, k], b [..., n, k], y [..., m, n].
 */
typedef struct Product {
  GeView a, b, y;
} Product;

static GeView transposed(GeView view) {
  return view_swap(view, view.rank - 2, view.rank - 1);
}

static Product as_matrices(const GeTask *task) {
  const Transposes *transposes = task->state;
  Product p = {*task->inputs[0], *task->inputs[1], *task->outputs[0]};
  if (p.b.rank == 1) {
    p.b = view_insert(p.b, 0);
    p.y = view_insert(p.y, p.y.rank);
  } else if (!transposes->b) {
    p.b = transposed(p.b);
  }
  if (p.a.rank == 1) {
    p.a = view_insert(p.a, 0);
    p.y = view_insert(p.y, p.y.rank - 1);
  } else if (transposes->a) {
    p.a = transposed(p.a);
  }
  return p;
}

static void multiply_matrices(const GeTask *task, const Product *p) {
  Domain domain = domain_of(p->y.dtype);
  Cursor rows = cursor_start(&p->a);
  Cursor columns = cursor_start(&p->b);
  for (int64_t first = 0; first < p->y.dims[1]; first += PANEL_COLUMNS) {
    Panel panel = panel_in_scratch(task, p->a.dims[1], p->y.dims[1] - first);
    for (int64_t i = 0; i < panel.count * panel.depth; i++) {
      panel.columns[i] = cursor_read(&columns, domain);
    }
    GeView strip = view_narrow(p->y, 1, first, panel.count);
    Cursor output = cursor_start(&strip);
    for (int64_t row = 0; row < p->y.dims[0]; row++) {
      panel_read_row(&panel, &rows, domain);
      for (int64_t column = 0; column < panel.count; column++) {
        cursor_write(&output, domain, panel_dot(&panel, column, domain));
      }
    }
  }
}

static void bind_matmul(GeTask *task) {
  *(Transposes *)task->state = (Transposes){ge_node_attr(task->node, "transpose_a")->i,
                                            ge_node_attr(task->node, "transpose_b")->i};
  GeView a = as_matrices(task).a;
  task->scratch_size = panel_scratch_size(a.dims[a.rank - 1]);
}

/* Cuts `stack` down to one matrix, and gives a cursor over where each begins. */
static Cursor start_matrices(GeView *stack, const GeView *batch) {
  GeView own = view_axes(stack, 0, stack->rank - 2);
  GeView starts = ge_view_broadcast(&own, batch);
  *stack = view_axes(stack, stack->rank - 2, stack->rank);
  return cursor_start(&starts);
}

static bool run_matmul(const GeTask *task, G_GNUC_UNUSED GError **error) {
  Product p = as_matrices(task);
  GeView batch = view_axes(&p.y, 0, p.y.rank - 2);
  Cursor a = start_matrices(&p.a, &batch);
  Cursor b = start_matrices(&p.b, &batch);
  Cursor y = start_matrices(&p.y, &batch);
  for (int64_t left = ge_view_count(&batch); left > 0; left--) {
    p.a.data = cursor_next(&a);
    p.b.data = cursor_next(&b);
    p.y.data = cursor_next(&y);
    multiply_matrices(task, &p);
  }
  return true;
}

const GeKernel reference_matmul = {bind_matmul, run_matmul, .state_size = sizeof(Transposes)};
