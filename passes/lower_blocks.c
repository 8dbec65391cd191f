/* Flattens If and While into the root block, cutting the main stream into streams that start one
 * another. An activation at the end of a stream is a jump.
 *
 *   If     ...; switch to then; else nodes; start after     While  ...; start head
 *   then:  then nodes; start after                          head:  switch to after; body; start
 * head after: ...                                              after: ... */
#include "edit.h"

typedef struct Lowering {
  GHashTable *labels; /* that are taken; it owns those made here */
  const char *stream; /* the piece of the main stream that is being filled */
  int nodes;          /* so far */
} Lowering;

static const char *new_stream(Lowering *lowering, const GeNode *owner, const char *part) {
  GString *label = g_string_new(NULL);
  g_string_printf(label, "%s/%s", ge_node_name(owner), part);
  while (g_hash_table_contains(lowering->labels, label->str)) g_string_append_c(label, '\'');
  char *text = g_string_free(label, FALSE);
  g_hash_table_add(lowering->labels, text);
  return text;
}

static GeNode *add(Lowering *lowering, GeNode *owner, const GeOp *op) {
  GeNode *node = insert_node(owner, owner, op);
  ge_node_set_stream(node, lowering->stream);
  lowering->nodes++;
  return node;
}

static void add_jump(Lowering *lowering, GeNode *owner, const char *target) {
  ge_node_set_attr(add(lowering, owner, &ge_op_StreamActive),
                   ge_attr_strings("activates", &target, 1));
}

static void add_switch(Lowering *lowering, GeNode *owner, GeValue *a, const char *condition,
                       GeValue *b, const char *target) {
  GeNode *node = CONNECT(add(lowering, owner, &ge_op_StreamSwitch), a, b);
  ge_node_set_attr(node, ge_attr_string("condition", condition));
  ge_node_set_attr(node, ge_attr_string("activates", target));
}

static void lower_range(Lowering *lowering, GeNode *first, const GeNode *end);

/* Its Guard keeps what the block requires of its sizes. */
static void flatten(Lowering *lowering, GeNode *owner, GeBlock *block) {
  GeNode *guard = add(lowering, owner, &ge_op_Guard), *results = ge_block_net_output(block);
  if (results) ge_node_remove(results);
  GeBlock *requirements = control_block(guard, 0);
  ge_block_move_all(block, requirements, NULL);
  GE_FOR_EACH_NODE(node, requirements) ge_node_move(node, ge_node_parent(owner), owner);
  int before = lowering->nodes;
  lower_range(lowering, ge_node_next(guard), owner);
  ge_node_set_attr(guard, ge_attr_int("nodes", lowering->nodes - before));
}

static void lower_if(Lowering *lowering, GeNode *node, const char *after) {
  const char *then = new_stream(lowering, node, "then");
  add_switch(lowering, node, ge_node_input(node, 0), "not_equal", NULL, then);
  flatten(lowering, node, ge_node_block(node, "else_branch"));
  add_jump(lowering, node, after);
  lowering->stream = then;
  flatten(lowering, node, ge_node_block(node, "then_branch"));
  add_jump(lowering, node, after);
}

static void lower_while(Lowering *lowering, GeNode *node, const char *after) {
  const char *head = new_stream(lowering, node, "head");
  GeValue *trips = ge_node_input(node, GE_WHILE_TRIPS), *go = ge_node_input(node, GE_WHILE_GO);
  add_jump(lowering, node, head);
  lowering->stream = head;
  if (go) add_switch(lowering, node, go, "equal", NULL, after);
  if (trips) {
    add_switch(lowering, node, ge_node_input(node, GE_WHILE_CARRIED), "greater_or_equal", trips,
               after);
  }
  flatten(lowering, node, control_block(node, 0));
  add_jump(lowering, node, head);
}

static void lower_range(Lowering *lowering, GeNode *first, const GeNode *end) {
  for (GeNode *node = first, *next; node != end; node = next) {
    next = ge_node_next(node);
    const GeOp *op = ge_node_op(node);
    if (op == &ge_op_If || op == &ge_op_While) {
      const char *after = new_stream(lowering, node, "after");
      (op == &ge_op_If ? lower_if : lower_while)(lowering, node, after);
      lowering->stream = after;
      ge_node_remove(node);
      continue;
    }
    if (!*ge_node_stream(node) && op != &ge_op_Data && op != &ge_op_Const) {
      ge_node_set_stream(node, lowering->stream);
    }
    lowering->nodes++;
  }
}

GePassResult lower_blocks(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                          G_GNUC_UNUSED GError **error) {
  g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  bool has_blocks = false;
  for (guint i = 0; i < nodes->len; i++) {
    if (*ge_node_stream(nodes->pdata[i])) {
      g_hash_table_add(labels, g_strdup(ge_node_stream(nodes->pdata[i])));
    }
    has_blocks |= control_block(nodes->pdata[i], 0) != NULL;
  }
  if (has_blocks) lower_range(&(Lowering){labels, ""}, ge_block_first(ge_graph_root(graph)), NULL);
  return changed_if(has_blocks);
}
