#include "profile.h"

#include "timing.h"

typedef struct Recorder {
  GHashTable *samples; /* from a node to its time in each run */
  int run, runs;
} Recorder;

void profile_clear(Profile *profile) {
  g_clear_pointer(&profile->nodes, g_array_unref);
  g_clear_pointer(&profile->ops, g_array_unref);
}

static void record(const GeNode *node, int64_t start, int64_t end, void *data) {
  Recorder *recorder = data;
  double *samples = g_hash_table_lookup(recorder->samples, node);
  if (!samples) {
    samples = g_new0(double, recorder->runs);
    g_hash_table_insert(recorder->samples, (void *)node, samples);
  }
  samples[recorder->run] += ms_of_ns(end - start);
}

static void add_to_op(GArray *ops, Cost cost) {
  for (guint i = 0; i < ops->len; i++) {
    Cost *op = &g_array_index(ops, Cost, i);
    if (ge_node_op(op->node) == ge_node_op(cost.node) &&
        ge_node_engine(op->node) == ge_node_engine(cost.node)) {
      op->node_count++;
      op->ms += cost.ms;
      return;
    }
  }
  g_array_append_val(ops, cost);
}

static int largest_first(const void *a, const void *b) {
  double first = ((const Cost *)a)->ms, second = ((const Cost *)b)->ms;
  return (first < second) - (first > second);
}

bool profile_measure(Profile *profile, Model *model, int runs, GError **error) {
  g_autoptr(GHashTable) samples = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  for (Recorder recorder = {samples, 0, runs}; recorder.run < runs; recorder.run++) {
    if (!model_trace(model, record, &recorder, error)) return false;
  }

  profile->nodes = g_array_new(false, false, sizeof(Cost));
  profile->ops = g_array_new(false, false, sizeof(Cost));
  GHashTableIter entries;
  g_hash_table_iter_init(&entries, samples);
  for (void *node, *times; g_hash_table_iter_next(&entries, &node, &times);) {
    Cost cost = {node, 1, timing_of(times, runs).median};
    g_array_append_val(profile->nodes, cost);
    add_to_op(profile->ops, cost);
    profile->total_ms += cost.ms;
  }
  g_array_sort(profile->nodes, largest_first);
  g_array_sort(profile->ops, largest_first);
  return true;
}
