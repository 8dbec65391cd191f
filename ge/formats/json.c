#include "formats/json.h"

#include <string.h>

/* A nested block takes three levels: the node, its "blocks" and the list of nodes. */
enum { MAX_DEPTH = 3 * GE_MAX_NESTING + 16, LONGEST_QUOTE = 40 };

static void fail_at(GeSlice text, size_t offset, const char *cause, GError **error) {
  int line = 1, column = 1;
  for (size_t i = 0; i < offset; i++) {
    bool continues_character = (text.data[i] & 0xc0) == 0x80;
    line += text.data[i] == '\n';
    column = text.data[i] == '\n' ? 1 : column + !continues_character;
  }
  ge_note(error, GE_ERROR_FORMAT, "line %d, column %d: %s", line, column, cause);
}

static const char *describe(enum json_tokener_error status) {
  if (status == json_tokener_continue) return "the JSON is truncated, or a bracket is not closed";
  if (status != json_tokener_error_parse_unexpected) return json_tokener_error_desc(status);
  return "unexpected character; JSON has no comments, and no comma after a last item";
}

GeJson *ge_json_parse(GeSlice text, GError **error) {
  if (text.size > G_MAXINT) {
    ge_note(error, GE_ERROR_LIMIT, "the JSON text is larger than 2 GiB");
    return NULL;
  }
  const char *start = (const char *)text.data, *bad;
  if (!g_utf8_validate_len(start, text.size, &bad)) {
    fail_at(text, bad - start, "the text is not UTF-8", error);
    return NULL;
  }
  json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
  json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
  GeJson *value = json_tokener_parse_ex(tokener, start, (int)text.size);
  enum json_tokener_error status = json_tokener_get_error(tokener);
  if (status != json_tokener_success) {
    fail_at(text, json_tokener_get_parse_end(tokener), describe(status), error);
  }
  json_tokener_free(tokener);
  return value;
}

const char *ge_json_text(GeJson *value) {
  return json_object_to_json_string_ext(value,
                                        JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
}

static int print_spread(GeJson *value, struct printbuf *text, G_GNUC_UNUSED int level,
                        G_GNUC_UNUSED int flags) {
  int indent = 2 * GPOINTER_TO_INT(json_object_get_userdata(value));
  bool is_list = json_object_is_type(value, json_type_array);
  const char *separator = "";
  g_autoptr(GString) lines = g_string_new(is_list ? "[" : "{");
  if (is_list) {
    for (size_t i = 0; i < json_object_array_length(value); i++, separator = ",") {
      g_string_append_printf(lines, "%s\n%*s%s", separator, indent, "",
                             ge_json_text(json_object_array_get_idx(value, i)));
    }
  } else {
    json_object_iter member;
    json_object_object_foreachC(value, member) {
      g_autoptr(GeJson) key = json_object_new_string(member.key);
      g_string_append_printf(lines, "%s\n%*s%s: %s", separator, indent, "", ge_json_text(key),
                             ge_json_text(member.val));
      separator = ",";
    }
  }
  g_string_append_printf(lines, "\n%*s%c", indent - 2, "", is_list ? ']' : '}');
  return lines->len > G_MAXINT ? -1 : printbuf_memappend(text, lines->str, (int)lines->len);
}

/* json-c would put everything on one line, or every number on its own. */
GeJson *ge_json_spread(GeJson *value, int depth) {
  json_object_set_serializer(value, print_spread, GINT_TO_POINTER(depth), NULL);
  return value;
}

void ge_json_refuse(GeJson *value, const char *expected, GError **error) {
  if (*error) return;
  const char *text = ge_json_text(value);
  bool is_long = g_utf8_strlen(text, -1) > LONGEST_QUOTE;
  g_autofree char *quote = is_long ? g_utf8_substring(text, 0, LONGEST_QUOTE) : g_strdup(text);
  ge_note(error, GE_ERROR_FORMAT, "expected %s, not %s%s", expected, quote, is_long ? "..." : "");
}

static bool expect(GeJson *value, json_type type, const char *expected, GError **error) {
  if (!json_object_is_type(value, type)) ge_json_refuse(value, expected, error);
  return !*error;
}

bool ge_json_check_object(GeJson *value, const char *const *keys, GError **error) {
  if (!expect(value, json_type_object, "an object", error)) return false;
  json_object_iter member;
  json_object_object_foreachC(value, member) {
    if (!keys || g_strv_contains(keys, member.key)) continue;
    g_autofree char *known = g_strjoinv(", ", (char **)keys);
    return ge_fail(error, GE_ERROR_FORMAT, "unknown key '%s'; the keys here are %s", member.key,
                   known);
  }
  return true;
}

GeJson *ge_json_member(GeJson *object, const char *key) {
  return json_object_object_get(object, key);
}

GeJson *ge_json_require(GeJson *object, const char *key, GError **error) {
  GeJson *member = ge_json_member(object, key);
  if (!member) ge_note(error, GE_ERROR_FORMAT, "the key '%s' is missing", key);
  return member;
}

size_t ge_json_length(GeJson *list, GError **error) {
  return expect(list, json_type_array, "a list", error) ? json_object_array_length(list) : 0;
}

const char *ge_json_string(GeJson *value, GError **error) {
  if (!expect(value, json_type_string, "a string", error)) return "";
  const char *text = json_object_get_string(value);
  if (strlen(text) != (size_t)json_object_get_string_len(value)) {
    ge_json_refuse(value, "a string with no NUL", error);
  }
  return text;
}

int64_t ge_json_int(GeJson *value, GError **error) {
  int64_t number = 0;
  ge_json_element(value, GE_INT64, &number, error);
  return number;
}

int ge_json_index(GeJson *value, int limit, GError **error) {
  int64_t number = ge_json_int(value, error);
  if (number >= 0 && number < limit) return (int)number;
  g_autofree char *expected = g_strdup_printf("a number from 0 to below %d", limit);
  ge_json_refuse(value, expected, error);
  return 0;
}

GeJson *ge_json_new_ints(const int64_t *numbers, int count) {
  GeJson *list = json_object_new_array();
  for (int i = 0; i < count; i++) json_object_array_add(list, json_object_new_int64(numbers[i]));
  return list;
}

void ge_json_constant_shape(GeJson *list, GeType *type, GError **error) {
  type->rank = 0;
  for (size_t i = 0; i < ge_json_length(list, error); i++) {
    if (ge_type_append(type, ge_json_int(json_object_array_get_idx(list, i), error))) continue;
    g_autofree char *expected =
        g_strdup_printf("a shape of at most %d sizes, none negative", GE_MAX_RANK);
    ge_json_refuse(list, expected, error);
  }
}

void ge_json_add_unless_empty(GeJson *object, const char *key, GeJson *value) {
  bool is_empty = json_object_is_type(value, json_type_array)
                      ? json_object_array_length(value) == 0
                      : json_object_object_length(value) == 0;
  if (is_empty) {
    json_object_put(value);
  } else {
    json_object_object_add(object, key, value);
  }
}

void ge_json_add_string(GeJson *object, const char *key, const char *text) {
  json_object_object_add(object, key, json_object_new_string(text));
}
