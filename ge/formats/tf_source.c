/* Reads a GraphDef's nodes and functions. Attributes stay in the file until they are asked for. */
#include <string.h>

#include "formats/tf.h"

enum { GRAPH_NODE = 1, GRAPH_LIBRARY = 2, GRAPH_VERSIONS = 4 };
enum { VERSIONS_PRODUCER = 1 };
enum { LIBRARY_FUNCTION = 1 };
enum { FUNCTION_SIGNATURE = 1, FUNCTION_NODE = 3, FUNCTION_RESULT = 4, FUNCTION_EFFECT = 6 };
enum { SIGNATURE_NAME = 1, SIGNATURE_INPUT = 2, SIGNATURE_OUTPUT = 3 };
enum { ARGUMENT_NAME = 1, ARGUMENT_TYPE = 3 };
enum { NODE_NAME = 1, NODE_OP = 2, NODE_INPUT = 3, NODE_ATTR = 5 };
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { REFERENCE_NAME = 1 };

static int64_t int_in(GeProto message, uint32_t field) {
  return ge_proto_find(&message, field) ? ge_proto_int(&message) : 0;
}

static void free_node(void *data) {
  GeTfNode *node = data;
  g_ptr_array_unref(node->inputs);
  g_ptr_array_unref(node->controls);
  g_free(node);
}

static void add_node(GeTfFunction *function, GeProto message) {
  GeTfNode *node = g_new(GeTfNode, 1);
  *node = (GeTfNode){"", "", g_ptr_array_new(), g_ptr_array_new(), message};
  while (ge_proto_next(&message)) {
    if (message.field == NODE_NAME) node->name = ge_proto_text(&message);
    if (message.field == NODE_OP) node->op = ge_proto_text(&message);
    if (message.field != NODE_INPUT) continue;
    char *input = (char *)ge_proto_text(&message);
    g_ptr_array_add(*input == '^' ? node->controls : node->inputs, input + (*input == '^'));
  }
  g_ptr_array_add(function->nodes, node);
  GError **error = &message.file->error;
  if (!*node->name || !*node->op) ge_note(error, GE_ERROR_FORMAT, "a node has no name or no op");
  if (!g_hash_table_insert(function->nodes_by_name, (char *)node->name, node)) {
    ge_note(error, GE_ERROR_FORMAT, "node '%s' is defined twice", node->name);
  }
}

static GeTfFunction *new_function(void) {
  GeTfFunction *function = g_new(GeTfFunction, 1);
  *function = (GeTfFunction){.nodes = g_ptr_array_new_with_free_func(free_node),
                             .nodes_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                             .parameters = g_ptr_array_new(),
                             .result_names = g_ptr_array_new(),
                             .results = g_ptr_array_new(),
                             .result_types = g_array_new(false, false, sizeof(int64_t)),
                             .effects = g_ptr_array_new()};
  return function;
}

static void free_function(void *data) {
  GeTfFunction *function = data;
  g_ptr_array_unref(function->nodes);
  g_hash_table_unref(function->nodes_by_name);
  g_ptr_array_unref(function->parameters);
  g_ptr_array_unref(function->result_names);
  g_ptr_array_unref(function->results);
  g_array_unref(function->result_types);
  g_ptr_array_unref(function->effects);
  g_free(function);
}

static char *text_within(const GeProto *outer, uint32_t field) {
  return (char *)ge_proto_text_in(ge_proto_enter(outer), field);
}

/* Returns the function's name. */
static const char *read_signature(GeTfFunction *function, GeProto signature) {
  const char *name = ge_proto_text_in(signature, SIGNATURE_NAME);
  while (ge_proto_next(&signature)) {
    if (signature.field == SIGNATURE_INPUT) {
      g_ptr_array_add(function->parameters, text_within(&signature, ARGUMENT_NAME));
    }
    if (signature.field != SIGNATURE_OUTPUT) continue;
    g_ptr_array_add(function->result_names, text_within(&signature, ARGUMENT_NAME));
    int64_t type = int_in(ge_proto_enter(&signature), ARGUMENT_TYPE);
    g_array_append_val(function->result_types, type);
  }
  return name;
}

static void read_function(GHashTable *library, GeProto message) {
  GeTfFunction *function = new_function();
  g_autoptr(GHashTable) results = g_hash_table_new(g_str_hash, g_str_equal);
  const char *name = "";
  while (ge_proto_next(&message)) {
    uint32_t field = message.field;
    if (field == FUNCTION_SIGNATURE) name = read_signature(function, ge_proto_enter(&message));
    if (field == FUNCTION_NODE) add_node(function, ge_proto_enter(&message));
    if (field == FUNCTION_EFFECT) {
      g_ptr_array_add(function->effects, text_within(&message, ENTRY_VALUE));
    }
    if (field == FUNCTION_RESULT) {
      g_hash_table_insert(results, text_within(&message, ENTRY_KEY),
                          text_within(&message, ENTRY_VALUE));
    }
  }
  for (guint i = 0; i < function->result_names->len; i++) {
    char *tensor = g_hash_table_lookup(results, function->result_names->pdata[i]);
    g_ptr_array_add(function->results, tensor ? tensor : "");
  }
  g_hash_table_insert(library, (char *)name, function);
}

GeTfSource ge_tf_source_read(GeProtoFile *file) {
  GeTfSource source = {new_function(),
                       g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_function)};
  for (GeProto graph = ge_proto_root(file); ge_proto_next(&graph);) {
    if (graph.field == GRAPH_NODE) add_node(source.main, ge_proto_enter(&graph));
    if (graph.field == GRAPH_VERSIONS) {
      source.version = int_in(ge_proto_enter(&graph), VERSIONS_PRODUCER);
    }
    if (graph.field != GRAPH_LIBRARY) continue;
    for (GeProto library = ge_proto_enter(&graph); ge_proto_find(&library, LIBRARY_FUNCTION);) {
      read_function(source.library, ge_proto_enter(&library));
    }
  }
  for (guint i = 0; i < source.main->nodes->len; i++) {
    const GeTfNode *node = source.main->nodes->pdata[i];
    source.has_v1_control_flow |= g_strv_contains(GE_NAMES("Switch", "RefSwitch"), node->op);
  }
  return source;
}

void ge_tf_source_clear(GeTfSource *source) {
  free_function(source->main);
  g_hash_table_unref(source->library);
}

GeTfTensorName ge_tf_tensor_name(const char *text) {
  GeTfTensorName name = {g_strdup(text), ""};
  char *last = strrchr(name.node, ':');
  guint64 index;
  if (last && g_ascii_string_to_unsigned(last + 1, 10, 0, G_MAXUINT16, &index, NULL)) {
    name.index = (int)index;
    *last = '\0';
    char *first = strchr(name.node, ':');
    if (first) {
      *first = '\0';
      name.output = first + 1;
    }
  }
  return name;
}

void ge_tf_tensor_name_clear(GeTfTensorName *name) {
  g_free(name->node);
}

static bool has_key(GeProto entry, const char *key) {
  if (!ge_proto_find(&entry, ENTRY_KEY)) return false;
  GeSlice bytes = ge_proto_bytes(&entry);
  return bytes.size == strlen(key) && ge_slice_starts_with(bytes, key);
}

bool ge_tf_find_attr(const GeTfNode *node, const char *name, GeTfField field, GeProto *value) {
  for (GeProto message = node->message; ge_proto_find(&message, NODE_ATTR);) {
    GeProto entry = ge_proto_enter(&message);
    if (!has_key(entry, name) || !ge_proto_find(&entry, ENTRY_VALUE)) continue;
    *value = ge_proto_enter(&entry);
    return ge_proto_find(value, field);
  }
  return false;
}

int64_t ge_tf_number(const GeTfNode *node, const char *name, GeTfField field, int64_t fallback) {
  GeProto value;
  return ge_tf_find_attr(node, name, field, &value) ? ge_proto_int(&value) : fallback;
}

GArray *ge_tf_numbers(const GeTfNode *node, const char *name, GeTfField field) {
  GArray *numbers = g_array_new(false, true, sizeof(int64_t));
  GeProto value;
  if (!ge_tf_find_attr(node, name, GE_TF_LIST, &value)) return numbers;
  GeProto list = ge_proto_enter(&value);
  g_array_set_size(numbers, (guint)ge_proto_elements(list, field, GE_INT64, NULL));
  ge_proto_elements(list, field, GE_INT64, numbers->data);
  return numbers;
}

const char *ge_tf_string(const GeTfNode *node, const char *name) {
  GeProto value;
  return ge_tf_find_attr(node, name, GE_TF_STRING, &value) ? ge_proto_text(&value) : "";
}

const char *ge_tf_function_name(const GeTfNode *node, const char *name) {
  GeProto value;
  return ge_tf_find_attr(node, name, GE_TF_FUNCTION, &value) ? text_within(&value, REFERENCE_NAME)
                                                             : "";
}
