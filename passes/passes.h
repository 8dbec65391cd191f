/* The built-in passes, and the steps that some of them share. */
#pragma once

#include <ge/dsl.h>

/* In the order that they run; ends in NULL. */
extern const GePass *const ge_pipeline[];

#define PASS_FUNCTION(name) \
  GePassResult name(GeGraph *graph, GePassContext *context, GError **error)
PASS_FUNCTION(raise_v1_control_flow);
PASS_FUNCTION(lower_scans);
PASS_FUNCTION(remove_dead_nodes);
PASS_FUNCTION(count_global_steps);
PASS_FUNCTION(declare_state);
PASS_FUNCTION(order_state);
PASS_FUNCTION(infer_shapes);
PASS_FUNCTION(merge_common_nodes);
PASS_FUNCTION(remove_dead_branches);
PASS_FUNCTION(prefetch_inputs);
PASS_FUNCTION(add_flow_control);
PASS_FUNCTION(place_nodes);
PASS_FUNCTION(fold_constants);
PASS_FUNCTION(hoist_invariants);
PASS_FUNCTION(limit_subgraphs);
PASS_FUNCTION(run_engine_fusions);
PASS_FUNCTION(lay_out_values);
PASS_FUNCTION(assign_streams);
PASS_FUNCTION(make_moves_explicit);
PASS_FUNCTION(keep_reads);
PASS_FUNCTION(write_in_place);
PASS_FUNCTION(insert_events);
PASS_FUNCTION(prune_events);
PASS_FUNCTION(verify_streams);
PASS_FUNCTION(lower_blocks);

extern const GeRuleFunc simplifying_rules[];
extern const GeRuleFunc composite_rules[];

/* Replaces an inferred node by constants if that is cheap. True if it did. */
bool fold_node(GeNode *node, GePassContext *context);
/* Takes a node from its engine, and offers it to those from the `first` in order of preference on.
 */
bool place_again(GeNode *node, GePassContext *context, int first, GError **error);
/* Gives a Copy of a laid-out value an engine that works in that value's memory. */
bool place_copy(GeNode *copy, GePassContext *context, GError **error);
/* The block that an If is known to take, or NULL. */
GeBlock *taken_branch(const GeNode *node);
/* Puts that block, which is inferred, in the If's place. */
void inline_branch(GeNode *node, GeBlock *taken);

/* Whether the graph's run is a loop of steps. */
static inline bool loops_over_steps(const GePassContext *context) {
  return g_ascii_strtoll(ge_options_get(ge_pass_options(context), "iterations_per_loop"), NULL,
                         10) > 0;
}

static inline const GeEngine *space_of(const GeEngine *engine) {
  return engine && engine->memory ? engine : NULL;
}

static inline GePassResult changed_if(bool changed) {
  return changed ? GE_PASS_CHANGED : GE_PASS_UNCHANGED;
}
