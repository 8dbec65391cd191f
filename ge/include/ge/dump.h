/* An observer that saves the graph before or after the passes that you name:
 *
 *   g_autoptr(GeDumper) dumper = ge_dumper_new(env, &(GeDumpOptions){.after = names}, &error);
 */
#pragma once

#include <ge/env.h>

GE_BEGIN_DECLS

typedef struct GeDumpOptions {
  const char *const *before, *const *after; /* passes, or "all"; each ends in NULL, or is NULL */
  const char *format;                       /* "text" (also for NULL), "json" or "dot" */
  const char *folder; /* gets files such as 001-after-infer.txt; NULL for stderr, but not as JSON */
} GeDumpOptions;

typedef struct GeDumper GeDumper;

/* Adds itself to the observers of `env`, which must already have the passes. It copies the options
 * and makes the folder. Free it after the last use of the environment. */
GeDumper *ge_dumper_new(GeEnv *env, const GeDumpOptions *options, GError **error);
void ge_dumper_free(GeDumper *dumper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeDumper, ge_dumper_free)

/* Reports the first dump that could not be written since the last report. So does the next run. */
GE_MUST_CHECK bool ge_dumper_check(GeDumper *dumper, GError **error);

GE_END_DECLS
