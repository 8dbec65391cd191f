#include "node_json.h"

#include "json_output.h"
#include "node_text.h"

/* Makes the list when it gets its first item. */
static void add_to_list(json_object *object, const char *key, const char *text) {
  json_object *list = json_object_object_get(object, key);
  append_text(list ? list : add_array(object, key), text);
}

static void describe_place(json_object *object, const GeNode *node) {
  const GeNode *owner = ge_block_owner(ge_node_parent(node));
  for (const char *const *name = owner ? ge_node_op(owner)->blocks : NULL; name && *name; name++) {
    if (ge_node_block(owner, *name) != ge_node_parent(node)) continue;
    set_text(object, "owner", ge_node_name(owner));
    set_text(object, "block", *name);
  }
  if (ge_node_engine(node)) set_text(object, "engine", engine_name(node));
  if (*ge_node_stream(node)) set_text(object, "stream", ge_node_stream(node));
  if (ge_node_subgraph(node) >= 0) set_int(object, "subgraph", ge_node_subgraph(node));
}

static void describe_edges(json_object *object, const GeNode *node) {
  for (int port = 0; port < ge_node_input_count(node); port++) {
    const GeValue *input = ge_node_input(node, port);
    if (input) add_to_list(object, "inputs", ge_node_name(ge_value_node(input)));
  }
  for (int i = 0; i < ge_node_control_input_count(node); i++) {
    add_to_list(object, "after", ge_node_name(ge_node_control_input(node, i)));
  }
  const char *const *streams;
  for (int i = 0, count = ge_node_activated_streams(node, &streams); i < count; i++) {
    add_to_list(object, "starts", streams[i]);
  }
}

static void describe_storage(json_object *object, const GeValue *value) {
  const GeStorage *storage = ge_value_storage(value);
  GeAttr strides = ge_attr_sizes(NULL, storage->strides, ge_value_type(value)->rank);
  g_autofree char *list = ge_attr_to_text(&strides, ge_node_sizes(ge_value_node(value)));
  g_autoptr(GString) text = g_string_new("strides ");
  g_string_append(text, list);
  if (storage->base != value) g_string_append_printf(text, " in %s", ge_value_name(storage->base));
  if (storage->space) g_string_append_printf(text, " on %s", storage->space->name);
  if (ge_value_slot(value) >= 0) g_string_append_printf(text, ", slot %d", ge_value_slot(value));
  add_to_list(object, "storage", text->str);
}

static void describe_outputs(json_object *object, const GeNode *node) {
  for (int port = 0; port < ge_node_output_count(node); port++) {
    const GeValue *value = ge_node_output(node, port);
    if (port == 0 && ge_value_is_constant(value)) set_int(object, "constant", true);
    if (ge_value_type(value)->rank < 0) continue;
    g_autofree char *type = ge_type_to_text(ge_value_type(value), ge_node_sizes(node));
    add_to_list(object, "types", type);
    if (ge_value_storage(value)->base) describe_storage(object, value);
  }
}

static void describe_attrs(json_object *object, const GeNode *node) {
  for (const GeAttrSpec *spec = ge_node_op(node)->attrs; spec && spec->fallback.kind; spec++) {
    const char *name = spec->fallback.name;
    if (!ge_node_has_attr(node, name)) continue;
    g_autofree char *value = ge_attr_to_text(ge_node_attr(node, name), ge_node_sizes(node));
    g_autofree char *text = g_strconcat(name, " = ", value, NULL);
    add_to_list(object, "attrs", text);
  }
}

static void describe_fusion(json_object *object, const GeNode *node) {
  const GeAttr *names = ge_node_info(node, GE_INFO_FUSED_NAMES);
  for (int i = 0; names && names->kind == GE_ATTR_STRINGS && i < names->count; i++) {
    add_to_list(object, "standsFor", names->strings[i]);
  }
  const GeOp *op = ge_node_op(node);
  if (!(op->traits & GE_OP_FUSED) || !op->blocks) return;
  GE_FOR_EACH_NODE(part, ge_node_block(node, op->blocks[0])) {
    if (ge_node_op(part)->traits & GE_OP_STRUCTURAL) continue;
    add_to_list(object, "parts", ge_node_op(part)->name);
  }
}

json_object *describe_node(const GeNode *node) {
  json_object *object = json_object_new_object();
  set_text(object, "name", ge_node_name(node));
  set_text(object, "op", ge_node_op(node)->name);
  describe_place(object, node);
  describe_edges(object, node);
  describe_outputs(object, node);
  describe_attrs(object, node);
  describe_fusion(object, node);
  return object;
}
