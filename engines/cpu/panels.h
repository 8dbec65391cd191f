/* The packed form of a product's weights. The columns are cut into panels of even width, each as
 * wide as one tile, and a panel is stored whole, one depth after another. */
#pragma once

#include "kernel.h"

typedef struct Panels {
  int64_t columns, vectors, count;
  int lanes;
} Panels;

static inline Panels panels_of(const Routines *routines, int64_t columns) {
  int64_t vectors = divide_up(columns, routines->lanes);
  return (Panels){columns, vectors, divide_up(vectors, routines->tile_vectors), routines->lanes};
}

/* Its first column. Times the depth, that is also where its weights start. */
static inline int64_t panel_start(const Panels *panels, int64_t index) {
  return part_start(panels->vectors, panels->count, index) * panels->lanes;
}

/* Packs one panel of a [depth, columns] matrix, and zeroes the columns past its end. */
void pack_panel(const Routines *routines, const GeView *matrix, int64_t index, float *packed);

typedef enum Packing {
  PACK_MATRICES,            /* [..., depth, columns], or a vector of depth */
  PACK_TRANSPOSED_MATRICES, /* [..., columns, depth] */
  PACK_FILTERS,             /* [groups * columns, channels, taps...]; a depth is (tap, channel) */
  PACK_DEPTHWISE,           /* [channels, 1, taps...]; each vector of channels has all its taps */
  PACK_WINOGRAD,            /* [columns, channels, 3, 3]; a depth is (plane, channel) */
} Packing;

/* Asks for an input of this type to be packed. */
void demand_packed(const Routines *routines, const GeNode *node, int port, Packing packing,
                   int64_t groups, GePortLayout *layout);
