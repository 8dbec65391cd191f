/* A plan with numbers for its sizes: views, kernel states and arena offsets for one set of shapes.
 */
#pragma once

#include "compile/plan.h"

typedef struct Binding {
  const Plan *plan;
  bool valid;
  int64_t *numbers;       /* by size index */
  GeView *views;          /* by operand */
  int64_t *offsets;       /* by operand: bytes from the start of its buffer */
  int64_t *bytes;         /* by buffer */
  int64_t *arena_offsets; /* by buffer */
  int64_t *arena_sizes;   /* by arena */
  int64_t scratch_size;
  const GeView **ports; /* by port */
  GeTask *tasks;        /* by step */
  bool *has_work;       /* by step */
  char *states;
  int *active;          /* the steps that may have something to do, stream by stream */
  int *stream_starts;   /* in `active`; one more than there are streams */
  GHashTable *failures; /* from the step of a Guard to why these shapes do not suit its block */

  uint64_t located_in; /* the arenas that the views point into, as the executor counts them */
  uint64_t epoch;      /* grows whenever a late size, or the place of a late buffer, changes */
  uint64_t *bound_in;  /* by step: the epoch in which a late one was bound */
  int first_changed;   /* the index of the first symbol set since the sizes were settled */
} Binding;

Binding *binding_new(const Plan *plan, GeWorkers *workers);
void binding_free(Binding *binding);

/* Whether a step does more than describe memory. */
bool step_acts(const Step *step);

/* `inputs` has a tensor for each input of the plan, of the right element type and rank. */
bool binding_fits(const Binding *binding, const GeTensor *const *inputs);
/* Binds all but the late steps. */
bool binding_bind(Binding *binding, const GeTensor *const *inputs, GError **error);
bool binding_bind_step(Binding *binding, int index, GError **error);
/* NULL if the Guard's block can run. */
const GError *binding_failure(const Binding *binding, int guard);
/* Checks a list of Requirement, which may be NULL, on the numbers as they stand. */
bool binding_check(const Binding *binding, const GArray *requirements, GError **error);

/* Late symbols are set one by one, and then the sizes that use them are settled. */
void binding_set_symbol(Binding *binding, GeSize symbol, int64_t number);
/* Sets those sizes of a step's output that are its own symbols. */
void binding_set_shape(Binding *binding, const Step *step, int output, const int64_t *dims);
void binding_settle(Binding *binding);
