/* A loop for each row of <ge/functions.h>. */
#include "functions.h"

#define FIRST(count, ...) count

/* The compiler drops the loads of operands that a body does not use. */
#define DEFINE_LOOP(name, inputs, signature, commutes, parameters, real, integer, body) \
  INLINE Vec apply_##name(Vec a, G_GNUC_UNUSED Vec b, G_GNUC_UNUSED Vec c) {            \
    return body;                                                                        \
  }                                                                                     \
  static void loop_##name(const Span *out, const Span *a, const Span *b, const Span *c, \
                          int64_t rows, int64_t columns) {                              \
    loop(apply_##name, (inputs) + FIRST parameters, out, a, b, c, rows, columns);       \
  }

INLINE void loop(Vec (*apply)(Vec, Vec, Vec), int operands, const Span *out_span,
                 const Span *a_span, const Span *b_span, const Span *c_span, int64_t rows,
                 int64_t columns) {
  Span out = *out_span, a = *a_span, b = operands > 1 ? *b_span : a, c = operands > 2 ? *c_span : a;
  for (int64_t row = 0; row < rows; row++) {
    float *to = out.data + row * out.pitch;
    const float *x = a.data + row * a.pitch, *y = b.data + row * b.pitch,
                *z = c.data + row * c.pitch;
    FOR_EACH_VECTOR(columns, v_store_some(to + at,
                                          apply(v_load_some(x + at * a.step, lanes),
                                                v_load_some(y + at * b.step, lanes),
                                                v_load_some(z + at * c.step, lanes)),
                                          lanes));
  }
}

GE_FUNCTIONS(DEFINE_LOOP)

#define LOOP_ENTRY(name, ...) [GE_FUNCTION_##name] = loop_##name,
const SpanFunc AT_LEVEL(span_functions)[GE_FUNCTION_COUNT] = {GE_FUNCTIONS(LOOP_ENTRY)};
