/* Vector clocks for the streams of one block: what each is sure that the others have done. */
#pragma once

#include "edit.h"

typedef struct Clocks Clocks;

/* The block must not gain nodes while they are in use. */
Clocks *clocks_new(const GeBlock *block);
void clocks_free(Clocks *clocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Clocks, clocks_free)

/* Takes in the next node of the block. */
void clocks_advance(Clocks *clocks, const GeNode *node);
/* Whether a node that they have taken in is sure to be done when the next one, `node`, starts. */
bool clocks_order(const Clocks *clocks, const GeNode *earlier, const GeNode *node);

/* The predecessors of a node that are on other streams and do not start its own. */
void find_crossings(const GeNode *node, GPtrArray *crossings);
/* Whether any node of the block is off the main stream. */
bool has_several_streams(const GeBlock *block);
