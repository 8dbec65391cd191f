#include "model.h"

#include "session_flags.h"

static Input describe_input(const GeNode *data) {
  return (Input){
      .name = ge_node_name(data),
      .declared = ge_data_type(data),
      .fallback = ge_node_has_attr(data, "default") ? ge_node_attr(data, "default")->tensor : NULL,
  };
}

Model *model_new(GeSession *session, uint32_t id, GeGraph *graph, GError **error) {
  if (!ge_session_add_graph(session, id, graph, NULL, error)) {
    ge_graph_free(graph);
    return NULL;
  }
  Model *model = g_new(Model, 1);
  *model = (Model){.session = session, .id = id, .graph = graph};

  g_autoptr(GPtrArray) inputs = ge_graph_inputs(model->graph);
  model->input_count = (int)inputs->len;
  model->inputs = g_new(Input, inputs->len);
  model->feeds = g_new(GeFeed, inputs->len);
  for (guint i = 0; i < inputs->len; i++) model->inputs[i] = describe_input(inputs->pdata[i]);

  model->output_names = ge_graph_output_names(model->graph);
  model->output_count = (int)g_strv_length(model->output_names);
  model->outputs = g_new0(GeTensor *, model->output_count);
  return model;
}

void model_free(Model *model) {
  print_warnings(model->session);
  if (!ge_session_remove_graph(model->session, model->id, NULL)) g_warn_if_reached();
  model_reset(model);
  g_free(model->outputs);
  g_strfreev(model->output_names);
  g_free(model->feeds);
  g_free(model->inputs);
  ge_graph_free(model->graph);
  g_free(model);
}

bool model_feed(Model *model, Input *input, GeTensor *tensor, GError **error) {
  if (input->tensor) {
    ge_tensor_unref(tensor);
    return ge_fail(error, GE_ERROR_ARGUMENT, "input '%s' is given twice", input->name);
  }
  input->tensor = tensor;
  model->feeds[model->feed_count++] = (GeFeed){input->name, tensor};
  return true;
}

void model_reset(Model *model) {
  model->feed_count = 0;
  for (int i = 0; i < model->input_count; i++) {
    g_clear_pointer(&model->inputs[i].tensor, ge_tensor_unref);
  }
  for (int i = 0; i < model->output_count; i++) {
    g_clear_pointer(&model->outputs[i], ge_tensor_unref);
  }
}

bool model_build(Model *model, GError **error) {
  return ge_session_build_graph(model->session, model->id, model->feeds, model->feed_count, error);
}

bool model_run(Model *model, GError **error) {
  return ge_session_run_graph(model->session, model->id, model->feeds, model->feed_count,
                              model->outputs, model->output_count, error);
}

bool model_trace(Model *model, GeTraceFunc trace, void *data, GError **error) {
  return ge_session_trace_graph(model->session, model->id, model->feeds, model->feed_count,
                                model->outputs, model->output_count, trace, data, error);
}

bool model_check_passes(Model *model, double tolerance, GError **error) {
  return ge_session_check_passes(model->session, model->id, model->feeds, model->feed_count,
                                 tolerance, error);
}

const GeGraph *model_compiled_graph(const Model *model) {
  return ge_session_compiled_graph(model->session, model->id);
}
