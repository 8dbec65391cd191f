/* Gives every value its storage, in one sweep. Views take strides from their input; engines say
 * what they need, and get a Copy, a Transfer or a Pack where a value falls short. */
#include <string.h>

#include "edit.h"
#include "spaces.h"

/* What the producer of a value would accept, while the value could still move into a Concat. */
typedef struct Movable {
  GeDemand demand; /* GE_DEMAND_NOTHING if it cannot move */
  uint8_t order[GE_MAX_RANK];
} Movable;

typedef struct Layout {
  GePassContext *context;
  GHashTable *conversions; /* a set of Conversion */
  int nodes, values;     /* the limits on ids before the sweep; what it adds is laid out at once */
  bool *done;            /* by node id */
  Movable *movable;      /* by value id */
  GHashTable *variables; /* from a name to the value that stands for its memory */
} Layout;

/* One that has been made, for all readers that need the same. */
typedef struct Conversion {
  const GeValue *source;
  const GeOp *op;
  const GeEngine *engine;    /* that packs it, or whose memory it goes to */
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

static void own_buffer(GeValue *value, const int *order, const GeEngine *space) {
  GeStorage storage = ge_storage_dense(value, order);
  storage.space = space;
  ge_value_set_storage(value, &storage);
}

static GeValue *insert_conversion(Layout *layout, GeNode *before, const Conversion *wanted,
                                  const GePortLayout *port, GError **error) {
  GeNode *node = CONNECT(insert_node(before, ge_value_node(wanted->source), wanted->op),
                         (GeValue *)wanted->source);
  bool packs = wanted->op == &ge_op_Pack, copies = wanted->op == &ge_op_Copy;
  if (packs) {
    ge_node_set_attr(node, ge_attr_ints("packing", port->packing, GE_MAX_PACKING));
    ge_node_set_engine(node, wanted->engine);
  }
  if (!ge_node_infer(node, error) || (copies && !place_copy(node, layout->context, error))) {
    return NULL;
  }
  GeValue *result = ge_node_output(node, 0);
  GeStorage storage = ge_storage_dense(result, port->order);
  storage.space = copies ? ge_value_storage(wanted->source)->space : space_of(wanted->engine);
  if (packs) storage.extent = port->packed_extent;
  ge_value_set_storage(result, &storage);
  return result;
}

static GeValue *insert_copy(Layout *layout, GeNode *before, const GeValue *source, GError **error) {
  GePortLayout dense = row_major();
  return insert_conversion(layout, before, &(Conversion){source, &ge_op_Copy}, &dense, error);
}

/* It is made in the source's block, so once for all the trips of a loop that reads it. */
static bool convert_input(Layout *layout, GeNode *reader, int index, const GeOp *op,
                          const GeEngine *engine, const GePortLayout *port, GError **error) {
  Conversion wanted = {ge_node_input(reader, index), op, engine};
  bool packs = op == &ge_op_Pack;
  for (int i = 0; i < (packs ? GE_MAX_PACKING : ge_value_type(wanted.source)->rank); i++) {
    wanted.form[i] = packs ? port->packing[i] : port->order[i];
  }
  /* A labelled stream may not run as often as the others, and a variable itself may change. */
  const GeNode *producer = ge_value_node(wanted.source);
  bool is_private = ge_node_op(producer) == &ge_op_Variable ||
                    (*ge_node_stream(reader) && !ge_value_is_constant(wanted.source));
  const Conversion *known = is_private ? NULL : g_hash_table_lookup(layout->conversions, &wanted);
  GeNode *before = is_private ? reader : ge_node_within(reader, ge_node_parent(producer));
  wanted.result = known ? known->result : insert_conversion(layout, before, &wanted, port, error);
  if (!wanted.result) return false;
  if (!known && !is_private) {
    g_hash_table_add(layout->conversions, g_memdup2(&wanted, sizeof wanted));
  }
  ge_node_set_input(reader, index, wanted.result);
  return true;
}

static bool meet_demand(Layout *layout, GeNode *reader, int index, const GePortLayout *port,
                        GError **error) {
  const GeValue *input = ge_node_input(reader, index);
  if (port->demand == GE_DEMAND_PACKED) {
    return convert_input(layout, reader, index, &ge_op_Pack, ge_node_engine(reader), port, error);
  }
  return satisfies(input, ge_value_storage(input), port) ||
         convert_input(layout, reader, index, &ge_op_Copy, NULL, port, error);
}

static bool make_dense(Layout *layout, GeNode *reader, int index, GError **error) {
  GePortLayout dense = row_major();
  return meet_demand(layout, reader, index, &dense, error);
}

static bool bring_to(Layout *layout, GeNode *reader, int index, const GeEngine *space,
                     GError **error) {
  const GeValue *input = ge_node_input(reader, index);
  GePortLayout dense = row_major();
  return !input || ge_value_storage(input)->space == space ||
         (make_dense(layout, reader, index, error) &&
          convert_input(layout, reader, index, &ge_op_Transfer, space, &dense, error));
}

static bool lay_out_view(Layout *layout, GeNode *node, GError **error) {
  if (ge_node_op(node) == &ge_op_Assign && !make_dense(layout, node, 1, error)) return false;
  if (ge_node_op(node) == &ge_op_ReadSizes && !bring_to(layout, node, 0, NULL, error)) return false;
  GeStorage storage = *ge_value_storage(ge_node_input(node, 0));
  if (!ge_node_op(node)->view(node, &storage)) {
    GePortLayout dense = row_major();
    if (!convert_input(layout, node, 0, &ge_op_Copy, NULL, &dense, error)) return false;
    storage = *ge_value_storage(ge_node_input(node, 0));
    ge_node_op(node)->view(node, &storage);
  }
  ge_value_set_storage(ge_node_output(node, 0), &storage);
  return true;
}

/* A reader that is laid out has relied on the strides that the value has now. */
static bool has_settled_reader(const Layout *layout, const GeValue *value) {
  for (const GeUse *use = ge_value_uses(value); use; use = use->next) {
    if (ge_node_id(use->node) >= layout->nodes || layout->done[ge_node_id(use->node)]) return true;
  }
  return false;
}

static bool can_move_into(const Layout *layout, const GeValue *value, const GeStorage *part) {
  if (ge_value_id(value) >= layout->values || !layout->movable[ge_value_id(value)].demand) {
    return false;
  }
  const Movable *movable = &layout->movable[ge_value_id(value)];
  GePortLayout port = {movable->demand};
  for (int i = 0; i < GE_MAX_RANK; i++) port.order[i] = movable->order[i];
  return !ge_value_is_late(value) && satisfies(value, part, &port) &&
         !has_settled_reader(layout, value);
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
    if (ge_node_parent(ge_value_node(input)) == ge_node_parent(concat) &&
        can_move_into(layout, input, &part)) {
      ge_value_set_storage(input, &part);
      layout->movable[ge_value_id(input)].demand = GE_DEMAND_NOTHING;
      layout->movable[ge_value_id(whole)].demand = GE_DEMAND_NOTHING;
    }
    GeSize length = ge_size_mul(sizes, ge_value_type(input)->dims[axis], part.strides[axis]);
    part.offset = ge_size_add(sizes, part.offset, length);
  }
}

static bool lay_out_kernel(Layout *layout, GeNode *node, GError **error) {
  const GeEngine *engine = ge_node_engine(node);
  int inputs = ge_node_input_count(node), outputs = ge_node_output_count(node);
  g_autofree GePortLayout *ports = g_new0(GePortLayout, inputs + outputs + 1);
  for (int i = 0; i < inputs + outputs; i++) ports[i] = row_major();
  for (int i = 0; i < inputs; i++) {
    if (!bring_to(layout, node, i, space_of(engine), error)) return false;
  }
  if (engine->lay_out) {
    engine->lay_out(ge_pass_engine_state(layout->context, engine), node, ports, ports + inputs);
  }
  for (int i = 0; i < inputs; i++) {
    if (!ge_node_input(node, i)) continue;
    if (ports[i].overwritable) ge_node_allow_overwrite(node, i);
    if (!meet_demand(layout, node, i, &ports[i], error)) return false;
  }
  for (int i = 0; i < outputs; i++) {
    GeValue *output = ge_node_output(node, i);
    GePortLayout *port = &ports[inputs + i];
    own_buffer(output, port->order, space_of(engine));
    if (ge_value_is_constant(output)) continue;
    /* Writing against the grain would cost more than the copy that it saves. */
    Movable *movable = &layout->movable[ge_value_id(output)];
    movable->demand = MAX(port->demand, GE_DEMAND_ROWS);
    for (int axis = 0; axis < GE_MAX_RANK; axis++) {
      movable->order[axis] = (uint8_t)port->order[axis];
    }
  }
  if (ge_node_op(node) == &ge_op_Concat) join_in_place(layout, node);
  return true;
}

/* The caller's tensor becomes the buffer, so the output must be all of one that a kernel writes.
 * A batch is not, since another queue's data may yet end before the step begins. */
static bool can_be_handed_out(GeValue *value) {
  const GeStorage *storage = ge_value_storage(value);
  GePortLayout dense = row_major();
  const GeValue *base = storage->base;
  const GeNode *producer = ge_value_node(base);
  const GeOp *op = ge_node_op(producer);
  return op != &ge_op_Data && op != &ge_op_Variable && op != &ge_op_IteratorGetNext &&
         !control_block(producer, 0) && !ge_value_is_constant(base) &&
         (base == value || !(ge_value_is_late(value) || ge_value_is_late(base))) &&
         storage->offset == 0 && satisfies(value, storage, &dense) &&
         storage->extent == ge_storage_dense(value, NULL).extent;
}

static bool lay_out_outputs(Layout *layout, GeNode *net, GError **error) {
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < ge_node_input_count(net); i++) {
    if (!bring_to(layout, net, i, NULL, error)) return false;
    GeValue *value = ge_node_input(net, i);
    if (can_be_handed_out(value) && g_hash_table_add(taken, ge_value_storage(value)->base)) {
      continue;
    }
    value = insert_copy(layout, net, value, error);
    if (!value) return false;
    ge_node_set_input(net, i, value);
  }
  return true;
}

/* A loop's results are moved in turn, so one that lies in a parameter is copied first, unless it is
 * that parameter, staying where it is. */
static bool lay_out_results(Layout *layout, GeNode *results, GError **error) {
  const GeBlock *block = ge_node_parent(results);
  g_autoptr(GPtrArray) parameters = ge_block_parameters(block);
  for (int i = 0; i < ge_node_input_count(results); i++) {
    if (!make_dense(layout, results, i, error)) return false;
    GeValue *value = ge_node_input(results, i);
    const GeNode *home = ge_value_node(ge_value_storage(value)->base);
    bool is_carried = i > 0 && i < (int)parameters->len;
    if (!is_carried || ge_node_op(home) != &ge_op_Data || ge_node_parent(home) != block ||
        ge_value_node(value) == parameters->pdata[i]) {
      continue;
    }
    value = insert_copy(layout, results, value, error);
    if (!value) return false;
    ge_node_set_input(results, i, value);
  }
  return true;
}

static void lay_out_variable(Layout *layout, GeNode *node) {
  GeValue *value = ge_node_output(node, 0),
          *first = g_hash_table_lookup(layout->variables, ge_variable_name(node));
  if (first) {
    ge_value_set_storage(value, ge_value_storage(first));
    return;
  }
  own_buffer(value, NULL, preferred_space(value));
  g_hash_table_insert(layout->variables, (char *)ge_variable_name(node), value);
}

static bool lay_out_block(Layout *layout, GeBlock *block, GError **error);

/* The executor reads conditions and counts itself. Anything else it moves whole, between memories.
 */
static bool lay_out_structure(Layout *layout, GeNode *node, GError **error) {
  const GeOp *op = ge_node_op(node);
  int read_by_host = op == &ge_op_While || op == &ge_op_StreamSwitch ? 2 : op == &ge_op_If;
  for (int i = 0; op != &ge_op_Sizes && i < ge_node_input_count(node); i++) {
    if (!ge_node_input(node, i)) continue;
    if (!(i < read_by_host ? bring_to(layout, node, i, NULL, error)
                           : make_dense(layout, node, i, error))) {
      return false;
    }
  }
  for (int i = 0; control_block(node, i); i++) {
    if (!lay_out_block(layout, control_block(node, i), error)) return false;
  }
  g_autoptr(GPtrArray) parameters =
      op == &ge_op_While ? ge_block_parameters(control_block(node, 0)) : NULL;
  const GeBlock *block = ge_node_parent(node);
  /* A block's first parameter is its counter, and the other structural ops fill host memory. */
  bool may_leave_host =
      op->blocks || op == &ge_op_IteratorGetNext ||
      (op == &ge_op_Data && ge_block_owner(block) && node != ge_block_first(block));
  for (int i = 0; i < ge_node_output_count(node); i++) {
    GeValue *output = ge_node_output(node, i);
    const GeEngine *space = may_leave_host ? preferred_space(output) : NULL;
    if (parameters && i + 1 < (int)parameters->len) {
      space = ge_value_storage(ge_node_output(parameters->pdata[i + 1], 0))->space;
    }
    own_buffer(output, NULL, space);
  }
  return true;
}

static bool lay_out(Layout *layout, GeNode *node, GError **error) {
  const GeOp *op = ge_node_op(node);
  if (op == &ge_op_NetOutput) {
    return (ge_block_owner(ge_node_parent(node)) ? lay_out_results : lay_out_outputs)(layout, node,
                                                                                      error);
  }
  if (op->view) return lay_out_view(layout, node, error);
  if (ge_node_engine(node)) return lay_out_kernel(layout, node, error);
  if (op != &ge_op_Variable) return lay_out_structure(layout, node, error);
  lay_out_variable(layout, node);
  return true;
}

static bool lay_out_block(Layout *layout, GeBlock *block, GError **error) {
  GE_FOR_EACH_NODE(node, block) {
    if (!lay_out(layout, node, error)) return false;
    layout->done[ge_node_id(node)] = true;
  }
  return true;
}

GePassResult lay_out_values(GeGraph *graph, GePassContext *context, GError **error) {
  g_autoptr(GHashTable) conversions =
      g_hash_table_new_full(conversion_hash, conversion_equal, g_free, NULL);
  int nodes = ge_graph_node_id_limit(graph), values = ge_graph_value_id_limit(graph);
  g_autofree bool *done = g_new0(bool, nodes + 1);
  g_autofree Movable *movable = g_new0(Movable, values + 1);
  g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
  Layout layout = {context, conversions, nodes, values, done, movable, variables};
  return lay_out_block(&layout, ge_graph_root(graph), error) ? GE_PASS_CHANGED : GE_PASS_FAILED;
}
