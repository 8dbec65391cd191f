#include "command.h"

static bool convert(GeEnv *env, char **words, GError **error) {
  g_auto(GStrv) operands = command_parse(&convert_command, env, words, NULL, error);
  if (!operands) return false;
  const char *source = operands[0], *target = operands[1];
  if (!g_str_has_suffix(target, ".json")) {
    return usage_error(error, "cannot write '%s': its name must end in .json", target);
  }
  g_autoptr(GeGraph) graph = ge_graph_load(env, source, error);
  return graph && ge_graph_save_json(graph, target, error);
}

const Command convert_command = {
    .name = "convert",
    .operands = "IN OUT.json",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Save a model as a JSON graph",
    .details =
        "IN is an ONNX file or a JSON graph. Large tensors go to a safetensors file beside OUT.\n"
        "\n"
        "Example:\n"
        "  ge convert resnet.onnx resnet.json\n",
    .run = convert,
};
