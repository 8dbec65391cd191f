#include "clocks.h"

struct Clocks {
  GHashTable *streams;   /* from a label to 1 + its index */
  GHashTable *starters;  /* from a label to how many nodes start it */
  GHashTable *positions; /* of the nodes so far, from 1 */
  GHashTable *sent;      /* from an event to the clock of its Send */
  int count;
  int *seen; /* [stream][other]: the position of the last node there that is sure to be done */
};

static int number_of(GHashTable *table, gconstpointer key) {
  return GPOINTER_TO_INT(g_hash_table_lookup(table, key));
}

Clocks *clocks_new(const GeBlock *block) {
  Clocks *clocks = g_new(Clocks, 1);
  *clocks = (Clocks){g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
  GE_FOR_EACH_NODE(node, block) {
    char *label = (char *)ge_node_stream(node);
    if (!number_of(clocks->streams, label)) {
      g_hash_table_insert(clocks->streams, label, GINT_TO_POINTER(++clocks->count));
    }
    const char *const *targets;
    for (int i = ge_node_activated_streams(node, &targets); i-- > 0;) {
      g_hash_table_insert(clocks->starters, (char *)targets[i],
                          GINT_TO_POINTER(number_of(clocks->starters, targets[i]) + 1));
    }
  }
  clocks->seen = g_new0(int, (gsize)clocks->count *(gsize)clocks->count + 1);
  return clocks;
}

void clocks_free(Clocks *clocks) {
  GHashTable *tables[] = {clocks->streams, clocks->starters, clocks->positions, clocks->sent};
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
  g_free(clocks->seen);
  g_free(clocks);
}

static int stream_of(const Clocks *clocks, const GeNode *node) {
  return number_of(clocks->streams, ge_node_stream(node)) - 1;
}

static void learn(const Clocks *clocks, int stream, const int *clock) {
  int *own = clocks->seen + (ptrdiff_t)stream * clocks->count;
  for (int i = 0; clock && i < clocks->count; i++) own[i] = MAX(own[i], clock[i]);
}

void clocks_advance(Clocks *clocks, const GeNode *node) {
  int stream = stream_of(clocks, node), position = (int)g_hash_table_size(clocks->positions) + 1;
  int *clock = clocks->seen + (ptrdiff_t)stream * clocks->count;
  g_hash_table_insert(clocks->positions, (gpointer)node, GINT_TO_POINTER(position));
  clock[stream] = position;
  const GeOp *op = ge_node_op(node);
  if (!ge_op_steers_streams(op)) return;
  const int64_t *event = &ge_node_attr(node, "event")->i;
  if (op == &ge_op_Send) {
    g_hash_table_insert(clocks->sent, (gpointer)event,
                        g_memdup2(clock, sizeof *clock * (gsize)clocks->count));
  }
  if (op == &ge_op_Recv) learn(clocks, stream, g_hash_table_lookup(clocks->sent, event));
  /* A stream that a loop starts again also starts with the run, so that proves nothing. */
  const char *const *targets;
  for (int i = ge_node_attr(node, "loop")->i ? 0 : ge_node_activated_streams(node, &targets);
       i-- > 0;) {
    int target = number_of(clocks->streams, targets[i]) - 1;
    if (target >= 0 && *targets[i] && number_of(clocks->starters, targets[i]) == 1) {
      learn(clocks, target, clock);
    }
  }
}

bool clocks_order(const Clocks *clocks, const GeNode *earlier, const GeNode *node) {
  int position = number_of(clocks->positions, earlier);
  return position &&
         clocks->seen[stream_of(clocks, node) * clocks->count + stream_of(clocks, earlier)] >=
             position;
}

static bool crosses(const GeNode *earlier, const char *label) {
  if (!ge_node_is_on_stream(earlier) || g_str_equal(ge_node_stream(earlier), label)) return false;
  const char *const *targets;
  for (int i = ge_node_activated_streams(earlier, &targets); i-- > 0;) {
    if (g_str_equal(targets[i], label)) return false;
  }
  return true;
}

void find_crossings(const GeNode *node, GPtrArray *crossings) {
  g_ptr_array_set_size(crossings, 0);
  if (ge_node_is_on_stream(node)) ge_node_append_predecessors(node, crossings);
  for (guint i = crossings->len; i-- > 0;) {
    if (!crosses(crossings->pdata[i], ge_node_stream(node))) {
      g_ptr_array_remove_index_fast(crossings, i);
    }
  }
}

bool has_several_streams(const GeBlock *block) {
  GE_FOR_EACH_NODE(node, block) {
    if (*ge_node_stream(node)) return true;
  }
  return false;
}
