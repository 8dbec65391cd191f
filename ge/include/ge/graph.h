/* The IR, and the plain API that builds and edits it.
 *
 * A graph owns its blocks, nodes and values and every string that it returns; they last until the
 * graph is freed. One thread at a time may use a graph.
 *
 * Edits return no errors. The first mistake sticks to the graph, with its place, and
 * ge_graph_verify reports it; so does a session that is given the graph. A look-up by a name or
 * index that does not exist gives NULL. */
#pragma once

#include <ge/attr.h>

GE_BEGIN_DECLS

/* Graphs */

GeGraph *ge_graph_new(const char *name);
/* Shares only the constant tensors, which are never written. */
GeGraph *ge_graph_copy(const GeGraph *graph);
void ge_graph_free(GeGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeGraph, ge_graph_free)

const char *ge_graph_name(const GeGraph *graph);
/* The last required pass that it has been through, or NULL. */
const char *ge_graph_stage(const GeGraph *graph);
GeBlock *ge_graph_root(const GeGraph *graph);
GeSizes *ge_graph_sizes(const GeGraph *graph);
/* Counts nested blocks too. */
int ge_graph_node_count(const GeGraph *graph);
/* Above every ge_node_id or ge_value_id so far: the length of a side table. */
int ge_graph_node_id_limit(const GeGraph *graph);
int ge_graph_value_id_limit(const GeGraph *graph);
GeNode *ge_graph_find_node(const GeGraph *graph, const char *name);
/* By one of its names, else as "node" or "node:port". */
GeValue *ge_graph_find_value(const GeGraph *graph, const char *name);

/* Where the following edits come from, as in "net.c:12"; NULL for nowhere. Nodes remember it, and
 * errors begin with it. */
void ge_graph_set_place(GeGraph *graph, const char *place);
void ge_graph_add_mistake(GeGraph *graph, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Reports the first mistake in an edit, if there was one. */
GE_MUST_CHECK bool ge_graph_check_edits(const GeGraph *graph, GError **error);
/* That, then ops, ports, attributes, scopes and cycles. */
GE_MUST_CHECK bool ge_graph_verify(const GeGraph *graph, GError **error);
/* Orders each block: Data first and in its own order, then producers before readers, then
 * NetOutput. The error names the nodes of a cycle. */
GE_MUST_CHECK bool ge_graph_sort(GeGraph *graph, GError **error);
/* A line per node, for people. Free with g_free. */
char *ge_graph_to_text(const GeGraph *graph);

/* A graph's inputs are the Data nodes of its root block, in order, and have their names. */

/* The array is the caller's; the nodes are not. */
GPtrArray *ge_graph_inputs(const GeGraph *graph);
/* What a Data node declares. Its rank may be unknown, and a size of -1 may be anything. */
GeType ge_data_type(const GeNode *data);
/* Callers then pass this element type, and a Cast gives the graph its own. */
GE_MUST_CHECK bool ge_graph_set_input_dtype(GeGraph *graph, const char *name, GeDtype dtype,
                                            GError **error);
GE_MUST_CHECK bool ge_graph_set_input_shape(GeGraph *graph, const char *name, const GeSize *dims,
                                            int rank, GError **error);

/* A graph's outputs are the inputs of its NetOutput. Without one they are the outputs of its
 * sinks: the nodes, other than Data, that nothing reads. */

/* The caller frees the list with g_strfreev. */
char **ge_graph_output_names(const GeGraph *graph);
/* The NetOutput, made from the sinks if there is none, with its "names" filled in. */
GeNode *ge_graph_ensure_outputs(GeGraph *graph);
/* `name` is as for ge_graph_find_value, and becomes the name of the new last output. */
GE_MUST_CHECK bool ge_graph_add_output(GeGraph *graph, const char *name, GError **error);
GE_MUST_CHECK bool ge_graph_remove_output(GeGraph *graph, const char *name, GError **error);
GE_MUST_CHECK bool ge_graph_set_output_dtype(GeGraph *graph, const char *name, GeDtype dtype,
                                             GError **error);

/* One input of a run. With a NULL name, the k-th feed is the graph's k-th input. */
typedef struct GeFeed {
  const char *name;
  const GeTensor *tensor;
} GeFeed;

/* A copy of the graph with only what one kind of run needs; any other node goes, stateful or not.
 *
 * Its outputs are the values that `fetches` names, and it also runs the nodes that `targets` names.
 * Either list ends in NULL or is NULL. Its inputs are the fed values, in order and under the feeds'
 * names, and then the graph's other inputs that are still needed. A fed input keeps its declared
 * type and needs no tensor; any other value takes the type of its tensor. Values are named as for
 * ge_graph_find_value. One error lists all the Unsupported nodes that remain. */
GeGraph *ge_graph_select(const GeGraph *graph, const GeFeed *feeds, int feed_count,
                         const char *const *fetches, const char *const *targets, GError **error);

/* Blocks: lists of nodes. A nested block belongs to a node and may read the values around it.
 * Its Data nodes are its parameters, and its NetOutput reads its results. */

/* Adds a node at the end. Its name is unique in the whole graph; NULL makes one up. It starts with
 * the op's ports and blocks. `op` may be NULL until ge_node_set_op. */
GeNode *ge_block_add_node(GeBlock *block, const char *name, const GeOp *op);
/* The same, but a name that is taken gets a number after it. */
GeNode *ge_block_add_node_like(GeBlock *block, const char *name, const GeOp *op);
/* Moves every node of `from`, and what they require of their sizes, as ge_node_move does. */
void ge_block_move_all(GeBlock *from, GeBlock *to, GeNode *before);
/* Removes every node, and forgets what they required. */
void ge_block_clear(GeBlock *block);
/* Whether its nodes require something of their sizes that only a run can check. */
bool ge_block_has_requirements(const GeBlock *block);
/* Its Data nodes, in order. The array is the caller's; the nodes are not. */
GPtrArray *ge_block_parameters(const GeBlock *block);
GeNode *ge_block_first(const GeBlock *block);
GeNode *ge_block_last(const GeBlock *block);
/* NULL for the root. */
GeNode *ge_block_owner(const GeBlock *block);
GeGraph *ge_block_graph(const GeBlock *block);
GeNode *ge_block_net_output(const GeBlock *block);

/* The body may remove the current node; it does not visit nodes that it adds right after it. */
#define GE_FOR_EACH_NODE(node, block)                              \
  for (GeNode *node = ge_block_first(block), *node##_next_ = NULL; \
       (node) && (node##_next_ = ge_node_next(node), true); (node) = node##_next_)

/* Every node of a graph, each before those of its blocks. It does not enter the body of a fused
 * kernel (GE_OP_FUSED) unless `into_fused`. The array is the caller's; the nodes are not. */
GPtrArray *ge_graph_nodes(const GeGraph *graph, bool into_fused);

/* Nodes */

const char *ge_node_name(const GeNode *node);
const GeOp *ge_node_op(const GeNode *node);
int ge_node_id(const GeNode *node);
GeGraph *ge_node_graph(const GeNode *node);
GeSizes *ge_node_sizes(const GeNode *node);
/* The block that holds it; NULL once it is removed. */
GeBlock *ge_node_parent(const GeNode *node);
GeNode *ge_node_next(const GeNode *node);
GeNode *ge_node_previous(const GeNode *node);
/* One of the blocks that its op names, or NULL. */
GeBlock *ge_node_block(const GeNode *node, const char *name);
/* NULL until it is placed, and for the nodes that the executor handles itself. */
const GeEngine *ge_node_engine(const GeNode *node);
/* Puts the node's place, name and op in front of the message. Returns false. */
bool ge_node_blame(const GeNode *node, GError **error);

void ge_node_set_op(GeNode *node, const GeOp *op);
void ge_node_set_engine(GeNode *node, const GeEngine *engine);
void ge_node_rename(GeNode *node, const char *name);
/* To just before `before`, or to the end of `block` if that is NULL. */
void ge_node_move(GeNode *node, GeBlock *block, GeNode *before);
/* Adds a copy of it, with its blocks, at the end of `block`. `copies` maps nodes and values to
 * their copies, and gains the new ones. An input that it does not map is read as it is; such a
 * control input is left out. Values' names are not copied. */
GeNode *ge_node_clone(const GeNode *node, GeBlock *block, GHashTable *copies);
/* Whether it, or a node in its blocks, is stateful. */
bool ge_node_has_effects(const GeNode *node);
/* The node of `block` that is `node` or holds it; NULL if `node` lies outside the block. */
GeNode *ge_node_within(const GeNode *node, const GeBlock *block);
/* Appends, perhaps more than once, the nodes of its own block that must run before it: its
 * producers, its control inputs, and the producers of what its blocks read from there. */
void ge_node_append_predecessors(const GeNode *node, GPtrArray *predecessors);
/* Disconnects it from everything, and removes its blocks. */
void ge_node_remove(GeNode *node);
/* Removes it if nothing needs it, and likewise its producers. */
void ge_node_prune(GeNode *node);

/* Edges */

/* At least the number of ports that the op names. */
int ge_node_input_count(const GeNode *node);
/* NULL if the port is not connected. */
GeValue *ge_node_input(const GeNode *node, int port);
/* The first port that is not connected, which may be the count itself. */
int ge_node_first_free_input(GeNode *node);
int ge_node_output_count(const GeNode *node);
GeValue *ge_node_output(const GeNode *node, int port);
/* Raises the count, for an op with GE_OP_MANY_OUTPUTS or a node with no op yet. */
void ge_node_grow_outputs(GeNode *node, int count);
/* Replaces what the port read before. NULL disconnects it. */
void ge_node_set_input(GeNode *node, int port, GeValue *value);
/* Later ports move down. For an op with GE_OP_MANY_INPUTS. */
void ge_node_remove_input(GeNode *node, int port);

/* A control edge only orders two nodes of one block. Adding one twice adds it once. */
void ge_node_add_control_input(GeNode *node, GeNode *earlier);
void ge_node_remove_control_input(GeNode *node, GeNode *earlier);
int ge_node_control_input_count(const GeNode *node);
GeNode *ge_node_control_input(const GeNode *node, int index);
int ge_node_control_output_count(const GeNode *node);
GeNode *ge_node_control_output(const GeNode *node, int index);
bool ge_node_has_control_edges(const GeNode *node);

/* Attributes are checked against the op's schema, which also settles their kind: an int serves as
 * a bool, float or dtype, and a list of ints as sizes or floats. */

void ge_node_set_attr(GeNode *node, GeAttr attr);
/* Those that `from` sets and the op of `node` also has. */
void ge_node_copy_attrs(GeNode *node, const GeNode *from);
/* Whether it was set. */
bool ge_node_has_attr(const GeNode *node, const char *name);
/* Whether one of them holds a size that depends on a late symbol. */
bool ge_node_has_late_attrs(const GeNode *node);
/* As set, else the schema's default; of kind GE_ATTR_NONE if the op has no such attribute. */
const GeAttr *ge_node_attr(const GeNode *node, const char *name);

/* Runtime info: any key with a value of any kind. It says nothing of what the node computes. */

/* The names of the user's nodes that a rewritten node stands for, as GE_ATTR_STRINGS. */
#define GE_INFO_FUSED_NAMES "fused_names"
/* Sets that from these nodes' own, keeping the first 64. Errors about the node then name them. */
void ge_node_set_fused_names(GeNode *node, const GeNode *const *parts, int count);

/* The label of the stream that a node runs on, as GE_ATTR_STRING. */
#define GE_INFO_STREAM "stream"
/* GE_ATTR_BOOL. The producer of this node's input 0 may run a step ahead of it. */
#define GE_INFO_INPUT_LOOP "input_loop"

/* "" for the main stream. */
const char *ge_node_stream(const GeNode *node);
void ge_node_set_stream(GeNode *node, const char *label);

void ge_node_set_info(GeNode *node, GeAttr info);
const GeAttr *ge_node_info(const GeNode *node, const char *key);
/* In the order of their keys. */
int ge_node_info_count(const GeNode *node);
const GeAttr *ge_node_info_at(const GeNode *node, int index);

/* Values */

/* One input port that reads a value. */
typedef struct GeUse {
  GeNode *node;
  int port;
  GeValue *value;
  struct GeUse *next, *previous;
} GeUse;

/* Where the elements of a value lie. The layout pass decides it. All sizes count elements. */
typedef struct GeStorage {
  GeValue *base;         /* the value that owns the buffer, perhaps this one; NULL before layout */
  const GeEngine *space; /* the engine whose own memory holds it; NULL for the host's */
  GeSize extent;         /* of the buffer */
  GeSize offset;
  GeSize strides[GE_MAX_RANK];
} GeStorage;

GeNode *ge_value_node(const GeValue *value);
int ge_value_port(const GeValue *value);
int ge_value_id(const GeValue *value);
/* The head of the list of its readers, in no order. */
const GeUse *ge_value_uses(const GeValue *value);
/* The node that reads it, if exactly one port does. */
GeNode *ge_value_only_reader(const GeValue *value);
/* Every reader and name of `value` goes to `replacement`, except that the replacement's own node
 * keeps reading `value`. */
void ge_value_replace(GeValue *value, GeValue *replacement);

/* A name belongs to one value in the graph. */
void ge_value_add_name(GeValue *value, const char *name);
int ge_value_name_count(const GeValue *value);
const char *ge_value_name_at(const GeValue *value, int index);
/* Its first name, else "node" or "node:port". */
const char *ge_value_name(const GeValue *value);

/* The rank is unknown until shapes are inferred. A type that is set before then is a declaration,
 * where -1 is any size: if the inferred one differs, that wins, with a warning. */
const GeType *ge_value_type(const GeValue *value);
void ge_value_set_type(GeValue *value, const GeType *type);
const GeStorage *ge_value_storage(const GeValue *value);
void ge_value_set_storage(GeValue *value, const GeStorage *storage);

/* Whether its shape or storage depends on a late symbol. */
bool ge_value_is_late(const GeValue *value);
/* Whether it is the same on every run. Known once shapes are inferred. */
bool ge_value_is_constant(const GeValue *value);
/* The tensor of a Const, else NULL. The graph keeps the reference. */
GeTensor *ge_value_tensor(const GeValue *value);
/* Whether it is a Const of one element, and if so which. */
bool ge_value_scalar(const GeValue *value, double *number);

/* A small integer or bool value may have known contents, a size per element, row-major. That is how
 * shape arithmetic folds away. NULL if they are not known. */
enum { GE_MAX_CONTENTS = 64 };
const GeSize *ge_value_contents(const GeValue *value);
/* Copies them. Call it after ge_value_set_type, which forgets them. It does nothing for a value
 * that is too large or of a type that cannot hold them. */
void ge_value_set_contents(GeValue *value, const GeSize *contents);

GE_END_DECLS
