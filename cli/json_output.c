#include "json_output.h"

#include <errno.h>
#include <ge/base.h>
#include <stdio.h>

#include "text.h"

static json_object *new_text(const char *text) {
  g_autofree char *valid = printable(text);
  return json_object_new_string(valid);
}

static json_object *add(json_object *object, const char *key, json_object *value) {
  json_object_object_add(object, key, value);
  return value;
}

void set_text(json_object *object, const char *key, const char *text) {
  add(object, key, new_text(text));
}

void append_text(json_object *array, const char *text) {
  json_object_array_add(array, new_text(text));
}

void set_int(json_object *object, const char *key, int64_t number) {
  add(object, key, json_object_new_int64(number));
}

void set_decimal(json_object *object, const char *key, double number, int places) {
  g_autofree char *digits = g_strdup_printf("%.*f", places, number);
  add(object, key, json_object_new_double_s(number, digits));
}

json_object *add_array(json_object *object, const char *key) {
  return add(object, key, json_object_new_array());
}

json_object *add_object(json_object *object, const char *key) {
  return add(object, key, json_object_new_object());
}

json_object *append_object(json_object *array) {
  json_object *object = json_object_new_object();
  json_object_array_add(array, object);
  return object;
}

const char *compact_json(json_object *value) {
  return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

bool write_file(const char *path, const char *text, GError **error) {
  FILE *file = fopen(path, "w");
  bool written = file && fputs(text, file) >= 0;
  if (file && fclose(file) != 0) written = false;
  return written || ge_fail(error, GE_ERROR_FILE, "cannot write '%s': %s", path, g_strerror(errno));
}
