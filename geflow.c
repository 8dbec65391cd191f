/* The default environment: the one file that names every built-in. */
#include "engines/cpu/cpu.h"
#include "engines/reference/reference.h"
#include "passes/passes.h"

GeEnv *ge_env_new_default(void) {
  g_autoptr(GeEnv) env = ge_env_new();
  bool filled = ge_env_add_engine(env, &ge_engine_reference, NULL) &&
                ge_env_add_engine(env, &ge_engine_cpu, NULL);
  for (const GePass *const *pass = ge_pipeline; filled && *pass; pass++) {
    filled = ge_env_add_pass(env, *pass, NULL, NULL);
  }
  ge_env_set_place_for_passes(env, "simplify");
  ge_env_set_evaluator(env, &ge_engine_reference);
  return filled ? g_steal_pointer(&env) : NULL;
}
