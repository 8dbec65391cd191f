#include "formats/onnx_tensor.h"

#include <inttypes.h>
#include <string.h>

enum {
  TENSOR_DIMS = 1,
  TENSOR_DATA_TYPE = 2,
  TENSOR_FLOATS = 4,
  TENSOR_INT32S = 5,
  TENSOR_INT64S = 7,
  TENSOR_NAME = 8,
  TENSOR_RAW = 9,
  TENSOR_DOUBLES = 10,
  TENSOR_UINT64S = 11,
  TENSOR_EXTERNAL = 13,
  TENSOR_LOCATION = 14,
};
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { LOCATION_EXTERNAL = 1 };

/* A row per ONNX code. `list` is the field that holds the elements when they are not raw. */
typedef struct ElementType {
  GeDtype dtype;
  uint32_t list;
  const char *lacking;
} ElementType;

static const ElementType element_types[] = {
    [0] = {.lacking = "tensors with no element type"},
    [1] = {GE_FLOAT32, TENSOR_FLOATS},
    [2] = {GE_UINT8, TENSOR_INT32S},
    [3] = {GE_INT8, TENSOR_INT32S},
    [4] = {GE_UINT16, TENSOR_INT32S},
    [5] = {GE_INT16, TENSOR_INT32S},
    [6] = {GE_INT32, TENSOR_INT32S},
    [7] = {GE_INT64, TENSOR_INT64S},
    [8] = {.lacking = "string tensors"},
    [9] = {GE_BOOL, TENSOR_INT32S},
    [10] = {GE_FLOAT16, TENSOR_INT32S},
    [11] = {GE_FLOAT64, TENSOR_DOUBLES},
    [12] = {GE_UINT32, TENSOR_UINT64S},
    [13] = {GE_UINT64, TENSOR_UINT64S},
    [14] = {.lacking = "complex64 tensors"},
    [15] = {.lacking = "complex128 tensors"},
    [16] = {GE_BFLOAT16, TENSOR_INT32S},
};

const char *ge_onnx_dtype(int64_t code, GeDtype *dtype) {
  if ((uint64_t)code >= G_N_ELEMENTS(element_types)) {
    return "tensors of 8-bit floats or narrower types";
  }
  *dtype = element_types[code].dtype;
  return element_types[code].lacking;
}

GeOnnxFile ge_onnx_file_open(const char *path) {
  return (GeOnnxFile){
      .proto = ge_proto_file_open(path),
      .path = path,
      .external =
          g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref),
  };
}

void ge_onnx_file_close(GeOnnxFile *file) {
  g_hash_table_unref(file->external);
  ge_proto_file_close(&file->proto);
}

/* All of a TensorProto but its lists of elements. */
typedef struct Header {
  const char *name;
  int64_t code;
  GeType type;
  bool too_many_axes;
  GeSlice raw;
  bool is_external;
  const char *location, *offset, *length;
} Header;

static void read_dims(const GeProto *field, Header *header) {
  for (GeProto dims = ge_proto_numbers(field, PB_WT_VARINT); ge_proto_next_number(&dims);) {
    if (header->type.rank == GE_MAX_RANK) {
      header->too_many_axes = true;
    } else if (!ge_type_append(&header->type, ge_proto_int(&dims))) {
      ge_note(&field->file->error, GE_ERROR_FORMAT, "a tensor has an axis of size %" PRId64,
              ge_proto_int(&dims));
    }
  }
}

static void read_external_entry(const GeProto *field, Header *header) {
  const char *key = "", *value = "";
  for (GeProto entry = ge_proto_enter(field); ge_proto_next(&entry);) {
    if (entry.field == ENTRY_KEY) key = ge_proto_text(&entry);
    if (entry.field == ENTRY_VALUE) value = ge_proto_text(&entry);
  }
  if (g_str_equal(key, "location")) header->location = value;
  if (g_str_equal(key, "offset")) header->offset = value;
  if (g_str_equal(key, "length")) header->length = value;
}

static Header read_header(GeProto message) {
  Header header = {.name = "", .location = "", .offset = "0"};
  while (ge_proto_next(&message)) {
    uint32_t field = message.field;
    if (field == TENSOR_DIMS) read_dims(&message, &header);
    if (field == TENSOR_DATA_TYPE) header.code = ge_proto_int(&message);
    if (field == TENSOR_NAME) header.name = ge_proto_text(&message);
    if (field == TENSOR_RAW) header.raw = ge_proto_bytes(&message);
    if (field == TENSOR_EXTERNAL) read_external_entry(&message, &header);
    if (field == TENSOR_LOCATION) header.is_external = ge_proto_int(&message) == LOCATION_EXTERNAL;
  }
  return header;
}

static bool check_amount(const GeType *type, uint64_t needed, uint64_t given, const char *unit,
                         GError **error) {
  if (given == needed) return true;
  g_autofree char *text = ge_type_to_text(type, NULL);
  return ge_fail(error, GE_ERROR_FORMAT, "%s needs %" PRIu64 " %s, but has %" PRIu64, text, needed,
                 unit, given);
}

static bool parse_byte_count(const char *text, guint64 *count, GError **error) {
  return g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, count, NULL) ||
         ge_fail(error, GE_ERROR_FORMAT, "'%s' is not a number of bytes", text);
}

static GBytes *map_external(GeOnnxFile *file, const char *location, GError **error) {
  GBytes *bytes = g_hash_table_lookup(file->external, location);
  if (bytes) return bytes;
  g_autofree char *path = ge_file_beside(file->path, location, error);
  bytes = path ? ge_file_map(path, error) : NULL;
  if (bytes) g_hash_table_insert(file->external, (char *)location, bytes);
  return bytes;
}

static GeTensor *read_external(GeOnnxFile *file, const Header *header, GError **error) {
  guint64 needed = ge_type_bytes(&header->type), length = needed, offset;
  if (!parse_byte_count(header->offset, &offset, error) ||
      (header->length && !parse_byte_count(header->length, &length, error)) ||
      !check_amount(&header->type, needed, length, "bytes", error)) {
    return NULL;
  }
  GBytes *bytes = map_external(file, header->location, error);
  if (!bytes) return NULL;
  GeSlice data = ge_slice_of(bytes);
  if (offset > data.size || length > data.size - offset) {
    const char *lookalike = ge_file_lookalike(data);
    ge_fail(error, GE_ERROR_FORMAT,
            "the file is too short: it has %zu bytes, and the tensor needs %" PRIu64
            " from offset %" PRIu64 "%s%s",
            data.size, length, offset, lookalike ? "; it looks like " : "",
            lookalike ? lookalike : "");
    return NULL;
  }
  return ge_tensor_in_file(&header->type, bytes, length ? data.data + offset : NULL, error);
}

/* One packed list of floats is the same bytes as raw data, and older exporters write those. */
static GeSlice packed_reals(GeProto message, const ElementType *kind) {
  bool real = kind->list == TENSOR_FLOATS || kind->list == TENSOR_DOUBLES;
  if (!real || !ge_proto_find(&message, kind->list)) return (GeSlice){0};
  GeProto first = message;
  return first.wire != PB_WT_STRING || ge_proto_find(&message, kind->list) ? (GeSlice){0}
                                                                           : first.bytes;
}

static GeTensor *read_inline(GeProto message, const Header *header, GError **error) {
  const GeType *type = &header->type;
  const ElementType *kind = &element_types[header->code];
  GeSlice raw = header->raw.size ? header->raw : packed_reals(message, kind);
  if (raw.size) {
    if (!check_amount(type, ge_type_bytes(type), raw.size, "bytes", error)) return NULL;
    return ge_tensor_in_file(type, message.file->bytes, raw.data, error);
  }
  uint64_t count = ge_proto_elements(message, kind->list, type->dtype, NULL);
  if (*error || !check_amount(type, ge_type_count(type), count, "elements", error)) return NULL;
  GeTensor *tensor = ge_tensor_new(type, error);
  if (tensor) ge_proto_elements(message, kind->list, type->dtype, ge_tensor_data(tensor));
  return tensor;
}

GeOnnxTensor ge_onnx_read_tensor(GeOnnxFile *file, GeProto message) {
  GError **error = &file->proto.error;
  Header header = read_header(message);
  GeOnnxTensor result = {.name = header.name};
  if (*error) return result;
  result.lacking =
      header.too_many_axes ? GE_TOO_MANY_AXES : ge_onnx_dtype(header.code, &header.type.dtype);
  if (result.lacking) return result;

  if (header.is_external) {
    result.tensor = read_external(file, &header, error);
    g_prefix_error(error, "external data '%s': ", header.location);
  } else {
    result.tensor = read_inline(message, &header, error);
  }
  if (*header.name) g_prefix_error(error, "tensor '%s': ", header.name);
  return result;
}

/* Writers put fields in order, so a tensor starts with its sizes or its element type. */
static bool starts_as_tensor(GeProtoFile *file) {
  GeSlice bytes = ge_slice_of(file->bytes);
  return bytes.size > 0 && bytes.data[0] >> 3 <= TENSOR_DATA_TYPE && !ge_file_lookalike(bytes);
}

GeTensor *ge_tensor_load_onnx(const char *path, char **name, GError **error) {
  g_auto(GeOnnxFile) file = ge_onnx_file_open(path);
  GError **cause = &file.proto.error;
  GeProto message = ge_proto_root(&file.proto);
  bool has_type = read_header(message).code != 0;
  if (file.proto.bytes && !has_type && (!*cause || !starts_as_tensor(&file.proto))) {
    g_clear_error(cause);
    ge_file_refuse(ge_slice_of(file.proto.bytes), "an ONNX tensor", cause);
  }
  GeOnnxTensor read = ge_onnx_read_tensor(&file, message);
  g_autoptr(GeTensor) mapped = read.tensor;
  if (read.lacking) ge_note(cause, GE_ERROR_UNSUPPORTED, "%s are not supported", read.lacking);

  GeTensor *aligned =
      *cause ? NULL : ge_tensor_new_copy(ge_tensor_type(mapped), ge_tensor_data(mapped), cause);
  if (!aligned) ge_file_blame(path, g_steal_pointer(cause), error);
  if (aligned && name && *read.name) *name = g_strdup(read.name);
  return aligned;
}
