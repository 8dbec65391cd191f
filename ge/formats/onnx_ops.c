/* Turns an ONNX node into ours. Most have the same name, ports and attributes; the tables here
 * list the exceptions. */
#include "formats/onnx.h"

typedef struct Import {
  GeOnnxScope *scope;
  const GeOnnxNode *source;
  const char *op_name; /* with its domain, unless that is the default one */
  int64_t opset;
} Import;

static const char *name_at(const GPtrArray *names, guint port) {
  return port < names->len ? names->pdata[port] : "";
}

static const GeAttr *find_attr(const Import *import, const char *name, GeAttrKind kind) {
  const GArray *attrs = import->source->attrs;
  for (guint i = 0; i < attrs->len; i++) {
    const GeAttr *attr = &g_array_index(attrs, GeAttr, i);
    if (attr->kind == kind && g_str_equal(attr->name, name)) return attr;
  }
  return NULL;
}

static int64_t int_attr(const Import *import, const char *name, int64_t fallback) {
  const GeAttr *attr = find_attr(import, name, GE_ATTR_INT);
  return attr ? attr->i : fallback;
}

/* `detail` says which form of the op we lack; NULL means every form. */
static void refuse(const Import *import, const char *detail) {
  g_autofree char *what =
      detail ? g_strdup_printf("%s (%s)", import->op_name, detail) : g_strdup(import->op_name);
  ge_unsupported_add(import->scope->model->unsupported, what, import->source->name);
}

static void refuse_attr(const Import *import, const char *name) {
  g_autofree char *detail = g_strdup_printf("attribute '%s'", name);
  refuse(import, detail);
}

/* Building blocks */

static GeNode *add_node(const Import *import, const GeOp *op) {
  return ge_block_add_node_like(import->scope->block, import->source->name, op);
}

/* One of the nodes that lead up to the one with the source's name. */
static GeNode *add_step(const Import *import, const GeOp *op) {
  g_autofree char *name = g_strconcat(import->source->name, "/", op->name, NULL);
  return ge_block_add_node_like(import->scope->block, name, op);
}

static void read_input(const Import *import, GeNode *node, int port, guint source_port) {
  ge_onnx_read(import->scope, node, port, name_at(import->source->inputs, source_port));
}

static void read_inputs(const Import *import, GeNode *node) {
  for (guint i = 0; i < import->source->inputs->len; i++) read_input(import, node, (int)i, i);
}

static GeNode *join(GeNode *node, GeNode *first, GeNode *second) {
  ge_node_set_input(node, 0, ge_node_output(first, 0));
  ge_node_set_input(node, 1, ge_node_output(second, 0));
  return node;
}

static void define_outputs(const Import *import, GeNode *node) {
  const GPtrArray *names = import->source->outputs;
  if (ge_node_op(node)->traits & GE_OP_MANY_OUTPUTS) ge_node_grow_outputs(node, (int)names->len);
  for (int port = 0; port < (int)names->len; port++) {
    if (port < ge_node_output_count(node)) {
      ge_onnx_define(import->scope, names->pdata[port], ge_node_output(node, port));
    } else {
      g_autofree char *what = g_strdup_printf("%s (output %d)", import->op_name, port);
      ge_onnx_define_absent(import->scope, names->pdata[port], what, import->source->name);
    }
  }
}

static GeNode *add_connected(const Import *import, const GeOp *op) {
  GeNode *node = add_node(import, op);
  read_inputs(import, node);
  define_outputs(import, node);
  return node;
}

/* Whether an attribute that our op lacks needs no more thought: it does not change the result in
 * the types that we have, or the op's converter has dealt with it. */
static bool is_settled(const Import *import, const char *name) {
  static const struct {
    const char *op, *attr;
  } settled[] = {
      {"BatchNormalization", "momentum"},
      {"BatchNormalization", "spatial"},
      {"BatchNormalization", "training_mode"},
      {"CastLike", "round_mode"},
      {"CastLike", "saturate"},
      {"GroupNormalization", "stash_type"},
      {"LayerNormalization", "stash_type"},
      {"MaxPool", "storage_order"},
      {"Range", "stash_type"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(settled); i++) {
    if (g_str_equal(settled[i].op, import->op_name) && g_str_equal(settled[i].attr, name)) {
      return true;
    }
  }
  return false;
}

static void queue_subgraphs(const Import *import, const GeNode *node) {
  for (guint i = 0; i < import->source->subgraphs->len; i++) {
    GeOnnxSubgraph subgraph = g_array_index(import->source->subgraphs, GeOnnxSubgraph, i);
    subgraph.block = ge_node_block(node, subgraph.name);
    if (subgraph.block) {
      g_array_append_val(import->scope->subgraphs, subgraph);
    } else {
      refuse_attr(import, subgraph.name);
    }
  }
}

static GeNode *pass_through(const Import *import, const GeOp *op) {
  GeNode *node = add_connected(import, op);
  queue_subgraphs(import, node);
  for (guint i = 0; i < import->source->attrs->len; i++) {
    GeAttr attr = g_array_index(import->source->attrs, GeAttr, i);
    if (attr.kind != GE_ATTR_NONE && ge_node_attr(node, attr.name)->kind != GE_ATTR_NONE) {
      ge_node_set_attr(node, attr);
    } else if (!is_settled(import, attr.name)) {
      refuse_attr(import, attr.name);
    }
  }
  return node;
}

/* A number or list of numbers as a tensor, or a tensor itself. NULL for any other kind. */
static GeTensor *tensor_of(const GeAttr *attr, GError **error) {
  bool is_list = attr->kind == GE_ATTR_INTS || attr->kind == GE_ATTR_FLOATS;
  GeType type = {.dtype = GE_INT64, .rank = is_list, .dims = {attr->count}};
  if (attr->kind == GE_ATTR_TENSOR) return ge_tensor_ref(attr->tensor);
  if (attr->kind == GE_ATTR_INT) return ge_tensor_new_copy(&type, &attr->i, error);
  if (attr->kind == GE_ATTR_INTS) return ge_tensor_new_copy(&type, attr->ints, error);
  if (attr->kind != GE_ATTR_FLOAT && attr->kind != GE_ATTR_FLOATS) return NULL;

  type.dtype = GE_FLOAT32;
  GeTensor *tensor = ge_tensor_new(&type, error);
  for (int64_t i = 0; tensor && i < ge_tensor_count(tensor); i++) {
    ((float *)ge_tensor_data(tensor))[i] = (float)(is_list ? attr->floats[i] : attr->f);
  }
  return tensor;
}

/* Converters */

static void convert_batch_normalization(const Import *import) {
  /* Before opset 14, asking for the statistics was the way to say training. */
  bool has_statistics = *name_at(import->source->outputs, 1);
  if (int_attr(import, "training_mode", import->opset < 14 && has_statistics)) {
    refuse(import, "training mode");
  } else if (!int_attr(import, "spatial", 1)) {
    refuse(import, "spatial = 0");
  } else {
    pass_through(import, &ge_op_BatchNormalization);
  }
}

static void convert_cast(const Import *import) {
  GeDtype to;
  const char *lacking = ge_onnx_dtype(int_attr(import, "to", 0), &to);
  if (lacking) {
    refuse(import, lacking);
  } else {
    ge_node_set_attr(add_connected(import, &ge_op_Cast), ge_attr_dtype("to", to));
  }
}

static void convert_constant(const Import *import) {
  GError **error = import->scope->model->error;
  if (import->source->attrs->len != 1) {
    ge_note(error, GE_ERROR_FORMAT, "node '%s': a Constant needs exactly one attribute",
            import->source->name);
    return;
  }
  const GeAttr *value = &g_array_index(import->source->attrs, GeAttr, 0);
  g_autoptr(GeTensor) tensor = tensor_of(value, error);
  if (tensor) {
    ge_node_set_attr(add_connected(import, &ge_op_Const), ge_attr_tensor("value", tensor));
  } else {
    refuse_attr(import, value->name);
  }
}

static void convert_dropout(const Import *import) {
  GeNode *node = add_node(import, &ge_op_Identity);
  read_input(import, node, 0, 0);
  ge_onnx_expect_false(import->scope, node, name_at(import->source->inputs, 2),
                       "Dropout (training mode)");
  define_outputs(import, node);
}

static void convert_gelu(const Import *import) {
  const GeAttr *approximate = find_attr(import, "approximate", GE_ATTR_STRING);
  if (!approximate || g_str_equal(approximate->s, "none")) {
    add_connected(import, &ge_op_Gelu);
  } else if (g_str_equal(approximate->s, "tanh")) {
    add_connected(import, &ge_op_GeluTanh);
  } else {
    refuse_attr(import, "approximate");
  }
}

/* The bodies differ by a parameter, which onnx_graph.c sees to. */
static void convert_loop(const Import *import) {
  pass_through(import, &ge_op_While);
}

static void convert_mean(const Import *import) {
  GeAttr number = ge_attr_int(NULL, import->source->inputs->len);
  g_autoptr(GeTensor) tensor = tensor_of(&number, import->scope->model->error);
  GeNode *count = add_step(import, &ge_op_Const), *sum = add_step(import, &ge_op_Sum);
  ge_node_set_attr(count, ge_attr_tensor("value", tensor));
  read_inputs(import, sum);
  GeNode *divisor = join(add_step(import, &ge_op_CastLike), count, sum);
  define_outputs(import, join(add_node(import, &ge_op_Div), sum, divisor));
}

static void convert_min_or_max(const Import *import) {
  const GeOp *op = g_str_equal(import->op_name, "Min") ? &ge_op_Min : &ge_op_Max;
  guint count = import->source->inputs->len;
  if (count <= 2) {
    add_connected(import, count == 1 ? &ge_op_Identity : op);
    return;
  }
  GeNode *so_far = add_step(import, op);
  read_input(import, so_far, 0, 0);
  read_input(import, so_far, 1, 1);
  for (guint i = 2; i < count; i++) {
    GeNode *next = i + 1 < count ? add_step(import, op) : add_node(import, op);
    ge_node_set_input(next, 0, ge_node_output(so_far, 0));
    read_input(import, next, 1, i);
    so_far = next;
  }
  define_outputs(import, so_far);
}

static void convert_scan(const Import *import) {
  if (import->opset < 9) {
    refuse(import, "before opset 9");
  } else {
    pass_through(import, &ge_op_Scan);
  }
}

static void convert_softmax(const Import *import) {
  bool is_log = g_str_equal(import->op_name, "LogSoftmax");
  GeNode *node = pass_through(import, is_log ? &ge_op_LogSoftmax : &ge_op_Softmax);
  if (import->opset >= 13) return;
  ge_node_set_attr(node, ge_attr_int("axis", int_attr(import, "axis", 1)));
  ge_node_set_attr(node, ge_attr_bool("flatten", true));
}

static void convert_swish(const Import *import) {
  const GeAttr *alpha = find_attr(import, "alpha", GE_ATTR_FLOAT);
  if (alpha && alpha->f != 1) {
    refuse(import, "alpha other than 1");
  } else {
    add_connected(import, &ge_op_Silu);
  }
}

static const struct {
  const char *op;
  void (*convert)(const Import *import);
} converters[] = {
    {"BatchNormalization", convert_batch_normalization},
    {"Cast", convert_cast},
    {"Constant", convert_constant},
    {"Dropout", convert_dropout},
    {"Gelu", convert_gelu},
    {"LogSoftmax", convert_softmax},
    {"Loop", convert_loop},
    {"Max", convert_min_or_max},
    {"Mean", convert_mean},
    {"Min", convert_min_or_max},
    {"Scan", convert_scan},
    {"Softmax", convert_softmax},
    {"Swish", convert_swish},
};

/* Before opset 7, these trained by default or broadcast in another way. Where another op of that
 * age differs, it has an attribute or a port that gives it away. */
static bool is_outdated(const Import *import) {
  return import->opset < 7 &&
         g_strv_contains(GE_NAMES("BatchNormalization", "Dropout", "PRelu"), import->op_name);
}

void ge_onnx_import_node(GeOnnxScope *scope, const GeOnnxNode *node) {
  const GeOnnxModel *model = scope->model;
  g_autofree char *qualified = ge_onnx_is_default_domain(node->domain)
                                   ? NULL
                                   : g_strconcat(node->domain, ".", node->op_type, NULL);
  Import import = {scope, node, qualified ? qualified : node->op_type, model->opset};
  if (!qualified && model->opset == 0) {
    ge_note(model->error, GE_ERROR_FORMAT, "the model gives no opset for ONNX's own ops");
    return;
  }
  if (node->subgraphs->len > 0 && scope->depth == GE_MAX_NESTING) {
    ge_note(model->error, GE_ERROR_LIMIT, "node '%s': subgraphs nest more than %d deep", node->name,
            GE_MAX_NESTING);
    return;
  }
  if (node->lacking || is_outdated(&import)) {
    refuse(&import, node->lacking ? node->lacking : "before opset 7");
    return;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(converters); i++) {
    if (!g_str_equal(converters[i].op, import.op_name)) continue;
    converters[i].convert(&import);
    return;
  }
  const GeOp *op = ge_onnx_find_op(model->env, import.op_name);
  if (op) {
    pass_through(&import, op);
  } else {
    refuse(&import,
           g_hash_table_contains(model->functions, import.op_name) ? "a local function" : NULL);
  }
}
