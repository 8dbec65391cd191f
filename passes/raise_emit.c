/* Moves each step's node to its block, and connects it past the steps that only pass values on.
 *
 * Of the control edges, only what orders effects is kept: each step hands on one node that follows
 * every effect before it, and only a node with effects of its own waits for that. */
#include "raise.h"

static GeBlock *block_of(Raiser *raiser, const Step *step) {
  return block_under(raiser, step, step->guard);
}

/* A loop orders its parts as wholes, so what happens in another part or frame does not count. */
static GeNode *effects_before(const Step *step, const Step *earlier) {
  if (earlier->kind == STEP_NEXT) return NULL;
  earlier = step_seen_by_readers(earlier);
  return earlier->frame == step->frame && earlier->part == step->part ? earlier->effects : NULL;
}

static void meet_at_junction(Raiser *raiser, Step *step, GeNode *effects) {
  if (!effects) return;
  if (!step->junction) {
    step->junction = add_node_for(step->node, "after", block_of(raiser, step), &ge_op_NoOp);
    order_after(raiser, step->junction, step->effects);
    step->effects = step->junction;
  }
  order_after(raiser, step->junction, effects);
}

/* A step that ignores the guards of its controls cannot hand their effects on as they are: those
 * may lie in one branch of an If, and its readers in the other. */
static void gather_effects(Raiser *raiser, Step *step, int first) {
  bool ignores_guards =
      step->kind == STEP_TRIGGER || step->kind == STEP_MERGE || step->kind == STEP_LOOP_MERGE;
  const Step *earlier;
  for (int i = first; (earlier = step_predecessor(step, i)); i++) {
    GeNode *effects = effects_before(step, earlier);
    if (!step->effects && !ignores_guards) step->effects = effects;
    if (effects != step->effects) meet_at_junction(raiser, step, effects);
  }
}

GeValue *contents_of(Raiser *raiser, const Port *port, GeBlock *block, GeNode **effects) {
  if (!port->is_reference) return reach(raiser, port->raised, block);
  GeNode *read = add_node_for(port->step->node, "read", block, &ge_op_ReadVariable);
  ge_node_set_input(read, 0, port->variable);
  order_after(raiser, read, *effects);
  *effects = read;
  return ge_node_output(read, 0);
}

/* It does not matter yet which block the value lies in. */
static GeValue *take_input(Raiser *raiser, Step *step, int input) {
  const Port *from = step->reads[input].from;
  if (!from->is_reference) return from->raised;
  return contents_of(raiser, from, block_of(raiser, step), &step->effects);
}

static void raise_passing(Raiser *raiser, Step *step) {
  if (step->kind == STEP_SWITCH && !step->predicate->condition) {
    step->predicate->condition = take_input(raiser, step, 1);
  }
  GeValue *value = NULL;
  for (int i = 0; i < step->port_count; i++) {
    Port *port = &step->ports[i];
    if (!port->is_needed) continue;
    if (!value) value = take_input(raiser, step, 0);
    port->raised = step->kind == STEP_EXIT ? reach(raiser, value, block_of(raiser, step)) : value;
  }
}

static void raise_computing(Raiser *raiser, Step *step) {
  const GeOp *op = ge_node_op(step->node);
  /* These stay outside every block, where no loop has to carry them. */
  bool is_shared = op == &ge_op_Const || op == &ge_op_Variable;
  GeBlock *block = is_shared ? raiser->block : block_of(raiser, step);
  bool has_effects = step->kind == STEP_OUTPUT || ge_node_has_effects(step->node);
  for (int i = 0; i < step->read_count; i++) {
    const Read *read = &step->reads[i];
    bool takes_variable =
        is_variable_input(read) || (read->from->is_reference && read->reader != step->node);
    has_effects |= takes_variable;
    ge_node_set_input(read->reader, read->port,
                      takes_variable ? read->from->variable
                                     : contents_of(raiser, read->from, block, &step->effects));
  }
  ge_node_move(step->node, block, NULL);
  step->is_kept = true;
  for (int i = 0; i < step->port_count; i++) step->ports[i].raised = step->ports[i].source;
  if (!has_effects) return;
  order_after(raiser, step->node, step->effects);
  step->effects = step->node;
}

/* An output of a Merge, from an If for each test. `effects` has an entry for each input. */
static GeValue *select_output(Raiser *raiser, const Step *merge, int output, const Choice *choice,
                              GeBlock *block, GeNode **effects) {
  int input = choice->input;
  if (!choice->predicate) {
    return output ? add_int32_for(merge->node, "index", raiser->block, input)
                  : contents_of(raiser, merge->reads[input].from, block, &effects[input]);
  }
  GeNode *owner = open_if(raiser, block, choice->predicate);
  GeValue *values[2];
  for (int side = 0; side < 2; side++) {
    values[side] =
        select_output(raiser, merge, output, choice->sides[side], branch_of(owner, side), effects);
  }
  return add_if_result(raiser, owner, values);
}

static void raise_merge(Raiser *raiser, Step *merge) {
  GeBlock *block = block_of(raiser, merge);
  Predicate *predicate = merge->choice->predicate;
  merge->owner = predicate ? open_if(raiser, block, predicate) : NULL;
  GeNode **effects = RAISER_NEW(raiser, GeNode *, merge->read_count);
  for (int i = 0; i < merge->read_count; i++) {
    const Port *from = merge->reads[i].from;
    if (from->guard != &never_live) effects[i] = effects_before(merge, from->step);
  }
  for (int i = 0; i < merge->port_count; i++) {
    if (!merge->ports[i].is_needed) continue;
    merge->ports[i].raised = select_output(raiser, merge, i, merge->choice, block, effects);
  }
  for (int i = 0; i < merge->read_count; i++) {
    if (!effects[i]) continue;
    if (merge->owner) order_after(raiser, merge->owner, effects[i]);
    merge->effects = merge->owner ? merge->owner : effects[i];
  }
}

/* Each fetch from a branch fails on the other side, once all else has run. */
static void fail_dead_fetches(Raiser *raiser, const Step *output) {
  g_hash_table_remove_all(raiser->open_ifs);
  for (int i = 0; i < output->read_count; i++) {
    const Port *from = output->reads[i].from;
    for (const Guard *guard = from->guard; guard; guard = guard->outer) {
      Guard untaken = {guard->outer, guard->predicate, !guard->side};
      GeNode *fail = add_node_for(from->step->node, "fetch", block_under(raiser, output, &untaken),
                                  &ge_op_Fail);
      g_autofree char *message = g_strdup_printf("'%s' is fetched from a branch that was not taken",
                                                 ge_value_name(from->source));
      ge_node_set_attr(fail, ge_attr_string("message", message));
      order_after(raiser, fail, output->effects);
    }
  }
}

static void raise_step(Raiser *raiser, Step *step) {
  FOR_EACH_PREDECESSOR(earlier, step) close_if(raiser, earlier->owner);
  if (step->kind == STEP_MERGE) raise_merge(raiser, step);
  gather_effects(raiser, step, step->kind == STEP_MERGE ? step->read_count : 0);
  switch (step->kind) {
    case STEP_OUTPUT:
      fail_dead_fetches(raiser, step);
      raise_computing(raiser, step);
      break;
    case STEP_COMPUTE:
      raise_computing(raiser, step);
      break;
    case STEP_LOOP:
      raise_loop(raiser, step);
      break;
    case STEP_LOOP_MERGE: /* stands in for the loop's values, until the header is copied */
      ge_node_move(step->node, block_of(raiser, step), NULL);
      for (int i = 0; i < step->port_count; i++) step->ports[i].raised = step->ports[i].source;
      break;
    case STEP_MERGE:
      break;
    default:
      raise_passing(raiser, step);
  }
}

void raise_frame(Raiser *raiser, const Frame *frame) {
  FOR_EACH_STEP(step, frame->steps) {
    if (step->guard != &never_live) raise_step(raiser, step);
  }
}
