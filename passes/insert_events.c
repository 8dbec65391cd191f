/* Puts a Send after the producer, and a Recv before the reader, of each edge between streams. */
#include "clocks.h"

static int later_first(gconstpointer a, gconstpointer b, gpointer positions) {
  const int *by_id = positions;
  return by_id[ge_node_id(*(GeNode *const *)b)] - by_id[ge_node_id(*(GeNode *const *)a)];
}

GePassResult insert_events(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                           G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  g_autoptr(GPtrArray) crossings = g_ptr_array_new();
  g_autofree int *positions = g_new0(int, ge_graph_node_id_limit(graph) + 1);
  int64_t first_event = 0;
  bool has_streams = false;
  for (guint i = 0; i < nodes->len; i++) {
    const GeNode *node = nodes->pdata[i];
    positions[ge_node_id(node)] = (int)i;
    has_streams |= *ge_node_stream(node) != 0;
    if (ge_op_steers_streams(ge_node_op(node))) {
      first_event = MAX(first_event, ge_size_of(ge_node_attr(node, "event")->i) + 1);
    }
  }
  int64_t event = first_event;
  for (guint i = 0; has_streams && i < nodes->len; i++) {
    GeNode *node = nodes->pdata[i];
    find_crossings(node, crossings);
    /* Waiting for the latest first makes the most of the others redundant. */
    g_ptr_array_sort_with_data(crossings, later_first, positions);
    for (guint k = 0; k < crossings->len; k++) {
      GeNode *earlier = crossings->pdata[k];
      if (k && earlier == crossings->pdata[k - 1]) continue;
      GeNode *send = insert_node_after(earlier, &ge_op_Send),
             *receive = insert_node(node, node, &ge_op_Recv);
      ge_node_add_control_input(send, earlier);
      ge_node_set_attr(send, ge_attr_int("event", event));
      ge_node_set_attr(receive, ge_attr_int("event", event++));
      ge_node_add_control_input(receive, send);
    }
  }
  return changed_if(event > first_event);
}
