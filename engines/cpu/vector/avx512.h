#pragma once

#include <immintrin.h>

#define LANES 16
#define TILE_VECTORS 4
#define TILE_ROWS(vectors) ((vectors) == 4 ? 6 : 8)
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31

#define FIRST_LANES(count) ((__mmask16)((1U << (count)) - 1))
#define v_load_part(from, count) _mm512_maskz_loadu_ps(FIRST_LANES(count), from)
#define v_store_part(to, value, count) _mm512_mask_storeu_ps(to, FIRST_LANES(count), value)
#define v_select(mask, a, b) _mm512_mask_blend_ps(_mm512_movepi32_mask((__m512i)(mask)), b, a)
#define v_at_least(a, low) _mm512_max_ps(low, a)
#define v_at_most(a, high) _mm512_min_ps(high, a)
#define v_sqrt(a) _mm512_sqrt_ps(a)
#define v_times_power_of_2(a, power) _mm512_scalef_ps(a, power)
