/* When a compiled graph's nodes run and its buffers live, with sizes for the model's inputs. */
#pragma once

#include "model.h"

enum { UNKNOWN_BYTES = -1 }; /* of a buffer whose size depends on data */

typedef struct Buffer {
  const GeValue *value;
  int slot;
  int first, last; /* the positions of the nodes that it lives between */
  int64_t bytes;
} Buffer;

typedef struct Stream {
  const char *name;
  int nodes;
} Stream;

typedef struct Schedule {
  const GeGraph *graph; /* NULL if nothing was compiled; the lists are then empty */
  GPtrArray *nodes;     /* those that a run goes through, in order */
  GArray *streams;      /* of Stream */
  GArray *buffers;      /* of Buffer: those that have a slot */
  GArray *slot_bytes;   /* of int64_t: each is as large as its largest buffer of known size */
  int64_t planned_bytes, unshared_bytes;
  int unknown_buffers;
} Schedule;

Schedule schedule_of(const Model *model);
void schedule_clear(Schedule *schedule);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schedule, schedule_clear)
