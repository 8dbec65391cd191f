#include "image.h"

Image image_of(GeWindow window, const GeView *input, const GeView *output) {
  ge_window_fit(&window, input);
  Image image = {input->dims[0], input->strides[0], {1, 1, 1}, {0},
                 {1, 1, 1},      {1, 1, 1},         {1, 1, 1}, {1, 1, 1}};
  for (int i = 0, axis = AXES - window.rank; i < window.rank; i++, axis++) {
    image.in[axis] = input->dims[2 + i];
    image.steps[axis] = input->strides[2 + i];
    image.out[axis] = output->dims[2 + i];
    image.kernel[axis] = window.kernel[i];
    image.strides[axis] = window.strides[i];
    image.dilations[axis] = window.dilations[i];
    image.before[axis] = window.before[i];
    image.after[axis] = window.after[i];
  }
  return image;
}

int64_t pixel_pitch(const GeView *view) {
  for (int axis = view->rank - 1; axis >= 2; axis--) {
    if (view->dims[axis] != 1) return view->strides[axis];
  }
  return view->strides[0];
}

static int64_t position(const Image *image, int axis, int64_t out, int64_t tap) {
  return out * image->strides[axis] - image->before[axis] + tap * image->dilations[axis];
}

int64_t image_list_lines(const Image *image, const float *input, int64_t line,
                         const float **lines) {
  int64_t plane = line / image->out[Y], batch = plane / image->out[Z], counted = 0;
  for (int64_t i = 0; i < image->kernel[Z]; i++) {
    int64_t z = position(image, Z, plane - batch * image->out[Z], i);
    for (int64_t j = 0; j < image->kernel[Y]; j++) {
      int64_t y = position(image, Y, line - plane * image->out[Y], j);
      bool inside = z >= 0 && z < image->in[Z] && y >= 0 && y < image->in[Y];
      *lines++ = inside
                     ? input + batch * image->batch_step + z * image->steps[Z] + y * image->steps[Y]
                     : NULL;
      counted += z < image->in[Z] + image->after[Z] && y < image->in[Y] + image->after[Y];
    }
  }
  return counted;
}
