#include "runtime/signature.h"

Signature signature_of(const GeGraph *graph) {
  g_autoptr(GPtrArray) nodes = ge_graph_inputs(graph);
  Signature signature = {graph, g_new(Input, nodes->len), (int)nodes->len,
                         g_hash_table_new(g_str_hash, g_str_equal), ge_graph_output_names(graph)};
  signature.output_count = (int)g_strv_length(signature.output_names);
  for (guint i = 0; i < nodes->len; i++) {
    const GeNode *node = nodes->pdata[i];
    Input *input = &signature.inputs[i];
    *input = (Input){ge_node_name(node), ge_data_type(node), ge_node_attr(node, "default")->tensor};
    g_hash_table_insert(signature.by_name, (char *)input->name, input);
  }
  return signature;
}

void signature_clear(Signature *signature) {
  g_free(signature->inputs);
  g_hash_table_unref(signature->by_name);
  g_strfreev(signature->output_names);
}

static bool report_unknown(const Signature *signature, const char *name, GError **error) {
  const int shown = 16;
  g_autoptr(GString) known = g_string_new(signature->input_count ? "" : "none");
  for (int i = 0; i < MIN(signature->input_count, shown); i++) {
    g_string_append_printf(known, i ? ", '%s'" : "'%s'", signature->inputs[i].name);
  }
  if (signature->input_count > shown) g_string_append(known, ", ...");
  return name ? ge_fail(error, GE_ERROR_ARGUMENT, "there is no input '%s'; expected %s", name,
                        known->str)
              : ge_fail(error, GE_ERROR_ARGUMENT, "too many inputs; expected %s", known->str);
}

static bool is_aligned(const GeTensor *tensor) {
  return (uintptr_t)ge_tensor_data(tensor) % ge_dtype_size(ge_tensor_type(tensor)->dtype) == 0;
}

/* Symbolic sizes are checked when they are bound. */
static bool check_type(const Signature *signature, const Input *input, const GeTensor *tensor,
                       GError **error) {
  const GeType *type = ge_tensor_type(tensor), *wanted = &input->type;
  if (ge_type_admits(wanted, type)) {
    return is_aligned(tensor) || ge_fail(error, GE_ERROR_ARGUMENT,
                                         "input '%s' is not aligned for its elements", input->name);
  }
  g_autofree char *given = ge_type_to_text(type, NULL);
  g_autofree char *expected = ge_type_to_text(wanted, ge_graph_sizes(signature->graph));
  return ge_fail(error, GE_ERROR_ARGUMENT, "input '%s' is %s; expected %s", input->name, given,
                 expected);
}

/* The input that a feed is for, or -1. */
static int find_input(const Signature *signature, const char *name, int position) {
  if (!name) return position < signature->input_count ? position : -1;
  const Input *input = g_hash_table_lookup(signature->by_name, name);
  return input ? (int)(input - signature->inputs) : -1;
}

bool signature_place_feeds(const Signature *signature, const GeFeed *feeds, int feed_count,
                           const GeTensor **tensors, GError **error) {
  for (int i = 0; i < feed_count; i++) {
    int index = find_input(signature, feeds[i].name, i);
    if (index < 0) return report_unknown(signature, feeds[i].name, error);
    if (!feeds[i].tensor) continue;
    const Input *input = &signature->inputs[index];
    const GeTensor **place = &tensors[index];
    if (*place) return ge_fail(error, GE_ERROR_ARGUMENT, "input '%s' is given twice", input->name);
    if (!check_type(signature, input, feeds[i].tensor, error)) return false;
    *place = feeds[i].tensor;
  }
  return true;
}

static bool overlap(const GeTensor *a, const GeTensor *b) {
  if (!b || !ge_tensor_count(a) || !ge_tensor_count(b)) return false;
  uintptr_t a_start = (uintptr_t)ge_tensor_data(a), b_start = (uintptr_t)ge_tensor_data(b);
  return a_start < b_start + ge_tensor_bytes(b) && b_start < a_start + ge_tensor_bytes(a);
}

bool signature_check_run(const Signature *signature, const GeTensor *const *tensors,
                         GeTensor *const *outputs, int output_count, GError **error) {
  for (int i = 0; i < signature->input_count; i++) {
    const Input *input = &signature->inputs[i];
    if (tensors[i] || input->fallback) continue;
    g_autofree char *expected = ge_type_to_text(&input->type, ge_graph_sizes(signature->graph));
    return ge_fail(error, GE_ERROR_ARGUMENT, "input '%s' is missing; expected %s", input->name,
                   expected);
  }
  if (output_count != signature->output_count) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "there is room for %d outputs; expected %d",
                   output_count, signature->output_count);
  }
  for (int i = 0; i < output_count; i++) {
    if (!outputs[i]) continue;
    bool shared = false;
    for (int k = 0; k < signature->input_count; k++) shared |= overlap(outputs[i], tensors[k]);
    for (int k = 0; k < i; k++) shared |= overlap(outputs[i], outputs[k]);
    if (!shared && is_aligned(outputs[i])) continue;
    return ge_fail(
        error, GE_ERROR_ARGUMENT, "the tensor for output '%s' %s", signature->output_names[i],
        shared ? "overlaps an input or another output" : "is not aligned for its elements");
  }
  return true;
}
