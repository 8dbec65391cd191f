/* Building JSON with json-c, and writing files. A container owns what is put in it. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Text is made printable, and so valid UTF-8. */
void set_text(json_object *object, const char *key, const char *text);
void append_text(json_object *array, const char *text);
void set_int(json_object *object, const char *key, int64_t number);
void set_decimal(json_object *object, const char *key, double number, int places);

json_object *add_array(json_object *object, const char *key);
json_object *add_object(json_object *object, const char *key);
json_object *append_object(json_object *array);

/* `value` owns the text. */
const char *compact_json(json_object *value);

bool write_file(const char *path, const char *text, GError **error);
