/* Joins the readers of each ONNX tensor to its producer, by name. */
#include "formats/onnx.h"

typedef struct Tensor {
  GeValue *value; /* NULL if we do not compute it */
  const char *what, *owner;
} Tensor;

typedef struct Read {
  GeNode *node;
  int port;
  const char *name;
  const char *unless_false; /* if set, what to report; the port is then not connected */
} Read;

GeOnnxScope ge_onnx_scope_open(GeOnnxModel *model, const GeOnnxScope *outer, GeBlock *block) {
  return (GeOnnxScope){.model = model,
                       .outer = outer,
                       .depth = outer ? outer->depth + 1 : 0,
                       .block = block,
                       .tensors = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                       .reads = g_array_new(false, false, sizeof(Read)),
                       .subgraphs = g_array_new(false, false, sizeof(GeOnnxSubgraph))};
}

void ge_onnx_scope_close(GeOnnxScope *scope) {
  g_hash_table_unref(scope->tensors);
  g_array_unref(scope->reads);
  g_array_unref(scope->subgraphs);
}

static bool add_tensor(GeOnnxScope *scope, const char *name, Tensor tensor) {
  if (!*name) return false;
  bool is_new =
      g_hash_table_insert(scope->tensors, (char *)name, g_memdup2(&tensor, sizeof tensor));
  if (!is_new) ge_note(scope->model->error, GE_ERROR_FORMAT, "tensor '%s' is defined twice", name);
  return is_new;
}

void ge_onnx_define(GeOnnxScope *scope, const char *name, GeValue *value) {
  /* A value's name is unique in the whole graph, and those of subgraphs may repeat. */
  if (add_tensor(scope, name, (Tensor){.value = value}) && !scope->outer) {
    ge_value_add_name(value, name);
  }
}

void ge_onnx_define_absent(GeOnnxScope *scope, const char *name, const char *what,
                           const char *owner) {
  what = g_string_chunk_insert_const(scope->model->file->proto.texts, what);
  add_tensor(scope, name, (Tensor){.what = what, .owner = owner});
}

void ge_onnx_read(GeOnnxScope *scope, GeNode *node, int port, const char *name) {
  Read read = {.node = node, .port = port, .name = name};
  if (*name) g_array_append_val(scope->reads, read);
}

void ge_onnx_expect_false(GeOnnxScope *scope, GeNode *node, const char *name, const char *what) {
  Read read = {.node = node, .name = name, .unless_false = what};
  if (*name) g_array_append_val(scope->reads, read);
}

GeValue *ge_onnx_own_value(const GeOnnxScope *scope, const char *name) {
  const Tensor *tensor = g_hash_table_lookup(scope->tensors, name);
  return tensor ? tensor->value : NULL;
}

static bool is_false(const GeValue *value) {
  double number;
  return ge_value_scalar(value, &number) && number == 0;
}

static Tensor *find_tensor(const GeOnnxScope *scope, const char *name) {
  Tensor *tensor = NULL;
  for (; scope && !tensor; scope = scope->outer) tensor = g_hash_table_lookup(scope->tensors, name);
  return tensor;
}

static void link_read(GeOnnxScope *scope, const Read *read) {
  GeUnsupported *unsupported = scope->model->unsupported;
  Tensor *tensor = find_tensor(scope, read->name);
  if (!tensor) {
    /* An unsupported node defines nothing, and is the cause to report. */
    if (!ge_unsupported_is_empty(unsupported)) return;
    ge_note(scope->model->error, GE_ERROR_FORMAT, "node '%s' reads '%s', which nothing defines",
            ge_node_name(read->node), read->name);
  } else if (!tensor->value) {
    if (tensor->what) ge_unsupported_add(unsupported, tensor->what, tensor->owner);
    tensor->what = NULL; /* once, however many read it */
  } else if (!read->unless_false) {
    ge_node_set_input(read->node, read->port, tensor->value);
  } else if (!is_false(tensor->value)) {
    ge_unsupported_add(unsupported, read->unless_false, ge_node_name(read->node));
  }
}

void ge_onnx_scope_link(GeOnnxScope *scope) {
  for (guint i = 0; i < scope->reads->len && !*scope->model->error; i++) {
    link_read(scope, &g_array_index(scope->reads, Read, i));
  }
}
