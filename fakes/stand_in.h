/* Kernels for what a fake claims and the evaluator does not run whole, such as a composite. */
#pragma once

#include <ge/fakes.h>

/* The kernel runs the node alone, in a session on the reference engine. It takes any strides. */
bool stand_in_compile(const GeNode *node, GeKernel *kernel, GError **error);
