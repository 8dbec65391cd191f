/* Gives buffers slots by liveness. Sizes may be symbolic, so a slot has no size or offset yet: each
 * binding makes it as large as the largest of its buffers. */
#include <ge/ops.h>
#include <ge/pass.h>

#include "graph/ir.h"
#include "graph/size_table.h"

enum { SIZE_CLASSES = 64, CLASSES_ABOVE = 3, CLASSES_BELOW = 2 };

typedef struct Slot {
  int size_class; /* the bit length of its likely size; 0 for late sizes, whose slots grow */
  int next_free;
  const GeValue *tenant;
} Slot;

typedef struct Planner {
  const GeNode **last_use; /* by the id of a base */
  bool *lies_elsewhere;    /* likewise */
  GArray *slots;
  int first_free[SIZE_CLASSES];
} Planner;

void ge_node_allow_overwrite(GeNode *node, int port) {
  if (port >= 0 && port < 64) node->overwritable |= UINT64_C(1) << port;
}

int ge_value_slot(const GeValue *value) {
  return value->storage.base ? value->storage.base->slot : -1;
}

static GeValue *operand(const GeNode *node, int index) {
  int inputs = node->inputs.count;
  return index < inputs ? node->inputs.at[index].value : node->outputs.at[index - inputs];
}

static Slot *slot_at(const Planner *planner, int index) {
  return &g_array_index(planner->slots, Slot, index);
}

static int size_class(const GeValue *base) {
  if (ge_value_is_late(base)) return 0;
  int64_t elements = size_entry(base->node->graph->sizes, base->storage.extent).typical;
  int64_t bytes = size_compute(GE_SIZE_MUL, elements, (int64_t)ge_dtype_size(base->type.dtype));
  return (int)g_bit_storage((gulong)MAX(bytes, 1));
}

/* The slot freed last is the one most likely to be in the cache. */
static int take_free_slot(Planner *planner, int wanted) {
  for (int step = 0; step <= (wanted ? CLASSES_ABOVE + CLASSES_BELOW : 0); step++) {
    int size_class = step <= CLASSES_ABOVE ? wanted + step : wanted - (step - CLASSES_ABOVE);
    if (size_class < (wanted != 0) || size_class >= SIZE_CLASSES) continue;
    int index = planner->first_free[size_class];
    if (index < 0) continue;
    planner->first_free[size_class] = slot_at(planner, index)->next_free;
    return index;
  }
  g_array_set_size(planner->slots, planner->slots->len + 1);
  return (int)planner->slots->len - 1;
}

static bool same_elements(const GeValue *a, const GeValue *b) {
  bool same = ge_type_same_shape(&a->type, &b->type) && a->storage.offset == b->storage.offset &&
              ge_dtype_size(a->type.dtype) == ge_dtype_size(b->type.dtype);
  for (int i = 0; same && i < a->type.rank; i++) {
    same = a->type.dims[i] == 1 || a->storage.strides[i] == b->storage.strides[i];
  }
  return same;
}

/* Every port that reads the buffer must allow it, and see exactly the elements being written. */
static bool can_overwrite(const Planner *planner, const GeNode *node, const GeValue *base) {
  if (base->slot < 0 || planner->last_use[base->id] != node || ge_value_is_late(base)) return false;
  for (int port = 0; port < node->inputs.count; port++) {
    const GeValue *input = ge_node_input(node, port);
    if (!input || input->storage.base != base) continue;
    bool allowed = port < 64 && (node->overwritable >> port & 1);
    if (!allowed || !same_elements(input, node->outputs.at[0])) return false;
  }
  return true;
}

static void assign(Planner *planner, const GeNode *node, GeValue *base) {
  bool in_place = base == node->outputs.at[0] && !ge_value_is_late(base);
  for (int port = 0; in_place && base->slot < 0 && port < MIN(node->inputs.count, 64); port++) {
    const GeValue *input = ge_node_input(node, port);
    if (input && can_overwrite(planner, node, input->storage.base))
      base->slot = ge_value_slot(input);
  }
  if (base->slot < 0) base->slot = take_free_slot(planner, size_class(base));
  Slot *slot = slot_at(planner, base->slot);
  slot->size_class = MAX(slot->size_class, size_class(base));
  slot->tenant = base;
}

static void release(Planner *planner, const GeValue *base) {
  Slot *slot = slot_at(planner, base->slot);
  if (slot->tenant != base) return;
  slot->tenant = NULL;
  slot->next_free = planner->first_free[slot->size_class];
  planner->first_free[slot->size_class] = base->slot;
}

static void find_last_uses(Planner *planner, const GeNode *node) {
  for (int i = 0; i < node->inputs.count + node->outputs.count; i++) {
    GeValue *base = operand(node, i) ? operand(node, i)->storage.base : NULL;
    if (!base) continue;
    base->slot = -1;
    planner->last_use[base->id] = node;
    planner->lies_elsewhere[base->id] |=
        node->op == &ge_op_NetOutput || node->op == &ge_op_Data || ge_value_is_constant(base);
  }
}

void ge_graph_plan_memory(GeGraph *graph) {
  g_autofree const GeNode **last_use = g_new0(const GeNode *, graph->value_ids + 1);
  g_autofree bool *lies_elsewhere = g_new0(bool, graph->value_ids + 1);
  g_autoptr(GArray) slots = g_array_new(FALSE, TRUE, sizeof(Slot));
  Planner planner = {last_use, lies_elsewhere, slots};
  for (int i = 0; i < SIZE_CLASSES; i++) planner.first_free[i] = -1;

  for (const GeNode *node = graph->root.first; node; node = node->next) {
    find_last_uses(&planner, node);
  }
  for (const GeNode *node = graph->root.first; node; node = node->next) {
    for (int i = 0; i < node->outputs.count; i++) {
      GeValue *base = node->outputs.at[i]->storage.base;
      if (base && base->slot < 0 && !lies_elsewhere[base->id]) assign(&planner, node, base);
    }
    for (int i = 0; i < node->inputs.count + node->outputs.count; i++) {
      const GeValue *base = operand(node, i) ? operand(node, i)->storage.base : NULL;
      if (base && base->slot >= 0 && last_use[base->id] == node) release(&planner, base);
    }
  }
}
