/* Values: their readers, names, types and what is known of their contents. */
#include <ge/engine.h>
#include <ge/ops.h>

#include "graph/ir.h"
#include "graph/size_table.h"

GeNode *ge_value_node(const GeValue *value) {
  return value->node;
}

int ge_value_port(const GeValue *value) {
  return value->port;
}

int ge_value_id(const GeValue *value) {
  return value->id;
}

const GeUse *ge_value_uses(const GeValue *value) {
  return value->uses;
}

GeNode *ge_value_only_reader(const GeValue *value) {
  return value->uses && !value->uses->next ? value->uses->node : NULL;
}

static void give_name(GeValue *value, const char *name) {
  LIST_APPEND(&value->node->graph->arena, value->names, name);
  g_hash_table_insert(value->node->graph->values_by_name, (char *)name, value);
}

void ge_value_replace(GeValue *value, GeValue *replacement) {
  if (value == replacement) return;
  if (!replacement || !node_is_in(replacement->node, value->node->graph)) {
    node_mistake(value->node, "its replacement is not in this graph");
    return;
  }
  for (GeUse *use = value->uses, *next; use; use = next) {
    next = use->next;
    if (use->node != replacement->node) ge_node_set_input(use->node, use->port, replacement);
  }
  for (int i = 0; i < value->names.count; i++) give_name(replacement, value->names.at[i]);
  value->names.count = 0;
  value->replacement = replacement;
}

void ge_value_add_name(GeValue *value, const char *name) {
  GeGraph *graph = value->node->graph;
  if (!node_check_editable(value->node)) return;
  if (!name || !*name) {
    node_mistake(value->node, "a value's name cannot be empty");
    return;
  }
  const GeValue *holder = g_hash_table_lookup(graph->values_by_name, name);
  if (!holder) {
    give_name(value, arena_string(&graph->arena, name));
  } else if (holder != value) {
    node_mistake(value->node, "the name '%s' belongs to node '%s'", name, holder->node->name);
  }
}

int ge_value_name_count(const GeValue *value) {
  return value->names.count;
}

const char *ge_value_name_at(const GeValue *value, int index) {
  return LIST_GET(value->names, index);
}

const char *ge_value_name(const GeValue *value) {
  if (value->names.count) return value->names.at[0];
  return value->port ? value->port_name : value->node->name;
}

const GeType *ge_value_type(const GeValue *value) {
  return &value->type;
}

void ge_value_set_type(GeValue *value, const GeType *type) {
  value->type = *type;
  value->contents = NULL;
}

const GeStorage *ge_value_storage(const GeValue *value) {
  return &value->storage;
}

void ge_value_set_storage(GeValue *value, const GeStorage *storage) {
  value->storage = *storage;
}

GeStorage ge_storage_dense(GeValue *value, const int *order) {
  GeStorage storage = {.base = value, .extent = 1};
  for (int i = value->type.rank - 1; i >= 0; i--) {
    int axis = order ? order[i] : i;
    storage.strides[axis] = storage.extent;
    storage.extent = ge_size_mul(value->node->graph->sizes, storage.extent, value->type.dims[axis]);
  }
  return storage;
}

void ge_value_order(const GeValue *value, int *order) {
  int64_t steps[GE_MAX_RANK];
  for (int axis = 0; axis < value->type.rank; axis++) {
    int64_t step = ABS(size_entry(value->node->graph->sizes, value->storage.strides[axis]).typical);
    steps[axis] = step && value->type.dims[axis] != 1 ? step : INT64_MAX;
    int at = axis;
    for (; at > 0 && steps[order[at - 1]] < steps[axis]; at--) order[at] = order[at - 1];
    order[at] = axis;
  }
}

bool ge_value_is_late(const GeValue *value) {
  const GeSizes *sizes = value->node->graph->sizes;
  const GeStorage *storage = &value->storage;
  return ge_sizes_any_late(sizes, value->type.dims, value->type.rank) ||
         ge_sizes_any_late(sizes, storage->strides, value->type.rank) ||
         ge_size_is_late(sizes, storage->offset) || ge_size_is_late(sizes, storage->extent);
}

bool ge_value_is_constant(const GeValue *value) {
  return value->constant || value->node->op == &ge_op_Const;
}

GeTensor *ge_value_tensor(const GeValue *value) {
  return value && value->node->op == &ge_op_Const ? ge_node_attr(value->node, "value")->tensor
                                                  : NULL;
}

bool ge_value_scalar(const GeValue *value, double *number) {
  const GeTensor *tensor = ge_value_tensor(value);
  if (!tensor || ge_tensor_count(tensor) != 1) return false;
  *number = ge_tensor_real(tensor, 0);
  return true;
}

const GeSize *ge_value_contents(const GeValue *value) {
  return value->contents;
}

/* A constant must survive being stored. An expression is trusted to fit 32 bits, as sizes do. */
static bool can_hold(const GeValue *value, GeSize size) {
  GeDtype dtype = value->type.dtype;
  if (ge_size_is_constant(size)) {
    int64_t stored;
    ge_store_int(dtype, &stored, size);
    return ge_load_int(dtype, &stored) == size && (size >= 0 || dtype != GE_UINT64);
  }
  SizeEntry entry = size_entry(value->node->graph->sizes, size);
  return dtype == GE_INT64 || dtype == GE_INT32 || (entry.low >= 0 && entry.high <= 1);
}

void ge_value_set_contents(GeValue *value, const GeSize *contents) {
  int64_t count = ge_type_count(&value->type);
  if (count < 0 || count > GE_MAX_CONTENTS || ge_dtype_class(value->type.dtype) == GE_REAL) return;
  for (int i = 0; i < count; i++) {
    if (!can_hold(value, contents[i])) return;
  }
  value->contents =
      arena_copy(&value->node->graph->arena, contents, sizeof(GeSize) * (size_t)count);
}
