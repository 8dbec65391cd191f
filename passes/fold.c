/* Folds what is small. A large constant is left to the linker, which computes it on the engine that
 * claims it, with that engine's speed. */
#include "passes.h"

enum { MAX_FOLDED_OUTPUT = 256, MAX_FOLDED_INPUT = 1 << 16 };

static GeValue *emit_tensor(GeBuilder *builder, GeTensor *tensor) {
  return ge_emit(builder, &ge_op_Const, NULL, NULL, 0, GE_ATTRS(ge_attr_tensor("value", tensor)));
}

static GeValue *emit_contents(GeBuilder *builder, const GeValue *value) {
  const GeType *type = ge_value_type(value);
  const GeSize *contents = ge_value_contents(value);
  int count = (int)ge_type_count(type);
  if (!ge_sizes_all_constant(contents, count)) {
    return ge_emit(builder, &ge_op_Sizes, NULL, NULL, 0,
                   GE_ATTRS(ge_attr_sizes("values", contents, count),
                            ge_attr_ints("shape", type->dims, type->rank),
                            ge_attr_dtype("dtype", type->dtype)));
  }
  g_autoptr(GeTensor) tensor = ge_tensor_new(type, ge_builder_error(builder));
  if (!tensor) return NULL;
  GeView view = ge_tensor_view(tensor);
  for (int i = 0; i < count; i++) ge_store_int(type->dtype, ge_view_element(&view, i), contents[i]);
  return emit_tensor(builder, tensor);
}

/* Late contents stay with their node, whose edges keep them after what binds them. */
static bool has_early_contents(const GeNode *node) {
  for (int i = 0; i < ge_node_output_count(node); i++) {
    const GeValue *value = ge_node_output(node, i);
    const GeSize *contents = ge_value_contents(value);
    int count = (int)ge_type_count(ge_value_type(value));
    if (!contents || ge_sizes_any_late(ge_node_sizes(node), contents, count)) return false;
  }
  return true;
}

static bool is_small_constant(const GeNode *node) {
  for (int i = 0; i < ge_node_output_count(node); i++) {
    const GeValue *value = ge_node_output(node, i);
    if (!ge_value_is_constant(value) || ge_type_count(ge_value_type(value)) > MAX_FOLDED_OUTPUT) {
      return false;
    }
  }
  for (int i = 0; i < ge_node_input_count(node); i++) {
    if (!ge_node_input(node, i)) continue;
    const GeTensor *tensor = ge_value_tensor(ge_node_input(node, i));
    if (!tensor || ge_tensor_count(tensor) > MAX_FOLDED_INPUT) return false;
  }
  return true;
}

static bool fold_parts(GeNode *node, GePassContext *context) {
  g_autoptr(GPtrArray) parts = ge_node_decompose(node, NULL);
  for (guint i = 0; parts && i < parts->len; i++) {
    if (ge_node_parent(parts->pdata[i])) fold_node(parts->pdata[i], context);
  }
  return parts;
}

bool fold_node(GeNode *node, GePassContext *context) {
  const GeOp *op = ge_node_op(node);
  int count = ge_node_output_count(node);
  if (!count || (op->traits & (GE_OP_STRUCTURAL | GE_OP_STATEFUL)) ||
      ge_node_has_control_edges(node)) {
    return false;
  }
  bool known = has_early_contents(node);
  if (!known && !is_small_constant(node)) return false;
  if (!known && op->decompose) return fold_parts(node, context);

  /* A node that fails here is left for the linker or the run to report. */
  g_autofree GeTensor **tensors = g_new0(GeTensor *, count);
  if (!known && !ge_pass_evaluate(context, node, tensors, NULL)) return false;
  g_autoptr(GeBuilder) builder = ge_builder_new(node);
  g_autofree GeValue **results = g_new0(GeValue *, count);
  for (int i = 0; i < count; i++) {
    results[i] =
        known ? emit_contents(builder, ge_node_output(node, i)) : emit_tensor(builder, tensors[i]);
    ge_tensor_unref(tensors[i]);
  }
  return ge_builder_commit(builder, results, NULL);
}

GePassResult fold_constants(GeGraph *graph, GePassContext *context, G_GNUC_UNUSED GError **error) {
  bool changed = false;
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    if (ge_node_parent(nodes->pdata[i])) changed |= fold_node(nodes->pdata[i], context);
  }
  return changed ? GE_PASS_CHANGED : GE_PASS_UNCHANGED;
}
