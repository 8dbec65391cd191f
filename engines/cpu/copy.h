#pragma once

#include "kernel.h"

/* Copies between any strides, at any alignment. `from` broadcasts to `to`. `workers` may be NULL.
 */
void copy_view(const Routines *routines, GeWorkers *workers, const GeView *to, const GeView *from);

/* Fills `to` with `from`, starting at `before` on each axis, and with `filler` around it. */
void copy_padded(const Routines *routines, GeWorkers *workers, const GeView *to, const GeView *from,
                 const int64_t *before, const void *filler);

/* The part of a view that has `count` positions along `axis`, from `first` on. */
GeView view_slice(const GeView *view, int axis, int64_t first, int64_t count);
