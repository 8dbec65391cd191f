#include <ge/base.h>

G_DEFINE_QUARK(geflow, ge_error)

bool ge_fail(GError **error, GeErrorCode code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_propagate_error(error, g_error_new_valist(GE_ERROR, (int)code, format, arguments));
  va_end(arguments);
  return false;
}

const char *ge_version(void) {
  return GE_VERSION;
}
