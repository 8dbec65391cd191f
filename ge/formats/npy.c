/* An npy file is a signature, a version, a Python dictionary with its length, and the elements. */
#include "formats/npy.h"

#include <ge/formats.h>
#include <inttypes.h>
#include <string.h>

#include "formats/files.h"

#define SIGNATURE "\x93NUMPY"
enum { VERSION_AT = 6, LENGTH_AT = 8, ALIGNMENT = 64 };

/* NumPy has no bfloat16; the ml_dtypes package saves its own as two opaque bytes. */
static const char *const codes[GE_DTYPE_COUNT] = {
    [GE_FLOAT32] = "f4", [GE_FLOAT64] = "f8", [GE_FLOAT16] = "f2", [GE_BFLOAT16] = "V2",
    [GE_INT8] = "i1",    [GE_INT16] = "i2",   [GE_INT32] = "i4",   [GE_INT64] = "i8",
    [GE_UINT8] = "u1",   [GE_UINT16] = "u2",  [GE_UINT32] = "u4",  [GE_UINT64] = "u8",
    [GE_BOOL] = "b1",
};

typedef struct Array {
  GeType type;
  bool big_endian, fortran_order;
  GeSlice data;
} Array;

/* The dictionary, which the caller frees, and the bytes after it. */
static char *split_file(GeSlice file, GeSlice *data, GError **error) {
  if (!ge_slice_starts_with(file, SIGNATURE)) {
    ge_file_refuse(file, "an npy file", error);
    return NULL;
  }
  int version = file.size > VERSION_AT ? file.data[VERSION_AT] : 1;
  if (version < 1 || version > 3) {
    ge_fail(error, GE_ERROR_UNSUPPORTED, "npy version %d is not supported", version);
    return NULL;
  }
  size_t start = LENGTH_AT + (version == 1 ? 2 : 4), length = 0;
  if (file.size >= start) memcpy(&length, file.data + LENGTH_AT, start - LENGTH_AT);
  if (file.size < start + length) {
    ge_fail(error, GE_ERROR_FORMAT, "the file is truncated: it ends inside its header");
    return NULL;
  }
  *data = (GeSlice){file.data + start + length, file.size - start - length};
  return g_utf8_make_valid((const char *)file.data + start, (gssize)length);
}

/* What the first group of `pattern` matches in the value of `key`. */
static char *find_entry(const char *dictionary, const char *key, const char *pattern,
                        GError **error) {
  g_autofree char *entry = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
  g_autoptr(GRegex) regex = g_regex_new(entry, 0, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (g_regex_match(regex, dictionary, 0, &match)) return g_match_info_fetch(match, 1);
  ge_note(error, GE_ERROR_FORMAT, "the header has no valid '%s'", key);
  return NULL;
}

static bool parse_dtype(const char *descr, Array *array, GError **error) {
  if (*descr == '[') {
    return ge_fail(error, GE_ERROR_UNSUPPORTED,
                   "structured arrays are not supported; save each field on its own");
  }
  const char *code = descr + strspn(descr, "'\"<>|=");
  array->big_endian = strchr(descr, '>');
  for (GeDtype dtype = 0; dtype < GE_DTYPE_COUNT; dtype++) {
    array->type.dtype = dtype;
    if (g_str_equal(code, codes[dtype])) return true;
  }
  const char *kind = *code == 'O'                   ? "Python objects"
                     : *code == 'U' || *code == 'S' ? "strings"
                     : *code == 'c'                 ? "complex numbers"
                                                    : "this element type";
  return ge_fail(error, GE_ERROR_UNSUPPORTED, "arrays of %s ('%s') are not supported", kind, code);
}

/* As in "2, 3" or "4,". Python 2 put an L after each size. */
static bool parse_shape(const char *tuple, GeType *type, GError **error) {
  for (const char *rest = tuple; *(rest += strspn(rest, " \t\n,L"));) {
    if (type->rank == GE_MAX_RANK) {
      return ge_fail(error, GE_ERROR_LIMIT, "the array has more than %d axes", GE_MAX_RANK);
    }
    if (!g_ascii_isdigit(*rest) ||
        !ge_type_append(type, g_ascii_strtoll(rest, (char **)&rest, 10))) {
      return ge_fail(error, GE_ERROR_FORMAT, "the header has no valid 'shape'");
    }
  }
  return true;
}

static bool parse_array(GeSlice file, Array *array, GError **error) {
  g_autofree char *dictionary = split_file(file, &array->data, error);
  if (!dictionary) return false;
  g_autofree char *descr = find_entry(dictionary, "descr", "(\\[|['\"][^'\"]*)", error);
  g_autofree char *order = find_entry(dictionary, "fortran_order", "(True|False)", error);
  g_autofree char *shape = find_entry(dictionary, "shape", "\\(([^()]*)\\)", error);
  if (*error || !parse_dtype(descr, array, error) || !parse_shape(shape, &array->type, error)) {
    return false;
  }
  array->fortran_order = g_str_equal(order, "True");
  if (array->data.size >= ge_type_bytes(&array->type)) return true;
  g_autofree char *text = ge_type_to_text(&array->type, NULL);
  return ge_fail(error, GE_ERROR_FORMAT,
                 "the file is truncated: %s needs %" PRIu64 " bytes, but has %zu", text,
                 ge_type_bytes(&array->type), array->data.size);
}

/* Walks the source in its own order, in which the first axis moves fastest. */
static void copy_from_fortran_order(const uint8_t *source, GeTensor *tensor) {
  GeView view = ge_tensor_view(tensor);
  size_t size = ge_dtype_size(view.dtype);
  int64_t index[GE_MAX_RANK] = {0}, at = 0;
  for (int64_t left = ge_tensor_count(tensor); left > 0; left--, source += size) {
    memcpy((uint8_t *)view.data + at * size, source, size);
    for (int axis = 0; axis < view.rank; axis++) {
      at += view.strides[axis];
      if (++index[axis] < view.dims[axis]) break;
      at -= view.strides[axis] * view.dims[axis];
      index[axis] = 0;
    }
  }
}

static void swap_bytes(GeTensor *tensor) {
  size_t size = ge_dtype_size(ge_tensor_type(tensor)->dtype);
  uint8_t *element = ge_tensor_data(tensor);
  for (int64_t left = ge_tensor_count(tensor); left > 0; left--, element += size) {
    uint64_t bits = 0;
    memcpy(&bits, element, size);
    bits = GUINT64_SWAP_LE_BE(bits) >> (64 - 8 * size);
    memcpy(element, &bits, size);
  }
}

static GeTensor *read_npy(const char *path, GError **error) {
  g_autoptr(GBytes) file = ge_file_map(path, error);
  Array array = {0};
  if (!file || !parse_array(ge_slice_of(file), &array, error)) return NULL;
  GeTensor *tensor = ge_tensor_new(&array.type, error);
  if (!tensor || ge_tensor_count(tensor) == 0) return tensor;
  if (array.fortran_order) {
    copy_from_fortran_order(array.data.data, tensor);
  } else {
    memcpy(ge_tensor_data(tensor), array.data.data, ge_tensor_bytes(tensor));
  }
  if (array.big_endian) swap_bytes(tensor);
  return tensor;
}

GeTensor *ge_tensor_load_npy(const char *path, GError **error) {
  GError *cause = NULL;
  GeTensor *tensor = read_npy(path, &cause);
  if (!tensor) ge_file_blame(path, cause, error);
  return tensor;
}

static GString *make_header(const GeType *type) {
  GString *header = g_string_new_len(SIGNATURE "\1\0\0\0", LENGTH_AT + 2);
  g_string_append_printf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                         ge_dtype_size(type->dtype) == 1 ? '|' : '<', codes[type->dtype]);
  for (int axis = 0; axis < type->rank; axis++) {
    g_string_append_printf(header, "%s%" PRId64, axis ? ", " : "", type->dims[axis]);
  }
  g_string_append(header, type->rank == 1 ? ",), }" : "), }");
  while ((header->len + 1) % ALIGNMENT != 0) g_string_append_c(header, ' ');
  g_string_append_c(header, '\n');
  uint16_t length = header->len - LENGTH_AT - sizeof length;
  memcpy(header->str + LENGTH_AT, &length, sizeof length);
  return header;
}

bool ge_tensor_save_npy(const GeTensor *tensor, const char *path, GError **error) {
  g_autoptr(GString) header = make_header(ge_tensor_type(tensor));
  GeSlice parts[] = {{(const uint8_t *)header->str, header->len},
                     {ge_tensor_data(tensor), ge_tensor_bytes(tensor)}};
  GError *cause = NULL;
  if (ge_file_replace(path, parts, G_N_ELEMENTS(parts), &cause)) return true;
  ge_file_blame(path, cause, error);
  return false;
}
