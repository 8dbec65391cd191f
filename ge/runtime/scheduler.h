#pragma once

#include "runtime/machine.h"

/* Runs the streams of a prepared executor until none is left, or the data ends. */
bool scheduler_run(Executor *executor, GError **error);
