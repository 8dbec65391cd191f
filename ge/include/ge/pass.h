/* Passes, and what they may ask of the compilation that they are part of. */
#pragma once

#include <ge/engine.h>
#include <ge/rule.h>

GE_BEGIN_DECLS

typedef struct GePassContext GePassContext;

typedef enum GePassResult { GE_PASS_FAILED, GE_PASS_UNCHANGED, GE_PASS_CHANGED } GePassResult;

/* A pass has `run`, `rules` or `visit`. It gets a sorted graph, and need not leave it sorted. After
 * "infer" every node is inferred, and a pass must infer the nodes that it adds. */
struct GePass {
  const char *name;
  const char *summary;
  bool required; /* the option "disable_passes" cannot name it */
  GePassResult (*run)(GeGraph *graph, GePassContext *context, GError **error);
  const GeRuleFunc *rules; /* ends in NULL */
  void *data;
  /* Called for each node in order, and again for those that are new or re-queued. */
  GePassResult (*visit)(GeNode *node, GePassContext *context, GError **error);
};

/* The `data` of the running pass. */
void *ge_pass_data(const GePassContext *context);
const GeOptions *ge_pass_options(const GePassContext *context);

/* From `visit`: has a node visited once more, before any other. */
void ge_pass_requeue(GePassContext *context, GeNode *node);

/* Tells the observers something about a node. It costs nothing if none listens. */
void ge_pass_note(const GePassContext *context, const GeNode *node, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool ge_pass_is_observed(const GePassContext *context);
/* Adds to the session's warnings, naming the node. */
void ge_pass_warn(const GePassContext *context, const GeNode *node, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* NULL if the engine of this name would claim an inferred node; otherwise why not. */
const char *ge_pass_refusal(const GePassContext *context, const char *engine, const GeNode *node);

/* The engines that this graph may use, in order of preference; NULL past the last. */
const GeEngine *ge_pass_engine_at(const GePassContext *context, int index);
const GeEngine *ge_pass_evaluator(const GePassContext *context);
/* What `open` made, for one of those engines. */
void *ge_pass_engine_state(const GePassContext *context, const GeEngine *engine);
/* The engine whose fusion is running, else NULL. Its rules match only its own nodes. */
const GeEngine *ge_pass_fusing_engine(const GePassContext *context);

/* Whether the session has this variable, and if so its type. */
bool ge_pass_variable_type(const GePassContext *context, const char *name, GeType *type);
/* Adds a variable with no contents to the session, or checks the type of the one that it has. */
GE_MUST_CHECK bool ge_pass_declare_variable(GePassContext *context, const char *name,
                                            const GeType *type, GError **error);
/* The types of a batch of the session's queue, which owns them; NULL if there is no such queue. */
const GeType *ge_pass_queue_types(const GePassContext *context, const char *name, int *count);

/* Runs another pass, unless it is disabled. `fusing_engine` may be NULL. */
GePassResult ge_pass_run(const GePass *pass, const GeEngine *fusing_engine, GeGraph *graph,
                         GePassContext *context, GError **error);

/* Computes a primitive or a view whose inputs are all Const, on the evaluator. Gives the caller a
 * tensor for each output. */
GE_MUST_CHECK bool ge_pass_evaluate(GePassContext *context, const GeNode *node, GeTensor **outputs,
                                    GError **error);

/* The analyses behind the last stages. */

/* Reorders a placed graph so that each engine's nodes form few, long runs: its subgraphs. */
void ge_graph_partition(GeGraph *graph);
/* Which subgraph a node is in, counting from 0; -1 if no engine runs it, or it is constant. */
int ge_node_subgraph(const GeNode *node);

/* Lets output 0 take the memory of an input, if that has no later reader. */
void ge_node_allow_overwrite(GeNode *node, int port);
/* Whether output 0 could lie in the buffer of `base`: each port that reads it allows that, and sees
 * exactly the elements that are written. */
bool ge_node_may_overwrite(const GeNode *node, const GeValue *base);
/* Gives each buffer of a laid-out graph a slot. Buffers that are never live together share one.
 * The order of the nodes must not change afterwards. */
void ge_graph_plan_memory(GeGraph *graph);
/* The slot of a value's buffer; -1 for inputs, outputs, variables and constants, which lie
 * elsewhere. */
int ge_value_slot(const GeValue *value);

GE_END_DECLS
