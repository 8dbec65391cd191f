#pragma once

#include <ge/engine.h>

/* Tuned float32 kernels on vector instructions and threads. */
extern const GeEngine ge_engine_cpu;
