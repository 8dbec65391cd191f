/* What the composites that stand for TensorFlow's ops share. Each has the ports, attributes and
 * defaults of the op that it is named after. */
#pragma once

#include "family.h"

#define TF_NAME(op) .name = "Tf" #op, .summary = "TensorFlow's " #op
/* The start of the record of an op with one output. The names of its inputs come last. */
#define TF_HEAD(op, ...) TF_NAME(op), .inputs = GE_NAMES(__VA_ARGS__), .outputs = GE_NAMES("y")

/* clang-format off */
#define DTYPE_ATTR(name, value) {.fallback = {name, GE_ATTR_DTYPE, .i = (value)}}
/* clang-format on */
#define DATA_FORMAT_ATTR CHOICE_ATTR("data_format", "NHWC", "NCHW", "NDHWC", "NCDHW")

static inline bool has_channels_first(const GeNode *node) {
  return g_str_has_prefix(ge_node_attr(node, "data_format")->s, "NC");
}

/* tensorflow_shapes.c */

/* An input that holds one constant axis, counted from the front. */
bool read_axis_input(const GeNode *node, int port, int rank, int *axis, GError **error);
/* A constant vector of int64. */
GeValue *emit_integers(GeBuilder *b, const int64_t *numbers, int64_t count);
/* The size of one axis, as an int64 scalar. */
GeValue *emit_size_of_axis(GeBuilder *b, GeValue *value, int axis);
/* 0, 1, 2 and so on as int64, as many as an axis of `value` is long. */
GeValue *emit_positions(GeBuilder *b, GeValue *value, int axis);
GeValue *emit_unsqueeze(GeBuilder *b, GeValue *value, int64_t axis);
GeValue *emit_transpose(GeBuilder *b, GeValue *value, const int64_t *order, int rank);
/* With axis `from` moved to `to`. */
GeValue *emit_move_axis(GeBuilder *b, GeValue *value, int from, int to);
/* Whether each index is each of `positions`, along a new last axis. */
GeValue *emit_one_hot(GeBuilder *b, GeValue *indices, GeValue *positions);

/* tensorflow_slices.c */

/* value[start:end:step] on one axis. */
GeValue *emit_slice(GeBuilder *b, GeValue *value, int64_t axis, GeSize start, GeSize end,
                    int64_t step);
GeValue *emit_reverse(GeBuilder *b, GeValue *value, int axis);
/* Adds `fill`, or zeros if that is NULL, on one axis. A negative amount crops. */
GeValue *emit_pad(GeBuilder *b, GeValue *value, int64_t axis, int64_t before, int64_t after,
                  GeValue *fill);
