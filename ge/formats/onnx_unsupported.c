/* Gathers what a model needs and we lack, so that one attempt shows all of it. */
#include "formats/onnx.h"

enum { NAMES_SHOWN = 3 };

typedef struct Users {
  int count;
  GString *names;
} Users;

struct GeOnnxUnsupported {
  GTree *users; /* what is lacking -> Users */
};

static void free_users(void *data) {
  Users *users = data;
  g_string_free(users->names, true);
  g_free(users);
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data) {
  return strcmp(a, b);
}

GeOnnxUnsupported *ge_onnx_unsupported_new(void) {
  GeOnnxUnsupported *list = g_new(GeOnnxUnsupported, 1);
  list->users = g_tree_new_full(compare_names, NULL, g_free, free_users);
  return list;
}

void ge_onnx_unsupported_free(GeOnnxUnsupported *list) {
  g_tree_unref(list->users);
  g_free(list);
}

void ge_onnx_unsupported_add(GeOnnxUnsupported *list, const char *what, const char *user) {
  Users *users = g_tree_lookup(list->users, what);
  if (!users) {
    users = g_new(Users, 1);
    *users = (Users){.names = g_string_new(NULL)};
    g_tree_insert(list->users, g_strdup(what), users);
  }
  if (users->count < NAMES_SHOWN) {
    g_string_append_printf(users->names, "%s'%s'", users->count ? ", " : "", user);
  }
  users->count++;
}

bool ge_onnx_unsupported_is_empty(const GeOnnxUnsupported *list) {
  return g_tree_nnodes(list->users) == 0;
}

void ge_onnx_unsupported_report(const GeOnnxUnsupported *list, GError **error) {
  if (ge_onnx_unsupported_is_empty(list)) return;
  g_autoptr(GString) text = g_string_new("the model needs what is not supported:");
  for (GTreeNode *row = g_tree_node_first(list->users); row; row = g_tree_node_next(row)) {
    const Users *users = g_tree_node_value(row);
    g_string_append_printf(text, "\n  %s: %s", (char *)g_tree_node_key(row), users->names->str);
    if (users->count > NAMES_SHOWN) {
      g_string_append_printf(text, " and %d more", users->count - NAMES_SHOWN);
    }
  }
  ge_note(error, GE_ERROR_UNSUPPORTED, "%s", text->str);
}
