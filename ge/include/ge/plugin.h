/* A plug-in is a shared library that adds ops, passes and engines to an environment:
 *
 *   GE_DEFINE_PLUGIN(env, error) {
 *     return ge_env_add_pass(env, &my_pass, NULL, error);
 *   }
 */
#pragma once

#include <ge/env.h>

GE_BEGIN_DECLS

/* It changes whenever a public struct does. */
enum { GE_PLUGIN_VERSION = 1 };

typedef struct GePlugin {
  int version;
  bool (*install)(GeEnv *env, GError **error);
} GePlugin;

/* Runs the library's code, so load only what you trust. It stays loaded until the process ends. */
GE_MUST_CHECK bool ge_env_load_plugin(GeEnv *env, const char *path, GError **error);

/* The one symbol that a plug-in exports. */
extern const GePlugin ge_plugin;

GE_END_DECLS

#define GE_DEFINE_PLUGIN(env, error)                                 \
  static bool ge_plugin_install(GeEnv *env, GError **error);         \
  const GePlugin ge_plugin = {GE_PLUGIN_VERSION, ge_plugin_install}; \
  static bool ge_plugin_install(GeEnv *env, GError **error)
