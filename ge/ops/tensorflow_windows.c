/* TensorFlow's convolutions and pools, and their gradients, which are convolutions too.
 *
 * An image here has its channels first, and a weight is [out, in / groups, window...], as Conv has
 * them. A filter is TensorFlow's [window..., in / groups, out], or for a depthwise convolution
 * [window..., in, out / in]. */
#include <math.h>

#include "tensorflow.h"

#define WINDOW_ATTRS                                                                      \
  REQUIRED_ATTR("strides", INTS, 0), CHOICE_ATTR("padding", "VALID", "SAME", "EXPLICIT"), \
      OPTIONAL_ATTR("explicit_paddings", INTS, 0), DATA_FORMAT_ATTR
#define CONV_SCHEMA \
  GE_SCHEMA(WINDOW_ATTRS, OPTIONAL_ATTR("dilations", INTS, 0), BOOL_ATTR("depthwise", false))
#define POOL_SCHEMA GE_SCHEMA(WINDOW_ATTRS, REQUIRED_ATTR("ksize", INTS, 0))

static int channel_axis(const GeNode *node, int rank) {
  return has_channels_first(node) ? 1 : rank - 1;
}

static GeValue *emit_to_image(GeBuilder *b, const GeNode *node, GeValue *value) {
  return emit_move_axis(b, value, channel_axis(node, ge_value_type(value)->rank), 1);
}

static GeValue *emit_from_image(GeBuilder *b, const GeNode *node, GeValue *image) {
  return emit_move_axis(b, image, 1, channel_axis(node, ge_value_type(image)->rank));
}

/* A list with `width` entries for each axis, of which those for batch and channel are `neutral`.
 * It fills one of `lists` for each entry. */
static bool read_spatial(const GeNode *node, const char *name, int rank, int64_t neutral,
                         int64_t *const *lists, int width, GError **error) {
  const GeAttr *list = ge_node_attr(node, name);
  if (list->count > 0 &&
      !(check_attr_length(list, width * rank, error) && check_attr_range(list, neutral, error))) {
    return false;
  }
  for (int i = 0; i < width * rank; i++) {
    int64_t entry = list->count > 0 ? list->ints[i] : neutral;
    int axis = i / width;
    if (axis != 0 && axis != channel_axis(node, rank)) {
      lists[i % width][axis - 1 - has_channels_first(node)] = entry;
    } else if (entry != neutral) {
      return ge_fail(error, GE_ERROR_UNSUPPORTED, "'%s' reaches across the batch or the channels",
                     name);
    }
  }
  return true;
}

/* For images like input `port`. A convolution's kernel is left to read_filter. */
static bool read_window(const GeNode *node, int port, GeWindow *window, GError **error) {
  int rank = ge_node_input_type(node, port)->rank;
  bool same = g_str_equal(ge_node_attr(node, "padding")->s, "SAME");
  *window = (GeWindow){rank - 2, same ? GE_PAD_SAME_UPPER : GE_PAD_EXPLICIT};
  return check_input_rank(node, port, 3, 2 + GE_MAX_WINDOW_RANK, error) &&
         read_spatial(node, "ksize", rank, 1, (int64_t *[]){window->kernel}, 1, error) &&
         read_spatial(node, "strides", rank, 1, (int64_t *[]){window->strides}, 1, error) &&
         read_spatial(node, "dilations", rank, 1, (int64_t *[]){window->dilations}, 1, error) &&
         read_spatial(node, "explicit_paddings", rank, 0,
                      (int64_t *[]){window->before, window->after}, 2, error);
}

static bool check_fixed(const GeSize *dims, int count, const char *what, GError **error) {
  for (int i = 0; i < count; i++) {
    if (dims[i] >= 1 && dims[i] <= INT32_MAX) continue;
    return ge_fail(error, GE_ERROR_UNSUPPORTED, "%s must be constants from 1 to %d", what,
                   INT32_MAX);
  }
  return true;
}

/* Fills in the kernel and the number of groups, and gives the filter the shape of a grouped one. */
static bool read_filter(const GeNode *node, GeType *filter, GeSize channels, GeWindow *window,
                        int64_t *groups, GError **error) {
  if (!require_size(node, filter->rank, GE_EQUAL, window->rank + 2,
                    "the ranks of the filter and the image", error) ||
      !check_fixed(filter->dims, filter->rank, "the sizes of the filter", error)) {
    return false;
  }
  for (int i = 0; i < window->rank; i++) window->kernel[i] = filter->dims[i];
  GeSize *in = &filter->dims[window->rank], *out = in + 1;
  *groups = ge_size_is_constant(channels) ? MAX(channels / *in, 1) : 1;
  if (int_attr(node, "depthwise")) {
    *groups = *in;
    *out *= *in;
    *in = 1;
  }
  return true;
}

/* The shape that an input holds. */
static bool read_shape_input(GeBuilder *b, const GeNode *node, int port, int rank, GeType *type) {
  const GeSize *contents = ge_value_contents(emit_known_sizes(b, ge_node_input(node, port)));
  if (!contents || !require_size(node, ge_type_count(ge_node_input_type(node, port)), GE_EQUAL,
                                 rank, "the length of a shape and the rank", ge_builder_error(b))) {
    return false;
  }
  type->rank = rank;
  for (int axis = 0; axis < rank; axis++) type->dims[axis] = contents[axis];
  return true;
}

static GeValue *emit_weight(GeBuilder *b, GeValue *filter, const GeType *grouped) {
  int last = grouped->rank - 1;
  GeValue *weight = ge_emit_reshape(b, filter, grouped->dims, grouped->rank);
  return emit_move_axis(b, emit_move_axis(b, weight, last, 0), last, 1);
}

/* A Conv if there is a weight, and otherwise the pool `op`. */
static GeValue *emit_windowed(GeBuilder *b, const GeOp *op, GeValue *image, GeValue *weight,
                              const GeWindow *window, int64_t groups) {
  int rank = window->rank;
  int64_t pads[2 * GE_MAX_WINDOW_RANK];
  for (int i = 0; i < rank; i++) {
    pads[i] = window->before[i];
    pads[rank + i] = window->after[i];
  }
  return ge_emit(
      b, op, NULL, GE_INPUTS(image, weight),
      GE_ATTRS(weight ? ge_attr_int("group", groups)
                      : ge_attr_ints("kernel_shape", window->kernel, rank),
               ge_attr_ints("strides", window->strides, rank),
               ge_attr_ints("dilations", window->dilations, rank),
               window->auto_pad == GE_PAD_EXPLICIT ? ge_attr_ints("pads", pads, 2 * rank)
                                                   : ge_attr_string("auto_pad", "SAME_UPPER")));
}

static void decompose_conv(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeWindow window;
  if (!read_window(node, 0, &window, ge_builder_error(b))) return;
  GeValue *x = emit_to_image(b, node, ge_node_input(node, 0));
  GeType filter = *ge_node_input_type(node, 1);
  int64_t groups;
  if (!read_filter(node, &filter, ge_value_type(x)->dims[1], &window, &groups,
                   ge_builder_error(b))) {
    return;
  }
  GeValue *weight = emit_weight(b, ge_node_input(node, 1), &filter);
  results[0] = emit_from_image(b, node, emit_windowed(b, &ge_op_Conv, x, weight, &window, groups));
}

const GeOp ge_op_TfConv = {
    TF_HEAD(Conv, "x", "filter"),
    .attrs = CONV_SCHEMA,
    .decompose = decompose_conv,
};

static void decompose_pool(const GeNode *node, GeBuilder *b, GeValue **results) {
  const GeOp *op = ge_node_op(node) == &ge_op_TfMaxPool ? &ge_op_MaxPool : &ge_op_AveragePool;
  GeWindow window;
  if (!read_window(node, 0, &window, ge_builder_error(b))) return;
  GeValue *x = emit_to_image(b, node, ge_node_input(node, 0));
  results[0] = emit_from_image(b, node, emit_windowed(b, op, x, NULL, &window, 1));
}

const GeOp ge_op_TfMaxPool = {TF_HEAD(MaxPool, "x"), .attrs = POOL_SCHEMA,
                              .decompose = decompose_pool};
const GeOp ge_op_TfAvgPool = {TF_HEAD(AvgPool, "x"), .attrs = POOL_SCHEMA,
                              .decompose = decompose_pool};

/* Gradients */

/* A window with its padding worked out, between an input and an output of known spatial sizes. */
typedef struct Sweep {
  GeWindow window;
  int64_t in[GE_MAX_WINDOW_RANK], out[GE_MAX_WINDOW_RANK];
  GeValue *dy; /* as an image */
} Sweep;

static int64_t reach(const GeWindow *window, int i) {
  return (window->kernel[i] - 1) * window->dilations[i];
}

/* Completes a sweep that has its window. `x` is the input's shape, in the node's format. */
static bool fit_sweep(GeBuilder *b, const GeNode *node, const GeType *x, GeValue *dy,
                      Sweep *sweep) {
  GeWindow *window = &sweep->window;
  const GeSize *spatial = x->dims + 1 + has_channels_first(node);
  if (!check_fixed(spatial, window->rank, "the spatial sizes of the input", ge_builder_error(b))) {
    return false;
  }
  GeView input = {0};
  for (int i = 0; i < window->rank; i++) input.dims[2 + i] = sweep->in[i] = spatial[i];
  ge_window_fit(window, &input);
  window->auto_pad = GE_PAD_EXPLICIT;

  dy = emit_to_image(b, node, dy);
  GeType type = *ge_value_type(dy);
  for (int i = 0; i < window->rank; i++) {
    int64_t starts = sweep->in[i] + window->before[i] + window->after[i] - reach(window, i);
    sweep->out[i] = MAX(starts + window->strides[i] - 1, 0) / window->strides[i];
    require_size(node, type.dims[2 + i], GE_EQUAL, sweep->out[i],
                 "the sizes of the gradient and the forward output", ge_builder_error(b));
    type.dims[2 + i] = sweep->out[i];
  }
  sweep->dy = ge_emit_reshape(b, dy, type.dims, type.rank);
  return !ge_builder_failed(b);
}

/* The same elements as [first, second, spatial...]. */
static GeValue *emit_as_image(GeBuilder *b, GeValue *value, GeSize first, GeSize second,
                              const int64_t *spatial, int rank) {
  GeSize dims[2 + GE_MAX_WINDOW_RANK] = {first, second};
  for (int i = 0; i < rank; i++) dims[2 + i] = spatial[i];
  return ge_emit_reshape(b, value, dims, 2 + rank);
}

/* Cuts axis `split`, 0 or 1, into groups; then swaps the first two axes within each group. */
static GeValue *emit_swap_in_groups(GeBuilder *b, GeValue *value, int split, int64_t groups) {
  GeSizes *sizes = ge_node_sizes(ge_value_node(value));
  GeType type = *ge_value_type(value);
  GeSize whole = type.dims[1 - split], share = ge_size_div(sizes, type.dims[split], groups);
  GeSize area = ge_size_product(sizes, type.dims + 2, type.rank - 2);
  GeValue *grouped = ge_emit_reshape(
      b, value,
      split ? (GeSize[]){whole, groups, share, area} : (GeSize[]){groups, share, whole, area}, 4);
  grouped =
      emit_transpose(b, grouped, split ? (int64_t[]){2, 1, 0, 3} : (int64_t[]){0, 2, 1, 3}, 4);
  type.dims[split] = ge_size_mul(sizes, whole, groups);
  type.dims[1 - split] = share;
  return ge_emit_reshape(b, grouped, type.dims, type.rank);
}

/* With `stride` - 1 zeros after each position of an axis. */
static GeValue *emit_spread(GeBuilder *b, GeValue *value, int axis, int64_t stride) {
  if (stride == 1) return value;
  GeType type = *ge_value_type(value);
  type.dims[axis] = ge_size_mul(ge_node_sizes(ge_value_node(value)), type.dims[axis], stride);
  value = emit_pad(b, emit_unsqueeze(b, value, axis + 1), axis + 1, 0, stride - 1, NULL);
  return ge_emit_reshape(b, value, type.dims, type.rank);
}

/* The gradient at a Conv's input: the spread gradient, convolved with the mirrored weight. */
static GeValue *emit_input_gradient(GeBuilder *b, const Sweep *sweep, GeValue *dy, GeValue *weight,
                                    int64_t groups) {
  const GeWindow *forward = &sweep->window;
  GeWindow backward = *forward;
  weight = emit_swap_in_groups(b, weight, 0, groups);
  for (int i = 0; i < forward->rank; i++) {
    int64_t stride = forward->strides[i], before = forward->before[i];
    dy = emit_pad(b, emit_spread(b, dy, 2 + i, stride), 2 + i, reach(forward, i) - before,
                  sweep->in[i] + before - sweep->out[i] * stride, NULL);
    weight = emit_reverse(b, weight, 2 + i);
    backward.strides[i] = 1;
    backward.before[i] = backward.after[i] = 0;
  }
  return emit_windowed(b, &ge_op_Conv, dy, weight, &backward, groups);
}

static void decompose_conv_input_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  Sweep sweep;
  GeType x, filter = *ge_node_input_type(node, 1);
  int64_t groups;
  if (!read_window(node, 2, &sweep.window, ge_builder_error(b)) ||
      !read_shape_input(b, node, 0, sweep.window.rank + 2, &x) ||
      !read_filter(node, &filter, x.dims[channel_axis(node, x.rank)], &sweep.window, &groups,
                   ge_builder_error(b)) ||
      !fit_sweep(b, node, &x, ge_node_input(node, 2), &sweep)) {
    return;
  }
  GeValue *weight = emit_weight(b, ge_node_input(node, 1), &filter);
  results[0] = emit_from_image(b, node, emit_input_gradient(b, &sweep, sweep.dy, weight, groups));
}

const GeOp ge_op_TfConvBackpropInput = {
    TF_HEAD(ConvBackpropInput, "input_sizes", "filter", "dy"),
    .attrs = CONV_SCHEMA,
    .decompose = decompose_conv_input_grad,
};

/* The gradient slides over the input. Batch and channels trade roles, as do strides and dilations.
 */
static void decompose_conv_filter_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  const GeType *x = ge_node_input_type(node, 0);
  Sweep sweep;
  GeType filter;
  if (!read_window(node, 0, &sweep.window, ge_builder_error(b)) ||
      !read_shape_input(b, node, 1, x->rank, &filter)) {
    return;
  }
  GeType grouped = filter;
  int64_t groups;
  if (!read_filter(node, &grouped, x->dims[channel_axis(node, x->rank)], &sweep.window, &groups,
                   ge_builder_error(b)) ||
      !fit_sweep(b, node, x, ge_node_input(node, 2), &sweep)) {
    return;
  }
  GeWindow traded = sweep.window;
  for (int i = 0; i < traded.rank; i++) {
    traded.strides[i] = sweep.window.dilations[i];
    traded.dilations[i] = sweep.window.strides[i];
  }
  GeValue *image =
      emit_swap_in_groups(b, emit_to_image(b, node, ge_node_input(node, 0)), 1, groups);
  GeValue *dw =
      emit_windowed(b, &ge_op_Conv, image, emit_move_axis(b, sweep.dy, 1, 0), &traded, groups);
  for (int i = 0; i < traded.rank; i++) dw = emit_slice(b, dw, 2 + i, 0, traded.kernel[i], 1);
  dw = emit_move_axis(b, emit_move_axis(b, dw, 0, x->rank - 1), 0, x->rank - 1);
  results[0] = ge_emit_reshape(b, dw, filter.dims, filter.rank);
}

const GeOp ge_op_TfConvBackpropFilter = {
    TF_HEAD(ConvBackpropFilter, "x", "filter_sizes", "dy"),
    .attrs = CONV_SCHEMA,
    .decompose = decompose_conv_filter_grad,
};

/* A pool treats each channel alone, so its gradients work on images of one channel. */
static GeValue *emit_planes(GeBuilder *b, GeValue *image) {
  const GeType *type = ge_value_type(image);
  GeSize planes = ge_size_product(ge_node_sizes(ge_value_node(image)), type->dims, 2);
  return emit_as_image(b, image, planes, 1, type->dims + 2, MAX(type->rank - 2, 0));
}

static GeValue *emit_pool_gradient(GeBuilder *b, const GeNode *node, const Sweep *sweep,
                                   GeValue *shares, GeValue *weight) {
  const GeSize *dims = ge_value_type(sweep->dy)->dims;
  GeValue *dx = emit_input_gradient(b, sweep, shares, weight, 1);
  return emit_from_image(b, node,
                         emit_as_image(b, dx, dims[0], dims[1], sweep->in, sweep->window.rank));
}

static GeValue *emit_plane_of_ones(GeBuilder *b, const Sweep *sweep, const int64_t *spatial) {
  int rank = sweep->window.rank;
  GeValue *ones = GE_EMIT(b, Expand, GE_INPUTS(emit_number(b, sweep->dy, 1)),
                          ge_attr_sizes("shape", spatial, rank));
  return emit_as_image(b, ones, 1, 1, spatial, rank);
}

static void decompose_avg_pool_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  Sweep sweep;
  GeType x;
  if (!read_window(node, 1, &sweep.window, ge_builder_error(b)) ||
      !read_shape_input(b, node, 0, sweep.window.rank + 2, &x) ||
      !fit_sweep(b, node, &x, ge_node_input(node, 1), &sweep)) {
    return;
  }
  GeValue *taps = emit_plane_of_ones(b, &sweep, sweep.window.kernel);
  GeValue *counts = emit_windowed(b, &ge_op_Conv, emit_plane_of_ones(b, &sweep, sweep.in), taps,
                                  &sweep.window, 1);
  GeValue *shares = GE_APPLY(b, Div, emit_planes(b, sweep.dy), counts);
  results[0] = emit_pool_gradient(b, node, &sweep, shares, taps);
}

const GeOp ge_op_TfAvgPoolGrad = {
    TF_HEAD(AvgPoolGrad, "input_sizes", "dy"),
    .attrs = POOL_SCHEMA,
    .decompose = decompose_avg_pool_grad,
};

static GeValue *emit_iota(GeBuilder *b, GeSize count) {
  return ge_emit(b, &ge_op_Iota, NULL, NULL, 0, GE_ATTRS(ge_attr_sizes("shape", &count, 1)));
}

/* What each window of some planes covers, as [planes, taps, positions...]. */
static GeValue *emit_patches(GeBuilder *b, const Sweep *sweep, GeValue *planes, GeSize taps) {
  const GeWindow *window = &sweep->window;
  GeValue *patches = planes, *lowest = emit_number(b, planes, -INFINITY);
  for (int i = 0; i < window->rank; i++) {
    int axis = 2 + 2 * i; /* an axis of taps has gone in front for each one so far */
    GeValue *starts =
        GE_APPLY(b, Mul, emit_iota(b, sweep->out[i]), emit_integers(b, &window->strides[i], 1));
    GeValue *indices =
        GE_APPLY(b, Add, emit_unsqueeze(b, emit_iota(b, window->kernel[i]), 1), starts);
    patches = emit_pad(b, patches, axis, window->before[i], window->after[i], lowest);
    patches = GE_EMIT(b, Gather, GE_INPUTS(patches, indices), ge_attr_int("axis", axis));
    patches = emit_move_axis(b, patches, axis, 2 + i);
  }
  return emit_as_image(b, patches, ge_value_type(planes)->dims[0], taps, sweep->out, window->rank);
}

/* Each gradient goes to the first maximum of its window: it is put in that tap's channel, and a
 * weight with one 1 for each tap takes it to its place. */
static void decompose_max_pool_grad(const GeNode *node, GeBuilder *b, GeValue **results) {
  Sweep sweep;
  if (!read_window(node, 0, &sweep.window, ge_builder_error(b)) ||
      !fit_sweep(b, node, ge_node_input_type(node, 0), ge_node_input(node, 2), &sweep)) {
    return;
  }
  int rank = sweep.window.rank;
  GeSize count = ge_size_product(ge_node_sizes(node), sweep.window.kernel, rank);
  GeValue *x = emit_planes(b, emit_to_image(b, node, ge_node_input(node, 0)));
  GeValue *winner = GE_EMIT(b, ArgMax, GE_INPUTS(emit_patches(b, &sweep, x, count)),
                            ge_attr_int("axis", 1), ge_attr_bool("keepdims", false));
  GeValue *taps = emit_iota(b, count);
  GeValue *won = emit_move_axis(b, emit_one_hot(b, winner, taps), 1 + rank, 1);
  GeValue *shares = GE_APPLY(b, Where, won, emit_planes(b, sweep.dy), emit_number(b, sweep.dy, 0));
  GeValue *weight = emit_cast(b, emit_one_hot(b, taps, taps), ge_value_type(sweep.dy)->dtype);
  results[0] = emit_pool_gradient(b, node, &sweep, shares,
                                  emit_as_image(b, weight, count, 1, sweep.window.kernel, rank));
}

const GeOp ge_op_TfMaxPoolGrad = {
    TF_HEAD(MaxPoolGrad, "x", "y", "dy"),
    .attrs = POOL_SCHEMA,
    .decompose = decompose_max_pool_grad,
};
