#include "copy.h"

#include <string.h>

#include "walk.h"

enum { PIECE_ELEMENTS = 4096, TRANSPOSED_COLUMNS = 64, SHORT_ROW = 8 };

typedef struct Copy {
  const Routines *routines;
  char *to;
  const char *from;
  int64_t size;
  Walk walk;
  Pieces pieces;
} Copy;

static inline void copy_elements(const Copy *copy, char *to, const char *from, const Piece *piece,
                                 int64_t size) {
  const int64_t *out = copy->walk.strides[0] + copy->walk.rank - 2;
  const int64_t *in = copy->walk.strides[1] + copy->walk.rank - 2;
  /* The inner loop takes the longer side. */
  bool down = piece->columns < SHORT_ROW && piece->rows > piece->columns;
  int64_t lines = down ? piece->columns : piece->rows, length = down ? piece->rows : piece->columns;
  int64_t out_step = out[!down] * size, in_step = in[!down] * size;
  for (int64_t line = 0; line < lines; line++) {
    char *target = to + line * out[down] * size;
    const char *source = from + line * in[down] * size;
    for (int64_t i = 0; i < length; i++) {
      memcpy(target + i * out_step, source + i * in_step, (size_t)size);
    }
  }
}

static void copy_piece(const Copy *copy, const Piece *piece) {
  const int64_t *out = copy->walk.strides[0] + copy->walk.rank - 2;
  const int64_t *in = copy->walk.strides[1] + copy->walk.rank - 2;
  int64_t size = copy->size;
  char *to = copy->to + piece->offsets[0] * size;
  const char *from = copy->from + piece->offsets[1] * size;
  bool wide = out[1] == 1 && piece->columns >= SHORT_ROW;
  if (wide && in[1] == 1) {
    for (int64_t row = 0; row < piece->rows; row++) {
      memcpy(to + row * out[0] * size, from + row * in[0] * size, (size_t)(piece->columns * size));
    }
  } else if (wide && in[0] == 1 && size == 4 && piece->rows >= SHORT_ROW) {
    copy->routines->transpose(to, out[0], from, in[1], piece->rows, piece->columns);
  } else if (size == 4) {
    copy_elements(copy, to, from, piece, 4);
  } else if (size == 8) {
    copy_elements(copy, to, from, piece, 8);
  } else if (size == 2) {
    copy_elements(copy, to, from, piece, 2);
  } else {
    copy_elements(copy, to, from, piece, 1);
  }
}

static void copy_pieces(const void *data, int64_t first, int64_t end, G_GNUC_UNUSED int worker) {
  const Copy *copy = data;
  for (int64_t index = first; index < end; index++) {
    Piece piece;
    walk_piece(&copy->walk, &copy->pieces, index, &piece);
    copy_piece(copy, &piece);
  }
}

static void swap(int64_t *list, int a, int b) {
  int64_t first = list[a];
  list[a] = list[b];
  list[b] = first;
}

/* If the source is contiguous along another axis, makes that the rows of a piece. */
static bool pair_contiguous_axes(Walk *walk) {
  int rows = walk->rank - 2;
  for (int axis = rows; axis >= 0 && walk->strides[1][rows + 1] != 1; axis--) {
    if (walk->strides[1][axis] != 1) continue;
    swap(walk->dims, axis, rows);
    swap(walk->strides[0], axis, rows);
    swap(walk->strides[1], axis, rows);
    return true;
  }
  return false;
}

void copy_view(const Routines *routines, GeWorkers *workers, const GeView *to, const GeView *from) {
  int64_t count = ge_view_count(to);
  if (!count) return;
  Copy copy; /* not zeroed: it is large, and this runs often */
  copy.routines = routines;
  copy.to = to->data;
  copy.from = from->data;
  copy.size = (int64_t)ge_dtype_size(to->dtype);
  walk_init(&copy.walk, (const GeView *[]){to, from}, 2, 0, true);
  walk_pad(&copy.walk, 2);
  bool transposes = pair_contiguous_axes(&copy.walk);
  copy.pieces =
      walk_cut(&copy.walk, transposes ? TRANSPOSED_COLUMNS : PIECE_ELEMENTS, PIECE_ELEMENTS);
  run_ranges(workers, copy.pieces.count, (double)count * (transposes ? 0.5 : 0.2), copy_pieces,
             &copy);
}

GeView view_slice(const GeView *view, int axis, int64_t first, int64_t count) {
  GeView part = *view;
  part.dims[axis] = count;
  if (count) {
    part.data = (char *)part.data + first * part.strides[axis] * (int64_t)ge_dtype_size(part.dtype);
  }
  return part;
}

void copy_padded(const Routines *routines, GeWorkers *workers, const GeView *to, const GeView *from,
                 const int64_t *before, const void *filler) {
  GeView inside = *to, fill = {(void *)filler, to->dtype};
  for (int axis = 0; axis < to->rank; axis++) {
    int64_t end = before[axis] + from->dims[axis];
    GeView borders[] = {view_slice(&inside, axis, 0, before[axis]),
                        view_slice(&inside, axis, end, to->dims[axis] - end)};
    copy_view(routines, workers, &borders[0], &fill);
    copy_view(routines, workers, &borders[1], &fill);
    inside = view_slice(&inside, axis, before[axis], from->dims[axis]);
  }
  copy_view(routines, workers, &inside, from);
}
