/* Emits inferred nodes in place of another: the tool of decompositions and computed rewrites.
 *
 * The first error sticks to the builder, and its owner reports it. No call returns NULL, so a
 * decomposition reads straight through; after an error, the values are scalars of no meaning. */
#pragma once

#include <ge/op.h>

GE_BEGIN_DECLS

/* New nodes go just before `anchor`, and are named after it. */
GeBuilder *ge_builder_new(GeNode *anchor);
/* Removes the nodes that it emitted, unless ge_builder_commit or ge_builder_keep took them. */
void ge_builder_free(GeBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeBuilder, ge_builder_free)

/* NULL in `inputs` leaves a port unconnected. Attributes come from `like` (NULL for none), then
 * from `attrs`, which ends in GE_ATTR_NONE (NULL for none). Returns the first output. */
GeValue *ge_emit(GeBuilder *builder, const GeOp *op, const GeNode *like, GeValue *const *inputs,
                 int input_count, const GeAttr *attrs);
/* A Const of rank 0. */
GeValue *ge_emit_scalar(GeBuilder *builder, GeDtype dtype, double number);
/* A Reshape to exactly these sizes, or `value` itself if it has them. */
GeValue *ge_emit_reshape(GeBuilder *builder, GeValue *value, const GeSize *dims, int rank);

/* Emits a node's gradient, and checks that each has its input's type. `of_inputs` has an entry for
 * each input. An op with no gradient is the builder's error. */
void ge_emit_gradient(GeBuilder *builder, const GeNode *node, GeValue *const *of_outputs,
                      GeValue **of_inputs);

/* In C:  GE_APPLY(b, Add, x, y)   GE_EMIT(b, Softmax, GE_INPUTS(x), ge_attr_int("axis", 1)) */
#define GE_INPUTS(...) (GeValue *[]){__VA_ARGS__}, (int)G_N_ELEMENTS(((GeValue *[]){__VA_ARGS__}))
#define GE_ATTRS(...) ((const GeAttr[]){__VA_ARGS__, {.kind = GE_ATTR_NONE}})
#define GE_APPLY(builder, op, ...) ge_emit(builder, &ge_op_##op, NULL, GE_INPUTS(__VA_ARGS__), NULL)
#define GE_EMIT(builder, op, inputs, ...) \
  ge_emit(builder, &ge_op_##op, NULL, inputs, GE_ATTRS(__VA_ARGS__))

/* The builder's error, to pass to ge_fail, ge_axis_resolve and the like; NULL once it is set. */
GError **ge_builder_error(GeBuilder *builder);
bool ge_builder_failed(const GeBuilder *builder);
/* The nodes emitted so far, in order. The builder owns the array. */
const GPtrArray *ge_builder_nodes(const GeBuilder *builder);

/* Reports the builder's error, a NULL among `results`, which has one per output of the anchor, or
 * a replacement that depends on the anchor. */
GE_MUST_CHECK bool ge_builder_check(GeBuilder *builder, GeValue *const *results, GError **error);

/* What the emitted nodes require of their sizes becomes the anchor's, and stays if they go. */
void ge_builder_keep_requirements(GeBuilder *builder);

/* Leaves the emitted nodes in the graph, and the anchor too. Fails on the builder's error. */
GE_MUST_CHECK bool ge_builder_keep(GeBuilder *builder, GError **error);

/* Puts `results`, one per output, in the place of the anchor, which is removed. The node of the
 * first result, if it is new, takes the anchor's name; new nodes take its runtime info and control
 * edges. Fails, changing nothing, on the builder's error or if a result has another type. */
GE_MUST_CHECK bool ge_builder_commit(GeBuilder *builder, GeValue *const *results, GError **error);

/* Replaces an inferred node by its op's decomposition. Returns the new nodes in order, some of
 * which may have been pruned, or NULL on an error. The array is the caller's. */
GE_MUST_CHECK GPtrArray *ge_node_decompose(GeNode *node, GError **error);

GE_END_DECLS
