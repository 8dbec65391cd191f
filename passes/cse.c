#include "passes.h"

static guint node_hash(gconstpointer key) {
  const GeNode *node = key;
  const GeOp *op = ge_node_op(node);
  guint hash = g_direct_hash(op) + g_direct_hash(ge_node_parent(node));
  for (int i = 0; i < ge_node_input_count(node); i++) {
    hash = hash * 31 + g_direct_hash(ge_node_input(node, i));
  }
  for (const GeAttrSpec *spec = op->attrs; spec && spec->fallback.kind; spec++) {
    const char *name = spec->fallback.name;
    if (ge_node_has_attr(node, name)) hash = hash * 31 + ge_attr_hash(ge_node_attr(node, name));
  }
  return hash;
}

/* Runtime info may pin or rank a node, so it must agree as well. */
static bool same_info(const GeNode *a, const GeNode *b) {
  bool same = ge_node_info_count(a) == ge_node_info_count(b);
  for (int i = 0; same && i < ge_node_info_count(a); i++) {
    const GeAttr *left = ge_node_info_at(a, i), *right = ge_node_info_at(b, i);
    same = g_str_equal(left->name, right->name) && ge_attr_equal(left, right);
  }
  return same;
}

static gboolean node_equal(gconstpointer left, gconstpointer right) {
  const GeNode *a = left, *b = right;
  const GeOp *op = ge_node_op(a);
  bool same = op == ge_node_op(b) && ge_node_parent(a) == ge_node_parent(b) &&
              ge_node_input_count(a) == ge_node_input_count(b) &&
              ge_node_output_count(a) == ge_node_output_count(b) && same_info(a, b);
  for (int i = 0; same && i < ge_node_input_count(a); i++) {
    same = ge_node_input(a, i) == ge_node_input(b, i);
  }
  for (const GeAttrSpec *spec = op->attrs; same && spec && spec->fallback.kind; spec++) {
    const char *name = spec->fallback.name;
    same = ge_node_has_attr(a, name) == ge_node_has_attr(b, name) &&
           ge_attr_equal(ge_node_attr(a, name), ge_node_attr(b, name));
  }
  return same;
}

static bool may_merge(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  return op != &ge_op_Data && op != &ge_op_Variable && !(op->traits & GE_OP_STATEFUL) &&
         !op->blocks && ge_node_output_count(node) && !ge_node_has_control_edges(node);
}

GePassResult merge_common_nodes(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                                G_GNUC_UNUSED GError **error) {
  g_autoptr(GHashTable) seen = g_hash_table_new(node_hash, node_equal);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  GePassResult result = GE_PASS_UNCHANGED;
  for (guint i = 0; i < nodes->len; i++) {
    GeNode *node = nodes->pdata[i];
    if (!may_merge(node)) continue;
    const GeNode *earlier = g_hash_table_lookup(seen, node);
    if (!earlier) {
      g_hash_table_add(seen, node);
      continue;
    }
    for (int port = 0; port < ge_node_output_count(node); port++) {
      ge_value_replace(ge_node_output(node, port), ge_node_output(earlier, port));
    }
    ge_node_remove(node);
    result = GE_PASS_CHANGED;
  }
  return result;
}
