#include <ge/builder.h>
#include <ge/ops.h>

#include "graph/require.h"

struct GeBuilder {
  GeNode *anchor;
  int first_id;  /* of the nodes that it emits */
  GeBlock *home; /* of the anchor's requirements */
  int kept_requirements;
  GPtrArray *nodes;
  GError *error;
};

GeBuilder *ge_builder_new(GeNode *anchor) {
  GeBuilder *builder = g_new0(GeBuilder, 1);
  builder->anchor = anchor;
  builder->first_id = anchor->graph->node_ids;
  builder->home = requirements_home(anchor);
  builder->kept_requirements = builder->home->requirements.count;
  builder->nodes = g_ptr_array_new();
  return builder;
}

void ge_builder_free(GeBuilder *builder) {
  if (!builder) return;
  for (guint i = builder->nodes->len; i-- > 0;) ge_node_remove(builder->nodes->pdata[i]);
  builder->home->requirements.count = builder->kept_requirements;
  g_ptr_array_unref(builder->nodes);
  g_clear_error(&builder->error);
  g_free(builder);
}

GError **ge_builder_error(GeBuilder *builder) {
  return builder->error ? NULL : &builder->error;
}

bool ge_builder_failed(const GeBuilder *builder) {
  return builder->error;
}

const GPtrArray *ge_builder_nodes(const GeBuilder *builder) {
  return builder->nodes;
}

/* Rules also apply to graphs that are not inferred yet. */
static bool has_ranks(GeValue *const *inputs, int count) {
  for (int i = 0; i < count; i++) {
    if (inputs[i] && inputs[i]->type.rank == GE_RANK_UNKNOWN) return false;
  }
  return true;
}

GeValue *ge_emit(GeBuilder *builder, const GeOp *op, const GeNode *like, GeValue *const *inputs,
                 int input_count, const GeAttr *attrs) {
  GeNode *anchor = builder->anchor, *before = anchor->previous;
  g_autofree char *name = g_strconcat(anchor->name, "/", op->name, NULL);
  GeNode *node = ge_block_add_node_like(anchor->parent, name, op);
  node->place = anchor->place;
  ge_node_move(node, anchor->parent, anchor);
  for (int i = 0; i < input_count; i++) ge_node_set_input(node, i, inputs[i]);
  if (like) ge_node_copy_attrs(node, like);
  for (; attrs && attrs->kind; attrs++) ge_node_set_attr(node, *attrs);

  GeValue *result = ge_node_output(node, 0);
  if (builder->error || (has_ranks(inputs, input_count) && !ge_node_infer(node, &builder->error))) {
    if (result) ge_value_set_type(result, &(GeType){GE_FLOAT32});
  }
  /* Inference may have added nodes, or replaced this one. */
  for (node = before ? before->next : anchor->parent->first; node != anchor; node = node->next) {
    g_ptr_array_add(builder->nodes, node);
  }
  return result && result->replacement ? result->replacement : result;
}

GeValue *ge_emit_scalar(GeBuilder *builder, GeDtype dtype, double number) {
  g_autoptr(GeTensor) tensor = ge_tensor_new(&(GeType){dtype}, NULL);
  ge_store_real(dtype, ge_tensor_data(tensor), number);
  return ge_emit(builder, &ge_op_Const, NULL, NULL, 0, GE_ATTRS(ge_attr_tensor("value", tensor)));
}

GeValue *ge_emit_reshape(GeBuilder *builder, GeValue *value, const GeSize *dims, int rank) {
  bool same = rank == value->type.rank;
  for (int i = 0; same && i < rank; i++) same = dims[i] == value->type.dims[i];
  if (same) return value;
  return GE_EMIT(builder, Reshape, GE_INPUTS(value), ge_attr_sizes("shape", dims, rank),
                 ge_attr_bool("allowzero", true));
}

static bool is_read_by_emitted(const GeBuilder *builder, const GeValue *value) {
  for (const GeUse *use = value->uses; use; use = use->next) {
    if (use->node->id >= builder->first_id) return true;
  }
  return false;
}

bool ge_builder_check(GeBuilder *builder, GeValue *const *results, GError **error) {
  const GeNode *anchor = builder->anchor;
  for (int i = 0; i < anchor->outputs.count; i++) {
    if (!results[i]) {
      ge_fail(ge_builder_error(builder), GE_ERROR_GRAPH, "output %d has no value", i);
    } else if (results[i]->node == anchor || is_read_by_emitted(builder, anchor->outputs.at[i])) {
      ge_fail(ge_builder_error(builder), GE_ERROR_GRAPH, "the replacement reads what it replaces");
    }
  }
  if (builder->error) g_propagate_error(error, g_error_copy(builder->error));
  return !builder->error;
}

/* Two expressions may be equal without looking it, so only constants can show a change. */
static bool check_type(const GeValue *old, const GeValue *result, const char *what,
                       GError **error) {
  const GeType *a = &old->type, *b = &result->type;
  bool same = a->dtype == b->dtype && a->rank == b->rank;
  for (int i = 0; same && i < a->rank; i++) {
    same = a->dims[i] == b->dims[i] || a->dims[i] < 0 || b->dims[i] < 0;
  }
  if (same || a->rank == GE_RANK_UNKNOWN) return true;
  g_autofree char *was = ge_type_to_text(a, old->node->graph->sizes);
  g_autofree char *is = ge_type_to_text(b, old->node->graph->sizes);
  return ge_fail(error, GE_ERROR_TYPE, "its %s gives %s, not %s", what, is, was);
}

static void take_control_edges(GeNode *first, GeNode *last, const GeNode *anchor) {
  for (int i = 0; i < anchor->control_inputs.count; i++) {
    ge_node_add_control_input(first, anchor->control_inputs.at[i]);
  }
  for (int i = 0; i < anchor->control_outputs.count; i++) {
    ge_node_add_control_input(anchor->control_outputs.at[i], last);
  }
  for (int i = 0; anchor->control_inputs.count && i < first->outputs.count; i++) {
    first->outputs.at[i]->constant = false;
  }
}

/* The order of a stateful node is that of its stateful parts, which leaves the rest free to fuse.
 */
static void inherit(const GPtrArray *parts, const GeNode *anchor) {
  GeNode *first = NULL, *last = NULL;
  for (guint i = 0; i < parts->len; i++) {
    GeNode *part = parts->pdata[i];
    if (!part->parent) continue; /* inferring a later node pruned it */
    for (int k = 0; k < anchor->info.count; k++) {
      if (!ge_node_info(part, anchor->info.at[k].name)) ge_node_set_info(part, anchor->info.at[k]);
    }
    if (!node_has_trait(part, GE_OP_STATEFUL)) continue;
    if (last) ge_node_add_control_input(part, last);
    first = first ? first : part;
    last = part;
  }
  if (first) take_control_edges(first, last, anchor);
  for (guint i = 0; !first && i < parts->len; i++) {
    GeNode *part = parts->pdata[i];
    if (part->parent) take_control_edges(part, part, anchor);
  }
}

void ge_builder_keep_requirements(GeBuilder *builder) {
  GeBlock *home = builder->home;
  if (builder->kept_requirements == home->requirements.count) return;
  g_autofree char *text = node_blame_text(builder->anchor);
  const char *blame = arena_string(&home->graph->arena, text);
  while (builder->kept_requirements < home->requirements.count) {
    home->requirements.at[builder->kept_requirements++].blame = blame;
  }
}

bool ge_builder_keep(GeBuilder *builder, GError **error) {
  if (builder->error) {
    g_propagate_error(error, g_error_copy(builder->error));
    return false;
  }
  ge_builder_keep_requirements(builder);
  g_ptr_array_set_size(builder->nodes, 0);
  return true;
}

bool ge_builder_commit(GeBuilder *builder, GeValue *const *results, GError **error) {
  GeNode *anchor = builder->anchor;
  if (!ge_builder_check(builder, results, error)) return false;
  for (int i = 0; i < anchor->outputs.count; i++) {
    if (!check_type(anchor->outputs.at[i], results[i], "replacement", error)) return false;
  }
  ge_builder_keep_requirements(builder);
  GeNode *heir = NULL;
  for (int i = 0; i < anchor->outputs.count; i++) {
    GeValue *result = results[i];
    if (result->node->id < builder->first_id && ge_node_has_control_edges(anchor)) {
      result = GE_APPLY(builder, Identity, result); /* to carry the edges */
    }
    if (i == 0 && result->node->id >= builder->first_id) heir = result->node;
    ge_value_replace(anchor->outputs.at[i], result);
  }
  inherit(builder->nodes, anchor);

  /* What the anchor alone needed goes with it, and so does what was emitted in vain. */
  g_autoptr(GPtrArray) suspects = g_steal_pointer(&builder->nodes);
  builder->nodes = g_ptr_array_new();
  for (int i = 0; i < anchor->inputs.count; i++) {
    if (anchor->inputs.at[i].value) g_ptr_array_add(suspects, anchor->inputs.at[i].value->node);
  }
  ge_node_remove(anchor);
  if (heir) ge_node_rename(heir, anchor->name);
  /* A result that nothing reads may be a sink, and so an output: it is held while others go. */
  for (int i = 0; i < anchor->outputs.count; i++) anchor->outputs.at[i]->replacement->node->holds++;
  for (guint i = 0; i < suspects->len; i++) ge_node_prune(suspects->pdata[i]);
  for (int i = 0; i < anchor->outputs.count; i++) anchor->outputs.at[i]->replacement->node->holds--;
  return true;
}

void ge_emit_gradient(GeBuilder *builder, const GeNode *node, GeValue *const *of_outputs,
                      GeValue **of_inputs) {
  for (int i = 0; i < node->inputs.count; i++) of_inputs[i] = NULL;
  if (builder->error) return;
  if (node->op->gradient) {
    node->op->gradient(node, builder, of_outputs, of_inputs);
  } else {
    ge_fail(&builder->error, GE_ERROR_UNSUPPORTED, "the op has no gradient");
  }
  for (int i = 0; !builder->error && i < node->inputs.count; i++) {
    const GeValue *input = ge_node_input(node, i);
    if (input && of_inputs[i]) check_type(input, of_inputs[i], "gradient", &builder->error);
  }
  if (builder->error) ge_node_blame(node, &builder->error);
}

GPtrArray *ge_node_decompose(GeNode *node, GError **error) {
  if (!node->op || !node->op->decompose) {
    ge_fail(error, GE_ERROR_UNSUPPORTED, "the op has no decomposition");
    ge_node_blame(node, error);
    return NULL;
  }
  g_autoptr(GeBuilder) builder = ge_builder_new(node);
  g_autofree GeValue **results = g_new0(GeValue *, node->outputs.count + 1);
  node->op->decompose(node, builder, results);
  g_autoptr(GPtrArray) parts = g_ptr_array_copy(builder->nodes, NULL, NULL);
  if (ge_builder_commit(builder, results, error)) return g_steal_pointer(&parts);
  ge_node_blame(node, error);
  return NULL;
}
