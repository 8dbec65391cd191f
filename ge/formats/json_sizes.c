/* Sizes in a JSON graph: an integer, the name of a plain symbol, or {"size": k} for row k of a
 * table. Expressions share their parts, so the table is flat: as trees they could grow
 * exponentially. */
#include "formats/json_graph.h"

static const char *const kind_keys[] = {
    [GE_SIZE_SYMBOL] = "symbol",
    [GE_SIZE_LATE_SYMBOL] = "late_symbol",
    [GE_SIZE_ADD] = "add",
    [GE_SIZE_MUL] = "mul",
    [GE_SIZE_DIV] = "div",
    [GE_SIZE_MIN] = "min",
    [GE_SIZE_MAXIMUM] = "max",
    [GE_SIZE_EQUAL] = "equal",
    [GE_SIZE_LESS] = "less",
    [GE_SIZE_BROADCAST] = "broadcast",
    NULL,
};

static int compare_sizes(const void *a, const void *b, G_GNUC_UNUSED void *data) {
  GeSize left = *(const GeSize *)a, right = *(const GeSize *)b;
  return (left > right) - (left < right);
}

static void release_ref(void *ref) {
  json_object_put(ref);
}

GTree *ge_json_size_refs_new(void) {
  return g_tree_new_full(compare_sizes, NULL, g_free, release_ref);
}

/* Every mention of an expression is the one object, which gets its row number last. */
GeJson *ge_json_new_size(GeJsonWriter *writer, GeSize size) {
  if (ge_size_is_constant(size)) return json_object_new_int64(size);
  GeJson *ref = g_tree_lookup(writer->size_refs, &size);
  if (!ref) {
    GeSizeExpr expr = ge_size_expr(writer->sizes, size);
    ref =
        expr.kind == GE_SIZE_SYMBOL ? json_object_new_string(expr.name) : json_object_new_object();
    g_tree_insert(writer->size_refs, g_memdup2(&size, sizeof size), ref);
  }
  return json_object_get(ref);
}

GeJson *ge_json_new_sizes(GeJsonWriter *writer, const GeSize *sizes, int count) {
  GeJson *list = json_object_new_array();
  for (int i = 0; i < count; i++) json_object_array_add(list, ge_json_new_size(writer, sizes[i]));
  return list;
}

static GeJson *new_row(GeJsonWriter *writer, GeSize size) {
  GeSizeExpr expr = ge_size_expr(writer->sizes, size);
  GeJson *row = json_object_new_object();
  json_object_object_add(row, kind_keys[expr.kind],
                         expr.name ? json_object_new_string(expr.name)
                                   : ge_json_new_sizes(writer, (GeSize[]){expr.a, expr.b}, 2));
  return row;
}

GeJson *ge_json_new_size_table(GeJsonWriter *writer) {
  /* Operands have smaller handles, so a walk down from the largest meets all that it adds. */
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  for (GTreeNode *at = g_tree_node_last(writer->size_refs); at; at = g_tree_node_previous(at)) {
    g_ptr_array_add(rows, new_row(writer, *(GeSize *)g_tree_node_key(at)));
  }
  GeJson *table = json_object_new_array();
  int index = 0;
  for (GTreeNode *at = g_tree_node_first(writer->size_refs); at;
       at = g_tree_node_next(at), index++) {
    GeJson *ref = g_tree_node_value(at);
    if (json_object_is_type(ref, json_type_object)) {
      json_object_object_add(ref, "size", json_object_new_int(index));
    }
    json_object_array_add(table, rows->pdata[rows->len - 1 - index]);
  }
  return table;
}

GeSize ge_json_size(GeJsonReader *reader, GeJson *value) {
  GError **error = reader->error;
  if (json_object_is_type(value, json_type_string)) {
    return ge_size_symbol(ge_graph_sizes(reader->graph), ge_json_string(value, error));
  }
  if (!json_object_is_type(value, json_type_object)) return ge_size_of(ge_json_int(value, error));
  ge_json_check_object(value, GE_NAMES("size"), error);
  int row = ge_json_index(ge_json_require(value, "size", error), (int)reader->sizes->len, error);
  return *error ? 0 : g_array_index(reader->sizes, GeSize, row);
}

int ge_json_sizes(GeJsonReader *reader, GeJson *list, GeSize *sizes, int room) {
  int count = (int)ge_json_length(list, reader->error);
  if (count > room) {
    g_autofree char *expected = g_strdup_printf("at most %d sizes", room);
    ge_json_refuse(list, expected, reader->error);
    return 0;
  }
  for (int i = 0; i < count; i++) {
    sizes[i] = ge_json_size(reader, json_object_array_get_idx(list, i));
  }
  return count;
}

static GeSize read_row(GeJsonReader *reader, GeJson *row) {
  GError **error = reader->error;
  GeSizes *sizes = ge_graph_sizes(reader->graph);
  if (!ge_json_check_object(row, kind_keys + GE_SIZE_SYMBOL, error)) return 0;
  for (GeSizeKind kind = GE_SIZE_SYMBOL; kind_keys[kind] && json_object_object_length(row) == 1;
       kind++) {
    GeJson *body = ge_json_member(row, kind_keys[kind]);
    GeSize operands[2];
    if (!body) continue;
    if (kind == GE_SIZE_SYMBOL) return ge_size_symbol(sizes, ge_json_string(body, error));
    if (kind == GE_SIZE_LATE_SYMBOL) return ge_size_late_symbol(sizes, ge_json_string(body, error));
    if (ge_json_sizes(reader, body, operands, 2) == 2) {
      return ge_size_apply(sizes, kind, operands[0], operands[1]);
    }
  }
  ge_json_refuse(row, "one symbol, or one operation on two sizes", error);
  return 0;
}

void ge_json_read_size_table(GeJsonReader *reader, GeJson *table) {
  for (size_t i = 0; i < ge_json_length(table, reader->error); i++) {
    GeSize size = read_row(reader, json_object_array_get_idx(table, i));
    g_array_append_val(reader->sizes, size);
    g_prefix_error(reader->error, "row %zu of 'sizes': ", i);
  }
}
