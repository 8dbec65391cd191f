#include "graph/order.h"

#include <ge/ops.h>

GeNode *ge_node_within(const GeNode *node, const GeBlock *block) {
  while (node && node->parent != block) node = node->parent->owner;
  return (GeNode *)node;
}

static void append_producers(const GeNode *node, const GeBlock *block, GPtrArray *producers) {
  for (int i = 0; i < node->inputs.count; i++) {
    const GeValue *value = node->inputs.at[i].value;
    if (!value || value->node->parent != block || node_has_trait(value->node, GE_OP_BACK_EDGE))
      continue;
    g_ptr_array_add(producers, value->node);
  }
  if (node_has_trait(node, GE_OP_FUSED)) return;
  for (int i = 0; i < node->blocks.count; i++) {
    for (const GeNode *inner = node->blocks.at[i]->first; inner; inner = inner->next) {
      append_producers(inner, block, producers);
    }
  }
}

void ge_node_append_predecessors(const GeNode *node, GPtrArray *predecessors) {
  append_producers(node, node->parent, predecessors);
  for (int i = 0; i < node->control_inputs.count; i++) {
    GeNode *earlier = node->control_inputs.at[i];
    if (earlier->parent == node->parent) g_ptr_array_add(predecessors, earlier);
  }
}

typedef enum Mark { UNSEEN, OPEN, DONE } Mark;

/* A depth-first search on an explicit stack. A NULL on the stack closes the last node of `path`. */
typedef struct Search {
  guint8 *marks;
  GPtrArray *stack, *path, *order;
} Search;

static bool report_cycle(const Search *search, const GeNode *again, GError **error) {
  const guint shown = 12;
  g_autoptr(GString) names = g_string_new(NULL);
  for (guint i = search->path->len, length = 0; i-- > 0; length++) {
    const GeNode *node = search->path->pdata[i];
    if (length < shown || node == again) g_string_append_printf(names, " -> '%s'", node->name);
    if (node == again) break;
    if (length == shown) g_string_append(names, " -> ...");
  }
  ge_fail(error, GE_ERROR_GRAPH, "is on a cycle: '%s'%s", again->name, names->str);
  return ge_node_blame(again, error);
}

static bool visit(Search *search, GeNode *start, GError **error) {
  GPtrArray *stack = search->stack;
  if (search->marks[start->id] == UNSEEN) g_ptr_array_add(stack, start);
  while (stack->len) {
    GeNode *node = g_ptr_array_steal_index_fast(stack, stack->len - 1);
    if (!node) {
      node = g_ptr_array_steal_index_fast(search->path, search->path->len - 1);
      search->marks[node->id] = DONE;
      g_ptr_array_add(search->order, node);
    } else if (search->marks[node->id] == OPEN) {
      return report_cycle(search, node, error);
    } else if (search->marks[node->id] == UNSEEN) {
      search->marks[node->id] = OPEN;
      g_ptr_array_add(search->path, node);
      g_ptr_array_add(stack, NULL);
      guint first = stack->len;
      ge_node_append_predecessors(node, stack);
      for (guint last = stack->len - 1; first < last; first++, last--) { /* input 0 on top */
        gpointer swapped = stack->pdata[first];
        stack->pdata[first] = stack->pdata[last];
        stack->pdata[last] = swapped;
      }
    }
  }
  return true;
}

static int stage_of(const GeNode *node) {
  return node->op == &ge_op_Data ? 0 : node->op == &ge_op_NetOutput ? 2 : 1;
}

static bool sort_block(Search *search, GeBlock *block, bool relink, GError **error) {
  g_ptr_array_set_size(search->order, 0);
  for (int stage = 0; stage < 3; stage++) {
    for (GeNode *node = block->first; node; node = node->next) {
      if (stage_of(node) == stage && !visit(search, node, error)) return false;
    }
  }
  if (relink) block_reorder(block, (GeNode **)search->order->pdata, (int)search->order->len);
  for (GeNode *node = block->first; node; node = node->next) {
    for (int i = 0; i < node->blocks.count; i++) {
      if (!sort_block(search, node->blocks.at[i], relink, error)) return false;
    }
  }
  return true;
}

static bool sort(const GeGraph *graph, bool relink, GError **error) {
  g_autofree guint8 *marks = g_malloc0((gsize)graph->node_ids + 1);
  g_autoptr(GPtrArray) stack = g_ptr_array_new();
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  g_autoptr(GPtrArray) order = g_ptr_array_new();
  return sort_block(&(Search){marks, stack, path, order}, ge_graph_root(graph), relink, error);
}

bool ge_graph_sort(GeGraph *graph, GError **error) {
  return sort(graph, true, error);
}

bool graph_check_acyclic(const GeGraph *graph, GError **error) {
  return sort(graph, false, error);
}
