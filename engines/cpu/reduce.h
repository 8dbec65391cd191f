#pragma once

#include "kernel.h"

/* Whether the node is a reduction that this engine has, and if so which. A mean is a sum. */
bool reduction_of(const GeNode *node, Reduction *reduction);
/* Combines the results of two parts of a line. */
double reduction_join(Reduction reduction, double a, double b);
