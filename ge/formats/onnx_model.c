/* Loads a ModelProto. */
#include "formats/onnx.h"

enum {
  MODEL_IR_VERSION = 1,
  MODEL_PRODUCER = 2,
  MODEL_GRAPH = 7,
  MODEL_OPSET = 8,
  MODEL_FUNCTION = 25
};
enum { OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
enum { FUNCTION_NAME = 1, FUNCTION_DOMAIN = 10 };

static void read_opset(GeOnnxModel *model, GeProto opset) {
  const char *domain = "";
  int64_t version = 0;
  while (ge_proto_next(&opset)) {
    if (opset.field == OPSET_DOMAIN) domain = ge_proto_text(&opset);
    if (opset.field == OPSET_VERSION) version = ge_proto_int(&opset);
  }
  if (ge_onnx_is_default_domain(domain)) model->opset = version;
}

static void read_function(GeOnnxModel *model, GeProto function) {
  const char *domain = "", *name = "";
  while (ge_proto_next(&function)) {
    if (function.field == FUNCTION_DOMAIN) domain = ge_proto_text(&function);
    if (function.field == FUNCTION_NAME) name = ge_proto_text(&function);
  }
  g_hash_table_add(model->functions, g_strconcat(domain, ".", name, NULL));
}

/* Protobuf has no signature, but writers put fields in order. A model starts with its IR version.
 * A TensorProto starts with the same bytes, but goes on with another size or its element type. */
static bool starts_as_model(GeSlice contents) {
  if (contents.size == 0 || contents.data[0] != MODEL_IR_VERSION << 3) return false;
  return contents.size < 3 || contents.data[2] > MODEL_PRODUCER << 3;
}

/* Reads all but the graph, which it returns. */
static GeProto read_header(GeOnnxModel *model) {
  GeProtoFile *file = &model->file->proto;
  GeProto message = ge_proto_root(file), graph = message;
  bool has_graph = false, has_opset = false;
  while (ge_proto_next(&message)) {
    if (message.field == MODEL_IR_VERSION) model->ir_version = ge_proto_int(&message);
    if (message.field == MODEL_GRAPH) graph = ge_proto_enter(&message);
    if (message.field == MODEL_OPSET) read_opset(model, ge_proto_enter(&message));
    if (message.field == MODEL_FUNCTION) read_function(model, ge_proto_enter(&message));
    has_graph |= message.field == MODEL_GRAPH;
    has_opset |= message.field == MODEL_OPSET;
  }
  if (!has_graph || !has_opset) {
    ge_note(model->error, GE_ERROR_FORMAT,
            "the file is truncated or not an ONNX model: it has no %s",
            has_graph ? "opset" : "graph");
  }
  if (*model->error && file->bytes && !starts_as_model(ge_slice_of(file->bytes))) {
    g_clear_error(model->error);
    ge_file_refuse(ge_slice_of(file->bytes), "an ONNX model", model->error);
  }
  return graph;
}

GeGraph *ge_graph_load_onnx(const GeEnv *env, const char *path, GError **error) {
  g_auto(GeOnnxFile) file = ge_onnx_file_open(path);
  g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GeUnsupported) unsupported = ge_unsupported_new();
  GError **cause = &file.proto.error;
  GeOnnxModel model = {.env = env,
                       .file = &file,
                       .error = cause,
                       .functions = functions,
                       .unsupported = unsupported};

  GeProto message = read_header(&model);
  const char *name = ge_onnx_graph_name(message);
  g_autoptr(GeGraph) graph = ge_graph_new(*name ? name : "model");
  ge_onnx_import_graph(&model, NULL, message, ge_graph_root(graph));
  if (!*cause && ge_unsupported_check(unsupported, cause) && ge_graph_verify(graph, cause) &&
      ge_graph_sort(graph, cause)) {
    return g_steal_pointer(&graph);
  }
  ge_file_blame(path, g_steal_pointer(cause), error);
  return NULL;
}
