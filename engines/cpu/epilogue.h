/* The activation at the end of a product or a depthwise convolution. */
#pragma once

#include "kernel.h"

typedef struct Epilogue {
  float low, high;   /* a clamp costs nothing while the sums are in registers */
  SpanFunc function; /* any other runs on the result while that is in the first cache; or NULL */
  float parameters[2][MAX_LANES];
} Epilogue;

/* With a NULL node, or one that has no "act", it does nothing. */
Epilogue epilogue_of(const Routines *routines, const GeNode *node);
/* Applies the function, if there is one, in place. */
void epilogue_finish(const Epilogue *epilogue, float *out, int64_t pitch, int64_t rows,
                     int64_t columns);
