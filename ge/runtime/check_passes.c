/* Finds the guilty pass. A graph from the middle of the pipeline is evaluated by taking a copy of
 * it through the required passes that remain. So those are trusted, and every other is checked. */
#include "runtime/check_passes.h"

#include <ge/ops.h>
#include <math.h>

#include "compile/link.h"
#include "runtime/executor.h"
#include "runtime/queue.h"
#include "runtime/variables.h"

typedef enum Stage { UNTYPED, INFERRED, PLACED, LAID_OUT } Stage;

typedef struct Result {
  char *name;
  const char *kind; /* "value", "output" or "variable" */
  GeTensor *tensor;
} Result;

typedef struct Checker {
  const GePassContext *context;
  const GeTensor *const *inputs;
  int input_count;
  double tolerance;
  GHashTable *user_names; /* of the values in the graph as it was given */
  GHashTable *previous;   /* from a kind and name to its last tensor */
  int position;           /* in the environment, of the pass that is running */
  const GePass *placer;   /* the pass that gave nodes their engines */
  Stage stage;
  GError *error;
} Checker;

static void result_clear(gpointer data) {
  g_free(((Result *)data)->name);
  ge_tensor_unref(((Result *)data)->tensor);
}

static Stage stage_of(const GeGraph *graph) {
  Stage stage = INFERRED;
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    const GeValue *value = ge_node_output(node, 0);
    if (value && value->storage.base) return LAID_OUT;
    if (value && value->type.rank < 0) return UNTYPED;
    if (node->engine) stage = PLACED;
  }
  return stage;
}

/* A rewrite keeps a node's name for its first output only. */
static const char *lasting_name(const GeValue *value) {
  const GeOp *op = value->node->op;
  if (op == &ge_op_Variable || op == &ge_op_Data || ge_op_writes_variables(op) ||
      ge_value_is_constant(value)) {
    return NULL;
  }
  return value->names.count || value->node->outputs.count == 1 ? ge_value_name(value) : NULL;
}

/* Makes outputs of the user's values that are still there, and lists every result in order. */
static void list_results(const Checker *checker, GeGraph *graph, GArray *results) {
  GeNode *net = ge_graph_ensure_outputs(graph);
  g_auto(GStrv) outputs = ge_graph_output_names(graph);
  for (char **name = outputs; *name; name++) {
    g_array_append_val(results, ((Result){g_strdup(*name), "output"}));
  }
  if (checker->stage == UNTYPED || checker->stage == LAID_OUT) return;
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    for (int port = 0; port < node->outputs.count; port++) {
      const char *name = lasting_name(node->outputs.at[port]);
      if (!name || !g_hash_table_contains(checker->user_names, name)) continue;
      ge_node_set_input(net, net->inputs.count, node->outputs.at[port]);
      g_array_append_val(results, ((Result){g_strdup(name), "value"}));
    }
  }
  ge_graph_ensure_outputs(graph);
}

static bool finish_compiling(const Checker *checker, GeGraph *graph, GePassContext *context,
                             GError **error) {
  bool fine = ge_graph_sort(graph, error);
  if (fine && checker->stage == PLACED) {
    g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
    for (guint i = 0; i < nodes->len; i++) ge_node_set_engine(nodes->pdata[i], NULL);
    fine = ge_pass_run(checker->placer, NULL, graph, context, error) != GE_PASS_FAILED;
  }
  const GePass *pass;
  for (int i = checker->position + 1; fine && (pass = ge_env_pass_at(context->env, i)); i++) {
    fine = !pass->required || ge_pass_run(pass, NULL, graph, context, error) != GE_PASS_FAILED;
  }
  return fine;
}

static bool run_once(const Checker *checker, GeGraph *given, GePassContext *context,
                     GArray *results, GError **error) {
  g_autoptr(GeGraph) graph = given;
  list_results(checker, graph, results);
  if (!finish_compiling(checker, graph, context, error)) return false;
  g_autoptr(Plan) plan = plan_link(g_steal_pointer(&graph), context, error);
  if (plan &&
      (plan->outputs->len != results->len || (int)plan->inputs->len != checker->input_count)) {
    return ge_fail(error, GE_ERROR_GRAPH, "its inputs or outputs have changed");
  }
  g_autoptr(Executor) executor = plan ? executor_new(plan, context, error) : NULL;
  g_autofree GeTensor **tensors = g_new0(GeTensor *, results->len + 1);
  Control control = {.never_waits = true};
  if (!executor || !executor_run(executor, &(Run){checker->inputs, tensors, &control, 1}, error)) {
    return false;
  }
  for (guint i = 0; i < results->len; i++) g_array_index(results, Result, i).tensor = tensors[i];
  g_auto(GStrv) names = variable_names(context->store);
  for (char **name = names; *name; name++) {
    Result result = {g_strdup(*name), "variable", variable_get(context->store, *name, NULL)};
    g_array_append_val(results, result);
  }
  return true;
}

static bool evaluate(const Checker *checker, const GeGraph *graph, GArray *results,
                     GError **error) {
  Store store = {0};
  store_init(&store);
  g_autoptr(GPtrArray) evaluator = g_ptr_array_new();
  GePassContext context = *checker->context;
  g_ptr_array_add(evaluator, (gpointer)ge_pass_evaluator(&context));
  if (checker->stage != LAID_OUT) context.engines = evaluator;
  context.observers = (const GeObserver *[]){NULL};
  context.store = &store;
  queues_copy(checker->context->store, &store);
  bool ran = variables_copy(checker->context->store, &store, error) &&
             run_once(checker, ge_graph_copy(graph), &context, results, error);
  queues_free(&store);
  variables_free(&store);
  store_clear(&store);
  return ran;
}

/* How they differ, or NULL. */
static char *difference(const GeTensor *was, const GeTensor *is, double tolerance) {
  if (!was || !is) return NULL;
  if (!ge_type_equal(ge_tensor_type(was), ge_tensor_type(is))) {
    g_autofree char *before = ge_type_to_text(ge_tensor_type(was), NULL);
    g_autofree char *after = ge_type_to_text(ge_tensor_type(is), NULL);
    return g_strdup_printf("it was %s and is %s", before, after);
  }
  double largest = 0;
  for (int64_t i = 0;
       ge_dtype_class(ge_tensor_type(was)->dtype) == GE_REAL && i < ge_tensor_count(was); i++) {
    if (isfinite(ge_tensor_real(was, i))) largest = MAX(largest, fabs(ge_tensor_real(was, i)));
  }
  for (int64_t i = 0; i < ge_tensor_count(was); i++) {
    double before = ge_tensor_real(was, i), after = ge_tensor_real(is, i);
    if (before == after || fabs(after - before) <= tolerance * largest ||
        (isnan(before) && isnan(after))) {
      continue;
    }
    return g_strdup_printf("element %" G_GINT64_FORMAT " was %g and is %g", i, before, after);
  }
  return NULL;
}

/* A pass may change an inner value and make up for it later, so only what callers see can convict
 * it. The earliest inner value that differs then shows where. */
static bool compare(Checker *checker, const GArray *results, GError **error) {
  g_autofree char *inner = NULL;
  g_autofree char *visible = NULL;
  for (guint i = 0; i < results->len; i++) {
    const Result *result = &g_array_index(results, Result, i);
    char *key = g_strdup_printf("%s '%s'", result->kind, result->name);
    g_autofree char *how =
        difference(g_hash_table_lookup(checker->previous, key), result->tensor, checker->tolerance);
    char **first = g_str_equal(result->kind, "value") ? &inner : &visible;
    if (how && !*first) *first = g_strdup_printf("%s: %s", key, how);
    g_hash_table_insert(checker->previous, key,
                        result->tensor ? ge_tensor_ref(result->tensor) : NULL);
  }
  return !visible || ge_fail(error, GE_ERROR_MISMATCH, "%s", inner ? inner : visible);
}

static bool check(Checker *checker, const GeGraph *graph, GError **error) {
  g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(Result));
  g_array_set_clear_func(results, result_clear);
  return evaluate(checker, graph, results, error) && compare(checker, results, error);
}

static void before_pass(void *data, const GePass *pass, G_GNUC_UNUSED const GeGraph *graph) {
  Checker *checker = data;
  for (int i = 0; ge_env_pass_at(checker->context->env, i); i++) {
    if (ge_env_pass_at(checker->context->env, i) == pass) checker->position = i;
  }
}

static void after_pass(void *data, const GePass *pass, const GeGraph *graph, GePassResult result,
                       G_GNUC_UNUSED int64_t time) {
  Checker *checker = data;
  if (checker->error || result == GE_PASS_FAILED) return;
  Stage before = checker->stage;
  checker->stage = MAX(before, stage_of(graph));
  if (checker->stage == PLACED && !checker->placer) checker->placer = pass;
  if ((pass->required && checker->stage == before) || check(checker, graph, &checker->error)) {
    return;
  }
  const char *hint =
      checker->stage == LAID_OUT && before != LAID_OUT ? ", or else an engine's kernel did" : "";
  g_prefix_error(&checker->error, "pass '%s' changed the numbers%s: ", pass->name, hint);
  checker->error->code = GE_ERROR_MISMATCH;
}

bool check_passes(GeGraph *graph, const GePassContext *context, const GeTensor *const *inputs,
                  double tolerance, GError **error) {
  if (!ge_pass_evaluator(context)) {
    return ge_fail(error, GE_ERROR_UNSUPPORTED, "the environment has no evaluator");
  }
  g_autoptr(GHashTable) user_names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) previous =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ge_tensor_unref);
  g_autoptr(GPtrArray) data = ge_graph_inputs(graph);
  GE_FOR_EACH_NODE(node, ge_graph_root(graph)) {
    for (int port = 0; port < node->outputs.count; port++) {
      g_hash_table_add(user_names, (char *)ge_value_name(node->outputs.at[port]));
    }
  }
  Checker checker = {context, inputs, (int)data->len, tolerance, user_names, previous, -1};
  if (!check(&checker, graph, error)) return false;
  GePassContext own = *context;
  own.observers = (const GeObserver *[]){&(GeObserver){&checker, before_pass, after_pass}, NULL};
  g_autoptr(GError) failure = NULL;
  if (passes_run(graph, &own, &failure) && !checker.error) return true;
  g_propagate_error(error, checker.error ? checker.error : g_steal_pointer(&failure));
  return false;
}
