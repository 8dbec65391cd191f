/* MatMul and Dense. */
#include "product.h"
#include "walk.h"

enum { A, WEIGHTS, BIAS, RESIDUAL };            /* ports */
enum { OUT_AT, A_AT, WEIGHTS_AT, RESIDUAL_AT }; /* operands of the walk */

typedef struct MatMul {
  const Routines *routines;
  Epilogue epilogue;
  bool transpose_a;
} MatMul;

typedef struct Bound {
  Walk walk; /* over the batches, then the rows */
  Product product;
  Split split;
} Bound;

static bool is_transposed(const GeNode *node, int port) {
  return ge_node_input_type(node, port)->rank > 1 &&
         ge_node_attr(node, port == A ? "transpose_a" : "transpose_b")->i;
}

static const char *refuse(const GeNode *node) {
  const GeType *out = output_type(node);
  bool has_matrices =
      ge_node_input_type(node, A)->rank > 1 && ge_node_input_type(node, WEIGHTS)->rank > 1;
  for (int port = BIAS; port <= RESIDUAL; port++) {
    if (!ge_node_input(node, port)) continue;
    const GeType *type = ge_node_input_type(node, port);
    if (!has_matrices || !type->rank || type->dims[type->rank - 1] != out->dims[out->rank - 1]) {
      return "it adds something that does not span its columns";
    }
    for (int axis = 0; port == BIAS && axis < type->rank - 1; axis++) {
      if (type->dims[axis] != 1) return "its bias is not a row";
    }
  }
  return refuse_unless_float(node);
}

static void lay_out(const Routines *routines, const GeNode *node, GePortLayout *inputs,
                    G_GNUC_UNUSED GePortLayout *output) {
  int depth_axis = ge_node_input_type(node, A)->rank - 1 - is_transposed(node, A);
  demand_axis_last(&inputs[A], GE_DEMAND_ROWS, ge_node_input(node, A), depth_axis);
  demand_packed(routines, node, WEIGHTS,
                is_transposed(node, WEIGHTS) ? PACK_TRANSPOSED_MATRICES : PACK_MATRICES, 1,
                &inputs[WEIGHTS]);
  if (!ge_node_input(node, RESIDUAL)) return;
  inputs[RESIDUAL].demand = GE_DEMAND_ROWS;
  inputs[RESIDUAL].overwritable = true;
}

/* Drops the axis `back` from the end, and returns its size. */
static int64_t drop_axis(GeView *view, int back) {
  int64_t size = view->dims[view->rank - back];
  for (int axis = view->rank - back; axis + 1 < view->rank; axis++) {
    view->dims[axis] = view->dims[axis + 1];
    view->strides[axis] = view->strides[axis + 1];
  }
  view->rank--;
  return size;
}

static void bind(GeTask *task) {
  const MatMul *matmul = task->data;
  Bound *bound = task->state;
  /* Each operand is seen as [batches..., rows], or as [batches...] if `a` is a vector. */
  GeView out = *task->outputs[0], a = *task->inputs[A], weights = *task->inputs[WEIGHTS],
         residual = {0};
  int64_t depth = drop_axis(&a, 1 + matmul->transpose_a);
  int64_t columns = weights.rank > 1 ? drop_axis(&out, 1) : 1;
  Panels panels = panels_of(matmul->routines, columns);
  weights.rank = MAX(weights.rank - 2, 0);
  for (int64_t axis = weights.rank - 1, stride = depth * panels.vectors * panels.lanes; axis >= 0;
       axis--) {
    weights.strides[axis] = weights.dims[axis] == 1 ? 0 : stride;
    stride *= weights.dims[axis];
  }
  if (a.rank) weights.strides[weights.rank++] = 0;
  if (task->input_count > RESIDUAL && task->inputs[RESIDUAL]) {
    residual = *task->inputs[RESIDUAL];
    residual.rank--;
  }

  /* Batches that share their weights merge into the rows. Otherwise there must be an axis of rows.
   */
  Walk *walk = &bound->walk;
  walk_init(walk, (const GeView *[]){&out, &a, &weights, &residual}, 4, 0, false);
  if (!walk->rank || walk->strides[WEIGHTS_AT][walk->rank - 1]) {
    for (int i = 0; i < walk->operands; i++) walk->strides[i][walk->rank] = 0;
    walk->dims[walk->rank++] = 1;
  }
  int rows = walk->rank - 1;
  bound->product = (Product){matmul->routines,
                             &matmul->epilogue,
                             panels,
                             1,
                             depth,
                             walk->strides[OUT_AT][rows],
                             walk->strides[RESIDUAL_AT][rows]};
  bound->split = product_split(&bound->product, task->workers, walk_count(walk, rows),
                               walk->dims[rows], depth);
  task->scratch_size = split_scratch(&bound->split, &bound->product);
}

static void run_blocks(const void *data, int64_t first, int64_t end, int worker) {
  const GeTask *task = data;
  const Bound *bound = task->state;
  const Walk *walk = &bound->walk;
  const float **starts = ge_task_scratch(task, worker);
  for (int64_t index = first; index < end; index++) {
    Block block = {starts, .bias = input_data(task, BIAS), .residual = input_data(task, RESIDUAL)};
    int64_t row, at[4], batch = split_block(&bound->split, &bound->product, index, &block, &row);
    walk_offsets(walk, walk->rank, batch * bound->split.rows + row, at);
    product_list_rows(starts, input_data(task, A) + at[A_AT], walk->strides[A_AT][walk->rank - 1],
                      block.rows);
    block.weights = input_data(task, WEIGHTS) + at[WEIGHTS_AT];
    block.out = (float *)task->outputs[0]->data + at[OUT_AT];
    if (block.residual) block.residual += at[RESIDUAL_AT];
    product_run(&bound->product, &block);
  }
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Split *split = &((const Bound *)task->state)->split;
  run_ranges(task->workers, split->count, split->cycles, run_blocks, task);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  MatMul matmul = {routines, epilogue_of(routines, node), is_transposed(node, A)};
  return KERNEL(bind, run, matmul, Bound);
}

const Family matmul_family = {refuse, lay_out, compile};
