/* The IR's structs. All of them live in the graph's arena, so a removed node stays readable. */
#pragma once

#include <ge/op.h>

#include "graph/arena.h"

/* A relation between sizes that inference could not prove. It belongs to a block, so it outlives
 * the node that needed it: later rewrites rely on it too. */
typedef struct Requirement {
  GeSize a, b;
  GeRelation relation;
  const char *what;
  const char *blame; /* how an error about that node begins */
} Requirement;

typedef LIST(GeNode *) NodeList;
typedef LIST(GeAttr) AttrList;

struct GeValue {
  GeNode *node;
  int port, id;
  GeUse *uses;
  LIST(const char *) names;
  const char *port_name; /* "node:port", for ports after the first */
  GeValue *replacement;  /* where its readers went */
  GeType type;
  const GeSize *contents;
  bool constant;
  GeStorage storage;
  int slot;
  const GeNode *last_use; /* of its buffer, if it owns one with a slot */
};

struct GeNode {
  GeGraph *graph;
  GeBlock *parent;
  GeNode *next, *previous;
  const char *name;
  const char *place;
  const GeOp *op;
  int id;
  int holds; /* while above 0, pruning spares it */
  LIST(GeUse) inputs;
  int connected_below; /* a port with none free before it */
  LIST(GeValue *) outputs;
  NodeList control_inputs, control_outputs;
  AttrList attrs; /* those that are set, by name */
  AttrList info;
  LIST(GeBlock *) blocks;
  const GeEngine *engine;
  int subgraph;
  uint64_t overwritable; /* a bit per input port */
};

struct GeBlock {
  GeGraph *graph;
  GeNode *owner;
  GeNode *first, *last;
  int depth;
  LIST(Requirement) requirements;
};

struct GeGraph {
  Arena arena;
  const char *name;
  const char *stage;
  GeSizes *sizes;
  GeBlock root;
  GHashTable *nodes_by_name, *values_by_name;
  GHashTable *suffixes; /* the last number put after each name that was taken */
  int node_ids, value_ids;
  const char *place;
  char *mistake;
  bool inference_began; /* until then, its types are only declarations */
  /* Most passes change nothing, and these two spare each of them a walk over the whole graph. */
  bool settled;       /* checked and sorted since its last edit */
  GPtrArray *listing; /* its nodes outside fused bodies, in order; NULL once that changes */
};

static inline int names_count(const char *const *names) {
  int count = 0;
  while (names && names[count]) count++;
  return count;
}

static inline bool node_is_in(const GeNode *node, const GeGraph *graph) {
  return node->graph == graph && node->parent;
}

static inline bool node_has_trait(const GeNode *node, GeOpTraits trait) {
  return node->op && (node->op->traits & trait);
}

static inline bool node_is_fused_part(const GeNode *node) {
  return node->parent->owner && node_has_trait(node->parent->owner, GE_OP_FUSED);
}

/* As in "net.c:3: node 'y' (Add): ". The caller frees it. */
char *node_blame_text(const GeNode *node);
/* NULL if the op has no such attribute. */
const GeAttrSpec *op_find_attr(const GeOp *op, const char *name);
void node_mistake(GeNode *node, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* False, with a mistake, once it is removed. */
bool node_check_editable(GeNode *node);
/* Puts the attributes that were set before the op through its schema. */
void node_recheck_attrs(GeNode *node);
void value_name_port(GeValue *value);
void node_release_attrs(GeNode *node);
/* Links the nodes of a block, all of which are given, in this order. */
void block_reorder(GeBlock *block, GeNode *const *nodes, int count);
