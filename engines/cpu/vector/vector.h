/* Vectors of floats, on the compiler's extensions. The level's header gives the width, the shape of
 * the tile, and an intrinsic for each operation that it can do better than the forms here. */
#pragma once

#include <math.h>
#include <string.h>

#include "../routines.h"
#include LEVEL_HEADER

typedef float Vec __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t Ints __attribute__((vector_size(LANES * sizeof(float))));

/* For code that is only fast once its caller's constants have shaped it. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
/* Each level's build of a routine has its own name. */
#define AT_LEVEL(name) G_PASTE(name##_, LEVEL)

INLINE Vec v_splat(float number) {
  return number - (Vec){0};
}

INLINE Vec v_load(const void *from) {
  Vec value;
  memcpy(&value, from, sizeof value);
  return value;
}

INLINE void v_store(void *to, Vec value) {
  memcpy(to, &value, sizeof value);
}

#ifndef v_load_part
/* The first `count` lanes, from 1 to LANES; the others load as 0. */
INLINE Vec v_load_part(const void *from, int64_t count) {
  if (count == LANES) return v_load(from);
  float lanes[LANES] = {0};
  for (int i = 0; i < LANES - 1; i++) {
    if (i < count) memcpy(&lanes[i], (const char *)from + i * sizeof(float), sizeof(float));
  }
  return v_load(lanes);
}

INLINE void v_store_part(void *to, Vec value, int64_t count) {
  if (count == LANES) {
    v_store(to, value);
    return;
  }
  for (int i = 0; i < LANES - 1; i++) {
    if (i < count) memcpy((char *)to + i * sizeof(float), &(float){value[i]}, sizeof(float));
  }
}

INLINE Vec v_select(Ints mask, Vec a, Vec b) {
  return (Vec)((mask & (Ints)a) | (~mask & (Ints)b));
}

/* These two keep a NaN in `a`. */
INLINE Vec v_at_least(Vec a, Vec low) {
  return v_select(a < low, low, a);
}

INLINE Vec v_at_most(Vec a, Vec high) {
  return v_select(a > high, high, a);
}

INLINE Vec v_sqrt(Vec a) {
  for (int i = 0; i < LANES; i++) a[i] = sqrtf(a[i]);
  return a;
}
#endif

#ifndef v_times_power_of_2
/* In two halves, so that the result may overflow or be subnormal. `power` is a whole number. */
INLINE Vec v_times_power_of_2(Vec a, Vec power) {
  typedef uint32_t Bits __attribute__((vector_size(sizeof(Vec))));
  Ints whole = __builtin_convertvector(power, Ints), half = whole >> 1;
  return a * (Vec)((Bits)(half + 127) << 23) * (Vec)((Bits)(whole - half + 127) << 23);
}
#endif

/* A whole vector when `count` is the constant LANES, which some levels do faster. */
INLINE Vec v_load_some(const void *from, int64_t count) {
  if (__builtin_constant_p(count) && count == LANES) return v_load(from);
  return v_load_part(from, count);
}

INLINE void v_store_some(void *to, Vec value, int64_t count) {
  if (__builtin_constant_p(count) && count == LANES) {
    v_store(to, value);
  } else {
    v_store_part(to, value, count);
  }
}

/* Runs the statement with `at` on each vector of `count` floats, of which `lanes` exist. */
#define FOR_EACH_VECTOR(count, ...)              \
  do {                                           \
    int64_t at = 0;                              \
    for (; at + LANES <= (count); at += LANES) { \
      const int64_t lanes = LANES;               \
      __VA_ARGS__;                               \
    }                                            \
    if (at < (count)) {                          \
      const int64_t lanes = (count)-at;          \
      __VA_ARGS__;                               \
    }                                            \
  } while (0)

/* `value` in the first `count` lanes, and `rest` in the others. */
INLINE Vec v_keep(Vec value, int64_t count, float rest) {
  static const int32_t order[MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  if (count == LANES) return value;
  return v_select((Ints)v_load(order) < (int32_t)count, value, v_splat(rest));
}

void AT_LEVEL(run_tile)(const Tile *tile, int rows, int vectors);
extern const SpanFunc AT_LEVEL(span_functions)[GE_FUNCTION_COUNT];
void AT_LEVEL(window_line)(const WindowLine *line);
void AT_LEVEL(winograd_filter)(float *out, int64_t plane, const float *taps, int64_t width);
void AT_LEVEL(winograd_input)(float *out, int64_t plane, const float *const *pixels,
                              int64_t channels);
void AT_LEVEL(winograd_output)(const Patch *patch, const float *in, int64_t plane);
void AT_LEVEL(softmax)(float *out, const float *in, int64_t count, float scale, const float *mask,
                       int64_t mask_step);
void AT_LEVEL(normalize)(float *out, const float *in, int64_t count, float epsilon,
                         const float *scale, const float *bias);
double AT_LEVEL(reduce_line)(Reduction reduction, const float *in, int64_t count);
void AT_LEVEL(reduce_columns)(Reduction reduction, float *out, const float *in, int64_t pitch,
                              int64_t rows, int64_t columns, float factor);
void AT_LEVEL(transpose)(char *out, int64_t out_pitch, const char *in, int64_t in_pitch,
                         int64_t rows, int64_t columns);
