/* An op is one record. This header has the record and what its functions need. */
#pragma once

#include <ge/functions.h>
#include <ge/graph.h>

GE_BEGIN_DECLS

typedef enum GeOpTraits {
  GE_OP_MANY_INPUTS = 1 << 0,  /* any number of inputs may follow the named ones */
  GE_OP_MANY_OUTPUTS = 1 << 1, /* likewise for outputs */
  GE_OP_COMMUTATIVE = 1 << 2,  /* inputs 0 and 1 may be swapped */
  GE_OP_STATEFUL = 1 << 3,     /* never folded, merged, rewritten or removed */
  GE_OP_STRUCTURAL = 1 << 4,   /* the executor handles it; no engine is asked */
  GE_OP_FUSED = 1 << 5,        /* its block is the body of one kernel, which passes leave alone */
  GE_OP_BACK_EDGE = 1 << 6,    /* its readers may come before it, closing a cycle */
  GE_OP_CHECKS_DATA = 1 << 7,  /* its kernel may refuse its data, so it never runs on speculation */
} GeOpTraits;

typedef struct GeAttrSpec {
  GeAttr fallback; /* its name, its kind, and its value when not set */
  bool required;
  /* An input port, other than 0, that may give the value instead. Inference moves it into the
   * attribute, so that shape functions, rules and kernels read only that. A SIZES attribute may
   * depend on data; the port then stays connected. Any other must be constant. */
  int from_input;
  const char *const *choices; /* the values that a string may have; NULL for any */
} GeAttrSpec;

/* Lists end in NULL or GE_ATTR_NONE, and a missing list is empty. The record must outlive every
 * graph that uses it. */
struct GeOp {
  const char *name;
  const char *summary;
  const char *const *inputs;
  int optional_inputs; /* how many of the last named inputs may be left unconnected */
  int variable_inputs; /* how many of the first are variables; then it is stateful */
  const char *const *outputs;
  const char *const *blocks;
  const GeAttrSpec *attrs;
  unsigned traits;
  GeFunction function; /* of an element-wise op */

  /* Checks the inputs, whose ranks are known, and sets the type of each output. The caller adds the
   * node's name to an error. If this is NULL, the types are those of the decomposition. */
  bool (*infer)(GeNode *node, GError **error);

  /* For an op whose output is input 0 seen another way, and which so needs no kernel. Changes the
   * offset and strides from the input's to the output's. False if no strides can express it; it
   * must succeed on a dense row-major input. */
  bool (*view)(const GeNode *node, GeStorage *storage);

  /* For an op that is not a primitive. Emits simpler ops and fills one result per output. Standing
   * in for `infer`, it reports wrong inputs through ge_builder_error. */
  void (*decompose)(const GeNode *node, GeBuilder *builder, GeValue **results);

  /* For a user's primitive: the reference engine runs this, on dense row-major operands. */
  const GeKernel *kernel;

  /* Emits the gradient of each input, or leaves NULL for one that has none, from those of the
   * outputs. */
  void (*gradient)(const GeNode *node, GeBuilder *builder, GeValue *const *of_outputs,
                   GeValue **of_inputs);
};

/* For the lists of a record, in C. */
#define GE_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define GE_SCHEMA(...) ((const GeAttrSpec[]){__VA_ARGS__, {.required = false}})

/* Infers one node whose inputs are inferred. The error names the node. A composite that has no
 * shape function and whose sizes depend on data is replaced by its decomposition. */
GE_MUST_CHECK bool ge_node_infer(GeNode *node, GError **error);

typedef enum GeRelation { GE_EQUAL, GE_AT_MOST, GE_BROADCASTS_TO } GeRelation;

/* Demands a relation between two sizes. It is checked now if it can be, and otherwise whenever the
 * sizes are bound. `what` is a static string that names the pair, as in "the inner sizes". */
GE_MUST_CHECK bool ge_node_require(GeNode *node, GeSize a, GeRelation relation, GeSize b,
                                   const char *what, GError **error);

/* Widens the shape of `type` to take in `other`, by NumPy's broadcasting. */
GE_MUST_CHECK bool ge_node_broadcast(GeNode *node, GeType *type, const GeType *other,
                                     GError **error);

/* Turns an axis in [-rank, rank) into one in [0, rank). */
GE_MUST_CHECK bool ge_axis_resolve(int64_t axis, int rank, int *resolved, GError **error);

/* The type of a connected input. */
const GeType *ge_node_input_type(const GeNode *node, int port);

/* Dense storage that `value` owns. `order` lists the axes from outermost to innermost; NULL means
 * row-major. */
GeStorage ge_storage_dense(GeValue *value, const int *order);

GE_END_DECLS
