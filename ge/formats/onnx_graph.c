/* Imports a GraphProto: its inputs, initializers, nodes, outputs and subgraphs. */
#include "formats/onnx.h"

enum {
  GRAPH_NODE = 1,
  GRAPH_NAME = 2,
  GRAPH_INITIALIZER = 5,
  GRAPH_INPUT = 11,
  GRAPH_OUTPUT = 12,
  GRAPH_VALUE_INFO = 13,
  GRAPH_SPARSE_INITIALIZER = 15,
};
enum { SPARSE_VALUES = 1 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2 };
enum { TYPE_TENSOR = 1, TYPE_SEQUENCE = 4, TYPE_MAP = 5, TYPE_SPARSE = 8, TYPE_OPTIONAL = 9 };
enum { TENSOR_TYPE_ELEMENT = 1, TENSOR_TYPE_SHAPE = 2 };
enum { SHAPE_DIM = 1 };
enum { DIM_VALUE = 1, DIM_PARAM = 2 };

/* Before this, every initializer had to be listed as an input, so being one meant nothing. */
enum { IR_VERSION_OF_DEFAULTS = 4 };

const char *ge_onnx_graph_name(GeProto message) {
  return ge_proto_text_in(message, GRAPH_NAME);
}

/* Without `sizes`, a named size is -1 too. */
static GeSize read_dim(GeProto dim, GeSizes *sizes) {
  GeSize size = -1;
  while (ge_proto_next(&dim)) {
    if (dim.field == DIM_VALUE) size = ge_size_of(MAX(ge_proto_int(&dim), -1));
    if (dim.field == DIM_PARAM) {
      /* Some exporters call every unknown size "?", without meaning that they are equal. */
      const char *name = ge_proto_text(&dim);
      size = sizes && *name && *name != '?' ? ge_size_symbol(sizes, name) : -1;
    }
  }
  return size;
}

/* This and the next return what we lack to hold the type, or NULL. */
static const char *read_tensor_type(GeProto message, GeSizes *sizes, GeType *type) {
  int64_t element = 0;
  while (ge_proto_next(&message)) {
    if (message.field == TENSOR_TYPE_ELEMENT) element = ge_proto_int(&message);
    if (message.field != TENSOR_TYPE_SHAPE) continue;
    type->rank = 0;
    for (GeProto shape = ge_proto_enter(&message); ge_proto_find(&shape, SHAPE_DIM);) {
      if (type->rank == GE_MAX_RANK) return GE_TOO_MANY_AXES;
      type->dims[type->rank++] = read_dim(ge_proto_enter(&shape), sizes);
    }
  }
  return ge_onnx_dtype(element, &type->dtype);
}

static const char *read_value_type(GeProto value, GeSizes *sizes, GeType *type) {
  while (ge_proto_find(&value, VALUE_TYPE)) {
    for (GeProto kind = ge_proto_enter(&value); ge_proto_next(&kind);) {
      if (kind.field == TYPE_TENSOR) return read_tensor_type(ge_proto_enter(&kind), sizes, type);
      if (kind.field == TYPE_SEQUENCE) return "sequences";
      if (kind.field == TYPE_MAP) return "maps";
      if (kind.field == TYPE_SPARSE) return "sparse tensors";
      if (kind.field == TYPE_OPTIONAL) return "optionals";
    }
  }
  return "inputs with no type";
}

/* In the file's order, and by name. */
typedef struct Initializers {
  GPtrArray *list;
  GHashTable *unclaimed; /* those that are not the default of an input */
} Initializers;

static void free_initializer(void *data) {
  ge_tensor_unref(((GeOnnxTensor *)data)->tensor);
  g_free(data);
}

static GeOnnxTensor read_sparse_tensor(GeOnnxFile *file, GeProto message) {
  GeOnnxTensor values = {.name = ""};
  if (ge_proto_find(&message, SPARSE_VALUES)) {
    values = ge_onnx_read_tensor(file, ge_proto_enter(&message));
  }
  ge_tensor_unref(values.tensor);
  return (GeOnnxTensor){.name = values.name, .lacking = "sparse tensors"};
}

static Initializers read_initializers(GeOnnxModel *model, GeProto graph) {
  Initializers all = {g_ptr_array_new_with_free_func(free_initializer),
                      g_hash_table_new(g_str_hash, g_str_equal)};
  while (ge_proto_next(&graph)) {
    if (graph.field != GRAPH_INITIALIZER && graph.field != GRAPH_SPARSE_INITIALIZER) continue;
    GeOnnxTensor *read = g_new(GeOnnxTensor, 1);
    *read = graph.field == GRAPH_INITIALIZER
                ? ge_onnx_read_tensor(model->file, ge_proto_enter(&graph))
                : read_sparse_tensor(model->file, ge_proto_enter(&graph));
    g_ptr_array_add(all.list, read);
    if (!g_hash_table_insert(all.unclaimed, (char *)read->name, read)) {
      ge_note(model->error, GE_ERROR_FORMAT, "tensor '%s' is defined twice", read->name);
    }
  }
  return all;
}

static const char *input_name(const GeOnnxScope *scope, GeProto value) {
  const char *name = ge_proto_text_in(value, VALUE_NAME);
  if (!*name) ge_note(scope->model->error, GE_ERROR_FORMAT, "an input has no name");
  return name;
}

static void import_input(GeOnnxScope *scope, GeProto value, GHashTable *initializers) {
  GeOnnxModel *model = scope->model;
  const char *name = input_name(scope, value);
  const GeOnnxTensor *initializer = g_hash_table_lookup(initializers, name);
  if (initializer && (model->ir_version < IR_VERSION_OF_DEFAULTS || initializer->lacking)) return;
  g_hash_table_remove(initializers, name);

  GeType type = {.rank = GE_RANK_UNKNOWN};
  const char *lacking = read_value_type(value, ge_graph_sizes(ge_block_graph(scope->block)), &type);
  if (lacking) ge_unsupported_add(model->unsupported, lacking, name);
  if (lacking || *model->error) return;

  GeNode *data = ge_block_add_node_like(scope->block, name, &ge_op_Data);
  ge_node_set_attr(data, ge_attr_dtype("dtype", type.dtype));
  if (type.rank >= 0) ge_node_set_attr(data, ge_attr_sizes("shape", type.dims, type.rank));
  if (initializer) ge_node_set_attr(data, ge_attr_tensor("default", initializer->tensor));
  ge_onnx_define(scope, name, ge_node_output(data, 0));
}

enum { LOOP_TRIP, LOOP_CONDITION };

/* A Loop's body runs only while its condition holds, so a While has no parameter for that. As in
 * ONNX Runtime, the condition and the trip are vectors of one element if they are declared so. */
static GeNode *add_loop_scalar(GeOnnxScope *scope, GeProto value, const char *name, int index) {
  GeBlock *body = scope->block;
  GeNode *scalar =
      ge_block_add_node_like(body, name, index == LOOP_TRIP ? &ge_op_Data : &ge_op_Const);
  if (index == LOOP_CONDITION) {
    g_autoptr(GeTensor) yes = ge_tensor_new_copy(&(GeType){GE_BOOL}, &(uint8_t){true}, NULL);
    ge_node_set_attr(scalar, ge_attr_tensor("value", yes));
  }
  GeType declared = {.rank = GE_RANK_UNKNOWN};
  read_value_type(value, ge_graph_sizes(ge_block_graph(body)), &declared);
  if (declared.rank < 1) return scalar;
  GeNode *vector = ge_block_add_node_like(body, name, &ge_op_Reshape);
  ge_node_set_input(vector, 0, ge_node_output(scalar, 0));
  ge_node_set_attr(vector, ge_attr_sizes("shape", &(GeSize){1}, 1));
  return vector;
}

/* An input of a subgraph. Its type comes from the node that owns it. */
static void import_parameter(GeOnnxScope *scope, GeProto value, GHashTable *initializers,
                             int index) {
  const char *name = input_name(scope, value);
  if (g_hash_table_contains(initializers, name)) return;
  bool is_loop = ge_node_op(ge_block_owner(scope->block)) == &ge_op_While;
  GeNode *node = is_loop && index <= LOOP_CONDITION
                     ? add_loop_scalar(scope, value, name, index)
                     : ge_block_add_node_like(scope->block, name, &ge_op_Data);
  ge_onnx_define(scope, name, ge_node_output(node, 0));
}

static void import_constant(GeOnnxScope *scope, const GeOnnxTensor *initializer) {
  const char *name = initializer->name;
  if (initializer->lacking) {
    ge_onnx_define_absent(scope, name, initializer->lacking, name);
  } else if (*name) {
    GeNode *node = ge_block_add_node_like(scope->block, name, &ge_op_Const);
    ge_node_set_attr(node, ge_attr_tensor("value", initializer->tensor));
    ge_onnx_define(scope, name, ge_node_output(node, 0));
  }
}

/* Inputs come first, so that no other node takes the name of one. */
static void import_sources(GeOnnxScope *scope, GeProto graph) {
  Initializers initializers = read_initializers(scope->model, graph);
  for (int index = 0; ge_proto_find(&graph, GRAPH_INPUT); index++) {
    if (scope->outer) {
      import_parameter(scope, ge_proto_enter(&graph), initializers.unclaimed, index);
    } else {
      import_input(scope, ge_proto_enter(&graph), initializers.unclaimed);
    }
  }
  for (guint i = 0; i < initializers.list->len && !*scope->model->error; i++) {
    const GeOnnxTensor *tensor = initializers.list->pdata[i];
    if (g_hash_table_contains(initializers.unclaimed, tensor->name)) import_constant(scope, tensor);
  }
  g_hash_table_unref(initializers.unclaimed);
  g_ptr_array_unref(initializers.list);
}

static void import_nodes(GeOnnxScope *scope, GeProto graph) {
  g_auto(GeOnnxNode) node = ge_onnx_node_new();
  while (ge_proto_find(&graph, GRAPH_NODE)) {
    ge_onnx_read_node(scope->model->file, ge_proto_enter(&graph), &node);
    if (!*scope->model->error) ge_onnx_import_node(scope, &node);
  }
}

static void import_outputs(GeOnnxScope *scope, GeProto graph) {
  GeNode *outputs = ge_block_add_node_like(scope->block, "outputs", &ge_op_NetOutput);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  while (ge_proto_find(&graph, GRAPH_OUTPUT)) {
    const char *name = ge_proto_text_in(ge_proto_enter(&graph), VALUE_NAME);
    if (!*name) ge_note(scope->model->error, GE_ERROR_FORMAT, "an output has no name");
    ge_onnx_read(scope, outputs, (int)names->len, name);
    g_ptr_array_add(names, (char *)name);
  }
  if (names->len == 0) ge_note(scope->model->error, GE_ERROR_FORMAT, "the graph has no outputs");
  if (scope->outer) return;
  ge_node_set_attr(outputs, ge_attr_strings("names", (const char **)names->pdata, (int)names->len));
}

/* Inference warns where it disagrees with these. A source has its own word on its type, and a type
 * that we cannot hold says nothing. */
static void declare_types(const GeOnnxScope *scope, GeProto graph) {
  while (ge_proto_next(&graph)) {
    if (graph.field != GRAPH_VALUE_INFO && graph.field != GRAPH_OUTPUT) continue;
    GeProto info = ge_proto_enter(&graph);
    GeValue *value = ge_onnx_own_value(scope, ge_proto_text_in(info, VALUE_NAME));
    GeType type = {.rank = GE_RANK_UNKNOWN};
    if (!value || ge_node_input_count(ge_value_node(value)) == 0) continue;
    if (!read_value_type(info, NULL, &type) && type.rank >= 0) ge_value_set_type(value, &type);
  }
}

static void import_subgraphs(const GeOnnxScope *scope) {
  for (guint i = 0; i < scope->subgraphs->len && !*scope->model->error; i++) {
    const GeOnnxSubgraph *subgraph = &g_array_index(scope->subgraphs, GeOnnxSubgraph, i);
    ge_onnx_import_graph(scope->model, scope, subgraph->message, subgraph->block);
  }
}

void ge_onnx_import_graph(GeOnnxModel *model, const GeOnnxScope *outer, GeProto message,
                          GeBlock *block) {
  g_auto(GeOnnxScope) scope = ge_onnx_scope_open(model, outer, block);
  import_sources(&scope, message);
  import_nodes(&scope, message);
  import_outputs(&scope, message);
  import_subgraphs(&scope);
  ge_onnx_scope_link(&scope);
  declare_types(&scope, message);
}
