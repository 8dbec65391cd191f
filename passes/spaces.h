#pragma once

#include "passes.h"

/* The memory that suits a value which no kernel produces: that of an engine which reads it, or
 * which computes what is assigned to it. NULL for the host's. */
const GeEngine *preferred_space(GeValue *value);
