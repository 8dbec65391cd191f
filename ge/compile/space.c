#include "compile/space.h"

#include <stdlib.h>
#include <string.h>

#include "graph/error.h"
#include "graph/memory.h"

void *space_alloc(Space space, int64_t bytes, GError **error) {
  if (!space.engine || bytes > MEMORY_LIMIT) return memory_alloc(bytes, error);
  void *memory = space.engine->memory->allocate(space.state, (size_t)MAX(bytes, 1), error);
  if (!memory) error_add_context(error, "engine '%s': ", space.engine->name);
  return memory;
}

void space_free(Space space, void *memory) {
  if (!space.engine) free(memory);
  if (space.engine && memory) space.engine->memory->release(space.state, memory);
}

bool space_copy(Space to_space, void *to, Space from_space, const void *from, size_t bytes,
                GError **error) {
  if (!bytes || (to == from && to_space.engine == from_space.engine)) return true;
  Space device = to_space.engine ? to_space : from_space, host = {0};
  if (!device.engine) return memcpy(to, from, bytes);
  if (!from_space.engine || from_space.engine == device.engine) {
    return device.engine->memory->copy(device.state, to, !to_space.engine, from, !from_space.engine,
                                       bytes, error) ||
           error_add_context(error, "engine '%s': ", device.engine->name);
  }
  void *between = memory_alloc((int64_t)bytes, error);
  bool copied = between && space_copy(host, between, from_space, from, bytes, error) &&
                space_copy(to_space, to, host, between, bytes, error);
  free(between);
  return copied;
}

typedef struct Allocation {
  Space space;
  void *memory;
} Allocation;

static void allocation_free(gpointer data) {
  Allocation *allocation = data;
  space_free(allocation->space, allocation->memory);
  g_free(allocation);
}

GeTensor *space_new_tensor(Space space, const GeType *type, GError **error) {
  if (!space.engine) return ge_tensor_new(type, error);
  int64_t count = MIN(ge_type_count(type), MEMORY_LIMIT + 1);
  Allocation allocation = {space,
                           space_alloc(space, count * (int64_t)ge_dtype_size(type->dtype), error)};
  if (!allocation.memory) return NULL;
  return ge_tensor_wrap(type, allocation.memory, allocation_free,
                        g_memdup2(&allocation, sizeof allocation), error);
}
