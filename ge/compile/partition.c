/* Works in rounds: the earliest ready node fixes the round's engine, and every node of that engine
 * that is or becomes ready joins it. So subgraphs are maximal, and cannot form a cycle. */
#include <ge/ops.h>
#include <ge/pass.h>

#include "graph/ir.h"

typedef struct Rounds {
  GPtrArray *nodes;  /* in their old order; the rest speaks of positions in it */
  int *waiting;      /* for how many predecessors */
  int *first_edge;   /* of the list of a node's successors, in `edges` */
  GArray *edges;     /* of Edge */
  GHashTable *ready; /* from an engine, or NULL, to a tree of positions */
} Rounds;

typedef struct Edge {
  int successor, next;
} Edge;

static int compare_positions(gconstpointer a, gconstpointer b) {
  return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

/* Work on constants is done once, before any run, so it belongs to no round. */
static const GeEngine *engine_of(const GeNode *node) {
  return ge_node_is_on_stream(node) ? node->engine : NULL;
}

static void make_ready(Rounds *rounds, int position) {
  const GeNode *node = rounds->nodes->pdata[position];
  GTree *tree = g_hash_table_lookup(rounds->ready, engine_of(node));
  if (!tree) {
    tree = g_tree_new(compare_positions);
    g_hash_table_insert(rounds->ready, (gpointer)engine_of(node), tree);
  }
  g_tree_insert(tree, GINT_TO_POINTER(position), NULL);
}

static int first_ready(const Rounds *rounds, const GeEngine *engine) {
  GTree *tree = g_hash_table_lookup(rounds->ready, engine);
  GTreeNode *first = tree ? g_tree_node_first(tree) : NULL;
  return first ? GPOINTER_TO_INT(g_tree_node_key(first)) : G_MAXINT;
}

/* A node that needs no engine can join any round. */
static int next_position(const Rounds *rounds, const GeEngine *engine) {
  int position = MIN(first_ready(rounds, NULL), first_ready(rounds, engine));
  if (position < G_MAXINT) return position;
  GHashTableIter engines;
  g_hash_table_iter_init(&engines, rounds->ready);
  for (gpointer other; g_hash_table_iter_next(&engines, &other, NULL);) {
    position = MIN(position, first_ready(rounds, other));
  }
  return position;
}

static void add_edges(Rounds *rounds, int position, const int *positions, GPtrArray *predecessors) {
  g_ptr_array_set_size(predecessors, 0);
  ge_node_append_predecessors(rounds->nodes->pdata[position], predecessors);
  if (((GeNode *)rounds->nodes->pdata[position])->op == &ge_op_NetOutput) { /* it ends the step */
    for (int earlier = 0; earlier < position; earlier++) {
      g_ptr_array_add(predecessors, rounds->nodes->pdata[earlier]);
    }
  }
  rounds->first_edge[position] = -1;
  rounds->waiting[position] = (int)predecessors->len;
  for (guint i = 0; i < predecessors->len; i++) {
    int *first = &rounds->first_edge[positions[((GeNode *)predecessors->pdata[i])->id]];
    Edge edge = {position, *first};
    *first = (int)rounds->edges->len;
    g_array_append_val(rounds->edges, edge);
  }
  if (!predecessors->len) make_ready(rounds, position);
}

/* `positions` is by node id. Returns the number of the last subgraph. */
static int partition_block(GeBlock *block, int *positions, int subgraph) {
  g_autoptr(GPtrArray) nodes = g_ptr_array_new();
  g_autoptr(GPtrArray) predecessors = g_ptr_array_new();
  g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
  g_autoptr(GHashTable) ready =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref);
  for (GeNode *node = block->first; node; node = node->next) {
    positions[node->id] = (int)nodes->len;
    g_ptr_array_add(nodes, node);
  }
  g_autofree int *waiting = g_new0(int, nodes->len + 1);
  g_autofree int *first_edge = g_new0(int, nodes->len + 1);
  Rounds rounds = {nodes, waiting, first_edge, edges, ready};
  for (int i = 0; i < (int)nodes->len; i++) add_edges(&rounds, i, positions, predecessors);

  const GeEngine *engine = NULL;
  GeNode *unplaced = block->first; /* the nodes before it have their places */
  int members = 0;
  for (guint placed = 0; placed < nodes->len; placed++) {
    int position = next_position(&rounds, engine);
    GeNode *node = nodes->pdata[position];
    g_tree_remove(g_hash_table_lookup(ready, engine_of(node)), GINT_TO_POINTER(position));
    const GeEngine *own = engine_of(node);
    if (own && (own != engine || members == own->max_subgraph_nodes)) {
      engine = own;
      subgraph++;
      members = 0;
    }
    members += own != NULL;
    node->subgraph = own ? subgraph : -1;
    if (node == unplaced) {
      unplaced = node->next;
    } else {
      ge_node_move(node, block, unplaced);
    }
    for (int i = 0; !node_has_trait(node, GE_OP_FUSED) && i < node->blocks.count; i++) {
      subgraph = partition_block(node->blocks.at[i], positions, subgraph);
      engine = NULL;
    }
    for (int at = first_edge[position]; at >= 0; at = g_array_index(edges, Edge, at).next) {
      int successor = g_array_index(edges, Edge, at).successor;
      if (--waiting[successor] == 0) make_ready(&rounds, successor);
    }
  }
  return subgraph;
}

void ge_graph_partition(GeGraph *graph) {
  g_autofree int *positions = g_new0(int, graph->node_ids + 1);
  partition_block(&graph->root, positions, -1);
}

int ge_node_subgraph(const GeNode *node) {
  return node->subgraph;
}
