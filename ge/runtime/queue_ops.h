#pragma once

#include "runtime/machine.h"

/* At the end of a run, gives back the batches of the step that was not finished. If it failed,
 * those that it used are dropped, since they would only fail it again. So are those that have
 * already changed a variable or a queue. */
void settle_batches(Executor *executor, bool step_failed);
