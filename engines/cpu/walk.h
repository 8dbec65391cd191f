/* A loop nest over several strided operands, made as shallow as their strides allow. */
#pragma once

#include <ge/tensor.h>

enum { MAX_WALK_OPERANDS = 34, MAX_WALK_RANK = GE_MAX_RANK + 2 };

typedef struct Walk {
  int rank, operands;
  int64_t dims[MAX_WALK_RANK];
  int64_t strides[MAX_WALK_OPERANDS][MAX_WALK_RANK];
} Walk;

/* Walks the axes of views[0], except the last `kept` ones, in the order that it has them in memory
 * if `reorder`. The other views broadcast to it, and a NULL one has no strides. Axes are merged
 * where they can be. The kept axes follow as they are. */
void walk_init(Walk *walk, const GeView *const *views, int count, int kept, bool reorder);

/* Adds axes of size 1 at the front, up to this rank. */
void walk_pad(Walk *walk, int rank);
/* The product of the first `axes` sizes. */
int64_t walk_count(const Walk *walk, int axes);
/* Each operand's offset at a row-major `index` into the first `axes` axes. */
void walk_offsets(const Walk *walk, int axes, int64_t index, int64_t *offsets);

/* The last two axes of a walk, cut into pieces that fit a cache. */
typedef struct Pieces {
  int64_t rows, columns; /* of a whole piece */
  int64_t down, across;  /* how many there are along those two axes */
  int64_t count;
} Pieces;

typedef struct Piece {
  int64_t rows, columns;
  int64_t offsets[MAX_WALK_OPERANDS];
} Piece;

Pieces walk_cut(const Walk *walk, int64_t max_columns, int64_t max_elements);
void walk_piece(const Walk *walk, const Pieces *pieces, int64_t index, Piece *piece);
