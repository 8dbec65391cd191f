/* What the parts of the TensorFlow importer share. Errors stick to the file. */
#pragma once

#include <ge/ge.h>

#include "formats/protobuf.h"

/* Whether it is a SavedModel's folder or its saved_model.pb (tf_graph.c). */
bool ge_tf_is_saved_model(const char *path);

/* Types and tensors (tf_tensor.c). Each returns what we lack to hold its result, as in "string
 * tensors", or NULL. */

const char *ge_tf_dtype(int64_t code, GeDtype *dtype);
bool ge_tf_is_resource(int64_t code);
/* From a TensorShapeProto. It leaves the element type alone. */
const char *ge_tf_read_shape(GeProto message, GeType *type);
/* From a TensorProto. A large tensor of equal elements is given as a scalar; `type` is always the
 * declared one. The tensor is the caller's, and NULL after an error. */
const char *ge_tf_read_tensor(GeProto message, GeType *type, GeTensor **tensor);
/* The first element of a TensorProto of strings, or "". */
const char *ge_tf_first_string(GeProto message);

/* Nodes and functions as the file has them (tf_source.c) */

typedef struct GeTfNode {
  const char *name, *op;
  GPtrArray *inputs;   /* names of tensors */
  GPtrArray *controls; /* names of nodes */
  GeProto message;
} GeTfNode;

/* A FunctionDef, or the GraphDef's own nodes. */
typedef struct GeTfFunction {
  GPtrArray *nodes;
  GHashTable *nodes_by_name;
  GPtrArray *parameters;   /* their names */
  GPtrArray *result_names; /* as the signature has them */
  GPtrArray *results;      /* the tensor that gives each */
  GArray *result_types;    /* of int64_t codes */
  GPtrArray *effects;      /* the nodes that must run, even if no result needs them */
} GeTfFunction;

typedef struct GeTfSource {
  GeTfFunction *main;
  GHashTable *library; /* name -> GeTfFunction */
  int64_t version;     /* of the program that wrote it */
  bool has_v1_control_flow;
} GeTfSource;

GeTfSource ge_tf_source_read(GeProtoFile *file);
void ge_tf_source_clear(GeTfSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeTfSource, ge_tf_source_clear)

/* A tensor's name is "node", "node:index" or, in a function, "node:output:index". */
typedef struct GeTfTensorName {
  char *node, *output; /* one allocation; the output may be "" */
  int index;
} GeTfTensorName;

GeTfTensorName ge_tf_tensor_name(const char *text);
void ge_tf_tensor_name_clear(GeTfTensorName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeTfTensorName, ge_tf_tensor_name_clear)

/* The fields of an AttrValue. Those of its list have the same numbers. */
typedef enum GeTfField {
  GE_TF_LIST = 1,
  GE_TF_STRING,
  GE_TF_INT,
  GE_TF_FLOAT,
  GE_TF_BOOL,
  GE_TF_TYPE,
  GE_TF_SHAPE,
  GE_TF_TENSOR,
  GE_TF_FUNCTION = 10,
} GeTfField;

/* Leaves `value` at that field of the attribute, if the node has both. */
bool ge_tf_find_attr(const GeTfNode *node, const char *name, GeTfField field, GeProto *value);
/* An int, bool or type. */
int64_t ge_tf_number(const GeTfNode *node, const char *name, GeTfField field, int64_t fallback);
/* A list of them, as int64_t; empty if there is none. The array is the caller's. */
GArray *ge_tf_numbers(const GeTfNode *node, const char *name, GeTfField field);
const char *ge_tf_string(const GeTfNode *node, const char *name);
/* The name of the function that an attribute refers to, or "". */
const char *ge_tf_function_name(const GeTfNode *node, const char *name);

/* Importing (tf_scope.c) */

typedef struct GeTfModel {
  const GeEnv *env;
  const GeTfSource *source;
  GError **error; /* the file's */
  int inlined_nodes;
} GeTfModel;

/* One use of a function. Nodes come in any order, so a read is only noted until all are there. */
typedef struct GeTfScope {
  GeTfModel *model;
  const GeTfFunction *function;
  const struct GeTfScope *caller;
  GeBlock *block;
  GHashTable *imports;   /* by the node's name */
  GHashTable *arguments; /* a parameter's name -> GeValue */
  GArray *reads;
} GeTfScope;

/* One node on its way in. */
typedef struct GeTfImport {
  GeTfScope *scope;
  const GeTfNode *source;
  GeNode *node;       /* has its name and its control edges; the op is for the converter to set */
  GPtrArray *outputs; /* the values that stand for its outputs; NULL if they are the node's own */
} GeTfImport;

/* Where a function's nodes go. They are named after the caller; the graph's own have none. */
typedef struct GeTfCall {
  const GeTfImport *caller;
  GeBlock *block;
  const GPtrArray *arguments;
  GeNode *start;         /* if not NULL, all of the nodes wait for it */
  GeNode *end;           /* it waits for those with effects */
  GeNode *after_effects; /* if not NULL, those with effects wait for it */
} GeTfCall;

/* Appends the function's results to `results`, unless the file has an error. */
void ge_tf_inline(GeTfModel *model, const GeTfFunction *function, const GeTfCall *call,
                  GPtrArray *results);

/* A further node that the import needs, named after it. */
GeNode *ge_tf_add_step(const GeTfImport *import, GeBlock *block, const GeOp *op);
/* Connects a port to one of the source's inputs. */
void ge_tf_read(const GeTfImport *import, GeNode *node, int port, guint input);
void ge_tf_read_all(const GeTfImport *import);
/* Gives a node the source's control inputs. */
void ge_tf_wait(const GeTfImport *import, GeNode *node);
/* Makes the node an Unsupported. `detail` says which form of the op we lack; NULL means all. */
void ge_tf_refuse(const GeTfImport *import, const char *detail);
/* Notes an error in the file that names the node. */
void ge_tf_complain(const GeTfImport *import, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the node's op, and adds whatever else computes it (tf_ops.c). */
void ge_tf_convert(GeTfImport *import);

/* The converters of ops that run functions or branch (tf_control.c). */
void ge_tf_convert_call(GeTfImport *import);
void ge_tf_convert_identity_n(GeTfImport *import);
void ge_tf_convert_if(GeTfImport *import);
void ge_tf_convert_while(GeTfImport *import);
void ge_tf_convert_assert(GeTfImport *import);
