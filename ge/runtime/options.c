#include "runtime/options.h"

#include <ge/pass.h>

struct GeOptions {
  const GeEnv *env;
  const GeOptions *parent;
  GHashTable *values;
};

const GeOptionSpec *options_find_spec(const GeEnv *env, const char *name) {
  for (int i = 0;; i++) {
    const GeOptionSpec *spec = ge_env_option_at(env, i);
    if (!spec || g_str_equal(spec->name, name)) return spec;
  }
}

/* `known` ends in NULL. */
static bool check_known(const char *what, const char *name, const char *const *known,
                        GError **error) {
  if (g_strv_contains(known, name)) return true;
  g_autofree char *expected = g_strjoinv(", ", (char **)known);
  return ge_fail(error, GE_ERROR_ARGUMENT, "unknown %s '%s'; expected one of: %s", what, name,
                 expected);
}

static bool set(GeOptions *options, const char *setting, GError **error) {
  g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
  if (g_strv_length(parts) != 2) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "option '%s' has no value; expected name=value",
                   setting);
  }
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (int i = 0; ge_env_option_at(options->env, i); i++) {
    g_ptr_array_add(names, (char *)ge_env_option_at(options->env, i)->name);
  }
  g_ptr_array_add(names, NULL);
  if (!check_known("option", parts[0], (const char **)names->pdata, error)) return false;
  const GeOptionSpec *spec = options_find_spec(options->env, parts[0]);
  if (options->parent && !spec->per_graph) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "option '%s' belongs to the session, not to a graph",
                   spec->name);
  }
  g_autofree char *what = g_strconcat(spec->name, " value", NULL);
  if (spec->choices && !check_known(what, parts[1], spec->choices, error)) return false;
  if (spec->most > 0 && !g_ascii_string_to_signed(parts[1], 10, 0, spec->most, NULL, NULL)) {
    return ge_fail(error, GE_ERROR_ARGUMENT,
                   "option '%s' is '%s'; expected a number from 0 to %" G_GINT64_FORMAT, spec->name,
                   parts[1], spec->most);
  }
  g_hash_table_insert(options->values, (char *)spec->name, g_strdup(parts[1]));
  return true;
}

static bool check_list(const GeOptions *options, const char *option, const char *what,
                       GPtrArray *known, GError **error) {
  g_ptr_array_add(known, NULL);
  g_auto(GStrv) names = options_get_list(options, option);
  for (char **name = names; *name; name++) {
    if (!check_known(what, *name, (const char **)known->pdata, error)) return false;
  }
  return true;
}

static bool check_engines_and_passes(const GeOptions *options, GError **error) {
  g_autoptr(GPtrArray) engines = g_ptr_array_new();
  g_autoptr(GPtrArray) passes = g_ptr_array_new();
  g_ptr_array_add(passes, "all");
  const GePass *pass;
  for (int i = 0; (pass = ge_env_pass_at(options->env, i)); i++) {
    if (!pass->required) g_ptr_array_add(passes, (char *)pass->name);
  }
  const GeEngine *engine;
  for (int i = 0; (engine = ge_env_engine_at(options->env, i)); i++) {
    g_ptr_array_add(engines, (char *)engine->name);
    for (int k = 0; engine->fusions && (pass = engine->fusions[k]); k++) {
      if (!pass->required) g_ptr_array_add(passes, (char *)pass->name);
    }
  }
  return check_list(options, "engines", "engine", engines, error) &&
         check_list(options, "disable_passes", "optional pass", passes, error);
}

GeOptions *options_new(const GeEnv *env, const GeOptions *parent, const char *const *list,
                       GError **error) {
  g_autoptr(GeOptions) options = g_new(GeOptions, 1);
  *options = (GeOptions){env, parent, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
  for (; list && *list; list++) {
    if (!set(options, *list, error)) return NULL;
  }
  return check_engines_and_passes(options, error) ? g_steal_pointer(&options) : NULL;
}

void options_free(GeOptions *options) {
  if (options) g_hash_table_unref(options->values);
  g_free(options);
}

const char *ge_options_get(const GeOptions *options, const char *name) {
  for (const GeOptions *level = options; level; level = level->parent) {
    const char *value = g_hash_table_lookup(level->values, name);
    if (value) return value;
  }
  const GeOptionSpec *spec = options ? options_find_spec(options->env, name) : NULL;
  return spec ? spec->fallback : NULL;
}

char **options_get_list(const GeOptions *options, const char *name) {
  char **list = g_strsplit(ge_options_get(options, name), ",", -1);
  for (char **item = list; *item; item++) g_strstrip(*item);
  return list;
}
