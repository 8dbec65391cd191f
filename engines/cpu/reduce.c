/* Reductions. The input is laid out so that the reduced axes are together: [outer, length, inner].
 */
#include "reduce.h"

#include <math.h>

/* A long reduction goes in two rounds. That shares it out, and keeps a float sum accurate. */
enum { PART_ROWS = 512, PART_LENGTH = 1 << 15, PART_COLUMNS = 256 };

typedef struct Reduce {
  const Routines *routines;
  Reduction reduction;
  bool mean;
  unsigned axes;
} Reduce;

/* out[outer][part][inner] = factor * the reduction over that part of in[outer][length][inner]. */
typedef struct Round {
  const Reduce *reduce;
  float *out;
  const float *in;
  int64_t outer, length, inner, parts;
  double factor;
} Round;

bool reduction_of(const GeNode *node, Reduction *reduction) {
  const GeOp *op = ge_node_op(node);
  *reduction = op == &ge_op_ReduceMax   ? REDUCE_MAX
               : op == &ge_op_ReduceMin ? REDUCE_MIN
                                        : REDUCE_SUM;
  return *reduction != REDUCE_SUM || op == &ge_op_ReduceSum || op == &ge_op_ReduceMean;
}

double reduction_join(Reduction reduction, double a, double b) {
  if (reduction == REDUCE_SUM) return a + b;
  return isnan(a) || (reduction == REDUCE_MAX ? a > b : a < b) ? a : b;
}

/* The input's own order, with the reduced axes moved up to the innermost of them. */
static void gathered_order(const GeNode *node, int *order) {
  unsigned axes = ge_node_reduced_axes(node);
  int rank = ge_node_input_type(node, 0)->rank, own[GE_MAX_RANK], end = 0, count = 0;
  ge_value_order(ge_node_input(node, 0), own);
  for (int i = 0; i < rank; i++) {
    if (axes >> own[i] & 1) end = i + 1;
  }
  for (unsigned reduced = 0; reduced <= 1; reduced++) {
    for (int i = 0; i < end; i++) {
      if ((axes >> own[i] & 1) == reduced) order[count++] = own[i];
    }
  }
  for (int i = end; i < rank; i++) order[i] = own[i];
}

static void lay_out(G_GNUC_UNUSED const Routines *routines, const GeNode *node,
                    GePortLayout *inputs, GePortLayout *output) {
  unsigned axes = ge_node_reduced_axes(node);
  int rank = ge_node_input_type(node, 0)->rank;
  unsigned dropped = output_type(node)->rank < rank ? axes : 0;
  gathered_order(node, inputs[0].order);
  for (int i = 0, count = 0; i < rank; i++) {
    int axis = inputs[0].order[i];
    if (!(dropped >> axis & 1)) {
      output->order[count++] = axis - __builtin_popcount(dropped & ((1U << axis) - 1));
    }
  }
}

/* The strides tell where the reduced axes lie. With none, it is a copy of one long row. */
static void bind(GeTask *task) {
  const Reduce *reduce = task->data;
  const GeView *input = task->inputs[0];
  Round *round = task->state;
  int64_t results = ge_view_count(task->outputs[0]);
  *round = (Round){reduce, .length = 1, .inner = results};
  for (int axis = 0; axis < input->rank; axis++) {
    if (!(reduce->axes >> axis & 1)) continue;
    round->length *= input->dims[axis];
    if (input->dims[axis] > 1) round->inner = MIN(round->inner, input->strides[axis]);
  }
  if (!round->length) round->inner = results; /* the strides of nothing mean nothing */
  round->outer = results / round->inner;
  round->parts = MAX(divide_up(round->length, round->inner == 1 ? PART_LENGTH : PART_ROWS), 1);
  if (round->parts > 1) {
    task->shared_size = sizeof(float) * (size_t)(round->outer * round->parts * round->inner);
  }
}

static void run_units(const void *data, int64_t first, int64_t end, G_GNUC_UNUSED int worker) {
  const Round *round = data;
  const Routines *routines = round->reduce->routines;
  Reduction reduction = round->reduce->reduction;
  int64_t strips = divide_up(round->inner, PART_COLUMNS);
  for (int64_t unit = first; unit < end; unit++) {
    int64_t row = unit / strips, column = unit % strips * PART_COLUMNS, part = row % round->parts;
    int64_t start = part_start(round->length, round->parts, part);
    int64_t length = part_start(round->length, round->parts, part + 1) - start;
    const float *in =
        round->in + (row / round->parts * round->length + start) * round->inner + column;
    float *out = round->out + row * round->inner + column;
    if (round->inner == 1) {
      *out = (float)(routines->reduce_line(reduction, in, length) * round->factor);
    } else {
      routines->reduce_columns(reduction, out, in, round->inner, length,
                               MIN(PART_COLUMNS, round->inner - column), (float)round->factor);
    }
  }
}

static void run_round(GeWorkers *workers, const Round *round) {
  int64_t units = round->outer * round->parts * divide_up(round->inner, PART_COLUMNS);
  double cycles = (double)(round->outer * round->length * round->inner) / 8 + (double)units * 30;
  run_ranges(workers, units, cycles, run_units, round);
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  Round round = *(const Round *)task->state;
  double factor = round.reduce->mean ? 1 / (double)round.length : 1;
  round.in = task->inputs[0]->data;
  if (round.parts > 1) {
    round.out = task->shared;
    round.factor = 1;
    run_round(task->workers, &round);
    round = (Round){round.reduce, NULL, round.out, round.outer, round.parts, round.inner, 1};
  }
  round.out = task->outputs[0]->data;
  round.factor = factor;
  run_round(task->workers, &round);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  Reduce reduce = {routines, .mean = ge_node_op(node) == &ge_op_ReduceMean,
                   .axes = ge_node_reduced_axes(node)};
  reduction_of(node, &reduce.reduction);
  return KERNEL(bind, run, reduce, Round);
}

const Family reduce_family = {refuse_unless_float, lay_out, compile};
