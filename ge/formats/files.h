/* What every format needs of files. Errors leave it to the caller to say which file. */
#pragma once

#include <ge/tensor.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "tensors are used as they lie in their files");

/* Borrowed bytes. */
typedef struct GeSlice {
  const uint8_t *data;
  size_t size;
} GeSlice;

GeSlice ge_slice_of(GBytes *bytes);
bool ge_slice_starts_with(GeSlice slice, const char *prefix);

/* Sets `first`, which is never NULL, unless it is set. A parser can then read straight through,
 * and look for an error only where going on would do harm. */
void ge_note(GError **first, GeErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Hands `cause` over, with the file's name in front. */
void ge_file_blame(const char *path, GError *cause, GError **error);

/* Read-only. */
GBytes *ge_file_map(const char *path, GError **error);
/* The path of a file that another one names. It may not lead out of that one's folder. */
char *ge_file_beside(const char *path, const char *relative, GError **error);
/* What a file plainly is, as in "a zip archive", or NULL. */
const char *ge_file_lookalike(GeSlice contents);
/* Says that a file is not `expected`, as in "an ONNX model", and what it is instead. */
void ge_file_refuse(GeSlice contents, const char *expected, GError **error);

/* Whatever happens, `path` holds either its old contents or all of `parts`, and a mapping of the
 * old file stays good. */
bool ge_file_replace(const char *path, const GeSlice *parts, size_t count, GError **error);

#define GE_TOO_MANY_AXES "tensors of more than 8 axes"
_Static_assert(GE_MAX_RANK == 8, "the message above gives the limit");

/* Adds an axis of a size that a file gave. False if it is negative, too large or one too many. */
bool ge_type_append(GeType *type, int64_t size);
/* Of a constant shape; saturates. */
uint64_t ge_type_bytes(const GeType *type);
/* A tensor whose elements stay in `file`, which it keeps mapped. */
GeTensor *ge_tensor_in_file(const GeType *type, GBytes *file, const uint8_t *data, GError **error);
