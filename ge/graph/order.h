/* What must come before what, within a block. */
#pragma once

#include "graph/ir.h"

/* The node of `block` that is `node` or holds it; NULL if `node` lies outside the block. */
GeNode *node_within(GeNode *node, const GeBlock *block);

/* Appends, perhaps more than once, the nodes of its own block that must run before `node`: its
 * producers, its control inputs, and the producers of what its blocks read from there. */
void node_append_predecessors(const GeNode *node, GPtrArray *predecessors);

bool graph_check_acyclic(const GeGraph *graph, GError **error);
