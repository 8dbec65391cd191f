/* Picks a format by the end of a file's name. */
#include <ge/formats.h>

#include "formats/npy.h"
#include "formats/onnx_tensor.h"

static bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

GeGraph *ge_graph_load(const GeEnv *env, const char *path, GError **error) {
  return has_extension(path, ".json") ? ge_graph_load_json(env, path, error)
                                      : ge_graph_load_onnx(env, path, error);
}

GeTensor *ge_tensor_load(const char *path, char **name, GError **error) {
  if (name) *name = NULL;
  return has_extension(path, ".pb") ? ge_tensor_load_onnx(path, name, error)
                                    : ge_tensor_load_npy(path, error);
}
