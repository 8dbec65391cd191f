/* The ops that the executor runs itself. Each file has a table that ends in a NULL op. */
#pragma once

#include <ge/ops.h>

#include "runtime/places.h"

typedef struct OwnOp {
  const GeOp *op;
  StepFunc run;
} OwnOp;

extern const OwnOp move_ops[], queue_ops[], stream_ops[];

/* For a step that has set its symbols: checks what they settle, and binds the step itself. */
Flow settle_symbols(Executor *executor, const Step *step, GError **error);

static inline int step_index(const Executor *executor, const Step *step) {
  return (int)(step - PLAN_AT(executor->plan, steps, Step, 0));
}

/* The memory of a step's port, counting its inputs and then its outputs. */
static inline Space port_space(const Executor *executor, const Step *step, int port) {
  return operand_buffer(executor->plan, step_operand(executor->plan, step, port))->space;
}

static inline size_t view_bytes(const GeView *view) {
  return (size_t)ge_view_count(view) * ge_dtype_size(view->dtype);
}

/* Names the step's node in the error. */
static inline Flow step_failed(const Step *step, GError **error) {
  ge_node_blame(step->node, error);
  return FLOW_FAILED;
}
