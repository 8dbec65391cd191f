/* Attention, a head and a few queries at a time, so that the scores never leave the cache. */
#include "product.h"
#include "walk.h"

enum { QUERIES, KEYS, VALUES, MASK, OUT, OPERANDS }; /* the first four are the ports */
enum { BLOCK_ROWS = 24 };

typedef struct Attention {
  const Routines *routines;
  Epilogue none;
  float scale;
} Attention;

typedef struct Bound {
  Walk heads;                /* its operand 0 is the output, then come the ports */
  GeView matrices[OPERANDS]; /* of one head */
  Product scores, mixture;
  int64_t parts; /* into which each head's queries are split */
  double cycles;
} Bound;

static void lay_out(G_GNUC_UNUSED const Routines *routines, const GeNode *node,
                    GePortLayout *inputs, GePortLayout *output) {
  const GeValue *queries = ge_node_input(node, QUERIES);
  int last = ge_value_type(queries)->rank - 1;
  demand_axis_last(&inputs[QUERIES], GE_DEMAND_ROWS, queries, last);
  inputs[KEYS].demand = inputs[VALUES].demand = GE_DEMAND_NOTHING;
  inputs[MASK].demand = GE_DEMAND_ROWS;
  /* Heads that were split from one row are joined again without a copy. */
  if (output_type(node)->rank == last + 1) demand_axis_last(output, GE_DEMAND_ROWS, queries, last);
}

/* Splits a view into its last two axes and those before. */
static GeView split_matrix(const GeView *view, GeView *batches) {
  GeView matrix = {NULL, GE_FLOAT32, 2, {1, 1}};
  *batches = view ? *view : (GeView){0};
  for (int i = 1; i >= 0 && batches->rank; i--) {
    batches->rank--;
    matrix.dims[i] = batches->dims[batches->rank];
    matrix.strides[i] = batches->strides[batches->rank];
  }
  return matrix;
}

static int64_t packed_floats(const Product *product) {
  return product->segment_depth * product->panels.vectors * product->panels.lanes;
}

static void bind(GeTask *task) {
  const Attention *attention = task->data;
  Bound *bound = task->state;
  GeView batches[OPERANDS], *matrices = bound->matrices;
  for (int i = 0; i < OPERANDS; i++) {
    matrices[i] = split_matrix(i == OUT ? task->outputs[0] : task->inputs[i], &batches[i]);
  }
  const GeView *walked[] = {&batches[OUT], &batches[QUERIES], &batches[KEYS], &batches[VALUES],
                            &batches[MASK]};
  walk_init(&bound->heads, walked, OPERANDS, 0, false);
  int64_t queries = matrices[OUT].dims[0], keys = matrices[KEYS].dims[1];
  const Routines *routines = attention->routines;
  bound->scores = (Product){routines, &attention->none,       panels_of(routines, keys),
                            1,        matrices[KEYS].dims[0], round_up(keys, MAX_LANES)};
  bound->mixture =
      (Product){routines, &attention->none,        panels_of(routines, matrices[OUT].dims[1]), 1,
                keys,     matrices[OUT].strides[0]};
  int64_t heads = walk_count(&bound->heads, bound->heads.rank),
          workers = ge_workers_count(task->workers);
  int64_t packed = packed_floats(&bound->scores) + packed_floats(&bound->mixture);
  bound->parts =
      heads % workers && heads < 4 * workers ? MIN(workers, divide_up(queries, BLOCK_ROWS)) : 1;
  bound->cycles = (double)heads * ((double)(queries + 8) * (double)(packed + 32 * keys) / 32);
  task->scratch_size = sizeof(float) * (size_t)(packed + BLOCK_ROWS * bound->scores.out_pitch);
}

static void pack(const Product *product, GeView matrix, const float *data, float *packed) {
  matrix.data = (void *)data;
  for (int64_t i = 0; i < product->panels.count; i++) {
    pack_panel(product->routines, &matrix, i, packed);
  }
}

static void multiply(const Product *product, const float *a, int64_t pitch, int64_t rows,
                     const float *packed, float *out) {
  const float *starts[BLOCK_ROWS];
  product_list_rows(starts, a, pitch, rows);
  product_run(product, &(Block){starts, 0, rows, 0, product->panels.count, packed, .out = out});
}

static void run_parts(const void *data, int64_t first, int64_t end, int worker) {
  const GeTask *task = data;
  const Attention *attention = task->data;
  const Bound *bound = task->state;
  const GeView *matrices = bound->matrices;
  float *keys = ge_task_scratch(task, worker), *values = keys + packed_floats(&bound->scores);
  float *scores = values + packed_floats(&bound->mixture);
  int64_t pitch = bound->scores.out_pitch;
  for (int64_t index = first; index < end; index++) {
    int64_t offsets[OPERANDS], *at = offsets + 1, part = index % bound->parts;
    walk_offsets(&bound->heads, bound->heads.rank, index / bound->parts, offsets);
    if (index == first || !part) {
      pack(&bound->scores, matrices[KEYS], input_data(task, KEYS) + at[KEYS], keys);
      pack(&bound->mixture, matrices[VALUES], input_data(task, VALUES) + at[VALUES], values);
    }
    int64_t last = part_start(matrices[OUT].dims[0], bound->parts, part + 1);
    for (int64_t row = part_start(matrices[OUT].dims[0], bound->parts, part); row < last;
         row += BLOCK_ROWS) {
      int64_t rows = MIN(BLOCK_ROWS, last - row), query_pitch = matrices[QUERIES].strides[0];
      multiply(&bound->scores, input_data(task, QUERIES) + at[QUERIES] + row * query_pitch,
               query_pitch, rows, keys, scores);
      for (int64_t i = 0; i < rows && pitch; i++) {
        const float *mask = input_data(task, MASK);
        if (mask) mask += at[MASK] + (row + i) * matrices[MASK].strides[0];
        attention->routines->softmax(scores + i * pitch, scores + i * pitch, matrices[KEYS].dims[1],
                                     attention->scale, mask, matrices[MASK].strides[1]);
      }
      float *out = (float *)task->outputs[0]->data + offsets[0] + row * matrices[OUT].strides[0];
      multiply(&bound->mixture, scores, pitch, rows, values, out);
    }
  }
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Bound *bound = task->state;
  int64_t heads = walk_count(&bound->heads, bound->heads.rank);
  run_ranges(task->workers, heads * bound->parts, bound->cycles, run_parts, task);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  Attention attention = {routines, epilogue_of(routines, NULL),
                         (float)ge_node_attr(node, "scale")->f};
  return KERNEL(bind, run, attention, Bound);
}

const Family attention_family = {refuse_unless_float, lay_out, compile};
