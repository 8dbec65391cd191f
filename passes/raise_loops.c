/* Turns a frame into a While, which takes its next condition from the end of its body:
 *
 *   header(first values);  While(go) { body;  header(next values) };  finish
 *
 * The header and the finish are built in the blocks of a scaffold, and then moved to their places.
 */
#include "raise.h"

/* Makes the effects from `first` to the end of its block follow `earlier`. Returns a node that
 * follows them all. */
static GeNode *fence_effects(Raiser *raiser, GeNode *first, GeNode *earlier) {
  g_autoptr(GPtrArray) effects = g_ptr_array_new();
  for (GeNode *node = first; node; node = ge_node_next(node)) {
    if (!ge_node_has_effects(node)) continue;
    order_after(raiser, node, earlier);
    g_ptr_array_add(effects, node);
  }
  if (effects->len <= 1) return effects->len ? effects->pdata[0] : earlier;
  GeNode *fence = add_node_for(first, "fence", ge_node_parent(first), &ge_op_NoOp);
  for (guint i = 0; i < effects->len; i++) order_after(raiser, fence, effects->pdata[i]);
  return fence;
}

static GeNode *append_part(Raiser *raiser, GeBlock *part, GeBlock *block, GeNode *earlier) {
  GeNode *first = ge_block_first(part);
  ge_block_move_all(part, block, NULL);
  return fence_effects(raiser, first, earlier);
}

/* A variable is read at the end of `block`, after `*effects`. */
static GeValue *merged_value(Raiser *raiser, const Step *merge, int output, StepKind from,
                             GeBlock *block, GeNode **effects) {
  const Read *read = merge_read_from(merge, from);
  return output ? add_int32_for(merge->node, "index", raiser->block, read->port)
                : contents_of(raiser, read->from, block, effects);
}

static GPtrArray *needed_merge_ports(const Frame *loop) {
  GPtrArray *ports = g_ptr_array_new();
  FOR_EACH_STEP(step, loop->steps) {
    for (int i = 0; step->kind == STEP_LOOP_MERGE && i < step->port_count; i++) {
      if (step->ports[i].is_needed) g_ptr_array_add(ports, &step->ports[i]);
    }
  }
  return ports;
}

/* Ends the body with a copy of the header, on the values of the NextIterations. */
static void close_body(Raiser *raiser, const Frame *loop, const GPtrArray *merged) {
  GeBlock *header = loop->parts[PART_HEADER], *body = loop->parts[PART_BODY];
  GeNode *effects = fence_effects(raiser, ge_block_first(body), NULL);
  g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < merged->len; i++) {
    const Port *port = merged->pdata[i];
    int output = ge_value_port(port->source);
    g_hash_table_insert(copies, port->source,
                        merged_value(raiser, port->step, output, STEP_NEXT, body, &effects));
  }
  FOR_EACH_STEP(step, loop->steps) {
    if (step->kind == STEP_LOOP_MERGE) ge_node_move(step->node, raiser->block, NULL);
  }
  GeNode *scaffold = ge_node_clone(ge_block_owner(header), body, copies);
  append_part(raiser, branch_of(scaffold, true), body, effects);
  ge_node_remove(scaffold);

  GeNode *results = add_node_for(loop->node, "next", body, &ge_op_NetOutput);
  for (int port = GE_WHILE_GO; port < ge_node_input_count(loop->node); port++) {
    GeValue *first = ge_node_input(loop->node, port), *next = g_hash_table_lookup(copies, first);
    ge_node_set_input(results, port - GE_WHILE_GO, next ? next : first);
  }
}

/* Gives the header itself the values of the Enters. */
static void open_header(Raiser *raiser, const Frame *loop, const GPtrArray *merged) {
  GeBlock *block = ge_node_parent(loop->node);
  for (guint i = 0; i < merged->len; i++) {
    Port *port = merged->pdata[i];
    GeValue *first = merged_value(raiser, port->step, ge_value_port(port->source), STEP_ENTER,
                                  block, &loop->whole->effects);
    const GeUse *use;
    while ((use = ge_value_uses(port->source))) ge_node_set_input(use->node, use->port, first);
    const GeValue *carried = g_hash_table_lookup(raiser->exports, port->source);
    port->raised = carried ? loop->parameters->pdata[ge_value_port(carried)] : first;
  }
}

static GeNode *add_scaffold(const Frame *loop, GeBlock *block) {
  return add_node_for(loop->node, "scaffold", block, &ge_op_If);
}

void raise_loop(Raiser *raiser, Step *whole) {
  Frame *loop = whole->loop;
  GeBlock *block = block_under(raiser, whole, whole->guard);
  loop->node = add_node_for(loop->loop_cond->node, "While", block, &ge_op_While);
  GeBlock *header = loop->parts[PART_HEADER] = branch_of(add_scaffold(loop, block), true);
  GeBlock *finish = loop->parts[PART_FINISH] = branch_of(add_scaffold(loop, block), true);
  loop->parts[PART_BODY] = ge_node_block(loop->node, "body");
  add_node_for(loop->node, "trip", loop->parts[PART_BODY], &ge_op_Data);
  g_hash_table_insert(raiser->loops_by_header, header, loop);

  raise_frame(raiser, loop);
  GeValue *go = reach(raiser, loop->loop_cond->ports[0].raised, header);
  ge_node_set_input(loop->node, GE_WHILE_GO, go);
  g_autoptr(GPtrArray) merged = needed_merge_ports(loop);
  close_body(raiser, loop, merged);
  open_header(raiser, loop, merged);

  whole->effects = append_part(raiser, header, block, whole->effects);
  ge_node_move(loop->node, block, NULL);
  whole->effects = fence_effects(raiser, loop->node, whole->effects);
  whole->effects = append_part(raiser, finish, block, whole->effects);
  ge_node_remove(ge_block_owner(header));
  ge_node_remove(ge_block_owner(finish));
}
