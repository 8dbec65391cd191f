/* Memory for tensors. Unlike GLib's, running out of it is an error and not an abort. */
#pragma once

#include <ge/base.h>

enum { MEMORY_ALIGNMENT = 64 };

/* More than any machine has, and small enough that sums of sizes cannot overflow. */
#define MEMORY_LIMIT (INT64_C(1) << 46)

static inline int64_t memory_round_up(int64_t bytes) {
  return (bytes + MEMORY_ALIGNMENT - 1) & -(int64_t)MEMORY_ALIGNMENT;
}

/* Aligned and not initialised. Release it with free(). */
void *memory_alloc(int64_t bytes, GError **error);
