#include "vector.h"

const Routines AT_LEVEL(routines) = {
    .name = G_STRINGIFY(LEVEL),
    .lanes = LANES,
    .tile_vectors = TILE_VECTORS,
    .tile_rows = {0, TILE_ROWS(1), TILE_ROWS(2), TILE_ROWS(3), TILE_ROWS(4)},
    .tile = AT_LEVEL(run_tile),
    .functions = AT_LEVEL(span_functions),
    .window_line = AT_LEVEL(window_line),
    .winograd_filter = AT_LEVEL(winograd_filter),
    .winograd_input = AT_LEVEL(winograd_input),
    .winograd_output = AT_LEVEL(winograd_output),
    .softmax = AT_LEVEL(softmax),
    .normalize = AT_LEVEL(normalize),
    .reduce_line = AT_LEVEL(reduce_line),
    .reduce_columns = AT_LEVEL(reduce_columns),
    .transpose = AT_LEVEL(transpose),
};
