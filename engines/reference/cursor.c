#include "cursor.h"

Cursor cursor_start(const GeView *view) {
  int64_t size = (int64_t)ge_dtype_size(view->dtype);
  Cursor cursor = {.at = view->data, .dtype = view->dtype, .dims = {1}};
  for (int axis = view->rank - 1; axis >= 0; axis--) {
    if (view->dims[axis] == 1) continue;
    int64_t step = view->strides[axis] * size;
    int outer = cursor.rank - 1;
    if (outer >= 0 && step == cursor.steps[outer] * cursor.dims[outer]) {
      cursor.dims[outer] *= view->dims[axis];
    } else {
      cursor.dims[cursor.rank] = view->dims[axis];
      cursor.steps[cursor.rank++] = step;
    }
  }
  return cursor;
}

GeView view_narrow(GeView view, int axis, int64_t first, int64_t count) {
  view.dims[axis] = count;
  if (ge_view_count(&view) > 0) {
    view.data = (char *)view.data + first * view.strides[axis] * (int64_t)ge_dtype_size(view.dtype);
  }
  return view;
}

GeView view_axes(const GeView *view, int first, int end) {
  GeView part = {view->data, view->dtype, end - first};
  for (int axis = first; axis < end; axis++) {
    part.dims[axis - first] = view->dims[axis];
    part.strides[axis - first] = view->strides[axis];
  }
  return part;
}

GeView view_swap(GeView view, int a, int b) {
  GeView swapped = view;
  swapped.dims[a] = view.dims[b];
  swapped.dims[b] = view.dims[a];
  swapped.strides[a] = view.strides[b];
  swapped.strides[b] = view.strides[a];
  return swapped;
}

GeView view_insert(GeView view, int axis) {
  view.dims[view.rank] = 1;
  view.strides[view.rank] = 0;
  for (int at = view.rank++; at > axis; at--) view = view_swap(view, at, at - 1);
  return view;
}

/* How many elements lie side by side from here on. */
static int64_t adjacent_count(const Cursor *cursor, size_t size) {
  return cursor->steps[0] == (int64_t)size ? cursor->dims[0] - cursor->index[0] : 1;
}

void view_copy(const GeView *from, const GeView *to) {
  size_t size = ge_dtype_size(from->dtype);
  Cursor source = cursor_start(from);
  Cursor target = cursor_start(to);
  for (int64_t left = ge_view_count(from); left > 0;) {
    int64_t count = MIN(adjacent_count(&source, size), adjacent_count(&target, size));
    memcpy(target.at, source.at, (size_t)count * size);
    cursor_advance(&source, count);
    cursor_advance(&target, count);
    left -= count;
  }
}
