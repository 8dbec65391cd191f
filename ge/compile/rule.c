#include "compile/rule.h"

#include <string.h>

#include "graph/verify.h"

GeGraph *ge_rule_pattern(GeRule *rule, const char *name) {
  if (!rule->pattern) rule->pattern = ge_graph_new(name);
  return rule->pattern;
}

GeGraph *ge_rule_replacement(GeRule *rule) {
  if (!rule->replacement) rule->replacement = ge_graph_new("replacement");
  return rule->replacement;
}

void ge_rule_where(GeRule *rule, bool (*predicate)(const GeMatch *match)) {
  rule->where = predicate;
}

void ge_rule_replace_with(GeRule *rule, const char *name) {
  rule->replace_with = arena_string(&ge_rule_pattern(rule, "rule")->arena, name);
}

void ge_rule_replace_by(GeRule *rule, GeValue *(*build)(const GeMatch *match, GeBuilder *builder)) {
  rule->build = build;
}

static char **wanted_ops(const GeNode *node) {
  const GeAttr *any = ge_node_info(node, GE_RULE_ANY_OF);
  if (!any) return node->op ? g_strdupv((char **)GE_NAMES(node->op->name)) : NULL;
  g_autofree char *bare = g_strdelimit(g_strdup(any->s), "()", ' ');
  char **ops = g_strsplit(bare, ",", -1);
  for (char **op = ops; *op; op++) g_strstrip(*op);
  return ops;
}

/* What the driver would otherwise drop or misread without a word; NULL if there is nothing. */
static const char *unsupported_part(const GeNode *node) {
  if (node->control_inputs.count) return "a control edge";
  if (node->blocks.count) return "a block";
  for (int i = 0; i < node->attrs.count; i++) {
    const GeAttr *attr = &node->attrs.at[i];
    if (attr->kind == GE_ATTR_SIZES && !ge_sizes_all_constant(attr->ints, attr->count)) {
      return "a symbol";
    }
  }
  return NULL;
}

static bool prepare(GeGraph *graph, GError **error) {
  if (!ge_graph_check_edits(graph, error)) return false;
  for (const GeNode *node = graph->root.first; node; node = node->next) {
    const char *part = unsupported_part(node);
    if (!part) continue;
    ge_fail(error, GE_ERROR_GRAPH, "a rule cannot have %s", part);
    return ge_node_blame(node, error);
  }
  return ge_graph_sort(graph, error);
}

static bool read_pattern(GeRule *rule, GError **error) {
  if (!prepare(rule->pattern, error)) return false;
  int sinks = 0;
  for (GeNode *node = rule->pattern->root.first; node; node = node->next) {
    Wanted *wanted = &rule->wanted[node->id];
    *wanted = (Wanted){wanted_ops(node), ge_node_info(node, GE_RULE_OPTIONAL)};
    if (wanted->optional && !ge_node_input(node, 0)) {
      return ge_fail(error, GE_ERROR_GRAPH, "optional node '%s' has no input 0", node->name);
    }
    bool read = false;
    for (int i = 0; i < node->outputs.count; i++) read |= node->outputs.at[i]->uses != NULL;
    if (read) continue;
    rule->root = node;
    sinks++;
  }
  if (sinks != 1) return ge_fail(error, GE_ERROR_GRAPH, "its pattern has %d sinks, not 1", sinks);
  if (!rule->wanted[rule->root->id].ops || rule->wanted[rule->root->id].optional) {
    return ge_fail(error, GE_ERROR_GRAPH, "its root must have an op and cannot be optional");
  }
  ge_node_grow_outputs(rule->root, 1);
  return true;
}

static bool check_bound(const GeRule *rule, const char *name, GError **error) {
  return ge_graph_find_node(rule->pattern, name) ||
         ge_fail(error, GE_ERROR_GRAPH, "its pattern does not bind '%s'", name);
}

/* A node that could never be emitted would only keep its rule from firing. */
static bool check_emittable(const GeNode *node, GError **error) {
  if (node->outputs.count <= names_count(node->op->outputs)) return node_verify_inputs(node, error);
  return ge_fail(error, GE_ERROR_GRAPH, "a replacement cannot add outputs to its op's own");
}

static bool check_replacement(GeRule *rule, GError **error) {
  if (!!rule->replacement + !!rule->replace_with + !!rule->build != 1) {
    return ge_fail(error, GE_ERROR_GRAPH, "it needs exactly one way to replace a match");
  }
  if (rule->replace_with) return check_bound(rule, rule->replace_with, error);
  if (rule->build) return true;
  if (!prepare(rule->replacement, error)) return false;
  for (const GeNode *node = rule->replacement->root.first; node; node = node->next) {
    const GeAttr *source = ge_node_info(node, GE_RULE_ATTRS_OF);
    if (!node->op && !check_bound(rule, node->name, error)) return false;
    if (node->op && !check_emittable(node, error)) return ge_node_blame(node, error);
    if (source && !check_bound(rule, source->s, error)) return false;
  }
  const GeNode *root = ge_graph_find_node(rule->replacement, rule->root->name);
  return (root && root->op) ||
         ge_fail(error, GE_ERROR_GRAPH, "its replacement does not define '%s'", rule->root->name);
}

GeRule *rule_new(GeRuleFunc define, GError **error) {
  GeRule *rule = g_new0(GeRule, 1);
  define(rule);
  rule->wanted = g_new0(Wanted, ge_rule_pattern(rule, "rule")->node_ids + 1);
  if (read_pattern(rule, error) && check_replacement(rule, error)) return rule;
  g_prefix_error(error, "rule '%s': ", rule->pattern->name);
  rule_free(rule);
  return NULL;
}

void rule_free(GeRule *rule) {
  for (int i = 0; i < rule->pattern->node_ids; i++) g_strfreev(rule->wanted[i].ops);
  g_free(rule->wanted);
  ge_graph_free(rule->pattern);
  ge_graph_free(rule->replacement);
  g_free(rule);
}

bool rule_covers_attr(const GeRule *rule, const GeNode *pattern, const char *name) {
  const GeAttr *handled = ge_node_info(pattern, GE_RULE_HANDLES);
  for (int i = 0; handled && i < handled->count; i++) {
    if (!strcmp(handled->strings[i], name) || !strcmp(handled->strings[i], "*")) return true;
  }
  for (GeNode *node = rule->replacement ? rule->replacement->root.first : NULL; node;
       node = node->next) {
    const GeAttr *source = ge_node_info(node, GE_RULE_ATTRS_OF);
    if (source && !strcmp(source->s, pattern->name) && op_find_attr(node->op, name)) return true;
  }
  return ge_node_has_attr(pattern, name);
}
