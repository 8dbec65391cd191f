/* The kernels, and what they share. Each `bind` reads the attributes, so that `run` need not. */
#pragma once

#include <ge/engine.h>
#include <ge/ops.h>

#include "cursor.h"

extern const GeKernel reference_elementwise;
extern const GeKernel reference_copy, reference_shape, reference_iota, reference_concat,
    reference_gather, reference_pad;
extern const GeKernel reference_reduce, reference_arg;
extern const GeKernel reference_matmul;
extern const GeKernel reference_conv, reference_pool;
extern const GeKernel reference_random;

/* Gives a Random's kernel its data, which lasts from run to run. */
void random_start_sequence(const GeNode *node, GeKernel *kernel);

/* One row of GE_FUNCTIONS in one domain. */
typedef Number (*Formula)(Number a, Number b, Number c);
Formula formula_of(GeFunction function, Domain domain);

/* The next `count` elements combined by Add, Mul, Max or Min; with none, its identity. */
Number reduce_elements(GeFunction function, Cursor *cursor, int64_t count);

/* A product works on this many columns at a time, widened into scratch memory. */
enum { PANEL_COLUMNS = 32 };

/* Columns of `depth` numbers, one after another, and room for a row to multiply them by. */
typedef struct Panel {
  Number *row, *columns;
  int64_t depth, count;
} Panel;

size_t panel_scratch_size(int64_t depth);
/* For the next of `columns_left` columns, which the caller then fills. */
Panel panel_in_scratch(const GeTask *task, int64_t depth, int64_t columns_left);
/* Reads the next row into the panel. */
void panel_read_row(const Panel *panel, Cursor *rows, Domain domain);
/* The row times one column. */
Number panel_dot(const Panel *panel, int64_t column, Domain domain);
