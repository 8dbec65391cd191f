#pragma once

#include "compile/plan.h"

/* Takes a graph that the passes are done with. Compiles its kernels and computes its constants. */
Plan *plan_link(GeGraph *graph, const GePassContext *context, GError **error);
