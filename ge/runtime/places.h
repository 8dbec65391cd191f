/* Gives the views of a binding their memory. */
#pragma once

#include "runtime/machine.h"

/* At the start of a run, with its variables held: chooses the binding, and locates all but what is
 * late. */
bool places_prepare(Executor *executor, GError **error);
void places_free(Executor *executor);

/* Binds a late step and gives its results memory. */
bool places_bind_late(Executor *executor, int step, GError **error);

/* The same, unless nothing has changed since it last was. */
static inline bool places_refresh(Executor *executor, int step, GError **error) {
  return executor->binding->bound_in[step] == executor->binding->epoch ||
         places_bind_late(executor, step, error);
}
