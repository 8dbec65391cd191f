#include "input_flags.h"

#include <string.h>

#include "command.h"
#include "text.h"

enum { ANY_SIZE = -1 };

void input_flags_clear(InputFlags *flags) {
  g_strfreev(flags->files);
  g_strfreev(flags->shapes);
}

GOptionEntry *input_flags_entries(InputFlags *flags) {
  const GOptionEntry entries[] = {
      {"input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->files,
       "Read an input from an npy or .pb file; repeatable", "[NAME=]FILE"},
      {"shape", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->shapes,
       "Give an input random data of this shape; repeatable", "[NAME=]1x128"},
      {NULL},
  };
  return g_memdup2(entries, sizeof entries);
}

/* The inputs' names, as a message lists them. */
static char *input_names(const Model *model) {
  GString *names = g_string_new(model->input_count ? NULL : "none");
  for (int i = 0; i < model->input_count; i++) {
    g_string_append_printf(names, "%s'%s'", i ? ", " : "", model->inputs[i].name);
  }
  return g_string_free(names, false);
}

/* The input that needs no naming: the only one, or the only one without a default. */
static Input *sole_input(const Model *model) {
  if (model->input_count == 1) return model->inputs;
  Input *sole = NULL;
  for (int i = 0; i < model->input_count; i++) {
    if (model->inputs[i].fallback) continue;
    if (sole) return NULL;
    sole = &model->inputs[i];
  }
  return sole;
}

/* Reads "[NAME=]VALUE". Names and paths may both hold '=', so it goes by the model's names. */
static Input *parse_assignment(const Model *model, const char *text, const char **value,
                               GError **error) {
  Input *named = NULL;
  for (int i = 0; i < model->input_count; i++) {
    Input *input = &model->inputs[i];
    size_t length = strlen(input->name);
    if (!g_str_has_prefix(text, input->name) || text[length] != '=') continue;
    if (named && strlen(named->name) > length) continue;
    named = input;
    *value = text + length + 1;
  }
  if (named) return named;

  *value = text;
  bool has_name = strchr(text, '=') && !g_file_test(text, G_FILE_TEST_EXISTS);
  Input *sole = has_name ? NULL : sole_input(model);
  if (sole) return sole;

  g_autofree char *names = input_names(model);
  if (has_name) {
    ge_fail(error, GE_ERROR_NOT_FOUND, "there is no input '%.*s'; the model has %s",
            (int)strcspn(text, "="), text, names);
  } else {
    ge_fail(error, GE_ERROR_ARGUMENT, "say which input is meant, as in NAME=%s; the model has %s",
            text, names);
  }
  return NULL;
}

static bool parse_shape(const char *text, GeType *type, GError **error) {
  g_auto(GStrv) sizes = g_strsplit(text, "x", -1);
  type->rank = (int)g_strv_length(sizes);
  if (type->rank > GE_MAX_RANK) {
    return usage_error(error, "the shape '%s' has more than %d axes", text, GE_MAX_RANK);
  }
  for (int axis = 0; axis < type->rank; axis++) {
    if (!g_ascii_string_to_signed(sizes[axis], 10, 0, GE_SIZE_MAX, &type->dims[axis], NULL)) {
      return usage_error(error, "'%s' is not a shape such as 1x3x224x224", text);
    }
  }
  return true;
}

/* Integers are 0 or 1, which serve as indices, masks and token ids alike. */
static void fill_randomly(GeTensor *tensor, guint32 seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  GeDtype dtype = ge_tensor_type(tensor)->dtype;
  bool real = ge_dtype_class(dtype) == GE_REAL;
  char *element = ge_tensor_data(tensor);
  for (int64_t left = ge_tensor_count(tensor); left > 0; left--) {
    double number = real ? g_rand_double_range(random, -1, 1) : g_rand_boolean(random);
    ge_store_real(dtype, element, number);
    element += ge_dtype_size(dtype);
  }
}

static bool feed_random(Model *model, Input *input, const GeType *type, GError **error) {
  GeTensor *tensor = ge_tensor_new(type, error);
  if (!tensor) {
    g_prefix_error(error, "input '%s': ", input->name);
    return false;
  }
  fill_randomly(tensor, (guint32)(input - model->inputs));
  input->random = true;
  return model_feed(model, input, tensor, error);
}

static bool feed_file(Model *model, const char *assignment, GError **error) {
  const char *path;
  Input *input = parse_assignment(model, assignment, &path, error);
  if (!input) return false;
  GeTensor *tensor = ge_tensor_load(path, NULL, error);
  return tensor && model_feed(model, input, tensor, error);
}

static bool feed_shape(Model *model, const char *assignment, GError **error) {
  const char *shape;
  Input *input = parse_assignment(model, assignment, &shape, error);
  if (!input) return false;
  GeType type = {.dtype = input->declared.dtype};
  return parse_shape(shape, &type, error) && feed_random(model, input, &type, error);
}

/* A declared size as a number: its own, the one that another input gives its symbol, or 1. */
static int64_t settle_size(const Model *model, GeSize size) {
  if (size == ANY_SIZE) return 1;
  if (ge_size_is_constant(size)) return size;
  for (int i = 0; i < model->input_count; i++) {
    const Input *input = &model->inputs[i];
    const GeTensor *tensor = input->tensor ? input->tensor : input->fallback;
    if (!tensor) continue;
    const GeType *given = ge_tensor_type(tensor);
    for (int axis = 0; axis < MIN(input->declared.rank, given->rank); axis++) {
      if (input->declared.dims[axis] == size) return given->dims[axis];
    }
  }
  return 1;
}

static bool feed_as_declared(Model *model, Input *input, GError **error) {
  GeType type = input->declared;
  if (type.rank == GE_RANK_UNKNOWN) {
    return ge_fail(error, GE_ERROR_ARGUMENT, "input '%s' declares no shape; give -i or --shape",
                   input->name);
  }
  for (int axis = 0; axis < type.rank; axis++) {
    type.dims[axis] = settle_size(model, type.dims[axis]);
  }
  return feed_random(model, input, &type, error);
}

bool input_flags_feed(const InputFlags *flags, Model *model, GError **error) {
  for (char **file = flags->files; file && *file; file++) {
    if (!feed_file(model, *file, error)) return false;
  }
  for (char **shape = flags->shapes; shape && *shape; shape++) {
    if (!feed_shape(model, *shape, error)) return false;
  }
  for (int i = 0; i < model->input_count; i++) {
    Input *input = &model->inputs[i];
    if (!input->tensor && !input->fallback && !feed_as_declared(model, input, error)) return false;
  }
  return true;
}

void print_random_inputs(const Model *model) {
  for (int i = 0; i < model->input_count; i++) {
    const Input *input = &model->inputs[i];
    if (!input->random) continue;
    g_autofree char *type = ge_type_to_text(ge_tensor_type(input->tensor), NULL);
    print_line("input %s: %s, seeded random data", input->name, type);
  }
}
