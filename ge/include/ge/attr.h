/* Named, typed values: a node's attributes and its runtime info. */
#pragma once

#include <ge/tensor.h>

GE_BEGIN_DECLS

typedef enum GeAttrKind {
  GE_ATTR_NONE, /* ends a list */
  GE_ATTR_BOOL,
  GE_ATTR_INT,
  GE_ATTR_DTYPE,
  GE_ATTR_FLOAT,
  GE_ATTR_STRING,
  GE_ATTR_TENSOR,
  GE_ATTR_INTS,
  GE_ATTR_SIZES,
  GE_ATTR_FLOATS,
  GE_ATTR_STRINGS,
} GeAttrKind;

/* It borrows what it points to. Whatever stores one makes its own copy. */
typedef struct GeAttr {
  const char *name;
  GeAttrKind kind;
  int count; /* of a list */
  union {
    int64_t i; /* BOOL, INT and DTYPE */
    double f;
    const char *s;
    GeTensor *tensor;
    const int64_t *ints; /* INTS and SIZES */
    const double *floats;
    const char *const *strings;
  };
} GeAttr;

GeAttr ge_attr_bool(const char *name, bool value);
GeAttr ge_attr_int(const char *name, int64_t value);
GeAttr ge_attr_dtype(const char *name, GeDtype value);
GeAttr ge_attr_float(const char *name, double value);
GeAttr ge_attr_string(const char *name, const char *value);
GeAttr ge_attr_tensor(const char *name, GeTensor *value);
GeAttr ge_attr_ints(const char *name, const int64_t *values, int count);
GeAttr ge_attr_sizes(const char *name, const GeSize *values, int count);
GeAttr ge_attr_floats(const char *name, const double *values, int count);
GeAttr ge_attr_strings(const char *name, const char *const *values, int count);

const char *ge_attr_kind_name(GeAttrKind kind);
/* Compares kinds and values, not names. Floats are compared bit for bit. */
bool ge_attr_equal(const GeAttr *a, const GeAttr *b);
guint ge_attr_hash(const GeAttr *attr);
/* Its value, as the text form of a graph shows it. Free with g_free. */
char *ge_attr_to_text(const GeAttr *attr, const GeSizes *sizes);

GE_END_DECLS
