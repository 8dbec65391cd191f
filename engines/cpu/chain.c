/* Runs a formula in one pass over its operands, a piece at a time. A piece's intermediate results
 * stay in the first cache. An operand that is not rows of floats is converted into one as it goes.
 */

#include "formula.h"
#include "reduce.h"
#include "walk.h"

enum { PIECE_FLOATS = 1024 };

typedef struct Bound {
  Walk walk; /* its operands are the places: the output, then the inputs */
  Pieces pieces;
  int64_t buffers[MAX_WALK_OPERANDS]; /* in the scratch, or -1 for one that is used in place */
  int64_t pitch;                      /* of buffers and registers */
  int64_t registers;                  /* where they start */
  double cycles;
  bool is_plain; /* one piece, with every operand used in place: all that a small tensor needs */
} Bound;

static const char *refuse(const GeNode *node) {
  if (ge_node_op(node) != &ge_op_Chain) return formula_refuse_function(node);
  Formula *formula = formula_compile(NULL, node);
  if (!formula) return "its body is not a short formula in float32";
  formula_free(formula);
  return NULL;
}

static const GeNode *final_reduction(const GeNode *node) {
  if (ge_node_op(node) != &ge_op_Chain) return NULL;
  const GeNode *last =
      ge_value_node(ge_node_input(ge_block_net_output(ge_node_block(node, "body")), 0));
  return ge_node_op(last)->function ? NULL : last;
}

/* The result lies as the first input that has its shape does, weights aside. */
static void lay_out(G_GNUC_UNUSED const Routines *routines, const GeNode *node,
                    GePortLayout *inputs, GePortLayout *output) {
  bool reduces = final_reduction(node);
  const GeType *shape = reduces ? ge_node_input_type(final_reduction(node), 0) : output_type(node);
  output->demand = GE_DEMAND_NOTHING;
  int best = 0;
  for (int port = 0; port < ge_node_input_count(node); port++) {
    const GeValue *input = ge_node_input(node, port);
    const GeType *type = ge_value_type(input);
    int score = 0;
    for (int axis = 0; type->rank == shape->rank && axis < type->rank; axis++) {
      score += type->dims[axis] != 1 && ge_value_storage(input)->strides[axis] ? 2 : 0;
    }
    bool full = ge_type_same_shape(type, shape);
    score = full ? score + !ge_value_is_constant(input) : 0;
    inputs[port].demand = reduces && full ? GE_DEMAND_ROWS : GE_DEMAND_NOTHING;
    inputs[port].overwritable = !reduces;
    if (!reduces && score > best) ge_value_order(input, output->order);
    best = MAX(best, score);
  }
}

/* The output, stretched over the axis that is reduced. */
static GeView unreduced_output(const GeTask *task, bool keeps_axis) {
  GeView view = *task->outputs[0];
  view.rank += !keeps_axis;
  view.dims[view.rank - 1] = 1;
  view.strides[view.rank - 1] = 0;
  for (int i = 0; i < task->input_count; i++) {
    const GeView *input = task->inputs[i];
    if (input->rank && input->dims[input->rank - 1] != 1) {
      view.dims[view.rank - 1] = input->dims[input->rank - 1];
    }
  }
  return view;
}

static void bind(GeTask *task) {
  const Formula *formula = task->data;
  Bound *bound = task->state;
  Walk *walk = &bound->walk;
  GeView out = formula->reduces ? unreduced_output(task, formula->keeps_axis) : *task->outputs[0];
  const GeView *views[MAX_WALK_OPERANDS] = {&out};
  for (int i = 0; i < task->input_count; i++) views[PLACE_INPUTS + i] = task->inputs[i];
  walk_init(walk, views, PLACE_INPUTS + task->input_count, formula->reduces, true);
  walk_pad(walk, 2);
  bound->pieces = walk_cut(walk, PIECE_FLOATS, PIECE_FLOATS);
  bound->pitch = round_up(bound->pieces.columns, MAX_LANES);
  bound->cycles = (double)ge_view_count(&out) * (formula->instructions->len + 2) / 8;

  int64_t floats = 0, piece = bound->pieces.rows * bound->pitch;
  for (int i = 0; i < walk->operands; i++) {
    bool in_place = views[i]->dtype == GE_FLOAT32 && !(i == PLACE_OUT && formula->reduces) &&
                    (walk->strides[i][walk->rank - 1] == 1 || walk->dims[walk->rank - 1] == 1);
    bound->buffers[i] = in_place ? -1 : floats;
    floats += in_place ? 0 : piece;
  }
  bound->is_plain = !floats && bound->pieces.count == 1;
  bound->registers = floats;
  task->scratch_size = sizeof(float) * (size_t)(floats + formula->registers * piece);
}

static void convert_line(float *to, GeDtype dtype, const char *from, int64_t step, int64_t count) {
#define CONVERT(type, value)                       \
  for (int64_t i = 0; i < count; i++) {            \
    type element = ((const type *)from)[i * step]; \
    to[i] = (float)(value);                        \
  }
  if (dtype == GE_FLOAT32) {
    CONVERT(float, element)
  } else if (dtype == GE_BOOL) {
    CONVERT(uint8_t, element != 0)
  } else if (dtype == GE_UINT8) {
    CONVERT(uint8_t, element)
  } else if (dtype == GE_INT64) {
    CONVERT(int64_t, element)
  } else {
    for (int64_t i = 0; i < count; i++) {
      to[i] = (float)ge_load_real(dtype, from + i * step * (int64_t)ge_dtype_size(dtype));
    }
  }
}

static Span load(const GeTask *task, int place, const Piece *piece, float *scratch) {
  const Bound *bound = task->state;
  const GeView *view = place == PLACE_OUT ? task->outputs[0] : task->inputs[place - PLACE_INPUTS];
  const int64_t *strides = bound->walk.strides[place] + bound->walk.rank - 2;
  if (bound->buffers[place] < 0) {
    return (Span){(float *)view->data + piece->offsets[place], strides[0], 1};
  }
  Span span = {scratch + bound->buffers[place], bound->pitch, 1};
  if (place == PLACE_OUT) return span;
  /* What is the same along a row is one vector, and what is the same down the rows is one row. */
  int64_t size = (int64_t)ge_dtype_size(view->dtype);
  span.step = strides[1] != 0;
  span.pitch = strides[0] ? bound->pitch : 0;
  for (int64_t row = 0; row < (strides[0] ? piece->rows : 1); row++) {
    const char *from = (const char *)view->data + (piece->offsets[place] + row * strides[0]) * size;
    convert_line(span.data + row * span.pitch, view->dtype, from, strides[1],
                 span.step ? piece->columns : MAX_LANES);
  }
  return span;
}

static void store(const GeTask *task, const Span *span, const Piece *piece) {
  const Bound *bound = task->state;
  const GeView *view = task->outputs[0];
  const int64_t *strides = bound->walk.strides[PLACE_OUT] + bound->walk.rank - 2;
  for (int64_t row = 0; row < piece->rows; row++) {
    const float *from = span->data + row * span->pitch;
    int64_t at = piece->offsets[PLACE_OUT] + row * strides[0];
    for (int64_t i = 0; i < piece->columns; i++, at += strides[1]) {
      if (view->dtype == GE_BOOL) {
        ((uint8_t *)view->data)[at] = from[i] != 0;
      } else {
        ((float *)view->data)[at] = from[i];
      }
    }
  }
}

static inline void run_formula(const Formula *formula, Span *spans, int64_t rows, int64_t columns) {
  const Constant *constants = (const Constant *)formula->constants->data;
  const Instruction *step = (const Instruction *)formula->instructions->data;
#define SPAN(place) ((place) < 0 ? &constants[~(place)].span : &spans[place])
  for (const Instruction *end = step + formula->instructions->len; step < end; step++) {
    step->function(&spans[step->out], SPAN(step->in[0]), SPAN(step->in[1]), SPAN(step->in[2]), rows,
                   columns);
  }
}

static inline void place_registers(const GeTask *task, Span *spans, float *scratch) {
  const Bound *bound = task->state;
  for (int i = 0; i < ((const Formula *)task->data)->registers; i++) {
    spans[PLACE_REGISTERS + i] =
        (Span){scratch + bound->registers + i * bound->pieces.rows * bound->pitch, bound->pitch, 1};
  }
}

/* `spans` has the registers, and gets the rest. */
static void run_piece(const GeTask *task, const Piece *piece, Span *spans, float *scratch) {
  for (int place = 0; place < PLACE_INPUTS + task->input_count; place++) {
    spans[place] = load(task, place, piece, scratch);
  }
  run_formula(task->data, spans, piece->rows, piece->columns);
}

static void run_plain(const GeTask *task) {
  const Bound *bound = task->state;
  int rows = bound->walk.rank - 2;
  Span spans[PLACES];
  place_registers(task, spans, ge_task_scratch(task, 0));
  spans[PLACE_OUT] = (Span){task->outputs[0]->data, bound->walk.strides[PLACE_OUT][rows], 1};
  for (int i = 0; i < task->input_count; i++) {
    spans[PLACE_INPUTS + i] =
        (Span){task->inputs[i]->data, bound->walk.strides[PLACE_INPUTS + i][rows], 1};
  }
  run_formula(task->data, spans, bound->pieces.rows, bound->pieces.columns);
}

/* The pieces across some rows. If there are several, each has one row. */
static void reduce_rows(const GeTask *task, int64_t index, Span *spans, float *scratch) {
  const Formula *formula = task->data;
  const Bound *bound = task->state;
  const Walk *walk = &bound->walk;
  Pieces pieces = bound->pieces;
  pieces.across = MAX(pieces.across, 1); /* an empty row still has a result */
  double factor = formula->mean ? 1 / (double)walk->dims[walk->rank - 1] : 1, result = 0;
  for (int64_t part = 0; part < pieces.across; part++) {
    Piece piece;
    walk_piece(walk, &pieces, index * pieces.across + part, &piece);
    if (piece.columns) run_piece(task, &piece, spans, scratch);
    float *out = (float *)task->outputs[0]->data + piece.offsets[PLACE_OUT];
    for (int64_t row = 0; row < piece.rows; row++) {
      const float *line = scratch + bound->buffers[PLACE_OUT] + row * bound->pitch;
      double own = formula->routines->reduce_line(formula->reduction, line, piece.columns);
      result = part ? reduction_join(formula->reduction, result, own) : own;
      out[row * walk->strides[PLACE_OUT][walk->rank - 2]] = (float)(result * factor);
    }
  }
}

static void run_pieces(const void *data, int64_t first, int64_t end, int worker) {
  const GeTask *task = data;
  const Formula *formula = task->data;
  const Bound *bound = task->state;
  float *scratch = ge_task_scratch(task, worker);
  Span spans[PLACES];
  place_registers(task, spans, scratch);
  for (int64_t index = first; index < end; index++) {
    if (formula->reduces) {
      reduce_rows(task, index, spans, scratch);
      continue;
    }
    Piece piece;
    walk_piece(&bound->walk, &bound->pieces, index, &piece);
    run_piece(task, &piece, spans, scratch);
    if (bound->buffers[PLACE_OUT] >= 0) store(task, &spans[PLACE_OUT], &piece);
  }
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Formula *formula = task->data;
  const Bound *bound = task->state;
  if (bound->is_plain) {
    run_plain(task);
    return true;
  }
  int64_t row_pieces = walk_count(&bound->walk, bound->walk.rank - 2) * bound->pieces.down;
  run_ranges(task->workers, formula->reduces ? row_pieces : bound->pieces.count, bound->cycles,
             run_pieces, task);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  return (GeKernel){bind, run, formula_compile(routines, node), formula_free, sizeof(Bound)};
}

const Family chain_family = {refuse, lay_out, compile};
