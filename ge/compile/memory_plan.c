/* Gives buffers slots by liveness. Sizes may be symbolic, so a slot has no size or offset yet: each
 * binding makes it as large as the largest of its buffers.
 *
 * A use inside a block counts as a use by the block's node, so outer values live through a loop.
 * Slots are shared only within one stream, whose own order keeps the sharers apart. */
#include <ge/ops.h>
#include <ge/pass.h>

#include "graph/ir.h"
#include "graph/size_table.h"

enum { SIZE_CLASSES = 64, CLASSES_ABOVE = 3, CLASSES_BELOW = 2 };

/* The free slots of one stream in one memory. */
typedef struct Pool {
  int first_free[SIZE_CLASSES]; /* one more than the index, or 0 */
} Pool;

typedef struct Slot {
  int size_class; /* the bit length of its likely size; 0 for late sizes, whose slots grow */
  int next_free;
  const GeValue *tenant;
} Slot;

/* What is known of one base. */
typedef struct Life {
  const GeNode *last_use;
  const char *stream;
  bool on_several_streams, lies_elsewhere;
  const GeValue *next_to_end; /* with the same last use */
} Life;

typedef struct Planner {
  Life *lives;                  /* by value id */
  const GeValue **first_to_end; /* by node id */
  GArray *slots;
  GHashTable *pools;
} Planner;

void ge_node_allow_overwrite(GeNode *node, int port) {
  if (port >= 0 && port < 64) node->overwritable |= UINT64_C(1) << port;
}

static bool same_elements(const GeValue *a, const GeValue *b) {
  bool same = ge_type_same_shape(&a->type, &b->type) && a->storage.offset == b->storage.offset &&
              ge_dtype_size(a->type.dtype) == ge_dtype_size(b->type.dtype);
  for (int i = 0; same && i < a->type.rank; i++) {
    same = a->type.dims[i] == 1 || a->storage.strides[i] == b->storage.strides[i];
  }
  return same;
}

bool ge_node_may_overwrite(const GeNode *node, const GeValue *base) {
  for (int port = 0; port < node->inputs.count; port++) {
    const GeValue *input = ge_node_input(node, port);
    if (!input || input->storage.base != base) continue;
    bool allowed = port < 64 && (node->overwritable >> port & 1);
    if (!allowed || !same_elements(input, node->outputs.at[0])) return false;
  }
  return true;
}

int ge_value_slot(const GeValue *value) {
  return value->storage.base ? value->storage.base->slot : -1;
}

static Slot *slot_at(const Planner *planner, int index) {
  return &g_array_index(planner->slots, Slot, index);
}

/* NULL for a buffer that shares with no other. */
static Pool *pool_of(Planner *planner, const GeValue *base) {
  const Life *life = &planner->lives[base->id];
  if (life->on_several_streams) return NULL;
  g_autofree char *other =
      g_strcmp0(life->stream, "") || base->storage.space
          ? g_strdup_printf("%p %s", (const void *)base->storage.space, life->stream)
          : NULL;
  const char *key = other ? other : "";
  Pool *pool = g_hash_table_lookup(planner->pools, key);
  if (!pool) g_hash_table_insert(planner->pools, g_strdup(key), pool = g_new0(Pool, 1));
  return pool;
}

static int size_class(const GeValue *base) {
  if (ge_value_is_late(base)) return 0;
  int64_t elements = size_entry(base->node->graph->sizes, base->storage.extent).typical;
  int64_t bytes = size_compute(GE_SIZE_MUL, elements, (int64_t)ge_dtype_size(base->type.dtype));
  return (int)g_bit_storage((gulong)MAX(bytes, 1));
}

/* The slot freed last is the one most likely to be in the cache. */
static int take_free_slot(Planner *planner, Pool *pool, int wanted) {
  for (int step = 0; pool && step <= (wanted ? CLASSES_ABOVE + CLASSES_BELOW : 0); step++) {
    int size_class = step <= CLASSES_ABOVE ? wanted + step : wanted - (step - CLASSES_ABOVE);
    if (size_class < (wanted != 0) || size_class >= SIZE_CLASSES) continue;
    int index = pool->first_free[size_class] - 1;
    if (index < 0) continue;
    pool->first_free[size_class] = slot_at(planner, index)->next_free;
    return index;
  }
  g_array_set_size(planner->slots, planner->slots->len + 1);
  return (int)planner->slots->len - 1;
}

static void assign(Planner *planner, const GeNode *node, GeValue *base) {
  Pool *pool = pool_of(planner, base);
  bool in_place = pool && base == node->outputs.at[0] && !ge_value_is_late(base);
  for (int port = 0; in_place && base->slot < 0 && port < MIN(node->inputs.count, 64); port++) {
    const GeValue *other =
        ge_node_input(node, port) ? ge_node_input(node, port)->storage.base : NULL;
    if (other && other->slot >= 0 && planner->lives[other->id].last_use == node &&
        !ge_value_is_late(other) && pool_of(planner, other) == pool &&
        ge_node_may_overwrite(node, other)) {
      base->slot = other->slot;
    }
  }
  if (base->slot < 0) base->slot = take_free_slot(planner, pool, size_class(base));
  Slot *slot = slot_at(planner, base->slot);
  slot->size_class = MAX(slot->size_class, size_class(base));
  slot->tenant = base;
}

static void release(Planner *planner, const GeValue *base) {
  Slot *slot = slot_at(planner, base->slot);
  Pool *pool = pool_of(planner, base);
  if (!pool || slot->tenant != base) return;
  slot->tenant = NULL;
  slot->next_free = pool->first_free[slot->size_class];
  pool->first_free[slot->size_class] = base->slot + 1;
}

static void note_uses(Planner *planner, const GeNode *node) {
  const char *stream = ge_node_stream(node);
  for (int i = 0, inputs = node->inputs.count; i < inputs + node->outputs.count; i++) {
    const GeValue *value = i < inputs ? node->inputs.at[i].value : node->outputs.at[i - inputs];
    GeValue *base = value ? value->storage.base : NULL;
    if (!base) continue;
    Life *life = &planner->lives[base->id];
    const GeOp *source = base->node->op;
    base->slot = -1;
    life->last_use = ge_node_within(node, base->node->parent);
    life->on_several_streams |= life->stream && !g_str_equal(life->stream, stream);
    life->stream = stream;
    life->lies_elsewhere |= node->op == &ge_op_NetOutput || source == &ge_op_Data ||
                            source == &ge_op_Variable || ge_value_is_constant(base);
  }
}

static void plan_block(Planner *planner, const GeBlock *block) {
  for (const GeNode *node = block->first; node; node = node->next) {
    for (int i = 0; i < node->outputs.count; i++) {
      GeValue *base = node->outputs.at[i]->storage.base;
      Life *life = base ? &planner->lives[base->id] : NULL;
      if (!life || !life->last_use || life->lies_elsewhere || base->slot >= 0) continue;
      assign(planner, node, base);
      base->last_use = life->last_use;
      life->next_to_end = planner->first_to_end[life->last_use->id];
      planner->first_to_end[life->last_use->id] = base;
    }
    for (int i = 0; !node_has_trait(node, GE_OP_FUSED) && i < node->blocks.count; i++) {
      plan_block(planner, node->blocks.at[i]);
    }
    for (const GeValue *base = planner->first_to_end[node->id]; base;
         base = planner->lives[base->id].next_to_end) {
      release(planner, base);
    }
  }
}

void ge_graph_plan_memory(GeGraph *graph) {
  g_autofree Life *lives = g_new0(Life, graph->value_ids + 1);
  g_autofree const GeValue **first_to_end = g_new0(const GeValue *, graph->node_ids + 1);
  g_autoptr(GArray) slots = g_array_new(FALSE, TRUE, sizeof(Slot));
  g_autoptr(GHashTable) pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  Planner planner = {lives, first_to_end, slots, pools};
  for (guint i = 0; i < nodes->len; i++) note_uses(&planner, nodes->pdata[i]);
  plan_block(&planner, &graph->root);
}
