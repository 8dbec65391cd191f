/* Makes If nodes as they are needed, and leads edges across the borders of blocks.
 *
 * All that one predicate guards goes into one If, until something depends on that. What comes later
 * goes into another, and reads what it needs of the first through new outputs. */
#include "raise.h"

typedef struct Branching {
  const GeBlock *block;
  const Predicate *predicate;
  GeNode *node, *results[2];
} Branching;

static guint branching_hash(gconstpointer key) {
  const Branching *branching = key;
  return g_direct_hash(branching->block) * 31 + g_direct_hash(branching->predicate);
}

static gboolean branching_equal(gconstpointer left, gconstpointer right) {
  const Branching *a = left, *b = right;
  return a->block == b->block && a->predicate == b->predicate;
}

void blocks_init(Raiser *raiser) {
  raiser->open_ifs = g_hash_table_new(branching_hash, branching_equal);
  raiser->ifs_by_node = g_hash_table_new(NULL, NULL);
  raiser->loops_by_header = g_hash_table_new(NULL, NULL);
  raiser->exports = g_hash_table_new(NULL, NULL);
}

GeNode *add_node_for(const GeNode *namesake, const char *suffix, GeBlock *block, const GeOp *op) {
  g_autofree char *name = g_strconcat(ge_node_name(namesake), "/", suffix, NULL);
  return ge_block_add_node_like(block, name, op);
}

GeValue *add_int32_for(const GeNode *namesake, const char *suffix, GeBlock *block, int32_t number) {
  g_autoptr(GeTensor) tensor = ge_tensor_new_copy(&(GeType){GE_INT32}, &number, NULL);
  GeNode *constant = add_node_for(namesake, suffix, block, &ge_op_Const);
  ge_node_set_attr(constant, ge_attr_tensor("value", tensor));
  return ge_node_output(constant, 0);
}

GeBlock *branch_of(const GeNode *owner, bool side) {
  return ge_node_block(owner, side ? "then_branch" : "else_branch");
}

GeNode *open_if(Raiser *raiser, GeBlock *block, Predicate *predicate) {
  Branching key = {block, predicate}, *branching = g_hash_table_lookup(raiser->open_ifs, &key);
  if (branching) {
    ge_node_move(branching->node, block, NULL);
    return branching->node;
  }
  key.node = add_node_for(predicate->first_switch, "If", block, &ge_op_If);
  ge_node_set_input(key.node, 0, reach(raiser, predicate->condition, block));
  for (int side = 0; side < 2; side++) {
    key.results[side] =
        add_node_for(key.node, side ? "then" : "else", branch_of(key.node, side), &ge_op_NetOutput);
  }
  branching = RAISER_NEW(raiser, Branching, 1);
  *branching = key;
  g_hash_table_add(raiser->open_ifs, branching);
  g_hash_table_insert(raiser->ifs_by_node, key.node, branching);
  return key.node;
}

void close_if(Raiser *raiser, const GeNode *node) {
  const Branching *branching = g_hash_table_lookup(raiser->ifs_by_node, node);
  if (branching && g_hash_table_lookup(raiser->open_ifs, branching) == branching) {
    g_hash_table_remove(raiser->open_ifs, branching);
  }
}

GeBlock *block_under(Raiser *raiser, const Step *step, const Guard *guard) {
  if (!guard) return step->frame->parts[step->part];
  GeBlock *outer = block_under(raiser, step, guard->outer);
  if (guard->predicate == loop_predicate(step->frame)) return outer;
  return branch_of(open_if(raiser, outer, guard->predicate), guard->side);
}

static GeValue *add_output(GeNode *node) {
  ge_node_grow_outputs(node, ge_node_output_count(node) + 1);
  return ge_node_output(node, ge_node_output_count(node) - 1);
}

GeValue *add_if_result(Raiser *raiser, GeNode *owner, GeValue *const *values) {
  const Branching *branching = g_hash_table_lookup(raiser->ifs_by_node, owner);
  for (int side = 0; side < 2; side++) {
    ge_node_set_input(branching->results[side], ge_node_output_count(owner), values[side]);
  }
  return add_output(owner);
}

static GeValue *export_from_branch(Raiser *raiser, GeValue *value) {
  const GeBlock *branch = ge_node_parent(ge_value_node(value));
  GeNode *owner = ge_block_owner(branch);
  bool side = branch == branch_of(owner, true);
  GeValue *values[2];
  values[side] = value;
  values[!side] = add_int32_for(ge_value_node(value), "dead", branch_of(owner, !side), 0);
  ge_node_set_info(ge_value_node(values[!side]), ge_attr_bool(GE_INFO_DEAD, true));
  close_if(raiser, owner);
  return add_if_result(raiser, owner, values);
}

/* The loop carries it. The body's result is connected once the header is copied there. */
static GeValue *export_from_header(Frame *loop, GeValue *value) {
  GeNode *parameter =
      add_node_for(ge_value_node(value), "carried", loop->parts[PART_BODY], &ge_op_Data);
  g_ptr_array_add(loop->parameters, ge_node_output(parameter, 0));
  ge_node_set_input(loop->node, GE_WHILE_CARRIED + ge_node_output_count(loop->node), value);
  return add_output(loop->node);
}

static bool encloses(const GeBlock *outer, const GeBlock *block) {
  return block == outer || ge_node_within(ge_block_owner(block), outer);
}

GeValue *reach(Raiser *raiser, GeValue *value, const GeBlock *block) {
  const GeBlock *home;
  while (!encloses(home = ge_node_parent(ge_value_node(value)), block)) {
    Frame *loop = g_hash_table_lookup(raiser->loops_by_header, home);
    GeValue *output = g_hash_table_lookup(raiser->exports, value);
    if (!output) {
      output = loop ? export_from_header(loop, value) : export_from_branch(raiser, value);
      g_hash_table_insert(raiser->exports, value, output);
    }
    bool in_body = loop && encloses(loop->parts[PART_BODY], block);
    value = in_body ? loop->parameters->pdata[ge_value_port(output)] : output;
  }
  return value;
}

void order_after(Raiser *raiser, GeNode *later, GeNode *earlier) {
  if (!earlier) return;
  GeNode *holder;
  while (!(holder = ge_node_within(earlier, ge_node_parent(later)))) {
    later = ge_block_owner(ge_node_parent(later));
  }
  if (holder == later) return;
  close_if(raiser, holder);
  ge_node_add_control_input(later, holder);
}
