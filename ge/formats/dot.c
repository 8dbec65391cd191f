/* Graphviz's DOT. Nodes are known by their ids, so a name appears only inside a quoted label. */
#include <ge/ge.h>

/* Graphviz refuses a quoted string of more than 16 KiB. */
enum { LONGEST_TEXT = 400 };

typedef struct Picture {
  GString *text;
  GPtrArray *engines; /* in the order that they appear, which picks their colours */
} Picture;

/* A label would read \N as an escape and &lt; as an entity. */
static void append_literally(GString *text, const char *raw) {
  g_autofree char *valid = g_utf8_make_valid(raw, -1);
  const char *at = valid;
  for (int length = 0; *at && length < LONGEST_TEXT; length++, at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    if (character == '"' || character == '\\') g_string_append_c(text, '\\');
    if (character == '&') {
      g_string_append(text, "&amp;");
    } else if (g_unichar_iscntrl(character)) {
      g_string_append_printf(text, "\\\\x%02x", character);
    } else {
      g_string_append_unichar(text, character);
    }
  }
  if (*at) g_string_append(text, "...");
}

static void append_line(GString *text, const char *prefix, const char *raw) {
  g_string_append_printf(text, "\\n%s", prefix);
  append_literally(text, raw);
}

static const char *colour_of(Picture *picture, const GeEngine *engine) {
  static const char *const colours[] = {"#cfe2ff", "#ffe0b3", "#c9efd9",
                                        "#ecd5f7", "#fff3b0", "#ffd3da"};
  if (!engine) return "white";
  guint index;
  if (!g_ptr_array_find(picture->engines, engine, &index)) {
    index = picture->engines->len;
    g_ptr_array_add(picture->engines, (gpointer)engine);
  }
  return colours[index % G_N_ELEMENTS(colours)];
}

static void append_label(GString *text, const GeNode *node) {
  append_literally(text, ge_node_name(node));
  append_line(text, "", ge_node_op(node) ? ge_node_op(node)->name : "?");
  const GeValue *result = ge_node_output(node, 0);
  if (result && ge_value_type(result)->rank >= 0) {
    g_autofree char *type = ge_type_to_text(ge_value_type(result), ge_node_sizes(node));
    append_line(text, "", type);
  }
  if (ge_node_engine(node)) append_line(text, "on ", ge_node_engine(node)->name);
  if (*ge_node_stream(node)) append_line(text, "stream ", ge_node_stream(node));
}

static void append_block(Picture *picture, const GeBlock *block, int indent);

static void append_clusters(Picture *picture, const GeNode *node, int indent) {
  GString *text = picture->text;
  const char *const *names = ge_node_op(node) ? ge_node_op(node)->blocks : NULL;
  for (int i = 0; names && names[i]; i++) {
    g_string_append_printf(text, "%*ssubgraph cluster_%d_%d {\n%*slabel=\"", indent, "",
                           ge_node_id(node), i, indent + 2, "");
    append_literally(text, ge_node_name(node));
    append_line(text, "", names[i]);
    g_string_append(text, "\";\n");
    append_block(picture, ge_node_block(node, names[i]), indent + 2);
    g_string_append_printf(text, "%*s}\n", indent, "");
  }
}

static void append_block(Picture *picture, const GeBlock *block, int indent) {
  GE_FOR_EACH_NODE(node, block) {
    g_string_append_printf(picture->text, "%*sn%d [fillcolor=\"%s\", label=\"", indent, "",
                           ge_node_id(node), colour_of(picture, ge_node_engine(node)));
    append_label(picture->text, node);
    g_string_append(picture->text, "\"];\n");
    append_clusters(picture, node, indent);
  }
}

static void append_edge(GString *text, const GeNode *from, const GeNode *to, const char *looks) {
  g_string_append_printf(text, "  n%d -> n%d%s;\n", ge_node_id(from), ge_node_id(to), looks);
}

static void append_edges(GString *text, const GeNode *node) {
  for (int port = 0; port < ge_node_input_count(node); port++) {
    const GeValue *input = ge_node_input(node, port);
    if (!input) continue;
    g_autofree char *label = g_strdup_printf(" [taillabel=%d]", ge_value_port(input));
    append_edge(text, ge_value_node(input), node, ge_value_port(input) ? label : "");
  }
  for (int i = 0; i < ge_node_control_input_count(node); i++) {
    append_edge(text, ge_node_control_input(node, i), node, " [style=dashed]");
  }
  const GeBlock *block = ge_node_parent(node);
  if (ge_block_owner(block) && node == ge_block_last(block)) {
    append_edge(text, node, ge_block_owner(block), " [style=dotted]");
  }
}

char *ge_graph_to_dot(const GeGraph *graph) {
  g_autoptr(GPtrArray) engines = g_ptr_array_new();
  Picture picture = {g_string_new("digraph {\n  label=\""), engines};
  append_literally(picture.text, ge_graph_name(graph));
  g_string_append(picture.text,
                  "\";\n  graph [fontname=Helvetica, labelloc=t, style=rounded];\n"
                  "  node [fontname=Helvetica, shape=box, style=\"filled,rounded\"];\n");
  append_block(&picture, ge_graph_root(graph), 2);
  /* Edges come last: a cluster would take in any node that an edge within it names. */
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, true);
  for (guint i = 0; i < nodes->len; i++) append_edges(picture.text, nodes->pdata[i]);
  return g_string_free(g_string_append(picture.text, "}\n"), FALSE);
}
