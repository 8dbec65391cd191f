#include "walk.h"

#include "kernel.h"

static int64_t stride_of(const GeView *view, int axis_from_end) {
  return view && axis_from_end <= view->rank ? view->strides[view->rank - axis_from_end] : 0;
}

static void add_axis(Walk *walk, const GeView *const *views, int axis, bool merge) {
  int64_t dim = views[0]->dims[axis];
  int from_end = views[0]->rank - axis;
  merge &= walk->rank > 0;
  for (int i = 0; merge && i < walk->operands; i++) {
    merge = walk->strides[i][walk->rank - 1] == stride_of(views[i], from_end) * dim;
  }
  if (!merge) walk->dims[walk->rank++] = 1;
  walk->dims[walk->rank - 1] *= dim;
  for (int i = 0; i < walk->operands; i++) {
    walk->strides[i][walk->rank - 1] = stride_of(views[i], from_end);
  }
}

void walk_init(Walk *walk, const GeView *const *views, int count, int kept, bool reorder) {
  const GeView *lead = views[0];
  int order[GE_MAX_RANK], axes = 0;
  for (int axis = 0; axis < lead->rank - kept; axis++) {
    if (lead->dims[axis] == 1) continue;
    int at = axes++;
    for (; reorder && at > 0 && lead->strides[order[at - 1]] < lead->strides[axis]; at--) {
      order[at] = order[at - 1];
    }
    order[at] = axis;
  }
  walk->rank = 0;
  walk->operands = count;
  for (int i = 0; i < axes; i++) add_axis(walk, views, order[i], true);
  for (int axis = lead->rank - kept; axis < lead->rank; axis++) add_axis(walk, views, axis, false);
}

void walk_pad(Walk *walk, int rank) {
  int added = rank - walk->rank;
  if (added <= 0) return;
  for (int axis = rank - 1; axis >= 0; axis--) {
    walk->dims[axis] = axis < added ? 1 : walk->dims[axis - added];
    for (int i = 0; i < walk->operands; i++) {
      walk->strides[i][axis] = axis < added ? 0 : walk->strides[i][axis - added];
    }
  }
  walk->rank = rank;
}

int64_t walk_count(const Walk *walk, int axes) {
  int64_t count = 1;
  for (int axis = 0; axis < axes; axis++) count *= walk->dims[axis];
  return count;
}

void walk_offsets(const Walk *walk, int axes, int64_t index, int64_t *offsets) {
  for (int i = 0; i < walk->operands; i++) offsets[i] = 0;
  for (int axis = axes - 1; index && axis >= 0; axis--) {
    int64_t at = axis ? index % walk->dims[axis] : index;
    index = axis ? index / walk->dims[axis] : 0;
    for (int i = 0; i < walk->operands; i++) offsets[i] += at * walk->strides[i][axis];
  }
}

Pieces walk_cut(const Walk *walk, int64_t max_columns, int64_t max_elements) {
  int64_t height = walk->dims[walk->rank - 2], width = walk->dims[walk->rank - 1];
  Pieces pieces = {.columns = CLAMP(width, 1, max_columns)};
  pieces.rows = CLAMP(max_elements / round_up(pieces.columns, MAX_LANES), 1, MAX(height, 1));
  pieces.down = divide_up(height, pieces.rows);
  pieces.across = divide_up(width, pieces.columns);
  pieces.count = walk_count(walk, walk->rank - 2) * pieces.down * pieces.across;
  return pieces;
}

void walk_piece(const Walk *walk, const Pieces *pieces, int64_t index, Piece *piece) {
  int last = walk->rank - 1;
  int64_t column = index % pieces->across * pieces->columns;
  index /= pieces->across;
  int64_t row = index % pieces->down * pieces->rows;
  walk_offsets(walk, last - 1, index / pieces->down, piece->offsets);
  for (int i = 0; i < walk->operands; i++) {
    piece->offsets[i] += row * walk->strides[i][last - 1] + column * walk->strides[i][last];
  }
  piece->rows = MIN(pieces->rows, walk->dims[last - 1] - row);
  piece->columns = MIN(pieces->columns, walk->dims[last] - column);
}
