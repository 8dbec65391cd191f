/* Conv and the pools. */
#include "kernels.h"

typedef struct Sliding {
  GeWindow window;
  int64_t groups;   /* of a Conv */
  bool counts_pads; /* of an AveragePool */
} Sliding;

/* The taps of one window that fall on the input. The axes that it lacks have one tap. */
typedef struct Taps {
  int64_t first[GE_MAX_WINDOW_RANK]; /* in the kernel */
  int64_t count[GE_MAX_WINDOW_RANK];
  int64_t strides[GE_MAX_WINDOW_RANK]; /* from tap to tap in the input, in elements */
  int64_t offset;                      /* of the first in the input */
  double padded_count;                 /* of those that fall on the input or its padding */
} Taps;

/* How many of a window's taps, the first being at `start`, come before `limit`. */
static int64_t taps_before(const GeWindow *window, int i, int64_t start, int64_t limit) {
  if (limit <= start) return 0;
  return MIN((limit - start - 1) / window->dilations[i] + 1, window->kernel[i]);
}

/* `position` counts through one channel of the output, row-major. */
static Taps find_taps(const GeTask *task, int64_t position) {
  const GeWindow *window = &((const Sliding *)task->state)->window;
  const GeView *x = task->inputs[0];
  const int64_t *output_dims = task->outputs[0]->dims + 2;
  Taps taps = {.count = {1, 1, 1}, .padded_count = 1};
  for (int i = window->rank - 1; i >= 0; position /= output_dims[i--]) {
    int64_t start = position % output_dims[i] * window->strides[i] - window->before[i];
    int64_t length = x->dims[2 + i];
    taps.first[i] = taps_before(window, i, start, 0);
    taps.count[i] = taps_before(window, i, start, length) - taps.first[i];
    taps.strides[i] = window->dilations[i] * x->strides[2 + i];
    taps.offset += (start + taps.first[i] * window->dilations[i]) * x->strides[2 + i];
    taps.padded_count *= (double)taps_before(window, i, start, length + window->after[i]);
  }
  return taps;
}

static void bind_window(GeTask *task) {
  Sliding *sliding = task->state;
  *sliding = (Sliding){.window = ge_node_window(task->node)};
  ge_window_fit(&sliding->window, task->inputs[0]);
}

/* The product of the sizes from `axis` on. */
static int64_t count_from_axis(const GeView *view, int axis) {
  GeView inner = view_axes(view, axis, view->rank);
  return ge_view_count(&inner);
}

static void bind_conv(GeTask *task) {
  bind_window(task);
  ((Sliding *)task->state)->groups = ge_node_attr(task->node, "group")->i;
  task->scratch_size = panel_scratch_size(count_from_axis(task->inputs[1], 1));
}

/* Fills a zeroed column, laid out as one filter is, from the channels of one sample's group. */
static void read_patch(const GeWindow *window, const GeView *x, const Taps *taps, Number *column) {
  int64_t kernel[] = {1, 1, 1};
  for (int i = 0; i < window->rank; i++) kernel[i] = window->kernel[i];
  int64_t size = (int64_t)ge_dtype_size(x->dtype);
  for (int64_t channel = 0; channel < x->dims[1]; channel++) {
    for (int64_t i = 0; i < taps->count[0]; i++) {
      for (int64_t j = 0; j < taps->count[1]; j++) {
        int64_t line = (channel * kernel[0] + taps->first[0] + i) * kernel[1] + taps->first[1] + j;
        int64_t offset =
            taps->offset + channel * x->strides[1] + i * taps->strides[0] + j * taps->strides[1];
        for (int64_t k = 0; k < taps->count[2]; k++) {
          const char *element = (char *)x->data + (offset + k * taps->strides[2]) * size;
          column[line * kernel[2] + taps->first[2] + k] =
              load_number(x->dtype, DOMAIN_REAL, element);
        }
      }
    }
  }
}

/* The part of an axis that belongs to one group. */
static GeView group_part(const GeTask *task, GeView view, int axis, int64_t group) {
  int64_t share = view.dims[axis] / ((const Sliding *)task->state)->groups;
  return view_narrow(view, axis, group * share, share);
}

/* A product of the group's filters with columns, one for each position of the window. */
static void convolve_group(const GeTask *task, int64_t sample, int64_t group) {
  const GeWindow *window = &((const Sliding *)task->state)->window;
  GeView x = group_part(task, view_narrow(*task->inputs[0], 0, sample, 1), 1, group);
  GeView y = group_part(task, view_narrow(*task->outputs[0], 0, sample, 1), 1, group);
  GeView w = group_part(task, *task->inputs[1], 0, group);
  GeView bias = task->inputs[2] ? group_part(task, *task->inputs[2], 0, group)
                                : (GeView){&(double){0}, GE_FLOAT64};
  GeView first_channel = view_narrow(y, 1, 0, 1);
  int64_t area = ge_view_count(&first_channel);
  int64_t channel_step = y.strides[1] * (int64_t)ge_dtype_size(y.dtype);
  Cursor filters = cursor_start(&w);
  Cursor biases = cursor_start(&bias);
  Cursor positions = cursor_start(&first_channel);
  for (int64_t first = 0; first < area; first += PANEL_COLUMNS) {
    Panel panel = panel_in_scratch(task, count_from_axis(&w, 1), area - first);
    char *outputs[PANEL_COLUMNS];
    for (int64_t i = 0; i < panel.count * panel.depth; i++) panel.columns[i].real = 0;
    for (int64_t column = 0; column < panel.count; column++) {
      Taps taps = find_taps(task, first + column);
      read_patch(window, &x, &taps, panel.columns + column * panel.depth);
      outputs[column] = cursor_next(&positions);
    }
    for (int64_t channel = 0; channel < y.dims[1]; channel++) {
      double shift = cursor_read(&biases, DOMAIN_REAL).real;
      panel_read_row(&panel, &filters, DOMAIN_REAL);
      for (int64_t column = 0; column < panel.count; column++) {
        Number sum = {.real = panel_dot(&panel, column, DOMAIN_REAL).real + shift};
        store_number(y.dtype, DOMAIN_REAL, outputs[column] + channel * channel_step, sum);
      }
    }
  }
}

static bool run_conv(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Sliding *sliding = task->state;
  for (int64_t sample = 0; sample < task->outputs[0]->dims[0]; sample++) {
    for (int64_t group = 0; group < sliding->groups; group++) convolve_group(task, sample, group);
  }
  return true;
}

const GeKernel reference_conv = {bind_conv, run_conv, .state_size = sizeof(Sliding)};

static void bind_pool(GeTask *task) {
  bind_window(task);
  ((Sliding *)task->state)->counts_pads = ge_node_attr(task->node, "count_include_pad")->i;
}

/* The input with the taps of one window in place of its spatial axes. */
static GeView view_taps(GeView x, const Taps *taps) {
  for (int axis = 2; axis < x.rank; axis++) {
    x.dims[axis] = taps->count[axis - 2];
    x.strides[axis] = taps->strides[axis - 2];
  }
  if (ge_view_count(&x) > 0) {
    x.data = (char *)x.data + taps->offset * (int64_t)ge_dtype_size(x.dtype);
  }
  return x;
}

static bool run_pool(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Sliding *sliding = task->state;
  bool is_max = ge_node_op(task->node) == &ge_op_MaxPool;
  const GeView *y = task->outputs[0];
  Domain domain = domain_of(y->dtype);
  GeView channels = view_axes(y, 0, 2);
  GeView area = view_axes(y, 2, y->rank);
  Cursor positions = cursor_start(&area);
  for (int64_t position = 0; position < ge_view_count(&area); position++) {
    Taps taps = find_taps(task, position);
    GeView windows = view_taps(*task->inputs[0], &taps);
    int64_t count = count_from_axis(&windows, 2);
    double divisor = sliding->counts_pads ? taps.padded_count : (double)MAX(count, 1);
    channels.data = cursor_next(&positions);
    Cursor input = cursor_start(&windows);
    Cursor output = cursor_start(&channels);
    for (int64_t left = ge_view_count(&channels); left > 0; left--) {
      Number result = reduce_elements(is_max ? GE_FUNCTION_Max : GE_FUNCTION_Add, &input, count);
      if (!is_max) result.real /= divisor;
      cursor_write(&output, domain, result);
    }
  }
  return true;
}

const GeKernel reference_pool = {bind_pool, run_pool, .state_size = sizeof(Sliding)};
