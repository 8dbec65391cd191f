/* Running a kernel outside a plan, on constants. */
#pragma once

#include "compile/context.h"
#include "graph/ir.h"

/* The elements of a value, where `data` is the start of its buffer and `numbers` has an entry for
 * each size expression. */
GeView storage_view(const GeValue *value, const GeStorage *storage, const int64_t *numbers,
                    void *data);

/* Compiles nodes of one engine, and checks that each got a kernel. */
bool kernels_compile(const GePassContext *context, const GeEngine *engine,
                     const GeNode *const *nodes, int count, GeKernel *kernels, GError **error);
void kernel_clear(GeKernel *kernel);

/* Binds a kernel to its task's shapes. Returns how many bytes of scratch the task needs in all. */
int64_t kernel_bind(const GeKernel *kernel, GeTask *task);

/* Binds and runs a kernel once. `operands` has the node's inputs, then its outputs. */
bool kernel_run_once(const GeKernel *kernel, const GeNode *node, const GeView *operands,
                     GeWorkers *workers, GError **error);

/* Replaces a tensor that the kernel could not read with an aligned copy. */
bool kernel_align_input(const GeKernel *kernel, GeTensor **tensor, GError **error);
