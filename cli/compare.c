#include "compare.h"

#include <inttypes.h>
#include <math.h>

#include "element.h"

enum { SHOWN_DIGITS = 9 };

static bool elements_agree(const GeTensor *got, const GeTensor *want, int64_t index,
                           Tolerance tolerance) {
  if (ge_dtype_class(ge_tensor_type(want)->dtype) != GE_REAL) {
    return ge_tensor_int(got, index) == ge_tensor_int(want, index);
  }
  double a = ge_tensor_real(got, index);
  double b = ge_tensor_real(want, index);
  if (isnan(b)) return isnan(a);
  if (isinf(b)) return a == b;
  return fabs(a - b) <= tolerance.absolute + tolerance.relative * fabs(b);
}

bool compare_output(const char *name, const GeTensor *got, const GeTensor *want,
                    Tolerance tolerance, GError **error) {
  if (!ge_type_equal(ge_tensor_type(got), ge_tensor_type(want))) {
    g_autofree char *got_type = ge_type_to_text(ge_tensor_type(got), NULL);
    g_autofree char *want_type = ge_type_to_text(ge_tensor_type(want), NULL);
    return ge_fail(error, GE_ERROR_RUN, "output '%s' is %s, not %s", name, got_type, want_type);
  }
  int64_t count = ge_tensor_count(want);
  int64_t wrong = 0, first = 0;
  for (int64_t i = 0; i < count; i++) {
    if (!elements_agree(got, want, i, tolerance) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return true;
  g_autofree char *got_text = element_to_text(got, first, SHOWN_DIGITS);
  g_autofree char *want_text = element_to_text(want, first, SHOWN_DIGITS);
  return ge_fail(error, GE_ERROR_RUN,
                 "output '%s' differs in %" PRId64 " of %" PRId64 " elements; element %" PRId64
                 " is %s, not %s",
                 name, wrong, count, first, got_text, want_text);
}
