#include "graph/arena.h"

#include <stdlib.h>
#include <string.h>

#include "graph/memory.h"

/* Chunks grow, so that a large graph lies in huge pages. */
enum { FIRST_CHUNK = 1 << 14, LARGEST_CHUNK = 1 << 22, ALIGNMENT = 8 };

void *arena_alloc(Arena *arena, size_t size) {
  size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (size > arena->left) {
    arena->chunk_size = CLAMP(2 * arena->chunk_size, FIRST_CHUNK, LARGEST_CHUNK);
    arena->left = MAX(size, arena->chunk_size);
    arena->next = memory_alloc((int64_t)arena->left, NULL);
    if (!arena->next) g_error("out of memory"); /* as GLib's own small allocations do */
    arena->chunks = g_slist_prepend(arena->chunks, arena->next);
  }
  arena->left -= size;
  arena->next += size;
  return memset(arena->next - size, 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
  void *copy = arena_alloc(arena, size);
  return size ? memcpy(copy, data, size) : copy;
}

const char *arena_string(Arena *arena, const char *text) {
  return text ? arena_copy(arena, text, strlen(text) + 1) : NULL;
}

void arena_clear(Arena *arena) {
  g_slist_free_full(arena->chunks, free);
  *arena = (Arena){0};
}

void *arena_make_room(Arena *arena, void *items, size_t item_size, int count, int *room) {
  if (count < *room) return items;
  *room = MAX(2, 2 * count);
  void *larger = arena_alloc(arena, item_size * (size_t)*room);
  return count ? memcpy(larger, items, item_size * (size_t)count) : larger;
}
