/* Memory that is handed out in small pieces and freed all at once. */
#pragma once

#include <ge/base.h>

typedef struct Arena {
  GSList *chunks;
  char *next;
  size_t left, chunk_size;
} Arena;

/* Zeroed, and aligned for any scalar. */
void *arena_alloc(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
const char *arena_string(Arena *arena, const char *text);
void arena_clear(Arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (size_t)(count)))

/* A list that grows inside an arena. */
#define LIST(type)   \
  struct {           \
    type *at;        \
    int count, room; \
  }
#define LIST_APPEND(arena, list, item)                                                           \
  ((list).at = arena_make_room(arena, (list).at, sizeof *(list).at, (list).count, &(list).room), \
   (list).at[(list).count++] = (item))
/* Of a list of pointers; NULL if there is no such item. */
#define LIST_GET(list, index) ((index) >= 0 && (index) < (list).count ? (list).at[index] : NULL)

/* Returns `items`, or a larger copy, with room for one more. */
void *arena_make_room(Arena *arena, void *items, size_t item_size, int count, int *room);
