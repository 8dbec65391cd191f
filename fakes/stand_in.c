#include "stand_in.h"

#include <string.h>

enum { GRAPH_ID = 1 };

static GeValue *add_input_like(GeBlock *root, const GeValue *value) {
  GeType type = *ge_value_type(value);
  for (int axis = 0; axis < type.rank; axis++) {
    if (!ge_size_is_constant(type.dims[axis])) type.dims[axis] = -1;
  }
  GeNode *data = ge_block_add_node(root, NULL, &ge_op_Data);
  ge_node_set_attr(data, ge_attr_dtype("dtype", type.dtype));
  ge_node_set_attr(data, ge_attr_sizes("shape", type.dims, type.rank));
  return ge_node_output(data, 0);
}

static GeGraph *graph_of(const GeNode *node) {
  GeGraph *graph = ge_graph_new("stand-in");
  GeNode *twin = ge_block_add_node(ge_graph_root(graph), ge_node_name(node), ge_node_op(node));
  ge_node_copy_attrs(twin, node);
  ge_node_grow_outputs(twin, ge_node_output_count(node));
  for (int port = 0; port < ge_node_input_count(node); port++) {
    const GeValue *input = ge_node_input(node, port);
    if (input) ge_node_set_input(twin, port, add_input_like(ge_graph_root(graph), input));
  }
  return graph;
}

static void copy_elements(const GeView *to, const GeView *from) {
  for (int64_t i = 0, count = ge_view_count(from); i < count; i++) {
    memcpy(ge_view_element(to, i), ge_view_element(from, i), ge_dtype_size(from->dtype));
  }
}

/* Adds a tensor of the view's type to `tensors`, which owns it. */
static GeTensor *add_tensor_like(GPtrArray *tensors, const GeView *view, GError **error) {
  GeType type = ge_view_type(view);
  GeTensor *tensor = ge_tensor_new(&type, error);
  g_ptr_array_add(tensors, tensor);
  return tensor;
}

static bool run(const GeTask *task, GError **error) {
  g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)ge_tensor_unref);
  g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)ge_tensor_unref);
  g_autofree GeFeed *feeds = g_new0(GeFeed, task->input_count);
  for (int port = 0; port < task->input_count; port++) {
    if (!task->inputs[port]) continue;
    const GeTensor *input = add_tensor_like(inputs, task->inputs[port], error);
    if (!input) return false;
    GeView dense = ge_tensor_view(input);
    copy_elements(&dense, task->inputs[port]);
    feeds[inputs->len - 1].tensor = input;
  }
  for (int port = 0; port < task->output_count; port++) {
    if (!add_tensor_like(outputs, task->outputs[port], error)) return false;
  }
  if (!ge_session_run_graph((GeSession *)task->data, GRAPH_ID, feeds, (int)inputs->len,
                            (GeTensor **)outputs->pdata, task->output_count, error)) {
    return false;
  }
  for (int port = 0; port < task->output_count; port++) {
    GeView dense = ge_tensor_view(outputs->pdata[port]);
    copy_elements(task->outputs[port], &dense);
  }
  return true;
}

static const char *why_not_alone(const GeNode *node) {
  const GeOp *op = ge_node_op(node);
  if (op->blocks || op->variable_inputs) return "it has blocks or uses variables";
  for (const GeAttrSpec *spec = op->attrs; spec && spec->fallback.kind; spec++) {
    const GeAttr *attr = ge_node_attr(node, spec->fallback.name);
    for (int i = 0; attr->kind == GE_ATTR_SIZES && i < attr->count; i++) {
      if (!ge_size_is_constant(attr->ints[i])) return "an attribute depends on symbolic sizes";
    }
  }
  return NULL;
}

bool stand_in_compile(const GeNode *node, GeKernel *kernel, GError **error) {
  const char *reason = why_not_alone(node);
  if (reason) return ge_fail(error, GE_ERROR_UNSUPPORTED, "%s", reason);
  g_autoptr(GeEnv) env = ge_env_new_default();
  g_autoptr(GeGraph) graph = graph_of(node);
  GeSession *session =
      ge_session_new(env, GE_NAMES("threads=1", "engines=reference", "disable_passes=all"), error);
  *kernel = (GeKernel){.run = run, .data = session, .free_data = (GDestroyNotify)ge_session_free};
  return session && ge_session_add_graph(session, GRAPH_ID, graph, NULL, error) &&
         ge_session_build_graph(session, GRAPH_ID, NULL, 0, error);
}
