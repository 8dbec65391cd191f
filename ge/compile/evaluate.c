#include "compile/evaluate.h"

#include <ge/ops.h>
#include <stdlib.h>
#include <string.h>

#include "graph/error.h"
#include "graph/memory.h"
#include "graph/size_table.h"

GeView storage_view(const GeValue *value, const GeStorage *storage, const int64_t *numbers,
                    void *data) {
  GeView view = {data, value->type.dtype, value->type.rank};
  bool empty = false;
  for (int i = 0; i < view.rank; i++) {
    view.dims[i] = size_number(numbers, value->type.dims[i]);
    view.strides[i] = view.dims[i] == 1 ? 0 : size_number(numbers, storage->strides[i]);
    empty |= !view.dims[i];
  }
  if (data && !empty) {
    view.data =
        (char *)data + size_number(numbers, storage->offset) * (int64_t)ge_dtype_size(view.dtype);
  }
  return view;
}

bool kernels_compile(const GePassContext *context, const GeEngine *engine,
                     const GeNode *const *nodes, int count, GeKernel *kernels, GError **error) {
  if (!engine->compile(ge_pass_engine_state(context, engine), nodes, count, kernels, error)) {
    return error_add_context(error, "engine '%s': ", engine->name);
  }
  for (int i = 0; i < count; i++) {
    if (kernels[i].run) continue;
    ge_fail(error, GE_ERROR_UNSUPPORTED, "engine '%s' claimed it but gave no kernel", engine->name);
    return ge_node_blame(nodes[i], error);
  }
  return true;
}

void kernel_clear(GeKernel *kernel) {
  if (kernel->free_data) kernel->free_data(kernel->data);
  *kernel = (GeKernel){0};
}

int64_t kernel_bind(const GeKernel *kernel, GeTask *task) {
  task->scratch_size = task->shared_size = 0;
  if (kernel->bind) kernel->bind(task);
  int64_t each = memory_round_up((int64_t)MIN(task->scratch_size, MEMORY_LIMIT + 1));
  int64_t shared = memory_round_up((int64_t)MIN(task->shared_size, MEMORY_LIMIT + 1));
  task->scratch_size = (size_t)each;
  task->shared_size = (size_t)shared;
  return shared + each * ge_workers_count(task->workers);
}

bool kernel_run_once(const GeKernel *kernel, const GeNode *node, const GeView *operands,
                     GeWorkers *workers, GError **error) {
  int inputs = node->inputs.count, outputs = node->outputs.count;
  g_autofree const GeView **views = g_new0(const GeView *, inputs + outputs);
  bool has_work = false;
  for (int i = 0; i < inputs + outputs; i++) {
    if (i >= inputs || ge_node_input(node, i)) views[i] = &operands[i];
    has_work |= i >= inputs && ge_view_count(&operands[i]);
  }
  if (!has_work) return true;
  g_autofree void *state = g_malloc0(kernel->state_size);
  GeTask task = {node, kernel->data, state, views, views + inputs, inputs, outputs, workers};
  task.shared = memory_alloc(kernel_bind(kernel, &task), error);
  bool ran = task.shared && kernel->run(&task, error);
  free(task.shared);
  return ran || ge_node_blame(node, error);
}

bool kernel_align_input(const GeKernel *kernel, GeTensor **tensor, GError **error) {
  const GeType *type = ge_tensor_type(*tensor);
  void *data = ge_tensor_data(*tensor);
  if (kernel->reads_unaligned || (uintptr_t)data % ge_dtype_size(type->dtype) == 0) return true;
  GeTensor *aligned = ge_tensor_new_copy(type, data, error);
  if (!aligned) return false;
  ge_tensor_unref(*tensor);
  *tensor = aligned;
  return true;
}

static void evaluate_view(const GeNode *node, const GeTensor *input, const GeTensor *output) {
  GeStorage storage = ge_storage_dense(ge_node_input(node, 0), NULL);
  node->op->view(node, &storage);
  GeView view = storage_view(node->outputs.at[0], &storage, NULL, ge_tensor_data(input));
  size_t size = ge_dtype_size(view.dtype);
  for (int64_t i = 0; i < ge_tensor_count(output); i++) {
    memcpy((char *)ge_tensor_data(output) + i * (int64_t)size, ge_view_element(&view, i), size);
  }
}

static bool evaluate_kernel(GePassContext *context, const GeNode *node, GeTensor *const *outputs,
                            GError **error) {
  const GeEngine *engine = ge_pass_evaluator(context);
  if (!engine || engine->refuse(ge_pass_engine_state(context, engine), node)) {
    ge_fail(error, GE_ERROR_UNSUPPORTED, "the evaluator cannot run it");
    return ge_node_blame(node, error);
  }
  GeKernel kernel = {0};
  int inputs = node->inputs.count;
  g_autofree GeView *operands = g_new0(GeView, inputs + node->outputs.count);
  g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)ge_tensor_unref);
  bool ready = kernels_compile(context, engine, &node, 1, &kernel, error);
  for (int i = 0; ready && i < inputs; i++) {
    if (!ge_node_input(node, i)) continue;
    GeTensor *tensor = ge_tensor_ref(ge_value_tensor(ge_node_input(node, i)));
    ready = kernel_align_input(&kernel, &tensor, error);
    g_ptr_array_add(held, tensor);
    operands[i] = ge_tensor_view(tensor);
  }
  for (int i = 0; i < node->outputs.count; i++) operands[inputs + i] = ge_tensor_view(outputs[i]);
  bool ran = ready && kernel_run_once(&kernel, node, operands, context->workers, error);
  kernel_clear(&kernel);
  return ran;
}

bool ge_pass_evaluate(GePassContext *context, const GeNode *node, GeTensor **outputs,
                      GError **error) {
  bool fine = node->outputs.count && ge_value_is_constant(node->outputs.at[0]);
  for (int i = 0; i < node->inputs.count; i++) {
    fine &= !ge_node_input(node, i) || ge_value_tensor(ge_node_input(node, i));
  }
  if (!fine) {
    ge_fail(error, GE_ERROR_ARGUMENT, "cannot be evaluated: its inputs are not all Const");
    return ge_node_blame(node, error);
  }
  for (int i = 0; i < node->outputs.count; i++) {
    outputs[i] = fine ? ge_tensor_new(&node->outputs.at[i]->type, error) : NULL;
    fine = outputs[i];
  }
  if (fine && node->op->view) {
    evaluate_view(node, ge_value_tensor(ge_node_input(node, 0)), outputs[0]);
  } else if (!fine || !evaluate_kernel(context, node, outputs, error)) {
    for (int i = 0; i < node->outputs.count; i++) g_clear_pointer(&outputs[i], ge_tensor_unref);
    return false;
  }
  return true;
}
