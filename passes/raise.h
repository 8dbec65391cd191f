/* What the files of the pass "raise-v1" share. docs/v1-control-flow.md has the method.
 *
 * The nodes of one block are first described as steps, and three analyses fill those in and find
 * every fault. Only then is the block rebuilt, which cannot fail. */
#pragma once

#include "edit.h"

typedef struct Step Step;
typedef struct Frame Frame;

/* What Switches test. Those that test the same value share one. */
typedef struct Predicate {
  const GeNode *first_switch;
  GeValue *condition; /* once it is raised */
} Predicate;

/* When something is live: if `predicate` is `side`, and `outer` holds too. NULL always holds. A
 * guard speaks only of its own frame. */
typedef struct Guard {
  const struct Guard *outer;
  Predicate *predicate;
  bool side;
  int length;
} Guard;

/* The guard that contradicts itself. */
extern const Guard never_live;

/* How a Merge finds its live input: a test, or with no predicate, the answer. */
typedef struct Choice {
  Predicate *predicate;
  const struct Choice *sides[2];
  int input;
} Choice;

/* An output of a step. */
typedef struct Port {
  Step *step;
  GeValue *source;
  GeValue *variable; /* the one variable that it leads back to, if there is one */
  bool is_reference; /* it is that variable itself, rather than its earlier contents */
  bool is_needed;    /* something computes with it */
  const Guard *guard;
  struct Port *origin;  /* where its contents come from, through any steps that pass them on */
  Predicate *predicate; /* of an origin that is tested */
  GeValue *raised;
} Port;

/* A data edge into a step's node, or into a node of its blocks. */
typedef struct Read {
  Port *from;
  GeNode *reader;
  int port;
} Read;

typedef enum StepKind {
  STEP_COMPUTE,
  STEP_OUTSIDE, /* a node of an enclosing block */
  STEP_LOOP,    /* a whole frame, as its parent sees it; its controls are the Enters */
  STEP_OUTPUT,
  STEP_NO_OP,
  STEP_TRIGGER,
  /* The rest pass a value on. */
  STEP_IDENTITY,
  STEP_ENTER,
  STEP_EXIT,
  STEP_SWITCH,
  STEP_MERGE,
  STEP_LOOP_MERGE,
  STEP_LOOP_COND,
  STEP_NEXT,
} StepKind;

/* The parts of a loop: before its Switches, and on their true and false sides. */
typedef enum Part { PART_HEADER, PART_BODY, PART_FINISH, PART_COUNT } Part;

struct Step {
  GeNode *node;
  StepKind kind;
  bool is_ref_op;
  Read *reads; /* the node's own inputs first */
  Step **controls;
  Port *ports;
  int read_count, control_count, port_count;

  Frame *frame; /* that it runs in: the outer one for an Enter, the inner for an Exit */
  Frame *loop;  /* of an Enter or a STEP_LOOP */
  int visited;  /* how far the ordering has got with it */

  const Guard *guard;         /* under which it runs */
  const Guard *control_guard; /* that it passes along a control edge */
  const Guard *entry_guard;   /* of the Enters that it is known to depend on */
  Part part;
  Predicate *predicate; /* of a Switch */
  const Choice *choice; /* of a Merge */

  GeNode *effects;  /* follows every effect that leads to this step; NULL if there is none */
  GeNode *junction; /* the NoOp where several of those meet */
  GeNode *owner;    /* the If that a Merge became */
  bool is_kept;     /* its node is part of the raised graph */
};

struct Frame {
  const char *name;
  Frame *parent;
  GPtrArray *steps; /* in order */
  GPtrArray *enters;
  Step *whole, *loop_cond;

  GeBlock *parts[PART_COUNT];
  GeNode *node;          /* the While */
  GPtrArray *parameters; /* the values that it carries, as its body sees them */
};

typedef struct Raiser {
  GeBlock *block;
  GPtrArray *steps; /* in the block's order */
  GHashTable *steps_by_node;
  Frame root;
  Frame anywhere; /* of constants, which every frame may read */
  GPtrArray *loops;
  GPtrArray *memory;

  GHashTable *open_ifs;        /* that may still take more nodes */
  GHashTable *ifs_by_node;     /* all that were made */
  GHashTable *loops_by_header; /* those being raised */
  GHashTable *exports;         /* for a value in a branch or header, the If's or While's output */
} Raiser;

/* raise_steps.c */

void raiser_init(Raiser *raiser, GeBlock *block);
void raiser_clear(Raiser *raiser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Raiser, raiser_clear)
/* Zeroed memory that lasts as long as the raiser. */
void *raiser_allocate(Raiser *raiser, size_t size, int count);
#define RAISER_NEW(raiser, type, count) ((type *)raiser_allocate(raiser, sizeof(type), count))
bool is_v1_op(const GeOp *op);
Port *port_of(const Raiser *raiser, const GeValue *value);
/* The steps that it reads, then its controls; NULL past the last. */
Step *step_predecessor(const Step *step, int index);
/* For an Exit, its whole loop; any other step is itself. */
const Step *step_seen_by_readers(const Step *step);
/* How many of its first reads it passes on as output 0, or as both outputs of a Switch. */
int step_passed_reads(const Step *step);
/* The input of a loop's Merge that comes from a step of this kind, or NULL. */
const Read *merge_read_from(const Step *merge, StepKind kind);
bool is_variable_input(const Read *read);
/* A GE_ERROR_GRAPH that names the step's node. Returns false. */
bool refuse(const Step *step, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool refuse_nesting(const Step *step, GError **error);

/* NULL past the last. */
static inline Step *step_at(const GPtrArray *steps, guint index) {
  return index < steps->len ? steps->pdata[index] : NULL;
}

#define FOR_EACH_STEP(step, steps) FOR_EACH_IN(step, step_at, steps)
#define FOR_EACH_PREDECESSOR(earlier, step) FOR_EACH_IN(earlier, step_predecessor, step)
#define FOR_EACH_IN(step, at, list)                                             \
  for (int step##_index_ = 0, step##_once_ = 1; step##_once_; step##_once_ = 0) \
    for (Step * step; ((step) = at(list, step##_index_)); step##_index_++)

/* The analyses, in order: raise_frames.c, raise_variables.c and raise_guards.c */

bool find_frames(Raiser *raiser, GError **error);
bool find_variables(Raiser *raiser, GError **error);
bool find_guards(Raiser *raiser, GError **error);
/* What the Switches of a loop test; NULL before the first, and outside every loop. */
Predicate *loop_predicate(const Frame *frame);

/* raise_blocks.c: If nodes, and edges that cross blocks. */

void blocks_init(Raiser *raiser);
/* A node at the end of `block`, named after another. */
GeNode *add_node_for(const GeNode *namesake, const char *suffix, GeBlock *block, const GeOp *op);
GeValue *add_int32_for(const GeNode *namesake, const char *suffix, GeBlock *block, int32_t number);
/* The If that takes what `predicate` guards in `block`. It is new if the last one was closed. */
GeNode *open_if(Raiser *raiser, GeBlock *block, Predicate *predicate);
/* Once anything depends on an If, more nodes in it could close a cycle. Other nodes are ignored. */
void close_if(Raiser *raiser, const GeNode *node);
GeBlock *branch_of(const GeNode *owner, bool side);
/* The block for what runs under `guard`, in the frame and part of `step`. */
GeBlock *block_under(Raiser *raiser, const Step *step, const Guard *guard);
/* A new output of an If, from a value for its false and its true branch. */
GeValue *add_if_result(Raiser *raiser, GeNode *owner, GeValue *const *values);
/* A value that `block` may read, and that is `value` whenever that is live. */
GeValue *reach(Raiser *raiser, GeValue *value, const GeBlock *block);
/* A control edge, between the nodes that hold these two in one block. `earlier` may be NULL. */
void order_after(Raiser *raiser, GeNode *later, GeNode *earlier);

/* raise_emit.c and raise_loops.c */

void raise_frame(Raiser *raiser, const Frame *frame);
void raise_loop(Raiser *raiser, Step *whole);
/* The contents of a port, for `block`. A variable is read there, after `*effects`, which then
 * becomes that read. */
GeValue *contents_of(Raiser *raiser, const Port *port, GeBlock *block, GeNode **effects);
