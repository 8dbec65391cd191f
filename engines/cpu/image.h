/* A window sliding over a channels-last input. Fewer than three axes are filled up from the front.
 */
#pragma once

#include "kernel.h"

enum { Z, Y, X, AXES };

typedef struct Image {
  int64_t batches, batch_step;
  int64_t in[AXES], steps[AXES], out[AXES];
  int64_t kernel[AXES], strides[AXES], dilations[AXES], before[AXES], after[AXES];
} Image;

Image image_of(GeWindow window, const GeView *input, const GeView *output);

/* The distance between the pixels of a view that is dense but for that. */
int64_t pixel_pitch(const GeView *view);

/* A line runs along X. Lines are numbered through the batch, and the window covers this many. */
static inline int64_t image_window_lines(const Image *image) {
  return image->kernel[Z] * image->kernel[Y];
}

/* Lists the input lines under the window at an output line, with NULL for padding. Returns how many
 * of them lie within the input and its declared padding. */
int64_t image_list_lines(const Image *image, const float *input, int64_t line, const float **lines);
