#pragma once

#include <ge/env.h>

/* Whether every environment starts with it. */
bool op_is_built_in(const GeOp *op);
