/* Element types, tensor types, tensors, and the strided views that kernels work on. */
#pragma once

#include <ge/size.h>

GE_BEGIN_DECLS

/* X(enumerator, name, C type that holds one element, class) */
#define GE_DTYPES(X)                            \
  X(GE_FLOAT32, "float32", float, GE_REAL)      \
  X(GE_FLOAT64, "float64", double, GE_REAL)     \
  X(GE_FLOAT16, "float16", uint16_t, GE_REAL)   \
  X(GE_BFLOAT16, "bfloat16", uint16_t, GE_REAL) \
  X(GE_INT8, "int8", int8_t, GE_SIGNED)         \
  X(GE_INT16, "int16", int16_t, GE_SIGNED)      \
  X(GE_INT32, "int32", int32_t, GE_SIGNED)      \
  X(GE_INT64, "int64", int64_t, GE_SIGNED)      \
  X(GE_UINT8, "uint8", uint8_t, GE_UNSIGNED)    \
  X(GE_UINT16, "uint16", uint16_t, GE_UNSIGNED) \
  X(GE_UINT32, "uint32", uint32_t, GE_UNSIGNED) \
  X(GE_UINT64, "uint64", uint64_t, GE_UNSIGNED) \
  X(GE_BOOL, "bool", uint8_t, GE_LOGICAL)

typedef enum GeDtype {
#define GE_DTYPE_ENUMERATOR(dtype, ...) dtype,
  GE_DTYPES(GE_DTYPE_ENUMERATOR) GE_DTYPE_COUNT
} GeDtype;

typedef enum GeDtypeClass { GE_REAL, GE_SIGNED, GE_UNSIGNED, GE_LOGICAL } GeDtypeClass;

const char *ge_dtype_name(GeDtype dtype);
bool ge_dtype_from_name(const char *name, GeDtype *dtype);
size_t ge_dtype_size(GeDtype dtype);
GeDtypeClass ge_dtype_class(GeDtype dtype);

/* One element at any alignment, converted. Reals round to nearest. A real becomes an integer by
 * truncating to 64 bits (saturating; NaN gives 0), and integers wrap to narrower ones. */
double ge_load_real(GeDtype dtype, const void *element);
int64_t ge_load_int(GeDtype dtype, const void *element);
void ge_store_real(GeDtype dtype, void *element, double number);
void ge_store_int(GeDtype dtype, void *element, int64_t number);

enum { GE_RANK_UNKNOWN = -1 };

typedef struct GeType {
  GeDtype dtype;
  int rank;
  GeSize dims[GE_MAX_RANK];
} GeType;

bool ge_type_equal(const GeType *a, const GeType *b);
bool ge_type_same_shape(const GeType *a, const GeType *b);
/* Whether `type` fits `declared`, where an unknown rank or a size that is no constant fits any. */
bool ge_type_admits(const GeType *declared, const GeType *type);
/* The number of elements, saturating at GE_SIZE_MAX; -1 unless the shape is constant. */
int64_t ge_type_count(const GeType *type);
/* As in "float32[batch,3]". `sizes` may be NULL for a constant shape. Free with g_free. */
char *ge_type_to_text(const GeType *type, const GeSizes *sizes);

/* A tensor is dense and row-major, has a constant shape, and is reference counted. Each
 * constructor gives the caller a reference, or NULL for a wrong type or too little memory. */

/* The elements are not initialised. */
GeTensor *ge_tensor_new(const GeType *type, GError **error);
GeTensor *ge_tensor_new_copy(const GeType *type, const void *data, GError **error);
/* Uses `data` in place. `release(owner)`, if given, is called with the last reference, or at once
 * on failure. A graph's constant may have any alignment; a run's inputs and outputs need their
 * element type's. */
GeTensor *ge_tensor_wrap(const GeType *type, void *data, GDestroyNotify release, void *owner,
                         GError **error);
GeTensor *ge_tensor_ref(GeTensor *tensor);
void ge_tensor_unref(GeTensor *tensor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeTensor, ge_tensor_unref)

/* These two point into the tensor. */
const GeType *ge_tensor_type(const GeTensor *tensor);
void *ge_tensor_data(const GeTensor *tensor);
int64_t ge_tensor_count(const GeTensor *tensor);
size_t ge_tensor_bytes(const GeTensor *tensor);
double ge_tensor_real(const GeTensor *tensor, int64_t index);
int64_t ge_tensor_int(const GeTensor *tensor, int64_t index);
/* The same type and the same bytes. */
bool ge_tensor_equal(const GeTensor *a, const GeTensor *b);

/* Borrowed memory. Strides count elements and may be negative. An axis of size 1 has stride 0. */
typedef struct GeView {
  void *data;
  GeDtype dtype;
  int rank;
  int64_t dims[GE_MAX_RANK];
  int64_t strides[GE_MAX_RANK];
} GeView;

GeView ge_tensor_view(const GeTensor *tensor);
GeType ge_view_type(const GeView *view);
int64_t ge_view_count(const GeView *view);
/* The address of an element, by its row-major index. For a few elements, not for a kernel's loop.
 */
void *ge_view_element(const GeView *view, int64_t index);
/* The same elements seen with the shape of `like`, by NumPy's broadcasting. */
GeView ge_view_broadcast(const GeView *view, const GeView *like);

GE_END_DECLS
