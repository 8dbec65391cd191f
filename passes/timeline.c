#include "timeline.h"

bool is_write(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  return op == &ge_op_Carry || op == &ge_op_Append || op == &ge_op_Count ||
         ge_op_writes_variables(op);
}

GeValue *base_of(const GeNode *node, int port) {
  const GeValue *input = ge_node_input(node, port);
  return input ? ge_value_storage(input)->base : NULL;
}

Timeline timeline_of(const GeGraph *graph) {
  int ids = ge_graph_node_id_limit(graph) + 1;
  Timeline timeline = {ge_graph_nodes(graph, false), g_new0(int, ids), g_new0(int, ids),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                       g_hash_table_new(NULL, NULL)};
  for (int i = 0; i < (int)timeline.nodes->len; i++) {
    const GeNode *node = timeline.nodes->pdata[i];
    timeline.starts[ge_node_id(node)] = i;
    for (const GeNode *holder = node; holder; holder = ge_block_owner(ge_node_parent(holder))) {
      timeline.ends[ge_node_id(holder)] = i;
    }
    for (int port = 0; *ge_node_stream(node) && port < ge_node_input_count(node); port++) {
      g_hash_table_add(timeline.shared, base_of(node, port));
    }
    for (int port = 0; is_write(node) && port < MAX(ge_node_op(node)->variable_inputs, 1); port++) {
      GArray *writes = g_hash_table_lookup(timeline.writes, base_of(node, port));
      if (!writes) {
        g_hash_table_insert(timeline.writes, base_of(node, port),
                            writes = g_array_new(FALSE, FALSE, sizeof(int)));
      }
      g_array_append_val(writes, i);
    }
  }
  return timeline;
}

void timeline_clear(Timeline *timeline) {
  g_ptr_array_unref(timeline->nodes);
  g_free(timeline->starts);
  g_free(timeline->ends);
  g_hash_table_unref(timeline->writes);
  g_hash_table_unref(timeline->shared);
}

static int first_after(const GArray *positions, int position) {
  guint low = 0, high = positions->len;
  while (low < high) {
    guint middle = (low + high) / 2;
    if (g_array_index(positions, int, middle) > position) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low < positions->len ? g_array_index(positions, int, low) : G_MAXINT;
}

bool outlives_write(const Timeline *timeline, const GPtrArray *aliases, const GeValue *base,
                    const GeNode *node) {
  const GArray *writes = g_hash_table_lookup(timeline->writes, base);
  if (!writes) return false;
  /* Positions say nothing of the order between streams. */
  if (g_hash_table_contains(timeline->shared, base)) return true;
  int next_write = first_after(writes, timeline->starts[ge_node_id(node)]);
  for (guint i = 0; i < aliases->len; i++) {
    for (const GeUse *use = ge_value_uses(aliases->pdata[i]); use; use = use->next) {
      const GeNode *holder = ge_node_within(use->node, ge_node_parent(node));
      if (timeline->ends[ge_node_id(holder)] >= next_write) return true;
    }
  }
  return false;
}
