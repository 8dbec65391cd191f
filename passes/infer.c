/* Folding goes hand in hand with inference, since a shape may depend on a computed constant. */
#include "edit.h"

static bool infer_block(GeBlock *block, GePassContext *context, GError **error);

/* Types that do not fit are no error until the branch is taken. */
static bool infer_branches(GeNode *node, GePassContext *context, GError **error) {
  bool one_failed = false;
  for (int i = 0; control_block(node, i); i++) {
    GeBlock *branch = control_block(node, i);
    g_autoptr(GError) cause = NULL;
    if (infer_block(branch, context, &cause)) continue;
    if (one_failed || cause->code != GE_ERROR_TYPE) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return false;
    }
    one_failed = true;
    ge_block_clear(branch);
    g_autofree char *name = g_strconcat(ge_node_name(node), "/", ge_node_op(node)->blocks[i], NULL);
    ge_node_set_attr(ge_block_add_node_like(branch, name, &ge_op_Fail),
                     ge_attr_string("message", cause->message));
  }
  return true;
}

/* A loop's body as it was before inference, which changes it in ways that depend on the shapes. */
typedef struct Backup {
  GeNode *loop;
  GHashTable *node_names;  /* from each copy to its original's name */
  GHashTable *value_names; /* from each name to the copy of its value */
} Backup;

static void remember_names(Backup *backup, const GeBlock *block, GHashTable *copies) {
  GE_FOR_EACH_NODE(node, block) {
    g_hash_table_insert(backup->node_names, g_hash_table_lookup(copies, node),
                        (char *)ge_node_name(node));
    for (int port = 0; port < ge_node_output_count(node); port++) {
      const GeValue *value = ge_node_output(node, port);
      for (int i = 0; i < ge_value_name_count(value); i++) {
        g_hash_table_insert(backup->value_names, (char *)ge_value_name_at(value, i),
                            g_hash_table_lookup(copies, value));
      }
    }
    for (int i = 0; control_block(node, i); i++) {
      remember_names(backup, control_block(node, i), copies);
    }
  }
}

static Backup back_up(const GeNode *loop) {
  g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
  Backup backup = {ge_node_clone(loop, ge_node_parent(loop), copies), g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL)};
  remember_names(&backup, control_block(loop, 0), copies);
  return backup;
}

static void restore_value_name(gpointer name, gpointer value, gpointer graph) {
  if (!ge_graph_find_value(graph, name)) ge_value_add_name(value, name);
}

static void restore_node_name(gpointer node, gpointer name, gpointer graph) {
  if (!ge_graph_find_node(graph, name)) ge_node_rename(node, name);
}

static void restore(const Backup *backup, GeNode *loop) {
  ge_block_clear(control_block(loop, 0));
  ge_block_move_all(control_block(backup->loop, 0), control_block(loop, 0), NULL);
  g_hash_table_foreach(backup->value_names, restore_value_name, ge_node_graph(loop));
  g_hash_table_foreach(backup->node_names, restore_node_name, ge_node_graph(loop));
}

static void backup_clear(Backup *backup) {
  if (!backup->loop) return;
  ge_node_remove(backup->loop);
  g_hash_table_unref(backup->node_names);
  g_hash_table_unref(backup->value_names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backup, backup_clear)

static void set_parameters(const GeBlock *body, const GeType *types, int count) {
  g_autoptr(GPtrArray) parameters = ge_block_parameters(body);
  for (int i = 0; i < MIN(count, (int)parameters->len); i++) {
    ge_node_set_attr(parameters->pdata[i], ge_attr_dtype("dtype", types[i].dtype));
    ge_node_set_attr(parameters->pdata[i], ge_attr_sizes("shape", types[i].dims, types[i].rank));
  }
}

/* Gives a late symbol to each size that a trip changes. True if there was a new one. */
static bool widen(const GeNode *loop, GeType *types, int count) {
  const GeNode *results = ge_block_net_output(control_block(loop, 0));
  bool widened = false;
  for (int i = 1; results && i < MIN(count, ge_node_input_count(results)); i++) {
    const GeType *first = ge_node_input_type(loop, GE_WHILE_CARRIED + i - 1),
                 *next = ge_node_input_type(results, i);
    for (int axis = 0; next->rank == first->rank && axis < first->rank; axis++) {
      if (types[i].dims[axis] != first->dims[axis] || next->dims[axis] == first->dims[axis]) {
        continue;
      }
      types[i].dims[axis] = ge_size_late_symbol(ge_node_sizes(loop), NULL);
      widened = true;
    }
  }
  return widened;
}

/* Assumes that carried values keep their first shapes, and starts again for those that do not. */
static bool infer_body(GeNode *loop, GePassContext *context, GError **error) {
  int count = 1 + ge_node_input_count(loop) - GE_WHILE_CARRIED;
  g_autofree GeType *types = g_new0(GeType, count);
  types[0].dtype = GE_INT64;
  bool may_change = false;
  for (int i = 1; i < count; i++) {
    types[i] = *ge_node_input_type(loop, GE_WHILE_CARRIED + i - 1);
    may_change |= types[i].rank > 0;
  }
  g_autoptr(GPtrArray) parameters = ge_block_parameters(control_block(loop, 0));
  if ((int)parameters->len != count) return true; /* the op's own inference says so */
  for (;;) {
    g_auto(Backup) backup = may_change ? back_up(loop) : (Backup){0};
    set_parameters(control_block(loop, 0), types, count);
    if (!infer_block(control_block(loop, 0), context, error)) return false;
    if (!widen(loop, types, count)) return true;
    restore(&backup, loop);
  }
}

static bool infer_inside(GeNode *node, GePassContext *context, GError **error) {
  if (ge_node_op(node) == &ge_op_If) return infer_branches(node, context, error);
  if (ge_node_op(node) == &ge_op_While) return infer_body(node, context, error);
  for (int i = 0; control_block(node, i); i++) {
    if (!infer_block(control_block(node, i), context, error)) return false;
  }
  return true;
}

/* A size that only the run can know contradicts nothing. */
static void warn_of_contradiction(const GePassContext *context, const GeNode *node, int port,
                                  const GeType *declared) {
  GeType inferred = *ge_value_type(ge_node_output(node, port)), comparable = inferred;
  for (int axis = 0; axis < MIN(inferred.rank, declared->rank); axis++) {
    if (ge_size_is_late(ge_node_sizes(node), inferred.dims[axis])) {
      comparable.dims[axis] = declared->dims[axis];
    }
  }
  if (declared->rank < 0 || ge_type_admits(declared, &comparable)) return;
  g_autofree char *said = ge_type_to_text(declared, ge_node_sizes(node));
  g_autofree char *found = ge_type_to_text(&inferred, ge_node_sizes(node));
  ge_pass_warn(context, node, "output %d is declared as %s, but is %s", port, said, found);
}

static bool infer_node(GeNode *node, const GePassContext *context, GError **error) {
  int count = ge_node_output_count(node);
  GeType only, *declared = count > 1 ? g_new(GeType, count) : &only;
  for (int i = 0; i < count; i++) declared[i] = *ge_value_type(ge_node_output(node, i));
  bool inferred = ge_node_infer(node, error);
  for (int i = 0; inferred && ge_node_op(node) != &ge_op_Data && i < count; i++) {
    warn_of_contradiction(context, node, i, &declared[i]);
  }
  if (count > 1) g_free(declared);
  return inferred;
}

/* Those take their types from the other branch. */
static bool has_dead_results(const GeBlock *branch) {
  const GeNode *results = ge_block_net_output(branch);
  for (int i = 0; results && i < ge_node_input_count(results); i++) {
    if (ge_node_info(ge_value_node(ge_node_input(results, i)), GE_INFO_DEAD)) return true;
  }
  return false;
}

static bool infer_block(GeBlock *block, GePassContext *context, GError **error) {
  GE_FOR_EACH_NODE(node, block) {
    GeBlock *taken = taken_branch(node);
    if (taken && !has_dead_results(taken)) { /* the other one need not even have fitting ranks */
      if (!infer_block(taken, context, error)) return false;
      inline_branch(node, taken);
      continue;
    }
    if (!infer_inside(node, context, error) || !infer_node(node, context, error)) return false;
    if (ge_node_parent(node)) fold_node(node, context);
  }
  return true;
}

GePassResult infer_shapes(GeGraph *graph, GePassContext *context, GError **error) {
  return infer_block(ge_graph_root(graph), context, error) ? GE_PASS_CHANGED : GE_PASS_FAILED;
}
