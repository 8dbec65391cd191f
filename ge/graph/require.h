#pragma once

#include "graph/ir.h"

/* Checks a requirement on numbers. The error does not name the node. */
bool requirement_check(const Requirement *requirement, int64_t a, int64_t b, GError **error);
