/* The Reduce and Arg ops. */
#include <math.h>

#include "kernels.h"

static Number identity_of(GeFunction function, GeDtype dtype) {
  GeDtypeClass class = ge_dtype_class(dtype);
  bool is_max = function == GE_FUNCTION_Max;
  if (function == GE_FUNCTION_Add || function == GE_FUNCTION_Mul) {
    int unit = function == GE_FUNCTION_Mul;
    return class == GE_REAL ? (Number){.real = unit} : (Number){.integer = unit};
  }
  if (class == GE_REAL) return (Number){.real = is_max ? -INFINITY : INFINITY};
  uint64_t highest = UINT64_MAX >> (64 - 8 * ge_dtype_size(dtype) + (class == GE_SIGNED));
  uint64_t lowest = class == GE_SIGNED ? ~highest : 0;
  return (Number){.natural = is_max ? lowest : highest};
}

Number reduce_elements(GeFunction function, Cursor *cursor, int64_t count) {
  Domain domain = domain_of(cursor->dtype);
  Formula combine = formula_of(function, domain);
  Number result = identity_of(function, cursor->dtype);
  for (; count > 0; count--) result = combine(result, cursor_read(cursor, domain), result);
  return result;
}

typedef struct Reduction {
  unsigned axes;
  GeFunction function; /* combines two elements, or for an Arg op says if the first wins */
} Reduction;

/* A cursor that goes through the reduced axes first, and the number of elements that they span. */
static Cursor start_groups(const GeView *x, unsigned axes, int64_t *group_size) {
  GeView ordered = {x->data, x->dtype};
  *group_size = 1;
  for (unsigned reduced = 0; reduced <= 1; reduced++) {
    for (int axis = 0; axis < x->rank; axis++) {
      if ((axes >> axis & 1) != reduced) continue;
      ordered.dims[ordered.rank] = x->dims[axis];
      ordered.strides[ordered.rank++] = x->strides[axis];
      if (reduced) *group_size *= x->dims[axis];
    }
  }
  return cursor_start(&ordered);
}

static void bind_reduce(GeTask *task) {
  const GeOp *op = ge_node_op(task->node);
  Reduction *how = task->state;
  *how = (Reduction){ge_node_reduced_axes(task->node), GE_FUNCTION_Add};
  if (op == &ge_op_ReduceProd) how->function = GE_FUNCTION_Mul;
  if (op == &ge_op_ReduceMax) how->function = GE_FUNCTION_Max;
  if (op == &ge_op_ReduceMin) how->function = GE_FUNCTION_Min;
}

static bool run_reduce(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Reduction *how = task->state;
  bool is_mean = ge_node_op(task->node) == &ge_op_ReduceMean;
  Domain domain = domain_of(task->inputs[0]->dtype);
  int64_t size;
  Cursor input = start_groups(task->inputs[0], how->axes, &size);
  Cursor output = cursor_start(task->outputs[0]);
  Number divisor =
      domain == DOMAIN_REAL ? (Number){.real = (double)size} : (Number){.integer = size};
  for (int64_t left = ge_view_count(task->outputs[0]); left > 0; left--) {
    Number result = reduce_elements(how->function, &input, size);
    if (is_mean) result = formula_of(GE_FUNCTION_Div, domain)(result, divisor, divisor);
    cursor_write(&output, domain, result);
  }
  return true;
}

const GeKernel reference_reduce = {bind_reduce, run_reduce, .state_size = sizeof(Reduction)};

static void bind_arg(GeTask *task) {
  bool ties_win = ge_node_attr(task->node, "select_last_index")->i;
  GeFunction greater = ties_win ? GE_FUNCTION_GreaterOrEqual : GE_FUNCTION_Greater;
  GeFunction less = ties_win ? GE_FUNCTION_LessOrEqual : GE_FUNCTION_Less;
  *(Reduction *)task->state = (Reduction){ge_node_reduced_axes(task->node),
                                          ge_node_op(task->node) == &ge_op_ArgMax ? greater : less};
}

/* The first NaN beats every number, as it does in ReduceMax and ReduceMin. */
static int64_t find_winner(GeFunction function, Cursor *cursor, int64_t count) {
  Domain domain = domain_of(cursor->dtype);
  Formula beats = formula_of(function, domain);
  Number best = cursor_read(cursor, domain);
  int64_t winner = 0;
  for (int64_t i = 1; i < count; i++) {
    Number x = cursor_read(cursor, domain);
    Number verdict = beats(x, best, best);
    if (domain == DOMAIN_REAL ? verdict.real != 0 || (isnan(x.real) && !isnan(best.real))
                              : verdict.integer != 0) {
      best = x;
      winner = i;
    }
  }
  return winner;
}

static bool run_arg(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Reduction *how = task->state;
  int64_t size;
  Cursor input = start_groups(task->inputs[0], how->axes, &size);
  Cursor output = cursor_start(task->outputs[0]);
  for (int64_t left = ge_view_count(task->outputs[0]); left > 0; left--) {
    Number winner = {.integer = find_winner(how->function, &input, size)};
    cursor_write(&output, DOMAIN_INTEGER, winner);
  }
  return true;
}

const GeKernel reference_arg = {bind_arg, run_arg, .state_size = sizeof(Reduction)};
