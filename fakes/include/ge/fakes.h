/* A faked environment, to test a whole session on hardware that is not there. See docs/fakes.md.
 *
 * It has the built-in passes, the reference engine as a last resort, and what is installed. Each of
 * its runs is checked, and fails if a step touches the wrong memory, or bytes that another stream
 * uses with no event or activation between the two. */
#pragma once

#include <ge/ge.h>

GE_BEGIN_DECLS

typedef struct GeFakeEnv GeFakeEnv;

GeFakeEnv *ge_fake_env_new(void);
/* Free its sessions first, and the graphs that use its ops. */
void ge_fake_env_free(GeFakeEnv *fake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeFakeEnv, ge_fake_env_free)

/* Makes it as new, with another GeEnv. Sessions on the old one can still be freed. */
void ge_fake_env_reset(GeFakeEnv *fake);
/* Resets it and installs two engines that claim every primitive: "host", and the preferred
 * "device", which has its own memory and stream, and forwards. */
void ge_fake_env_install_default(GeFakeEnv *fake);
/* For ge_session_new, and to add passes to. `fake` keeps the reference. */
GeEnv *ge_fake_env_get(const GeFakeEnv *fake);

/* Engines and ops */

/* A fake computes real results, through the evaluator's kernels. With `wraps`, the real engine's
 * functions run instead, apart from what the other fields fake. */
typedef struct GeFakeEngine {
  const char *name; /* NULL for the wrapped engine's */
  /* The ops that it claims, with commas. NULL is every primitive, or what `wraps` claims. */
  const char *ops;
  const GeEngine *wraps;
  bool fake_launch;  /* wrapped kernels are compiled, but the evaluator's run in their place */
  bool own_memory;   /* the host cannot reach its tensors except by its copies */
  size_t memory_cap; /* in bytes, at any one time; it implies `own_memory`. 0 is none */
  bool own_stream;
  bool forwards; /* an element-wise result may take over the memory of an input */
  int min_subgraph_nodes, max_subgraph_nodes, max_subgraphs;
} GeFakeEngine;

/* Copies `engine`. The one installed last is preferred. */
GE_MUST_CHECK bool ge_fake_env_install_engine(GeFakeEnv *fake, const GeFakeEngine *engine,
                                              GError **error);

typedef struct GeFakeOp {
  const char *name;
  int inputs, outputs; /* 0 means 1 */
  /* As in GeOp. NULL gives each output the type of input 0. */
  bool (*infer)(GeNode *node, GError **error);
  /* As in GeKernel, on dense operands. NULL copies input 0 to each output of its type, and fills
   * any other with zeros. */
  bool (*run)(const GeTask *task, GError **error);
  unsigned traits;
} GeFakeOp;

/* Returns the record, which `fake` owns, or NULL. */
const GeOp *ge_fake_env_install_op(GeFakeEnv *fake, const GeFakeOp *op, GError **error);
/* OP_CFG for such a record: NODE("y", FAKE_CFG(op, INPUTS("x"))) */
#define FAKE_CFG(...) GE_DSL_CONFIG(__VA_ARGS__, GE_DSL_END_ITEM)

/* Calls and faults */

/* Bits, so that several can be asked for at once. */
typedef enum GeFakeCallKind {
  GE_CALL_OPEN = 1 << 0,
  GE_CALL_CLOSE = 1 << 1,
  GE_CALL_CLAIM = 1 << 2,
  GE_CALL_REFUSE = 1 << 3,
  GE_CALL_LAY_OUT = 1 << 4,
  GE_CALL_COMPILE = 1 << 5,
  GE_CALL_ALLOCATE = 1 << 6,
  GE_CALL_RELEASE = 1 << 7,
  GE_CALL_UPLOAD = 1 << 8,
  GE_CALL_DOWNLOAD = 1 << 9,
  GE_CALL_COPY = 1 << 10, /* within the engine's memory */
  GE_CALL_LAUNCH = 1 << 11,
  GE_CALL_ANY = (1 << 12) - 1,
} GeFakeCallKind;

/* Its strings last as long as the environment. */
typedef struct GeFakeCall {
  GeFakeCallKind kind;
  const char *engine;
  const char *nodes; /* the name of its node, or those of a subgraph with commas, or "" */
  size_t bytes;      /* allocated or copied */
  bool faulted;      /* by ge_fake_env_fail */
  const char *text;  /* as in "device: launch add" or "device: upload 16 bytes" */
} GeFakeCall;

/* Of GeFakeCall: those of these kinds, oldest first. The array is the caller's. */
GArray *ge_fake_env_calls(GeFakeEnv *fake, unsigned kinds);
void ge_fake_env_clear_calls(GeFakeEnv *fake);
/* In the faked memories, and not yet released. */
size_t ge_fake_env_bytes_in_use(GeFakeEnv *fake);

typedef struct GeFakeFault {
  int call;           /* which one fails, counting from 1 and from now; 0 is none */
  bool persists;      /* so does every later one */
  unsigned kinds;     /* the calls that count, of those that can fail; 0 is all */
  const char *engine; /* whose calls count; NULL is all */
} GeFakeFault;

/* Replaces any earlier fault. An allocation fails with GE_ERROR_LIMIT, the rest with GE_ERROR_RUN.
 */
void ge_fake_env_fail(GeFakeEnv *fake, const GeFakeFault *fault);

/* Streams and graphs */

/* From now on, each run picks a stream at random after every step, the same way for the same seed,
 * and a report names the seed. 0 brings back the executor's own order. Not during a run. */
void ge_fake_env_set_seed(GeFakeEnv *fake, uint32_t seed);

/* Keeps a copy of each graph as the pass of this name leaves it; the latest wins. */
void ge_fake_env_keep_graph_after(GeFakeEnv *fake, const char *pass);
/* NULL if that pass has not run since. It lasts until the pass next runs. */
const GeGraph *ge_fake_env_graph_after(GeFakeEnv *fake, const char *pass);

GE_END_DECLS
