#include "engine.h"
#include "op.h"
#include "watcher.h"

/* All that a reset replaces. */
typedef struct World {
  GeEnv *env;
  Log *log;
  Heap *heap;
  Watcher *watcher;
  GPtrArray *engines, *ops;
} World;

struct GeFakeEnv {
  World *world;
  GPtrArray *worlds; /* the old ones too, since sessions may still use them */
};

/* The built-in passes, and of the engines only the evaluator. */
static GeEnv *bare_env(void) {
  g_autoptr(GeEnv) built_in = ge_env_new_default();
  GeEnv *env = ge_env_new();
  bool filled = ge_env_add_engine(env, ge_env_evaluator(built_in), NULL);
  for (int i = 0; filled && ge_env_pass_at(built_in, i); i++) {
    filled = ge_env_add_pass(env, ge_env_pass_at(built_in, i), NULL, NULL);
  }
  ge_env_set_evaluator(env, ge_env_evaluator(built_in));
  ge_env_set_place_for_passes(env, "simplify");
  return env;
}

static World *world_new(void) {
  World world = {bare_env(), log_new(), heap_new()};
  world.watcher = watcher_new(world.env, world.heap);
  world.engines = g_ptr_array_new_with_free_func((GDestroyNotify)fake_engine_free);
  world.ops = g_ptr_array_new_with_free_func((GDestroyNotify)fake_op_free);
  return g_memdup2(&world, sizeof world);
}

static void world_free(gpointer data) {
  World *world = data;
  ge_env_unref(world->env);
  watcher_free(world->watcher);
  heap_free(world->heap);
  log_free(world->log);
  g_ptr_array_unref(world->engines);
  g_ptr_array_unref(world->ops);
  g_free(world);
}

GeFakeEnv *ge_fake_env_new(void) {
  GeFakeEnv *fake = g_new(GeFakeEnv, 1);
  fake->worlds = g_ptr_array_new_with_free_func(world_free);
  ge_fake_env_reset(fake);
  return fake;
}

void ge_fake_env_free(GeFakeEnv *fake) {
  if (fake) g_ptr_array_unref(fake->worlds);
  g_free(fake);
}

void ge_fake_env_reset(GeFakeEnv *fake) {
  g_ptr_array_add(fake->worlds, fake->world = world_new());
}

void ge_fake_env_install_default(GeFakeEnv *fake) {
  static const GeFakeEngine engines[] = {
      {.name = "host"},
      {.name = "device", .own_memory = true, .own_stream = true, .forwards = true},
  };
  ge_fake_env_reset(fake);
  for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
    if (!ge_fake_env_install_engine(fake, &engines[i], NULL)) return;
  }
}

GeEnv *ge_fake_env_get(const GeFakeEnv *fake) {
  return fake->world->env;
}

/* The environment sees only the wrapper, so it is asked about the real table apart. */
static bool check_wrapped(const GeEngine *wrapped, GError **error) {
  g_autoptr(GeEnv) scratch = ge_env_new();
  return ge_env_add_engine(scratch, wrapped, error);
}

bool ge_fake_env_install_engine(GeFakeEnv *fake, const GeFakeEngine *spec, GError **error) {
  const World *world = fake->world;
  if (spec->wraps && !check_wrapped(spec->wraps, error)) return false;
  FakeEngine *engine = fake_engine_new(spec, ge_env_evaluator(world->env), world->log, world->heap);
  g_ptr_array_add(world->engines, engine);
  return ge_env_add_engine(world->env, &engine->table, error);
}

const GeOp *ge_fake_env_install_op(GeFakeEnv *fake, const GeFakeOp *spec, GError **error) {
  GeOp *op = fake_op_new(spec);
  g_ptr_array_add(fake->world->ops, op);
  return ge_env_add_op(fake->world->env, op, error) ? op : NULL;
}

GArray *ge_fake_env_calls(GeFakeEnv *fake, unsigned kinds) {
  return log_calls(fake->world->log, kinds);
}

void ge_fake_env_clear_calls(GeFakeEnv *fake) {
  log_clear(fake->world->log);
}

size_t ge_fake_env_bytes_in_use(GeFakeEnv *fake) {
  return heap_bytes_in_use(fake->world->heap);
}

void ge_fake_env_fail(GeFakeEnv *fake, const GeFakeFault *fault) {
  log_set_fault(fake->world->log, fault);
}

void ge_fake_env_set_seed(GeFakeEnv *fake, uint32_t seed) {
  watcher_set_seed(fake->world->watcher, seed);
}

void ge_fake_env_keep_graph_after(GeFakeEnv *fake, const char *pass) {
  watcher_keep_graph_after(fake->world->watcher, pass);
}

const GeGraph *ge_fake_env_graph_after(GeFakeEnv *fake, const char *pass) {
  return watcher_graph_after(fake->world->watcher, pass);
}
