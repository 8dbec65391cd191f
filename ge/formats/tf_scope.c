/* Imports the nodes of one graph or function, and joins readers to producers by name. */
#include "formats/tf.h"

typedef struct Read {
  GeNode *node;
  int port;
  const char *tensor;
} Read;

GeNode *ge_tf_add_step(const GeTfImport *import, GeBlock *block, const GeOp *op) {
  g_autofree char *name = g_strconcat(ge_node_name(import->node), "/", op->name, NULL);
  return ge_block_add_node_like(block, name, op);
}

void ge_tf_complain(const GeTfImport *import, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  ge_note(import->scope->model->error, GE_ERROR_FORMAT, "node '%s' (%s) %s",
          ge_node_name(import->node), import->source->op, cause);
}

void ge_tf_read(const GeTfImport *import, GeNode *node, int port, guint input) {
  if (input >= import->source->inputs->len) {
    ge_tf_complain(import, "has no input %u", input);
    return;
  }
  Read read = {node, port, import->source->inputs->pdata[input]};
  g_array_append_val(import->scope->reads, read);
}

void ge_tf_read_all(const GeTfImport *import) {
  for (guint i = 0; i < import->source->inputs->len; i++) {
    ge_tf_read(import, import->node, (int)i, i);
  }
}

void ge_tf_wait(const GeTfImport *import, GeNode *node) {
  const GeTfScope *scope = import->scope;
  for (guint i = 0; i < import->source->controls->len; i++) {
    const char *name = import->source->controls->pdata[i];
    const GeTfImport *earlier = g_hash_table_lookup(scope->imports, name);
    if (earlier) {
      ge_node_add_control_input(node, earlier->node);
    } else if (!g_hash_table_contains(scope->arguments, name)) {
      ge_tf_complain(import, "waits for '%s', which nothing defines", name);
    }
  }
}

void ge_tf_refuse(const GeTfImport *import, const char *detail) {
  const char *op = import->source->op;
  g_autofree char *what = detail ? g_strdup_printf("%s (%s)", op, detail) : g_strdup(op);
  ge_node_set_op(import->node, &ge_op_Unsupported);
  ge_node_set_attr(import->node, ge_attr_string("what", what));
  ge_tf_read_all(import);
  /* If it ends the graph, it is an output that cannot be had; an unread string is no loss. */
  if (import->source->inputs->len) ge_node_grow_outputs(import->node, 1);
}

/* The port at which a named output, or list of outputs, starts. Ours have TensorFlow's names
 * wherever an op has several, less the "output_" of Switch's. */
static int first_port(const GeTfImport *import, const char *output) {
  const GeTfFunction *called =
      g_hash_table_lookup(import->scope->model->source->library, import->source->op);
  guint port = 0;
  if (called) g_ptr_array_find_with_equal_func(called->result_names, output, g_str_equal, &port);
  if (g_str_has_prefix(output, "output_")) output += strlen("output_");
  const char *const *names = ge_node_op(import->node)->outputs;
  for (int i = 0; names && names[i]; i++) {
    if (g_str_equal(names[i], output)) return i;
  }
  return (int)port;
}

static GeValue *output_of(const GeTfImport *import, int port) {
  if (import->outputs) {
    return port < (int)import->outputs->len ? import->outputs->pdata[port] : NULL;
  }
  if (ge_node_op(import->node) == &ge_op_Unsupported) ge_node_grow_outputs(import->node, port + 1);
  return ge_node_output(import->node, port);
}

static GeValue *find_tensor(const GeTfScope *scope, const char *tensor, const GeNode *reader) {
  GeValue *value = g_hash_table_lookup(scope->arguments, tensor);
  g_auto(GeTfTensorName) name = ge_tf_tensor_name(tensor);
  const GeTfImport *producer = g_hash_table_lookup(scope->imports, name.node);
  if (!value && producer) {
    value = output_of(producer, first_port(producer, name.output) + name.index);
  }
  if (!value && name.index == 0) value = g_hash_table_lookup(scope->arguments, name.node);
  if (!value) {
    ge_note(scope->model->error, GE_ERROR_FORMAT, "node '%s' reads '%s', which nothing defines",
            ge_node_name(reader), tensor);
  }
  return value;
}

/* Where a node's outputs lie elsewhere, they still answer to "node:port". */
static void name_outputs(const GeTfImport *import) {
  for (guint port = 0; import->outputs && port < import->outputs->len; port++) {
    g_autofree char *name = g_strdup_printf("%s:%u", ge_node_name(import->node), port);
    ge_value_add_name(import->outputs->pdata[port], name);
    if (port == 0) ge_value_add_name(import->outputs->pdata[0], ge_node_name(import->node));
  }
}

static void free_import(void *data) {
  GeTfImport *import = data;
  if (import->outputs) g_ptr_array_unref(import->outputs);
  g_free(import);
}

/* All of them come before any is converted, so that no step takes the name of one. */
static void add_named_nodes(GeTfScope *scope, const GeTfImport *caller) {
  for (guint i = 0; i < scope->function->nodes->len; i++) {
    const GeTfNode *source = scope->function->nodes->pdata[i];
    g_autofree char *name = caller
                                ? g_strconcat(ge_node_name(caller->node), "/", source->name, NULL)
                                : g_strdup(source->name);
    GeTfImport *import = g_new(GeTfImport, 1);
    *import = (GeTfImport){scope, source, ge_block_add_node_like(scope->block, name, NULL)};
    g_hash_table_insert(scope->imports, (char *)source->name, import);
  }
}

static void convert_nodes(GeTfScope *scope) {
  GError **error = scope->model->error;
  for (guint i = 0; i < scope->function->nodes->len && !*error; i++) {
    const GeTfNode *source = scope->function->nodes->pdata[i];
    GeTfImport *import = g_hash_table_lookup(scope->imports, source->name);
    ge_tf_convert(import);
    if (*error) return;
    if (ge_node_op(import->node) != &ge_op_Data) ge_tf_wait(import, import->node);
    name_outputs(import);
  }
  for (guint i = 0; i < scope->reads->len && !*error; i++) {
    const Read *read = &g_array_index(scope->reads, Read, i);
    ge_node_set_input(read->node, read->port, find_tensor(scope, read->tensor, read->node));
  }
}

/* Whether an edge from another node of the function, which is `first` or newer, leads to it. */
static bool follows_another(const GeNode *node, const GeNode *first) {
  for (int port = 0; port < ge_node_input_count(node); port++) {
    const GeValue *input = ge_node_input(node, port);
    if (input && ge_node_id(ge_value_node(input)) >= ge_node_id(first)) return true;
  }
  return ge_node_control_input_count(node) > 0;
}

/* Puts the function's nodes, from `first` to the end of the block, between those of the call. */
static void order_within_call(const GeTfScope *scope, GeNode *first, const GeTfCall *call) {
  for (GeNode *node = first; node; node = ge_node_next(node)) {
    if (call->start && !follows_another(node, first)) ge_node_add_control_input(node, call->start);
    if (!ge_node_has_effects(node)) continue;
    if (call->after_effects) ge_node_add_control_input(node, call->after_effects);
    ge_node_add_control_input(call->end, node);
  }
  for (guint i = 0; i < scope->function->effects->len; i++) {
    const char *name = scope->function->effects->pdata[i];
    const GeTfImport *effect = g_hash_table_lookup(scope->imports, name);
    if (effect) ge_node_add_control_input(call->end, effect->node);
  }
}

void ge_tf_inline(GeTfModel *model, const GeTfFunction *function, const GeTfCall *call,
                  GPtrArray *results) {
  g_autoptr(GHashTable) imports = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_import);
  g_autoptr(GHashTable) arguments = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GArray) reads = g_array_new(false, false, sizeof(Read));
  const GeTfImport *caller = call->caller;
  GeTfScope scope = {model,     function, caller ? caller->scope : NULL, call->block, imports,
                     arguments, reads};
  for (guint i = 0; i < function->parameters->len; i++) {
    g_hash_table_insert(arguments, function->parameters->pdata[i], call->arguments->pdata[i]);
  }

  GeNode *before = ge_block_last(call->block);
  add_named_nodes(&scope, caller);
  convert_nodes(&scope);
  if (*model->error || !caller) return;
  order_within_call(&scope, before ? ge_node_next(before) : ge_block_first(call->block), call);
  for (guint i = 0; i < function->results->len; i++) {
    g_ptr_array_add(results, find_tensor(&scope, function->results->pdata[i], caller->node));
  }
}
