/* Gives every value its storage, in one sweep. Views take strides from their input; engines say
 * what they need, and get a Copy or a Pack where a value falls short. */
#include <string.h>

#include "passes.h"

typedef struct Layout {
  GePassContext *context;
  GHashTable *conversions; /* a set of Conversion */
  GHashTable *movable;     /* from a value that owns its buffer to its producer's GePortLayout */
  GHashTable *done;        /* a set of nodes */
} Layout;

/* A Copy or Pack that has been made, for all readers that need the same one. */
typedef struct Conversion {
  const GeValue *source;
  const GeEngine *packer;
  int64_t form[GE_MAX_RANK]; /* the order, or the packing */
  GeValue *result;
} Conversion;

G_STATIC_ASSERT((int)GE_MAX_PACKING == (int)GE_MAX_RANK);

static guint conversion_hash(gconstpointer key) {
  return g_direct_hash(((const Conversion *)key)->source);
}

static gboolean conversion_equal(gconstpointer a, gconstpointer b) {
  return !memcmp(a, b, offsetof(Conversion, result));
}

static GePortLayout row_major(void) {
  return (GePortLayout){GE_DEMAND_DENSE, {0, 1, 2, 3, 4, 5, 6, 7}};
}

static bool satisfies(const GeValue *value, const GeStorage *storage, const GePortLayout *port) {
  const GeType *type = ge_value_type(value);
  if (port->demand == GE_DEMAND_NOTHING) return true;
  bool gap_allowed = port->demand == GE_DEMAND_PITCHED;
  GeSize expected = 1;
  for (int i = type->rank - 1; i >= 0; i--) {
    int axis = port->order[i];
    if (type->dims[axis] != 1) {
      if (gap_allowed && i < type->rank - 1) {
        expected = storage->strides[axis];
        gap_allowed = false;
      }
      if (storage->strides[axis] != expected) return false;
    }
    if (port->demand == GE_DEMAND_ROWS) break;
    expected = ge_size_mul(ge_node_sizes(ge_value_node(value)), expected, type->dims[axis]);
  }
  return true;
}

static void own_buffer(GeValue *value, const int *order) {
  GeStorage storage = ge_storage_dense(value, order);
  ge_value_set_storage(value, &storage);
}

static GeValue *insert_conversion(Layout *layout, GeNode *reader, GeValue *source,
                                  const GePortLayout *port, GError **error) {
  bool packs = port->demand == GE_DEMAND_PACKED;
  const GeOp *op = packs ? &ge_op_Pack : &ge_op_Copy;
  g_autofree char *name = g_strconcat(ge_node_name(ge_value_node(source)), "/", op->name, NULL);
  GeNode *node = ge_block_add_node_like(ge_node_parent(reader), name, op);
  ge_node_move(node, ge_node_parent(reader), reader);
  ge_node_set_input(node, 0, source);
  if (packs) {
    ge_node_set_attr(node, ge_attr_ints("packing", port->packing, GE_MAX_PACKING));
    ge_node_set_engine(node, ge_node_engine(reader));
  }
  if (!ge_node_infer(node, error) || !place_node(node, layout->context, error)) return NULL;
  GeValue *result = ge_node_output(node, 0);
  GeStorage storage = ge_storage_dense(result, port->order);
  if (packs) storage.extent = port->packed_extent;
  ge_value_set_storage(result, &storage);
  g_hash_table_add(layout->done, node);
  return result;
}

static bool convert_input(Layout *layout, GeNode *reader, int index, const GePortLayout *port,
                          GError **error) {
  bool packs = port->demand == GE_DEMAND_PACKED;
  Conversion wanted = {ge_node_input(reader, index), packs ? ge_node_engine(reader) : NULL};
  for (int i = 0; i < (packs ? GE_MAX_PACKING : ge_value_type(wanted.source)->rank); i++) {
    wanted.form[i] = packs ? port->packing[i] : port->order[i];
  }
  const Conversion *known = g_hash_table_lookup(layout->conversions, &wanted);
  wanted.result =
      known ? known->result
            : insert_conversion(layout, reader, ge_node_input(reader, index), port, error);
  if (!wanted.result) return false;
  if (!known) g_hash_table_add(layout->conversions, g_memdup2(&wanted, sizeof wanted));
  ge_node_set_input(reader, index, wanted.result);
  return true;
}

static bool lay_out_view(Layout *layout, GeNode *node, GError **error) {
  GeStorage storage = *ge_value_storage(ge_node_input(node, 0));
  if (!ge_node_op(node)->view(node, &storage)) {
    GePortLayout dense = row_major();
    if (!convert_input(layout, node, 0, &dense, error)) return false;
    storage = *ge_value_storage(ge_node_input(node, 0));
    ge_node_op(node)->view(node, &storage);
  }
  ge_value_set_storage(ge_node_output(node, 0), &storage);
  return true;
}

/* A reader that is laid out has relied on the strides that the value has now. */
static bool has_settled_reader(const Layout *layout, const GeValue *value) {
  for (const GeUse *use = ge_value_uses(value); use; use = use->next) {
    if (g_hash_table_contains(layout->done, use->node)) return true;
  }
  return false;
}

/* Has the producers of a Concat's inputs write straight into its output. */
static void join_in_place(Layout *layout, GeNode *concat) {
  GeValue *whole = ge_node_output(concat, 0);
  GeSizes *sizes = ge_node_sizes(concat);
  GeStorage part = *ge_value_storage(whole);
  int axis = ge_node_axis(concat);
  if (ge_value_is_late(whole)) return;
  for (int i = 0; i < ge_node_input_count(concat); i++) {
    GeValue *input = ge_node_input(concat, i);
    const GePortLayout *producer = g_hash_table_lookup(layout->movable, input);
    if (producer && !ge_value_is_late(input) && satisfies(input, &part, producer) &&
        !has_settled_reader(layout, input)) {
      ge_value_set_storage(input, &part);
      g_hash_table_remove(layout->movable, input);
      g_hash_table_remove(layout->movable, whole);
    }
    GeSize length = ge_size_mul(sizes, ge_value_type(input)->dims[axis], part.strides[axis]);
    part.offset = ge_size_add(sizes, part.offset, length);
  }
}

static bool lay_out_kernel(Layout *layout, GeNode *node, GError **error) {
  const GeEngine *engine = ge_node_engine(node);
  int inputs = ge_node_input_count(node), outputs = ge_node_output_count(node);
  g_autofree GePortLayout *ports = g_new(GePortLayout, inputs + outputs + 1);
  for (int i = 0; i < inputs + outputs; i++) ports[i] = row_major();
  if (engine->lay_out) {
    engine->lay_out(ge_pass_engine_state(layout->context, engine), node, ports, ports + inputs);
  }
  for (int i = 0; i < inputs; i++) {
    const GeValue *input = ge_node_input(node, i);
    if (!input) continue;
    if (ports[i].overwritable) ge_node_allow_overwrite(node, i);
    bool fits =
        ports[i].demand != GE_DEMAND_PACKED && satisfies(input, ge_value_storage(input), &ports[i]);
    if (!fits && !convert_input(layout, node, i, &ports[i], error)) return false;
  }
  for (int i = 0; i < outputs; i++) {
    GeValue *output = ge_node_output(node, i);
    GePortLayout *port = &ports[inputs + i];
    own_buffer(output, port->order);
    if (ge_value_is_constant(output)) continue;
    /* Writing against the grain would cost more than the copy that it saves. */
    port->demand = MAX(port->demand, GE_DEMAND_ROWS);
    g_hash_table_insert(layout->movable, output, g_memdup2(port, sizeof *port));
  }
  if (ge_node_op(node) == &ge_op_Concat) join_in_place(layout, node);
  return true;
}

/* The caller's tensor becomes the buffer, so the output must be all of one that a kernel writes. */
static bool can_be_handed_out(GeValue *value) {
  const GeStorage *storage = ge_value_storage(value);
  GePortLayout dense = row_major();
  const GeValue *base = storage->base;
  return ge_node_op(ge_value_node(base)) != &ge_op_Data && !ge_value_is_constant(base) &&
         (base == value || !(ge_value_is_late(value) || ge_value_is_late(base))) &&
         storage->offset == 0 && satisfies(value, storage, &dense) &&
         storage->extent == ge_storage_dense(value, NULL).extent;
}

static bool lay_out_outputs(Layout *layout, GeNode *net, GError **error) {
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < ge_node_input_count(net); i++) {
    GeValue *value = ge_node_input(net, i);
    if (can_be_handed_out(value) && g_hash_table_add(taken, ge_value_storage(value)->base))
      continue;
    GePortLayout dense = row_major();
    value = insert_conversion(layout, net, value, &dense, error);
    if (!value) return false;
    ge_node_set_input(net, i, value);
  }
  return true;
}

static bool lay_out(Layout *layout, GeNode *node, GError **error) {
  const GeOp *op = ge_node_op(node);
  if (op == &ge_op_NetOutput) return lay_out_outputs(layout, node, error);
  if (op->view) return lay_out_view(layout, node, error);
  if (ge_node_engine(node)) return lay_out_kernel(layout, node, error);
  for (int i = 0; i < ge_node_output_count(node); i++) own_buffer(ge_node_output(node, i), NULL);
  return true;
}

GePassResult lay_out_values(GeGraph *graph, GePassContext *context, GError **error) {
  g_autoptr(GHashTable) conversions =
      g_hash_table_new_full(conversion_hash, conversion_equal, g_free, NULL);
  g_autoptr(GHashTable) movable = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
  Layout layout = {context, conversions, movable, done};
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    if (!lay_out(&layout, node, error)) return GE_PASS_FAILED;
    g_hash_table_add(done, node);
  }
  return GE_PASS_CHANGED;
}
