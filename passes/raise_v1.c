/* The pass that raises V1 control flow to If and While. raise.h leads to its parts. */
#include "raise.h"

/* From the last, which is the cheap end of each list. */
static void remove_control_edges(const Raiser *raiser) {
  for (guint i = raiser->steps->len; i-- > 0;) {
    const Step *step = raiser->steps->pdata[i];
    for (int k = step->control_count; k-- > 0;) {
      ge_node_remove_control_input(step->node, step->controls[k]->node);
    }
  }
}

/* What stands for a port in the raised graph; NULL if nothing does. */
static GeValue *heir_of(const Raiser *raiser, const Port *port) {
  while (port->raised) {
    const Port *merged = port_of(raiser, port->raised);
    if (!merged || merged->step->kind != STEP_LOOP_MERGE) return port->raised;
    if (merged->raised == merged->source) break;
    port = merged;
  }
  return port->variable;
}

/* Makes "node" or "node:port" one of the value's names, so that it outlasts the node. */
static void pin_port_name(GeValue *value) {
  const GeNode *node = ge_value_node(value);
  int port = ge_value_port(value);
  g_autofree char *name =
      port ? g_strdup_printf("%s:%d", ge_node_name(node), port) : g_strdup(ge_node_name(node));
  if (ge_graph_find_value(ge_node_graph(node), name) == value) ge_value_add_name(value, name);
}

/* Its values' names go to their heirs, after the heirs' own, which messages use. */
static void remove_step(const Raiser *raiser, const Step *step) {
  for (int i = 0; i < step->port_count; i++) {
    GeValue *heir = heir_of(raiser, &step->ports[i]);
    if (!heir || !ge_node_parent(ge_value_node(heir))) continue;
    pin_port_name(heir);
    pin_port_name(step->ports[i].source);
    ge_value_replace(step->ports[i].source, heir);
  }
  ge_node_remove(step->node);
}

static bool raise_block(GeBlock *block, GError **error) {
  g_auto(Raiser) raiser;
  raiser_init(&raiser, block);
  if (!find_frames(&raiser, error) || !find_variables(&raiser, error) ||
      !find_guards(&raiser, error)) {
    return false;
  }
  remove_control_edges(&raiser);
  raise_frame(&raiser, &raiser.anywhere);
  raise_frame(&raiser, &raiser.root);
  FOR_EACH_STEP(step, raiser.steps) {
    if (!step->is_kept) remove_step(&raiser, step);
  }
  return true;
}

/* Each block's V1 ops make frames of their own. Inner blocks go first. */
static GePassResult raise_within(GeBlock *block, GError **error) {
  GePassResult result = GE_PASS_UNCHANGED;
  bool has_v1_ops = false;
  GE_FOR_EACH_NODE(node, block) {
    has_v1_ops |= is_v1_op(ge_node_op(node));
    for (int i = 0; control_block(node, i); i++) {
      GePassResult inner = raise_within(control_block(node, i), error);
      if (inner == GE_PASS_FAILED) return inner;
      if (inner == GE_PASS_CHANGED) result = inner;
    }
  }
  if (!has_v1_ops) return result;
  if (!ge_block_owner(block)) ge_graph_ensure_outputs(ge_block_graph(block));
  return raise_block(block, error) ? GE_PASS_CHANGED : GE_PASS_FAILED;
}

GePassResult raise_v1_control_flow(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                                   GError **error) {
  return raise_within(ge_graph_root(graph), error);
}
