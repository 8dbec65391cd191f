/* Op records that are made at run time. */
#pragma once

#include <ge/fakes.h>

GeOp *fake_op_new(const GeFakeOp *spec);
void fake_op_free(GeOp *op);
