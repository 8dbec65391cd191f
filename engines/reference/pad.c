/* Pad: crops the input, and then finds a source for each element of the output. */
#include "kernels.h"

/* Takes an index outside [0, length) to one inside, or to -1 for the pad value. */
typedef int64_t (*PadMode)(int64_t index, int64_t length);

static int64_t pad_constant(G_GNUC_UNUSED int64_t index, G_GNUC_UNUSED int64_t length) {
  return -1;
}

static int64_t pad_edge(int64_t index, int64_t length) {
  return index < 0 ? 0 : length - 1;
}

static int64_t pad_wrap(int64_t index, int64_t length) {
  return (index % length + length) % length;
}

static int64_t pad_reflect(int64_t index, int64_t length) {
  int64_t period = MAX(2 * (length - 1), 1);
  int64_t phase = pad_wrap(index, period);
  return phase < length ? phase : period - phase;
}

static PadMode find_mode(const char *name) {
  if (g_str_equal(name, "edge")) return pad_edge;
  if (g_str_equal(name, "wrap")) return pad_wrap;
  return g_str_equal(name, "reflect") ? pad_reflect : pad_constant;
}

typedef struct Pad {
  PadMode mode;
  int64_t before[GE_MAX_RANK], after[GE_MAX_RANK];
  char value[sizeof(Number)]; /* the attribute, as an element */
} Pad;

static void bind_pad(GeTask *task) {
  const GeView *x = task->inputs[0];
  Pad *pad = task->state;
  *pad = (Pad){.mode = find_mode(ge_node_attr(task->node, "mode")->s)};
  ge_node_pads(task->node, pad->before, pad->after);
  ge_store_real(x->dtype, pad->value, ge_node_attr(task->node, "value")->f);
}

typedef struct Padding {
  const Pad *pad;
  GeView cropped;
  const GeView *y;
  const char *value;
  size_t size; /* of an element */
  Cursor output;
} Padding;

/* Writes the axes from `axis` on. `offset` is into the input, and counts only while `inside`. */
static void write_axes(Padding *job, int axis, int64_t offset, bool inside) {
  const GeView *x = &job->cropped;
  if (axis == x->rank) {
    const char *source = inside ? (char *)x->data + offset * (int64_t)job->size : job->value;
    memcpy(cursor_next(&job->output), source, job->size);
    return;
  }
  for (int64_t position = 0; position < job->y->dims[axis]; position++) {
    int64_t index = position - MAX(job->pad->before[axis], 0);
    if (index < 0 || index >= x->dims[axis]) index = job->pad->mode(index, x->dims[axis]);
    write_axes(job, axis + 1, offset + index * x->strides[axis], inside && index >= 0);
  }
}

static bool run_pad(const GeTask *task, G_GNUC_UNUSED GError **error) {
  const Pad *pad = task->state;
  GeView x = *task->inputs[0];
  for (int axis = 0; axis < x.rank; axis++) {
    int64_t first = MAX(-pad->before[axis], 0);
    x = view_narrow(x, axis, first, MAX(x.dims[axis] - first + MIN(pad->after[axis], 0), 0));
  }
  const GeView *y = task->outputs[0];
  const char *value = task->inputs[2] ? task->inputs[2]->data : pad->value;
  write_axes(&(Padding){pad, x, y, value, ge_dtype_size(x.dtype), cursor_start(y)}, 0, 0, true);
  return true;
}

const GeKernel reference_pad = {bind_pad, run_pad, .state_size = sizeof(Pad)};
