#include "graph/attr.h"

#include <string.h>
#include <xxhash.h>

GeAttr ge_attr_bool(const char *name, bool value) {
  return (GeAttr){name, GE_ATTR_BOOL, .i = value};
}

GeAttr ge_attr_int(const char *name, int64_t value) {
  return (GeAttr){name, GE_ATTR_INT, .i = value};
}

GeAttr ge_attr_dtype(const char *name, GeDtype value) {
  return (GeAttr){name, GE_ATTR_DTYPE, .i = value};
}

GeAttr ge_attr_float(const char *name, double value) {
  return (GeAttr){name, GE_ATTR_FLOAT, .f = value};
}

GeAttr ge_attr_string(const char *name, const char *value) {
  return (GeAttr){name, GE_ATTR_STRING, .s = value};
}

GeAttr ge_attr_tensor(const char *name, GeTensor *value) {
  return (GeAttr){name, GE_ATTR_TENSOR, .tensor = value};
}

GeAttr ge_attr_ints(const char *name, const int64_t *values, int count) {
  return (GeAttr){name, GE_ATTR_INTS, count, .ints = values};
}

GeAttr ge_attr_sizes(const char *name, const GeSize *values, int count) {
  return (GeAttr){name, GE_ATTR_SIZES, count, .ints = values};
}

GeAttr ge_attr_floats(const char *name, const double *values, int count) {
  return (GeAttr){name, GE_ATTR_FLOATS, count, .floats = values};
}

GeAttr ge_attr_strings(const char *name, const char *const *values, int count) {
  return (GeAttr){name, GE_ATTR_STRINGS, count, .strings = values};
}

const char *ge_attr_kind_name(GeAttrKind kind) {
  static const char *const names[] = {"none",   "bool", "int",   "dtype",  "float",  "string",
                                      "tensor", "ints", "sizes", "floats", "strings"};
  return (unsigned)kind < G_N_ELEMENTS(names) ? names[kind] : "?";
}

static bool is_number_list(const GeAttr *attr) {
  return attr->kind == GE_ATTR_INTS || attr->kind == GE_ATTR_SIZES || attr->kind == GE_ATTR_FLOATS;
}

static size_t list_bytes(const GeAttr *attr) {
  return sizeof(int64_t) * (size_t)attr->count;
}

bool ge_attr_equal(const GeAttr *a, const GeAttr *b) {
  if (a->kind != b->kind || a->count != b->count) return false;
  if (is_number_list(a)) return !a->count || !memcmp(a->ints, b->ints, list_bytes(a));
  if (a->kind == GE_ATTR_STRING) return !g_strcmp0(a->s, b->s);
  if (a->kind == GE_ATTR_TENSOR && a->tensor && b->tensor) {
    return ge_tensor_equal(a->tensor, b->tensor);
  }
  for (int i = 0; i < a->count; i++) {
    if (strcmp(a->strings[i], b->strings[i]) != 0) return false;
  }
  return a->kind == GE_ATTR_STRINGS || a->i == b->i;
}

guint ge_attr_hash(const GeAttr *attr) {
  /* Enough to tell weights apart without reading them all. */
  const size_t sampled = 4096;
  if (is_number_list(attr)) return (guint)XXH3_64bits(attr->ints, list_bytes(attr));
  if (attr->kind == GE_ATTR_STRING) return attr->s ? g_str_hash(attr->s) : 0;
  if (attr->kind == GE_ATTR_STRINGS) return attr->count ? g_str_hash(attr->strings[0]) : 0;
  if (attr->kind != GE_ATTR_TENSOR || !attr->tensor) return (guint)XXH3_64bits(&attr->i, 8);
  size_t bytes = ge_tensor_bytes(attr->tensor);
  return (guint)XXH3_64bits_withSeed(ge_tensor_data(attr->tensor), MIN(bytes, sampled), bytes);
}

GeAttr attr_keep(Arena *arena, const GeAttr *attr) {
  GeAttr kept = *attr;
  if (is_number_list(attr)) kept.ints = arena_copy(arena, attr->ints, list_bytes(attr));
  if (attr->kind == GE_ATTR_STRING) kept.s = arena_string(arena, attr->s);
  if (attr->kind == GE_ATTR_TENSOR) ge_tensor_ref(attr->tensor);
  if (attr->kind == GE_ATTR_STRINGS) {
    const char **strings = ARENA_NEW(arena, const char *, attr->count);
    for (int i = 0; i < attr->count; i++) strings[i] = arena_string(arena, attr->strings[i]);
    kept.strings = strings;
  }
  return kept;
}

void attr_release(GeAttr *attr) {
  if (attr->kind == GE_ATTR_TENSOR) g_clear_pointer(&attr->tensor, ge_tensor_unref);
}

bool attr_convert(Arena *arena, GeAttr *attr, GeAttrKind kind) {
  GeAttrKind from = attr->kind;
  attr->kind = kind;
  if (kind == GE_ATTR_DTYPE) {
    return (from == kind || from == GE_ATTR_INT) && attr->i >= 0 && attr->i < GE_DTYPE_COUNT;
  }
  if (from == GE_ATTR_INT && kind == GE_ATTR_BOOL) return attr->i == 0 || attr->i == 1;
  if (from == GE_ATTR_INT && kind == GE_ATTR_FLOAT) {
    attr->f = (double)attr->i;
  } else if (from == GE_ATTR_INTS && kind == GE_ATTR_SIZES) {
    GeSize *sizes = ARENA_NEW(arena, GeSize, attr->count);
    for (int i = 0; i < attr->count; i++) sizes[i] = ge_size_of(attr->ints[i]);
    attr->ints = sizes;
  } else if (from == GE_ATTR_INTS && kind == GE_ATTR_FLOATS) {
    double *floats = ARENA_NEW(arena, double, attr->count);
    for (int i = 0; i < attr->count; i++) floats[i] = (double)attr->ints[i];
    attr->floats = floats;
  } else {
    return from == kind;
  }
  return true;
}

static void print_real(double number, GString *text) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%.7g", number));
}

static void print_string(const char *string, GString *text) {
  g_autofree char *escaped = g_strescape(string, NULL);
  g_string_append_printf(text, "\"%s\"", escaped);
}

static void print_tensor(const GeTensor *tensor, GString *text) {
  const int64_t shown = 8;
  g_autofree char *type = ge_type_to_text(ge_tensor_type(tensor), NULL);
  g_string_append_printf(text, "%s(", type);
  for (int64_t i = 0; i < MIN(ge_tensor_count(tensor), shown); i++) {
    if (i) g_string_append_c(text, ',');
    print_real(ge_tensor_real(tensor, i), text);
  }
  g_string_append(text, ge_tensor_count(tensor) > shown ? ",...)" : ")");
}

void attr_print(const GeAttr *attr, const GeSizes *sizes, GString *text) {
  if (attr->kind == GE_ATTR_BOOL) g_string_append(text, attr->i ? "true" : "false");
  if (attr->kind == GE_ATTR_INT) g_string_append_printf(text, "%" G_GINT64_FORMAT, attr->i);
  if (attr->kind == GE_ATTR_DTYPE) g_string_append(text, ge_dtype_name((GeDtype)attr->i));
  if (attr->kind == GE_ATTR_FLOAT) print_real(attr->f, text);
  if (attr->kind == GE_ATTR_STRING) print_string(attr->s, text);
  if (attr->kind == GE_ATTR_TENSOR) print_tensor(attr->tensor, text);
  if (attr->kind < GE_ATTR_INTS) return;
  g_string_append_c(text, '[');
  for (int i = 0; i < attr->count; i++) {
    if (i) g_string_append_c(text, ',');
    if (attr->kind == GE_ATTR_INTS) {
      g_string_append_printf(text, "%" G_GINT64_FORMAT, attr->ints[i]);
    }
    if (attr->kind == GE_ATTR_SIZES) ge_size_print(sizes, attr->ints[i], text);
    if (attr->kind == GE_ATTR_FLOATS) print_real(attr->floats[i], text);
    if (attr->kind == GE_ATTR_STRINGS) print_string(attr->strings[i], text);
  }
  g_string_append_c(text, ']');
}

char *ge_attr_to_text(const GeAttr *attr, const GeSizes *sizes) {
  GString *text = g_string_new(NULL);
  attr_print(attr, sizes, text);
  return g_string_free(text, FALSE);
}
