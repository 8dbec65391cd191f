/* Tensors in a JSON graph: small ones in the text, and large ones by their name in the weights. */
#include <inttypes.h>

#include "formats/json_graph.h"

enum { MOST_INLINE_ELEMENTS = 64 };

static void *element_at(const GeTensor *tensor, size_t index) {
  return (char *)ge_tensor_data(tensor) + index * ge_dtype_size(ge_tensor_type(tensor)->dtype);
}

static const char *add_weight(GeJsonWriter *writer, const GeTensor *tensor, const char *node,
                              const char *attr) {
  char *name = g_strconcat(node, ".", attr, NULL);
  for (int number = 2; g_hash_table_contains(writer->weight_names, name); number++) {
    g_free(name);
    name = g_strdup_printf("%s.%s.%d", node, attr, number);
  }
  g_hash_table_add(writer->weight_names, name);
  g_hash_table_insert(writer->weight_of, (void *)tensor, name);
  g_array_append_vals(writer->weights, &(GeNamedTensor){name, tensor}, 1);
  return name;
}

GeJson *ge_json_new_tensor(GeJsonWriter *writer, const GeTensor *tensor, const char *node,
                           const char *attr) {
  GeJson *object = json_object_new_object();
  if (ge_tensor_count(tensor) > MOST_INLINE_ELEMENTS) {
    const char *name = g_hash_table_lookup(writer->weight_of, tensor);
    if (!name) name = add_weight(writer, tensor, node, attr);
    ge_json_add_string(object, "weight", name);
    return object;
  }
  const GeType *type = ge_tensor_type(tensor);
  GeJson *values = json_object_new_array();
  for (int64_t i = 0; i < ge_tensor_count(tensor); i++) {
    json_object_array_add(values, ge_json_new_element(type->dtype, element_at(tensor, i)));
  }
  ge_json_add_string(object, "dtype", ge_dtype_name(type->dtype));
  json_object_object_add(object, "shape", ge_json_new_ints(type->dims, type->rank));
  json_object_object_add(object, "values", values);
  return object;
}

static GeTensor *read_weight(GeJsonReader *reader, GeJson *object) {
  if (!ge_json_check_object(object, GE_NAMES("weight"), reader->error)) return NULL;
  const char *name = ge_json_string(ge_json_member(object, "weight"), reader->error);
  GeTensor *tensor = reader->weights ? g_hash_table_lookup(reader->weights, name) : NULL;
  if (tensor) return ge_tensor_ref(tensor);
  ge_note(reader->error, GE_ERROR_FORMAT, "the graph's 'weights' have no tensor '%s'", name);
  return NULL;
}

GeTensor *ge_json_tensor(GeJsonReader *reader, GeJson *object) {
  GError **error = reader->error;
  if (ge_json_member(object, "weight")) return read_weight(reader, object);
  if (!ge_json_check_object(object, GE_NAMES("dtype", "shape", "values"), error)) return NULL;
  GeJson *dtype = ge_json_member(object, "dtype"), *shape = ge_json_member(object, "shape");
  GeJson *values = ge_json_require(object, "values", error);
  int64_t count = (int64_t)ge_json_length(values, error);
  GeType type = {
      .dtype = dtype ? ge_json_dtype(dtype, error) : GE_FLOAT32, .rank = 1, .dims = {count}};
  if (shape) ge_json_constant_shape(shape, &type, error);
  if (ge_type_count(&type) != count) {
    ge_note(error, GE_ERROR_FORMAT, "the shape needs %" PRId64 " values, but there are %" PRId64,
            ge_type_count(&type), count);
  }
  GeTensor *tensor = *error ? NULL : ge_tensor_new(&type, error);
  for (int64_t i = 0; i < count && !*error; i++) {
    ge_json_element(json_object_array_get_idx(values, i), type.dtype, element_at(tensor, i), error);
  }
  return tensor;
}
