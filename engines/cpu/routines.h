/* The inner loops: all that depends on the instruction set. Pitches and steps count floats. */
#pragma once

#include <ge/functions.h>

enum { MAX_LANES = 16, MAX_TILE_VECTORS = 4 };

/* One register tile of a matrix product: out = clamp(a * weights + bias + addend).
 * A row of `a` comes in segments, which is how a convolution reads its window in place. */
typedef struct Tile {
  const float *const *starts; /* of each row's first segment */
  int64_t starts_pitch;       /* from one segment's starts to the next one's */
  int64_t segments;
  int64_t skip, depth;        /* the part of each segment to use */
  const float *weights;       /* packed: the tile's whole width, for one depth after another */
  const float *bias, *addend; /* either may be NULL */
  float *out;
  int64_t addend_pitch, out_pitch;
  int last_lanes; /* how much of the last vector exists */
  float low, high;
  const char *ahead;  /* weights to prefetch, two addresses per depth */
  int64_t ahead_step; /* in bytes */
} Tile;

/* Rows of floats. With a step of 0, `data` is one vector that serves every column. */
typedef struct Span {
  float *data;
  int64_t pitch;
  int64_t step;
} Span;

/* One element-wise function. `out` may be one of the inputs. */
typedef void (*SpanFunc)(const Span *out, const Span *a, const Span *b, const Span *c, int64_t rows,
                         int64_t columns);

typedef enum WindowKind { WINDOW_WEIGHTED, WINDOW_MAX, WINDOW_MEAN } WindowKind;

/* Part of an output line of a depthwise convolution or a pool, with channels last. */
typedef struct WindowLine {
  WindowKind kind;
  const float *const *lines; /* the input lines under the window; NULL for one that is padding */
  int64_t line_count, width, pitch;
  int64_t kernel, stride, dilation, before; /* along the line */
  int64_t channels;
  float *out; /* at pixel 0 */
  int64_t out_pitch, first, end;
  const float *weights, *bias; /* packed: for each vector of channels, every tap */
  float low, high;
  int64_t counted_lines, counted_from, counted_to; /* what a mean divides by */
} WindowLine;

/* Winograd's method turns 6x6 input pixels into 36 planes, and those into 4x4 output pixels. */
enum { WINOGRAD_IN = 6, WINOGRAD_OUT = 4, WINOGRAD_PLANES = WINOGRAD_IN * WINOGRAD_IN };

/* Where those output pixels go, and their epilogue. */
typedef struct Patch {
  float *out;
  const float *bias, *residual; /* either may be NULL */
  int64_t out_pitch, residual_pitch, line_pixels;
  int64_t height, width, channels;
  float low, high;
} Patch;

typedef enum Reduction { REDUCE_SUM, REDUCE_MAX, REDUCE_MIN } Reduction;

typedef struct Routines {
  const char *name;
  int lanes;
  int tile_vectors;                    /* the widest tile */
  int tile_rows[MAX_TILE_VECTORS + 1]; /* the tallest, for each width */
  void (*tile)(const Tile *tile, int rows, int vectors);
  const SpanFunc *functions; /* by GeFunction */
  void (*window_line)(const WindowLine *line);
  /* `plane` is the distance between planes. The nine taps are each `width` apart. */
  void (*winograd_filter)(float *out, int64_t plane, const float *taps, int64_t width);
  void (*winograd_input)(float *out, int64_t plane, const float *const *pixels, int64_t channels);
  void (*winograd_output)(const Patch *patch, const float *in, int64_t plane);
  /* Of in * scale + mask. `mask` may be NULL; its step is 1 or 0. */
  void (*softmax)(float *out, const float *in, int64_t count, float scale, const float *mask,
                  int64_t mask_step);
  /* `scale` and `bias` may be NULL. */
  void (*normalize)(float *out, const float *in, int64_t count, float epsilon, const float *scale,
                    const float *bias);
  double (*reduce_line)(Reduction reduction, const float *in, int64_t count);
  /* out[column] = factor * the reduction down that column. */
  void (*reduce_columns)(Reduction reduction, float *out, const float *in, int64_t pitch,
                         int64_t rows, int64_t columns, float factor);
  /* out[row][column] = in[column][row], for elements of four bytes at any alignment. */
  void (*transpose)(char *out, int64_t out_pitch, const char *in, int64_t in_pitch, int64_t rows,
                    int64_t columns);
} Routines;

extern const Routines routines_avx512, routines_avx2, routines_baseline;
