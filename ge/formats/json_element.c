/* Numbers of every element type, to JSON and back with no bit changed. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/json.h"

#define NAN_PREFIX "nan:"

/* Above this, a number with a fraction or an exponent may not be the integer that was written. */
static const double LARGEST_EXACT_INTEGER = 0x1p53;

static bool rounds_to(GeDtype dtype, double number, const void *element) {
  uint64_t bits;
  ge_store_real(dtype, &bits, number);
  return memcmp(&bits, element, ge_dtype_size(dtype)) == 0;
}

static GeJson *new_nan(GeDtype dtype, const void *element) {
  if (rounds_to(dtype, NAN, element)) return json_object_new_string("nan");
  uint64_t bits = 0;
  memcpy(&bits, element, ge_dtype_size(dtype));
  g_autofree char *text = g_strdup_printf(NAN_PREFIX "%" PRIx64, bits);
  return json_object_new_string(text);
}

/* With the first precision that reads back exactly. 17 digits always do. */
static GeJson *new_real(GeDtype dtype, const void *element) {
  static const char *const formats[] = {"%.6g", "%.7g", "%.8g", "%.9g", "%.15g", "%.16g", "%.17g"};
  double number = ge_load_real(dtype, element);
  if (isnan(number)) return new_nan(dtype, element);
  if (isinf(number)) return json_object_new_string(number > 0 ? "inf" : "-inf");
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
    g_ascii_formatd(text, sizeof text, formats[i], number);
    if (rounds_to(dtype, g_ascii_strtod(text, NULL), element)) break;
  }
  /* As an integer, -0 would lose its sign. */
  if (!strpbrk(text, ".e")) g_strlcat(text, ".0", sizeof text);
  return json_object_new_double_s(number, text);
}

GeJson *ge_json_new_element(GeDtype dtype, const void *element) {
  switch (ge_dtype_class(dtype)) {
    case GE_REAL:
      return new_real(dtype, element);
    case GE_LOGICAL:
      return json_object_new_boolean(ge_load_int(dtype, element) != 0);
    case GE_UNSIGNED:
      return json_object_new_uint64((uint64_t)ge_load_int(dtype, element));
    default:
      return json_object_new_int64(ge_load_int(dtype, element));
  }
}

static bool read_special_real(const char *text, GeDtype dtype, void *element) {
  if (g_str_has_prefix(text, NAN_PREFIX)) {
    guint64 bits, largest = UINT64_MAX >> (64 - 8 * ge_dtype_size(dtype));
    if (!g_ascii_string_to_unsigned(text + strlen(NAN_PREFIX), 16, 0, largest, &bits, NULL)) {
      return false;
    }
    memcpy(element, &bits, ge_dtype_size(dtype));
    return isnan(ge_load_real(dtype, element));
  }
  if (!g_strv_contains((const char *const[]){"inf", "-inf", "nan", NULL}, text)) return false;
  ge_store_real(dtype, element, g_ascii_strtod(text, NULL));
  return true;
}

static bool read_real(GeJson *value, GeDtype dtype, void *element) {
  json_type type = json_object_get_type(value);
  if (type == json_type_string) {
    return read_special_real(json_object_get_string(value), dtype, element);
  }
  if (type != json_type_double && type != json_type_int) return false;
  /* json-c clamps an integer that is too long, and does not say so. */
  if (type == json_type_int &&
      (json_object_get_uint64(value) == UINT64_MAX || json_object_get_int64(value) == INT64_MIN)) {
    return false;
  }
  double number = json_object_get_double(value);
  ge_store_real(dtype, element, number);
  return !isfinite(number) || isfinite(ge_load_real(dtype, element));
}

static bool read_integer(GeJson *value, GeDtype dtype, void *element) {
  json_type type = json_object_get_type(value);
  double real = json_object_get_double(value);
  bool is_whole =
      type == json_type_int || (type == json_type_boolean && dtype == GE_BOOL) ||
      (type == json_type_double && real == floor(real) && fabs(real) < LARGEST_EXACT_INTEGER);
  if (!is_whole) return false;
  int64_t bits = real < 0 ? json_object_get_int64(value) : (int64_t)json_object_get_uint64(value);
  ge_store_int(dtype, element, bits);
  return ge_load_int(dtype, element) == bits && (ge_load_real(dtype, element) < 0) == (real < 0);
}

void ge_json_element(GeJson *value, GeDtype dtype, void *element, GError **error) {
  bool is_real = ge_dtype_class(dtype) == GE_REAL;
  if (is_real ? read_real(value, dtype, element) : read_integer(value, dtype, element)) return;
  g_autofree char *number =
      g_strdup_printf("%s that fits %s", is_real ? "a number" : "an integer", ge_dtype_name(dtype));
  ge_json_refuse(value, dtype == GE_BOOL ? "true or false" : number, error);
}
