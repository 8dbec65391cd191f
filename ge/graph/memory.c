#include "graph/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *memory_alloc(int64_t bytes, GError **error) {
  /* Huge pages spare a large buffer most of its page faults and TLB misses. */
  bool huge = bytes >= HUGE_PAGE;
  void *memory = NULL;
  if (bytes > MEMORY_LIMIT ||
      posix_memalign(&memory, huge ? HUGE_PAGE : MEMORY_ALIGNMENT, (size_t)MAX(bytes, 1))) {
    ge_fail(error, GE_ERROR_LIMIT, "cannot allocate %" G_GINT64_FORMAT " bytes", bytes);
    return NULL;
  }
  if (huge) madvise(memory, (size_t)bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return memory;
}
