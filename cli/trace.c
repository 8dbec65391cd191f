#include "trace.h"

#include "json_output.h"
#include "node_text.h"

enum { PROCESS_ID = 1, NANOSECOND_PLACES = 3 };

/* The run only notes these, so that the gaps between its kernels stay true. */
typedef struct Slice {
  const GeNode *node;
  int64_t start, end;
} Slice;

static void record(const GeNode *node, int64_t start, int64_t end, void *slices) {
  g_array_append_vals(slices, &(Slice){node, start, end}, 1);
}

static json_object *append_event(json_object *events, const char *phase, const char *name,
                                 int track) {
  json_object *event = append_object(events);
  set_text(event, "ph", phase);
  set_text(event, "name", name);
  set_int(event, "pid", PROCESS_ID);
  set_int(event, "tid", track);
  return event;
}

static void append_title(json_object *events, const char *kind, int track, const char *title) {
  set_text(add_object(append_event(events, "M", kind, track), "args"), "name", title);
}

/* `tracks` maps the streams so far to their numbers. */
static int track_of(const GeNode *node, GHashTable *tracks, json_object *events) {
  int track = GPOINTER_TO_INT(g_hash_table_lookup(tracks, ge_node_stream(node)));
  if (track) return track;
  track = (int)g_hash_table_size(tracks) + 1;
  g_hash_table_insert(tracks, (char *)ge_node_stream(node), GINT_TO_POINTER(track));
  append_title(events, "thread_name", track, stream_name(node));
  return track;
}

static void append_slice(json_object *events, const Slice *slice, int track, int64_t origin) {
  const GeNode *node = slice->node;
  json_object *event = append_event(events, "X", ge_node_op(node)->name, track);
  set_text(event, "cat", engine_name(node));
  set_decimal(event, "ts", (double)(slice->start - origin) / 1e3, NANOSECOND_PLACES);
  set_decimal(event, "dur", (double)(slice->end - slice->start) / 1e3, NANOSECOND_PLACES);
  g_autofree char *inputs = input_types(node);
  g_autofree char *outputs = output_types(node);
  json_object *arguments = add_object(event, "args");
  set_text(arguments, "node", ge_node_name(node));
  set_text(arguments, "inputs", inputs);
  set_text(arguments, "outputs", outputs);
}

bool trace_save(Model *model, const char *path, GError **error) {
  g_autoptr(GArray) slices = g_array_new(false, false, sizeof(Slice));
  if (!model_trace(model, record, slices, error)) return false;

  g_autoptr(GHashTable) tracks = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(json_object) root = json_object_new_object();
  json_object *events = add_array(root, "traceEvents");
  append_title(events, "process_name", 0, ge_graph_name(model->graph));
  for (guint i = 0; i < slices->len; i++) {
    const Slice *slice = &g_array_index(slices, Slice, i);
    append_slice(events, slice, track_of(slice->node, tracks, events),
                 g_array_index(slices, Slice, 0).start);
  }
  return write_file(path, compact_json(root), error);
}
