#pragma once

#include <immintrin.h>

#define LANES 8
#define TILE_VECTORS 2
#define TILE_ROWS(vectors) ((vectors) == 2 ? 6 : 8)
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15

#define FIRST_LANES(count) \
  _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
#define v_load_part(from, count) _mm256_maskload_ps((const float *)(from), FIRST_LANES(count))
#define v_store_part(to, value, count) _mm256_maskstore_ps((float *)(to), FIRST_LANES(count), value)
#define v_select(mask, a, b) _mm256_blendv_ps(b, a, (__m256)(mask))
#define v_at_least(a, low) _mm256_max_ps(low, a)
#define v_at_most(a, high) _mm256_min_ps(high, a)
#define v_sqrt(a) _mm256_sqrt_ps(a)
