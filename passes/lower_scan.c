/* Rewrites each Scan as a While that gathers a slice of each scanned input on every trip. No type
 * is known yet, so whatever needs a rank is left to the new nodes' own inference. */
#include "passes.h"

/* A Scan's inputs and outputs both start with the states. */
typedef struct Scan {
  GeNode *node, *results;
  GPtrArray *parameters;
  int states, scanned_inputs, scanned_outputs;
} Scan;

/* A list that is not given is all zeros. */
static int64_t list_entry(const Scan *scan, const char *name, int index) {
  const GeAttr *list = ge_node_attr(scan->node, name);
  return list->count ? list->ints[index] : 0;
}

static bool check_length(const GeAttr *list, int length, GError **error) {
  return list->count == 0 || list->count == length ||
         ge_fail(error, GE_ERROR_GRAPH, "'%s' has length %d; expected %d", list->name, list->count,
                 length);
}

static bool check_directions(const GeAttr *list, int length, GError **error) {
  for (int i = 0; i < list->count; i++) {
    if (list->ints[i] == 0 || list->ints[i] == 1) continue;
    return ge_fail(error, GE_ERROR_GRAPH, "'%s' holds %" G_GINT64_FORMAT "; expected 0 or 1",
                   list->name, list->ints[i]);
  }
  return check_length(list, length, error);
}

static bool count_ports(Scan *scan, GError **error) {
  const GeNode *node = scan->node;
  int inputs = ge_node_input_count(node);
  int results = scan->results ? ge_node_input_count(scan->results) : 0;
  int64_t scanned = ge_node_attr(node, "num_scan_inputs")->i;
  if (scanned < 1 || scanned > inputs) {
    return ge_fail(error, GE_ERROR_GRAPH,
                   "'num_scan_inputs' is %" G_GINT64_FORMAT "; expected 1 to %d", scanned, inputs);
  }
  scan->scanned_inputs = (int)scanned;
  scan->states = inputs - scan->scanned_inputs;
  scan->scanned_outputs = results - scan->states;
  if ((int)scan->parameters->len != inputs) {
    return ge_fail(error, GE_ERROR_GRAPH, "its body has %u parameters; expected %d",
                   scan->parameters->len, inputs);
  }
  int least = MAX(scan->states, ge_node_output_count(node));
  if (results < least) {
    return ge_fail(error, GE_ERROR_GRAPH, "its body has %d results; expected %d", results, least);
  }
  return true;
}

static bool check_lists(const Scan *scan, GError **error) {
  const GeNode *node = scan->node;
  int inputs = scan->scanned_inputs, outputs = scan->scanned_outputs;
  return check_length(ge_node_attr(node, "scan_input_axes"), inputs, error) &&
         check_length(ge_node_attr(node, "scan_output_axes"), outputs, error) &&
         check_directions(ge_node_attr(node, "scan_input_directions"), inputs, error) &&
         check_directions(ge_node_attr(node, "scan_output_directions"), outputs, error);
}

static GeNode *add_part(const Scan *scan, GeBlock *block, const GeOp *op) {
  g_autofree char *name = g_strconcat(ge_node_name(scan->node), "/", op->name, NULL);
  GeNode *part = ge_block_add_node_like(block, name, op);
  if (block == ge_node_parent(scan->node)) ge_node_move(part, block, scan->node);
  return part;
}

/* `b` may be NULL, and so may `attrs`. */
static GeValue *apply(const Scan *scan, GeBlock *block, const GeOp *op, GeValue *a, GeValue *b,
                      const GeAttr *attrs) {
  GeNode *node = add_part(scan, block, op);
  ge_node_set_input(node, 0, a);
  if (b) ge_node_set_input(node, 1, b);
  for (; attrs && attrs->kind; attrs++) ge_node_set_attr(node, *attrs);
  return ge_node_output(node, 0);
}

static GeValue *add_scalar(const Scan *scan, GeBlock *block, GeDtype dtype, int64_t number) {
  g_autoptr(GeTensor) tensor = ge_tensor_new(&(GeType){dtype}, NULL);
  ge_store_int(dtype, ge_tensor_data(tensor), number);
  GeNode *node = add_part(scan, block, &ge_op_Const);
  ge_node_set_attr(node, ge_attr_tensor("value", tensor));
  return ge_node_output(node, 0);
}

static GeValue *add_trip_count(const Scan *scan) {
  GeNode *length = add_part(scan, ge_node_parent(scan->node), &ge_op_CommonLength);
  g_autofree int64_t *axes = g_new(int64_t, scan->scanned_inputs);
  for (int i = 0; i < scan->scanned_inputs; i++) {
    ge_node_set_input(length, i, ge_node_input(scan->node, scan->states + i));
    axes[i] = list_entry(scan, "scan_input_axes", i);
  }
  ge_node_set_attr(length, ge_attr_ints("axes", axes, scan->scanned_inputs));
  return ge_node_output(length, 0);
}

static void gather_slice(const Scan *scan, GeBlock *body, GeValue *trip, int index) {
  if (list_entry(scan, "scan_input_directions", index)) { /* Gather counts -1 from the end */
    trip = apply(scan, body, &ge_op_Sub, add_scalar(scan, body, GE_INT64, -1), trip, NULL);
  }
  GeValue *whole = ge_node_input(scan->node, scan->states + index);
  GeAttr axis = ge_attr_int("axis", list_entry(scan, "scan_input_axes", index));
  GeNode *parameter = scan->parameters->pdata[scan->states + index];
  ge_value_replace(ge_node_output(parameter, 0),
                   apply(scan, body, &ge_op_Gather, whole, trip, GE_ATTRS(axis)));
  ge_node_remove(parameter);
}

static void fill_body(const Scan *scan, GeBlock *body) {
  GeValue *trip = ge_node_output(add_part(scan, body, &ge_op_Data), 0);
  for (int i = 0; i < scan->scanned_inputs; i++) gather_slice(scan, body, trip, i);
  ge_block_move_all(ge_node_block(scan->node, "body"), body, NULL);
  GeNode *results = scan->results ? scan->results : add_part(scan, body, &ge_op_NetOutput);
  for (int port = ge_node_input_count(results); port > 0; port--) {
    ge_node_set_input(results, port, ge_node_input(results, port - 1));
  }
  ge_node_set_input(results, 0, add_scalar(scan, body, GE_BOOL, true));
}

/* A While stacks forwards, on axis 0. */
static GeValue *arrange_output(const Scan *scan, GeValue *stack, int index) {
  GeBlock *block = ge_node_parent(scan->node);
  if (list_entry(scan, "scan_output_directions", index)) {
    const int64_t back = -1, past_front = -GE_SIZE_MAX;
    stack = apply(scan, block, &ge_op_Slice, stack, NULL,
                  GE_ATTRS(ge_attr_ints("starts", &back, 1), ge_attr_ints("ends", &past_front, 1),
                           ge_attr_ints("steps", &back, 1)));
  }
  int64_t axis = list_entry(scan, "scan_output_axes", index);
  if (axis == 0) return stack;
  return apply(scan, block, &ge_op_MoveAxis, stack, NULL, GE_ATTRS(ge_attr_int("to", axis)));
}

static void take_place_of(GeNode *heir, GeNode *node) {
  for (int i = 0; i < ge_node_info_count(node); i++) {
    ge_node_set_info(heir, *ge_node_info_at(node, i));
  }
  for (int i = 0; i < ge_node_control_input_count(node); i++) {
    ge_node_add_control_input(heir, ge_node_control_input(node, i));
  }
  for (int i = 0; i < ge_node_control_output_count(node); i++) {
    ge_node_add_control_input(ge_node_control_output(node, i), heir);
  }
  ge_node_remove(node);
  ge_node_rename(heir, ge_node_name(node));
}

static bool lower_scan(GeNode *node, GError **error) {
  const GeBlock *body = ge_node_block(node, "body");
  g_autoptr(GPtrArray) parameters = ge_block_parameters(body);
  Scan scan = {node, ge_block_net_output(body), parameters};
  if (!count_ports(&scan, error) || !check_lists(&scan, error)) return ge_node_blame(node, error);

  GeNode *loop = add_part(&scan, ge_node_parent(node), &ge_op_While);
  ge_node_set_input(loop, GE_WHILE_TRIPS, add_trip_count(&scan));
  for (int i = 0; i < scan.states; i++) {
    ge_node_set_input(loop, GE_WHILE_CARRIED + i, ge_node_input(node, i));
  }
  fill_body(&scan, ge_node_block(loop, "body"));
  ge_node_grow_outputs(loop, ge_node_output_count(node));
  for (int i = 0; i < ge_node_output_count(node); i++) {
    GeValue *value = ge_node_output(loop, i);
    if (i >= scan.states) value = arrange_output(&scan, value, i - scan.states);
    ge_value_replace(ge_node_output(node, i), value);
  }
  take_place_of(loop, node);
  return true;
}

GePassResult lower_scans(GeGraph *graph, G_GNUC_UNUSED GePassContext *context, GError **error) {
  GePassResult result = GE_PASS_UNCHANGED;
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    if (ge_node_op(nodes->pdata[i]) != &ge_op_Scan) continue;
    if (!lower_scan(nodes->pdata[i], error)) return GE_PASS_FAILED;
    result = GE_PASS_CHANGED;
  }
  return result;
}
