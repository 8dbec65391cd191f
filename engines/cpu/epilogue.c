#include "epilogue.h"

#include <math.h>

Epilogue epilogue_of(const Routines *routines, const GeNode *node) {
  Epilogue epilogue = {-INFINITY, INFINITY};
  if (!node || !ge_node_has_attr(node, "act")) return epilogue;
  GeActivation activation = ge_node_activation(node);
  if (activation.function == GE_FUNCTION_Relu) {
    epilogue.low = 0;
  } else if (activation.function == GE_FUNCTION_Clamp) {
    epilogue.low = (float)activation.alpha;
    epilogue.high = (float)activation.beta;
  } else {
    epilogue.function = routines->functions[activation.function];
  }
  for (int lane = 0; lane < MAX_LANES; lane++) {
    epilogue.parameters[0][lane] = (float)activation.alpha;
    epilogue.parameters[1][lane] = (float)activation.beta;
  }
  return epilogue;
}

void epilogue_finish(const Epilogue *epilogue, float *out, int64_t pitch, int64_t rows,
                     int64_t columns) {
  if (!epilogue->function) return;
  Span result = {out, pitch, 1};
  Span alpha = {(float *)epilogue->parameters[0]}, beta = {(float *)epilogue->parameters[1]};
  epilogue->function(&result, &result, &alpha, &beta, rows, columns);
}
