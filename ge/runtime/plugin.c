#include <ge/plugin.h>
#include <gmodule.h>

#include "graph/error.h"

bool ge_env_load_plugin(GeEnv *env, const char *path, GError **error) {
  /* A full path keeps the loader from searching for another library of that name. */
  g_autofree char *full = g_canonicalize_filename(path, NULL);
  GModule *module = g_module_open(full, G_MODULE_BIND_LOCAL);
  if (!module) {
    return ge_fail(error, GE_ERROR_FILE, "%s: cannot load the plug-in: %s", path, g_module_error());
  }
  gpointer symbol = NULL;
  const GePlugin *plugin = g_module_symbol(module, "ge_plugin", &symbol) ? symbol : NULL;
  if (plugin && plugin->version == GE_PLUGIN_VERSION) {
    g_module_make_resident(module);
    bool installed = plugin->install(env, error);
    g_module_close(module);
    return installed || error_add_context(error, "%s: ", path);
  }
  if (plugin) {
    ge_fail(error, GE_ERROR_UNSUPPORTED,
            "%s: the plug-in has version %d; rebuild it for version %d", path, plugin->version,
            GE_PLUGIN_VERSION);
  } else {
    ge_fail(error, GE_ERROR_FORMAT, "%s: it is no plug-in, since it lacks GE_DEFINE_PLUGIN", path);
  }
  g_module_close(module);
  return false;
}
