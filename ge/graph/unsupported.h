/* All that a model needs and we lack, gathered for one message. */
#pragma once

#include <ge/graph.h>

typedef struct GeUnsupported GeUnsupported;

GeUnsupported *ge_unsupported_new(void);
void ge_unsupported_free(GeUnsupported *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeUnsupported, ge_unsupported_free)
/* `user` is the name of the node or tensor that needs `what`. */
void ge_unsupported_add(GeUnsupported *list, const char *what, const char *user);
bool ge_unsupported_is_empty(const GeUnsupported *list);
/* Fails unless the list is empty. */
bool ge_unsupported_check(const GeUnsupported *list, GError **error);

/* The same, for a list of the graph's Unsupported nodes. */
bool graph_check_supported(const GeGraph *graph, GError **error);
