/* Follows one run, and finds steps that use the wrong memory or that nothing orders. It goes by
 * events and activations, so it finds a race whether or not this run's order brought it out. */
#pragma once

#include "heap.h"

typedef struct Checker Checker;

Checker *checker_new(Heap *heap, int stream_count);
void checker_free(Checker *checker);

/* The arguments are those of GeObserver.after_step. */
bool checker_step(Checker *checker, const GeTask *task, int stream, const int *started, int count,
                  GError **error);
