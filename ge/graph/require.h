#pragma once

#include "graph/ir.h"

/* The block that keeps the requirements of a node. */
GeBlock *requirements_home(const GeNode *node);
/* Keeps a copy, unless one of the last few says the same. */
void requirement_add(GeBlock *block, Requirement requirement);
/* Checks it on numbers. */
bool requirement_check(const Requirement *requirement, int64_t a, int64_t b, GError **error);
