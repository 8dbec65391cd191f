/* Convolutions and pools: ops that slide a window over the axes after batch and channel. */
#include <inttypes.h>

#include "family.h"

#define WINDOW_ATTRS                                                      \
  OPTIONAL_ATTR("strides", INTS, 0), OPTIONAL_ATTR("dilations", INTS, 0), \
      OPTIONAL_ATTR("pads", INTS, 0),                                     \
      CHOICE_ATTR("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
#define CONV_ATTRS OPTIONAL_ATTR("kernel_shape", INTS, 0), WINDOW_ATTRS, INT_ATTR("group", 1)
#define POOL_ATTRS \
  REQUIRED_ATTR("kernel_shape", INTS, 0), WINDOW_ATTRS, BOOL_ATTR("ceil_mode", false)

static int64_t entry_or(const GeAttr *list, int index, int64_t fallback) {
  return list->count > 0 ? list->ints[index] : fallback;
}

GeWindow ge_node_window(const GeNode *node) {
  const char *auto_pad = ge_node_attr(node, "auto_pad")->s;
  const GeAttr *kernel = ge_node_attr(node, "kernel_shape");
  const GeAttr *pads = ge_node_attr(node, "pads");
  GeWindow window = {.rank = ge_node_input_type(node, 0)->rank - 2};
  if (g_str_equal(auto_pad, "SAME_UPPER")) window.auto_pad = GE_PAD_SAME_UPPER;
  if (g_str_equal(auto_pad, "SAME_LOWER")) window.auto_pad = GE_PAD_SAME_LOWER;
  for (int i = 0; i < window.rank; i++) {
    window.kernel[i] =
        kernel->count > 0 ? kernel->ints[i] : ge_node_input_type(node, 1)->dims[2 + i];
    window.strides[i] = entry_or(ge_node_attr(node, "strides"), i, 1);
    window.dilations[i] = entry_or(ge_node_attr(node, "dilations"), i, 1);
    if (g_str_equal(auto_pad, "NOTSET")) {
      window.before[i] = entry_or(pads, i, 0);
      window.after[i] = entry_or(pads, window.rank + i, 0);
    }
  }
  return window;
}

/* From its first tap to its last. */
static int64_t window_extent(const GeWindow *window, int i) {
  return (window->kernel[i] - 1) * window->dilations[i] + 1;
}

void ge_window_fit(GeWindow *window, const GeView *input) {
  if (window->auto_pad == GE_PAD_EXPLICIT) return;
  for (int i = 0; i < window->rank; i++) {
    int64_t left_for_last_window = (input->dims[2 + i] - 1) % window->strides[i] + 1;
    int64_t total = MAX(window_extent(window, i) - left_for_last_window, 0);
    window->before[i] = (total + (window->auto_pad == GE_PAD_SAME_LOWER)) / 2;
    window->after[i] = total - window->before[i];
  }
}

static bool check_window_list(const GeNode *node, const char *name, int length, int64_t least,
                              GError **error) {
  const GeAttr *list = ge_node_attr(node, name);
  return list->count == 0 ||
         (check_attr_length(list, length, error) && check_attr_range(list, least, error));
}

static bool check_window(const GeNode *node, GError **error) {
  int rank = ge_node_input_type(node, 0)->rank - 2;
  return check_input_rank(node, 0, 3, 2 + GE_MAX_WINDOW_RANK, error) &&
         check_window_list(node, "kernel_shape", rank, 1, error) &&
         check_window_list(node, "strides", rank, 1, error) &&
         check_window_list(node, "dilations", rank, 1, error) &&
         check_window_list(node, "pads", 2 * rank, 0, error);
}

/* Sets the type of the output: the input's, with these channels and a size per window position. */
static bool slide_window(GeNode *node, GeSize channels, bool ceil_mode, GError **error) {
  GeSizes *sizes = ge_node_sizes(node);
  GeWindow window = ge_node_window(node);
  GeType type = *ge_node_input_type(node, 0);
  type.dims[1] = channels;
  for (int i = 0; i < window.rank; i++) {
    GeSize last_start = ge_size_sub(sizes, type.dims[2 + i], 1);
    if (window.auto_pad == GE_PAD_EXPLICIT) {
      int64_t extent = window_extent(&window, i);
      /* With ceil_mode a window may overhang the padding, but must start before the input ends. */
      int64_t after = window.after[i];
      if (ceil_mode) after = MIN(after + window.strides[i] - 1, extent - 1);
      GeSize padded = ge_size_add(sizes, type.dims[2 + i], window.before[i] + after);
      if (!ge_node_require(node, extent, GE_AT_MOST, padded,
                           "the sizes of the window and the padded input", error)) {
        return false;
      }
      last_start = ge_size_sub(sizes, padded, extent);
    }
    type.dims[2 + i] = ge_size_add(sizes, ge_size_div(sizes, last_start, window.strides[i]), 1);
  }
  return set_result_type(node, &type);
}

static bool check_conv_kernel(const GeNode *node, GError **error) {
  const GeType *w = ge_node_input_type(node, 1);
  const GeAttr *kernel = ge_node_attr(node, "kernel_shape");
  for (int axis = 2; axis < w->rank; axis++) {
    GeSize size = w->dims[axis];
    if (!ge_size_is_constant(size) || size < 1 || size > INT32_MAX) {
      return ge_fail(error, GE_ERROR_TYPE,
                     "expected axis %d of the weight to have a constant size from 1 to %d", axis,
                     INT32_MAX);
    }
    if (entry_or(kernel, axis - 2, size) != size) {
      return ge_fail(error, GE_ERROR_TYPE,
                     "'kernel_shape' holds %" PRId64 "; expected %" PRId64 ", as in the weight",
                     kernel->ints[axis - 2], size);
    }
  }
  return true;
}

static bool require_conv_channels(GeNode *node, GError **error) {
  GeSizes *sizes = ge_node_sizes(node);
  const GeType *w = ge_node_input_type(node, 1);
  int64_t group = int_attr(node, "group");
  return check_attr_range(ge_node_attr(node, "group"), 1, error) &&
         ge_node_require(node, ge_node_input_type(node, 0)->dims[1], GE_EQUAL,
                         ge_size_mul(sizes, w->dims[1], group),
                         "the channels of the input and those that the weight reads", error) &&
         ge_node_require(node, w->dims[0], GE_EQUAL,
                         ge_size_mul(sizes, ge_size_div(sizes, w->dims[0], group), group),
                         "the output channels and a whole multiple of 'group'", error) &&
         require_per_channel(node, 2, w->dims[0], error);
}

static bool infer_conv(GeNode *node, GError **error) {
  int rank = ge_node_input_type(node, 0)->rank;
  return check_input_dtype(node, 0, REALS, error) && check_same_dtypes(node, 0, error) &&
         check_window(node, error) && check_input_rank(node, 1, rank, rank, error) &&
         check_conv_kernel(node, error) && require_conv_channels(node, error) &&
         slide_window(node, ge_node_input_type(node, 1)->dims[0], false, error);
}

const GeOp ge_op_Conv = {
    OP_HEAD(Conv, "a convolution over 1 to 3 axes", "x", "w", "bias"),
    .optional_inputs = 1,
    .attrs = GE_SCHEMA(CONV_ATTRS),
    .infer = infer_conv,
};

static bool infer_fused_conv(GeNode *node, GError **error) {
  return infer_conv(node, error) && check_activation(node, error) &&
         require_input_broadcasts(node, 3, result_type(node), error);
}

static void decompose_fused_conv(const GeNode *node, GeBuilder *b, GeValue **results) {
  GeValue *y = ge_emit(
      b, &ge_op_Conv, node,
      GE_INPUTS(ge_node_input(node, 0), ge_node_input(node, 1), ge_node_input(node, 2)), NULL);
  results[0] = emit_activation(b, node, emit_update(b, &ge_op_Add, y, ge_node_input(node, 3)));
}

const GeOp ge_op_FusedConv = {
    OP_HEAD(FusedConv, "act(Conv(x, w, bias) + residual)", "x", "w", "bias", "residual"),
    .optional_inputs = 2,
    .attrs = GE_SCHEMA(CONV_ATTRS, ACTIVATION_ATTRS),
    .infer = infer_fused_conv,
    .decompose = decompose_fused_conv,
};

static bool infer_pool(GeNode *node, GError **error) {
  const GeType *x = ge_node_input_type(node, 0);
  DtypeSet dtypes = ge_node_op(node) == &ge_op_MaxPool ? NUMBERS : REALS;
  return check_input_dtype(node, 0, dtypes, error) && check_window(node, error) &&
         check_attr_length(ge_node_attr(node, "kernel_shape"), x->rank - 2, error) &&
         slide_window(node, x->dims[1], int_attr(node, "ceil_mode"), error);
}

const GeOp ge_op_MaxPool = {
    OP_HEAD(MaxPool, "the maximum of each window", "x"),
    .attrs = GE_SCHEMA(POOL_ATTRS),
    .infer = infer_pool,
};

const GeOp ge_op_AveragePool = {
    OP_HEAD(AveragePool, "the mean of each window", "x"),
    .attrs = GE_SCHEMA(POOL_ATTRS, BOOL_ATTR("count_include_pad", false)),
    .infer = infer_pool,
};
