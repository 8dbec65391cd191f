/* Finds the safe matches of a rule at a node. */
#pragma once

#include "compile/rule.h"

/* What one node of the pattern stands for. */
typedef struct Bound {
  bool known;
  bool absent;    /* an optional node that is not there */
  GeValue *value; /* NULL for a wildcard on an unconnected port */
} Bound;

/* Why the attempt that got furthest failed. */
typedef struct Refusal {
  int progress;
  char *text;
} Refusal;

struct GeMatch {
  const GeRule *rule;
  const GeEngine *engine;
  GeNode *root;
  Bound *bound; /* by the id of the pattern's node */
  bool (*accept)(const GeMatch *match, void *data);
  void *data;
  Refusal *refusal; /* NULL unless someone asks */
};

/* Offers each match to `accept` until it takes one. */
bool match_search(const GeRule *rule, GeNode *root, const GeEngine *engine,
                  bool (*accept)(const GeMatch *match, void *data), void *data, Refusal *refusal);

/* Gives a reason for refusing, if one is wanted, and is false. */
#define REFUSE(match, ...) ((match)->refusal && match_refuse(match, __VA_ARGS__))
bool match_refuse(const GeMatch *match, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The node that a pattern node with an op matched; otherwise NULL. */
GeNode *match_node_of(const GeMatch *match, const GeNode *pattern);
