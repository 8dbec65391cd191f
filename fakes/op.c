#include "op.h"

#include <string.h>

static bool infer_like_input(GeNode *node, G_GNUC_UNUSED GError **error) {
  for (int port = 0; port < ge_node_output_count(node); port++) {
    ge_value_set_type(ge_node_output(node, port), ge_node_input_type(node, 0));
  }
  return true;
}

static bool pass_input_on(const GeTask *task, G_GNUC_UNUSED GError **error) {
  GeType input = ge_view_type(task->inputs[0]);
  for (int port = 0; port < task->output_count; port++) {
    const GeView *output = task->outputs[port];
    GeType type = ge_view_type(output);
    size_t bytes = (size_t)ge_view_count(output) * ge_dtype_size(output->dtype);
    if (!bytes) continue;
    if (ge_type_equal(&type, &input)) {
      memmove(output->data, task->inputs[0]->data, bytes);
    } else {
      memset(output->data, 0, bytes);
    }
  }
  return true;
}

static const char *const *port_names(char letter, int count) {
  char **names = g_new0(char *, MAX(count, 1) + 1);
  for (int i = 0; i < MAX(count, 1); i++) names[i] = g_strdup_printf("%c%d", letter, i);
  return (const char *const *)names;
}

GeOp *fake_op_new(const GeFakeOp *spec) {
  GeKernel kernel = {.run = spec->run ? spec->run : pass_input_on};
  GeOp op = {
      .name = g_strdup(spec->name),
      .summary = "a fake",
      .inputs = port_names('x', spec->inputs),
      .outputs = port_names('y', spec->outputs),
      .traits = spec->traits,
      .infer = spec->infer ? spec->infer : infer_like_input,
      .kernel = g_memdup2(&kernel, sizeof kernel),
  };
  return g_memdup2(&op, sizeof op);
}

void fake_op_free(GeOp *op) {
  g_free((char *)op->name);
  g_strfreev((char **)op->inputs);
  g_strfreev((char **)op->outputs);
  g_free((GeKernel *)op->kernel);
  g_free(op);
}
