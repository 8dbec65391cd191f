#include <ge/dsl.h>

GeDsl ge_dsl_open(GeBlock *block) {
  return (GeDsl){.block = block};
}

static GeGraph *graph_of(const GeDsl *dsl) {
  return ge_block_graph(dsl->block);
}

GeDsl ge_dsl_open_block(const GeDsl *outer, const char *place, const char *node,
                        const char *block) {
  GeGraph *graph = graph_of(outer);
  const GeNode *owner = ge_graph_find_node(graph, node);
  GeBlock *inner = owner ? ge_node_block(owner, block) : NULL;
  ge_graph_set_place(graph, place);
  if (!inner) {
    ge_graph_add_mistake(graph, "no node '%s' with a block '%s' is defined yet", node, block);
  }
  return ge_dsl_open(inner);
}

void ge_dsl_close(GeDsl *dsl) {
  ge_graph_set_place(graph_of(dsl), NULL);
  dsl->block = NULL;
}

GeDslItem ge_dsl_item(GeDslItemKind kind, const GeOp *op, GeAttr attr) {
  return (GeDslItem){kind, op, attr};
}

static GeNode *mention(GeDsl *dsl, const char *name) {
  GeNode *node = ge_graph_find_node(graph_of(dsl), name);
  return node ? node : ge_block_add_node(dsl->block, name, NULL);
}

/* An input of -1 is the first free one. */
static void join(GeNode *from, int output, GeNode *to, int input) {
  GeGraph *graph = ge_node_graph(to);
  if (input == -1) input = ge_node_first_free_input(to);
  if (output >= ge_node_output_count(from) && output < G_MAXINT) {
    ge_node_grow_outputs(from, output + 1);
  }
  if (!ge_node_output(from, output)) {
    ge_graph_add_mistake(graph, "node '%s': has no output %d", ge_node_name(from), output);
  } else if (ge_node_input(to, input)) {
    ge_graph_add_mistake(graph, "node '%s': input %d is already connected", ge_node_name(to),
                         input);
  } else {
    ge_node_set_input(to, input, ge_node_output(from, output));
  }
}

static const GeAttr *find_item(const GeDslItem *config, GeDslItemKind kind, const char *name) {
  for (; config->kind; config++) {
    if (config->kind == kind && !g_strcmp0(config->attr.name, name)) return &config->attr;
  }
  return NULL;
}

/* VALUES, SHAPE and DTYPE together make the one attribute of a Const. */
static void set_values(GeNode *node, const GeDslItem *config, const GeAttr *values) {
  const GeAttr *shape = find_item(config, GE_DSL_ATTR, "shape");
  const GeAttr *dtype = find_item(config, GE_DSL_ATTR, "dtype");
  GeType type = {dtype ? (GeDtype)dtype->i : GE_FLOAT32, values->count > 1, {values->count}};
  if (shape) type.rank = shape->count;
  for (int i = 0; shape && i < MIN(type.rank, GE_MAX_RANK); i++) type.dims[i] = shape->ints[i];
  g_autoptr(GError) error = NULL;
  g_autoptr(GeTensor) tensor = ge_tensor_new(&type, &error);
  if (tensor && values->count != 1 && values->count != ge_tensor_count(tensor)) {
    ge_fail(&error, GE_ERROR_GRAPH, "its shape needs %" G_GINT64_FORMAT " values, not %d",
            ge_tensor_count(tensor), values->count);
  }
  if (error) {
    ge_graph_add_mistake(ge_node_graph(node), "node '%s': %s", ge_node_name(node), error->message);
    return;
  }
  GeView view = ge_tensor_view(tensor);
  for (int64_t i = 0; i < ge_tensor_count(tensor); i++) {
    ge_store_real(type.dtype, ge_view_element(&view, i), values->floats[i % values->count]);
  }
  ge_node_set_attr(node, ge_attr_tensor("value", tensor));
}

static void configure(GeDsl *dsl, GeNode *node, const GeDslItem *config) {
  const GeAttr *values = find_item(config, GE_DSL_VALUES, NULL);
  if (values) set_values(node, config, values);
  for (const GeDslItem *item = config; item->kind; item++) {
    const GeAttr *attr = &item->attr;
    bool describes_values =
        values && (!g_strcmp0(attr->name, "shape") || !g_strcmp0(attr->name, "dtype"));
    if (item->kind == GE_DSL_ATTR && !describes_values) ge_node_set_attr(node, *attr);
    if (item->kind == GE_DSL_INFO) ge_node_set_info(node, *attr);
    if (item->kind == GE_DSL_OUTPUTS) ge_node_grow_outputs(node, (int)attr->i);
    for (int i = 0; item->kind == GE_DSL_INPUTS && i < attr->count; i++) {
      join(mention(dsl, attr->strings[i]), 0, node, -1);
    }
  }
}

static const GeDslAfterNode *next_node(GeDsl *dsl, const char *place, const char *name,
                                       const GeDslItem *config);
static const GeDslAfterEdge after_edge = {next_node};

static const GeDslAfterEdge *data_edge(GeDsl *dsl, int output, int input) {
  dsl->output = output;
  dsl->input = input;
  return &after_edge;
}

static const GeDslAfterEdge *control_edge(GeDsl *dsl) {
  dsl->control = true;
  return &after_edge;
}

static const GeDslAfterNode *next_node(GeDsl *dsl, const char *place, const char *name,
                                       const GeDslItem *config) {
  static const GeDslAfterNode after_node = {next_node, data_edge, control_edge};
  ge_graph_set_place(graph_of(dsl), place);
  if (!name || !*name) ge_graph_add_mistake(graph_of(dsl), "a node needs a name");
  GeNode *node = mention(dsl, name ? name : "");
  if (config && !ge_node_op(node)) ge_node_move(node, dsl->block, NULL);
  if (config && config->op) ge_node_set_op(node, config->op);
  if (dsl->last && dsl->control) ge_node_add_control_input(node, dsl->last);
  if (dsl->last && !dsl->control) join(dsl->last, dsl->output, node, dsl->input);
  if (config) configure(dsl, node, config);
  *dsl = (GeDsl){dsl->block, node, .input = -1};
  return &after_node;
}

const GeDslAfterNode *ge_dsl_node(GeDsl *dsl, const char *place, const char *name,
                                  const GeDslItem *config) {
  dsl->last = NULL;
  return next_node(dsl, place, name, config);
}

void ge_dsl_end_chain(G_GNUC_UNUSED const GeDslAfterNode *end) {}

/* A node whose types are not to be had stays unknown, which rules can cope with. An input that
 * becomes an attribute is pruned, or as a sink it would become an output. */
static void try_to_infer(GeNode *node) {
  g_autoptr(GPtrArray) producers = g_ptr_array_new();
  for (int port = 0; port < ge_node_input_count(node); port++) {
    const GeValue *input = ge_node_input(node, port);
    if (input) g_ptr_array_add(producers, ge_value_node(input));
  }
  G_GNUC_UNUSED bool inferred = ge_node_infer(node, NULL);
  for (guint i = 0; i < producers->len; i++) ge_node_prune(producers->pdata[i]);
}

int ge_rewrite(GeGraph *graph, GeRuleFunc rule) {
  g_autoptr(GError) error = NULL;
  int count = -1;
  if (ge_graph_verify(graph, &error) && ge_graph_sort(graph, &error)) {
    g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
    for (guint i = 0; i < nodes->len; i++) {
      if (ge_node_parent(nodes->pdata[i])) try_to_infer(nodes->pdata[i]);
    }
    count = ge_graph_rewrite(graph, (GeRuleFunc[]){rule, NULL}, NULL, NULL, &error);
  }
  if (error) ge_graph_add_mistake(graph, "%s", error->message);
  return count;
}
