/* The element-wise functions, a row each. A row is an op, its reference and its vector kernel.
 *
 * X(name, inputs, signature, commutes, parameters, real body, integer body, vector body)
 *
 * A body is an expression in a, b and c: the inputs, and after them the parameters, which are the
 * float attributes "alpha" and "beta". `parameters` is (how many, their defaults). Real bodies
 * work on double, integer bodies on int64_t or uint64_t and wrap, and vector bodies on lanes of
 * float, where a bool is 1 or 0. Each engine defines the helpers that its column calls. */
#pragma once

#include <ge/base.h>

typedef enum GeSignature {
  GE_SIGNATURE_REAL,    /* reals to the same type */
  GE_SIGNATURE_NUMBER,  /* reals or integers to the same type */
  GE_SIGNATURE_POWER,   /* two numbers of any types to the type of the first */
  GE_SIGNATURE_COMPARE, /* any one type to bool */
  GE_SIGNATURE_LOGIC,   /* bool to bool */
  GE_SIGNATURE_SELECT,  /* a bool, then any one type, to that type */
  GE_SIGNATURE_CAST,    /* any type to the attribute "to" */
} GeSignature;

/* clang-format off */
#define GE_FUNCTIONS(X)                                                                            \
  X(Cast,        1, CAST,    0, (0, 0, 0), a, a, a)                                                \
  X(Add,         2, NUMBER,  1, (0, 0, 0), a + b, a + b, a + b)                                    \
  X(Sub,         2, NUMBER,  0, (0, 0, 0), a - b, a - b, a - b)                                    \
  X(Mul,         2, NUMBER,  1, (0, 0, 0), a * b, a * b, a * b)                                    \
  X(Div,         2, NUMBER,  0, (0, 0, 0), a / b, int_div(a, b), a / b)                            \
  X(Rem,         2, NUMBER,  0, (0, 0, 0), fmod(a, b), int_rem(a, b), v_each2(fmodf, a, b))        \
  X(Pow,         2, POWER,   0, (0, 0, 0), pow(a, b), int_pow(a, b), v_each2(powf, a, b))          \
  X(Min,         2, NUMBER,  1, (0, 0, 0), a < b || isnan(a) ? a : b, a < b ? a : b, v_min(a, b))  \
  X(Max,         2, NUMBER,  1, (0, 0, 0), a > b || isnan(a) ? a : b, a > b ? a : b, v_max(a, b))  \
  X(PRelu,       2, NUMBER,  0, (0, 0, 0), a < 0 ? a * b : a, a > 0 ? a : a * b,                   \
                                           v_select(a < 0, a * b, a))                              \
  X(Neg,         1, NUMBER,  0, (0, 0, 0), -a, -a, -a)                                             \
  X(Abs,         1, NUMBER,  0, (0, 0, 0), fabs(a), a > 0 ? a : -a, v_abs(a))                      \
  X(Sign,        1, NUMBER,  0, (0, 0, 0), a > 0 ? 1 : a < 0 ? -1 : a, a > 0 ? 1 : -(a != 0),      \
                                           v_select(v_abs(a) > 0, v_copy_sign(v_splat(1), a), a))  \
  X(Relu,        1, NUMBER,  0, (0, 0, 0), a < 0 ? 0 : a, a > 0 ? a : 0, v_at_least(a, v_splat(0)))\
  X(Clamp,       1, REAL,    0, (2, -INFINITY, INFINITY), clamp(a, b, c), 0, v_clamp(a, b, c))     \
  X(Floor,       1, REAL,    0, (0, 0, 0), floor(a), 0, v_floor(a))                                \
  X(Ceil,        1, REAL,    0, (0, 0, 0), ceil(a), 0, -v_floor(-a))                               \
  X(Round,       1, REAL,    0, (0, 0, 0), nearbyint(a), 0, v_round(a))                            \
  X(Reciprocal,  1, REAL,    0, (0, 0, 0), 1 / a, 0, 1 / a)                                        \
  X(Sqrt,        1, REAL,    0, (0, 0, 0), sqrt(a), 0, v_sqrt(a))                                  \
  X(Exp,         1, REAL,    0, (0, 0, 0), exp(a), 0, v_exp(a))                                    \
  X(Log,         1, REAL,    0, (0, 0, 0), log(a), 0, v_log(a))                                    \
  X(Sin,         1, REAL,    0, (0, 0, 0), sin(a), 0, v_each(sinf, a))                              \
  X(Cos,         1, REAL,    0, (0, 0, 0), cos(a), 0, v_each(cosf, a))                              \
  X(Tanh,        1, REAL,    0, (0, 0, 0), tanh(a), 0, v_tanh(a))                                  \
  X(Erf,         1, REAL,    0, (0, 0, 0), erf(a), 0, v_erf(a))                                    \
  X(Sigmoid,     1, REAL,    0, (0, 0, 0), 1 / (1 + exp(-a)), 0, v_sigmoid(a))                     \
  X(Silu,        1, REAL,    0, (0, 0, 0), a / (1 + exp(-a)), 0, a * v_sigmoid(a))                 \
  X(Gelu,        1, REAL,    0, (0, 0, 0), a * erfc(-a / G_SQRT2) / 2, 0, v_gelu(a))               \
  X(GeluTanh,    1, REAL,    0, (0, 0, 0),                                                         \
                 a / (1 + exp(-a * (1.5957691216057308 + 0.07135481627260025 * a * a))), 0,        \
                 a * v_sigmoid(a * (1.5957691216F + 0.0713548163F * a * a)))                       \
  X(Softplus,    1, REAL,    0, (0, 0, 0), (a < 0 ? 0 : a) + log1p(exp(-fabs(a))), 0,              \
                                           v_at_least(a, v_splat(0)) + v_log1p(v_exp(-v_abs(a))))  \
  X(LeakyRelu,   1, REAL,    0, (1, 0.01, 0), a < 0 ? a * b : a, 0, v_select(a < 0, a * b, a))     \
  X(Elu,         1, REAL,    0, (1, 1, 0), a < 0 ? b * expm1(a) : a, 0,                            \
                                           v_select(a < 0, b * v_expm1(a), a))                     \
  X(HardSigmoid, 1, REAL,    0, (2, 0.2, 0.5), clamp(a * b + c, 0, 1), 0, v_saturate(a * b + c))   \
  X(HardSwish,   1, REAL,    0, (0, 0, 0), a * clamp(a / 6 + 0.5, 0, 1), 0,                        \
                                           a * v_saturate(a * (1 / 6.0F) + 0.5F))                  \
  X(IsNaN,       1, COMPARE, 0, (0, 0, 0), isnan(a) != 0, 0, v_truth(v_is_nan(a)))                 \
  X(Equal,       2, COMPARE, 1, (0, 0, 0), a == b, a == b, v_truth(a == b))                        \
  X(Less,        2, COMPARE, 0, (0, 0, 0), a < b, a < b, v_truth(a < b))                           \
  X(LessOrEqual, 2, COMPARE, 0, (0, 0, 0), a <= b, a <= b, v_truth(a <= b))                        \
  X(Greater,     2, COMPARE, 0, (0, 0, 0), a > b, a > b, v_truth(a > b))                           \
  X(GreaterOrEqual, 2, COMPARE, 0, (0, 0, 0), a >= b, a >= b, v_truth(a >= b))                     \
  X(Not,         1, LOGIC,   0, (0, 0, 0), 0, !a, 1 - a)                                           \
  X(And,         2, LOGIC,   1, (0, 0, 0), 0, a && b, a * b)                                       \
  X(Or,          2, LOGIC,   1, (0, 0, 0), 0, a || b, v_at_least(a, b))                            \
  X(Xor,         2, LOGIC,   1, (0, 0, 0), 0, a != b, v_truth(a != b))                             \
  X(Where,       3, SELECT,  0, (0, 0, 0), a != 0 ? b : c, a ? b : c, v_select(a != 0, b, c))
/* clang-format on */

typedef enum GeFunction {
  GE_FUNCTION_NONE,
#define GE_FUNCTION_ENUMERATOR(name, ...) GE_FUNCTION_##name,
  GE_FUNCTIONS(GE_FUNCTION_ENUMERATOR) GE_FUNCTION_COUNT
} GeFunction;
