/* A convolution runs in one of three ways. */
#pragma once

#include "image.h"

enum { INPUT, WEIGHTS, BIAS, RESIDUAL }; /* its ports */

/* One filter for each channel, which the window kernels run. */
bool is_depthwise(const GeNode *node);
/* Whether Winograd's method applies, and is likely to be the faster. */
bool suits_winograd(const Routines *routines, const GeNode *node);
