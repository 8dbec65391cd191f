#include "node_text.h"

/* A fused chain may have thousands of ports. */
enum { SHOWN_PORTS = 4 };

const char *engine_name(const GeNode *node) {
  const GeEngine *engine = ge_node_engine(node);
  return engine ? engine->name : "executor";
}

const char *stream_name(const GeNode *node) {
  return *ge_node_stream(node) ? ge_node_stream(node) : "main";
}

static char *port_types(const GeNode *node, int count, GeValue *(*port)(const GeNode *, int)) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < MIN(count, SHOWN_PORTS); i++) {
    const GeValue *value = port(node, i);
    if (!value) continue;
    g_autofree char *type = ge_type_to_text(ge_value_type(value), ge_node_sizes(node));
    g_string_append_printf(text, "%s%s", text->len ? ", " : "", type);
  }
  if (count > SHOWN_PORTS) g_string_append_printf(text, " and %d more", count - SHOWN_PORTS);
  return g_string_free(text, false);
}

char *input_types(const GeNode *node) {
  return port_types(node, ge_node_input_count(node), ge_node_input);
}

char *output_types(const GeNode *node) {
  return port_types(node, ge_node_output_count(node), ge_node_output);
}
