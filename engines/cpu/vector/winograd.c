/* The three transforms of Winograd's F(4x4, 3x3), across the channels. The interpolation points are
 * 0, +-P, +-Q and infinity; these two round much less than the textbook's 1 and 2. */
#include "functions.h"

#define P 0.625F
#define Q 1.5F
enum { IN = WINOGRAD_IN, OUT = WINOGRAD_OUT };

INLINE void spread_filter(const Vec *g, Vec *u) {
  const float p_scale = 1 / (2 * P * P * (P * P - Q * Q)),
              q_scale = 1 / (2 * Q * Q * (Q * Q - P * P));
  Vec p_even = g[0] + P * P * g[2], q_even = g[0] + Q * Q * g[2];
  u[0] = g[0] * (1 / (P * P * Q * Q));
  u[1] = (p_even + P * g[1]) * p_scale;
  u[2] = (p_even - P * g[1]) * p_scale;
  u[3] = (q_even + Q * g[1]) * q_scale;
  u[4] = (q_even - Q * g[1]) * q_scale;
  u[5] = g[2];
}

void AT_LEVEL(winograd_filter)(float *out, int64_t plane, const float *taps, int64_t width) {
  for (int64_t at = 0; at < width; at += LANES) {
    Vec g[9], half[3][IN], u[IN];
    UNROLL for (int i = 0; i < 9; i++) g[i] = v_load(taps + i * width + at);
    UNROLL for (int64_t y = 0; y < 3; y++) spread_filter(g + 3 * y, half[y]);
    UNROLL for (int x = 0; x < IN; x++) {
      spread_filter((Vec[]){half[0][x], half[1][x], half[2][x]}, u);
      UNROLL for (int y = 0; y < IN; y++) v_store(out + (y * IN + x) * plane + at, u[y]);
    }
  }
}

INLINE void spread_input(const Vec *d, Vec *v) {
  Vec p_even = d[4] - Q * Q * d[2], p_odd = d[3] - Q * Q * d[1];
  Vec q_even = d[4] - P * P * d[2], q_odd = d[3] - P * P * d[1];
  v[0] = d[4] + P * P * Q * Q * d[0] - (P * P + Q * Q) * d[2];
  v[1] = p_even + P * p_odd;
  v[2] = p_even - P * p_odd;
  v[3] = q_even + Q * q_odd;
  v[4] = q_even - Q * q_odd;
  v[5] = d[5] + P * P * Q * Q * d[1] - (P * P + Q * Q) * d[3];
}

INLINE void transform_input(float *out, int64_t plane, const float *const *pixels, int64_t at,
                            int64_t lanes) {
  Vec half[IN][IN], line[IN], v[IN];
  UNROLL for (int y = 0; y < IN; y++) {
    UNROLL for (int x = 0; x < IN; x++) line[x] = v_load_some(pixels[y * IN + x] + at, lanes);
    spread_input(line, half[y]);
  }
  UNROLL for (int x = 0; x < IN; x++) {
    UNROLL for (int y = 0; y < IN; y++) line[y] = half[y][x];
    spread_input(line, v);
    UNROLL for (int y = 0; y < IN; y++) v_store(out + (y * IN + x) * plane + at, v[y]);
  }
}

void AT_LEVEL(winograd_input)(float *out, int64_t plane, const float *const *pixels,
                              int64_t channels) {
  FOR_EACH_VECTOR(channels, transform_input(out, plane, pixels, at, lanes));
}

INLINE void gather_output(const Vec *m, Vec *y) {
  Vec p_sum = m[1] + m[2], p_difference = m[1] - m[2], q_sum = m[3] + m[4],
      q_difference = m[3] - m[4];
  y[0] = m[0] + p_sum + q_sum;
  y[1] = P * p_difference + Q * q_difference;
  y[2] = P * P * p_sum + Q * Q * q_sum;
  y[3] = m[5] + P * P * P * p_difference + Q * Q * Q * q_difference;
}

INLINE void transform_output(const Patch *patch, const float *in, int64_t plane, int64_t at,
                             int64_t lanes) {
  Vec half[IN][OUT], line[IN], result[OUT];
  UNROLL for (int x = 0; x < IN; x++) {
    UNROLL for (int y = 0; y < IN; y++) line[y] = v_load(in + (y * IN + x) * plane + at);
    gather_output(line, half[x]);
  }
  Vec bias = patch->bias ? v_load_some(patch->bias + at, lanes) : v_splat(0);
  UNROLL for (int y = 0; y < OUT; y++) {
    if (y >= patch->height) break;
    UNROLL for (int x = 0; x < IN; x++) line[x] = half[x][y];
    gather_output(line, result);
    UNROLL for (int x = 0; x < OUT; x++) {
      if (x >= patch->width) break;
      int64_t pixel = y * patch->line_pixels + x;
      Vec value = result[x] + bias;
      if (patch->residual) {
        value += v_load_some(patch->residual + pixel * patch->residual_pitch + at, lanes);
      }
      v_store_some(patch->out + pixel * patch->out_pitch + at,
                   v_clamp(value, v_splat(patch->low), v_splat(patch->high)), lanes);
    }
  }
}

void AT_LEVEL(winograd_output)(const Patch *given, const float *in, int64_t plane) {
  const Patch patch = *given; /* a copy, which the stores cannot be thought to change */
  FOR_EACH_VECTOR(patch.channels, transform_output(&patch, in, plane, at, lanes));
}
