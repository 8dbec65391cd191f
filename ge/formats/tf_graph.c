/* Loads a GraphDef. */
#include "formats/tf.h"

/* Its schema version, 1, and then a graph. No ONNX model has that IR version. */
static bool starts_as_saved_model(GeSlice contents) {
  return ge_slice_starts_with(contents, "\x08\x01\x12");
}

bool ge_tf_is_saved_model(const char *path) {
  g_autofree char *inner = g_build_filename(path, "saved_model.pb", NULL);
  if (g_file_test(inner, G_FILE_TEST_EXISTS)) return true;
  g_autoptr(GBytes) bytes = g_str_has_suffix(path, ".pb") ? ge_file_map(path, NULL) : NULL;
  return bytes && starts_as_saved_model(ge_slice_of(bytes));
}

static bool is_text_proto(GeSlice contents) {
  return !g_strcmp0(ge_file_lookalike(contents), "text") &&
         g_strstr_len((const char *)contents.data, (gssize)contents.size, "node {");
}

/* Replaces the file's error if it is plainly no GraphDef. One starts with a node, in field 1. */
static void explain_other_forms(const char *path, GeProtoFile *file) {
  GeSlice contents = file->bytes ? ge_slice_of(file->bytes) : (GeSlice){0};
  g_autoptr(GError) other = NULL;
  if (ge_tf_is_saved_model(path)) {
    ge_fail(&other, GE_ERROR_UNSUPPORTED,
            "this is a SavedModel; freeze it to a GraphDef with convert_variables_to_constants_v2");
  } else if (is_text_proto(contents)) {
    ge_fail(&other, GE_ERROR_UNSUPPORTED,
            "this is a GraphDef in text form; write it with tf.io.write_graph(as_text=False)");
  } else if (file->bytes && !ge_slice_starts_with(contents, "\n")) {
    ge_file_refuse(contents, "a TensorFlow GraphDef", &other);
  }
  if (!other) return;
  g_clear_error(&file->error);
  file->error = g_steal_pointer(&other);
}

GeGraph *ge_graph_load_tensorflow(const GeEnv *env, const char *path, GError **error) {
  g_auto(GeProtoFile) file = ge_proto_file_open(path);
  g_auto(GeTfSource) source = ge_tf_source_read(&file);
  if (source.main->nodes->len == 0) ge_note(&file.error, GE_ERROR_FORMAT, "the graph has no nodes");
  if (file.error) explain_other_forms(path, &file);

  g_autoptr(GeGraph) graph = ge_graph_new("model");
  GeTfModel model = {env, &source, &file.error};
  ge_tf_inline(&model, source.main, &(GeTfCall){.block = ge_graph_root(graph)}, NULL);
  if (!file.error && ge_graph_verify(graph, &file.error) && ge_graph_sort(graph, &file.error)) {
    return g_steal_pointer(&graph);
  }
  ge_file_blame(path, g_steal_pointer(&file.error), error);
  return NULL;
}
