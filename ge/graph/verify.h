#pragma once

#include "graph/ir.h"

/* Checks one node's op, ports, attributes and edges. The error does not name it. */
bool node_verify(const GeNode *node, GError **error);
/* Its inputs alone. The node has an op. */
bool node_verify_inputs(const GeNode *node, GError **error);
