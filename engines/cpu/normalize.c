/* Softmax and LayerNormalization: each line is read, reduced and rewritten while it is in cache. */
#include "kernel.h"
#include "walk.h"

typedef struct Lines {
  const Routines *routines;
  unsigned axes;
  bool softmax;
  float epsilon;
} Lines;

typedef struct Bound {
  Walk walk; /* over the lines */
  int64_t length;
} Bound;

static bool spans_one_axis(const GeNode *node) {
  unsigned axes = ge_node_reduced_axes(node);
  return !(axes & (axes - 1));
}

static const char *refuse_softmax(const GeNode *node) {
  return spans_one_axis(node) ? refuse_unless_float(node) : "it spans several axes";
}

static const char *refuse_layer_norm(const GeNode *node) {
  const GeType *x = output_type(node);
  for (int port = 1; port <= 2; port++) {
    const GeType *type = ge_node_input(node, port) ? ge_node_input_type(node, port) : NULL;
    for (int axis = 0; type && axis < x->rank; axis++) {
      int own = axis - (x->rank - type->rank);
      if ((own < 0 ? 1 : type->dims[own]) != (axis < ge_node_axis(node) ? 1 : x->dims[axis])) {
        return "its scale or bias is not shaped like what it normalises";
      }
    }
  }
  return refuse_unless_float(node);
}

static void lay_out(G_GNUC_UNUSED const Routines *routines, const GeNode *node,
                    GePortLayout *inputs, GePortLayout *output) {
  if (spans_one_axis(node)) {
    demand_axis_last(&inputs[0], GE_DEMAND_ROWS, ge_node_input(node, 0), ge_node_axis(node));
  }
  *output = inputs[0];
  inputs[0].overwritable = true;
}

static void bind(GeTask *task) {
  const Lines *lines = task->data;
  Bound *bound = task->state;
  GeView starts = *task->outputs[0];
  bound->length = 1;
  for (int axis = 0; axis < starts.rank; axis++) {
    if (!(lines->axes >> axis & 1)) continue;
    bound->length *= starts.dims[axis];
    starts.dims[axis] = 1;
  }
  walk_init(&bound->walk, (const GeView *[]){&starts, task->inputs[0]}, 2, 0, true);
}

static void run_lines(const void *data, int64_t first, int64_t end, G_GNUC_UNUSED int worker) {
  const GeTask *task = data;
  const Lines *lines = task->data;
  const Bound *bound = task->state;
  for (int64_t index = first; index < end; index++) {
    int64_t at[2];
    walk_offsets(&bound->walk, bound->walk.rank, index, at);
    float *out = (float *)task->outputs[0]->data + at[0];
    const float *in = input_data(task, 0) + at[1];
    if (lines->softmax) {
      lines->routines->softmax(out, in, bound->length, 1, NULL, 0);
    } else {
      lines->routines->normalize(out, in, bound->length, lines->epsilon, input_data(task, 1),
                                 input_data(task, 2));
    }
  }
}

static bool run(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Bound *bound = task->state;
  int64_t count = walk_count(&bound->walk, bound->walk.rank);
  run_ranges(task->workers, count, (double)count * (80 + (double)bound->length / 2), run_lines,
             task);
  return true;
}

static GeKernel compile(const Routines *routines, const GeNode *node) {
  Lines lines = {routines, ge_node_reduced_axes(node), ge_node_op(node) == &ge_op_Softmax,
                 (float)ge_node_attr(node, "epsilon")->f};
  return KERNEL(bind, run, lines, Bound);
}

const Family softmax_family = {refuse_softmax, lay_out, compile};
const Family layer_norm_family = {refuse_layer_norm, lay_out, compile};
