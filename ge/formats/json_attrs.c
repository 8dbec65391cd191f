/* Attributes in a JSON graph. The op's schema gives their kinds, so they are bare values. Runtime
 * info has no schema, so each value is wrapped in its kind: {"ints": [1, 2]}. */
#include "formats/json_graph.h"

static const char *const kind_keys[] = {
    [GE_ATTR_BOOL] = "bool",
    [GE_ATTR_INT] = "int",
    [GE_ATTR_DTYPE] = "dtype",
    [GE_ATTR_FLOAT] = "float",
    [GE_ATTR_STRING] = "string",
    [GE_ATTR_TENSOR] = "tensor",
    [GE_ATTR_INTS] = "ints",
    [GE_ATTR_SIZES] = "sizes",
    [GE_ATTR_FLOATS] = "floats",
    [GE_ATTR_STRINGS] = "strings",
    NULL,
};

static GeJson *new_list(const GeAttr *attr) {
  GeJson *list = json_object_new_array();
  for (int i = 0; i < attr->count; i++) {
    json_object_array_add(list, attr->kind == GE_ATTR_FLOATS
                                    ? ge_json_new_element(GE_FLOAT64, &attr->floats[i])
                                    : json_object_new_string(attr->strings[i]));
  }
  return list;
}

static GeJson *new_value(GeJsonWriter *writer, const GeNode *node, const GeAttr *attr) {
  switch (attr->kind) {
    case GE_ATTR_BOOL:
      return json_object_new_boolean(attr->i != 0);
    case GE_ATTR_INT:
      return json_object_new_int64(attr->i);
    case GE_ATTR_DTYPE:
      return json_object_new_string(ge_dtype_name(attr->i));
    case GE_ATTR_FLOAT:
      return ge_json_new_element(GE_FLOAT64, &attr->f);
    case GE_ATTR_STRING:
      return json_object_new_string(attr->s);
    case GE_ATTR_TENSOR:
      return ge_json_new_tensor(writer, attr->tensor, ge_node_name(node), attr->name);
    case GE_ATTR_INTS:
      return ge_json_new_ints(attr->ints, attr->count);
    case GE_ATTR_SIZES:
      return ge_json_new_sizes(writer, attr->ints, attr->count);
    default:
      return new_list(attr);
  }
}

void ge_json_write_attrs(GeJsonWriter *writer, const GeNode *node, GeJson *object) {
  GeJson *attrs = json_object_new_object();
  for (const GeAttrSpec *spec = ge_node_op(node)->attrs; spec && spec->fallback.kind; spec++) {
    const char *name = spec->fallback.name;
    if (!ge_node_has_attr(node, name)) continue;
    json_object_object_add(attrs, name, new_value(writer, node, ge_node_attr(node, name)));
  }
  ge_json_add_unless_empty(object, "attrs", attrs);

  GeJson *info = json_object_new_object();
  for (int i = 0; i < ge_node_info_count(node); i++) {
    const GeAttr *item = ge_node_info_at(node, i);
    GeJson *wrapped = json_object_new_object();
    json_object_object_add(wrapped, kind_keys[item->kind], new_value(writer, node, item));
    json_object_object_add(info, item->name, wrapped);
  }
  ge_json_add_unless_empty(object, "info", info);
}

GeDtype ge_json_dtype(GeJson *value, GError **error) {
  GeDtype dtype;
  if (ge_dtype_from_name(ge_json_string(value, error), &dtype)) return dtype;
  ge_json_refuse(value, "an element type such as \"float32\", \"int64\" or \"bool\"", error);
  return GE_FLOAT32;
}

/* Sets the count of `attr`, and returns its items for the caller to free. */
static void *read_list(GeJsonReader *reader, GeJson *list, GeAttr *attr) {
  GError **error = reader->error;
  attr->count = (int)ge_json_length(list, error);
  void *items = g_malloc_n(attr->count, sizeof(int64_t));
  int64_t *ints = items;
  double *floats = items;
  const char **strings = items;
  for (int i = 0; i < attr->count; i++) {
    GeJson *item = json_object_array_get_idx(list, i);
    if (attr->kind == GE_ATTR_INTS) ints[i] = ge_json_int(item, error);
    if (attr->kind == GE_ATTR_SIZES) ints[i] = ge_json_size(reader, item);
    if (attr->kind == GE_ATTR_FLOATS) ge_json_element(item, GE_FLOAT64, &floats[i], error);
    if (attr->kind == GE_ATTR_STRINGS) strings[i] = ge_json_string(item, error);
  }
  return items;
}

/* `attr` comes with its name and kind. */
static void read_value(GeJsonReader *reader, GeJson *value, GeNode *node, GeAttr attr,
                       void (*set)(GeNode *, GeAttr)) {
  GError **error = reader->error;
  g_autoptr(GeTensor) tensor = NULL;
  g_autofree void *items = NULL;
  switch (attr.kind) {
    case GE_ATTR_BOOL:
      ge_json_element(value, GE_BOOL, &attr.i, error);
      break;
    case GE_ATTR_INT:
      attr.i = ge_json_int(value, error);
      break;
    case GE_ATTR_DTYPE:
      attr.i = ge_json_dtype(value, error);
      break;
    case GE_ATTR_FLOAT:
      ge_json_element(value, GE_FLOAT64, &attr.f, error);
      break;
    case GE_ATTR_STRING:
      attr.s = ge_json_string(value, error);
      break;
    case GE_ATTR_TENSOR:
      tensor = ge_json_tensor(reader, value);
      attr.tensor = tensor;
      break;
    default:
      items = read_list(reader, value, &attr);
      attr.ints = items; /* the lists share one place in the union */
  }
  if (!*error) set(node, attr);
}

static void read_attr(GeJsonReader *reader, GeNode *node, const char *name, GeJson *value) {
  GeAttr attr = {.name = name, .kind = ge_node_attr(node, name)->kind};
  if (attr.kind == GE_ATTR_NONE) {
    /* The graph's own message lists the attributes that the op has. */
    ge_node_set_attr(node, ge_attr_int(name, 0));
  } else {
    read_value(reader, value, node, attr, ge_node_set_attr);
  }
}

static void read_info(GeJsonReader *reader, GeNode *node, const char *key, GeJson *wrapped) {
  for (GeAttrKind kind = GE_ATTR_BOOL; kind_keys[kind]; kind++) {
    GeJson *value = ge_json_member(wrapped, kind_keys[kind]);
    if (!value || json_object_object_length(wrapped) != 1) continue;
    read_value(reader, value, node, (GeAttr){.name = key, .kind = kind}, ge_node_set_info);
    return;
  }
  ge_json_refuse(wrapped, "a value inside its kind, as in {\"ints\": [1, 2]}", reader->error);
}

static void read_each(GeJsonReader *reader, GeNode *node, GeJson *members, const char *noun,
                      void (*read)(GeJsonReader *, GeNode *, const char *, GeJson *)) {
  if (!members || !ge_json_check_object(members, NULL, reader->error)) return;
  json_object_iter member;
  json_object_object_foreachC(members, member) {
    read(reader, node, member.key, member.val);
    g_prefix_error(reader->error, "%s '%s': ", noun, member.key);
    if (*reader->error) return;
  }
}

void ge_json_read_attrs(GeJsonReader *reader, GeNode *node, GeJson *object) {
  read_each(reader, node, ge_json_member(object, "attrs"), "attribute", read_attr);
  read_each(reader, node, ge_json_member(object, "info"), "info", read_info);
}
