#include "vector.h"

enum { SIZE = sizeof(float) };

/* Zipping the two halves of the rows together, once for each bit of a lane's number, transposes. */
INLINE void transpose_square(char *out, int64_t out_pitch, const char *in, int64_t in_pitch,
                             int64_t rows, int64_t columns) {
  Vec square[LANES], zipped[LANES];
  UNROLL for (int i = 0; i < LANES; i++) {
    square[i] = i < columns ? v_load_some(in + i * in_pitch * SIZE, rows) : v_splat(0);
  }
  UNROLL for (int width = LANES; width > 1; width /= 2) {
    UNROLL for (int64_t i = 0; i < LANES / 2; i++) {
      zipped[2 * i] = __builtin_shufflevector(square[i], square[i + LANES / 2], ZIP_LOW);
      zipped[2 * i + 1] = __builtin_shufflevector(square[i], square[i + LANES / 2], ZIP_HIGH);
    }
    UNROLL for (int i = 0; i < LANES; i++) square[i] = zipped[i];
  }
  UNROLL for (int i = 0; i < LANES; i++) {
    if (i < rows) v_store_some(out + i * out_pitch * SIZE, square[i], columns);
  }
}

void AT_LEVEL(transpose)(char *out, int64_t out_pitch, const char *in, int64_t in_pitch,
                         int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; row += LANES) {
    for (int64_t column = 0; column < columns; column += LANES) {
      char *to = out + (row * out_pitch + column) * SIZE;
      const char *from = in + (column * in_pitch + row) * SIZE;
      if (rows - row >= LANES && columns - column >= LANES) {
        transpose_square(to, out_pitch, from, in_pitch, LANES, LANES);
      } else {
        transpose_square(to, out_pitch, from, in_pitch, MIN(LANES, rows - row),
                         MIN(LANES, columns - column));
      }
    }
  }
}
