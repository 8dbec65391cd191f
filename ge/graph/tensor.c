#include <ge/tensor.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "graph/memory.h"
#include "graph/size_table.h"

struct GeTensor {
  GeType type;
  int64_t count;
  void *data;
  GDestroyNotify release;
  void *owner;
  atomic_int references; /* not GLib's counter, which ThreadSanitizer cannot see */
};

bool ge_type_same_shape(const GeType *a, const GeType *b) {
  return a->rank == b->rank && !memcmp(a->dims, b->dims, sizeof(GeSize) * (size_t)MAX(a->rank, 0));
}

bool ge_type_equal(const GeType *a, const GeType *b) {
  return a->dtype == b->dtype && ge_type_same_shape(a, b);
}

bool ge_type_admits(const GeType *declared, const GeType *type) {
  bool fits =
      type->dtype == declared->dtype && (declared->rank < 0 || type->rank == declared->rank);
  for (int i = 0; fits && i < declared->rank; i++) {
    fits = declared->dims[i] < 0 || declared->dims[i] == type->dims[i];
  }
  return fits;
}

int64_t ge_type_count(const GeType *type) {
  if (type->rank < 0 || type->rank > GE_MAX_RANK) return -1;
  int64_t count = 1;
  for (int i = 0; i < type->rank; i++) {
    if (type->dims[i] < 0) return -1;
    count = size_compute(GE_SIZE_MUL, count, type->dims[i]);
  }
  return count;
}

char *ge_type_to_text(const GeType *type, const GeSizes *sizes) {
  GString *text = g_string_new(ge_dtype_name(type->dtype));
  g_string_append(text, type->rank < 0 ? "[..." : "[");
  for (int i = 0; i < MIN(type->rank, GE_MAX_RANK); i++) {
    if (i) g_string_append_c(text, ',');
    if (type->dims[i] == -1 || (!sizes && !ge_size_is_constant(type->dims[i]))) {
      g_string_append_c(text, '?');
    } else {
      ge_size_print(sizes, type->dims[i], text);
    }
  }
  return g_string_free(g_string_append_c(text, ']'), FALSE);
}

/* The size in bytes, or -1. */
static int64_t measure(const GeType *type, GError **error) {
  int64_t count = (unsigned)type->dtype < GE_DTYPE_COUNT ? ge_type_count(type) : -1;
  /* Even an empty tensor's strides must not overflow. */
  int64_t span = count < 0 ? 0 : (int64_t)ge_dtype_size(type->dtype);
  for (int i = 0; span && i < type->rank; i++) {
    span = size_compute(GE_SIZE_MUL, span, ge_size_of(MAX(type->dims[i], 1)));
  }
  if (span && span <= MEMORY_LIMIT) return count * (int64_t)ge_dtype_size(type->dtype);
  g_autofree char *text = ge_type_to_text(type, NULL);
  if (span) {
    ge_fail(error, GE_ERROR_LIMIT, "a tensor of %s is too large", text);
  } else {
    ge_fail(error, GE_ERROR_ARGUMENT, "a tensor needs at most %d sizes of 0 or more, not %s",
            GE_MAX_RANK, text);
  }
  return -1;
}

GeTensor *ge_tensor_wrap(const GeType *type, void *data, GDestroyNotify release, void *owner,
                         GError **error) {
  int64_t bytes = measure(type, error);
  if (bytes < 0 || (bytes && !data)) {
    if (bytes > 0) ge_fail(error, GE_ERROR_ARGUMENT, "a tensor's data cannot be NULL");
    if (release) release(owner);
    return NULL;
  }
  GeTensor *tensor = g_new(GeTensor, 1);
  *tensor = (GeTensor){*type, ge_type_count(type), data ? data : tensor, release, owner, 1};
  return tensor;
}

GeTensor *ge_tensor_new(const GeType *type, GError **error) {
  int64_t bytes = measure(type, error);
  void *data = bytes < 0 ? NULL : memory_alloc(bytes, error);
  return data ? ge_tensor_wrap(type, data, free, data, error) : NULL;
}

GeTensor *ge_tensor_new_copy(const GeType *type, const void *data, GError **error) {
  if (!data) return ge_tensor_wrap(type, NULL, NULL, NULL, error); /* right only if it is empty */
  GeTensor *tensor = ge_tensor_new(type, error);
  if (tensor && tensor->count) memcpy(tensor->data, data, ge_tensor_bytes(tensor));
  return tensor;
}

GeTensor *ge_tensor_ref(GeTensor *tensor) {
  if (tensor) tensor->references++;
  return tensor;
}

void ge_tensor_unref(GeTensor *tensor) {
  if (!tensor || --tensor->references > 0) return;
  if (tensor->release) tensor->release(tensor->owner);
  g_free(tensor);
}

const GeType *ge_tensor_type(const GeTensor *tensor) {
  return &tensor->type;
}

void *ge_tensor_data(const GeTensor *tensor) {
  return tensor->data;
}

int64_t ge_tensor_count(const GeTensor *tensor) {
  return tensor->count;
}

size_t ge_tensor_bytes(const GeTensor *tensor) {
  return (size_t)tensor->count * ge_dtype_size(tensor->type.dtype);
}

static const void *element(const GeTensor *tensor, int64_t index) {
  return (const char *)tensor->data + (size_t)index * ge_dtype_size(tensor->type.dtype);
}

double ge_tensor_real(const GeTensor *tensor, int64_t index) {
  return ge_load_real(tensor->type.dtype, element(tensor, index));
}

int64_t ge_tensor_int(const GeTensor *tensor, int64_t index) {
  return ge_load_int(tensor->type.dtype, element(tensor, index));
}

bool ge_tensor_equal(const GeTensor *a, const GeTensor *b) {
  return ge_type_equal(&a->type, &b->type) &&
         (a->data == b->data || !memcmp(a->data, b->data, ge_tensor_bytes(a)));
}

GeView ge_tensor_view(const GeTensor *tensor) {
  GeView view = {tensor->data, tensor->type.dtype, tensor->type.rank};
  int64_t stride = 1;
  for (int i = view.rank - 1; i >= 0; i--) {
    view.dims[i] = tensor->type.dims[i];
    view.strides[i] = view.dims[i] == 1 ? 0 : stride;
    stride *= view.dims[i];
  }
  return view;
}

GeType ge_view_type(const GeView *view) {
  GeType type = {view->dtype, view->rank};
  memcpy(type.dims, view->dims, sizeof type.dims);
  return type;
}

int64_t ge_view_count(const GeView *view) {
  int64_t count = 1;
  for (int i = 0; i < view->rank; i++) count *= view->dims[i];
  return count;
}

void *ge_view_element(const GeView *view, int64_t index) {
  int64_t offset = 0;
  for (int i = view->rank - 1; i >= 0; index /= view->dims[i--]) {
    offset += index % view->dims[i] * view->strides[i];
  }
  return (char *)view->data + offset * (int64_t)ge_dtype_size(view->dtype);
}

GeView ge_view_broadcast(const GeView *view, const GeView *like) {
  GeView wide = {view->data, view->dtype, like->rank};
  for (int i = 0; i < like->rank; i++) {
    int own = i - (like->rank - view->rank);
    wide.dims[i] = like->dims[i];
    wide.strides[i] = own < 0 ? 0 : view->strides[own];
  }
  return wide;
}
