/* What a fake engine does during a run: memory, copies and launches. */
#include <string.h>

#include "engine.h"

static void *allocate(void *state, size_t bytes, GError **error) {
  const Device *device = state;
  const FakeEngine *engine = device->engine;
  if (!record(engine, GE_CALL_ALLOCATE, NULL, bytes, error)) return NULL;
  return engine->heap
             ? heap_allocate(engine->heap, &engine->table, bytes, engine->spec.memory_cap, error)
             : engine->spec.wraps->memory->allocate(device->wrapped_state, bytes, error);
}

static void release(void *state, void *memory) {
  const Device *device = state;
  const FakeEngine *engine = device->engine;
  record(engine, GE_CALL_RELEASE, NULL, 0, NULL);
  if (engine->heap) {
    heap_release(engine->heap, memory);
  } else {
    engine->spec.wraps->memory->release(device->wrapped_state, memory);
  }
}

/* Where one side of a copy really lies. */
static char *side_of_copy(const FakeEngine *engine, const char *side, const void *address,
                          bool on_host, size_t bytes, GError **error) {
  const GeEngine *owner = heap_owner(engine->heap, address);
  if (on_host && !owner) return (char *)address;
  char *contents =
      on_host ? NULL : heap_contents(engine->heap, &engine->table, address, bytes, error);
  if (on_host) ge_fail(error, GE_ERROR_RUN, "is in the memory of %s, not of the host", owner->name);
  if (!contents) g_prefix_error(error, "the %s of a copy ", side);
  return contents;
}

static bool copy(void *state, void *to, bool to_host, const void *from, bool from_host,
                 size_t bytes, GError **error) {
  const Device *device = state;
  const FakeEngine *engine = device->engine;
  GeFakeCallKind kind = from_host ? GE_CALL_UPLOAD : to_host ? GE_CALL_DOWNLOAD : GE_CALL_COPY;
  if (!record(engine, kind, NULL, bytes, error)) return false;
  if (!engine->heap) {
    return engine->spec.wraps->memory->copy(device->wrapped_state, to, to_host, from, from_host,
                                            bytes, error);
  }
  char *target = side_of_copy(engine, "target", to, to_host, bytes, error);
  const char *source =
      target ? side_of_copy(engine, "source", from, from_host, bytes, error) : NULL;
  return source && memmove(target, source, bytes);
}

const GeMemory device_memory = {allocate, release, copy};

typedef struct Launch {
  const FakeEngine *engine;
  GeKernel inner;
} Launch;

static void bind(GeTask *task) {
  const Launch *launch = task->data;
  task->data = launch->inner.data;
  launch->inner.bind(task);
  task->data = launch;
}

static bool point_to_contents(const FakeEngine *engine, GeView *view, GError **error) {
  if (!ge_view_count(view)) return true;
  int64_t element = (int64_t)ge_dtype_size(view->dtype), below = 0, above = element;
  for (int axis = 0; axis < view->rank; axis++) {
    int64_t reach = (view->dims[axis] - 1) * view->strides[axis] * element;
    below += MAX(-reach, 0);
    above += MAX(reach, 0);
  }
  char *lowest = heap_contents(engine->heap, &engine->table, (char *)view->data - below,
                               (size_t)(below + above), error);
  if (lowest) view->data = lowest + below;
  return lowest;
}

static bool run_on_contents(const Launch *launch, GeTask task, GError **error) {
  int count = task.input_count + task.output_count;
  g_autofree GeView *views = g_new(GeView, count);
  g_autofree const GeView **ports = g_new0(const GeView *, count);
  for (int i = 0; i < count; i++) {
    bool is_input = i < task.input_count;
    int port = is_input ? i : i - task.input_count;
    const GeView *given = is_input ? task.inputs[port] : task.outputs[port];
    if (!given) continue;
    views[i] = *given;
    ports[i] = &views[i];
    if (point_to_contents(launch->engine, &views[i], error)) continue;
    g_prefix_error(error, "%s %d ", is_input ? "input" : "output", port);
    return false;
  }
  task.inputs = ports;
  task.outputs = ports + task.input_count;
  return launch->inner.run(&task, error);
}

static bool run(const GeTask *given, GError **error) {
  const Launch *launch = given->data;
  GeTask task = *given;
  task.data = launch->inner.data;
  return record(launch->engine, GE_CALL_LAUNCH, ge_node_name(task.node), 0, error) &&
         (launch->engine->heap ? run_on_contents(launch, task, error)
                               : launch->inner.run(&task, error));
}

static void launch_free(gpointer data) {
  Launch *launch = data;
  if (launch->inner.free_data) launch->inner.free_data(launch->inner.data);
  g_free(launch);
}

GeKernel device_kernel(const FakeEngine *engine, GeKernel inner) {
  GeKernel outer = inner;
  outer.bind = inner.bind ? bind : NULL;
  outer.run = run;
  outer.data = g_memdup2(&(Launch){engine, inner}, sizeof(Launch));
  outer.free_data = launch_free;
  return outer;
}
