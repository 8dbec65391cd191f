/* The helpers that the vector column of <ge/functions.h> calls. The polynomials are minimax fits.
 * Exp and log are within 4 units in the last place, sigmoid within 5, and what is built on expm1
 * within 16. Gelu's tail is only that close in units of 1/8, and levels off at -1e-8. No step
 * overflows before the result does, and each keeps a NaN. */
#pragma once

#include "vector.h"

INLINE Ints v_is_nan(Vec a) {
  return ~(a <= v_splat(INFINITY));
}

INLINE Vec v_truth(Ints mask) {
  return (Vec)(mask & (Ints)v_splat(1));
}

INLINE Vec v_abs(Vec a) {
  return (Vec)((Ints)a & INT32_MAX);
}

INLINE Vec v_copy_sign(Vec size, Vec sign) {
  return (Vec)((Ints)v_abs(size) | ((Ints)sign & INT32_MIN));
}

INLINE Vec v_max(Vec a, Vec b) {
  return v_select(v_is_nan(b), b, v_at_least(a, b));
}

INLINE Vec v_min(Vec a, Vec b) {
  return v_select(v_is_nan(b), b, v_at_most(a, b));
}

INLINE Vec v_clamp(Vec a, Vec low, Vec high) {
  return v_at_most(v_at_least(a, low), high);
}

INLINE Vec v_saturate(Vec a) {
  return v_clamp(a, v_splat(0), v_splat(1));
}

/* Adding 2^23 pushes the fraction out, rounding to even. */
INLINE Vec v_round(Vec a) {
  Vec size = v_abs(a);
  return v_select(size < 0x1p23F, v_copy_sign(size + 0x1p23F - 0x1p23F, a), a);
}

INLINE Vec v_floor(Vec a) {
  Vec nearest = v_round(a);
  return nearest - v_truth(nearest > a);
}

/* Splits e^a into 2^power (1 + result). */
INLINE Vec v_exp_parts(Vec a, Vec *power) {
  a = v_clamp(a, v_splat(-105), v_splat(89));
  *power = a * 1.44269504F + 0x1.8p23F - 0x1.8p23F;
  Vec r = a - *power * 0.693145752F - *power * 1.42860682e-6F; /* ln 2, in two parts */
  Vec curve = ((0.00831252119F * r + 0.0418901458F) * r + 0.166671146F) * r + 0.499992316F;
  return curve * (r * r) + r;
}

INLINE Vec v_exp(Vec a) {
  Vec power, fraction = v_exp_parts(a, &power);
  return v_times_power_of_2(fraction + 1, power);
}

/* For a <= 0. */
INLINE Vec v_expm1(Vec a) {
  Vec power, fraction = v_exp_parts(a, &power);
  Vec scale = v_times_power_of_2(v_splat(1), power);
  return scale * fraction + (scale - 1);
}

INLINE Vec v_sigmoid(Vec a) {
  return 1 / (1 + v_exp(-a));
}

INLINE Vec v_tanh(Vec a) {
  Vec shortfall = v_expm1(-2 * v_abs(a));
  return v_copy_sign(shortfall / (2 + shortfall), a);
}

/* For a in [-0.3, 1], as 2 atanh(a / (2 + a)). */
INLINE Vec v_log1p(Vec a) {
  Vec s = a / (2 + a), square = s * s, series = v_splat(2.0F / 13);
  UNROLL for (int odd = 11; odd > 0; odd -= 2) series = series * square + 2.0F / (float)odd;
  return series * s;
}

INLINE Vec v_log(Vec a) {
  Ints subnormal = a < 0x1p-126F;
  Ints bits = (Ints)v_abs(v_select(subnormal, a * 0x1p24F, a)) - (Ints)v_splat(0.70710678F);
  Vec fraction = (Vec)((bits & 0x7FFFFF) + (Ints)v_splat(0.70710678F));
  Vec power = __builtin_convertvector((bits >> 23) - (subnormal & 24), Vec);
  Vec result = v_select(a < INFINITY, power * 0.693147181F + v_log1p(fraction - 1), a);
  return v_select(a <= 0, v_select(a == 0, v_splat(-INFINITY), v_splat(NAN)), result);
}

/* The logarithm of erfc(a), for a in [0, 4.2]. Beyond that, erf is 1 to float precision. */
INLINE Vec v_log_erfc(Vec a) {
  Vec high = ((-2.82881995e-05F * a + 0.000300346294F) * a - 0.00105372628F) * a - 0.00043693378F;
  return ((((high * a + 0.0194540871F) * a - 0.102848699F) * a - 0.636613353F) * a - 1.12837925F) *
         a;
}

INLINE Vec v_erf(Vec a) {
  return v_copy_sign(v_expm1(v_log_erfc(v_at_most(v_abs(a), v_splat(4.2F)))), a);
}

INLINE Vec v_gelu(Vec a) {
  Vec scaled = v_at_most(v_abs(a) * 0.707106781F, v_splat(4.2F));
  return v_at_least(a, v_splat(0)) - 0.707106781F * scaled * v_exp(v_log_erfc(scaled));
}

/* The rare functions go lane by lane through libm. */
INLINE Vec v_each2(float (*function)(float, float), Vec a, Vec b) {
  for (int i = 0; i < LANES; i++) a[i] = function(a[i], b[i]);
  return a;
}

INLINE Vec v_each(float (*function)(float), Vec a) {
  for (int i = 0; i < LANES; i++) a[i] = function(a[i]);
  return a;
}
