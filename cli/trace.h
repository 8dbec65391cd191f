/* One run as Chrome's trace events, which Perfetto opens: a track per stream, a slice per kernel.
 */
#pragma once

#include "model.h"

bool trace_save(Model *model, const char *path, GError **error);
