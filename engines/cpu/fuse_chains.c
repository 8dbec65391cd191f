/* Gathers element-wise nodes into Chains. Going backwards, a node joins the group that holds all
 * its readers. So a group has one result, nothing is computed twice, and no cycle can form. */
#include "formula.h"
#include "fusions.h"

typedef struct Group {
  GeNode *root;
  const GeType *shape;
  GPtrArray *members; /* the root first, then backwards */
  GHashTable *open;   /* the values that its members read and none of them makes */
} Group;

static void group_free(gpointer data) {
  Group *group = data;
  g_ptr_array_unref(group->members);
  g_hash_table_unref(group->open);
  g_free(group);
}

static bool is_scalar(const GeValue *value) {
  double number;
  return ge_value_scalar(value, &number);
}

static void join(Group *group, GeNode *node, Group **group_of) {
  group_of[ge_node_id(node)] = group;
  g_ptr_array_add(group->members, node);
  g_hash_table_remove(group->open, ge_node_output(node, 0));
  for (int port = 0; port < ge_node_input_count(node); port++) {
    GeValue *input = ge_node_input(node, port);
    if (input && !is_scalar(input)) g_hash_table_add(group->open, input);
  }
}

static Group *group_of_readers(const GeNode *node, Group *const *group_of) {
  const GeValue *value = ge_node_output(node, 0);
  const GeUse *use = ge_value_uses(value);
  Group *group = use ? group_of[ge_node_id(use->node)] : NULL;
  for (; group && use; use = use->next) {
    if (group_of[ge_node_id(use->node)] != group) return NULL;
  }
  /* Whatever is open at some point is in a register or an input there, which bounds both. */
  bool fits = group && ge_node_parent(node) == ge_node_parent(group->root) &&
              g_str_equal(ge_node_stream(node), ge_node_stream(group->root)) &&
              (int)g_hash_table_size(group->open) + 2 <= MIN(MAX_CHAIN_INPUTS, MAX_REGISTERS) &&
              ge_type_same_shape(ge_value_type(value), group->shape) &&
              ge_value_is_constant(value) == ge_value_is_constant(ge_node_output(group->root, 0));
  return fits ? group : NULL;
}

/* What a member reads in place of a value from outside: a parameter, or a constant of its own. */
static GeValue *bring_inside(GeNode *chain, GeValue *value, GHashTable *inside) {
  GeValue *stand_in = g_hash_table_lookup(inside, value);
  if (stand_in) return stand_in;
  const GeNode *producer = ge_value_node(value);
  GeNode *node = ge_block_add_node_like(ge_node_block(chain, "body"), ge_node_name(producer),
                                        is_scalar(value) ? &ge_op_Const : &ge_op_Data);
  if (is_scalar(value)) {
    ge_node_copy_attrs(node, producer);
  } else {
    ge_node_set_input(chain, ge_node_input_count(chain), value);
  }
  g_hash_table_insert(inside, value, ge_node_output(node, 0));
  return ge_node_output(node, 0);
}

static bool make_chain(const Group *group, const GeEngine *engine, GError **error) {
  GeNode *root = group->root;
  const char *name = ge_node_name(root);
  GeNode *chain = ge_block_add_node_like(ge_node_parent(root), name, &ge_op_Chain);
  GeBlock *body = ge_node_block(chain, "body");
  ge_node_move(chain, ge_node_parent(root), root);
  ge_node_set_engine(chain, engine);
  ge_node_set_stream(chain, ge_node_stream(root));
  ge_value_replace(ge_node_output(root, 0), ge_node_output(chain, 0));

  g_autoptr(GHashTable) inside = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) in_order = g_ptr_array_new();
  for (guint i = group->members->len; i-- > 0;) {
    GeNode *member = group->members->pdata[i];
    g_ptr_array_add(in_order, member);
    for (int port = 0; port < ge_node_input_count(member); port++) {
      GeValue *input = ge_node_input(member, port);
      if (!input || ge_node_parent(ge_value_node(input)) == body) continue;
      ge_node_set_input(member, port, bring_inside(chain, input, inside));
      if (is_scalar(input)) ge_node_prune(ge_value_node(input));
    }
    ge_node_move(member, body, NULL);
    ge_node_set_engine(member, NULL);
  }
  ge_node_set_input(ge_block_add_node_like(body, NULL, &ge_op_NetOutput), 0,
                    ge_node_output(root, 0));
  ge_node_set_fused_names(chain, (const GeNode *const *)in_order->pdata, (int)in_order->len);
  g_autofree char *inner_name = g_strconcat(ge_node_name(chain), "/", ge_node_op(root)->name, NULL);
  ge_node_rename(root, inner_name);
  ge_node_rename(chain, name);
  return ge_node_infer(chain, error);
}

static GePassResult fuse_chains(GeGraph *graph, GePassContext *context, GError **error) {
  const GeEngine *engine = ge_pass_fusing_engine(context);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
  g_autofree Group **group_of = g_new0(Group *, ge_graph_node_id_limit(graph) + 1);
  for (guint i = nodes->len; i-- > 0;) {
    GeNode *node = nodes->pdata[i];
    if (ge_node_engine(node) != engine || ge_node_has_control_edges(node)) continue;
    bool is_function = ge_node_op(node)->function;
    Group *group = is_function ? group_of_readers(node, group_of) : NULL;
    if (!group && (is_function || formula_can_end_with(node))) {
      group = g_new(Group, 1);
      *group = (Group){node, is_function ? output_type(node) : ge_node_input_type(node, 0),
                       g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
      g_ptr_array_add(groups, group);
    }
    if (group) join(group, node, group_of);
  }
  GePassResult result = GE_PASS_UNCHANGED;
  for (guint i = 0; i < groups->len; i++) {
    const Group *group = groups->pdata[i];
    if (group->members->len == 1) continue;
    if (!make_chain(group, engine, error)) return GE_PASS_FAILED;
    result = GE_PASS_CHANGED;
  }
  return result;
}

const GePass chain_fusion = {
    .name = "cpu-chains",
    .summary = "Run element-wise ops, and a reduction after them, in one pass",
    .run = fuse_chains,
};
