#pragma once

#include <ge/env.h>

/* A graph's options have the session's as their parent. Both `env` and `parent` must outlive the
 * result. Checks every name, and the engines and passes that the values name. */
GeOptions *options_new(const GeEnv *env, const GeOptions *parent, const char *const *list,
                       GError **error);
void options_free(GeOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeOptions, options_free)

/* NULL if nothing declares it. */
const GeOptionSpec *options_find_spec(const GeEnv *env, const char *name);

/* A value with commas, as a list. Free it with g_strfreev. */
char **options_get_list(const GeOptions *options, const char *name);
