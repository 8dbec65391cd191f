/* NumPy's npy files. <ge/formats.h> declares the writer. */
#pragma once

#include <ge/tensor.h>

/* As ge_tensor_load. */
GeTensor *ge_tensor_load_npy(const char *path, GError **error);
