#include "runtime/env.h"

#include <ge/ops.h>
#include <ge/pass.h>

#include "runtime/options.h"
#include "runtime/workers.h"

struct GeEnv {
  GHashTable *ops;
  GPtrArray *passes, *engines, *options, *observers;
  char *place_for_passes;
  const GeEngine *evaluator;
};

static const GeOptionSpec session_options[] = {
    {"threads", "Threads for kernels; 0 is as many as this process may use", "0",
     .most = MAX_WORKERS},
    {"engines", "The only engines that may compute, best first, with commas; empty is all", "",
     .per_graph = true},
    {"disable_passes", "Optional passes to skip, with commas, or \"all\"", "", .per_graph = true},
    {"iterations_per_loop", "Steps in each run, looped inside the graph; 0 is no loop", "0",
     .per_graph = true, .most = INT64_MAX},
    {"why_not", "A node at which each rule tells the observers why it does not fire", "",
     .per_graph = true},
    {NULL},
};

#define OP_ADDRESS(name) &ge_op_##name,
#define FUNCTION_OP_ADDRESS(name, ...) OP_ADDRESS(name)
static const GeOp *const built_in_ops[] = {GE_OPS(OP_ADDRESS) GE_FUNCTIONS(FUNCTION_OP_ADDRESS)};

bool op_is_built_in(const GeOp *op) {
  for (size_t i = 0; i < G_N_ELEMENTS(built_in_ops); i++) {
    if (op == built_in_ops[i]) return true;
  }
  return false;
}

static void add_options(GeEnv *env, const GeOptionSpec *specs) {
  for (; specs && specs->name; specs++) g_ptr_array_add(env->options, (gpointer)specs);
}

GeEnv *ge_env_new(void) {
  GeEnv *env = g_atomic_rc_box_new0(GeEnv);
  env->ops = g_hash_table_new(g_str_hash, g_str_equal);
  env->passes = g_ptr_array_new();
  env->engines = g_ptr_array_new();
  env->options = g_ptr_array_new();
  env->observers = g_ptr_array_new();
  add_options(env, session_options);
  for (size_t i = 0; i < G_N_ELEMENTS(built_in_ops); i++) {
    g_hash_table_insert(env->ops, (gpointer)built_in_ops[i]->name, (gpointer)built_in_ops[i]);
  }
  return env;
}

GeEnv *ge_env_ref(GeEnv *env) {
  return g_atomic_rc_box_acquire(env);
}

static void env_clear(gpointer box) {
  GeEnv *env = box;
  g_hash_table_unref(env->ops);
  g_ptr_array_unref(env->passes);
  g_ptr_array_unref(env->engines);
  g_ptr_array_unref(env->options);
  g_ptr_array_unref(env->observers);
  g_free(env->place_for_passes);
}

void ge_env_unref(GeEnv *env) {
  if (env) g_atomic_rc_box_release_full(env, env_clear);
}

static bool check_name(const char *what, const char *name, bool taken, GError **error) {
  if (!name) return ge_fail(error, GE_ERROR_ARGUMENT, "the %s has no name", what);
  return !taken || ge_fail(error, GE_ERROR_EXISTS, "the %s name '%s' is taken", what, name);
}

bool ge_env_add_op(GeEnv *env, const GeOp *op, GError **error) {
  if (!check_name("op", op->name, op->name && ge_env_find_op(env, op->name), error)) return false;
  return g_hash_table_insert(env->ops, (gpointer)op->name, (gpointer)op);
}

static int pass_index(const GeEnv *env, const char *name) {
  for (int i = 0; ge_env_pass_at(env, i); i++) {
    if (!g_strcmp0(ge_env_pass_at(env, i)->name, name)) return i;
  }
  return -1;
}

static bool insert_pass(GeEnv *env, const GePass *pass, const char *neighbour, int offset,
                        GError **error) {
  if (!check_name("pass", pass->name, pass_index(env, pass->name) >= 0, error)) return false;
  if (!!pass->run + !!pass->rules + !!pass->visit != 1) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "pass '%s' needs exactly one of run, rules and visit",
                   pass->name);
  }
  int index = pass_index(env, neighbour ? neighbour : env->place_for_passes);
  if (neighbour && index < 0) {
    return ge_fail(error, GE_ERROR_NOT_FOUND, "there is no pass '%s'", neighbour);
  }
  g_ptr_array_insert(env->passes, neighbour ? index + offset : index, (gpointer)pass);
  return true;
}

bool ge_env_add_pass(GeEnv *env, const GePass *pass, const char *before, GError **error) {
  return insert_pass(env, pass, before, 0, error);
}

bool ge_env_add_pass_after(GeEnv *env, const GePass *pass, const char *after, GError **error) {
  return insert_pass(env, pass, after, 1, error);
}

void ge_env_set_place_for_passes(GeEnv *env, const char *before) {
  g_free(env->place_for_passes);
  env->place_for_passes = g_strdup(before);
}

void ge_env_add_observer(GeEnv *env, const GeObserver *observer) {
  g_ptr_array_add(env->observers, (gpointer)observer);
}

bool ge_env_add_engine(GeEnv *env, const GeEngine *engine, GError **error) {
  if (engine->version != GE_ENGINE_VERSION) {
    return ge_fail(error, GE_ERROR_UNSUPPORTED, "the engine's table has version %d; expected %d",
                   engine->version, GE_ENGINE_VERSION);
  }
  if (!check_name("engine", engine->name, ge_env_find_engine(env, engine->name), error)) {
    return false;
  }
  if (!engine->refuse || !engine->compile) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "engine '%s' needs refuse and compile", engine->name);
  }
  for (const GeOptionSpec *spec = engine->options; spec && spec->name; spec++) {
    if (!check_name("option", spec->name, options_find_spec(env, spec->name), error)) return false;
  }
  g_ptr_array_insert(env->engines, 0, (gpointer)engine);
  add_options(env, engine->options);
  return true;
}

void ge_env_set_evaluator(GeEnv *env, const GeEngine *engine) {
  env->evaluator = engine;
}

const GeOp *ge_env_find_op(const GeEnv *env, const char *name) {
  return g_hash_table_lookup(env->ops, name);
}

const GeEngine *ge_env_find_engine(const GeEnv *env, const char *name) {
  for (int i = 0; ge_env_engine_at(env, i); i++) {
    if (!g_strcmp0(ge_env_engine_at(env, i)->name, name)) return ge_env_engine_at(env, i);
  }
  return NULL;
}

const GeEngine *ge_env_evaluator(const GeEnv *env) {
  return env->evaluator;
}

static const void *item_at(const GPtrArray *list, int index) {
  return (guint)index < list->len ? list->pdata[index] : NULL;
}

const GePass *ge_env_find_pass(const GeEnv *env, const char *name) {
  return ge_env_pass_at(env, pass_index(env, name));
}

const GeObserver *ge_env_observer_at(const GeEnv *env, int index) {
  return item_at(env->observers, index);
}

const GePass *ge_env_pass_at(const GeEnv *env, int index) {
  return item_at(env->passes, index);
}

const GeEngine *ge_env_engine_at(const GeEnv *env, int index) {
  return item_at(env->engines, index);
}

const GeOptionSpec *ge_env_option_at(const GeEnv *env, int index) {
  return item_at(env->options, index);
}
