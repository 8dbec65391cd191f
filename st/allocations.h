// Counts the allocations of the whole process. Only one file of a program may include this.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>

inline std::atomic<long> allocation_count;

// NOLINTBEGIN(bugprone-reserved-identifier)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// A sanitizer has its own malloc, and offers a hook.
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                                         void (*)(const volatile void *));
inline const int allocation_hook = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void *, size_t) { allocation_count++; }, [](const volatile void *) {});

#else

#pragma GCC visibility push(default)
extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

void *malloc(size_t size) noexcept {
  allocation_count++;
  return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) noexcept {
  allocation_count++;
  return __libc_calloc(count, size);
}

void *realloc(void *old, size_t size) noexcept {
  allocation_count++;
  return __libc_realloc(old, size);
}

void *aligned_alloc(size_t alignment, size_t size) noexcept {
  allocation_count++;
  return __libc_memalign(alignment, size);
}

int posix_memalign(void **result, size_t alignment, size_t size) noexcept {
  *result = aligned_alloc(alignment, size);
  return *result ? 0 : ENOMEM;
}
}
#pragma GCC visibility pop

#endif
// NOLINTEND(bugprone-reserved-identifier)

template <typename Work>
long allocations_in(Work work) {
  long before = allocation_count;
  work();
  return allocation_count - before;
}
