/* The built-in passes, and the steps that some of them share. */
#pragma once

#include <ge/dsl.h>

/* In the order that they run; ends in NULL. */
extern const GePass *const ge_pipeline[];

#define PASS_FUNCTION(name) \
  GePassResult name(GeGraph *graph, GePassContext *context, GError **error)
PASS_FUNCTION(lower_scans);
PASS_FUNCTION(infer_shapes);
PASS_FUNCTION(fold_constants);
PASS_FUNCTION(merge_common_nodes);
PASS_FUNCTION(remove_dead_nodes);
PASS_FUNCTION(place_nodes);
PASS_FUNCTION(run_engine_fusions);
PASS_FUNCTION(lay_out_values);

extern const GeRuleFunc simplifying_rules[];
extern const GeRuleFunc composite_rules[];

/* Replaces an inferred node by constants if that is cheap. True if it did. */
bool fold_node(GeNode *node, GePassContext *context);
/* Gives a node an engine, or replaces it by placed parts. */
bool place_node(GeNode *node, GePassContext *context, GError **error);
