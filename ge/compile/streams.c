#include "compile/streams.h"

#include <ge/ops.h>

/* The table holds one more than each index. */
static int stream_index(Plan *plan, GHashTable *by_label, const char *label) {
  int known = GPOINTER_TO_INT(g_hash_table_lookup(by_label, label));
  if (known) return known - 1;
  Stream stream = {label};
  g_hash_table_insert(by_label, (char *)label, GINT_TO_POINTER(plan->streams->len + 1));
  return PLAN_APPEND(plan->streams, stream);
}

static int event_index(Plan *plan, GHashTable *by_number, const GeNode *node) {
  const int64_t *event = &ge_node_attr(node, "event")->i;
  if (!g_hash_table_contains(by_number, event)) {
    g_hash_table_insert(by_number, (gpointer)event, GINT_TO_POINTER(plan->events++));
  }
  return GPOINTER_TO_INT(g_hash_table_lookup(by_number, event));
}

static int64_t outcomes_of(const char *condition) {
  if (g_str_equal(condition, "not_equal")) return TAKEN_IF_LESS | TAKEN_IF_GREATER;
  return (g_str_has_prefix(condition, "less") ? TAKEN_IF_LESS : 0) |
         (g_str_has_suffix(condition, "equal") ? TAKEN_IF_EQUAL : 0) |
         (g_str_has_prefix(condition, "greater") ? TAKEN_IF_GREATER : 0);
}

static bool link_targets(Plan *plan, Step *step, GHashTable *by_label, bool *named,
                         GError **error) {
  const char *const *labels;
  int count = ge_node_activated_streams(step->node, &labels);
  for (int i = 0; i < count; i++) {
    if (!g_hash_table_contains(by_label, labels[i])) {
      ge_fail(error, GE_ERROR_STREAMS, "no node is on the stream '%s' that it starts", labels[i]);
      return ge_node_blame(step->node, error);
    }
    int target = stream_index(plan, by_label, labels[i]);
    PLAN_APPEND(step->targets, target);
    named[target] = true;
    PLAN_AT(plan, streams, Stream, target)->dormant |=
        target && !ge_node_attr(step->node, "loop")->i;
  }
  return true;
}

/* Every cycle of activations has one that goes back, to a stream that starts others. */
static void find_repeaters(Plan *plan) {
  g_autofree bool *starts_others = g_new0(bool, plan->streams->len);
  g_autofree bool *begun = g_new0(bool, plan->streams->len);
  for (guint i = 0; i < plan->steps->len; i++) {
    const Step *step = PLAN_AT(plan, steps, Step, i);
    starts_others[step->stream] |= step->targets != NULL;
  }
  for (guint i = 0; i < plan->steps->len; i++) {
    Step *step = PLAN_AT(plan, steps, Step, i);
    begun[step->stream] = true;
    for (guint k = 0; step->targets && k < step->targets->len; k++) {
      int target = g_array_index(step->targets, int, k);
      step->may_repeat |= begun[target] && starts_others[target];
    }
  }
}

bool plan_link_streams(Plan *plan, GError **error) {
  g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
  stream_index(plan, by_label, "");
  for (const GeNode *node = plan->graph->root.first; node; node = node->next) {
    stream_index(plan, by_label, ge_node_stream(node));
  }
  g_autofree bool *named = g_new0(bool, plan->streams->len);
  g_autofree bool *goes_on = g_new0(bool, plan->streams->len);
  for (guint i = plan->steps->len; i-- > 0;) {
    Step *step = PLAN_AT(plan, steps, Step, i);
    const GeNode *node = step->node;
    step->stream = stream_index(plan, by_label, ge_node_stream(node));
    step->ends_stream = !goes_on[step->stream];
    goes_on[step->stream] |= ge_node_is_on_stream(node);
    if (node->op == &ge_op_Send || node->op == &ge_op_Recv) {
      step->argument = event_index(plan, by_number, node);
    }
    if (node->op == &ge_op_StreamSwitch) {
      step->number = outcomes_of(ge_node_attr(node, "condition")->s);
    }
    if (!link_targets(plan, step, by_label, named, error)) return false;
  }
  /* A loop that names no stream starts all those that nothing else does. */
  for (guint i = 0; i < plan->steps->len; i++) {
    Step *step = PLAN_AT(plan, steps, Step, i);
    if (step->node->op != &ge_op_StreamActive || step->targets ||
        !ge_node_attr(step->node, "loop")->i) {
      continue;
    }
    for (int target = 0; target < (int)plan->streams->len; target++) {
      if (!named[target]) PLAN_APPEND(step->targets, target);
    }
  }
  find_repeaters(plan);
  return true;
}
