/* The register tile under every matrix product, convolution and attention. */
#include "functions.h"

enum { MAX_ROWS = 8 };

INLINE void accumulate(const Tile *tile, int rows, int vectors, Vec sums[][TILE_VECTORS]) {
  const float *weights = tile->weights;
  const char *ahead = tile->ahead;
  int64_t ahead_step = tile->ahead_step, end = tile->skip + tile->depth;
  for (int64_t segment = 0; segment < tile->segments; segment++) {
    const float *a[MAX_ROWS];
    UNROLL for (int r = 0; r < rows; r++) a[r] = tile->starts[segment * tile->starts_pitch + r];
    for (int64_t k = tile->skip; k < end; k++) {
      Vec w[TILE_VECTORS];
      UNROLL for (int v = 0; v < vectors; v++) w[v] = v_load(weights + v * (int64_t)LANES);
      weights += vectors * (int64_t)LANES;
      if (vectors == TILE_VECTORS || vectors > 2) {
        __builtin_prefetch(ahead, 0, 2);
        if (vectors > 2) __builtin_prefetch(ahead + ahead_step, 0, 2);
        ahead += 2 * ahead_step;
      }
      UNROLL for (int r = 0; r < rows; r++) {
        Vec x = v_splat(a[r][k]);
        UNROLL for (int v = 0; v < vectors; v++) sums[r][v] += x * w[v];
      }
    }
  }
}

INLINE void run(const Tile *tile, int rows, int vectors) {
#define LANES_OF(v) ((v) == vectors - 1 ? last_lanes : LANES)
  int last_lanes = tile->last_lanes;
  Vec sums[MAX_ROWS][TILE_VECTORS];
  UNROLL for (int v = 0; v < vectors; v++) {
    Vec bias = tile->bias ? v_load_some(tile->bias + v * (int64_t)LANES, LANES_OF(v)) : v_splat(0);
    UNROLL for (int r = 0; r < rows; r++) sums[r][v] = bias;
  }
  accumulate(tile, rows, vectors, sums);
  if (tile->addend) {
    UNROLL for (int r = 0; r < rows; r++) {
      const float *addend = tile->addend + r * tile->addend_pitch;
      UNROLL for (int v = 0; v < vectors; v++) sums[r][v] +=
          v_load_some(addend + v * (int64_t)LANES, LANES_OF(v));
    }
  }
  Vec low = v_splat(tile->low), high = v_splat(tile->high);
  float *out = tile->out;
  int64_t out_pitch = tile->out_pitch;
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int v = 0; v < vectors; v++) {
      v_store_some(out + r * out_pitch + v * (int64_t)LANES, v_clamp(sums[r][v], low, high),
                   LANES_OF(v));
    }
  }
}

/* A function for each shape, so that the sums stay in registers. */
#define FOR_EACH_HEIGHT(X, vectors) \
  X(1, vectors)                     \
  X(2, vectors) X(3, vectors) X(4, vectors) X(5, vectors) X(6, vectors) X(7, vectors) X(8, vectors)
#define FOR_EACH_SHAPE(X) \
  FOR_EACH_HEIGHT(X, 1) FOR_EACH_HEIGHT(X, 2) FOR_EACH_HEIGHT(X, 3) FOR_EACH_HEIGHT(X, 4)
#define DEFINE_SHAPE(rows, vectors)                                                          \
  static void run_##rows##_by_##vectors(const Tile *tile) {                                  \
    if ((vectors) <= TILE_VECTORS && (rows) <= TILE_ROWS(vectors)) run(tile, rows, vectors); \
  }
#define SHAPE_ENTRY(rows, vectors) run_##rows##_by_##vectors,

FOR_EACH_SHAPE(DEFINE_SHAPE)

void AT_LEVEL(run_tile)(const Tile *tile, int rows, int vectors) {
  static void (*const shapes[])(const Tile *) = {FOR_EACH_SHAPE(SHAPE_ENTRY)};
  shapes[(vectors - 1) * MAX_ROWS + rows - 1](tile);
}
