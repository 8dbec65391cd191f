/* What the families of ops share. */
#pragma once

#include <ge/builder.h>
#include <ge/ops.h>

/* Entries of a schema. */
/* clang-format off */
#define BOOL_ATTR(name, value) {.fallback = {name, GE_ATTR_BOOL, .i = (value)}}
#define INT_ATTR(name, value) {.fallback = {name, GE_ATTR_INT, .i = (value)}}
#define FLOAT_ATTR(name, value) {.fallback = {name, GE_ATTR_FLOAT, .f = (value)}}
#define CHOICE_ATTR(name, first, ...) \
  {.fallback = {name, GE_ATTR_STRING, .s = (first)}, .choices = GE_NAMES(first, __VA_ARGS__)}
/* `port` may give the value instead; 0 if none does. */
#define OPTIONAL_ATTR(name, kind, port) {.fallback = {name, GE_ATTR_##kind}, .from_input = (port)}
#define REQUIRED_ATTR(name, kind, port) \
  {.fallback = {name, GE_ATTR_##kind}, .required = true, .from_input = (port)}
/* clang-format on */

/* The start of the record of an op with one output. The names of its inputs come last. */
#define OP_HEAD(op, about, ...) \
  .name = #op, .summary = about, .inputs = GE_NAMES(__VA_ARGS__), .outputs = GE_NAMES("y")

static inline int64_t int_attr(const GeNode *node, const char *name) {
  return ge_node_attr(node, name)->i;
}

static inline double float_attr(const GeNode *node, const char *name) {
  return ge_node_attr(node, name)->f;
}

static inline const GeType *result_type(const GeNode *node) {
  return ge_value_type(ge_node_output(node, 0));
}

/* Returns true, so that it can end a shape function. */
static inline bool set_result_type(GeNode *node, const GeType *type) {
  ge_value_set_type(ge_node_output(node, 0), type);
  return true;
}

/* checks.c. A check of an input passes if the port is not connected. */

typedef enum DtypeSet {
  REALS = 1 << GE_REAL,
  INTEGERS = 1 << GE_SIGNED | 1 << GE_UNSIGNED,
  NUMBERS = REALS | INTEGERS,
  BOOLS = 1 << GE_LOGICAL,
} DtypeSet;

bool check_input_dtype(const GeNode *node, int port, DtypeSet allowed, GError **error);
/* That input `port` has the element type of input `like`. */
bool check_same_dtype(const GeNode *node, int port, int like, GError **error);
/* That every input after `like` does. */
bool check_same_dtypes(const GeNode *node, int like, GError **error);
bool check_input_rank(const GeNode *node, int port, int least, int most, GError **error);
bool check_result_rank(int rank, GError **error);
bool check_attr_length(const GeAttr *list, int length, GError **error);
/* That an int, or each of a list, is in [least, INT32_MAX], so that a product cannot overflow. */
bool check_attr_range(const GeAttr *attr, int64_t least, GError **error);
bool require_size(const GeNode *node, GeSize a, GeRelation relation, GeSize b, const char *what,
                  GError **error);
bool require_input_broadcasts(const GeNode *node, int port, const GeType *to, GError **error);
/* That the input is a vector with an element for each channel. */
bool require_per_channel(const GeNode *node, int port, GeSize channels, GError **error);
/* The attribute "shape", which has no negative size, as a type of int64. */
bool read_shape_attr(GeNode *node, GeType *type, GError **error);

typedef struct Axes {
  int count;
  int64_t at[GE_MAX_RANK];
  unsigned mask; /* a bit for each */
} Axes;

/* Counts them from the front, and refuses a repeated one. */
bool resolve_axes(const GeAttr *list, int rank, Axes *axes, GError **error);
Axes axes_of_mask(unsigned mask);

/* The bits from `first` up to, but without, `end`. */
static inline unsigned axis_range(int first, int end) {
  return (1U << end) - (1U << first);
}

/* contents.c. Each gives an inferred node's output its contents, if its inputs' are known. */

void infer_view_contents(GeNode *node);
void infer_function_contents(GeNode *node);
void infer_concat_contents(GeNode *node);
void infer_gather_contents(GeNode *node);
void infer_product_contents(GeNode *node);

/* emit.c: steps that several decompositions take. */

/* `value` itself if it has that type. */
GeValue *emit_cast(GeBuilder *builder, GeValue *value, GeDtype dtype);
/* A scalar with the element type of `like`. */
GeValue *emit_number(GeBuilder *builder, const GeValue *like, double number);
GeValue *emit_reshape_like(GeBuilder *builder, GeValue *value, const GeValue *like);
/* op(value, operand), for an operand that is known to broadcast to the shape of `value`; or `value`
 * itself if the operand is NULL. */
GeValue *emit_update(GeBuilder *builder, const GeOp *op, GeValue *value, GeValue *operand);
/* Keeps the reduced axes, with size 1. */
GeValue *emit_reduce(GeBuilder *builder, const GeOp *op, GeValue *value, unsigned axes);
/* The same integers, with known contents. */
GeValue *emit_known_sizes(GeBuilder *builder, GeValue *value);
/* For a value whose node has the contents of `sizes` in an attribute: if they depend on data, the
 * node waits until they are read. `sizes` may be NULL. */
void order_after_sizes(GeBuilder *builder, GeValue *value, const GeValue *sizes);

/* elementwise.c: the activation that ends a fused op. */

#define ACTIVATION_ATTRS \
  {.fallback = {"act", GE_ATTR_STRING, .s = "none"}}, FLOAT_ATTR("alpha", 0), FLOAT_ATTR("beta", 0)

bool check_activation(const GeNode *node, GError **error);
GeValue *emit_activation(GeBuilder *builder, const GeNode *node, GeValue *value);

/* For ops whose types and storage take no work. */
bool infer_no_outputs(GeNode *node, GError **error);
bool infer_like_input(GeNode *node, GError **error);
bool view_unchanged(const GeNode *node, GeStorage *storage);
