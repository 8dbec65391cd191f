/* Reads a NodeProto and its attributes. */
#include "formats/onnx.h"

enum {
  NODE_INPUT = 1,
  NODE_OUTPUT = 2,
  NODE_NAME = 3,
  NODE_OP_TYPE = 4,
  NODE_ATTRIBUTE = 5,
  NODE_DOMAIN = 7,
};
enum {
  ATTRIBUTE_NAME = 1,
  ATTRIBUTE_FLOAT = 2,
  ATTRIBUTE_INT = 3,
  ATTRIBUTE_STRING = 4,
  ATTRIBUTE_TENSOR = 5,
  ATTRIBUTE_GRAPH = 6,
  ATTRIBUTE_FLOATS = 7,
  ATTRIBUTE_INTS = 8,
  ATTRIBUTE_STRINGS = 9,
  ATTRIBUTE_TYPE = 20,
};

/* By the field that holds the value, which is the attribute's type code plus one. */
static GeAttrKind kind_in_field(uint64_t field) {
  static const GeAttrKind kinds[] = {
      [ATTRIBUTE_FLOAT] = GE_ATTR_FLOAT,     [ATTRIBUTE_INT] = GE_ATTR_INT,
      [ATTRIBUTE_STRING] = GE_ATTR_STRING,   [ATTRIBUTE_TENSOR] = GE_ATTR_TENSOR,
      [ATTRIBUTE_FLOATS] = GE_ATTR_FLOATS,   [ATTRIBUTE_INTS] = GE_ATTR_INTS,
      [ATTRIBUTE_STRINGS] = GE_ATTR_STRINGS,
  };
  return field < G_N_ELEMENTS(kinds) ? kinds[field] : GE_ATTR_NONE;
}

static void clear_attr(void *data) {
  GeAttr *attr = data;
  if (attr->kind == GE_ATTR_TENSOR) ge_tensor_unref(attr->tensor);
  if (attr->kind == GE_ATTR_FLOATS) g_free((void *)attr->floats);
  if (attr->kind == GE_ATTR_INTS) g_free((void *)attr->ints);
  if (attr->kind == GE_ATTR_STRINGS) g_free((void *)attr->strings);
}

GeOnnxNode ge_onnx_node_new(void) {
  GeOnnxNode node = {.inputs = g_ptr_array_new(),
                     .outputs = g_ptr_array_new(),
                     .attrs = g_array_new(false, false, sizeof(GeAttr)),
                     .subgraphs = g_array_new(false, false, sizeof(GeOnnxSubgraph))};
  g_array_set_clear_func(node.attrs, clear_attr);
  return node;
}

void ge_onnx_node_free(GeOnnxNode *node) {
  g_ptr_array_unref(node->inputs);
  g_ptr_array_unref(node->outputs);
  g_array_unref(node->attrs);
  g_array_unref(node->subgraphs);
}

static void *take_list(GArray *list, int *count) {
  *count = (int)list->len;
  return g_array_free(list, false);
}

static double *read_floats(GeProto message, int *count) {
  GArray *list = g_array_new(false, false, sizeof(double));
  while (ge_proto_find(&message, ATTRIBUTE_FLOATS)) {
    for (GeProto item = ge_proto_numbers(&message, PB_WT_32BIT); ge_proto_next_number(&item);) {
      g_array_append_vals(list, &(double){ge_proto_float(&item)}, 1);
    }
  }
  return take_list(list, count);
}

static int64_t *read_ints(GeProto message, int *count) {
  GArray *list = g_array_new(false, false, sizeof(int64_t));
  while (ge_proto_find(&message, ATTRIBUTE_INTS)) {
    for (GeProto item = ge_proto_numbers(&message, PB_WT_VARINT); ge_proto_next_number(&item);) {
      g_array_append_vals(list, &(int64_t){ge_proto_int(&item)}, 1);
    }
  }
  return take_list(list, count);
}

static const char **read_strings(GeProto message, int *count) {
  GArray *list = g_array_new(false, false, sizeof(char *));
  while (ge_proto_find(&message, ATTRIBUTE_STRINGS)) {
    g_array_append_vals(list, &(const char *){ge_proto_text(&message)}, 1);
  }
  return take_list(list, count);
}

/* The name and kind. Old files give no type, and there the field that is present tells it. */
static GeAttr read_attr_header(GeProto message) {
  GeAttr attr = {.name = ""};
  uint64_t type = 0;
  while (ge_proto_next(&message)) {
    if (message.field == ATTRIBUTE_NAME) attr.name = ge_proto_text(&message);
    if (message.field == ATTRIBUTE_TYPE) type = ge_proto_int(&message);
    if (kind_in_field(message.field)) attr.kind = kind_in_field(message.field);
  }
  if (type) attr.kind = kind_in_field(type + 1);
  return attr;
}

/* A writer may leave out a value that is zero or empty. */
static GeAttr read_attr(GeOnnxFile *file, GeProto message, const char **lacking) {
  GeAttr attr = read_attr_header(message);
  switch (attr.kind) {
    case GE_ATTR_FLOAT:
      attr.f = ge_proto_find(&message, ATTRIBUTE_FLOAT) ? ge_proto_float(&message) : 0;
      break;
    case GE_ATTR_INT:
      attr.i = ge_proto_find(&message, ATTRIBUTE_INT) ? ge_proto_int(&message) : 0;
      break;
    case GE_ATTR_STRING:
      attr.s = ge_proto_find(&message, ATTRIBUTE_STRING) ? ge_proto_text(&message) : "";
      break;
    case GE_ATTR_TENSOR:
      if (ge_proto_find(&message, ATTRIBUTE_TENSOR)) {
        GeOnnxTensor read = ge_onnx_read_tensor(file, ge_proto_enter(&message));
        attr.tensor = read.tensor;
        if (read.lacking) *lacking = read.lacking;
      }
      if (!attr.tensor) attr.kind = GE_ATTR_NONE;
      break;
    case GE_ATTR_FLOATS:
      attr.floats = read_floats(message, &attr.count);
      break;
    case GE_ATTR_INTS:
      attr.ints = read_ints(message, &attr.count);
      break;
    case GE_ATTR_STRINGS:
      attr.strings = read_strings(message, &attr.count);
      break;
    default:
      break;
  }
  return attr;
}

static void add_attr(GeOnnxFile *file, GeProto message, GeOnnxNode *node) {
  GeAttr attr = read_attr(file, message, &node->lacking);
  if (attr.kind == GE_ATTR_NONE && ge_proto_find(&message, ATTRIBUTE_GRAPH)) {
    GeOnnxSubgraph subgraph = {attr.name, ge_proto_enter(&message)};
    g_array_append_val(node->subgraphs, subgraph);
  } else {
    g_array_append_val(node->attrs, attr);
  }
}

void ge_onnx_read_node(GeOnnxFile *file, GeProto message, GeOnnxNode *node) {
  node->name = node->op_type = node->domain = "";
  node->lacking = NULL;
  g_ptr_array_set_size(node->inputs, 0);
  g_ptr_array_set_size(node->outputs, 0);
  g_array_set_size(node->attrs, 0);
  g_array_set_size(node->subgraphs, 0);
  while (ge_proto_next(&message)) {
    uint32_t field = message.field;
    if (field == NODE_INPUT) g_ptr_array_add(node->inputs, (char *)ge_proto_text(&message));
    if (field == NODE_OUTPUT) g_ptr_array_add(node->outputs, (char *)ge_proto_text(&message));
    if (field == NODE_NAME) node->name = ge_proto_text(&message);
    if (field == NODE_OP_TYPE) node->op_type = ge_proto_text(&message);
    if (field == NODE_DOMAIN) node->domain = ge_proto_text(&message);
    if (field == NODE_ATTRIBUTE) add_attr(file, ge_proto_enter(&message), node);
  }
  if (!*node->op_type) ge_note(&file->proto.error, GE_ERROR_FORMAT, "a node has no op type");
  if (!*node->name && node->outputs->len > 0) node->name = node->outputs->pdata[0];
  if (!*node->name) node->name = node->op_type;
}
