/* The loops round the tile: out = epilogue(a * weights + bias + residual). */
#pragma once

#include "epilogue.h"
#include "panels.h"

/* What is the same for every block of rows. */
typedef struct Product {
  const Routines *routines;
  const Epilogue *epilogue;
  Panels panels;
  int64_t segments, segment_depth; /* a row of `a` has this many parts, each this long */
  int64_t out_pitch, residual_pitch;
} Product;

/* Some rows, times some panels. */
typedef struct Block {
  const float *const *starts; /* [segment][row] */
  int64_t skip;               /* added to each start */
  int64_t rows;
  int64_t first_panel, end_panel;
  const float *weights, *bias; /* these four are at column 0; bias and residual may be NULL */
  const float *residual;
  float *out;
} Block;

/* On the calling thread. */
void product_run(const Product *product, const Block *block);

/* Moves a tile down the rows, while it prefetches the weights that follow its own. `epilogue` may
 * be NULL. */
void product_sweep(const Routines *routines, Tile *tile, int64_t rows, int64_t width,
                   const Epilogue *epilogue);

/* Fills the starts of a plain matrix, which has one segment. */
void product_list_rows(const float **starts, const float *a, int64_t pitch, int64_t rows);

/* How a batch of products is shared out. Workers take different panels where the weights are the
 * larger operand and different rows otherwise, so that only the smaller is read by all. */
typedef struct Split {
  int64_t rows, row_blocks, panel_blocks;
  int64_t count; /* of blocks, in all the batch */
  double cycles;
} Split;

/* `row_floats` is how much memory a row of `a` really covers. */
Split product_split(const Product *product, const GeWorkers *workers, int64_t batches, int64_t rows,
                    int64_t row_floats);
/* The same, with a given limit on the rows of a block. */
Split product_split_rows(const Product *product, const GeWorkers *workers, int64_t batches,
                         int64_t rows, int64_t row_floats, int64_t tallest);
/* Sets the rows and panels of a block. Returns its batch, and its first row in `first_row`. */
int64_t split_block(const Split *split, const Product *product, int64_t index, Block *block,
                    int64_t *first_row);
/* The room that a block's starts need. */
size_t split_scratch(const Split *split, const Product *product);
