/* TensorFlow's element types, TensorShapeProto and TensorProto. */
#include <inttypes.h>
#include <string.h>

#include "formats/tf.h"

enum {
  TENSOR_DTYPE = 1,
  TENSOR_SHAPE = 2,
  TENSOR_RAW = 4,
  TENSOR_FLOATS = 5,
  TENSOR_DOUBLES = 6,
  TENSOR_INTS = 7,
  TENSOR_STRINGS = 8,
  TENSOR_INT64S = 10,
  TENSOR_BOOLS = 11,
  TENSOR_HALVES = 13,
  TENSOR_UINT32S = 16,
  TENSOR_UINT64S = 17,
};
enum { SHAPE_DIM = 2, SHAPE_UNKNOWN_RANK = 3 };
enum { DIM_SIZE = 1 };
enum { CODE_RESOURCE = 20, CODE_OF_REFS = 100 };

/* A row per code. `list` is the field that holds the elements when they are not raw. */
typedef struct ElementType {
  GeDtype dtype;
  uint32_t list;
  const char *lacking;
} ElementType;

static ElementType element_type(int64_t code) {
  static const ElementType types[] = {
      [0] = {.lacking = "tensors with no element type"},
      [1] = {GE_FLOAT32, TENSOR_FLOATS},
      [2] = {GE_FLOAT64, TENSOR_DOUBLES},
      [3] = {GE_INT32, TENSOR_INTS},
      [4] = {GE_UINT8, TENSOR_INTS},
      [5] = {GE_INT16, TENSOR_INTS},
      [6] = {GE_INT8, TENSOR_INTS},
      [7] = {.lacking = "string tensors"},
      [8] = {.lacking = "complex64 tensors"},
      [9] = {GE_INT64, TENSOR_INT64S},
      [10] = {GE_BOOL, TENSOR_BOOLS},
      [14] = {GE_BFLOAT16, TENSOR_HALVES},
      [17] = {GE_UINT16, TENSOR_INTS},
      [18] = {.lacking = "complex128 tensors"},
      [19] = {GE_FLOAT16, TENSOR_HALVES},
      [CODE_RESOURCE] = {.lacking = "resource handles"},
      [21] = {.lacking = "variant tensors"},
      [22] = {GE_UINT32, TENSOR_UINT32S},
      [23] = {GE_UINT64, TENSOR_UINT64S},
  };
  if (code > CODE_OF_REFS) code -= CODE_OF_REFS;
  bool listed = (uint64_t)code < G_N_ELEMENTS(types) && (types[code].list || types[code].lacking);
  return listed ? types[code] : (ElementType){.lacking = "quantised or narrow element types"};
}

const char *ge_tf_dtype(int64_t code, GeDtype *dtype) {
  *dtype = element_type(code).dtype;
  return element_type(code).lacking;
}

bool ge_tf_is_resource(int64_t code) {
  return code == CODE_RESOURCE;
}

const char *ge_tf_read_shape(GeProto message, GeType *type) {
  bool unknown = false;
  for (type->rank = 0; ge_proto_next(&message);) {
    if (message.field == SHAPE_UNKNOWN_RANK) unknown = ge_proto_int(&message);
    if (message.field != SHAPE_DIM) continue;
    if (type->rank == GE_MAX_RANK) return GE_TOO_MANY_AXES;
    GeProto dim = ge_proto_enter(&message);
    int64_t size = ge_proto_find(&dim, DIM_SIZE) ? ge_proto_int(&dim) : 0;
    type->dims[type->rank++] = ge_size_of(MAX(size, -1));
  }
  if (unknown) type->rank = GE_RANK_UNKNOWN;
  return NULL;
}

/* A list may stop early: its last element then repeats, and an empty one means zeros. */
static GeTensor *read_list(GeProto message, uint32_t field, GeType type, GError **error) {
  uint64_t listed = ge_proto_elements(message, field, type.dtype, NULL);
  if (listed <= 1 && ge_type_count(&type) > GE_MAX_CONTENTS) type.rank = 0;
  uint64_t count = ge_type_count(&type);
  if (listed > count) {
    ge_note(error, GE_ERROR_FORMAT, "a tensor of %" PRIu64 " elements lists %" PRIu64, count,
            listed);
  } else if (ge_type_bytes(&type) > INT32_MAX) {
    ge_note(error, GE_ERROR_LIMIT, "a tensor would take more than 2 GiB");
  }
  GeTensor *tensor = *error ? NULL : ge_tensor_new(&type, error);
  if (!tensor || count == 0) return tensor;
  char *elements = ge_tensor_data(tensor);
  size_t size = ge_dtype_size(type.dtype);
  memset(elements, 0, size);
  ge_proto_elements(message, field, type.dtype, elements);
  for (uint64_t i = MAX(listed, 1); i < count; i++) {
    memcpy(elements + i * size, elements + (i - 1) * size, size);
  }
  return tensor;
}

const char *ge_tf_read_tensor(GeProto message, GeType *type, GeTensor **tensor) {
  GError **error = &message.file->error;
  const char *lacking = NULL;
  ElementType kind = element_type(0);
  GeSlice raw = {0};
  *type = (GeType){0};
  *tensor = NULL;
  for (GeProto field = message; ge_proto_next(&field);) {
    if (field.field == TENSOR_DTYPE) kind = element_type(ge_proto_int(&field));
    if (field.field == TENSOR_SHAPE) lacking = ge_tf_read_shape(ge_proto_enter(&field), type);
    if (field.field == TENSOR_RAW) raw = ge_proto_bytes(&field);
  }
  if (lacking || kind.lacking) return lacking ? lacking : kind.lacking;
  type->dtype = kind.dtype;
  if (ge_type_count(type) < 0) {
    ge_note(error, GE_ERROR_FORMAT, "a tensor has an unknown shape");
  } else if (raw.size && raw.size != ge_type_bytes(type)) {
    ge_note(error, GE_ERROR_FORMAT, "a tensor needs %" PRIu64 " bytes, but has %zu",
            ge_type_bytes(type), raw.size);
  }
  if (*error) return NULL;
  *tensor = raw.size ? ge_tensor_in_file(type, message.file->bytes, raw.data, error)
                     : read_list(message, kind.list, *type, error);
  return NULL;
}

const char *ge_tf_first_string(GeProto message) {
  return ge_proto_text_in(message, TENSOR_STRINGS);
}
