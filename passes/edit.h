/* Small edits and walks that several passes make. */
#pragma once

#include "passes.h"

/* A node just before `before`, on its stream and named after `namesake`. */
GeNode *insert_node(GeNode *before, const GeNode *namesake, const GeOp *op);
/* The same, just after `after`. */
GeNode *insert_node_after(GeNode *after, const GeOp *op);
/* Connects the node's first ports, up to a NULL. */
#define CONNECT(node, ...) connect_inputs(node, (GeValue *[]){__VA_ARGS__, NULL})
GeNode *connect_inputs(GeNode *node, GeValue *const *inputs);

/* The blocks of an If or While, or of a user's op that is not fused; NULL past the last. */
GeBlock *control_block(const GeNode *node, int index);
/* The root and every such block, outer ones first. The array is the caller's. */
GPtrArray *all_blocks(const GeGraph *graph);

/* A laid-out value, and every view of it. The array is the caller's. */
GPtrArray *aliases_of(GeValue *value);
/* Moves them all into the buffer of `home`, which has the same dense layout. */
void move_aliases(const GPtrArray *aliases, GeValue *home);
