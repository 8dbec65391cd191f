/* ONNX's element types and TensorProto. */
#pragma once

#include "formats/protobuf.h"

/* An ONNX file, and the files of external data that it has named so far. */
typedef struct GeOnnxFile {
  GeProtoFile proto;
  const char *path;
  GHashTable *external; /* location -> GBytes */
} GeOnnxFile;

GeOnnxFile ge_onnx_file_open(const char *path);
void ge_onnx_file_close(GeOnnxFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeOnnxFile, ge_onnx_file_close)

/* NULL if we have the element type, and otherwise what we lack, as in "string tensors". */
const char *ge_onnx_dtype(int64_t code, GeDtype *dtype);

typedef struct GeOnnxTensor {
  const char *name;
  GeTensor *tensor;    /* the caller's; NULL after an error, or if something is lacking */
  const char *lacking; /* why a valid tensor cannot be held */
} GeOnnxTensor;

GeOnnxTensor ge_onnx_read_tensor(GeOnnxFile *file, GeProto message);

/* As ge_tensor_load. */
GeTensor *ge_tensor_load_onnx(const char *path, char **name, GError **error);
