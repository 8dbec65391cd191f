/* Times a session's compilation of large graphs, per node. It should stay flat as they grow.
 *
 *   compile_time [MOST_NODES] [--passes]
 */
#include <ge/ge.h>
#include <stdio.h>
#include <stdlib.h>

static GeValue *add(GeGraph *graph, const GeOp *op, GeValue *a, GeValue *b) {
  char name[16];
  g_snprintf(name, sizeof name, "n%d", ge_graph_node_count(graph));
  GeNode *node = ge_block_add_node(ge_graph_root(graph), name, op);
  if (a) ge_node_set_input(node, 0, a);
  if (b) ge_node_set_input(node, 1, b);
  return ge_node_output(node, 0);
}

static void chain(GeGraph *graph, GeValue *x, int nodes) {
  const GeOp *ops[] = {&ge_op_Add, &ge_op_Mul, &ge_op_Sub};
  GeValue *y = x;
  for (int i = 0; i < nodes; i++) y = add(graph, ops[i % 3], y, x);
}

/* Every node reads the one input, and one node reads them all. */
static void fan(GeGraph *graph, GeValue *x, int nodes) {
  GeNode *join = ge_block_add_node(ge_graph_root(graph), "join", &ge_op_Concat);
  ge_node_set_attr(join, ge_attr_int("axis", 0));
  for (int i = 0; i < nodes; i++) {
    GeValue *y = add(graph, &ge_op_LeakyRelu, x, NULL);
    ge_node_set_attr(ge_value_node(y), ge_attr_float("alpha", i));
    ge_node_set_input(join, i, y);
  }
}

/* The cpu engine has no ReduceProd, so each node is a subgraph. */
static void alternating(GeGraph *graph, GeValue *x, int nodes) {
  for (int i = 0; i < nodes; i++) {
    x = add(graph, i % 2 ? &ge_op_ReduceProd : &ge_op_Abs, x, NULL);
  }
}

static void print_pass(G_GNUC_UNUSED void *data, const GePass *pass,
                       G_GNUC_UNUSED const GeGraph *graph, G_GNUC_UNUSED GePassResult result,
                       int64_t microseconds) {
  printf("  %-16s %9.1f ms\n", pass->name, (double)microseconds / 1000);
}

static bool time_graph(GeEnv *env, const char *name, void (*fill)(GeGraph *, GeValue *, int),
                       int nodes, GError **error) {
  g_autoptr(GeGraph) graph = ge_graph_new(name);
  GeValue *x = add(graph, &ge_op_Data, NULL, NULL);
  ge_node_set_attr(ge_value_node(x), ge_attr_sizes("shape", (GeSize[]){16}, 1));
  fill(graph, x, nodes);
  g_autoptr(GeSession) session = ge_session_new(env, NULL, error);
  int64_t start = g_get_monotonic_time();
  if (!session || !ge_session_add_graph(session, 1, graph, NULL, error) ||
      !ge_session_build_graph(session, 1, NULL, 0, error)) {
    return false;
  }
  printf("%-12s %8d nodes %7.2f us a node\n", name, nodes,
         (double)(g_get_monotonic_time() - start) / nodes);
  return true;
}

int main(int argc, char **argv) {
  static const GeObserver printer = {.after_pass = print_pass};
  g_autoptr(GeEnv) env = ge_env_new_default();
  g_autoptr(GError) error = NULL;
  if (argc > 2) ge_env_add_observer(env, &printer);
  long most = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000;
  for (int nodes = 10000; nodes <= MIN(most, 10000000); nodes *= 10) {
    if (!time_graph(env, "chain", chain, nodes, &error) ||
        !time_graph(env, "fan", fan, nodes, &error) ||
        !time_graph(env, "alternating", alternating, nodes, &error)) {
      fprintf(stderr, "%s\n", error->message);
      return 1;
    }
  }
  return 0;
}
