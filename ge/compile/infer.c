/* Inference of one node. */
#include <ge/builder.h>
#include <ge/ops.h>

#include "graph/ir.h"
#include "graph/verify.h"

/* Gives symbols to the elements of a value that only the run will know. */
static GeValue *read_sizes(GeNode *reader, GeValue *value, GError **error) {
  g_autofree char *name = g_strconcat(reader->name, "/ReadSizes", NULL);
  GeNode *node = ge_block_add_node_like(reader->parent, name, &ge_op_ReadSizes);
  ge_node_move(node, reader->parent, reader);
  ge_node_set_input(node, 0, value);
  return node->op->infer(node, error) ? node->outputs.at[0] : NULL;
}

static bool take_attr_from_input(GeNode *node, const GeAttrSpec *spec, GError **error) {
  GeValue *value = ge_node_input(node, spec->from_input);
  const GeTensor *tensor = ge_value_tensor(value);
  GeAttr attr = spec->fallback;
  bool list = attr.kind >= GE_ATTR_INTS;
  int64_t count = ge_type_count(&value->type);
  if (attr.kind != GE_ATTR_FLOAT && attr.kind != GE_ATTR_FLOATS &&
      ge_dtype_class(value->type.dtype) == GE_REAL) {
    return ge_fail(error, GE_ERROR_TYPE, "'%s' must be integers, not %s", attr.name,
                   ge_dtype_name(value->type.dtype));
  }
  if (list ? count < 0 || count > G_MAXINT : count != 1) {
    return ge_fail(error, GE_ERROR_TYPE, "'%s' must have %s", attr.name,
                   list ? "a fixed length" : "one element");
  }
  if (!tensor && !value->contents && attr.kind == GE_ATTR_SIZES) {
    value = read_sizes(node, value, error);
    if (!value) return false;
    ge_node_set_input(node, spec->from_input, value);
  }
  const GeSize *contents = value->contents;
  if (!tensor &&
      (!contents || (attr.kind != GE_ATTR_SIZES && !ge_sizes_all_constant(contents, (int)count)))) {
    return ge_fail(error, GE_ERROR_UNSUPPORTED, "'%s' must be a constant", attr.name);
  }

  g_autofree int64_t *ints = g_new(int64_t, count + 1);
  g_autofree double *floats = g_new(double, count + 1);
  for (int i = 0; i < count; i++) {
    ints[i] = tensor ? ge_size_of(ge_tensor_int(tensor, i)) : contents[i];
    floats[i] = tensor ? ge_tensor_real(tensor, i) : (double)contents[i];
  }
  attr.count = list ? (int)count : 0;
  if (attr.kind == GE_ATTR_FLOAT) {
    attr.f = floats[0];
  } else if (attr.kind == GE_ATTR_FLOATS) {
    attr.floats = floats;
  } else if (list) {
    attr.ints = ints;
  } else {
    attr.i = ints[0];
  }
  ge_node_set_attr(node, attr);
  if (!ge_sizes_any_late(node->graph->sizes, ints, (int)count)) {
    ge_node_set_input(node, spec->from_input, NULL);
  }
  return true;
}

static bool prepare_inputs(GeNode *node, GError **error) {
  for (int i = 0; i < node->inputs.count; i++) {
    const GeValue *value = node->inputs.at[i].value;
    if (value && value->type.rank < 0) {
      return ge_fail(error, GE_ERROR_TYPE, "the rank of '%s' is not known", ge_value_name(value));
    }
  }
  for (const GeAttrSpec *spec = node->op->attrs; spec && spec->fallback.kind; spec++) {
    bool fed = spec->from_input && ge_node_input(node, spec->from_input);
    if (fed && !take_attr_from_input(node, spec, error)) return false;
  }
  return true;
}

/* Tries the decomposition and keeps what it shows. One that binds late symbols would bind others
 * the next time, so it replaces the node for good. */
static bool infer_from_decomposition(GeNode *node, GError **error) {
  if (!node->op->decompose) {
    return ge_fail(error, GE_ERROR_GRAPH, "the op has no shape function and no decomposition");
  }
  g_autoptr(GeBuilder) builder = ge_builder_new(node);
  g_autofree GeValue **results = g_new0(GeValue *, node->outputs.count + 1);
  node->op->decompose(node, builder, results);
  if (!ge_builder_check(builder, results, error)) return false;
  for (int i = 0; i < node->outputs.count; i++) {
    ge_value_set_type(node->outputs.at[i], &results[i]->type);
    node->outputs.at[i]->contents = results[i]->contents;
  }
  const GPtrArray *parts = ge_builder_nodes(builder);
  for (guint i = 0; i < parts->len; i++) {
    const GeNode *part = parts->pdata[i];
    if (part->op == &ge_op_ReadSizes) return ge_builder_commit(builder, results, error);
  }
  ge_builder_keep_requirements(builder);
  return true;
}

static bool check_outputs(GeNode *node, GError **error) {
  for (int i = 0; i < node->outputs.count; i++) {
    const GeType *type = &node->outputs.at[i]->type;
    if (type->rank < 0 || type->rank > GE_MAX_RANK) {
      return ge_fail(error, GE_ERROR_TYPE, "output %d has no rank from 0 to %d", i, GE_MAX_RANK);
    }
    for (int axis = 0; axis < type->rank; axis++) {
      if (type->dims[axis] >= 0 || !ge_size_is_constant(type->dims[axis])) continue;
      return ge_fail(error, GE_ERROR_TYPE,
                     "axis %d of its result would have size %" G_GINT64_FORMAT, axis,
                     type->dims[axis]);
    }
  }
  return true;
}

static bool is_constant(const GeNode *node) {
  bool filled_by_run = node_has_trait(node, GE_OP_STRUCTURAL) && node->op != &ge_op_Const &&
                       node->op != &ge_op_Transfer;
  if (filled_by_run || node_has_trait(node, GE_OP_STATEFUL) ||
      (node->blocks.count && !node_has_trait(node, GE_OP_FUSED)) || node->control_inputs.count) {
    return false;
  }
  for (int i = 0; i < node->inputs.count; i++) {
    if (node->inputs.at[i].value && !ge_value_is_constant(node->inputs.at[i].value)) return false;
  }
  for (int i = 0; i < node->attrs.count; i++) {
    const GeAttr *attr = &node->attrs.at[i];
    if (attr->kind == GE_ATTR_SIZES && !ge_sizes_all_constant(attr->ints, attr->count)) {
      return false;
    }
  }
  for (int i = 0; i < node->outputs.count; i++) {
    if (ge_type_count(&node->outputs.at[i]->type) < 0) return false;
  }
  return true;
}

bool ge_node_infer(GeNode *node, GError **error) {
  node->graph->inference_began = true;
  bool inferred = node_verify(node, error) && prepare_inputs(node, error) &&
                  (node->op->infer ? node->op->infer : infer_from_decomposition)(node, error) &&
                  check_outputs(node, error);
  if (!inferred) return ge_node_blame(node, error);
  bool constant = is_constant(node);
  for (int i = 0; i < node->outputs.count; i++) node->outputs.at[i]->constant = constant;
  return ge_graph_check_edits(node->graph, error);
}
