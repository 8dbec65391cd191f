#pragma once

#include "graph/ir.h"

bool graph_check_acyclic(const GeGraph *graph, GError **error);
