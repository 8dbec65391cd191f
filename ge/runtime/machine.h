/* All that one run changes. The executor's files share it; nothing else sees inside. */
#pragma once

#include "runtime/binding.h"
#include "runtime/executor.h"
#include "runtime/queue.h"
#include "runtime/step_loop.h"

enum { KEPT_BINDINGS = 8 };

/* Memory that only grows. */
typedef struct Region {
  char *data;
  int64_t size;
} Region;

/* What a step tells the scheduler. */
typedef enum Flow {
  FLOW_NEXT,
  FLOW_LEAVE_STREAM,
  FLOW_WAIT_FOR_EVENT,
  FLOW_WAIT_FOR_QUEUE,
  FLOW_END_OF_DATA,
  FLOW_FAILED
} Flow;

typedef Flow (*StepFunc)(Executor *executor, const Step *step, GeTask *task, GError **error);

typedef struct Cursor {
  bool running; /* started, and not yet at its end */
  Flow waiting; /* FLOW_NEXT if it is not */
  int next;     /* in the binding's active steps */
} Cursor;

/* A batch that has left its queue, and goes back unless its step has left a mark. */
typedef struct Taken {
  GeQueue *queue;
  GeTensor **batch;
  bool used;
  uint64_t effects; /* the executor's count, when it was used */
} Taken;

struct Executor {
  const Plan *plan;
  GeWorkers *workers;
  Store *store;
  const GeObserver *const *observers; /* ends in NULL */
  const Run *run;
  StepFunc *functions; /* by step; NULL for a kernel */

  Binding *binding;
  Binding *kept[KEPT_BINDINGS]; /* the one in use first */
  Region *arenas, scratch;
  uint64_t arena_count; /* how many times an arena has moved */
  Region *growing;      /* by buffer */
  char **starts;        /* by buffer */
  bool *made;           /* by output: whether this run allocated it */

  Cursor *cursors; /* by stream */
  int *ready, ready_count;
  int *waiting, waiting_count;
  int64_t *events; /* Sends that no Recv has taken */

  Hold *holds; /* by variable */
  StepLoop loop;
  GeQueue **queues;
  uint64_t effects; /* counts assignments, and batches put in queues */
  GArray *taken;    /* of Taken, oldest first */
};

static inline Flow flow_if(bool fine) {
  return fine ? FLOW_NEXT : FLOW_FAILED;
}
