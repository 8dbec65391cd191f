/* Gathers what a model needs and we lack, so that one attempt shows all of it. */
#include "graph/unsupported.h"

#include <ge/ops.h>

enum { NAMES_SHOWN = 3 };

typedef struct Users {
  int count;
  GString *names;
} Users;

struct GeUnsupported {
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

GeUnsupported *ge_unsupported_new(void) {
  GeUnsupported *list = g_new(GeUnsupported, 1);
  list->users = g_tree_new_full(compare_names, NULL, g_free, free_users);
  return list;
}

void ge_unsupported_free(GeUnsupported *list) {
  g_tree_unref(list->users);
  g_free(list);
}

void ge_unsupported_add(GeUnsupported *list, const char *what, const char *user) {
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

bool ge_unsupported_is_empty(const GeUnsupported *list) {
  return g_tree_nnodes(list->users) == 0;
}

bool ge_unsupported_check(const GeUnsupported *list, GError **error) {
  if (ge_unsupported_is_empty(list)) return true;
  g_autoptr(GString) text = g_string_new("the model needs what is not supported:");
  for (GTreeNode *row = g_tree_node_first(list->users); row; row = g_tree_node_next(row)) {
    const Users *users = g_tree_node_value(row);
    g_string_append_printf(text, "\n  %s: %s", (char *)g_tree_node_key(row), users->names->str);
    if (users->count > NAMES_SHOWN) {
      g_string_append_printf(text, " and %d more", users->count - NAMES_SHOWN);
    }
  }
  return ge_fail(error, GE_ERROR_UNSUPPORTED, "%s", text->str);
}

bool graph_check_supported(const GeGraph *graph, GError **error) {
  g_autoptr(GeUnsupported) list = ge_unsupported_new();
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    const GeNode *node = nodes->pdata[i];
    if (ge_node_op(node) != &ge_op_Unsupported) continue;
    ge_unsupported_add(list, ge_node_attr(node, "what")->s, ge_node_name(node));
  }
  return ge_unsupported_check(list, error);
}
