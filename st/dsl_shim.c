#include "dsl_examples.h"

const Examples *shim_examples(void) {
  return &examples;
}

GeGraph *shim_dense_layer(int port) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data))->NODE("mm", OP_CFG(MatMul, ATTR("transpose_b", true))));
    CHAIN(NODE("w", OP_CFG(Data))->NODE("mm"));
    CHAIN(NODE("b", OP_CFG(Data, SHAPE(2)))->EDGE(0, port)->NODE("add", OP_CFG(Add)));
    CHAIN(NODE("mm")->NODE("add")->NODE("y", OP_CFG(Relu))->NODE("out", OP_CFG(NetOutput)));
  }
  return g_steal_pointer(&g);
}
