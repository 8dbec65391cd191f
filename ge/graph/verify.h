#pragma once

#include "graph/ir.h"

/* Checks one node's op, ports, attributes and edges. The error does not name it. */
bool node_verify(const GeNode *node, GError **error);
