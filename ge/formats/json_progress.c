/* What passes leave in a graph that no edit can set. With it, a saved graph can go on from the pass
 * where it stopped. */
#include "formats/json_graph.h"
#include "graph/require.h"

enum { OVERWRITABLE_PORTS = 64, INDEX_LIMIT = 1 << 24 };

static const char *const relations[] = {
    [GE_EQUAL] = "equal", [GE_AT_MOST] = "at_most", [GE_BROADCASTS_TO] = "broadcasts_to"};

/* -1, which stands for none, is left out. */
static void add_index(GeJson *object, const char *key, int index) {
  if (index >= 0) json_object_object_add(object, key, json_object_new_int(index));
}

static int read_index(GeJsonReader *reader, GeJson *object, const char *key) {
  GeJson *member = ge_json_member(object, key);
  return member ? ge_json_index(member, INDEX_LIMIT, reader->error) : -1;
}

void ge_json_write_value_progress(const GeValue *value, GeJson *object) {
  if (value->constant) json_object_object_add(object, "constant", json_object_new_boolean(true));
  add_index(object, "slot", value->slot);
}

void ge_json_read_value_progress(GeJsonReader *reader, GeValue *value, GeJson *object) {
  GeJson *constant = ge_json_member(object, "constant");
  if (constant && !json_object_is_type(constant, json_type_boolean)) {
    ge_json_refuse(constant, "true or false", reader->error);
  }
  value->constant = json_object_get_boolean(constant);
  value->slot = read_index(reader, object, "slot");
}

static GeJson *new_requirements(GeJsonWriter *writer, const GeBlock *block) {
  GeJson *list = json_object_new_array();
  for (int i = 0; i < block->requirements.count; i++) {
    const Requirement *requirement = &block->requirements.at[i];
    GeJson *object = json_object_new_object();
    json_object_object_add(object, "a", ge_json_new_size(writer, requirement->a));
    ge_json_add_string(object, "relation", relations[requirement->relation]);
    json_object_object_add(object, "b", ge_json_new_size(writer, requirement->b));
    ge_json_add_string(object, "what", requirement->what);
    ge_json_add_string(object, "blame", requirement->blame);
    json_object_array_add(list, object);
  }
  return list;
}

static GeRelation read_relation(GeJson *value, GError **error) {
  const char *name = ge_json_string(value, error);
  for (GeRelation relation = 0; relation < G_N_ELEMENTS(relations); relation++) {
    if (g_str_equal(name, relations[relation])) return relation;
  }
  ge_json_refuse(value, "equal, at_most or broadcasts_to", error);
  return GE_EQUAL;
}

static void read_requirements(GeJsonReader *reader, GeBlock *block, GeJson *list) {
  GError **error = reader->error;
  for (size_t i = 0; list && i < ge_json_length(list, error); i++) {
    GeJson *object = json_object_array_get_idx(list, i);
    ge_json_check_object(object, GE_NAMES("a", "relation", "b", "what", "blame"), error);
    Requirement requirement = {
        .a = ge_json_size(reader, ge_json_require(object, "a", error)),
        .b = ge_json_size(reader, ge_json_require(object, "b", error)),
        .relation = read_relation(ge_json_require(object, "relation", error), error),
        .what = ge_json_string(ge_json_require(object, "what", error), error),
        .blame = ge_json_string(ge_json_require(object, "blame", error), error),
    };
    if (!*error) requirement_add(block, requirement);
  }
}

void ge_json_write_node_progress(GeJsonWriter *writer, const GeNode *node, GeJson *object) {
  add_index(object, "subgraph", node->subgraph);
  GeJson *ports = json_object_new_array(), *by_block = json_object_new_object();
  for (int port = 0; port < OVERWRITABLE_PORTS; port++) {
    if (node->overwritable >> port & 1) json_object_array_add(ports, json_object_new_int(port));
  }
  ge_json_add_unless_empty(object, "may_overwrite", ports);
  for (int i = 0; i < node->blocks.count; i++) {
    ge_json_add_unless_empty(by_block, node->op->blocks[i],
                             new_requirements(writer, node->blocks.at[i]));
  }
  ge_json_add_unless_empty(object, "requires", by_block);
}

void ge_json_read_node_progress(GeJsonReader *reader, GeNode *node, GeJson *object) {
  GError **error = reader->error;
  node->subgraph = read_index(reader, object, "subgraph");
  GeJson *ports = ge_json_member(object, "may_overwrite");
  for (size_t i = 0; ports && i < ge_json_length(ports, error); i++) {
    ge_node_allow_overwrite(
        node, ge_json_index(json_object_array_get_idx(ports, i), OVERWRITABLE_PORTS, error));
  }
  GeJson *by_block = ge_json_member(object, "requires");
  if (!by_block || !ge_json_check_object(by_block, node->op->blocks, error)) return;
  for (int i = 0; i < node->blocks.count; i++) {
    read_requirements(reader, node->blocks.at[i], ge_json_member(by_block, node->op->blocks[i]));
  }
}

void ge_json_write_graph_progress(GeJsonWriter *writer, const GeGraph *graph, GeJson *document) {
  if (graph->stage) ge_json_add_string(document, "stage", graph->stage);
  ge_json_add_unless_empty(document, "requires",
                           ge_json_spread(new_requirements(writer, &graph->root), 2));
}

void ge_json_read_graph_progress(GeJsonReader *reader, GeJson *document) {
  GeGraph *graph = reader->graph;
  GeJson *stage = ge_json_member(document, "stage");
  if (stage) graph->stage = arena_string(&graph->arena, ge_json_string(stage, reader->error));
  read_requirements(reader, &graph->root, ge_json_member(document, "requires"));
}
