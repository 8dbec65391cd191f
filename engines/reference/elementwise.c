/* The rows of GE_FUNCTIONS, an element at a time. */
#include <math.h>

#include "kernels.h"

/* NaN stays NaN, and `high` wins if the bounds cross. */
static double clamp(double x, double low, double high) {
  if (x < low) x = low;
  return x > high ? high : x;
}

/* Division never traps: by 0 it gives 0, and INT64_MIN / -1 wraps. */
static int64_t signed_div(int64_t a, int64_t b) {
  if (b == -1) return -a;
  return b == 0 ? 0 : a / b;
}

static uint64_t unsigned_div(uint64_t a, uint64_t b) {
  return b == 0 ? 0 : a / b;
}

static uint64_t unsigned_pow(uint64_t base, uint64_t exponent) {
  uint64_t power = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2) power *= base;
  }
  return power;
}

/* A negative power truncates to 0, except that of 1 or -1. */
static int64_t signed_pow(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  return (int64_t)unsigned_pow((uint64_t)base, (uint64_t)exponent);
}

#define int_div(a, b) _Generic(a, int64_t : signed_div, uint64_t : unsigned_div)(a, b)
#define int_pow(a, b) _Generic(a, int64_t : signed_pow, uint64_t : unsigned_pow)(a, b)
#define int_rem(a, b) ((a) - (b)*int_div(a, b))

#define FORMULA(name, member, type, body)                        \
  static Number member##_##name(Number x, Number y, Number z) {  \
    G_GNUC_UNUSED type a = x.member, b = y.member, c = z.member; \
    return (Number){.member = (body)};                           \
  }
#define FORMULAS(name, inputs, signature, commutes, parameters, on_reals, on_integers, ...) \
  FORMULA(name, real, double, on_reals)                                                     \
  FORMULA(name, integer, int64_t, on_integers)                                              \
  FORMULA(name, natural, uint64_t, on_integers)
GE_FUNCTIONS(FORMULAS)

Formula formula_of(GeFunction function, Domain domain) {
#define FORMULA_ROW(name, ...) [GE_FUNCTION_##name] = {real_##name, integer_##name, natural_##name},
  static const Formula formulas[GE_FUNCTION_COUNT][DOMAIN_COUNT] = {GE_FUNCTIONS(FORMULA_ROW)};
  return formulas[function][domain];
}

typedef struct Elementwise {
  Domain domain;
  Formula formula;
  Number alpha, beta;
  bool is_scalar; /* as the counters and conditions of loops are, which need no cursors */
} Elementwise;

/* That of the last input, unless Pow or Cast mixes types in a way that only reals can hold. */
static Domain choose_domain(const GeTask *task) {
  Domain first = domain_of(task->inputs[0]->dtype);
  bool from_natural_to_real =
      first == DOMAIN_NATURAL && domain_of(task->outputs[0]->dtype) == DOMAIN_REAL;
  if (first == DOMAIN_REAL || from_natural_to_real) return DOMAIN_REAL;
  return domain_of(task->inputs[task->input_count - 1]->dtype);
}

static void bind_elementwise(GeTask *task) {
  GeActivation own = ge_node_activation(task->node);
  Domain domain = choose_domain(task);
  *(Elementwise *)task->state = (Elementwise){domain,
                                              formula_of(own.function, domain),
                                              {.real = own.alpha},
                                              {.real = own.beta},
                                              ge_view_count(task->outputs[0]) == 1};
}

static void run_scalar(const GeTask *task, const Elementwise *how) {
  Number operands[3] = {{0}, how->alpha, how->beta};
  for (int port = 0; port < task->input_count; port++) {
    operands[port] = load_number(task->inputs[port]->dtype, how->domain, task->inputs[port]->data);
  }
  store_number(task->outputs[0]->dtype, how->domain, task->outputs[0]->data,
               how->formula(operands[0], operands[1], operands[2]));
}

static bool run_elementwise(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Elementwise *how = task->state;
  if (how->is_scalar) {
    run_scalar(task, how);
    return true;
  }
  const GeView *y = task->outputs[0];
  Cursor inputs[3];
  for (int port = 0; port < task->input_count; port++) {
    GeView input = ge_view_broadcast(task->inputs[port], y);
    inputs[port] = cursor_start(&input);
  }
  Cursor output = cursor_start(y);
  Number operands[3] = {{0}, how->alpha, how->beta};
  for (int64_t left = ge_view_count(y); left > 0; left--) {
    for (int port = 0; port < task->input_count; port++) {
      operands[port] = cursor_read(&inputs[port], how->domain);
    }
    cursor_write(&output, how->domain, how->formula(operands[0], operands[1], operands[2]));
  }
  return true;
}

const GeKernel reference_elementwise = {bind_elementwise, run_elementwise,
                                        .state_size = sizeof(Elementwise)};
