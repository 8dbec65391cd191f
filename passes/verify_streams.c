#include "clocks.h"

static bool verify_block(const GeBlock *block, GError **error) {
  g_autoptr(Clocks) clocks = clocks_new(block);
  g_autoptr(GPtrArray) crossings = g_ptr_array_new();
  GE_FOR_EACH_NODE(node, block) {
    clocks_advance(clocks, node);
    find_crossings(node, crossings);
    for (guint i = 0; i < crossings->len; i++) {
      const GeNode *earlier = crossings->pdata[i];
      if (clocks_order(clocks, earlier, node)) continue;
      ge_fail(error, GE_ERROR_STREAMS,
              "no event or activation orders it after '%s', on another stream",
              ge_node_name(earlier));
      return ge_node_blame(node, error);
    }
  }
  return true;
}

GePassResult verify_streams(GeGraph *graph, G_GNUC_UNUSED GePassContext *context, GError **error) {
  g_autoptr(GPtrArray) blocks = all_blocks(graph);
  for (guint i = 0; i < blocks->len; i++) {
    if (has_several_streams(blocks->pdata[i]) && !verify_block(blocks->pdata[i], error)) {
      return GE_PASS_FAILED;
    }
  }
  return GE_PASS_UNCHANGED;
}
