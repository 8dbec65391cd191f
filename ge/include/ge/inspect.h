/* What the last passes decided, for a graph from ge_session_compiled_graph. */
#pragma once

#include <ge/graph.h>

GE_BEGIN_DECLS

/* Nodes that one engine is given to compile together. Work on constants is done once, at link time,
 * and is left out. A value here is one that owns a buffer; its views are not listed. */
typedef struct GeSubgraph {
  const GeEngine *engine;
  GPtrArray *nodes;   /* in the order that they run */
  GPtrArray *inputs;  /* the values that they read and do not make */
  GPtrArray *outputs; /* those that they make and something else reads */
  GPtrArray *kept; /* the outputs that a later subgraph of the same engine reads where they lie */
} GeSubgraph;

/* Of GeSubgraph, in order. The array is the caller's, and owns them. */
GPtrArray *ge_graph_subgraphs(const GeGraph *graph);

/* The release map: the last node that uses a value's buffer, in any subgraph or stream. A buffer
 * that a loop reads lives until the loop ends. NULL if it has no slot. */
const GeNode *ge_value_released_after(const GeValue *value);
/* The input whose memory output 0 takes over, or -1. */
int ge_node_forwarded_input(const GeNode *node);

GE_END_DECLS
