/* Safetensors files. Errors leave it to the caller to say which file. */
#pragma once

#include <ge/tensor.h>

typedef struct GeNamedTensor {
  const char *name;
  const GeTensor *tensor;
} GeNamedTensor;

/* From names to tensors, which are slices of the mapped file. The table owns both. */
GHashTable *ge_safetensors_load(const char *path, GError **error);
/* Atomically, and straight from the tensors' own memory. The names must differ. */
bool ge_safetensors_save(const char *path, const GeNamedTensor *tensors, size_t count,
                         GError **error);
