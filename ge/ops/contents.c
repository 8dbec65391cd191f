/* Works out the contents of small integer values as sizes, so that shape arithmetic folds away. */
#include "family.h"

/* The number of elements of a value that could have contents; otherwise -1. */
static int contents_count(const GeType *type) {
  int64_t count = ge_type_count(type);
  return count <= GE_MAX_CONTENTS && ge_dtype_class(type->dtype) != GE_REAL ? (int)count : -1;
}

/* Whether the output and the first `count` inputs are fit to work on. */
static bool contents_are_known(const GeNode *node, int count) {
  for (int port = 0; port < count; port++) {
    const GeValue *input = ge_node_input(node, port);
    if (!ge_value_contents(input) && contents_count(ge_value_type(input)) != 0) return false;
  }
  return contents_count(result_type(node)) >= 0;
}

static const GeSize *input_contents(const GeNode *node, int port) {
  return ge_value_contents(ge_node_input(node, port));
}

/* The elements that follow one position on `axis`. Call it only for a value that has some. */
static int64_t inner_count(const GeType *type, int axis) {
  int64_t count = 1;
  for (int inner = axis + 1; inner < type->rank; inner++) count *= type->dims[inner];
  return count;
}

/* Where the row-major element `index` of `type` lies, given strides. */
static GeSize strided_position(GeSizes *sizes, const GeType *type, const GeStorage *storage,
                               int64_t index) {
  GeSize position = storage->offset;
  for (int axis = type->rank - 1; axis >= 0; index /= type->dims[axis--]) {
    GeSize step = ge_size_mul(sizes, index % type->dims[axis], storage->strides[axis]);
    position = ge_size_add(sizes, position, step);
  }
  return position;
}

void infer_view_contents(GeNode *node) {
  if (!contents_are_known(node, 1)) return;
  GeStorage storage = ge_storage_dense(ge_node_input(node, 0), NULL);
  if (!ge_node_op(node)->view(node, &storage)) return;
  int available = contents_count(ge_node_input_type(node, 0));
  GeSize contents[GE_MAX_CONTENTS];
  for (int i = 0; i < contents_count(result_type(node)); i++) {
    GeSize position = strided_position(ge_node_sizes(node), result_type(node), &storage, i);
    if (!ge_size_is_constant(position) || position < 0 || position >= available) return;
    contents[i] = input_contents(node, 0)[position];
  }
  ge_value_set_contents(ge_node_output(node, 0), contents);
}

void infer_concat_contents(GeNode *node) {
  if (!contents_are_known(node, ge_node_input_count(node))) return;
  int axis = ge_node_axis(node);
  GeSize contents[GE_MAX_CONTENTS];
  for (int64_t filled = 0, row = 0; filled < contents_count(result_type(node)); row++) {
    for (int port = 0; port < ge_node_input_count(node); port++) {
      int64_t length = inner_count(ge_node_input_type(node, port), axis - 1);
      for (int64_t i = 0; i < length; i++) {
        contents[filled++] = input_contents(node, port)[row * length + i];
      }
    }
  }
  ge_value_set_contents(ge_node_output(node, 0), contents);
}

void infer_gather_contents(GeNode *node) {
  if (!contents_are_known(node, 2)) return;
  const GeType *x = ge_node_input_type(node, 0);
  int axis = ge_node_axis(node);
  int64_t length = x->dims[axis];
  int index_count = contents_count(ge_node_input_type(node, 1));
  GeSize contents[GE_MAX_CONTENTS];
  for (int i = 0; i < contents_count(result_type(node)); i++) {
    int64_t inner = inner_count(x, axis);
    int64_t row = i / inner / index_count;
    GeSize index = input_contents(node, 1)[i / inner % index_count];
    if (!ge_size_is_constant(index) || index < -length || index >= length) return;
    if (index < 0) index += length;
    contents[i] = input_contents(node, 0)[(row * length + index) * inner + i % inner];
  }
  ge_value_set_contents(ge_node_output(node, 0), contents);
}

/* False where sizes have saturated, or where a number read from data could wrap. */
static bool is_exact(const GeSizes *sizes, GeSize size, GeDtype dtype) {
  if (ge_size_is_constant(size)) return ABS(size) != GE_SIZE_MAX;
  return dtype != GE_INT32 || !ge_size_is_late(sizes, size);
}

void infer_product_contents(GeNode *node) {
  if (!contents_are_known(node, 1) || contents_count(result_type(node)) != 1) return;
  GeSize product = ge_size_product(ge_node_sizes(node), input_contents(node, 0),
                                   contents_count(ge_node_input_type(node, 0)));
  if (is_exact(ge_node_sizes(node), product, result_type(node)->dtype)) {
    ge_value_set_contents(ge_node_output(node, 0), &product);
  }
}

static GeSize is_less(GeSizes *sizes, GeSize a, GeSize b) {
  return ge_size_apply(sizes, GE_SIZE_LESS, a, b);
}

static GeSize is_equal(GeSizes *sizes, GeSize a, GeSize b) {
  return ge_size_apply(sizes, GE_SIZE_EQUAL, a, b);
}

static GeSize magnitude(GeSizes *sizes, GeSize a) {
  return ge_size_max(sizes, a, ge_size_sub(sizes, 0, a));
}

/* Sizes divide downwards, but tensors towards zero. */
static GeSize truncated_quotient(GeSizes *sizes, GeSize a, GeSize b) {
  GeSize quotient = ge_size_div(sizes, magnitude(sizes, a), magnitude(sizes, b));
  GeSize same_sign = is_equal(sizes, is_less(sizes, a, 0), is_less(sizes, b, 0));
  return ge_size_select(sizes, same_sign, quotient, ge_size_sub(sizes, 0, quotient));
}

/* False for a function that sizes cannot express. */
static bool apply_function(const GeNode *node, const GeSize *operands, GeSize *result) {
  GeSizes *s = ge_node_sizes(node);
  GeSize a = operands[0];
  GeSize b = operands[1];
  bool to_bool = result_type(node)->dtype == GE_BOOL;
  /* clang-format off */
  switch (ge_node_op(node)->function) {
    case GE_FUNCTION_Cast: *result = to_bool ? ge_size_sub(s, 1, is_equal(s, a, 0)) : a; break;
    case GE_FUNCTION_Add: *result = ge_size_add(s, a, b); break;
    case GE_FUNCTION_Sub: *result = ge_size_sub(s, a, b); break;
    case GE_FUNCTION_Mul:
    case GE_FUNCTION_And: *result = ge_size_mul(s, a, b); break;
    case GE_FUNCTION_Div: *result = truncated_quotient(s, a, b); break;
    case GE_FUNCTION_Rem:
      *result = ge_size_sub(s, a, ge_size_mul(s, b, truncated_quotient(s, a, b))); break;
    case GE_FUNCTION_Neg: *result = ge_size_sub(s, 0, a); break;
    case GE_FUNCTION_Abs: *result = magnitude(s, a); break;
    case GE_FUNCTION_Min: *result = ge_size_min(s, a, b); break;
    case GE_FUNCTION_Max:
    case GE_FUNCTION_Or: *result = ge_size_max(s, a, b); break;
    case GE_FUNCTION_Equal: *result = is_equal(s, a, b); break;
    case GE_FUNCTION_Xor: *result = ge_size_sub(s, 1, is_equal(s, a, b)); break;
    case GE_FUNCTION_Less: *result = is_less(s, a, b); break;
    case GE_FUNCTION_Greater: *result = is_less(s, b, a); break;
    case GE_FUNCTION_LessOrEqual: *result = ge_size_sub(s, 1, is_less(s, b, a)); break;
    case GE_FUNCTION_GreaterOrEqual: *result = ge_size_sub(s, 1, is_less(s, a, b)); break;
    case GE_FUNCTION_Not: *result = ge_size_sub(s, 1, a); break;
    case GE_FUNCTION_Where: *result = ge_size_select(s, a, b, operands[2]); break;
    default: return false;
  }
  /* clang-format on */
  return is_exact(s, *result, result_type(node)->dtype);
}

/* The element of an input that broadcasting pairs with element `index` of the output. */
static GeSize broadcast_element(const GeNode *node, int port, int64_t index) {
  const GeType *from = ge_node_input_type(node, port);
  const GeType *to = result_type(node);
  int64_t position = 0;
  for (int axis = 0; axis < from->rank; axis++) {
    int64_t step = inner_count(to, axis + to->rank - from->rank);
    position = position * from->dims[axis] + index / step % from->dims[axis];
  }
  return input_contents(node, port)[position];
}

void infer_function_contents(GeNode *node) {
  if (!contents_are_known(node, ge_node_input_count(node))) return;
  GeSize contents[GE_MAX_CONTENTS];
  for (int i = 0; i < contents_count(result_type(node)); i++) {
    GeSize operands[3] = {0};
    for (int port = 0; port < ge_node_input_count(node); port++) {
      operands[port] = broadcast_element(node, port, i);
    }
    if (!apply_function(node, operands, &contents[i])) return;
  }
  ge_value_set_contents(ge_node_output(node, 0), contents);
}
