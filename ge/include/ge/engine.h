/* An engine claims nodes, says how it wants their tensors laid out, and compiles them to kernels.
 */
#pragma once

#include <ge/graph.h>
#include <ge/options.h>
#include <ge/workers.h>

GE_BEGIN_DECLS

/* A kernel with its operands, for one set of shapes. */
typedef struct GeTask {
  const GeNode *node;
  const void *data;            /* the kernel's */
  void *state;                 /* `state_size` bytes, which `bind` fills for `run` */
  const GeView *const *inputs; /* one per port; NULL where none is connected */
  const GeView *const *outputs;
  int input_count, output_count;
  GeWorkers *workers;
  size_t scratch_size, shared_size; /* `bind` may ask for bytes for each worker, and for all */
  void *shared;                     /* aligned to 64 bytes, and not kept from run to run */
} GeTask;

/* One worker's scratch memory, likewise. */
static inline void *ge_task_scratch(const GeTask *task, int worker) {
  return (char *)task->shared + task->shared_size + (size_t)worker * task->scratch_size;
}

/* Several runs may use a kernel at once, each through its own task. A task whose outputs are all
 * empty is neither bound nor run. The caller adds the node's name to an error. */
struct GeKernel {
  /* Optional. Called for each new set of shapes, before the views have data. */
  void (*bind)(GeTask *task);
  bool (*run)(const GeTask *task, GError **error);
  void *data;
  GDestroyNotify free_data;
  size_t state_size;
  bool reads_unaligned; /* otherwise an unaligned constant is copied for it */
};

typedef enum GeDemand {
  GE_DEMAND_NOTHING, /* any strides */
  GE_DEMAND_ROWS,    /* stride 1 on the last axis of `order`, and any on the others */
  GE_DEMAND_PITCHED, /* dense in `order`, except that rows may have a gap between them */
  GE_DEMAND_DENSE,   /* dense in `order` */
  GE_DEMAND_PACKED,  /* an input that goes through a Pack node, which this engine compiles */
} GeDemand;

enum { GE_MAX_PACKING = 8 };

/* What a kernel needs of one port. An input that falls short is copied into `order`. An output is
 * made dense in `order`, or a part of a Concat's output if the demand allows. */
typedef struct GePortLayout {
  GeDemand demand;
  int order[GE_MAX_RANK]; /* axes from outermost to innermost */
  bool overwritable;      /* output 0 may share this input's memory, given the same strides */
  int64_t packing[GE_MAX_PACKING]; /* the Pack node's attribute: the engine's own description */
  GeSize packed_extent;            /* the elements that the packed form takes */
} GePortLayout;

/* The order in which a laid-out value's axes lie in memory, as far as it can be told. */
void ge_value_order(const GeValue *value, int *order);

/* Memory that the host cannot touch. Offsets can be added to its addresses. */
typedef struct GeMemory {
  void *(*allocate)(void *state, size_t bytes, GError **error);
  void (*release)(void *state, void *memory);
  /* At least one side is the engine's; the other may be the host's. */
  bool (*copy)(void *state, void *to, bool to_host, const void *from, bool from_host, size_t bytes,
               GError **error);
} GeMemory;

enum { GE_ENGINE_VERSION = 1 };

/* The table must outlive every environment that holds it. `state` is what `open` made. */
struct GeEngine {
  int version; /* GE_ENGINE_VERSION */
  const char *name;
  const char *summary;
  const GeOptionSpec *options;  /* ends in a NULL name; optional */
  const GePass *const *fusions; /* run in order after placement; ends in NULL; optional */

  const GeMemory *memory; /* where its kernels' operands lie; NULL for the host's memory */
  bool own_stream;        /* its nodes run on a stream of their own, unless they have a label */

  /* Optional. Once per session, when a graph first needs the engine. */
  bool (*open)(const GeEngine *engine, const GeOptions *options, void **state, GError **error);
  void (*close)(void *state);

  /* NULL to claim an inferred node; otherwise why not, as a static string. To claim a Copy is to
   * take any strides on both sides. */
  const char *(*refuse)(void *state, const GeNode *node);

  /* Optional. Changes the demands, one per port, which start as dense and row-major. The storage of
   * the inputs is already known. */
  void (*lay_out)(void *state, const GeNode *node, GePortLayout *inputs, GePortLayout *outputs);

  /* Fills one zeroed kernel for each node of a subgraph, given in the order that they run. The
   * nodes outlive the kernels. The caller frees the kernels' data, after a failure too. */
  bool (*compile)(void *state, const GeNode *const *nodes, int count, GeKernel *kernels,
                  GError **error);

  /* Limits on its subgraphs; 0 is none. A longer one is split. Shorter ones, and all but the
   * largest `max_subgraphs`, go to the next engine that claims their nodes. */
  int min_subgraph_nodes, max_subgraph_nodes, max_subgraphs;
};

GE_END_DECLS
