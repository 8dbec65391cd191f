/* Picks a format, mostly by the end of a file's name. */
#include <ge/formats.h>

#include "formats/npy.h"
#include "formats/onnx_tensor.h"
#include "formats/tf.h"

static bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

/* This takes in TensorFlow's other forms, whose importer says what they are. */
static bool is_for_tensorflow(const char *path) {
  if (has_extension(path, ".pbtxt") || ge_tf_is_saved_model(path)) return true;
  g_autoptr(GBytes) bytes = has_extension(path, ".pb") ? ge_file_map(path, NULL) : NULL;
  /* Field 1 is a number in ONNX, and a node in a GraphDef. */
  return bytes && !ge_slice_starts_with(ge_slice_of(bytes), "\x08");
}

GeGraph *ge_graph_load(const GeEnv *env, const char *path, GError **error) {
  if (has_extension(path, ".json")) return ge_graph_load_json(env, path, error);
  return is_for_tensorflow(path) ? ge_graph_load_tensorflow(env, path, error)
                                 : ge_graph_load_onnx(env, path, error);
}

static bool save_text(const GeGraph *graph, const char *path, GError **error) {
  bool as_dot = has_extension(path, ".dot");
  if (!as_dot && !has_extension(path, ".txt")) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "its name must end in .json, .dot or .txt");
  }
  g_autofree char *text = (as_dot ? ge_graph_to_dot : ge_graph_to_text)(graph);
  return ge_file_replace(path, &(GeSlice){(const uint8_t *)text, strlen(text)}, 1, error);
}

bool ge_graph_save(const GeGraph *graph, const char *path, GError **error) {
  if (has_extension(path, ".json")) return ge_graph_save_json(graph, path, error);
  GError *cause = NULL;
  if (save_text(graph, path, &cause)) return true;
  ge_file_blame(path, cause, error);
  return false;
}

GeTensor *ge_tensor_load(const char *path, char **name, GError **error) {
  if (name) *name = NULL;
  return has_extension(path, ".pb") ? ge_tensor_load_onnx(path, name, error)
                                    : ge_tensor_load_npy(path, error);
}
