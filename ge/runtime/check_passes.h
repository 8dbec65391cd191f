#pragma once

#include "compile/context.h"

/* The work of ge_session_check_passes. The passes change `graph`. `inputs` has a tensor for each of
 * its Data nodes. */
bool check_passes(GeGraph *graph, const GePassContext *context, const GeTensor *const *inputs,
                  double tolerance, GError **error);
