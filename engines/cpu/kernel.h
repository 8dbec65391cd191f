/* What the engine knows of each family of ops, and the small helpers that the families share. */
#pragma once

#include <ge/engine.h>
#include <ge/ops.h>

#include "routines.h"

/* The engine's three questions, for one family. `routines` is the engine's state. */
typedef struct Family {
  const char *(*refuse)(const GeNode *node);
  void (*lay_out)(const Routines *routines, const GeNode *node, GePortLayout *inputs,
                  GePortLayout *output);
  GeKernel (*compile)(const Routines *routines, const GeNode *node);
} Family;

extern const Family attention_family, chain_family, concat_family, conv_family, copy_family,
    gather_family, layer_norm_family, matmul_family, pack_family, pad_family, reduce_family,
    softmax_family, window_family, winograd_family;

/* A kernel whose data is a copy of `settings`, and whose state is a `State`. */
#define KERNEL(bind_function, run_function, settings, State)                                 \
  ((GeKernel){bind_function, run_function, g_memdup2(&(settings), sizeof(settings)), g_free, \
              sizeof(State)})

static inline int64_t divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

static inline int64_t round_up(int64_t a, int64_t multiple) {
  return divide_up(a, multiple) * multiple;
}

/* Where part `index` of `parts` even ones starts. */
static inline int64_t part_start(int64_t total, int64_t parts, int64_t index) {
  return total / parts * index + MIN(index, total % parts);
}

static inline const GeType *output_type(const GeNode *node) {
  return ge_value_type(ge_node_output(node, 0));
}

/* The data of an optional input, or NULL. */
static inline const float *input_data(const GeTask *task, int port) {
  return port < task->input_count && task->inputs[port] ? task->inputs[port]->data : NULL;
}

const char *refuse_unless_float(const GeNode *node);

/* Demands `demand`, with `axis` innermost and the others as they lie in `like`. */
void demand_axis_last(GePortLayout *port, GeDemand demand, const GeValue *like, int axis);
void demand_channels_last(GePortLayout *port, GeDemand demand, int rank);

/* Into how many items to split `units` pieces that take `cycles` in all: one if sharing would cost
 * more than it saves, otherwise a multiple of the workers with some to spare for balance. */
int64_t count_items(const GeWorkers *workers, int64_t units, double cycles);

/* Splits `units` into items, and calls `work` on the range of each. */
typedef void (*RangeFunc)(const void *data, int64_t first, int64_t end, int worker);
void run_ranges(GeWorkers *workers, int64_t units, double cycles, RangeFunc work, const void *data);
