#include <ge/base.h>

#include "graph/error.h"

G_DEFINE_QUARK(geflow, ge_error)

bool ge_fail(GError **error, GeErrorCode code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_propagate_error(error, g_error_new_valist(GE_ERROR, (int)code, format, arguments));
  va_end(arguments);
  return false;
}

bool error_add_context(GError **error, const char *format, ...) {
  if (error && !*error) ge_fail(error, GE_ERROR_RUN, "it failed, and gave no reason");
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *context = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_prefix_error(error, "%s", context);
  return false;
}

const char *ge_version(void) {
  return GE_VERSION;
}
