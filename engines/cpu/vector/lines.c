/* Reductions, and the ops that reduce a line and then rewrite it. */
#include "functions.h"

/* A float sum is passed on after this many floats, so that its error does not grow with the line.
 */
enum { SUM_BLOCK = 2048, WAYS = 4 };

INLINE float neutral(Reduction reduction) {
  return reduction == REDUCE_SUM ? 0 : reduction == REDUCE_MAX ? -INFINITY : INFINITY;
}

INLINE Vec combine(Reduction reduction, Vec a, Vec b) {
  return reduction == REDUCE_SUM ? a + b : reduction == REDUCE_MAX ? v_max(a, b) : v_min(a, b);
}

INLINE float across_lanes(Reduction reduction, Vec a) {
  UNROLL for (int width = LANES; width > 1; width /= 2) {
    a = combine(reduction, __builtin_shufflevector(a, a, ZIP_LOW),
                __builtin_shufflevector(a, a, ZIP_HIGH));
  }
  return a[0];
}

INLINE float reduce_block(Reduction reduction, const float *in, int64_t count) {
  Vec ways[WAYS];
  UNROLL for (int w = 0; w < WAYS; w++) ways[w] = v_splat(neutral(reduction));
  for (; count >= (int64_t)WAYS * LANES; count -= (int64_t)WAYS * LANES) {
    UNROLL for (int w = 0; w < WAYS; w++, in += LANES) ways[w] =
        combine(reduction, ways[w], v_load(in));
  }
  FOR_EACH_VECTOR(
      count, ways[0] = combine(reduction, ways[0],
                               v_keep(v_load_some(in + at, lanes), lanes, neutral(reduction))));
  return across_lanes(reduction, combine(reduction, combine(reduction, ways[0], ways[1]),
                                         combine(reduction, ways[2], ways[3])));
}

static double sum_line(const float *in, int64_t count) {
  double sum = 0;
  for (int64_t at = 0; at < count; at += SUM_BLOCK) {
    sum += reduce_block(REDUCE_SUM, in + at, MIN(SUM_BLOCK, count - at));
  }
  return sum;
}

double AT_LEVEL(reduce_line)(Reduction reduction, const float *in, int64_t count) {
  return reduction == REDUCE_SUM   ? sum_line(in, count)
         : reduction == REDUCE_MAX ? reduce_block(REDUCE_MAX, in, count)
                                   : reduce_block(REDUCE_MIN, in, count);
}

INLINE void reduce_down(Reduction reduction, float *out, const float *in, int64_t pitch,
                        int64_t rows, int64_t lanes, int vectors, float factor) {
  Vec results[WAYS];
  UNROLL for (int v = 0; v < vectors; v++) results[v] = v_splat(neutral(reduction));
  for (int64_t row = 0; row < rows; row++) {
    UNROLL for (int64_t v = 0; v < vectors; v++) {
      results[v] = combine(reduction, results[v], v_load_some(in + row * pitch + v * LANES, lanes));
    }
  }
  UNROLL for (int64_t v = 0; v < vectors; v++)
      v_store_some(out + v * LANES, results[v] * factor, lanes);
}

INLINE void reduce_all_columns(Reduction reduction, float *out, const float *in, int64_t pitch,
                               int64_t rows, int64_t columns, float factor) {
  const int64_t wide = (int64_t)WAYS * LANES;
  for (; columns >= wide; columns -= wide, in += wide, out += wide) {
    reduce_down(reduction, out, in, pitch, rows, LANES, WAYS, factor);
  }
  FOR_EACH_VECTOR(columns,
                  reduce_down(reduction, out + at, in + at, pitch, rows, lanes, 1, factor));
}

void AT_LEVEL(reduce_columns)(Reduction reduction, float *out, const float *in, int64_t pitch,
                              int64_t rows, int64_t columns, float factor) {
  if (reduction == REDUCE_SUM) {
    reduce_all_columns(REDUCE_SUM, out, in, pitch, rows, columns, factor);
  }
  if (reduction == REDUCE_MAX) {
    reduce_all_columns(REDUCE_MAX, out, in, pitch, rows, columns, factor);
  }
  if (reduction == REDUCE_MIN) {
    reduce_all_columns(REDUCE_MIN, out, in, pitch, rows, columns, factor);
  }
}

void AT_LEVEL(softmax)(float *out, const float *in, int64_t count, float scale, const float *mask,
                       int64_t mask_step) {
  Vec largest = v_splat(-INFINITY), shift = v_splat(mask && !mask_step ? *mask : 0);
  FOR_EACH_VECTOR(count, {
    Vec value = v_load_some(in + at, lanes) * scale +
                (mask && mask_step ? v_load_some(mask + at, lanes) : shift);
    largest = v_at_least(largest, v_keep(value, lanes, -INFINITY));
    v_store_some(out + at, value, lanes);
  });
  float top = across_lanes(REDUCE_MAX, largest);
  FOR_EACH_VECTOR(count, {
    /* What would be subnormal is 0: it adds nothing, and would slow every product that read it. */
    Vec below = v_load_some(out + at, lanes) - top;
    v_store_some(out + at,
                 v_select(below < -80, v_splat(0), v_exp(v_at_least(below, v_splat(-80)))), lanes);
  });
  float factor = (float)(1 / sum_line(out, count));
  FOR_EACH_VECTOR(count, v_store_some(out + at, v_load_some(out + at, lanes) * factor, lanes));
}

void AT_LEVEL(normalize)(float *out, const float *in, int64_t count, float epsilon,
                         const float *scale, const float *bias) {
  /* The second pass also finds what rounding left out of the mean, which matters if it is large. */
  float mean = (float)(sum_line(in, count) / (double)count);
  double residue = 0, variance = 0;
  for (int64_t first = 0; first < count; first += SUM_BLOCK) {
    Vec sum = v_splat(0), squares = v_splat(0);
    FOR_EACH_VECTOR(MIN(SUM_BLOCK, count - first), {
      Vec centred = v_keep(v_load_some(in + first + at, lanes) - mean, lanes, 0);
      sum += centred;
      squares += centred * centred;
    });
    residue += across_lanes(REDUCE_SUM, sum);
    variance += across_lanes(REDUCE_SUM, squares);
  }
  residue /= (double)count;
  variance = variance / (double)count - residue * residue;
  float factor = 1 / sqrtf((float)(variance < 0 ? 0 : variance) + epsilon);
  FOR_EACH_VECTOR(count, {
    Vec value = (v_load_some(in + at, lanes) - mean - (float)residue) * factor;
    if (scale) value *= v_load_some(scale + at, lanes);
    if (bias) value += v_load_some(bias + at, lanes);
    v_store_some(out + at, value, lanes);
  });
}
