/* The whole order of the passes. docs/architecture.md has what holds after each. */
#include "passes.h"

static GePassResult partition(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                              G_GNUC_UNUSED GError **error) {
  ge_graph_partition(graph);
  return GE_PASS_CHANGED;
}

static GePassResult plan_memory(GeGraph *graph, G_GNUC_UNUSED GePassContext *context,
                                G_GNUC_UNUSED GError **error) {
  ge_graph_plan_memory(graph);
  return GE_PASS_UNCHANGED;
}

#define REQUIRED_PASS(name, how, summary) \
  &(const GePass) {                       \
    name, summary, .required = true, how  \
  }
#define OPTIONAL_PASS(name, how, summary) \
  &(const GePass) {                       \
    name, summary, .required = false, how \
  }

/* clang-format off */
const GePass *const ge_pipeline[] = {
  REQUIRED_PASS("raise-v1",       .run = raise_v1_control_flow, "Turn V1 control flow into If and While"),
  REQUIRED_PASS("lower-scan",     .run = lower_scans,           "Rewrite each Scan as a While"),
  REQUIRED_PASS("prune",          .run = remove_dead_nodes,     "Remove what no output or effect needs"),
  REQUIRED_PASS("global-step",    .run = count_global_steps,    "Count the steps of a graph that loops"),
  REQUIRED_PASS("declare-state",  .run = declare_state,         "Match variables and queues to the session's"),
  REQUIRED_PASS("order-state",    .run = order_state,           "Order the uses of state by edges"),
  REQUIRED_PASS("infer",          .run = infer_shapes,          "Infer types, and fold shape arithmetic"),
  OPTIONAL_PASS("cse",            .run = merge_common_nodes,    "Merge nodes that compute the same"),
  OPTIONAL_PASS("dead-code",      .run = remove_dead_nodes,     "Remove what folding and merging left"),
  OPTIONAL_PASS("simplify",       .rules = simplifying_rules,   "Remove and shorten what does nothing"),
  OPTIONAL_PASS("recognise",      .rules = composite_rules,     "Find composites written out in parts"),
  OPTIONAL_PASS("dead-branches",  .run = remove_dead_branches,  "Inline branches that are always taken"),
  OPTIONAL_PASS("prefetch",       .run = prefetch_inputs,       "Wait for batches on streams of their own"),
  REQUIRED_PASS("flow-control",   .run = add_flow_control,      "Loop over steps inside the graph"),
  REQUIRED_PASS("place",          .run = place_nodes,           "Give each node an engine, or decompose it"),
  OPTIONAL_PASS("fold",           .run = fold_constants,        "Compute small constants"),
  OPTIONAL_PASS("hoist",          .run = hoist_invariants,      "Move out of loops what does not change"),
  REQUIRED_PASS("limit",          .run = limit_subgraphs,       "Keep to engines' limits on subgraphs"),
  OPTIONAL_PASS("fuse",           .run = run_engine_fusions,    "Run each engine's fusions"),
  REQUIRED_PASS("layout",         .run = lay_out_values,        "Choose strides; insert copies and packing"),
  REQUIRED_PASS("partition",      .run = partition,             "Order the nodes into few subgraphs"),
  REQUIRED_PASS("assign-streams", .run = assign_streams,        "Give nodes streams, by label and engine"),
  REQUIRED_PASS("moves",          .run = make_moves_explicit,   "Turn blocks' results into moves"),
  REQUIRED_PASS("keep-reads",     .run = keep_reads,            "Copy a read that outlives a write"),
  OPTIONAL_PASS("in-place",       .run = write_in_place,        "Compute straight into variables and loops"),
  REQUIRED_PASS("insert-events",  .run = insert_events,         "Order each edge between streams"),
  OPTIONAL_PASS("prune-events",   .run = prune_events,          "Remove events that others imply"),
  REQUIRED_PASS("verify-streams", .run = verify_streams,        "Check that those edges are ordered"),
  REQUIRED_PASS("plan-memory",    .run = plan_memory,           "Share buffers that are never live together"),
  REQUIRED_PASS("lower-blocks",   .run = lower_blocks,          "Turn blocks into switches and activations"),
  NULL,
};
/* clang-format on */
