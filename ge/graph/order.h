#pragma once

#include "graph/ir.h"

typedef bool (*NodeCheck)(const GeNode *node, GError **error);

/* Checks each node, if `check` is given, and that there is no cycle. The error names the node. */
bool graph_check(const GeGraph *graph, NodeCheck check, GError **error);
/* The same, and sorts the graph. It costs nothing if there has been no edit since the last time. */
bool graph_settle(GeGraph *graph, NodeCheck check, GError **error);
