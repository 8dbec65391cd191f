#include "graph/order.h"

#include <ge/ops.h>

GeNode *ge_node_within(const GeNode *node, const GeBlock *block) {
  while (node && node->parent != block) node = node->parent->owner;
  return (GeNode *)node;
}

static void append_producers(const GeNode *node, const GeBlock *block, GPtrArray *producers) {
  for (int i = 0; i < node->inputs.count; i++) {
    const GeValue *value = node->inputs.at[i].value;
    if (!value || value->node->parent != block || node_has_trait(value->node, GE_OP_BACK_EDGE)) {
      continue;
    }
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

/* One walk that checks the nodes, lists them, and sees whether they are in order already. */
typedef struct Survey {
  NodeCheck check;
  guint8 *seen;
  GPtrArray *listing, *predecessors;
  bool sorted;
} Survey;

static bool survey_block(Survey *survey, const GeBlock *block, bool listed, GError **error) {
  int stage = 0;
  for (GeNode *node = block->first; node; node = node->next) {
    if (survey->check && !survey->check(node, error)) return ge_node_blame(node, error);
    if (listed) g_ptr_array_add(survey->listing, node);
    /* Only nodes of other streams follow the outputs. */
    survey->sorted &= stage_of(node) >= stage || (stage_of(node) == 1 && *ge_node_stream(node));
    stage = MAX(stage, stage_of(node));
    g_ptr_array_set_size(survey->predecessors, 0);
    if (survey->sorted) ge_node_append_predecessors(node, survey->predecessors);
    for (guint i = 0; i < survey->predecessors->len; i++) {
      survey->sorted &= survey->seen[((GeNode *)survey->predecessors->pdata[i])->id];
    }
    survey->seen[node->id] = true;
    for (int i = 0; i < node->blocks.count; i++) {
      if (!survey_block(survey, node->blocks.at[i], listed && !node_has_trait(node, GE_OP_FUSED),
                        error)) {
        return false;
      }
    }
  }
  return true;
}

/* Returns the listing if the graph is in order. */
static GPtrArray *survey_graph(const GeGraph *graph, NodeCheck check, bool *fine, GError **error) {
  g_autofree guint8 *seen = g_malloc0((gsize)graph->node_ids + 1);
  g_autoptr(GPtrArray) listing = g_ptr_array_sized_new((guint)ge_graph_node_count(graph));
  g_autoptr(GPtrArray) predecessors = g_ptr_array_new();
  Survey survey = {check, seen, listing, predecessors, true};
  *fine = survey_block(&survey, &graph->root, true, error);
  return *fine && survey.sorted ? g_steal_pointer(&listing) : NULL;
}

bool graph_check(const GeGraph *graph, NodeCheck check, GError **error) {
  bool fine;
  g_autoptr(GPtrArray) listing = survey_graph(graph, check, &fine, error);
  return listing || (fine && sort(graph, false, error));
}

bool graph_settle(GeGraph *graph, NodeCheck check, GError **error) {
  if (graph->settled) return true;
  bool fine;
  GPtrArray *listing = survey_graph(graph, check, &fine, error);
  if (!listing && !(fine && sort(graph, true, error))) return false;
  g_clear_pointer(&graph->listing, g_ptr_array_unref);
  graph->listing = listing ? listing : ge_graph_nodes(graph, false);
  graph->settled = check; /* a mere sort leaves it still to be checked */
  return true;
}

bool ge_graph_sort(GeGraph *graph, GError **error) {
  return graph_settle(graph, NULL, error);
}
