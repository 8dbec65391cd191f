/* The oracle and the fallback: plain scalar C that runs every primitive, in every type, on any
 * strides. */
#pragma once

#include <ge/engine.h>

extern const GeEngine ge_engine_reference;
