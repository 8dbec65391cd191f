/* The observer of a faked environment: it keeps graphs, schedules streams and checks runs. */
#pragma once

#include "heap.h"

typedef struct Watcher Watcher;

/* Adds itself to `env`. */
Watcher *watcher_new(GeEnv *env, Heap *heap);
void watcher_free(Watcher *watcher);

void watcher_set_seed(Watcher *watcher, uint32_t seed);
void watcher_keep_graph_after(Watcher *watcher, const char *pass);
const GeGraph *watcher_graph_after(Watcher *watcher, const char *pass);
