#pragma once

#include <ge/base.h>

/* Puts context in front of an error, and returns false. Where a user's op, kernel or engine failed
 * without setting one, it makes one. */
bool error_add_context(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
