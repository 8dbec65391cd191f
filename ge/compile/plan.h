/* A plan is a compiled graph as a flat, immutable program. It holds no shapes: a binding does. */
#pragma once

#include "compile/space.h"
#include "graph/ir.h"

typedef enum Home {
  HOME_CONSTANT,
  HOME_INPUT,
  HOME_OUTPUT,
  HOME_VARIABLE,
  HOME_ARENA,
  HOME_GROWING
} Home;

typedef struct Buffer {
  Home home;
  int index; /* of the input, output, variable or arena */
  Space space;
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
  GeKernel kernel;     /* zeroed for a node that no engine runs */
  int first_port;      /* in `ports`: the node's inputs, then its outputs */
  size_t state_offset; /* of the kernel's state, in a binding */
  int stream;
  bool late;             /* bound as the run reaches it */
  bool guarded;          /* it came from a block */
  const GeAttr *symbols; /* the late ones that it binds, or NULL */
  GArray *requirements;  /* of Requirement: those to check once it has run; or NULL */

  /* What some of the executor's own ops need. */
  int argument;     /* an event, a queue, a Guard's end, or the step of the Buffer that it writes */
  int64_t number;   /* a Count's value, or a bit for each outcome that takes a switch */
  bool accumulates; /* a Count that adds, or a Buffer that is appended to */
  bool ends_stream; /* no step of its stream follows it */
  bool may_repeat;  /* it starts streams, and could be part of a cycle that does */
  const GeAttr *values;       /* what a Sizes writes */
  GArray *targets;            /* of int: the streams that it starts; or NULL */
  GArray *early_requirements; /* a Guard's, on the shapes of the inputs; or NULL */
  GError *failure;            /* a Guard's, if a constant of its block could not be computed */
} Step;

typedef struct Stream {
  const char *label;
  bool dormant; /* at the start of a run */
} Stream;

typedef struct VariableUse {
  const GeNode *node;
  int buffer;
  bool written;
} VariableUse;

typedef struct Plan {
  GeGraph *graph;
  GArray *buffers;      /* of Buffer */
  GArray *operands;     /* of Operand */
  GArray *steps;        /* of Step */
  GArray *ports;        /* of int: an operand, or -1 where nothing is connected */
  GArray *inputs;       /* of int: the operand of each Data node */
  GArray *outputs;      /* of int: the operand of each output */
  GArray *borrowed;     /* of int: the operands that lie in the caller's tensors or in variables */
  GArray *arenas;       /* of Space */
  GArray *variables;    /* of VariableUse */
  GArray *queues;       /* of const char *: their names */
  GArray *streams;      /* of Stream; the main one first */
  GArray *requirements; /* of Requirement: those on the shapes of the inputs; or NULL */
  int events;
  size_t state_size;
  bool has_late_steps;
} Plan;

#define PLAN_AT(plan, list, type, index) (&g_array_index((plan)->list, type, index))

/* The operand at a port of a step, counting its inputs and then its outputs. */
static inline int step_operand(const Plan *plan, const Step *step, int port) {
  return *PLAN_AT(plan, ports, int, step->first_port + port);
}

static inline const Buffer *operand_buffer(const Plan *plan, int operand) {
  return PLAN_AT(plan, buffers, Buffer, PLAN_AT(plan, operands, Operand, operand)->buffer);
}

/* Takes the graph. */
Plan *plan_new(GeGraph *graph);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
/* Returns the index. Makes the list if it is NULL. */
#define PLAN_APPEND(list, item) plan_append(&(list), &(item), sizeof(item))
int plan_append(GArray **list, const void *item, size_t size);
