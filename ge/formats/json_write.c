/* Writes nodes as JSON, leaving out whatever is empty or not yet known. */
#include "formats/json_graph.h"

/* By its node, since a value need not have a name. */
static GeJson *new_value_ref(const GeValue *value) {
  if (!value) return NULL;
  GeJson *name = json_object_new_string(ge_node_name(ge_value_node(value)));
  if (ge_value_port(value) == 0) return name;
  GeJson *pair = json_object_new_array();
  json_object_array_add(pair, name);
  json_object_array_add(pair, json_object_new_int(ge_value_port(value)));
  return pair;
}

static GeJson *new_inputs(const GeNode *node) {
  int count = ge_node_input_count(node);
  while (count > 0 && !ge_node_input(node, count - 1)) count--;
  GeJson *list = json_object_new_array();
  for (int port = 0; port < count; port++) {
    json_object_array_add(list, new_value_ref(ge_node_input(node, port)));
  }
  return list;
}

static GeJson *new_control_inputs(const GeNode *node) {
  GeJson *list = json_object_new_array();
  for (int i = 0; i < ge_node_control_input_count(node); i++) {
    json_object_array_add(list,
                          json_object_new_string(ge_node_name(ge_node_control_input(node, i))));
  }
  return list;
}

static GeJson *new_storage(GeJsonWriter *writer, const GeStorage *storage, int rank) {
  GeJson *object = json_object_new_object();
  json_object_object_add(object, "base", new_value_ref(storage->base));
  json_object_object_add(object, "extent", ge_json_new_size(writer, storage->extent));
  json_object_object_add(object, "offset", ge_json_new_size(writer, storage->offset));
  json_object_object_add(object, "strides", ge_json_new_sizes(writer, storage->strides, rank));
  if (storage->space) ge_json_add_string(object, "space", storage->space->name);
  return object;
}

static GeJson *new_output(GeJsonWriter *writer, const GeValue *value) {
  GeJson *object = json_object_new_object(), *names = json_object_new_array();
  for (int i = 0; i < ge_value_name_count(value); i++) {
    json_object_array_add(names, json_object_new_string(ge_value_name_at(value, i)));
  }
  ge_json_add_unless_empty(object, "names", names);

  const GeType *type = ge_value_type(value);
  if (type->rank == GE_RANK_UNKNOWN) return object;
  ge_json_add_string(object, "dtype", ge_dtype_name(type->dtype));
  json_object_object_add(object, "shape", ge_json_new_sizes(writer, type->dims, type->rank));
  const GeSize *contents = ge_value_contents(value);
  if (contents) {
    json_object_object_add(object, "contents",
                           ge_json_new_sizes(writer, contents, (int)ge_type_count(type)));
  }
  const GeStorage *storage = ge_value_storage(value);
  if (storage->base) {
    json_object_object_add(object, "storage", new_storage(writer, storage, type->rank));
  }
  ge_json_write_value_progress(value, object);
  return object;
}

static GeJson *new_outputs(GeJsonWriter *writer, const GeNode *node) {
  g_autoptr(GeJson) list = json_object_new_array();
  bool says_something = ge_node_op(node)->traits & GE_OP_MANY_OUTPUTS;
  for (int port = 0; port < ge_node_output_count(node); port++) {
    GeJson *output = new_output(writer, ge_node_output(node, port));
    says_something |= json_object_object_length(output) > 0;
    json_object_array_add(list, output);
  }
  return says_something ? g_steal_pointer(&list) : json_object_new_array();
}

static GeJson *new_blocks(GeJsonWriter *writer, const GeNode *node, int depth) {
  GeJson *blocks = json_object_new_object();
  for (const char *const *name = ge_node_op(node)->blocks; name && *name; name++) {
    json_object_object_add(blocks, *name,
                           ge_json_new_nodes(writer, ge_node_block(node, *name), depth + 1));
  }
  return blocks;
}

static GeJson *new_node(GeJsonWriter *writer, const GeNode *node, int depth) {
  GeJson *object = json_object_new_object();
  ge_json_add_string(object, "name", ge_node_name(node));
  ge_json_add_string(object, "op", ge_node_op(node)->name);
  ge_json_add_unless_empty(object, "inputs", new_inputs(node));
  ge_json_add_unless_empty(object, "after", new_control_inputs(node));
  ge_json_write_attrs(writer, node, object);
  if (ge_node_engine(node)) ge_json_add_string(object, "engine", ge_node_engine(node)->name);
  ge_json_write_node_progress(writer, node, object);
  ge_json_add_unless_empty(object, "outputs", new_outputs(writer, node));
  ge_json_add_unless_empty(object, "blocks", new_blocks(writer, node, depth));
  return object;
}

GeJson *ge_json_new_nodes(GeJsonWriter *writer, const GeBlock *block, int depth) {
  GeJson *list = json_object_new_array();
  GE_FOR_EACH_NODE(node, block) json_object_array_add(list, new_node(writer, node, depth));
  return ge_json_spread(list, depth);
}
