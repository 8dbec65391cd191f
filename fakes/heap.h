/* The memory of every faked device in one environment. Any thread may use it.
 *
 * An address that it hands out leads to a decoy, and the contents lie elsewhere. So a host that
 * follows one finds only NaN, and does not crash before the checker can name the node. */
#pragma once

#include <ge/fakes.h>

typedef struct Heap Heap;

Heap *heap_new(void);
void heap_free(Heap *heap);

/* `cap` bounds all that `owner` holds; 0 is none. */
void *heap_allocate(Heap *heap, const GeEngine *owner, size_t bytes, size_t cap, GError **error);
void heap_release(Heap *heap, void *address);
size_t heap_bytes_in_use(Heap *heap);

/* NULL for the host's memory. */
const GeEngine *heap_owner(Heap *heap, const void *address);
/* Where the bytes really lie. Fails unless all of them are in one allocation of `owner`'s. */
char *heap_contents(Heap *heap, const GeEngine *owner, const void *address, size_t bytes,
                    GError **error);
