/* The record of engine calls, and the fault that may strike one. Any thread may use it. */
#pragma once

#include <ge/fakes.h>

typedef struct Log Log;

Log *log_new(void);
void log_free(Log *log);

/* Records a call, of which it fills in `faulted` and `text`. False if the call is to fail. */
bool log_call(Log *log, GeFakeCall call, GError **error);
GArray *log_calls(Log *log, unsigned kinds);
void log_clear(Log *log);
void log_set_fault(Log *log, const GeFakeFault *fault);
