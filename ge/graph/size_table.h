/* The table of a graph's size expressions: each is stored once, after its operands. */
#pragma once

#include <ge/size.h>

typedef struct SizeEntry {
  GeSizeExpr expr;
  GeSize handle;
  int64_t low, high; /* bounds on its value */
  int64_t typical;   /* its value for some likely symbols, to compare sizes where a guess will do */
  bool late;
  bool opaque; /* a sum or product too large to keep as a polynomial */
} SizeEntry;

GeSizes *sizes_new(void);
GeSizes *sizes_copy(const GeSizes *sizes);
void sizes_free(GeSizes *sizes);
int sizes_count(const GeSizes *sizes);

static inline int size_index(GeSize size) {
  return (int)(size - INT64_MIN);
}

static inline GeSize size_at(int index) {
  return INT64_MIN + index;
}

/* Constants have entries too, made on the spot. */
SizeEntry size_entry(const GeSizes *sizes, GeSize size);
/* Finds or adds exactly this expression. */
GeSize size_intern(GeSizes *sizes, GeSizeKind kind, GeSize a, GeSize b, bool opaque);
/* On numbers; saturates. */
int64_t size_compute(GeSizeKind kind, int64_t a, int64_t b);

/* `numbers` has an entry for each expression. It may be NULL where every size is constant. */
static inline int64_t size_number(const int64_t *numbers, GeSize size) {
  return !numbers || ge_size_is_constant(size) ? size : numbers[size_index(size)];
}

/* Works out the expressions in [first, count) from the symbols' numbers. */
void sizes_evaluate(const GeSizes *sizes, int first, int64_t *numbers);
