/* Depthwise convolution and pooling: a run of neighbouring pixels at a time, across the channels.
 */
#include "functions.h"

enum { RUN = 7 };

/* Constants where the caller has them. Then the loops unroll, and each input is loaded once. */
typedef struct Shape {
  WindowKind kind;
  int64_t kernel, stride, dilation;
} Shape;

static float mean_factor(const WindowLine *line, int64_t x) {
  int64_t taps = 0;
  for (int64_t k = 0, at = x * line->stride - line->before; k < line->kernel; k++) {
    taps += at >= line->counted_from && at < line->counted_to;
    at += line->dilation;
  }
  return 1 / (float)MAX(taps * line->counted_lines, 1); /* a window may hold only padding */
}

INLINE void add_tap(Shape shape, bool at_edge, const WindowLine *line, const float *in,
                    int64_t left, int64_t k, Vec weight, int64_t lanes, Vec *sums) {
  UNROLL for (int p = 0; p < RUN; p++) {
    int64_t x = left + p * shape.stride + k * shape.dilation;
    if (at_edge && (uint64_t)x >= (uint64_t)line->width) continue;
    Vec value = v_load_some(in + x * line->pitch, lanes);
    sums[p] = shape.kind == WINDOW_MAX ? v_max(sums[p], value) : sums[p] + value * weight;
  }
}

INLINE void run_vector(Shape shape, bool at_edge, const WindowLine *line, int64_t x,
                       int64_t channel, int64_t lanes, const float *factors) {
  bool weighted = shape.kind == WINDOW_WEIGHTED;
  int64_t left = x * shape.stride - line->before;
  Vec sums[RUN];
  Vec start = weighted && line->bias ? v_load_some(line->bias + channel, lanes)
                                     : v_splat(shape.kind == WINDOW_MAX ? -INFINITY : 0);
  UNROLL for (int p = 0; p < RUN; p++) sums[p] = start;
  for (int64_t i = 0; i < line->line_count; i++) {
    if (!line->lines[i]) continue;
    const float *in = line->lines[i] + channel;
    const float *weights =
        weighted ? line->weights + (channel * line->line_count + i * LANES) * shape.kernel : NULL;
#define ADD_TAP(k)                                                                                \
  add_tap(shape, at_edge, line, in, left, k, weighted ? v_load(weights + (k)*LANES) : v_splat(1), \
          lanes, sums)
    if (__builtin_constant_p(shape.kernel)) {
      UNROLL for (int64_t k = 0; k < shape.kernel; k++) ADD_TAP(k);
    } else {
      for (int64_t k = 0; k < shape.kernel; k++) ADD_TAP(k);
    }
  }
  UNROLL for (int p = 0; p < RUN; p++) {
    if (at_edge && x + p >= line->end) break;
    Vec value = weighted ? v_clamp(sums[p], v_splat(line->low), v_splat(line->high))
                : shape.kind == WINDOW_MEAN ? sums[p] * factors[p]
                                            : sums[p];
    v_store_some(line->out + (x + p) * line->out_pitch + channel, value, lanes);
  }
}

INLINE void run_line(Shape shape, const WindowLine *given) {
  const WindowLine line = *given; /* a copy, which the stores cannot be thought to change */
  int64_t reach = (RUN - 1) * shape.stride + (shape.kernel - 1) * shape.dilation;
  for (int64_t x = line.first; x < line.end; x += RUN) {
    float factors[RUN] = {0};
    for (int p = 0; shape.kind == WINDOW_MEAN && p < RUN; p++) {
      factors[p] = mean_factor(&line, x + p);
    }
    int64_t left = x * shape.stride - line.before, channel = 0;
    if (left >= 0 && left + reach < line.width && x + RUN <= line.end) {
      for (; channel + LANES <= line.channels; channel += LANES) {
        run_vector(shape, false, &line, x, channel, LANES, factors);
      }
    }
    for (; channel < line.channels; channel += LANES) {
      run_vector(shape, true, &line, x, channel, MIN(LANES, line.channels - channel), factors);
    }
  }
}

/* X(kind, kernel, stride): the windows that get code of their own. */
#define COMMON_SHAPES(X) \
  X(WEIGHTED, 3, 1)      \
  X(WEIGHTED, 3, 2) X(WEIGHTED, 5, 1) X(WEIGHTED, 5, 2) X(WEIGHTED, 7, 1) X(MAX, 3, 1) X(MAX, 3, 2)
#define DEFINE_SHAPE(kind, kernel, stride)                                                \
  G_GNUC_NO_INLINE static void run_##kind##_##kernel##_##stride(const WindowLine *line) { \
    run_line((Shape){WINDOW_##kind, kernel, stride, 1}, line);                            \
  }
#define SHAPE_ENTRY(kind, kernel, stride) \
  {{WINDOW_##kind, kernel, stride}, run_##kind##_##kernel##_##stride},

COMMON_SHAPES(DEFINE_SHAPE)

void AT_LEVEL(window_line)(const WindowLine *line) {
  static const struct {
    Shape shape;
    void (*run)(const WindowLine *line);
  } common[] = {COMMON_SHAPES(SHAPE_ENTRY)};
  for (size_t i = 0; i < G_N_ELEMENTS(common) && line->dilation == 1; i++) {
    const Shape *shape = &common[i].shape;
    if (shape->kind != line->kind || shape->kernel != line->kernel ||
        shape->stride != line->stride) {
      continue;
    }
    common[i].run(line);
    return;
  }
#define RUN_ANY(kind) run_line((Shape){kind, line->kernel, line->stride, line->dilation}, line)
  if (line->kind == WINDOW_WEIGHTED) RUN_ANY(WINDOW_WEIGHTED);
  if (line->kind == WINDOW_MAX) RUN_ANY(WINDOW_MAX);
  if (line->kind == WINDOW_MEAN) RUN_ANY(WINDOW_MEAN);
}
