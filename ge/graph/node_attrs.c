/* A node's attributes, checked against its op's schema, and its runtime info. */
#include <string.h>

#include "graph/attr.h"
#include "graph/ir.h"

const GeAttrSpec *op_find_attr(const GeOp *op, const char *name) {
  for (const GeAttrSpec *spec = op ? op->attrs : NULL; spec && spec->fallback.kind; spec++) {
    if (!strcmp(spec->fallback.name, name)) return spec;
  }
  return NULL;
}

static GeAttr *find(const AttrList *list, const char *name) {
  for (int i = 0; i < list->count; i++) {
    if (!strcmp(list->at[i].name, name)) return &list->at[i];
  }
  return NULL;
}

/* The list stays sorted by name, so that equal nodes have equal lists. */
static void put(GeNode *node, AttrList *list, const GeAttr *attr, const char *name) {
  GeAttr kept = attr_keep(&node->graph->arena, attr);
  kept.name = name;
  GeAttr *old = find(list, name);
  if (old) {
    attr_release(old);
    *old = kept;
    return;
  }
  LIST_APPEND(&node->graph->arena, *list, kept);
  int at = list->count - 1;
  for (; at > 0 && strcmp(list->at[at - 1].name, name) > 0; at--) list->at[at] = list->at[at - 1];
  list->at[at] = kept;
}

static bool is_well_formed(const GeAttr *attr, const GeSizes *sizes) {
  if (!attr->name || attr->kind <= GE_ATTR_NONE || attr->kind > GE_ATTR_STRINGS) return false;
  if (attr->kind == GE_ATTR_STRING && !attr->s) return false;
  if (attr->kind == GE_ATTR_TENSOR && !attr->tensor) return false;
  if (attr->count == 0) return true;
  if (attr->count < 0 || attr->kind < GE_ATTR_INTS || !attr->ints) return false;
  for (int i = 0; i < attr->count; i++) {
    if (attr->kind == GE_ATTR_SIZES && !ge_size_is_valid(sizes, attr->ints[i])) return false;
    if (attr->kind == GE_ATTR_STRINGS && !attr->strings[i]) return false;
  }
  return true;
}

static bool check_value(GeNode *node, const GeAttr *attr) {
  if (is_well_formed(attr, ge_node_sizes(node))) return node_check_editable(node);
  node_mistake(node, "'%s' has no valid value", attr->name ? attr->name : "");
  return false;
}

static void report_unknown(GeNode *node, const char *name) {
  g_autoptr(GString) known = g_string_new(NULL);
  for (const GeAttrSpec *spec = node->op->attrs; spec && spec->fallback.kind; spec++) {
    g_string_append_printf(known, known->len ? ", %s" : "%s", spec->fallback.name);
  }
  node_mistake(node, "%s has no attribute '%s'; it has %s", node->op->name, name,
               known->len ? known->str : "none");
}

void ge_node_set_attr(GeNode *node, GeAttr attr) {
  Arena *arena = &node->graph->arena;
  if (!check_value(node, &attr)) return;
  const GeAttrSpec *spec = op_find_attr(node->op, attr.name);
  GeAttrKind given = attr.kind;
  if (!node->op) {
    put(node, &node->attrs, &attr, arena_string(arena, attr.name));
  } else if (!spec) {
    report_unknown(node, attr.name);
  } else if (!attr_convert(arena, &attr, spec->fallback.kind)) {
    node_mistake(node, "attribute '%s' must be of kind %s, not this %s", attr.name,
                 ge_attr_kind_name(spec->fallback.kind), ge_attr_kind_name(given));
  } else if (spec->choices && !g_strv_contains(spec->choices, attr.s)) {
    g_autofree char *choices = g_strjoinv(", ", (char **)spec->choices);
    node_mistake(node, "attribute '%s' is '%s'; expected one of %s", attr.name, attr.s, choices);
  } else {
    put(node, &node->attrs, &attr, spec->fallback.name);
  }
}

void node_recheck_attrs(GeNode *node) {
  AttrList unchecked = node->attrs;
  node->attrs = (AttrList){0};
  for (int i = 0; i < unchecked.count; i++) {
    ge_node_set_attr(node, unchecked.at[i]);
    attr_release(&unchecked.at[i]);
  }
}

void ge_node_copy_attrs(GeNode *node, const GeNode *from) {
  for (int i = 0; i < from->attrs.count; i++) {
    if (op_find_attr(node->op, from->attrs.at[i].name)) ge_node_set_attr(node, from->attrs.at[i]);
  }
}

bool ge_node_has_late_attrs(const GeNode *node) {
  for (int i = 0; i < node->attrs.count; i++) {
    const GeAttr *attr = &node->attrs.at[i];
    if (attr->kind == GE_ATTR_SIZES &&
        ge_sizes_any_late(node->graph->sizes, attr->ints, attr->count)) {
      return true;
    }
  }
  return false;
}

bool ge_node_has_attr(const GeNode *node, const char *name) {
  return find(&node->attrs, name);
}

const GeAttr *ge_node_attr(const GeNode *node, const char *name) {
  static const GeAttr none;
  const GeAttr *attr = find(&node->attrs, name);
  if (attr) return attr;
  const GeAttrSpec *spec = op_find_attr(node->op, name);
  return spec ? &spec->fallback : &none;
}

void ge_node_set_info(GeNode *node, GeAttr info) {
  if (!check_value(node, &info)) return;
  put(node, &node->info, &info, arena_string(&node->graph->arena, info.name));
}

const GeAttr *ge_node_info(const GeNode *node, const char *key) {
  return find(&node->info, key);
}

void ge_node_set_fused_names(GeNode *node, const GeNode *const *parts, int count) {
  const char *names[64];
  int total = 0;
  for (int i = 0; i < count; i++) {
    const GeAttr *earlier = ge_node_info(parts[i], GE_INFO_FUSED_NAMES);
    GeAttr own = earlier && earlier->kind == GE_ATTR_STRINGS
                     ? *earlier
                     : ge_attr_strings(NULL, &parts[i]->name, 1);
    for (int k = 0; k < own.count && total < (int)G_N_ELEMENTS(names); k++) {
      names[total++] = own.strings[k];
    }
  }
  if (total > 1) ge_node_set_info(node, ge_attr_strings(GE_INFO_FUSED_NAMES, names, total));
}

const char *ge_node_stream(const GeNode *node) {
  const GeAttr *label = find(&node->info, GE_INFO_STREAM);
  return label && label->kind == GE_ATTR_STRING ? label->s : "";
}

void ge_node_set_stream(GeNode *node, const char *label) {
  if (strcmp(ge_node_stream(node), label) != 0) {
    ge_node_set_info(node, ge_attr_string(GE_INFO_STREAM, label));
  }
}

int ge_node_info_count(const GeNode *node) {
  return node->info.count;
}

const GeAttr *ge_node_info_at(const GeNode *node, int index) {
  return index >= 0 && index < node->info.count ? &node->info.at[index] : NULL;
}
