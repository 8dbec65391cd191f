/* Finds the safe matches of a rule at a node. */
#pragma once

#include "compile/rule.h"

/* What one node of the pattern stands for. */
typedef struct Bound {
  bool known;
  bool absent;    /* an optional node that is not there */
  GeValue *value; /* NULL for a wildcard on an unconnected port */
} Bound;

struct GeMatch {
  const GeRule *rule;
  const GeEngine *engine;
  GeNode *root;
  Bound *bound; /* by the id of the pattern's node */
  bool (*accept)(const GeMatch *match, void *data);
  void *data;
};

/* Offers each match to `accept` until it takes one. */
bool match_search(const GeRule *rule, GeNode *root, const GeEngine *engine,
                  bool (*accept)(const GeMatch *match, void *data), void *data);

/* The node that a pattern node with an op matched; otherwise NULL. */
GeNode *match_node_of(const GeMatch *match, const GeNode *pattern);
