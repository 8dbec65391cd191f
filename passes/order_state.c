/* Makes the order of the graph's effects explicit, so that no later pass needs to think about it.
 * Afterwards a Variable is read only by variable inputs, nothing reads a writer's output, and any
 * two nodes that touch the same state, one of them writing, have a path between them. Where the
 * user's edges leave the order open, it is that of the nodes in their block. */
#include "edit.h"

static bool is_variable(const GeValue *value) {
  return value && ge_node_op(ge_value_node(value)) == &ge_op_Variable;
}

/* Connects a variable input straight to its Variable. */
static bool resolve(GeNode *node, int port, GError **error) {
  GeValue *given = ge_node_input(node, port), *value = given;
  while (value && !is_variable(value)) {
    const GeNode *link = ge_value_node(value);
    const GeOp *op = ge_node_op(link);
    if (op != &ge_op_Identity && !(ge_op_writes_variables(op) && !ge_value_port(value))) {
      ge_fail(error, GE_ERROR_GRAPH, "input %d must be a variable, but comes from '%s' (%s)", port,
              ge_node_name(link), op->name);
      return ge_node_blame(node, error);
    }
    GeNode *holder = ge_node_within(node, ge_node_parent(link));
    for (int i = 0; op == &ge_op_Identity && holder && i < ge_node_control_input_count(link); i++) {
      ge_node_add_control_input(holder, ge_node_control_input(link, i));
    }
    value = ge_node_input(link, 0);
  }
  ge_node_set_input(node, port, value);
  if (given) ge_node_prune(ge_value_node(given));
  return true;
}

static void read_result(GeNode *writer) {
  GeValue *result = ge_node_output(writer, 0);
  if (!result || !ge_value_uses(result)) return;
  GeNode *read = CONNECT(insert_node_after(writer, &ge_op_ReadVariable), ge_node_input(writer, 0));
  ge_value_replace(result, ge_node_output(read, 0));
}

/* The uses of one piece of state, so far in a block. */
typedef struct History {
  GeNode *writer;
  GPtrArray *readers; /* since then */
  GeValue *contents;  /* of a variable, if they have been read since then */
} History;

static void history_free(gpointer data) {
  g_ptr_array_unref(((History *)data)->readers);
  g_free(data);
}

/* State is keyed by a letter for its kind, then its name. */
static History *history_of(GHashTable *histories, char kind, const char *name) {
  g_autofree char *key = g_strdup_printf("%c%s", kind, name);
  History *history = g_hash_table_lookup(histories, key);
  if (history) return history;
  history = g_new0(History, 1);
  history->readers = g_ptr_array_new();
  g_hash_table_insert(histories, g_steal_pointer(&key), history);
  return history;
}

static History *variable_history(GHashTable *histories, const GeValue *variable) {
  return history_of(histories, 'v', ge_variable_name(ge_value_node(variable)));
}

static void touch(History *history, GeNode *node, bool writes) {
  if (history->writer && history->writer != node) ge_node_add_control_input(node, history->writer);
  if (!writes) {
    g_ptr_array_add(history->readers, node);
    return;
  }
  for (guint i = 0; i < history->readers->len; i++) {
    if (history->readers->pdata[i] != node) {
      ge_node_add_control_input(node, history->readers->pdata[i]);
    }
  }
  g_ptr_array_set_size(history->readers, 0);
  history->writer = node;
  history->contents = NULL;
}

static void insert_reads(GeNode *node, GHashTable *histories) {
  const GeOp *op = ge_node_op(node);
  for (int port = op->variable_inputs; port < ge_node_input_count(node); port++) {
    GeValue *variable = ge_node_input(node, port);
    if (!is_variable(variable)) continue;
    History *history = variable_history(histories, variable);
    if (!history->contents || *ge_node_stream(node)) {
      GeNode *read =
          CONNECT(insert_node(node, ge_value_node(variable), &ge_op_ReadVariable), variable);
      touch(history, read, false);
      ge_node_set_input(node, port, ge_node_output(read, 0));
      if (!*ge_node_stream(node)) history->contents = ge_node_output(read, 0);
    } else {
      ge_node_set_input(node, port, history->contents);
    }
  }
}

/* Lays what `node` touches to the account of `holder`, which is it or holds it. */
static void record(const GeNode *node, GeNode *holder, GHashTable *histories) {
  const GeOp *op = ge_node_op(node);
  for (int port = 0; port < op->variable_inputs; port++) {
    const GeValue *variable = ge_node_input(node, port);
    if (variable) touch(variable_history(histories, variable), holder, ge_op_writes_variables(op));
  }
  if (ge_node_queue(node)) {
    touch(history_of(histories, 'q', ge_node_queue(node)), holder, true);
  } else if (ge_op_steers_streams(op)) {
    touch(history_of(histories, 's', ge_node_stream(node)), holder, true);
  } else if ((op->traits & GE_OP_STATEFUL) && !op->variable_inputs) {
    touch(history_of(histories, '?', ""), holder, true);
  }
  for (int i = 0; control_block(node, i); i++) {
    GE_FOR_EACH_NODE(inner, control_block(node, i)) record(inner, holder, histories);
  }
}

static void order_block(GeBlock *block) {
  g_autoptr(GHashTable) histories =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, history_free);
  GE_FOR_EACH_NODE(node, block) {
    for (int i = 0; control_block(node, i); i++) order_block(control_block(node, i));
    insert_reads(node, histories);
    record(node, node, histories);
  }
}

GePassResult order_state(GeGraph *graph, G_GNUC_UNUSED GePassContext *context, GError **error) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  bool has_state = false;
  for (guint i = 0; i < nodes->len; i++) {
    const GeOp *op = ge_node_op(nodes->pdata[i]);
    has_state |= op == &ge_op_Variable || (op->traits & GE_OP_STATEFUL);
    for (int port = 0; port < op->variable_inputs; port++) {
      if (!resolve(nodes->pdata[i], port, error)) return GE_PASS_FAILED;
    }
  }
  for (guint i = 0; i < nodes->len; i++) {
    if (ge_op_writes_variables(ge_node_op(nodes->pdata[i]))) read_result(nodes->pdata[i]);
  }
  if (has_state) order_block(ge_graph_root(graph));
  return changed_if(has_state);
}
