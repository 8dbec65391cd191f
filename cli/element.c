#include "element.h"

#include <inttypes.h>

char *element_to_text(const GeTensor *tensor, int64_t index, int digits) {
  switch (ge_dtype_class(ge_tensor_type(tensor)->dtype)) {
    case GE_REAL:
      return g_strdup_printf("%.*g", digits, ge_tensor_real(tensor, index));
    case GE_UNSIGNED:
      return g_strdup_printf("%" PRIu64, (uint64_t)ge_tensor_int(tensor, index));
    default:
      return g_strdup_printf("%" PRId64, ge_tensor_int(tensor, index));
  }
}
