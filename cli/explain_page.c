/* The page of `ge explain --html`: the files of page/, and one JSON object for them to show. */
#include "explanation.h"
#include "json_output.h"
#include "node_text.h"
#include "text.h"

#define DATA_MARK "{{data}}"

static const unsigned char page_template[] = {
#include "page.inc"
};

/* The text goes out as it is. */
static json_object *new_verbatim(const char *json) {
  json_object *value = json_object_new_object();
  json_object_set_serializer(value, json_object_userdata_to_json_string, (void *)json, NULL);
  return value;
}

static void describe_step(json_object *object, const Step *step) {
  set_text(object, "name", step->title);
  set_text(object, "summary", step->pass && step->pass->summary ? step->pass->summary : "");
  set_int(object, "failed", step->failed);
  set_int(object, "microseconds", step->microseconds);
  set_int(object, "added", step->added);
  set_int(object, "removed", step->removed);
  set_int(object, "changed", step->changed);
  json_object *nodes = add_array(object, "nodes"), *notes = add_array(object, "notes");
  for (guint i = 0; i < step->nodes->len; i++) {
    json_object_array_add(nodes, json_object_new_int(g_array_index(step->nodes, int, i)));
  }
  for (guint i = 0; i < step->notes->len; i++) {
    json_object *note = append_object(notes);
    set_text(note, "node", g_array_index(step->notes, Note, i).node);
    set_text(note, "text", g_array_index(step->notes, Note, i).text);
  }
}

static void describe_history(json_object *root, const History *history) {
  json_object *nodes = add_array(root, "nodes"), *steps = add_array(root, "steps");
  for (guint i = 0; i < history->descriptions->len; i++) {
    json_object_array_add(nodes, new_verbatim(history->descriptions->pdata[i]));
  }
  for (guint i = 0; i < history->steps->len; i++) {
    describe_step(append_object(steps), history->steps->pdata[i]);
  }
}

static void describe_order(json_object *list, const Schedule *schedule, const History *history) {
  for (guint i = 0; i < schedule->nodes->len; i++) {
    const GeNode *node = schedule->nodes->pdata[i];
    json_object *object = append_object(list);
    set_text(object, "name", ge_node_name(node));
    set_text(object, "why", placement_reason(history, node));
  }
}

static void describe_memory(json_object *memory, const Schedule *schedule) {
  set_int(memory, "planned", schedule->planned_bytes);
  set_int(memory, "unshared", schedule->unshared_bytes);
  json_object *slots = add_array(memory, "slots"), *buffers = add_array(memory, "buffers");
  for (guint i = 0; i < schedule->slot_bytes->len; i++) {
    json_object_array_add(slots,
                          json_object_new_int64(g_array_index(schedule->slot_bytes, int64_t, i)));
  }
  for (guint i = 0; i < schedule->buffers->len; i++) {
    const Buffer *buffer = &g_array_index(schedule->buffers, Buffer, i);
    json_object *object = append_object(buffers);
    set_text(object, "node", ge_node_name(ge_value_node(buffer->value)));
    set_int(object, "slot", buffer->slot);
    set_int(object, "first", buffer->first);
    set_int(object, "last", buffer->last);
    set_int(object, "bytes", buffer->bytes);
  }
}

static void describe_inputs(json_object *list, const Model *model) {
  for (int i = 0; i < model->feed_count; i++) {
    g_autofree char *type = ge_type_to_text(ge_tensor_type(model->feeds[i].tensor), NULL);
    g_autofree char *text = g_strconcat(model->feeds[i].name, ": ", type, NULL);
    append_text(list, text);
  }
}

bool explanation_save_page(const Explanation *explanation, const char *path, GError **error) {
  g_autoptr(json_object) root = json_object_new_object();
  g_autofree char *model = g_path_get_basename(explanation->path);
  g_autofree char *failure = explanation->failure ? error_line(explanation->failure) : NULL;
  set_text(root, "model", model);
  if (failure) set_text(root, "failure", failure);
  describe_inputs(add_array(root, "inputs"), explanation->model);
  describe_history(root, explanation->history);
  describe_order(add_array(root, "order"), explanation->schedule, explanation->history);
  describe_memory(add_object(root, "memory"), explanation->schedule);

  /* With no '<' in the data, no name can end the script element that holds it. */
  g_auto(GStrv) pieces = g_strsplit(compact_json(root), "<", -1);
  g_autofree char *data = g_strjoinv("\\u003c", pieces);
  g_autoptr(GString) page = g_string_new_len((const char *)page_template, sizeof page_template);
  g_string_replace(page, DATA_MARK, data, 1);
  return write_file(path, page->str, error);
}
