/* When each variable and Buffer is written, for the passes that decide what may share its memory.
 */
#pragma once

#include "edit.h"

/* Nodes are numbered in the order that they stand, each before those of its blocks. */
typedef struct Timeline {
  GPtrArray *nodes;
  int *starts, *ends; /* by node id; the end of a node is that of its blocks */
  GHashTable *writes; /* from a base to a GArray of the starts of its writers, in order */
  GHashTable *shared; /* the set of bases that are touched off the main stream */
} Timeline;

Timeline timeline_of(const GeGraph *graph);
void timeline_clear(Timeline *timeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timeline, timeline_clear)

/* Whether the node is one that writes its input 0. */
bool is_write(const GeNode *node);
GeValue *base_of(const GeNode *node, int port);

/* Whether `base` may be written after `node` while one of the aliases, which are defined in its
 * block, is still to be read. */
bool outlives_write(const Timeline *timeline, const GPtrArray *aliases, const GeValue *base,
                    const GeNode *node);
