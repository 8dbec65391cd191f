/* Has the producer of an assigned or carried value write straight into the variable or Buffer,
 * where nothing can tell that the write has come early. */
#include "timeline.h"

typedef struct Sweep {
  const Timeline *timeline;
  int *last_touch;  /* by the id of a base: the start of the last node so far that used it */
  int last_barrier; /* the same, of a node that may end the run */
} Sweep;

/* A whole buffer that one kernel of the same block fills, and that no caller sees. */
static bool can_be_redirected(const GeValue *value, const GeNode *write) {
  const GeValue *base = ge_value_storage(value)->base, *target = base_of(write, 0);
  const GeNode *producer = ge_value_node(base);
  return ge_node_engine(producer) && ge_node_op(producer) != &ge_op_Concat &&
         ge_node_output_count(producer) == 1 && ge_node_parent(producer) == ge_node_parent(write) &&
         !*ge_node_stream(producer) && !ge_value_is_constant(base) && !ge_value_is_late(base) &&
         !ge_value_is_late(value) && !ge_value_is_late(target) &&
         ge_value_storage(base)->space == ge_value_storage(target)->space &&
         ge_value_storage(value)->offset == 0 &&
         ge_value_storage(base)->extent == ge_value_storage(target)->extent;
}

static bool is_handed_out(const GPtrArray *aliases) {
  for (guint i = 0; i < aliases->len; i++) {
    for (const GeUse *use = ge_value_uses(aliases->pdata[i]); use; use = use->next) {
      if (ge_node_op(use->node) == &ge_op_NetOutput) return true;
    }
  }
  return false;
}

static bool may_come_early(const Sweep *sweep, const GeNode *producer, const GeNode *write) {
  const Timeline *timeline = sweep->timeline;
  const GeValue *target = base_of(write, 0);
  int start = timeline->starts[ge_node_id(producer)],
      touched = sweep->last_touch[ge_value_id(target)];
  if (touched > start || (touched == start && !ge_node_may_overwrite(producer, target))) {
    return false;
  }
  if (ge_node_op(write) == &ge_op_Carry) return true;
  /* A variable outlives a run that fails, so it must not change unless its Assign is sure to run.
   */
  bool sure = sweep->last_barrier < start;
  for (int i = 0; sure && i < ge_node_control_input_count(write); i++) {
    sure = timeline->starts[ge_node_id(ge_node_control_input(write, i))] < start;
  }
  return sure;
}

static bool redirect(const Sweep *sweep, const GeNode *write) {
  GeValue *base = base_of(write, 1), *target = base_of(write, 0);
  if (base == target || !can_be_redirected(ge_node_input(write, 1), write) ||
      g_hash_table_contains(sweep->timeline->shared, base) ||
      !may_come_early(sweep, ge_value_node(base), write)) {
    return false;
  }
  g_autoptr(GPtrArray) aliases = aliases_of(base);
  if (is_handed_out(aliases) || outlives_write(sweep->timeline, aliases, target, write)) {
    return false;
  }
  move_aliases(aliases, target);
  return true;
}

GePassResult write_in_place(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                            G_GNUC_UNUSED GError **error) {
  g_auto(Timeline) timeline = timeline_of(graph);
  if (!g_hash_table_size(timeline.writes)) return GE_PASS_UNCHANGED;
  g_autofree int *last_touch = g_new(int, ge_graph_value_id_limit(graph));
  for (int i = 0; i < ge_graph_value_id_limit(graph); i++) last_touch[i] = -1;
  Sweep sweep = {&timeline, last_touch, -1};
  bool changed = false;
  for (int i = 0; i < (int)timeline.nodes->len; i++) {
    const GeNode *node = timeline.nodes->pdata[i];
    const GeOp *op = ge_node_op(node);
    changed |= (op == &ge_op_Assign || op == &ge_op_Carry) && redirect(&sweep, node);
    for (int port = 0; port < ge_node_input_count(node); port++) {
      if (base_of(node, port)) last_touch[ge_value_id(base_of(node, port))] = i;
    }
    bool harmless = op == &ge_op_Assign || op == &ge_op_Transfer || op == &ge_op_Sizes ||
                    !(op->traits & (GE_OP_STRUCTURAL | GE_OP_STATEFUL | GE_OP_CHECKS_DATA)) ||
                    !ge_node_is_on_stream(node);
    if (!harmless) sweep.last_barrier = i;
  }
  return changed_if(changed);
}
