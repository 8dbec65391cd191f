/* A plan is a compiled graph as a flat, immutable program. It holds no shapes: a binding does. */
#pragma once

#include "compile/context.h"
#include "graph/ir.h"

typedef enum Home { HOME_CONSTANT, HOME_INPUT, HOME_OUTPUT, HOME_ARENA, HOME_GROWING } Home;

typedef struct Buffer {
  Home home;
  int index;          /* of the input or output */
  GeTensor *constant; /* owned */
} Buffer;

/* A value that the run touches. */
typedef struct Operand {
  const GeValue *value;
  int buffer;
  bool late;
} Operand;

typedef struct Step {
  const GeNode *node;
  GeKernel kernel;      /* zeroed for a node that no engine runs */
  int first_port;       /* in `ports`: the node's inputs, then its outputs */
  size_t state_offset;  /* of the kernel's state, in a binding */
  bool late;            /* bound as the run reaches it */
  GArray *requirements; /* of Requirement: those that it settles by binding symbols; or NULL */
} Step;

typedef struct Plan {
  GeGraph *graph;
  GArray *buffers;      /* of Buffer */
  GArray *operands;     /* of Operand */
  GArray *steps;        /* of Step */
  GArray *ports;        /* of int: an operand, or -1 where nothing is connected */
  GArray *inputs;       /* of int: the operand of each Data node */
  GArray *outputs;      /* of int: the operand of each output */
  GArray *borrowed;     /* of int: the operands that lie in the caller's tensors */
  GArray *requirements; /* of Requirement: those on the shapes of the inputs; or NULL */
  size_t state_size;
  bool has_late_steps;
} Plan;

#define PLAN_AT(plan, list, type, index) (&g_array_index((plan)->list, type, index))

/* Takes a graph that the passes are done with. Compiles its kernels and computes its constants. */
Plan *plan_link(GeGraph *graph, const GePassContext *context, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
