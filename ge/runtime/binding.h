/* A plan with numbers for its sizes: views, kernel states and arena offsets for one set of shapes.
 */
#pragma once

#include "compile/plan.h"

typedef struct Binding {
  const Plan *plan;
  bool valid;
  int64_t *numbers;     /* by size index */
  GeView *views;        /* by operand */
  int64_t *offsets;     /* by operand: bytes from the start of its buffer */
  int64_t *bytes;       /* by buffer */
  const GeView **ports; /* by port */
  GeTask *tasks;        /* by step */
  char *states;
  int *active; /* the steps that have something to do */
  int active_count;
  int64_t arena_size, scratch_size;
  uint64_t located_in; /* the memory that the views point into, as the executor counts it */
} Binding;

Binding *binding_new(const Plan *plan, GeWorkers *workers);
void binding_free(Binding *binding);

/* `inputs` has a tensor for each input of the plan, of the right element type and rank. */
bool binding_fits(const Binding *binding, const GeTensor *const *inputs);
/* Binds all but the late steps. */
bool binding_bind(Binding *binding, const GeTensor *const *inputs, GError **error);
/* Checks a list of Requirement, which may be NULL, on the numbers as they stand. */
bool binding_check(const Binding *binding, const GArray *requirements, GError **error);
/* Binds one step. `*has_work` says whether its kernel should run. */
bool binding_bind_step(Binding *binding, int index, bool *has_work, GError **error);
