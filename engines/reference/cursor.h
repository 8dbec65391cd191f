/* Reads and writes the elements of a view in row-major order, whatever their type and strides. */
#pragma once

#include <ge/tensor.h>
#include <string.h>

/* An element, widened. Its domain says which member holds it; the two integers share their bits. */
typedef union Number {
  double real;
  int64_t integer;
  uint64_t natural;
} Number;

typedef enum Domain { DOMAIN_REAL, DOMAIN_INTEGER, DOMAIN_NATURAL, DOMAIN_COUNT } Domain;

static inline Domain domain_of(GeDtype dtype) {
  if (ge_dtype_class(dtype) == GE_REAL) return DOMAIN_REAL;
  return dtype == GE_UINT64 ? DOMAIN_NATURAL : DOMAIN_INTEGER;
}

static inline Number load_number(GeDtype dtype, Domain domain, const char *element) {
  if (domain != DOMAIN_REAL) return (Number){.integer = ge_load_int(dtype, element)};
  if (dtype != GE_FLOAT32) return (Number){.real = ge_load_real(dtype, element)};
  float common;
  memcpy(&common, element, sizeof common);
  return (Number){.real = common};
}

static inline void store_number(GeDtype dtype, Domain domain, char *element, Number number) {
  if (domain != DOMAIN_REAL) {
    ge_store_int(dtype, element, number.integer);
  } else if (dtype != GE_FLOAT32) {
    ge_store_real(dtype, element, number.real);
  } else {
    memcpy(element, &(float){(float)number.real}, sizeof(float));
  }
}

/* After the last element it starts again at the first. */
typedef struct Cursor {
  char *at;
  GeDtype dtype;
  /* The axes run from the innermost outwards; those that one stride can step through are merged. */
  int rank;
  int64_t dims[GE_MAX_RANK];
  int64_t steps[GE_MAX_RANK]; /* in bytes */
  int64_t index[GE_MAX_RANK];
} Cursor;

Cursor cursor_start(const GeView *view);

/* `count` may reach the end of the innermost axis, but not pass it. */
static inline void cursor_advance(Cursor *cursor, int64_t count) {
  for (int axis = 0; axis < cursor->rank; axis++, count = 1) {
    if (cursor->index[axis] + count < cursor->dims[axis]) {
      cursor->index[axis] += count;
      cursor->at += count * cursor->steps[axis];
      return;
    }
    cursor->at -= cursor->index[axis] * cursor->steps[axis];
    cursor->index[axis] = 0;
  }
}

/* The address of the current element; the cursor moves on. */
static inline char *cursor_next(Cursor *cursor) {
  char *element = cursor->at;
  cursor_advance(cursor, 1);
  return element;
}

static inline Number cursor_read(Cursor *cursor, Domain domain) {
  return load_number(cursor->dtype, domain, cursor_next(cursor));
}

static inline void cursor_write(Cursor *cursor, Domain domain, Number number) {
  store_number(cursor->dtype, domain, cursor_next(cursor), number);
}

/* `count` positions of one axis, from `first` on. */
GeView view_narrow(GeView view, int axis, int64_t first, int64_t count);
/* Only the axes from `first` up to, but without, `end`; the others stay at position 0. */
GeView view_axes(const GeView *view, int first, int end);
GeView view_swap(GeView view, int a, int b);
/* With a new axis of size 1. */
GeView view_insert(GeView view, int axis);
/* Copies bits, in row-major order, between two views with as many elements. */
void view_copy(const GeView *from, const GeView *to);
