/* Options. Callers give them as lists of "name=value" that end in NULL. */
#pragma once

#include <ge/base.h>

GE_BEGIN_DECLS

typedef struct GeOptionSpec {
  const char *name;
  const char *summary;
  const char *fallback;
  const char *const *choices; /* ends in NULL; NULL for any text */
  bool per_graph;             /* a graph may override the session's value */
  int64_t most;               /* if above 0, the value is a whole number from 0 to this */
} GeOptionSpec;

typedef struct GeOptions GeOptions;

/* The graph's value, else the session's, else the default; NULL for an option that nothing
 * declares. The options own the string. */
const char *ge_options_get(const GeOptions *options, const char *name);

GE_END_DECLS
