/* The device's kernels. Each takes float32 operands of up to two axes, with any strides. */
#pragma once

#include <ge/ge.h>

typedef bool NpuKernel(const GeTask *task, GError **error);

NpuKernel npu_copy, npu_add, npu_subtract, npu_multiply, npu_mean, npu_matmul;
