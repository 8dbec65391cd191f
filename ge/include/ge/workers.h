/* A session's threads, as kernels see them. */
#pragma once

#include <ge/base.h>

GE_BEGIN_DECLS

typedef struct GeWorkers GeWorkers;
typedef void (*GeWorkFunc)(const void *data, int64_t item, int worker);

/* The calling thread is one of them. */
int ge_workers_count(const GeWorkers *workers);

/* Calls `work` for each item in [0, count) and returns when all are done. Each worker starts on its
 * own contiguous share, so neighbouring items tend to meet one cache, then helps the others. If the
 * threads are busy with another run, the caller does all the items. */
void ge_workers_run(GeWorkers *workers, int64_t count, GeWorkFunc work, const void *data);

GE_END_DECLS
