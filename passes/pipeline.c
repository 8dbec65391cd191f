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
  REQUIRED_PASS("lower-scan",  .run = lower_scans,         "Rewrite each Scan as a While"),
  REQUIRED_PASS("prune",       .run = remove_dead_nodes,   "Remove what no output needs"),
  REQUIRED_PASS("infer",       .run = infer_shapes,        "Infer types, and fold shape arithmetic"),
  OPTIONAL_PASS("cse",         .run = merge_common_nodes,  "Merge nodes that compute the same"),
  OPTIONAL_PASS("dead-code",   .run = remove_dead_nodes,   "Remove what folding and merging left unread"),
  OPTIONAL_PASS("simplify",    .rules = simplifying_rules, "Remove and shorten what does nothing"),
  OPTIONAL_PASS("recognise",   .rules = composite_rules,   "Find composites that were written out in parts"),
  REQUIRED_PASS("place",       .run = place_nodes,         "Give each node an engine, or decompose it"),
  OPTIONAL_PASS("fold",        .run = fold_constants,      "Compute small constants"),
  OPTIONAL_PASS("fuse",        .run = run_engine_fusions,  "Run each engine's fusions"),
  REQUIRED_PASS("layout",      .run = lay_out_values,      "Choose strides, and insert copies and packing"),
  REQUIRED_PASS("partition",   .run = partition,           "Order the nodes into few subgraphs"),
  REQUIRED_PASS("plan-memory", .run = plan_memory,         "Share buffers that are never live together"),
  NULL,
};
/* clang-format on */
