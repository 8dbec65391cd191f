/* An engine for an imaginary accelerator, which knows only float32 matrices. */
#pragma once

#include <ge/ge.h>

G_BEGIN_DECLS
extern const GeEngine npu_engine;
G_END_DECLS
