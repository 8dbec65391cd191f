/* Gives each value that crosses the border of an If or While a Buffer outside it, and moves into
 * that. Afterwards a block has no parameters or results, and a While's inputs are its trips, the
 * Buffer of its condition and the Buffer of its counter. Layout has already copied any result that
 * one move would change before another reads it, so the moves can run in turn. */
#include "edit.h"

/* The node binds those sizes of `type` that `other` does not share. */
static void own_symbols(GeNode *node, const GeType *type, const GeType *other) {
  GeSize symbols[GE_MAX_RANK];
  int count = 0;
  for (int axis = 0; axis < type->rank; axis++) {
    if (type->dims[axis] != other->dims[axis]) symbols[count++] = type->dims[axis];
  }
  if (count) ge_node_set_attr(node, ge_attr_sizes("symbols", symbols, count));
}

static GeValue *add_buffer(GeNode *owner, const GeType *type, const GeEngine *space,
                           const GeType *outer) {
  GeNode *node = insert_node(owner, owner, &ge_op_Buffer);
  GeValue *buffer = ge_node_output(node, 0);
  ge_value_set_type(buffer, type);
  GeStorage storage = ge_storage_dense(buffer, NULL);
  storage.space = space;
  ge_value_set_storage(buffer, &storage);
  own_symbols(node, type, outer);
  return buffer;
}

static void replace_with(GeValue *value, GeValue *replacement) {
  g_autoptr(GPtrArray) aliases = aliases_of(value);
  move_aliases(aliases, ge_value_storage(replacement)->base);
  ge_value_replace(value, replacement);
  ge_value_set_storage(value, &(GeStorage){0});
}

/* Has the readers of an output read the Buffer. The sizes that the Buffer owns are the output's. */
static void hand_out(GeNode *owner, int port, GeValue *buffer) {
  GeValue *output = ge_node_output(owner, port);
  GeNode *node = CONNECT(insert_node_after(owner, &ge_op_ReadShape), buffer);
  ge_node_add_control_input(node, owner);
  const GeType *type = ge_value_type(output);
  own_symbols(node, type, ge_value_type(buffer));
  GeStorage storage = *ge_value_storage(output);
  storage.base = buffer;
  ge_value_set_type(ge_node_output(node, 0), type);
  ge_value_set_storage(ge_node_output(node, 0), &storage);
  replace_with(output, ge_node_output(node, 0));
}

static void add_move(GeNode *before, const GeOp *op, GeValue *buffer, GeValue *value,
                     GeValue *row) {
  if (value == buffer) return;
  GeNode *move = CONNECT(insert_node(before, ge_value_node(buffer), op), buffer, value, row);
  if (ge_node_op(before) != &ge_op_NetOutput) return;
  /* The block's side streams end first, and its moves keep their order. */
  while (ge_node_control_input_count(before)) {
    GeNode *earlier = ge_node_control_input(before, ge_node_control_input_count(before) - 1);
    ge_node_remove_control_input(before, earlier);
    ge_node_add_control_input(move, earlier);
  }
  ge_node_add_control_input(before, move);
}

static void drop_inputs(GeNode *node, int first) {
  while (ge_node_input_count(node) > first) {
    ge_node_remove_input(node, ge_node_input_count(node) - 1);
  }
}

/* The Buffer for an output whose late symbols the node itself binds: those that `inner` lacks. */
static GeValue *add_output_buffer(GeNode *node, int port, const GeType *const *inner, int count) {
  const GeValue *output = ge_node_output(node, port);
  GeType type = *ge_value_type(output);
  for (int axis = 0; axis < type.rank; axis++) {
    bool shared = true;
    for (int i = 0; i < count; i++) shared &= inner[i] && inner[i]->dims[axis] == type.dims[axis];
    if (!shared && ge_size_is_late(ge_node_sizes(node), type.dims[axis])) {
      type.dims[axis] = ge_size_late_symbol(ge_node_sizes(node), NULL);
    }
  }
  return add_buffer(node, &type, ge_value_storage(output)->space, ge_value_type(output));
}

static void convert_if(GeNode *node) {
  GeNode *results[] = {ge_block_net_output(control_block(node, 0)),
                       ge_block_net_output(control_block(node, 1))};
  for (int port = 0; port < ge_node_output_count(node); port++) {
    const GeType *types[2];
    for (int i = 0; i < 2; i++) types[i] = results[i] ? ge_node_input_type(results[i], port) : NULL;
    GeValue *buffer = add_output_buffer(node, port, types, 2);
    for (int i = 0; i < 2; i++) {
      if (results[i]) {
        add_move(results[i], &ge_op_Carry, buffer, ge_node_input(results[i], port), NULL);
      }
    }
    hand_out(node, port, buffer);
  }
  for (int i = 0; i < 2; i++) {
    if (results[i]) drop_inputs(results[i], 0);
  }
}

static GeValue *replace_parameter(GeNode *loop, GeNode *parameter, const GeType *first) {
  GeValue *value = ge_node_output(parameter, 0);
  GeValue *buffer = add_buffer(loop, ge_value_type(value), ge_value_storage(value)->space, first);
  replace_with(value, buffer);
  ge_node_remove(parameter);
  ge_node_rename(ge_value_node(buffer), ge_node_name(parameter));
  return buffer;
}

/* Leaves the loop reading a Buffer for its condition, or its first condition if that cannot change.
 */
static void carry_condition(GeNode *loop, GeNode *results) {
  GeValue *first = ge_node_input(loop, GE_WHILE_GO), *next = ge_node_input(results, 0);
  if (first && ge_value_is_true(first)) ge_node_set_input(loop, GE_WHILE_GO, first = NULL);
  if (ge_value_is_true(next)) return;
  GeType flag = {GE_BOOL};
  GeValue *buffer = add_buffer(loop, &flag, NULL, &flag);
  if (first) {
    add_move(loop, &ge_op_Carry, buffer, first, NULL);
  } else {
    ge_node_set_attr(CONNECT(insert_node(loop, loop, &ge_op_Count), buffer), ge_attr_int("set", 1));
  }
  add_move(results, &ge_op_Carry, buffer, next, NULL);
  ge_node_set_input(loop, GE_WHILE_GO, buffer);
}

static void convert_while(GeNode *loop) {
  GeNode *results = ge_block_net_output(control_block(loop, 0));
  g_autoptr(GPtrArray) parameters = ge_block_parameters(control_block(loop, 0));
  int carried = (int)parameters->len - 1;
  GeValue *counter = replace_parameter(loop, parameters->pdata[0], &(GeType){GE_INT64});
  g_autofree GeValue **buffers = g_new0(GeValue *, ge_node_output_count(loop) + 1);
  for (int i = 0; i < carried; i++) {
    GeValue *first = ge_node_input(loop, GE_WHILE_CARRIED + i);
    buffers[i] = replace_parameter(loop, parameters->pdata[1 + i], ge_value_type(first));
    add_move(loop, &ge_op_Carry, buffers[i], first, NULL);
  }
  for (int i = carried; i < ge_node_output_count(loop); i++) {
    buffers[i] = add_output_buffer(loop, i, (const GeType *[]){NULL}, 1);
    add_move(results, &ge_op_Append, buffers[i], ge_node_input(results, 1 + i), counter);
  }
  carry_condition(loop, results);
  for (int i = 0; i < carried; i++) {
    add_move(results, &ge_op_Carry, buffers[i], ge_node_input(results, 1 + i), NULL);
  }
  for (int i = 0; i < ge_node_output_count(loop); i++) hand_out(loop, i, buffers[i]);
  drop_inputs(results, 0);
  drop_inputs(loop, GE_WHILE_CARRIED);
  if (!ge_value_uses(counter) && !ge_node_input(loop, GE_WHILE_TRIPS)) {
    ge_node_remove(ge_value_node(counter));
    return;
  }
  ge_node_set_attr(CONNECT(insert_node(loop, loop, &ge_op_Count), counter), ge_attr_int("set", 0));
  add_move(results, &ge_op_Count, counter, NULL, NULL);
  ge_node_set_input(loop, GE_WHILE_CARRIED, counter);
}

GePassResult make_moves_explicit(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                                 G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  bool changed = false;
  for (guint i = 0; i < nodes->len; i++) {
    const GeOp *op = ge_node_op(nodes->pdata[i]);
    if (op == &ge_op_If) convert_if(nodes->pdata[i]);
    if (op == &ge_op_While) convert_while(nodes->pdata[i]);
    changed |= op == &ge_op_If || op == &ge_op_While;
  }
  return changed_if(changed);
}
