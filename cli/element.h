/* Single elements of tensors, as text. */
#pragma once

#include <ge/ge.h>

/* Integers in full; reals to `digits` significant digits. Free with g_free. */
char *element_to_text(const GeTensor *tensor, int64_t index, int digits);
