/* A fake engine: a table whose functions record the call, and then do the work or pass it on. */
#pragma once

#include "heap.h"
#include "log.h"

typedef struct FakeEngine {
  GeEngine table; /* first, so that `open` finds the rest */
  GeFakeEngine spec;
  GStrv ops;
  const GeEngine *evaluator;
  Log *log;
  Heap *heap; /* NULL unless its memory is faked */
} FakeEngine;

/* The state of a fake engine in one session. */
typedef struct Device {
  const FakeEngine *engine;
  void *wrapped_state, *evaluator_state;
} Device;

FakeEngine *fake_engine_new(const GeFakeEngine *spec, const GeEngine *evaluator, Log *log,
                            Heap *heap);
void fake_engine_free(FakeEngine *engine);

static inline bool record(const FakeEngine *engine, GeFakeCallKind kind, const char *nodes,
                          size_t bytes, GError **error) {
  return log_call(engine->log, (GeFakeCall){kind, engine->table.name, nodes, bytes}, error);
}

/* Its state is a Device. */
extern const GeMemory device_memory;
/* Takes over a kernel, and gives one that records its launches and finds its operands' contents. */
GeKernel device_kernel(const FakeEngine *engine, GeKernel inner);
