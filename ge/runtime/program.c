#include "runtime/program.h"

#include <ge/ops.h>
#include <pthread.h>

#include "compile/link.h"
#include "runtime/check_passes.h"
#include "runtime/executor.h"
#include "runtime/options.h"
#include "runtime/signature.h"

enum { USES_DEFAULT = -2, INPUTS_ON_STACK = 32 };

/* One compilation. It serves every shape, but not another rank or another choice of defaults. */
typedef struct Variant {
  int *ranks; /* by input, or USES_DEFAULT */
  Plan *plan;
  GPtrArray *idle; /* executors */
  struct Variant *older;
} Variant;

struct Program {
  GeGraph *graph;
  GeOptions *options;
  GePassContext context;
  Signature signature;
  pthread_mutex_t lock; /* over the variants and their executors */
  Variant *newest;
  int64_t iterations; /* 0 if it does not loop over steps */
};

Program *program_new(GeGraph *graph, GeOptions *options, const GePassContext *context) {
  Program *program = g_atomic_rc_box_new0(Program);
  *program = (Program){graph, options, *context, signature_of(graph), PTHREAD_MUTEX_INITIALIZER};
  program->iterations = g_ascii_strtoll(ge_options_get(options, "iterations_per_loop"), NULL, 10);
  program->context.options = options;
  program->context.disabled = (const char *const *)options_get_list(options, "disable_passes");
  return program;
}

Program *program_ref(Program *program) {
  return g_atomic_rc_box_acquire(program);
}

static void program_clear(gpointer box) {
  Program *program = box;
  for (Variant *variant = program->newest, *older; variant; variant = older) {
    older = variant->older;
    g_ptr_array_unref(variant->idle);
    plan_free(variant->plan);
    g_free(variant->ranks);
    g_free(variant);
  }
  g_strfreev((char **)program->context.disabled);
  g_ptr_array_unref((GPtrArray *)program->context.engines);
  g_hash_table_unref(program->context.engine_states);
  signature_clear(&program->signature);
  options_free(program->options);
  ge_graph_free(program->graph);
}

void program_unref(Program *program) {
  if (program) g_atomic_rc_box_release_full(program, program_clear);
}

static int rank_of(const Input *input, const GeTensor *tensor) {
  return tensor ? ge_tensor_type(tensor)->rank : input->fallback ? USES_DEFAULT : input->type.rank;
}

static void specialise(GeGraph *graph, const Input *input, int rank) {
  GeNode *data = ge_graph_find_node(graph, input->name);
  if (rank == USES_DEFAULT) {
    GeNode *constant = ge_block_add_node_like(ge_graph_root(graph), input->name, &ge_op_Const);
    ge_node_set_attr(constant, ge_attr_tensor("value", input->fallback));
    ge_value_replace(ge_node_output(data, 0), ge_node_output(constant, 0));
    ge_node_remove(data);
    ge_node_rename(constant, input->name);
  } else if (!ge_node_has_attr(data, "shape")) {
    const GeSize anything[GE_MAX_RANK] = {-1, -1, -1, -1, -1, -1, -1, -1};
    ge_node_set_attr(data, ge_attr_sizes("shape", anything, rank));
  }
}

/* Passes may not change what callers pass and get. */
static bool check_borders(const Program *program, const Plan *plan, const int *ranks,
                          GError **error) {
  const Signature *signature = &program->signature;
  bool same = (int)plan->outputs->len == signature->output_count;
  guint fed = 0;
  for (int i = 0; same && i < signature->input_count; i++) {
    if (ranks[i] == USES_DEFAULT) continue;
    same = fed < plan->inputs->len;
    if (!same) break;
    const GeValue *value =
        PLAN_AT(plan, operands, Operand, *PLAN_AT(plan, inputs, int, fed++))->value;
    same = value->type.dtype == signature->inputs[i].type.dtype && value->type.rank == ranks[i];
  }
  return (same && fed == plan->inputs->len) ||
         ge_fail(error, GE_ERROR_GRAPH, "a pass changed the graph's inputs or outputs");
}

/* A copy of the graph for these inputs. `ranks` receives their ranks. */
static GeGraph *specialised_graph(const Program *program, const GeTensor *const *tensors,
                                  int *ranks) {
  const Signature *signature = &program->signature;
  GeGraph *graph = ge_graph_copy(program->graph);
  for (int i = 0; i < signature->input_count; i++) {
    ranks[i] = rank_of(&signature->inputs[i], tensors[i]);
    specialise(graph, &signature->inputs[i], ranks[i]);
  }
  return graph;
}

/* A plan has no inputs for defaults. */
static void close_gaps(const GeTensor **tensors, int count) {
  for (int i = 0, fed = 0; i < count; i++) {
    if (tensors[i]) tensors[fed++] = tensors[i];
  }
}

static Variant *compile(Program *program, const GeTensor *const *tensors, GError **error) {
  g_autofree int *ranks = g_new0(int, program->signature.input_count + 1);
  g_autoptr(GeGraph) graph = specialised_graph(program, tensors, ranks);
  if (!passes_run(graph, &program->context, error)) return NULL;
  g_autoptr(Plan) plan = plan_link(g_steal_pointer(&graph), &program->context, error);
  if (!plan || !check_borders(program, plan, ranks, error)) return NULL;
  Variant *variant = g_new(Variant, 1);
  *variant =
      (Variant){g_steal_pointer(&ranks), g_steal_pointer(&plan),
                g_ptr_array_new_with_free_func((GDestroyNotify)executor_free), program->newest};
  return program->newest = variant;
}

/* With the lock held. */
static Variant *find_or_compile(Program *program, const GeTensor *const *tensors, GError **error) {
  const Signature *signature = &program->signature;
  for (Variant *variant = program->newest; variant; variant = variant->older) {
    int i = 0;
    while (i < signature->input_count &&
           variant->ranks[i] == rank_of(&signature->inputs[i], tensors[i])) {
      i++;
    }
    if (i == signature->input_count) return variant;
  }
  return compile(program, tensors, error);
}

bool program_build(Program *program, const GeFeed *feeds, int feed_count, GError **error) {
  const Signature *signature = &program->signature;
  g_autofree const GeTensor **tensors = g_new0(const GeTensor *, signature->input_count + 1);
  if (!signature_place_feeds(signature, feeds, feed_count, tensors, error)) return false;
  for (int i = 0; i < signature->input_count; i++) {
    if (rank_of(&signature->inputs[i], tensors[i]) == GE_RANK_UNKNOWN) return true;
  }
  pthread_mutex_lock(&program->lock);
  bool built = find_or_compile(program, tensors, error);
  pthread_mutex_unlock(&program->lock);
  return built;
}

bool program_check_passes(Program *program, const GeFeed *feeds, int feed_count, double tolerance,
                          GError **error) {
  const Signature *signature = &program->signature;
  g_autofree const GeTensor **tensors = g_new0(const GeTensor *, signature->input_count + 1);
  g_autofree GeTensor **no_outputs = g_new0(GeTensor *, signature->output_count + 1);
  g_autofree int *ranks = g_new0(int, signature->input_count + 1);
  if (!signature_place_feeds(signature, feeds, feed_count, tensors, error) ||
      !signature_check_run(signature, tensors, no_outputs, signature->output_count, error)) {
    return false;
  }
  g_autoptr(GeGraph) graph = specialised_graph(program, tensors, ranks);
  close_gaps(tensors, signature->input_count);
  return check_passes(graph, &program->context, tensors, tolerance, error);
}

bool program_loops(const Program *program) {
  return program->iterations;
}

int program_output_count(const Program *program) {
  return program->signature.output_count;
}

GePassResult program_run_pass(Program *program, const GePass *pass, GeGraph *graph,
                              GError **error) {
  return ge_graph_sort(graph, error) ? ge_pass_run(pass, NULL, graph, &program->context, error)
                                     : GE_PASS_FAILED;
}

bool program_run(Program *program, const Call *call, GError **error) {
  int64_t iterations = call->control->iterations ? call->control->iterations : program->iterations;
  if (iterations < 0 || (iterations > 1 && !program->iterations)) {
    return ge_fail(error, GE_ERROR_ARGUMENT,
                   "%" G_GINT64_FORMAT " iterations are asked for; expected %s", iterations,
                   program->iterations ? "1 or more"
                                       : "1, since the graph has no option 'iterations_per_loop'");
  }
  const Signature *signature = &program->signature;
  int count = signature->input_count;
  const GeTensor *few[INPUTS_ON_STACK] = {NULL};
  g_autofree const GeTensor **many =
      count > INPUTS_ON_STACK ? g_new0(const GeTensor *, count) : NULL;
  const GeTensor **tensors = many ? many : few;
  if (!signature_place_feeds(signature, call->feeds, call->feed_count, tensors, error) ||
      !signature_check_run(signature, tensors, call->outputs, call->output_count, error)) {
    return false;
  }

  pthread_mutex_lock(&program->lock);
  Variant *variant = find_or_compile(program, tensors, error);
  GPtrArray *idle = variant ? variant->idle : NULL;
  Executor *executor = idle && idle->len ? g_ptr_array_steal_index_fast(idle, idle->len - 1) : NULL;
  pthread_mutex_unlock(&program->lock);
  if (!variant) return false;
  if (!executor) executor = executor_new(variant->plan, &program->context, error);
  if (!executor) return false;

  close_gaps(tensors, count);
  Run run = {tensors,     call->outputs,   call->control, program->iterations ? iterations : 0,
             call->trace, call->trace_data};
  bool ran = executor_run(executor, &run, error);

  pthread_mutex_lock(&program->lock);
  g_ptr_array_add(idle, executor);
  pthread_mutex_unlock(&program->lock);
  return ran;
}

const GeGraph *program_compiled_graph(Program *program) {
  pthread_mutex_lock(&program->lock);
  const GeGraph *graph = program->newest ? program->newest->plan->graph : NULL;
  pthread_mutex_unlock(&program->lock);
  return graph;
}
