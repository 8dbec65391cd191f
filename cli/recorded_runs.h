/* A folder with a TensorFlow graph, and the runs that TensorFlow made of it in one session. */
#pragma once

#include "compare.h"

bool has_recorded_runs(const char *folder);
/* Repeats them in order. The session should have no graphs or variables yet. */
bool check_recorded_runs(const GeEnv *env, GeSession *session, const char *folder,
                         Tolerance tolerance, GError **error);
