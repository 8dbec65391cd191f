/* Four lanes, which SSE2 and NEON both have. vector.h has a portable form of all the rest. */
#pragma once

#define LANES 4
#define TILE_VECTORS 2
#define TILE_ROWS(vectors) ((vectors) == 2 ? 5 : 8)
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
