#include "select_flags.h"

#include <string.h>

void select_flags_clear(SelectFlags *flags) {
  g_strfreev(flags->fetches);
  g_strfreev(flags->targets);
  g_strfreev(flags->initializers);
}

GOptionEntry *select_flags_entries(SelectFlags *flags) {
  const GOptionEntry entries[] = {
      {"fetch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->fetches,
       "Output this value, in place of the model's outputs; repeatable", "NAME"},
      {"target", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->targets,
       "Run this node for its effects; repeatable", "NAME"},
      {"init", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->initializers,
       "Run this node once beforehand; repeatable", "NAME"},
      {NULL},
  };
  return g_memdup2(entries, sizeof entries);
}

static bool run_initializer(const GeGraph *graph, GeSession *session, const char *name,
                            GError **error) {
  GeGraph *selection = ge_graph_select(graph, NULL, 0, NULL, GE_NAMES(name), error);
  g_autoptr(Model) model = selection ? model_new(session, 0, selection, error) : NULL;
  if (model && model_run(model, error)) return true;
  g_prefix_error(error, "--init %s: ", name);
  return false;
}

static void clear_feed(void *data) {
  const GeFeed *feed = data;
  g_free((char *)feed->name);
  ge_tensor_unref((GeTensor *)feed->tensor);
}

/* Adds a feed for each "NAME=..." that names a value. An inner one needs its file, for the type. */
static bool add_feeds(const GeGraph *graph, char **assignments, bool are_files, GArray *feeds,
                      GError **error) {
  for (char **text = assignments; text && *text; text++) {
    const char *equals = strchr(*text, '=');
    g_autofree char *name = equals ? g_strndup(*text, equals - *text) : NULL;
    const GeValue *value = name ? ge_graph_find_value(graph, name) : NULL;
    if (!value) continue;
    bool needs_type = are_files && ge_node_op(ge_value_node(value)) != &ge_op_Data;
    GeTensor *tensor = needs_type ? ge_tensor_load(equals + 1, NULL, error) : NULL;
    if (needs_type && !tensor) return false;
    g_array_append_vals(feeds, &((GeFeed){g_steal_pointer(&name), tensor}), 1);
  }
  return true;
}

static GeGraph *select_part(const SelectFlags *flags, const InputFlags *inputs,
                            const GeGraph *graph, GError **error) {
  g_autoptr(GArray) feeds = g_array_new(false, false, sizeof(GeFeed));
  g_array_set_clear_func(feeds, clear_feed);
  if (!add_feeds(graph, inputs->files, true, feeds, error) ||
      !add_feeds(graph, inputs->shapes, false, feeds, error)) {
    return NULL;
  }
  return ge_graph_select(graph, (GeFeed *)feeds->data, (int)feeds->len,
                         (const char *const *)flags->fetches, (const char *const *)flags->targets,
                         error);
}

Model *select_flags_load(const SelectFlags *flags, const InputFlags *inputs, const GeEnv *env,
                         GeSession *session, const char *path, GError **error) {
  g_autoptr(GeGraph) graph = ge_graph_load(env, path, error);
  if (!graph) return NULL;
  for (char **name = flags->initializers; name && *name; name++) {
    if (!run_initializer(graph, session, *name, error)) return NULL;
  }
  GeGraph *part = flags->fetches || flags->targets ? select_part(flags, inputs, graph, error)
                                                   : g_steal_pointer(&graph);
  return part ? model_new(session, 0, part, error) : NULL;
}
