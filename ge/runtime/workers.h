#pragma once

#include <ge/workers.h>

enum { MAX_WORKERS = 1024 };

/* A count of 0 means as many as the affinity mask and the CPU quota allow. The threads start when
 * there is first work to share. */
GeWorkers *workers_new(int count);
void workers_free(GeWorkers *workers);
