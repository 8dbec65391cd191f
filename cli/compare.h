/* Holds a result to an expected one. */
#pragma once

#include <ge/ge.h>

typedef struct Tolerance {
  double relative, absolute;
} Tolerance;

/* The error says how the output of this name differs. */
bool compare_output(const char *name, const GeTensor *got, const GeTensor *want,
                    Tolerance tolerance, GError **error);
