/* Sizes: integers, or expressions over symbols that get their numbers when a graph runs. */
#pragma once

#include <ge/base.h>

GE_BEGIN_DECLS

/* A constant size is the plain integer. Any other is a handle into a graph's GeSizes. Expressions
 * are kept in one canonical form, so `a == b` proves two sizes equal; `a != b` proves nothing
 * unless both are constant. */
typedef int64_t GeSize;

/* Constants saturate at plus and minus this. */
#define GE_SIZE_MAX ((INT64_C(1) << 62) - 1)

/* Owned by a graph; a copy of the graph keeps every handle valid. */
typedef struct GeSizes GeSizes;

typedef enum GeSizeKind {
  GE_SIZE_CONSTANT,
  GE_SIZE_SYMBOL,      /* bound by the shape of an input; never negative */
  GE_SIZE_LATE_SYMBOL, /* bound by a ReadSizes node as the run reaches it; any integer */
  GE_SIZE_ADD,
  GE_SIZE_MUL,
  GE_SIZE_DIV, /* rounds down; dividing by 0 gives 0 */
  GE_SIZE_MIN,
  GE_SIZE_MAXIMUM,
  GE_SIZE_EQUAL,     /* 1 or 0 */
  GE_SIZE_LESS,      /* 1 or 0 */
  GE_SIZE_BROADCAST, /* b if a is 1, otherwise a */
} GeSizeKind;

typedef struct GeSizeExpr {
  GeSizeKind kind;
  GeSize a, b;      /* the operands; a constant is in `a` */
  const char *name; /* of a symbol; owned by the GeSizes */
} GeSizeExpr;

static inline bool ge_size_is_constant(GeSize size) {
  return size >= -GE_SIZE_MAX;
}

static inline bool ge_sizes_all_constant(const GeSize *list, int count) {
  for (int i = 0; i < count; i++) {
    if (!ge_size_is_constant(list[i])) return false;
  }
  return true;
}

/* Any integer as a constant size. */
static inline GeSize ge_size_of(int64_t number) {
  return CLAMP(number, -GE_SIZE_MAX, GE_SIZE_MAX);
}

/* One name is one symbol. NULL makes a new symbol, with a name that starts with '?'. */
GeSize ge_size_symbol(GeSizes *sizes, const char *name);
GeSize ge_size_late_symbol(GeSizes *sizes, const char *name);

/* Simplifies as it goes. `kind` is GE_SIZE_ADD or later. It takes it that a divisor which cancels
 * is not 0, and that the two sides of a broadcast are equal or one of them is 1. */
GeSize ge_size_apply(GeSizes *sizes, GeSizeKind kind, GeSize a, GeSize b);
GeSize ge_size_add(GeSizes *sizes, GeSize a, GeSize b);
GeSize ge_size_sub(GeSizes *sizes, GeSize a, GeSize b);
GeSize ge_size_mul(GeSizes *sizes, GeSize a, GeSize b);
GeSize ge_size_div(GeSizes *sizes, GeSize a, GeSize b);
GeSize ge_size_min(GeSizes *sizes, GeSize a, GeSize b);
GeSize ge_size_max(GeSizes *sizes, GeSize a, GeSize b);
/* `condition` is 1 or 0. */
GeSize ge_size_select(GeSizes *sizes, GeSize condition, GeSize then, GeSize otherwise);
GeSize ge_size_product(GeSizes *sizes, const GeSize *factors, int count);

/* False for a handle that `sizes` never gave out. */
bool ge_size_is_valid(const GeSizes *sizes, GeSize size);
/* Whether it depends on a late symbol. */
bool ge_size_is_late(const GeSizes *sizes, GeSize size);
bool ge_sizes_any_late(const GeSizes *sizes, const GeSize *list, int count);
/* Operands always have smaller handles than the expression that uses them. */
GeSizeExpr ge_size_expr(const GeSizes *sizes, GeSize size);
void ge_size_print(const GeSizes *sizes, GeSize size, GString *text);

GE_END_DECLS
