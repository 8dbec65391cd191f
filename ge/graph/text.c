/* The text form:  y = Conv(x, w) after(init) {strides=[2,2]} : float32[n,8,4,4] on cpu */
#include <ge/engine.h>
#include <string.h>

#include "graph/attr.h"
#include "graph/ir.h"
#include "graph/size_table.h"

/* A name that could be taken for punctuation, or break the line, is quoted. */
static void print_name(const char *name, GString *text) {
  bool plain = *name;
  for (const char *c = name; *c; c++) plain &= (guchar)*c > ' ' && !strchr("\"(){},=\x7f", *c);
  if (plain) {
    g_string_append(text, name);
  } else {
    attr_print(&(GeAttr){.kind = GE_ATTR_STRING, .s = name}, NULL, text);
  }
}

static void print_edges(const GeNode *node, GString *text) {
  int count = node->inputs.count;
  while (count && !node->inputs.at[count - 1].value) count--;
  g_string_append_c(text, '(');
  for (int i = 0; i < count; i++) {
    const GeValue *value = node->inputs.at[i].value;
    if (i) g_string_append(text, ", ");
    print_name(!value ? "_" : value->port ? value->port_name : value->node->name, text);
  }
  for (int i = 0; i < node->control_inputs.count; i++) {
    g_string_append(text, i ? ", " : ") after(");
    print_name(node->control_inputs.at[i]->name, text);
  }
  g_string_append_c(text, ')');
}

static void print_attrs(const GeNode *node, const AttrList *list, const char *open, GString *text) {
  for (int i = 0; i < list->count; i++) {
    g_string_append(text, i ? ", " : open);
    print_name(list->at[i].name, text);
    g_string_append_c(text, '=');
    attr_print(&list->at[i], node->graph->sizes, text);
  }
  if (list->count) g_string_append_c(text, '}');
}

static void print_storage(const GeValue *value, GeSizes *sizes, GString *text) {
  const GeStorage *storage = &value->storage;
  GeSize next = 1;
  bool row_major = true;
  for (int i = value->type.rank - 1; i >= 0 && row_major; i--) {
    row_major = value->type.dims[i] == 1 || storage->strides[i] == next;
    next = ge_size_mul(sizes, next, value->type.dims[i]);
  }
  if (!row_major) {
    g_string_append(text, " strides");
    GeAttr strides = ge_attr_sizes(NULL, storage->strides, value->type.rank);
    attr_print(&strides, sizes, text);
  }
  if (storage->base != value) {
    g_string_append(text, " in ");
    print_name(storage->base->node->name, text);
    if (storage->offset) ge_size_print(sizes, storage->offset, g_string_append_c(text, '+'));
  }
}

static void print_block(const GeBlock *block, GeSizes *sizes, GString *text) {
  int indent = 4 * block->depth + 2;
  for (const GeNode *node = block->first; node; node = node->next) {
    g_string_append_printf(text, "%*s", indent, "");
    print_name(node->name, text);
    g_string_append_printf(text, " = %s", node->op ? node->op->name : "?");
    print_edges(node, text);
    print_attrs(node, &node->attrs, " {", text);
    for (int i = 0; i < node->outputs.count && node->outputs.at[i]->type.rank >= 0; i++) {
      g_autofree char *type = ge_type_to_text(&node->outputs.at[i]->type, sizes);
      g_string_append_printf(text, "%s%s", i ? ", " : " : ", type);
      if (node->outputs.at[i]->storage.base) print_storage(node->outputs.at[i], sizes, text);
    }
    if (node->engine) g_string_append_printf(text, " on %s", node->engine->name);
    print_attrs(node, &node->info, " info{", text);
    g_string_append_c(text, '\n');
    for (int i = 0; i < node->blocks.count; i++) {
      g_string_append_printf(text, "%*s%s:\n", indent + 2, "", node->op->blocks[i]);
      print_block(node->blocks.at[i], sizes, text);
    }
  }
}

char *ge_graph_to_text(const GeGraph *graph) {
  GString *text = g_string_new("graph ");
  print_name(graph->name, text);
  g_string_append(text, ":\n");
  /* Comparing strides makes new sizes, and the table of a graph that runs must not grow. */
  GeSizes *sizes = sizes_copy(graph->sizes);
  print_block(&graph->root, sizes, text);
  sizes_free(sizes);
  return g_string_free(text, FALSE);
}
