/* A read of a variable is a view of it, unless the variable is written while that is in use. */
#include "timeline.h"

static void copy_read(GeNode *read, const GPtrArray *aliases) {
  GeValue *contents = ge_node_output(read, 0);
  GeNode *copy = CONNECT(insert_node_after(read, &ge_op_Transfer), contents);
  GeValue *kept = ge_node_output(copy, 0);
  GeStorage storage = *ge_value_storage(contents);
  move_aliases(aliases, kept);
  ge_value_set_type(kept, ge_value_type(contents));
  ge_value_set_storage(kept, ge_value_storage(contents));
  ge_value_set_storage(contents, &storage);
  ge_value_replace(contents, kept);
  for (int i = 0; i < ge_node_control_output_count(read); i++) {
    ge_node_add_control_input(ge_node_control_output(read, i), copy);
  }
}

GePassResult keep_reads(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                        G_GNUC_UNUSED GError **error) {
  g_auto(Timeline) timeline = timeline_of(graph);
  bool changed = false;
  for (guint i = 0; i < timeline.nodes->len; i++) {
    GeNode *read = timeline.nodes->pdata[i];
    if (ge_node_op(read) != &ge_op_ReadVariable || !ge_value_uses(ge_node_output(read, 0))) {
      continue;
    }
    g_autoptr(GPtrArray) aliases = aliases_of(ge_node_output(read, 0));
    if (!outlives_write(&timeline, aliases, base_of(read, 0), read)) continue;
    copy_read(read, aliases);
    changed = true;
  }
  return changed_if(changed);
}
