/* A safetensors file is a length, that much JSON, and the elements of each tensor back to back. */
#include "formats/safetensors.h"

#include <string.h>

#include "formats/json.h"

enum { WIDEST_ELEMENT = 8 };

static const char *const codes[GE_DTYPE_COUNT] = {
    [GE_FLOAT32] = "F32", [GE_FLOAT64] = "F64", [GE_FLOAT16] = "F16", [GE_BFLOAT16] = "BF16",
    [GE_INT8] = "I8",     [GE_INT16] = "I16",   [GE_INT32] = "I32",   [GE_INT64] = "I64",
    [GE_UINT8] = "U8",    [GE_UINT16] = "U16",  [GE_UINT32] = "U32",  [GE_UINT64] = "U64",
    [GE_BOOL] = "BOOL",
};

static GeDtype parse_dtype(const char *code, GError **error) {
  for (GeDtype dtype = 0; dtype < GE_DTYPE_COUNT; dtype++) {
    if (g_str_equal(code, codes[dtype])) return dtype;
  }
  ge_note(error, GE_ERROR_UNSUPPORTED, "the element type %s is not supported", code);
  return GE_FLOAT32;
}

static GeTensor *read_tensor(GeJson *entry, GBytes *file, GeSlice data, GError **error) {
  if (!ge_json_check_object(entry, NULL, error)) return NULL;
  GeType type = {parse_dtype(ge_json_string(ge_json_require(entry, "dtype", error), error), error)};
  ge_json_constant_shape(ge_json_require(entry, "shape", error), &type, error);
  GeJson *offsets = ge_json_require(entry, "data_offsets", error);
  if (ge_json_length(offsets, error) != 2) ge_json_refuse(offsets, "two offsets", error);
  if (*error) return NULL;

  uint64_t begin = ge_json_int(json_object_array_get_idx(offsets, 0), error);
  uint64_t end = ge_json_int(json_object_array_get_idx(offsets, 1), error);
  if (begin > end || end - begin != ge_type_bytes(&type)) {
    ge_note(error, GE_ERROR_FORMAT, "its offsets do not fit its shape");
  }
  if (end > data.size) ge_note(error, GE_ERROR_FORMAT, "the file is truncated");
  return *error ? NULL : ge_tensor_in_file(&type, file, data.data + begin, error);
}

static GHashTable *read_tensors(GBytes *file, GError **error) {
  GeSlice all = ge_slice_of(file);
  uint64_t length;
  if (all.size <= sizeof length || all.data[sizeof length] != '{') {
    ge_file_refuse(all, "a safetensors file", error);
    return NULL;
  }
  memcpy(&length, all.data, sizeof length);
  if (length > all.size - sizeof length) {
    ge_fail(error, GE_ERROR_FORMAT, "the file is truncated: it ends inside its header");
    return NULL;
  }
  GeSlice text = {all.data + sizeof length, length};
  GeSlice data = {text.data + length, all.size - sizeof length - length};
  g_autoptr(GeJson) header = ge_json_parse(text, error);
  if (!ge_json_check_object(header, NULL, error)) return NULL;

  g_autoptr(GHashTable) tensors =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ge_tensor_unref);
  json_object_iter entry;
  json_object_object_foreachC(header, entry) {
    if (g_str_equal(entry.key, "__metadata__")) continue;
    GeTensor *tensor = read_tensor(entry.val, file, data, error);
    g_prefix_error(error, "tensor '%s': ", entry.key);
    if (!tensor) return NULL;
    g_hash_table_insert(tensors, g_strdup(entry.key), tensor);
  }
  return g_steal_pointer(&tensors);
}

GHashTable *ge_safetensors_load(const char *path, GError **error) {
  GError *cause = NULL;
  g_autoptr(GBytes) file = ge_file_map(path, &cause);
  GHashTable *tensors = file ? read_tensors(file, &cause) : NULL;
  if (!tensors) g_propagate_error(error, cause);
  return tensors;
}

static GeJson *new_entry(const GeTensor *tensor, int64_t offset) {
  const GeType *type = ge_tensor_type(tensor);
  int64_t offsets[] = {offset, offset + (int64_t)ge_tensor_bytes(tensor)};
  GeJson *entry = json_object_new_object();
  ge_json_add_string(entry, "dtype", codes[type->dtype]);
  json_object_object_add(entry, "shape", ge_json_new_ints(type->dims, type->rank));
  json_object_object_add(entry, "data_offsets", ge_json_new_ints(offsets, 2));
  return entry;
}

bool ge_safetensors_save(const char *path, const GeNamedTensor *tensors, size_t count,
                         GError **error) {
  g_autoptr(GeJson) header = json_object_new_object();
  g_autofree GeSlice *parts = g_new(GeSlice, 2 + count);
  GeSlice *next = parts + 2;
  int64_t offset = 0;
  /* The format allows no gaps, so the widest elements go first to keep all of them aligned. */
  for (size_t width = WIDEST_ELEMENT; width > 0; width /= 2) {
    for (size_t i = 0; i < count; i++) {
      const GeTensor *tensor = tensors[i].tensor;
      if (ge_dtype_size(ge_tensor_type(tensor)->dtype) != width) continue;
      json_object_object_add(header, tensors[i].name, new_entry(tensor, offset));
      *next++ = (GeSlice){ge_tensor_data(tensor), ge_tensor_bytes(tensor)};
      offset += (int64_t)ge_tensor_bytes(tensor);
    }
  }
  g_autoptr(GString) text = g_string_new(ge_json_text(header));
  while (text->len % WIDEST_ELEMENT != 0) g_string_append_c(text, ' ');
  uint64_t length = text->len;
  parts[0] = (GeSlice){(const uint8_t *)&length, sizeof length};
  parts[1] = (GeSlice){(const uint8_t *)text->str, text->len};
  return ge_file_replace(path, parts, 2 + count, error);
}
