/* A rule, checked and made ready for matching. */
#pragma once

#include <ge/rule.h>

#include "graph/ir.h"

/* What a node of the pattern asks for. */
typedef struct Wanted {
  char **ops; /* NULL for a wildcard */
  bool optional;
} Wanted;

struct GeRule {
  GeGraph *pattern, *replacement;
  bool (*where)(const GeMatch *match);
  GeValue *(*build)(const GeMatch *match, GeBuilder *builder);
  const char *replace_with;
  GeNode *root;
  Wanted *wanted; /* by node id */
};

GeRule *rule_new(GeRuleFunc define, GError **error);
void rule_free(GeRule *rule);
/* Whether the rule tests, handles or carries over this attribute of a pattern node. */
bool rule_covers_attr(const GeRule *rule, const GeNode *pattern, const char *name);
