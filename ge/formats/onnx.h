/* What the parts of the ONNX importer share. Errors stick to the file. */
#pragma once

#include <ge/ge.h>

#include "formats/onnx_tensor.h"
#include "graph/unsupported.h"

typedef struct GeOnnxModel {
  const GeEnv *env;
  GeOnnxFile *file;
  GError **error; /* the file's */
  int64_t ir_version;
  int64_t opset;         /* of the default domain; 0 if the model does not import it */
  GHashTable *functions; /* the set of local functions, as "domain.Name" */
  GeUnsupported *unsupported;
} GeOnnxModel;

static inline bool ge_onnx_is_default_domain(const char *domain) {
  return !*domain || g_str_equal(domain, "ai.onnx");
}

/* An attribute that holds a GraphProto. */
typedef struct GeOnnxSubgraph {
  const char *name;
  GeProto message;
  GeBlock *block; /* to fill from it, once its node is added */
} GeOnnxSubgraph;

/* The tensor names of one graph (onnx_scope.c). Nodes come in any order, so a read is only noted
 * until ge_onnx_scope_link. Names must last as long as the scope. */
typedef struct GeOnnxScope {
  GeOnnxModel *model;
  const struct GeOnnxScope *outer; /* has the names that this one does not define */
  int depth;
  GeBlock *block;
  GHashTable *tensors;
  GArray *reads;
  GArray *subgraphs; /* of GeOnnxSubgraph; they wait until every name here is defined */
} GeOnnxScope;

GeOnnxScope ge_onnx_scope_open(GeOnnxModel *model, const GeOnnxScope *outer, GeBlock *block);
void ge_onnx_scope_close(GeOnnxScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeOnnxScope, ge_onnx_scope_close)
/* Each of these does nothing for the empty name, which ONNX gives to a port that is left out. */
void ge_onnx_define(GeOnnxScope *scope, const char *name, GeValue *value);
/* A tensor that we do not compute. `what` is reported of `owner` only if something reads it. */
void ge_onnx_define_absent(GeOnnxScope *scope, const char *name, const char *what,
                           const char *owner);
void ge_onnx_read(GeOnnxScope *scope, GeNode *node, int port, const char *name);
/* Reports `what` of the node unless the tensor is a constant false. */
void ge_onnx_expect_false(GeOnnxScope *scope, GeNode *node, const char *name, const char *what);
void ge_onnx_scope_link(GeOnnxScope *scope);
/* NULL unless this very scope defines and computes it. */
GeValue *ge_onnx_own_value(const GeOnnxScope *scope, const char *name);

/* A NodeProto (onnx_node.c). One record serves for each node in turn. */
typedef struct GeOnnxNode {
  const char *name; /* never empty */
  const char *op_type;
  const char *domain;
  GPtrArray *inputs, *outputs;
  GArray *attrs;       /* of GeAttr; GE_ATTR_NONE for a kind that we lack */
  GArray *subgraphs;   /* of GeOnnxSubgraph; these are not among `attrs` */
  const char *lacking; /* why the tensor of an attribute cannot be held */
} GeOnnxNode;

GeOnnxNode ge_onnx_node_new(void);
void ge_onnx_node_free(GeOnnxNode *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeOnnxNode, ge_onnx_node_free)
void ge_onnx_read_node(GeOnnxFile *file, GeProto message, GeOnnxNode *node);

/* The op that a node may pass through to, or NULL (onnx_namesakes.c). */
const GeOp *ge_onnx_find_op(const GeEnv *env, const char *name);

/* Adds the nodes that compute it (onnx_ops.c). */
void ge_onnx_import_node(GeOnnxScope *scope, const GeOnnxNode *node);

/* Fills a block from a GraphProto (onnx_graph.c). `outer` is NULL for the root. */
void ge_onnx_import_graph(GeOnnxModel *model, const GeOnnxScope *outer, GeProto message,
                          GeBlock *block);
const char *ge_onnx_graph_name(GeProto message);
