#include "schedule.h"

#include "node_text.h"

/* What stands for a size that only a run can know. No constant is this low. */
#define UNKNOWN_SIZE INT64_MIN

static void remember(GHashTable *numbers, GeSize size, int64_t number) {
  g_hash_table_insert(numbers, g_memdup2(&size, sizeof size), g_memdup2(&number, sizeof number));
}

/* From each size that the shape of an input gives to its number. */
static GHashTable *bind_inputs(const Model *model, const GeGraph *graph) {
  GHashTable *numbers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
  for (int i = 0; i < model->feed_count; i++) {
    const GeValue *input = ge_graph_find_value(graph, model->feeds[i].name);
    const GeType *fed = ge_tensor_type(model->feeds[i].tensor);
    for (int axis = 0; input && axis < MIN(fed->rank, ge_value_type(input)->rank); axis++) {
      remember(numbers, ge_value_type(input)->dims[axis], fed->dims[axis]);
    }
  }
  return numbers;
}

static int64_t evaluate(GeSizes *sizes, GeSize size, GHashTable *numbers) {
  if (ge_size_is_constant(size)) return size;
  const int64_t *known = g_hash_table_lookup(numbers, &size);
  if (known) return *known;
  GeSizeExpr expr = ge_size_expr(sizes, size);
  if (expr.kind < GE_SIZE_ADD) return UNKNOWN_SIZE;
  int64_t a = evaluate(sizes, expr.a, numbers), b = evaluate(sizes, expr.b, numbers);
  int64_t number = MIN(a, b) == UNKNOWN_SIZE ? UNKNOWN_SIZE : ge_size_apply(sizes, expr.kind, a, b);
  remember(numbers, size, number);
  return number;
}

static int64_t bytes_of(const GeValue *base, GHashTable *numbers) {
  GeSizes *sizes = ge_node_sizes(ge_value_node(base));
  int64_t elements = evaluate(sizes, ge_value_storage(base)->extent, numbers);
  GeSize element = (GeSize)ge_dtype_size(ge_value_type(base)->dtype);
  return elements < 0 ? UNKNOWN_BYTES : ge_size_mul(sizes, elements, element);
}

static void count_on_stream(GArray *streams, GHashTable *index_of, const GeNode *node) {
  gpointer index;
  if (!g_hash_table_lookup_extended(index_of, ge_node_stream(node), NULL, &index)) {
    index = GUINT_TO_POINTER(streams->len);
    g_hash_table_insert(index_of, (char *)ge_node_stream(node), index);
    g_array_append_vals(streams, &(Stream){stream_name(node)}, 1);
  }
  g_array_index(streams, Stream, GPOINTER_TO_UINT(index)).nodes++;
}

/* `positions` is by node id. */
static void list_nodes(Schedule *schedule, int *positions) {
  g_autoptr(GHashTable) streams = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(schedule->graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    if (!ge_node_is_on_stream(nodes->pdata[i])) continue;
    positions[ge_node_id(nodes->pdata[i])] = (int)schedule->nodes->len;
    g_ptr_array_add(schedule->nodes, nodes->pdata[i]);
    count_on_stream(schedule->streams, streams, nodes->pdata[i]);
  }
}

static void add_buffer(Schedule *schedule, Buffer buffer) {
  g_array_append_val(schedule->buffers, buffer);
  GArray *slots = schedule->slot_bytes;
  g_array_set_size(slots, MAX(slots->len, (guint)buffer.slot + 1));
  int64_t *slot = &g_array_index(slots, int64_t, buffer.slot);
  GeSizes *sizes = ge_graph_sizes(schedule->graph); /* its sums saturate */
  schedule->unknown_buffers += buffer.bytes == UNKNOWN_BYTES;
  schedule->unshared_bytes = ge_size_add(sizes, schedule->unshared_bytes, MAX(buffer.bytes, 0));
  schedule->planned_bytes =
      ge_size_add(sizes, schedule->planned_bytes, MAX(buffer.bytes - *slot, 0));
  *slot = MAX(*slot, buffer.bytes);
}

/* A buffer begins at the first node that writes any view of it. */
static void list_buffers(Schedule *schedule, const int *positions, GHashTable *numbers) {
  g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
  for (int first = 0; first < (int)schedule->nodes->len; first++) {
    const GeNode *node = schedule->nodes->pdata[first];
    for (int port = 0; port < ge_node_output_count(node); port++) {
      GeValue *base = ge_value_storage(ge_node_output(node, port))->base;
      if (!base || ge_value_slot(base) < 0 || !g_hash_table_add(listed, base)) continue;
      const GeNode *release = ge_value_released_after(base);
      int last = release ? MAX(first, positions[ge_node_id(release)]) : first;
      add_buffer(schedule,
                 (Buffer){base, ge_value_slot(base), first, last, bytes_of(base, numbers)});
    }
  }
}

Schedule schedule_of(const Model *model) {
  Schedule schedule = {
      model_compiled_graph(model), g_ptr_array_new(), g_array_new(false, false, sizeof(Stream)),
      g_array_new(false, false, sizeof(Buffer)), g_array_new(false, true, sizeof(int64_t))};
  if (!schedule.graph) return schedule;
  g_autofree int *positions = g_new0(int, ge_graph_node_id_limit(schedule.graph) + 1);
  g_autoptr(GHashTable) numbers = bind_inputs(model, schedule.graph);
  list_nodes(&schedule, positions);
  list_buffers(&schedule, positions, numbers);
  return schedule;
}

void schedule_clear(Schedule *schedule) {
  g_ptr_array_unref(schedule->nodes);
  g_array_unref(schedule->streams);
  g_array_unref(schedule->buffers);
  g_array_unref(schedule->slot_bytes);
}
