/* Memory of the host or of an engine. */
#pragma once

#include "compile/context.h"

typedef struct Space {
  const GeEngine *engine; /* NULL for the host */
  void *state;
} Space;

static inline Space space_in(const GePassContext *context, const GeEngine *engine) {
  return (Space){engine, engine ? ge_pass_engine_state(context, engine) : NULL};
}

void *space_alloc(Space space, int64_t bytes, GError **error);
void space_free(Space space, void *memory);
bool space_copy(Space to_space, void *to, Space from_space, const void *from, size_t bytes,
                GError **error);
/* A tensor whose data is an address in that space. */
GeTensor *space_new_tensor(Space space, const GeType *type, GError **error);
