#pragma once

#include "runtime/program.h"

Store *session_store(GeSession *session);
/* -1 if there is no such graph. */
int session_output_count(GeSession *session, uint32_t id, GError **error);
bool session_run(GeSession *session, uint32_t id, const Call *call, GError **error);
