/* JSON text and values, on json-c. Readers note their first error, as ge_note does, and then give
 * zeros, empty strings and empty lists. A NULL json_object is JSON's null, or a missing member. */
#pragma once

#include <json.h>

#include "formats/files.h"

typedef json_object GeJson;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeJson, json_object_put)

/* The error gives the line and column. */
GeJson *ge_json_parse(GeSlice text, GError **error);
/* On one line, apart from what ge_json_spread has marked. `value` owns the text. */
const char *ge_json_text(GeJson *value);
/* Gives each item of a list or object a line of its own, `depth` levels in. Returns `value`. */
GeJson *ge_json_spread(GeJson *value, int depth);
/* Takes over `value`, a list or an object. */
void ge_json_add_unless_empty(GeJson *object, const char *key, GeJson *value);
void ge_json_add_string(GeJson *object, const char *key, const char *text);

/* Says that `expected`, as in "a list", should stand where `value` does. */
void ge_json_refuse(GeJson *value, const char *expected, GError **error);
/* Whether there is no error so far and `value` is an object with no key outside `keys`, which ends
 * in NULL. If `keys` is NULL, any will do. */
bool ge_json_check_object(GeJson *value, const char *const *keys, GError **error);
/* NULL if there is none; ge_json_require also notes an error. */
GeJson *ge_json_member(GeJson *object, const char *key);
GeJson *ge_json_require(GeJson *object, const char *key, GError **error);

size_t ge_json_length(GeJson *list, GError **error);
const char *ge_json_string(GeJson *value, GError **error);
int64_t ge_json_int(GeJson *value, GError **error);
/* From 0 up to, and not including, `limit`. */
int ge_json_index(GeJson *value, int limit, GError **error);

/* One element of a tensor, exact to the bit. What JSON has no number for is a string: "inf",
 * "-inf", "nan", or "nan:" and the element's bits in hexadecimal. */
GeJson *ge_json_new_element(GeDtype dtype, const void *element);
void ge_json_element(GeJson *value, GeDtype dtype, void *element, GError **error);
GeJson *ge_json_new_ints(const int64_t *numbers, int count);
/* The rank and sizes, from a list of integers. */
void ge_json_constant_shape(GeJson *list, GeType *type, GError **error);
