#include "kernel.h"

enum { MIN_ITEM_CYCLES = 3000, BALANCED_ITEM_CYCLES = 20000, MAX_ITEMS_PER_WORKER = 16 };

const char *refuse_unless_float(const GeNode *node) {
  return output_type(node)->dtype == GE_FLOAT32 ? NULL : "it is not float32";
}

void demand_axis_last(GePortLayout *port, GeDemand demand, const GeValue *like, int axis) {
  int rank = ge_value_type(like)->rank, order[GE_MAX_RANK];
  ge_value_order(like, order);
  port->demand = demand;
  for (int i = 0, kept = 0; i < rank; i++) {
    port->order[order[i] == axis ? rank - 1 : kept++] = order[i];
  }
}

void demand_channels_last(GePortLayout *port, GeDemand demand, int rank) {
  port->demand = demand;
  for (int i = 1; i < rank; i++) port->order[i] = i == rank - 1 ? 1 : i + 1;
}

int64_t count_items(const GeWorkers *workers, int64_t units, double cycles) {
  int64_t count = workers ? ge_workers_count(workers) : 1;
  if (count == 1) return 1;
  double each = CLAMP(cycles / (double)count / BALANCED_ITEM_CYCLES, 1, MAX_ITEMS_PER_WORKER);
  int64_t items = (int64_t)MIN((double)(count * (int64_t)each), cycles / MIN_ITEM_CYCLES);
  return MAX(MIN(items, units), 1);
}

typedef struct Ranges {
  RangeFunc work;
  const void *data;
  int64_t units, items;
} Ranges;

static void run_range(const void *data, int64_t item, int worker) {
  const Ranges *ranges = data;
  ranges->work(ranges->data, ranges->units * item / ranges->items,
               ranges->units * (item + 1) / ranges->items, worker);
}

void run_ranges(GeWorkers *workers, int64_t units, double cycles, RangeFunc work,
                const void *data) {
  int64_t items = count_items(workers, units, cycles);
  if (items == 1) {
    work(data, 0, units, 0);
  } else {
    ge_workers_run(workers, items, run_range, &(Ranges){work, data, units, items});
  }
}
