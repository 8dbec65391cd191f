/* Imports calls, If, While and Assert. Functions are inlined at each use. */
#include "formats/tf.h"

/* A few functions that each call the next twice would otherwise fill the memory. */
enum { MAX_INLINED_NODES = 1 << 20 };

/* NULL if it cannot be inlined; the node is then refused, or the file has an error. */
static const GeTfFunction *find_function(const GeTfImport *import, const char *name,
                                         guint argument_count) {
  GeTfModel *model = import->scope->model;
  const GeTfFunction *function = g_hash_table_lookup(model->source->library, name);
  if (!function || function->parameters->len != argument_count) {
    ge_tf_complain(import, "calls '%s', but no such function takes %u inputs", name,
                   argument_count);
    return NULL;
  }
  int depth = 0;
  for (const GeTfScope *scope = import->scope; scope; scope = scope->caller, depth++) {
    if (scope->function != function) continue;
    ge_tf_refuse(import, "a recursive function");
    return NULL;
  }
  if (depth >= GE_MAX_NESTING) {
    ge_note(model->error, GE_ERROR_LIMIT, "functions nest %d deep", GE_MAX_NESTING);
  } else if ((model->inlined_nodes += (int)(function->nodes->len + argument_count)) >
             MAX_INLINED_NODES) {
    ge_note(model->error, GE_ERROR_LIMIT, "its functions inline to more than %d nodes",
            MAX_INLINED_NODES);
  }
  return *model->error ? NULL : function;
}

static const GeTfFunction *function_in(const GeTfImport *import, const char *attr,
                                       guint argument_count) {
  return find_function(import, ge_tf_function_name(import->source, attr), argument_count);
}

/* A value for each input from `first` on, though their producers may not be imported yet. */
static GPtrArray *read_arguments(const GeTfImport *import, guint first) {
  GPtrArray *arguments = g_ptr_array_new();
  for (guint i = first; i < import->source->inputs->len; i++) {
    GeNode *identity = ge_tf_add_step(import, import->scope->block, &ge_op_Identity);
    ge_tf_read(import, identity, 0, i);
    g_ptr_array_add(arguments, ge_node_output(identity, 0));
  }
  return arguments;
}

/* The value, once `earlier` has run; that may be NULL. */
static GeValue *pass_on(const GeTfImport *import, GeValue *value, GeNode *earlier) {
  GeNode *identity = ge_tf_add_step(import, import->scope->block, &ge_op_Identity);
  ge_node_set_input(identity, 0, value);
  if (earlier) ge_node_add_control_input(identity, earlier);
  return ge_node_output(identity, 0);
}

/* What an inlined function's first nodes wait for, or NULL. Under V1 control flow that takes in the
 * arguments, which puts its constants in their frame and branch. */
static GeNode *add_start(const GeTfImport *import, const GPtrArray *arguments) {
  bool under_v1 = !import->scope->caller && import->scope->model->source->has_v1_control_flow;
  if (!under_v1 && import->source->controls->len == 0) return NULL;
  GeNode *start = ge_tf_add_step(import, import->scope->block, &ge_op_NoOp);
  ge_tf_wait(import, start);
  for (guint i = 0; under_v1 && i < arguments->len; i++) {
    ge_node_add_control_input(start, ge_value_node(arguments->pdata[i]));
  }
  return start;
}

/* Makes the node a NoOp, whose outputs are some values once what it waits for has run. */
static void end_with(GeTfImport *import, const GPtrArray *values) {
  ge_node_set_op(import->node, &ge_op_NoOp);
  bool waits = ge_node_control_input_count(import->node) || import->source->controls->len;
  import->outputs = g_ptr_array_new();
  for (guint i = 0; i < values->len; i++) {
    g_ptr_array_add(import->outputs,
                    pass_on(import, values->pdata[i], waits ? import->node : NULL));
  }
}

void ge_tf_convert_call(GeTfImport *import) {
  const GeTfNode *source = import->source;
  GeTfModel *model = import->scope->model;
  const GeTfFunction *function = g_hash_table_contains(model->source->library, source->op)
                                     ? find_function(import, source->op, source->inputs->len)
                                     : function_in(import, "f", source->inputs->len);
  if (!function) return;
  g_autoptr(GPtrArray) arguments = read_arguments(import, 0);
  g_autoptr(GPtrArray) results = g_ptr_array_new();
  GeTfCall call = {import, import->scope->block, arguments, add_start(import, arguments),
                   import->node};
  if (call.start) ge_node_add_control_input(import->node, call.start);
  ge_tf_inline(model, function, &call, results);
  end_with(import, results);
}

void ge_tf_convert_identity_n(GeTfImport *import) {
  g_autoptr(GPtrArray) values = read_arguments(import, 0);
  for (guint i = 0; i < values->len; i++) {
    ge_node_add_control_input(import->node, ge_value_node(values->pdata[i]));
  }
  end_with(import, values);
}

/* Any number serves TensorFlow as a condition. */
static GeValue *as_condition(const GeTfImport *import, GeBlock *block, GeValue *value,
                             int64_t code) {
  GeDtype dtype;
  if (!ge_tf_dtype(code, &dtype) && dtype == GE_BOOL) return value;
  GeNode *cast = ge_tf_add_step(import, block, &ge_op_Cast);
  ge_node_set_attr(cast, ge_attr_dtype("to", GE_BOOL));
  ge_node_set_input(cast, 0, value);
  return ge_node_output(cast, 0);
}

void ge_tf_convert_if(GeTfImport *import) {
  const char *const *branches = ge_op_If.blocks; /* TensorFlow's attributes have the same names */
  const GeTfFunction *functions[2];
  for (int i = 0; i < 2; i++) {
    functions[i] = function_in(import, branches[i], import->source->inputs->len - 1);
    if (!functions[i]) return;
  }
  g_autoptr(GPtrArray) arguments = read_arguments(import, 0);
  GeValue *condition = g_ptr_array_steal_index(arguments, 0);
  int64_t code = ge_tf_number(import->source, "Tcond", GE_TF_TYPE, 0);
  ge_node_set_op(import->node, &ge_op_If);
  ge_node_set_input(import->node, 0, as_condition(import, import->scope->block, condition, code));
  ge_node_grow_outputs(import->node, (int)functions[0]->results->len);
  for (int i = 0; i < 2; i++) {
    GeBlock *block = ge_node_block(import->node, branches[i]);
    GeTfCall call = {import, block, arguments,
                     .end = ge_tf_add_step(import, block, &ge_op_NetOutput)};
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    ge_tf_inline(import->scope->model, functions[i], &call, results);
    for (guint k = 0; k < results->len; k++) ge_node_set_input(call.end, (int)k, results->pdata[k]);
  }
}

/* Whether a loop's body hands a parameter back as it came. That is how TensorFlow passes in outer
 * values, which our blocks simply read; and a resource handle cannot change. */
static bool is_invariant(const GeTfFunction *body, guint index) {
  if (ge_tf_is_resource(g_array_index(body->result_types, int64_t, index))) return true;
  const char *tensor = body->results->pdata[index];
  for (guint steps = 0; steps <= body->nodes->len; steps++) {
    if (g_str_equal(tensor, body->parameters->pdata[index])) return true;
    g_auto(GeTfTensorName) name = ge_tf_tensor_name(tensor);
    const GeTfNode *node = g_hash_table_lookup(body->nodes_by_name, name.node);
    if (!node || !g_str_equal(node->op, "Identity") || node->inputs->len != 1) return false;
    tensor = node->inputs->pdata[0];
  }
  return false;
}

static GeValue *inline_condition(const GeTfFunction *condition, const GeTfCall *call) {
  g_autoptr(GPtrArray) results = g_ptr_array_new();
  ge_tf_inline(call->caller->scope->model, condition, call, results);
  if (results->len == 0) return NULL;
  return as_condition(call->caller, call->block, results->pdata[0],
                      g_array_index(condition->result_types, int64_t, 0));
}

/* Where one of TensorFlow's loop variables lies among the carried values, or -1. */
static int carried_place(const GeTfImport *import, guint variable) {
  const GeValue *output = import->outputs->pdata[variable];
  return ge_value_node(output) == import->node ? ge_value_port(output) : -1;
}

/* The body, and then the condition of the next trip. `values` starts as the loop's inputs. */
static void fill_loop(const GeTfImport *import, const GeTfFunction *condition,
                      const GeTfFunction *body, GPtrArray *values) {
  GeBlock *block = ge_node_block(import->node, "body");
  ge_tf_add_step(import, block, &ge_op_Data); /* the trip */
  for (guint i = 0; i < values->len; i++) {
    if (carried_place(import, i) < 0) continue;
    values->pdata[i] = ge_node_output(ge_tf_add_step(import, block, &ge_op_Data), 0);
  }
  GeNode *outputs = ge_tf_add_step(import, block, &ge_op_NetOutput);
  GeNode *between = ge_tf_add_step(import, block, &ge_op_NoOp);
  g_autoptr(GPtrArray) results = g_ptr_array_new();
  GeTfCall trip = {import, block, values, .end = between};
  ge_tf_inline(import->scope->model, body, &trip, results);
  for (guint i = 0; i < results->len; i++) {
    if (carried_place(import, i) < 0) continue;
    values->pdata[i] = results->pdata[i];
    ge_node_set_input(outputs, 1 + carried_place(import, i), results->pdata[i]);
  }
  GeTfCall test = {import, block, values, .end = outputs, .after_effects = between};
  ge_node_set_input(outputs, 0, inline_condition(condition, &test));
  ge_node_add_control_input(outputs, between);
}

void ge_tf_convert_while(GeTfImport *import) {
  guint count = import->source->inputs->len;
  const GeTfFunction *condition = function_in(import, "cond", count);
  const GeTfFunction *body = condition ? function_in(import, "body", count) : NULL;
  if (!body) return;
  if (condition->results->len != 1 || body->results->len != count) {
    ge_tf_complain(import, "has functions that give the wrong number of results");
    return;
  }
  GeNode *loop = import->node;
  g_autoptr(GPtrArray) initial = read_arguments(import, 0);
  GeTfCall first_test = {import, import->scope->block, initial, add_start(import, initial), loop};
  ge_node_set_op(loop, &ge_op_While);
  ge_node_set_input(loop, GE_WHILE_GO, inline_condition(condition, &first_test));

  import->outputs = g_ptr_array_new();
  for (guint i = 0; i < count; i++) {
    if (is_invariant(body, i)) {
      g_ptr_array_add(import->outputs, pass_on(import, initial->pdata[i], loop));
      continue;
    }
    int place = ge_node_output_count(loop);
    ge_node_set_input(loop, GE_WHILE_CARRIED + place, initial->pdata[i]);
    ge_node_grow_outputs(loop, place + 1);
    g_ptr_array_add(import->outputs, ge_node_output(loop, place));
  }
  fill_loop(import, condition, body, initial);
}

/* The constant strings among the data that it would print. */
static char *assertion_message(const GeTfImport *import) {
  GString *message = g_string_new("assertion failed");
  const char *separator = ": ";
  for (guint i = 1; i < import->source->inputs->len; i++) {
    g_auto(GeTfTensorName) name = ge_tf_tensor_name(import->source->inputs->pdata[i]);
    const GeTfNode *data = g_hash_table_lookup(import->scope->function->nodes_by_name, name.node);
    GeProto value;
    if (!data || !ge_tf_find_attr(data, "value", GE_TF_TENSOR, &value)) continue;
    const char *text = ge_tf_first_string(ge_proto_enter(&value));
    if (!*text) continue;
    g_string_append_printf(message, "%s%s", separator, text);
    separator = " ";
  }
  return g_string_free(message, false);
}

void ge_tf_convert_assert(GeTfImport *import) {
  ge_node_set_op(import->node, &ge_op_If);
  ge_tf_read(import, import->node, 0, 0);
  g_autofree char *message = assertion_message(import);
  GeNode *fail = ge_tf_add_step(import, ge_node_block(import->node, "else_branch"), &ge_op_Fail);
  ge_node_set_attr(fail, ge_attr_string("message", message));
}
