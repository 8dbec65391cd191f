/* Reads nodes from JSON. All are made first and joined afterwards, so they may come in any order.
 */
#include "formats/json_graph.h"

/* For "outputs" given as a bare number; a list may have any length. */
enum { OUTPUT_COUNT_LIMIT = 1024 };

typedef struct Made {
  GeNode *node;
  GeJson *object;
} Made;

static void make_nodes(GeJsonReader *reader, GeBlock *block, GeJson *list, GArray *made);

static size_t optional_length(GeJson *list, GError **error) {
  return list ? ge_json_length(list, error) : 0;
}

static void make_outputs(GeJsonReader *reader, GeNode *node, GeJson *outputs) {
  GError **error = reader->error;
  bool is_list = json_object_is_type(outputs, json_type_array);
  int count = is_list ? (int)ge_json_length(outputs, error)
                      : ge_json_index(outputs, OUTPUT_COUNT_LIMIT, error);
  if (ge_node_op(node)->traits & GE_OP_MANY_OUTPUTS) ge_node_grow_outputs(node, count);
  if (count > ge_node_output_count(node)) {
    ge_note(error, GE_ERROR_FORMAT, "%d outputs are too many for %s", count,
            ge_node_op(node)->name);
  }
  for (int port = 0; is_list && port < count; port++) {
    GeJson *output = json_object_array_get_idx(outputs, port);
    if (!ge_json_check_object(
            output, GE_NAMES("names", "dtype", "shape", "contents", "storage", "constant", "slot"),
            error)) {
      return;
    }
    GeJson *names = ge_json_member(output, "names");
    for (size_t i = 0; i < optional_length(names, error); i++) {
      ge_value_add_name(ge_node_output(node, port),
                        ge_json_string(json_object_array_get_idx(names, i), error));
    }
  }
}

static void make_blocks(GeJsonReader *reader, GeNode *node, GeJson *blocks, GArray *made) {
  if (!ge_json_check_object(blocks, NULL, reader->error)) return;
  json_object_iter member;
  json_object_object_foreachC(blocks, member) {
    GeBlock *block = ge_node_block(node, member.key);
    if (!block) {
      ge_note(reader->error, GE_ERROR_FORMAT, "%s has no block '%s'", ge_node_op(node)->name,
              member.key);
    }
    make_nodes(reader, block, member.val, made);
  }
}

/* NULL if the object has no such key. */
static const GeEngine *read_engine(GeJsonReader *reader, GeJson *object, const char *key) {
  GeJson *member = ge_json_member(object, key);
  if (!member) return NULL;
  const char *name = ge_json_string(member, reader->error);
  const GeEngine *engine = ge_env_find_engine(reader->env, name);
  if (!engine) ge_note(reader->error, GE_ERROR_UNSUPPORTED, "there is no engine '%s'", name);
  return engine;
}

static void make_node(GeJsonReader *reader, GeBlock *block, GeJson *object, GArray *made) {
  GError **error = reader->error;
  ge_json_check_object(object,
                       GE_NAMES("name", "op", "inputs", "after", "attrs", "info", "engine",
                                "subgraph", "may_overwrite", "requires", "outputs", "blocks"),
                       error);
  const char *name = ge_json_string(ge_json_require(object, "name", error), error);
  const char *op_name = ge_json_string(ge_json_require(object, "op", error), error);
  const GeOp *op = ge_env_find_op(reader->env, op_name);
  if (!op) ge_note(error, GE_ERROR_UNSUPPORTED, "there is no op '%s'", op_name);
  if (ge_graph_find_node(reader->graph, name)) ge_note(error, GE_ERROR_FORMAT, "the name is taken");
  if (*error) return;

  GeNode *node = ge_block_add_node(block, name, op);
  g_array_append_vals(made, &(Made){node, object}, 1);
  ge_json_read_attrs(reader, node, object);
  ge_node_set_engine(node, read_engine(reader, object, "engine"));
  ge_json_read_node_progress(reader, node, object);
  GeJson *member;
  if ((member = ge_json_member(object, "outputs"))) make_outputs(reader, node, member);
  if ((member = ge_json_member(object, "blocks"))) make_blocks(reader, node, member, made);
}

static void make_nodes(GeJsonReader *reader, GeBlock *block, GeJson *list, GArray *made) {
  for (size_t i = 0; i < ge_json_length(list, reader->error); i++) {
    GeJson *object = json_object_array_get_idx(list, i), *name = ge_json_member(object, "name");
    make_node(reader, block, object, made);
    if (name) {
      g_prefix_error(reader->error, "node '%s': ", json_object_get_string(name));
    } else {
      g_prefix_error(reader->error, "item %zu of the nodes: ", i);
    }
  }
}

static GeNode *find_node(GeJsonReader *reader, GeJson *ref) {
  const char *name = ge_json_string(ref, reader->error);
  GeNode *node = ge_graph_find_node(reader->graph, name);
  if (!node) ge_note(reader->error, GE_ERROR_FORMAT, "there is no node '%s'", name);
  return node;
}

static GeValue *output_of(GeJsonReader *reader, GeNode *node, int port) {
  if (*reader->error) return NULL;
  if (port < ge_node_output_count(node)) return ge_node_output(node, port);
  ge_note(reader->error, GE_ERROR_FORMAT, "node '%s' has no output %d", ge_node_name(node), port);
  return NULL;
}

/* The writer names nodes, so a node's name wins over the same name on a value. */
static GeValue *find_value(GeJsonReader *reader, GeJson *ref) {
  GError **error = reader->error;
  if (json_object_is_type(ref, json_type_array) && json_object_array_length(ref) == 2) {
    GeNode *node = find_node(reader, json_object_array_get_idx(ref, 0));
    return output_of(reader, node,
                     ge_json_index(json_object_array_get_idx(ref, 1), G_MAXINT, error));
  }
  const char *name = ge_json_string(ref, error);
  GeNode *node = ge_graph_find_node(reader->graph, name);
  if (node) return output_of(reader, node, 0);
  GeValue *value = ge_graph_find_value(reader->graph, name);
  if (!value) ge_note(error, GE_ERROR_FORMAT, "there is no node or value '%s'", name);
  return value;
}

static void read_storage(GeJsonReader *reader, GeValue *value, GeJson *object) {
  GError **error = reader->error;
  if (!ge_json_check_object(object, GE_NAMES("base", "extent", "offset", "strides", "space"),
                            error)) {
    return;
  }
  GeStorage storage = {.space = read_engine(reader, object, "space")};
  storage.base = find_value(reader, ge_json_require(object, "base", error));
  storage.extent = ge_json_size(reader, ge_json_require(object, "extent", error));
  storage.offset = ge_json_size(reader, ge_json_require(object, "offset", error));
  GeJson *strides = ge_json_require(object, "strides", error);
  if (ge_json_sizes(reader, strides, storage.strides, GE_MAX_RANK) != ge_value_type(value)->rank) {
    ge_json_refuse(strides, "a stride for each axis", error);
  }
  if (!*error) ge_value_set_storage(value, &storage);
}

static void read_contents(GeJsonReader *reader, GeValue *value, GeJson *list) {
  GeSize contents[GE_MAX_CONTENTS];
  if (ge_json_sizes(reader, list, contents, GE_MAX_CONTENTS) !=
      ge_type_count(ge_value_type(value))) {
    ge_json_refuse(list, "a size for each element", reader->error);
  }
  if (!*reader->error) ge_value_set_contents(value, contents);
}

/* What inference and layout had found out. */
static void read_facts(GeJsonReader *reader, GeValue *value, GeJson *output) {
  GError **error = reader->error;
  if (json_object_object_length(output) == (ge_json_member(output, "names") != NULL)) return;
  GeType type = {.dtype = ge_json_dtype(ge_json_require(output, "dtype", error), error)};
  type.rank =
      ge_json_sizes(reader, ge_json_require(output, "shape", error), type.dims, GE_MAX_RANK);
  if (*error) return;
  ge_value_set_type(value, &type);
  ge_json_read_value_progress(reader, value, output);
  GeJson *member;
  if ((member = ge_json_member(output, "contents"))) read_contents(reader, value, member);
  if ((member = ge_json_member(output, "storage"))) read_storage(reader, value, member);
}

static void join_node(GeJsonReader *reader, GeNode *node, GeJson *object) {
  GError **error = reader->error;
  GeJson *inputs = ge_json_member(object, "inputs");
  for (size_t port = 0; port < optional_length(inputs, error); port++) {
    GeJson *ref = json_object_array_get_idx(inputs, port);
    if (ref) ge_node_set_input(node, (int)port, find_value(reader, ref));
  }
  GeJson *after = ge_json_member(object, "after");
  for (size_t i = 0; i < optional_length(after, error); i++) {
    GeNode *earlier = find_node(reader, json_object_array_get_idx(after, i));
    if (earlier) ge_node_add_control_input(node, earlier);
  }
  GeJson *outputs = ge_json_member(object, "outputs");
  if (!json_object_is_type(outputs, json_type_array)) return;
  for (size_t port = 0; port < ge_json_length(outputs, error); port++) {
    read_facts(reader, ge_node_output(node, (int)port), json_object_array_get_idx(outputs, port));
  }
}

void ge_json_read_nodes(GeJsonReader *reader, GeJson *nodes) {
  g_autoptr(GArray) made = g_array_new(false, false, sizeof(Made));
  make_nodes(reader, ge_graph_root(reader->graph), nodes, made);
  for (guint i = 0; i < made->len && !*reader->error; i++) {
    Made item = g_array_index(made, Made, i);
    join_node(reader, item.node, item.object);
    g_prefix_error(reader->error, "node '%s': ", ge_node_name(item.node));
  }
}
