/* Data and control edges. */
#include <string.h>

#include "graph/ir.h"

enum { MAX_PORTS = 1 << 24 };

static void detach(GeUse *use) {
  if (!use->value) return;
  *(use->previous ? &use->previous->next : &use->value->uses) = use->next;
  if (use->next) use->next->previous = use->previous;
  use->value = NULL;
}

static void attach(GeUse *use, GeValue *value) {
  if (!value) return;
  *use = (GeUse){use->node, use->port, value, .next = value->uses};
  if (use->next) use->next->previous = use;
  value->uses = use;
}

/* Readers are linked by address, so they are moved one by one. */
static void grow_inputs(GeNode *node, int count) {
  if (count > node->inputs.room) {
    node->inputs.room = MAX(count, 2 * node->inputs.room);
    GeUse *larger = ARENA_NEW(&node->graph->arena, GeUse, node->inputs.room);
    for (int port = 0; port < node->inputs.count; port++) {
      GeValue *value = node->inputs.at[port].value;
      detach(&node->inputs.at[port]);
      larger[port] = (GeUse){node, port};
      attach(&larger[port], value);
    }
    node->inputs.at = larger;
  }
  for (int port = node->inputs.count; port < count; port++) {
    node->inputs.at[node->inputs.count++] = (GeUse){node, port};
  }
}

int ge_node_input_count(const GeNode *node) {
  return node->inputs.count;
}

GeValue *ge_node_input(const GeNode *node, int port) {
  return port >= 0 && port < node->inputs.count ? node->inputs.at[port].value : NULL;
}

int ge_node_first_free_input(GeNode *node) {
  while (ge_node_input(node, node->connected_below)) node->connected_below++;
  return node->connected_below;
}

void ge_node_set_input(GeNode *node, int port, GeValue *value) {
  if (!node_check_editable(node)) return;
  bool open_ended = !node->op || node_has_trait(node, GE_OP_MANY_INPUTS);
  if (port < 0 || port >= node->inputs.count) {
    if (port < 0 || port >= (open_ended ? MAX_PORTS : names_count(node->op->inputs))) {
      if (value) node_mistake(node, "has no input %d", port);
      return;
    }
    grow_inputs(node, port + 1);
  }
  if (value && !node_is_in(value->node, node->graph)) {
    node_mistake(node, "input %d is not in this graph", port);
    return;
  }
  detach(&node->inputs.at[port]);
  attach(&node->inputs.at[port], value);
  if (!value) node->connected_below = MIN(node->connected_below, port);
}

void ge_node_remove_input(GeNode *node, int port) {
  if (port < 0 || port >= node->inputs.count) {
    node_mistake(node, "has no input %d", port);
    return;
  }
  for (; port < node->inputs.count; port++) {
    ge_node_set_input(node, port, ge_node_input(node, port + 1));
  }
  if (!node->op || node->inputs.count > names_count(node->op->inputs)) node->inputs.count--;
}

int ge_node_output_count(const GeNode *node) {
  return node->outputs.count;
}

GeValue *ge_node_output(const GeNode *node, int port) {
  return LIST_GET(node->outputs, port);
}

void value_name_port(GeValue *value) {
  g_autofree char *name =
      value->port ? g_strdup_printf("%s:%d", value->node->name, value->port) : 0;
  value->port_name = arena_string(&value->node->graph->arena, name);
}

void ge_node_grow_outputs(GeNode *node, int count) {
  node->graph->settled = false;
  GeGraph *graph = node->graph;
  bool open_ended = !node->op || node_has_trait(node, GE_OP_MANY_OUTPUTS);
  if (count > (open_ended ? MAX_PORTS : names_count(node->op->outputs))) {
    node_mistake(node, "has no output %d", count - 1);
    return;
  }
  while (node->outputs.count < count) {
    GeValue *value = ARENA_NEW(&graph->arena, GeValue, 1);
    value->node = node;
    value->port = node->outputs.count;
    value->id = graph->value_ids++;
    value->type.rank = GE_RANK_UNKNOWN;
    value->slot = -1;
    value_name_port(value);
    LIST_APPEND(&graph->arena, node->outputs, value);
  }
}

static int index_of(const NodeList *list, const GeNode *node) {
  int index = list->count - 1;
  while (index >= 0 && list->at[index] != node) index--;
  return index;
}

static void remove_from(NodeList *list, const GeNode *node) {
  int index = index_of(list, node);
  if (index < 0) return;
  list->count--;
  memmove(&list->at[index], &list->at[index + 1], sizeof(GeNode *) * (size_t)(list->count - index));
}

void ge_node_add_control_input(GeNode *node, GeNode *earlier) {
  if (!node_check_editable(node)) return;
  if (!earlier || !node_is_in(earlier, node->graph)) {
    node_mistake(node, "a control input is not in this graph");
    return;
  }
  /* The shorter list is searched, which keeps a wide fan linear. */
  bool known = node->control_inputs.count < earlier->control_outputs.count
                   ? index_of(&node->control_inputs, earlier) >= 0
                   : index_of(&earlier->control_outputs, node) >= 0;
  if (known) return;
  LIST_APPEND(&node->graph->arena, node->control_inputs, earlier);
  LIST_APPEND(&node->graph->arena, earlier->control_outputs, node);
}

void ge_node_remove_control_input(GeNode *node, GeNode *earlier) {
  remove_from(&node->control_inputs, earlier);
  remove_from(&earlier->control_outputs, node);
}

int ge_node_control_input_count(const GeNode *node) {
  return node->control_inputs.count;
}

GeNode *ge_node_control_input(const GeNode *node, int index) {
  return LIST_GET(node->control_inputs, index);
}

int ge_node_control_output_count(const GeNode *node) {
  return node->control_outputs.count;
}

GeNode *ge_node_control_output(const GeNode *node, int index) {
  return LIST_GET(node->control_outputs, index);
}

bool ge_node_has_control_edges(const GeNode *node) {
  return node->control_inputs.count || node->control_outputs.count;
}
