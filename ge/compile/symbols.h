#pragma once

#include "compile/plan.h"

/* Gives each requirement to the step that binds the last of its symbols. Fails if a step uses a
 * size that nothing binds. */
bool plan_place_requirements(Plan *plan, GError **error);
