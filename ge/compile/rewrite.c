/* The rewrite driver: a worklist of nodes, and rules indexed by the op of their root. */
#include <ge/engine.h>
#include <ge/ops.h>

#include "compile/match.h"

enum { MAX_REWRITES_PER_NODE = 64 };

typedef struct Driver {
  const GeEngine *engine;
  void *engine_state;
  GQueue work;
  GHashTable *queued;
  int count; /* of rewrites so far */
  int64_t limit;
  GError *error;
} Driver;

static GeValue *emit_graph(const GeMatch *match, GeBuilder *builder) {
  const GeGraph *graph = match->rule->replacement;
  g_autofree GeValue **values = g_new0(GeValue *, graph->node_ids);
  for (const GeNode *node = graph->root.first; node; node = node->next) {
    if (!node->op) {
      const GeNode *whole =
          match_node_of(match, ge_graph_find_node(match->rule->pattern, node->name));
      values[node->id] = whole ? ge_node_output(whole, 0) : ge_match_value(match, node->name);
      continue;
    }
    g_autofree GeValue **inputs = g_new0(GeValue *, node->inputs.count + 1);
    for (int i = 0; i < node->inputs.count; i++) {
      const GeValue *input = ge_node_input(node, i);
      inputs[i] = input ? values[input->node->id] : NULL;
      if (inputs[i] && input->port) inputs[i] = ge_node_output(inputs[i]->node, input->port);
    }
    g_autofree GeAttr *attrs = g_new0(GeAttr, node->attrs.count + 1);
    for (int i = 0; i < node->attrs.count; i++) attrs[i] = node->attrs.at[i];
    const GeAttr *source = ge_node_info(node, GE_RULE_ATTRS_OF);
    const GeNode *like = source ? ge_match_node(match, source->s) : NULL;
    values[node->id] = ge_emit(builder, node->op, like, inputs, node->inputs.count, attrs);
  }
  return values[ge_graph_find_node(graph, match->rule->root->name)->id];
}

/* What is constant is computed once, by whichever engine can. */
static bool place_new_nodes(const Driver *driver, const GPtrArray *nodes) {
  for (guint i = 0; driver->engine && i < nodes->len; i++) {
    GeNode *node = nodes->pdata[i];
    if (!ge_node_needs_engine(node)) continue;
    if (!driver->engine->refuse(driver->engine_state, node)) {
      node->engine = driver->engine;
    } else if (!node->outputs.count || !ge_value_is_constant(node->outputs.at[0])) {
      return false;
    }
  }
  return true;
}

static void record_fused_names(const GeMatch *match, GeNode *fused) {
  const GeNode *parts[match->rule->pattern->node_ids];
  int count = 0;
  for (const GeNode *pattern = match->rule->pattern->root.first; pattern; pattern = pattern->next) {
    const GeNode *node = match_node_of(match, pattern);
    if (node && node->op != &ge_op_Const) parts[count++] = node;
  }
  ge_node_set_fused_names(fused, parts, count);
}

static void revisit(Driver *driver, GeNode *node) {
  if (g_hash_table_add(driver->queued, node)) g_queue_push_head(&driver->work, node);
}

/* Emits the new root, or returns NULL if it would not do. */
static GeValue *emit_replacement(const Driver *driver, const GeMatch *match, GeBuilder *builder) {
  const GeRule *rule = match->rule;
  const GeValue *old = match->root->outputs.at[0];
  int first_new_id = match->root->graph->node_ids;
  GeValue *result = rule->build         ? rule->build(match, builder)
                    : rule->replacement ? emit_graph(match, builder)
                                        : ge_match_value(match, rule->replace_with);
  g_autoptr(GError) cause = NULL;
  const char *fault = NULL;
  if (!result || result == old) {
    fault = "its replacement declines";
  } else if (ge_builder_failed(builder)) {
    fault = match->refusal && !ge_builder_check(builder, &result, &cause) ? cause->message : "";
  } else if (old->type.rank >= 0 && !ge_type_equal(&old->type, &result->type)) {
    fault = "its replacement cannot be shown to have the same type";
  } else if (!place_new_nodes(driver, ge_builder_nodes(builder))) {
    fault = "the engine does not claim its replacement";
  } else if (!old->uses && result->node->id < first_new_id) {
    fault = "the root may be an output, which only a new node can stand for";
  }
  return !fault || REFUSE(match, "%s", fault) ? result : NULL;
}

static bool would_replace(const GeMatch *match, void *driver) {
  g_autoptr(GeBuilder) builder = ge_builder_new(match->root);
  return emit_replacement(driver, match, builder);
}

char *ge_rule_why_not(GeRuleFunc define, GeNode *node, const GeEngine *engine, void *engine_state) {
  g_autoptr(GError) error = NULL;
  GeRule *rule = rule_new(define, &error);
  if (!rule) return g_strdup(error->message);
  Refusal refusal = {0};
  bool fires =
      match_search(rule, node, engine, would_replace, &(Driver){engine, engine_state}, &refusal);
  char *text = fires ? NULL : g_strdup_printf("rule '%s': %s", rule->pattern->name, refusal.text);
  g_free(refusal.text);
  rule_free(rule);
  return text;
}

static bool replace(const GeMatch *match, void *data) {
  Driver *driver = data;
  const GeValue *old = match->root->outputs.at[0];
  g_autoptr(GeBuilder) builder = ge_builder_new(match->root);
  GeValue *result = emit_replacement(driver, match, builder);
  if (!ge_graph_check_edits(match->root->graph, &driver->error)) return true;
  if (!result) return false;
  const GPtrArray *nodes = ge_builder_nodes(builder);
  for (const GeUse *use = old->uses; use; use = use->next) revisit(driver, use->node);
  for (guint i = nodes->len; i-- > 0;) {
    revisit(driver, nodes->pdata[i]);
    if (nodes->pdata[i] == result->node) record_fused_names(match, result->node);
  }
  return ge_builder_commit(builder, &result, &driver->error) || driver->error;
}

static bool index_rules(const GeRuleFunc *definitions, GPtrArray *rules, GHashTable *by_op,
                        GError **error) {
  for (; *definitions; definitions++) {
    GeRule *rule = rule_new(*definitions, error);
    if (!rule) return false;
    g_ptr_array_add(rules, rule);
    for (char **op = rule->wanted[rule->root->id].ops; *op; op++) {
      if (!g_hash_table_contains(by_op, *op)) g_hash_table_insert(by_op, *op, g_ptr_array_new());
      g_ptr_array_add(g_hash_table_lookup(by_op, *op), rule);
    }
  }
  return true;
}

static const GeRule *apply_first(Driver *driver, const GPtrArray *rules, GeNode *node) {
  for (guint i = 0; rules && i < rules->len; i++) {
    if (match_search(rules->pdata[i], node, driver->engine, replace, driver, NULL)) {
      return rules->pdata[i];
    }
  }
  return NULL;
}

/* What a rewrite touches is settled before the sweep moves on. True if it is worth repeating. */
static bool sweep(Driver *driver, const GeGraph *graph, GHashTable *by_op) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  int before = driver->count;
  for (guint next = 0; !driver->error && (driver->work.length || next < nodes->len);) {
    GeNode *node = driver->work.length ? g_queue_pop_head(&driver->work) : nodes->pdata[next++];
    if (g_hash_table_size(driver->queued)) g_hash_table_remove(driver->queued, node);
    if (!node->parent || !node->op) continue;
    const GeRule *rule = apply_first(driver, g_hash_table_lookup(by_op, node->op->name), node);
    if (!rule) continue;
    if (!driver->error && ++driver->count > driver->limit) {
      ge_fail(&driver->error, GE_ERROR_LIMIT, "it never stops firing, at node '%s'", node->name);
    }
    g_prefix_error(&driver->error, "rule '%s': ", rule->pattern->name);
  }
  return !driver->error && driver->count > before;
}

int ge_graph_rewrite(GeGraph *graph, const GeRuleFunc *definitions, const GeEngine *engine,
                     void *engine_state, GError **error) {
  g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
  g_autoptr(GHashTable) by_op =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
  if (!index_rules(definitions, rules, by_op, error)) return -1;

  g_autoptr(GHashTable) queued = g_hash_table_new(NULL, NULL);
  Driver driver = {engine, engine_state, G_QUEUE_INIT, queued,
                   .limit = (int64_t)MAX_REWRITES_PER_NODE * ge_graph_node_count(graph)};
  /* A rewrite may remove the reader that stood in the way of a match further up. */
  while (sweep(&driver, graph, by_op)) continue;
  g_queue_clear(&driver.work);
  if (!driver.error) return driver.count;
  g_propagate_error(error, driver.error);
  return -1;
}
