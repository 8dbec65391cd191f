/* Gives every node the label of its stream. A label that the stream ops use is a free stream, which
 * they steer. Any other is a side stream of its block: the main stream starts it, and waits for it
 * before the block ends. */
#include "edit.h"

enum { MAX_STREAMS_PER_BLOCK = 256 };

static void find_free_streams(const GeBlock *root, GHashTable *labels) {
  GE_FOR_EACH_NODE(node, root) {
    if (!ge_op_steers_streams(ge_node_op(node))) continue;
    g_hash_table_add(labels, (char *)ge_node_stream(node));
    const char *const *targets;
    for (int i = ge_node_activated_streams(node, &targets); i-- > 0;) {
      g_hash_table_add(labels, (char *)targets[i]);
    }
  }
}

static const char *wanted_stream(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  /* Late symbols are bound, and blocks entered, in one order that all streams can rely on. */
  if (!ge_node_is_on_stream(node) || control_block(node, 0) || op == &ge_op_NetOutput ||
      ge_node_has_attr(node, "symbols")) {
    return "";
  }
  if (*ge_node_stream(node)) return ge_node_stream(node);
  const GeEngine *engine = ge_node_engine(node);
  if (engine && engine->own_stream) return engine->name;
  const GeNode *source = op->view ? ge_value_node(ge_node_input(node, 0)) : NULL;
  return source && ge_node_parent(source) == ge_node_parent(node) ? ge_node_stream(source) : "";
}

/* A step takes its batches before it does anything else, so that the end of the data finds it
 * not yet begun. */
static bool take_batches_first(GeBlock *root) {
  GeNode *front = ge_block_first(root);
  while (front && ge_node_op(front) == &ge_op_Data) front = ge_node_next(front);
  bool moved = false;
  GE_FOR_EACH_NODE(node, root) {
    const GeOp *op = ge_node_op(node);
    if (op != &ge_op_IteratorGetNext && op != &ge_op_Prefetch) continue;
    moved = true;
    if (node == front) {
      front = ge_node_next(node);
    } else {
      ge_node_move(node, root, front);
    }
  }
  return moved;
}

typedef struct Side {
  const char *label; /* unique in the graph */
  GeNode *last;
} Side;

static Side *start_side(GeNode *first, const char *wanted) {
  GeNode *fork = insert_node(first, first, &ge_op_StreamActive);
  g_autofree char *inner = g_strconcat(wanted, "@", ge_node_name(fork), NULL);
  const char *label = ge_block_owner(ge_node_parent(first)) ? inner : wanted;
  ge_node_set_stream(fork, "");
  ge_node_set_attr(fork, ge_attr_strings("activates", &label, 1));
  ge_node_add_control_input(first, fork);
  return g_memdup2(&(Side){ge_node_attr(fork, "activates")->strings[0]}, sizeof(Side));
}

static bool assign_block(GeBlock *block, GHashTable *free_streams, bool *changed, GError **error) {
  g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
  GeNode *results = ge_block_net_output(block);
  bool is_root = !ge_block_owner(block);
  GE_FOR_EACH_NODE(node, block) {
    const char *label = results ? wanted_stream(node) : "";
    if (!is_root && ge_op_steers_streams(ge_node_op(node))) {
      ge_fail(error, GE_ERROR_STREAMS, "only the root block can steer streams");
      return ge_node_blame(node, error);
    }
    bool is_free = is_root && g_hash_table_contains(free_streams, label);
    /* On a side stream, it could find the end of the data when the step has begun. */
    if (!is_free && ge_node_op(node) == &ge_op_IteratorGetNext) label = "";
    if (*label && !is_free) {
      Side *side = g_hash_table_lookup(by_label, label);
      if (!side) {
        g_ptr_array_add(sides, side = start_side(node, label));
        g_hash_table_insert(by_label, (char *)label, side);
        g_hash_table_insert(by_label, (char *)side->label, side);
      }
      side->last = node;
      label = side->label;
    }
    if (sides->len + g_hash_table_size(free_streams) > MAX_STREAMS_PER_BLOCK) {
      ge_fail(error, GE_ERROR_LIMIT, "its block has more than %d streams", MAX_STREAMS_PER_BLOCK);
      return ge_node_blame(node, error);
    }
    *changed |= *label || *ge_node_stream(node);
    ge_node_set_stream(node, label);
  }
  for (guint i = 0; i < sides->len; i++) {
    ge_node_add_control_input(results, ((Side *)sides->pdata[i])->last);
  }
  return true;
}

GePassResult assign_streams(GeGraph *graph, G_GNUC_UNUSED GePassContext *context, GError **error) {
  bool changed = take_batches_first(ge_graph_root(graph));
  if (changed && !ge_graph_sort(graph, error)) return GE_PASS_FAILED;
  g_autoptr(GHashTable) free_streams = g_hash_table_new(g_str_hash, g_str_equal);
  find_free_streams(ge_graph_root(graph), free_streams);
  g_autoptr(GPtrArray) blocks = all_blocks(graph);
  for (guint i = 0; i < blocks->len; i++) {
    if (!assign_block(blocks->pdata[i], free_streams, &changed, error)) return GE_PASS_FAILED;
  }
  return changed_if(changed);
}
