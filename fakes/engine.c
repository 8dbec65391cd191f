/* What a fake engine does while a graph is compiled. */
#include "engine.h"

#include "stand_in.h"

static bool open_inner(const GeEngine *inner, const GeOptions *options, void **state,
                       GError **error) {
  return !inner || !inner->open || inner->open(inner, options, state, error);
}

static void close_inner(const GeEngine *inner, void *state) {
  if (inner && inner->close) inner->close(state);
}

static bool open_device(const GeEngine *table, const GeOptions *options, void **state,
                        GError **error) {
  const FakeEngine *engine = (const FakeEngine *)table;
  Device device = {engine};
  if (!record(engine, GE_CALL_OPEN, NULL, 0, error) ||
      !open_inner(engine->evaluator, options, &device.evaluator_state, error)) {
    return false;
  }
  if (!open_inner(engine->spec.wraps, options, &device.wrapped_state, error)) {
    close_inner(engine->evaluator, device.evaluator_state);
    return false;
  }
  *state = g_memdup2(&device, sizeof device);
  return true;
}

static void close_device(void *state) {
  Device *device = state;
  record(device->engine, GE_CALL_CLOSE, NULL, 0, NULL);
  close_inner(device->engine->spec.wraps, device->wrapped_state);
  close_inner(device->engine->evaluator, device->evaluator_state);
  g_free(device);
}

/* A faked memory must be able to rearrange its tensors, whatever else the engine claims. */
static bool is_own_copy(const Device *device, const GeNode *node) {
  return device->engine->heap && ge_node_op(node) == &ge_op_Copy;
}

static bool goes_to_wrapped(const Device *device, const GeNode *node) {
  const GeEngine *wrapped = device->engine->spec.wraps;
  return wrapped && !(is_own_copy(device, node) && wrapped->refuse(device->wrapped_state, node));
}

static const char *evaluator_refusal(const Device *device, const GeNode *node) {
  return device->engine->evaluator->refuse(device->evaluator_state, node);
}

static const char *find_refusal(const Device *device, const GeNode *node) {
  const FakeEngine *engine = device->engine;
  if (is_own_copy(device, node)) return NULL;
  if (engine->ops && !g_strv_contains((const char *const *)engine->ops, ge_node_op(node)->name)) {
    return "it is not told to claim this op";
  }
  if (engine->spec.wraps) return engine->spec.wraps->refuse(device->wrapped_state, node);
  return engine->ops ? NULL : evaluator_refusal(device, node);
}

static const char *refuse(void *state, const GeNode *node) {
  const Device *device = state;
  const char *reason = find_refusal(device, node);
  record(device->engine, reason ? GE_CALL_REFUSE : GE_CALL_CLAIM, ge_node_name(node), 0, NULL);
  return reason;
}

/* With the launch faked, a Pack is a plain copy, for which the real packing may be too small. */
static void make_room_for_copy(const GeNode *node, int port, GePortLayout *layout) {
  GeSize plain = ge_storage_dense(ge_node_input(node, port), NULL).extent;
  layout->packed_extent = ge_size_max(ge_node_sizes(node), layout->packed_extent, plain);
}

static void lay_out(void *state, const GeNode *node, GePortLayout *inputs, GePortLayout *outputs) {
  const Device *device = state;
  const FakeEngine *engine = device->engine;
  record(engine, GE_CALL_LAY_OUT, ge_node_name(node), 0, NULL);
  if (goes_to_wrapped(device, node)) {
    if (engine->spec.wraps->lay_out) {
      engine->spec.wraps->lay_out(device->wrapped_state, node, inputs, outputs);
    }
  } else if (engine->evaluator->lay_out && !evaluator_refusal(device, node)) {
    engine->evaluator->lay_out(device->evaluator_state, node, inputs, outputs);
  }
  for (int port = 0; port < ge_node_input_count(node); port++) {
    inputs[port].overwritable |=
        engine->spec.forwards && ge_node_op(node)->function != GE_FUNCTION_NONE;
    if (engine->spec.fake_launch && inputs[port].demand == GE_DEMAND_PACKED) {
      make_room_for_copy(node, port, &inputs[port]);
    }
  }
}

/* It sees the subgraph whole, less the copies that it would refuse. */
static bool compile_wrapped(const Device *device, const GeNode *const *nodes, int count,
                            GeKernel *kernels, GError **error) {
  g_autofree const GeNode **own_nodes = g_new(const GeNode *, count);
  g_autofree GeKernel *own_kernels = g_new0(GeKernel, count);
  g_autofree int *positions = g_new(int, count);
  int own = 0;
  for (int i = 0; i < count; i++) {
    if (!goes_to_wrapped(device, nodes[i])) continue;
    own_nodes[own] = nodes[i];
    positions[own++] = i;
  }
  bool compiled = !own || device->engine->spec.wraps->compile(device->wrapped_state, own_nodes, own,
                                                              own_kernels, error);
  for (int i = 0; i < own; i++) kernels[positions[i]] = own_kernels[i];
  return compiled;
}

static bool compile_fake(const Device *device, const GeNode *node, GeKernel *kernel,
                         GError **error) {
  const FakeEngine *engine = device->engine;
  if (kernel->free_data) kernel->free_data(kernel->data);
  *kernel = (GeKernel){0};
  /* An op's own kernel needs dense operands, which a wrapped engine may not have asked for. */
  if (!evaluator_refusal(device, node) && !(engine->spec.wraps && ge_node_op(node)->kernel)) {
    return engine->evaluator->compile(device->evaluator_state, &node, 1, kernel, error);
  }
  if (stand_in_compile(node, kernel, error)) return true;
  g_prefix_error(error, "it is claimed, but the fake cannot run it: ");
  return ge_node_blame(node, error);
}

static bool compile(void *state, const GeNode *const *nodes, int count, GeKernel *kernels,
                    GError **error) {
  const Device *device = state;
  const FakeEngine *engine = device->engine;
  g_autoptr(GString) names = g_string_new(NULL);
  for (int i = 0; i < count; i++) {
    g_string_append_printf(names, "%s%s", i ? "," : "", ge_node_name(nodes[i]));
  }
  if (!record(engine, GE_CALL_COMPILE, names->str, 0, error) ||
      !compile_wrapped(device, nodes, count, kernels, error)) {
    return false;
  }
  for (int i = 0; i < count; i++) {
    /* A kernel that the wrapped engine left out stays so, for the session to report. */
    bool is_fake =
        !goes_to_wrapped(device, nodes[i]) || (engine->spec.fake_launch && kernels[i].run);
    if (is_fake && !compile_fake(device, nodes[i], &kernels[i], error)) return false;
    if (kernels[i].run) kernels[i] = device_kernel(engine, kernels[i]);
  }
  return true;
}

static GStrv split_ops(const char *list) {
  GStrv ops = list ? g_strsplit(list, ",", -1) : NULL;
  for (int i = 0; ops && ops[i]; i++) g_strstrip(ops[i]);
  return ops;
}

FakeEngine *fake_engine_new(const GeFakeEngine *spec, const GeEngine *evaluator, Log *log,
                            Heap *heap) {
  GeEngine table =
      spec->wraps ? *spec->wraps : (GeEngine){.version = GE_ENGINE_VERSION, .summary = "a fake"};
  /* The evaluator's kernels could not reach a real device's memory. */
  bool fakes_memory = spec->own_memory || spec->memory_cap || (spec->fake_launch && table.memory);
  table.name = g_strdup(spec->name ? spec->name : table.name);
  table.memory = fakes_memory || table.memory ? &device_memory : NULL;
  table.own_stream |= spec->own_stream;
  table.open = open_device;
  table.close = close_device;
  table.refuse = refuse;
  table.lay_out = lay_out;
  table.compile = compile;
  if (spec->min_subgraph_nodes) table.min_subgraph_nodes = spec->min_subgraph_nodes;
  if (spec->max_subgraph_nodes) table.max_subgraph_nodes = spec->max_subgraph_nodes;
  if (spec->max_subgraphs) table.max_subgraphs = spec->max_subgraphs;
  FakeEngine engine = {table,     *spec, split_ops(spec->ops),
                       evaluator, log,   fakes_memory ? heap : NULL};
  return g_memdup2(&engine, sizeof engine);
}

void fake_engine_free(FakeEngine *engine) {
  g_free((char *)engine->table.name);
  g_strfreev(engine->ops);
  g_free(engine);
}
