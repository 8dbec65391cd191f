#include "heap.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, POISON = 0xff };

typedef struct Allocation {
  const GeEngine *owner;
  char *decoy, *contents;
  size_t bytes;
} Allocation;

struct Heap {
  pthread_mutex_t lock;
  GTree *allocations; /* by decoy */
};

static int compare_addresses(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void allocation_free(gpointer data) {
  Allocation *allocation = data;
  free(allocation->decoy);
  free(allocation->contents);
  g_free(allocation);
}

Heap *heap_new(void) {
  Heap *heap = g_new(Heap, 1);
  *heap = (Heap){PTHREAD_MUTEX_INITIALIZER,
                 g_tree_new_full(compare_addresses, NULL, NULL, allocation_free)};
  return heap;
}

void heap_free(Heap *heap) {
  g_tree_unref(heap->allocations);
  g_free(heap);
}

/* With the lock held. A NULL owner is any. */
static size_t bytes_held(const Heap *heap, const GeEngine *owner) {
  size_t bytes = 0;
  for (GTreeNode *at = g_tree_node_first(heap->allocations); at; at = g_tree_node_next(at)) {
    const Allocation *allocation = g_tree_node_value(at);
    if (!owner || allocation->owner == owner) bytes += allocation->bytes;
  }
  return bytes;
}

static char *poisoned(size_t bytes) {
  void *memory;
  return posix_memalign(&memory, ALIGNMENT, bytes) ? NULL : memset(memory, POISON, bytes);
}

static void *add_allocation(Heap *heap, const GeEngine *owner, size_t bytes, GError **error) {
  Allocation *allocation = g_new(Allocation, 1);
  *allocation = (Allocation){owner, poisoned(bytes), poisoned(bytes), bytes};
  if (!allocation->decoy || !allocation->contents) {
    allocation_free(allocation);
    ge_fail(error, GE_ERROR_LIMIT, "the host has too little memory to fake %zu bytes", bytes);
    return NULL;
  }
  g_tree_insert(heap->allocations, allocation->decoy, allocation);
  return allocation->decoy;
}

void *heap_allocate(Heap *heap, const GeEngine *owner, size_t bytes, size_t cap, GError **error) {
  void *address = NULL;
  pthread_mutex_lock(&heap->lock);
  size_t left = cap ? cap - bytes_held(heap, owner) : SIZE_MAX;
  if (bytes <= left) {
    address = add_allocation(heap, owner, bytes, error);
  } else {
    ge_fail(error, GE_ERROR_LIMIT, "out of memory: %zu bytes are wanted, and %zu of %zu are left",
            bytes, left, cap);
  }
  pthread_mutex_unlock(&heap->lock);
  return address;
}

void heap_release(Heap *heap, void *address) {
  pthread_mutex_lock(&heap->lock);
  g_tree_remove(heap->allocations, address);
  pthread_mutex_unlock(&heap->lock);
}

size_t heap_bytes_in_use(Heap *heap) {
  pthread_mutex_lock(&heap->lock);
  size_t bytes = bytes_held(heap, NULL);
  pthread_mutex_unlock(&heap->lock);
  return bytes;
}

/* Zeroed if none holds the address. */
static Allocation find(Heap *heap, const void *address) {
  Allocation found = {0};
  pthread_mutex_lock(&heap->lock);
  GTreeNode *above = g_tree_upper_bound(heap->allocations, address);
  GTreeNode *at = above ? g_tree_node_previous(above) : g_tree_node_last(heap->allocations);
  if (at) found = *(const Allocation *)g_tree_node_value(at);
  pthread_mutex_unlock(&heap->lock);
  return (uintptr_t)address - (uintptr_t)found.decoy < found.bytes ? found : (Allocation){0};
}

const GeEngine *heap_owner(Heap *heap, const void *address) {
  return find(heap, address).owner;
}

char *heap_contents(Heap *heap, const GeEngine *owner, const void *address, size_t bytes,
                    GError **error) {
  Allocation found = find(heap, address);
  size_t offset = (uintptr_t)address - (uintptr_t)found.decoy;
  if (!found.owner || found.owner != owner) {
    ge_fail(error, GE_ERROR_RUN, "is in the memory of %s, not of %s: a copy is missing",
            found.owner ? found.owner->name : "the host", owner->name);
    return NULL;
  }
  if (bytes > found.bytes - offset) {
    ge_fail(error, GE_ERROR_RUN, "ends %zu bytes past its allocation in %s",
            offset + bytes - found.bytes, owner->name);
    return NULL;
  }
  return found.contents + offset;
}
