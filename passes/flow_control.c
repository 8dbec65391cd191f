/* Makes one run do many steps. Once the outputs are ready, a switch compares the counter with the
 * limit. If it is less, the counter grows and the step's streams start again; otherwise the counter
 * is reset and the run ends. The counter starts at 1, so a limit of N gives N steps.
 *
 * Each input gets a loop of its own: as soon as a step has taken its batch, and if another step is
 * to come, the stream that fetches batches starts again. */
#include "edit.h"

enum { COUNTER, LIMIT, INCREMENT, RESET, VARIABLES };
static const char *const variable_names[VARIABLES] = {
    GE_VARIABLE_LOOP_COUNTER, GE_VARIABLE_LOOP_LIMIT, GE_VARIABLE_LOOP_INCREMENT,
    GE_VARIABLE_LOOP_RESET};

typedef struct Loop {
  GeBlock *root;
  GeType type;
  GeValue *variables[VARIABLES];
  GPtrArray *added;
} Loop;

static bool check_variables(Loop *loop, const GePassContext *context, GError **error) {
  for (int i = 0; i < VARIABLES; i++) {
    GeType type;
    if (!ge_pass_variable_type(context, variable_names[i], &type)) {
      return ge_fail(error, GE_ERROR_NOT_FOUND, "the session has no variable '%s' for the loop",
                     variable_names[i]);
    }
    if (i == COUNTER) loop->type = type;
    GeDtypeClass class = ge_dtype_class(type.dtype);
    if (!ge_type_equal(&type, &loop->type) || ge_type_count(&type) != 1 ||
        (class != GE_SIGNED && class != GE_UNSIGNED)) {
      return ge_fail(error, GE_ERROR_TYPE,
                     "variable '%s' must be one integer, of the counter's type", variable_names[i]);
    }
    GeNode *node = ge_graph_find_node(ge_block_graph(loop->root), variable_names[i]);
    if (!node) continue;
    if (ge_node_op(node) != &ge_op_Variable || ge_node_parent(node) != loop->root ||
        !g_str_equal(ge_variable_name(node), variable_names[i])) {
      ge_fail(error, GE_ERROR_GRAPH,
              "has the name of the loop's variable, but is not that variable");
      return ge_node_blame(node, error);
    }
    loop->variables[i] = ge_node_output(node, 0);
  }
  return true;
}

static bool find_takers(const Loop *loop, GPtrArray *takers, GError **error) {
  GE_FOR_EACH_NODE(node, loop->root) {
    const GeAttr *marked = ge_node_info(node, GE_INFO_INPUT_LOOP);
    if (!marked || !marked->i) continue;
    if (!ge_node_input(node, 0)) {
      ge_fail(error, GE_ERROR_GRAPH, "is marked as an input loop, but has no input 0");
      return ge_node_blame(node, error);
    }
    g_ptr_array_add(takers, node);
  }
  return true;
}

static GeNode *add(Loop *loop, const GeNode *namesake, const GeOp *op, GeNode *after,
                   const char *stream) {
  g_autofree char *name = g_strconcat(ge_node_name(namesake), "/", op->name, NULL);
  GeNode *node = ge_block_add_node_like(loop->root, name, op);
  ge_node_add_control_input(node, after);
  ge_node_set_stream(node, stream ? stream : ge_node_name(node));
  g_ptr_array_add(loop->added, node);
  return node;
}

static GeNode *add_switch(Loop *loop, const GeNode *namesake, GeNode *after) {
  GeNode *node = add(loop, namesake, &ge_op_StreamSwitch, after, NULL);
  ge_node_set_attr(node, ge_attr_string("condition", "less"));
  return CONNECT(node, loop->variables[COUNTER], loop->variables[LIMIT]);
}

/* The last node of the stream that `test` starts. */
static GeNode *add_restart(Loop *loop, GeNode *test, GeNode *after, const char *stream) {
  GeNode *node = add(loop, test, &ge_op_StreamActive, after, stream);
  ge_node_set_attr(node, ge_attr_bool("loop", true));
  ge_node_set_attr(test, ge_attr_string("activates", ge_node_stream(node)));
  return node;
}

static void add_variables(Loop *loop) {
  for (int i = 0; i < VARIABLES; i++) {
    GeNode *node = loop->variables[i]
                       ? ge_value_node(loop->variables[i])
                       : ge_block_add_node(loop->root, variable_names[i], &ge_op_Variable);
    ge_node_set_attr(node, ge_attr_dtype("dtype", loop->type.dtype));
    ge_node_set_attr(node, ge_attr_sizes("shape", loop->type.dims, loop->type.rank));
    loop->variables[i] = ge_node_output(node, 0);
    g_ptr_array_add(loop->added, node);
  }
}

GePassResult add_flow_control(GeGraph *graph, GePassContext *context, GError **error) {
  if (!loops_over_steps(context)) return GE_PASS_UNCHANGED;
  g_autoptr(GPtrArray) added = g_ptr_array_new();
  g_autoptr(GPtrArray) takers = g_ptr_array_new();
  Loop loop = {ge_graph_root(graph), .added = added};
  if (!check_variables(&loop, context, error) || !find_takers(&loop, takers, error)) {
    return GE_PASS_FAILED;
  }

  GeNode *net = ge_graph_ensure_outputs(graph);
  add_variables(&loop);
  GeNode *test = add_switch(&loop, net, net);
  GeNode *reset = add(&loop, test, &ge_op_Assign, test, ge_node_stream(test));
  GeNode *count = add(&loop, test, &ge_op_AssignAdd, test, NULL);
  CONNECT(reset, loop.variables[COUNTER], loop.variables[RESET]);
  CONNECT(count, loop.variables[COUNTER], loop.variables[INCREMENT]);
  add_restart(&loop, test, count, ge_node_stream(count));

  for (guint i = 0; i < takers->len; i++) {
    GeNode *taker = takers->pdata[i], *fetcher = ge_value_node(ge_node_input(taker, 0));
    if (!*ge_node_stream(fetcher)) ge_node_set_stream(fetcher, ge_node_name(fetcher));
    GeNode *more = add_switch(&loop, fetcher, taker), *again = add_restart(&loop, more, more, NULL);
    ge_node_add_control_input(more, fetcher);
    ge_node_set_attr(again,
                     ge_attr_strings("activates", (const char *[]){ge_node_stream(fetcher)}, 1));
    /* The counter moves, either way, only once the input's switch has read it. */
    ge_node_add_control_input(count, again);
    ge_node_add_control_input(reset, more);
  }
  for (guint i = 0; i < added->len; i++) {
    if (!ge_node_infer(added->pdata[i], error)) return GE_PASS_FAILED;
  }
  return GE_PASS_CHANGED;
}
