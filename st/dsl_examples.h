/* Graphs and rules that are compiled twice: as C11 by dsl_shim.c, and as C++ by dsl_test.cc.
 * The examples of docs/dsl.md are among them. */
#pragma once

#include <ge/dsl.h>

static GeGraph *dense_layer(void) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(8, 4)))
              ->NODE("mm", OP_CFG(MatMul, ATTR("transpose_b", true))));
    CHAIN(NODE("w", OP_CFG(Data, SHAPE(2, 4)))->EDGE(0, 1)->NODE("mm"));
    CHAIN(NODE("b", OP_CFG(Data, SHAPE(2)))->EDGE(0, 1)->NODE("add", OP_CFG(Add)));
    CHAIN(NODE("mm")->NODE("add")->NODE("y", OP_CFG(Relu))->NODE("out", OP_CFG(NetOutput)));
  }
  return g_steal_pointer(&g);
}

static GeGraph *with_a_block(void) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("batch"), 2)))->NODE("y", OP_CFG(Chain)));
    SUBGRAPH("y", "body") {
      CHAIN(NODE("p", OP_CFG(Data))->NODE("neg", OP_CFG(Neg))->NODE("result", OP_CFG(NetOutput)));
    }
  }
  return g_steal_pointer(&g);
}

static GeGraph *every_item(void) {
  GeType type = {GE_INT8, 1, {0}};
  g_autoptr(GeTensor) empty = ge_tensor_new(&type, NULL);
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, DTYPE(GE_FLOAT64), SHAPE(SYMBOL("n"), 4)))
              ->NODE("parts", OP_CFG(Split, ATTR("axis", 1), OUTPUT_COUNT(2)))
              ->EDGE(1, 0)
              ->NODE("t", OP_CFG(Transpose, INTS("perm", 1, 0))));
    CHAIN(NODE("s", OP_CFG(Data, SCALAR_SHAPE))
              ->NODE("leak", OP_CFG(LeakyRelu, ATTR("alpha", 0.5F))));
    CHAIN(NODE("one", OP_CFG(Const, VALUES(1.5))));
    CHAIN(NODE("row", OP_CFG(Const, DTYPE(GE_INT64), VALUES(1, 2, 3))));
    CHAIN(NODE("full", OP_CFG(Const, SHAPE(2, 1), VALUES(7))));
    CHAIN(NODE("none", OP_CFG(Const, ATTR("value", empty))));
  }
  EDIT_GRAPH(g) {
    CHAIN(NODE("t")->CTRL_EDGE()->NODE("mark", OP_CFG(NoOp, INFO("by", "me"), INFO("cost", 2.5))));
    CHAIN(NODE("t")->NODE("out", OP_CFG(NetOutput, INPUTS("leak"), STRINGS("names", "a", "b"))));
    CHAIN(NODE("open", ANY_OF((Neg), FLOATS("scales", 1, 0.5))));
  }
  return g_steal_pointer(&g);
}

static GeGraph *plain_relu(void) {
  GeGraph *g = ge_graph_new("g");
  const GeSize dims[] = {ge_size_symbol(ge_graph_sizes(g), "batch"), 4};
  GeNode *x = ge_block_add_node(ge_graph_root(g), "x", &ge_op_Data);
  ge_node_set_attr(x, ge_attr_sizes("shape", dims, 2));
  GeNode *y = ge_block_add_node(ge_graph_root(g), "y", &ge_op_Relu);
  ge_node_set_input(y, 0, ge_node_output(x, 0));
  return g;
}

static bool bias_is_vector(const GeMatch *m) {
  return ge_match_rank(m, "b") == 1;
}

static DEF_RULE(fuse_dense) {
  MATCH {
    CHAIN(NODE("mm", OP_CFG(MatMul, INPUTS("x", "w")))
              ->NODE("add", OP_CFG(Add, INPUTS("b")))
              ->NODE("y", OP_CFG(Relu)));
  }
  WHERE(bias_is_vector);
  REPLACE {
    CHAIN(NODE("y", OP_CFG(Dense, INPUTS("x", "w", "b"), ATTRS_OF("mm"), ATTR("act", "relu"))));
  }
}

static DEF_RULE(drop_copy) {
  MATCH {
    CHAIN(NODE("x")
              ->NODE("cast", OP_CFG(Cast, OPTIONAL, HANDLES("to")))
              ->NODE("y", ANY_OF((Identity, Copy))));
  }
  REPLACE_WITH("x");
}

static GeValue *add_to_itself(const GeMatch *match, GeBuilder *builder) {
  GeValue *inputs[] = {ge_match_value(match, "x"), ge_match_value(match, "x")};
  return ge_emit(builder, &ge_op_Add, NULL, inputs, 2, NULL);
}

static DEF_RULE(double_by_adding) {
  MATCH {
    CHAIN(NODE("two", OP_CFG(Const, VALUES(2)))->NODE("y", OP_CFG(Mul, INPUTS("x"))));
  }
  REPLACE_BY(add_to_itself);
}

enum { LINE_OF_MISTAKE = __LINE__ + 4 };
static GeGraph *miswired(void) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data))->NODE("y", OP_CFG(Relu)));
    CHAIN(NODE("x")->EDGE(0, 0)->NODE("y"));
  }
  return g_steal_pointer(&g);
}

typedef struct Examples {
  GeGraph *(*dense_layer)(void), *(*with_a_block)(void), *(*every_item)(void);
  GeGraph *(*plain_relu)(void), *(*miswired)(void);
  GeRuleFunc fuse_dense, drop_copy, double_by_adding;
} Examples;

static const Examples examples = {dense_layer, with_a_block, every_item, plain_relu,
                                  miswired,    fuse_dense,   drop_copy,  double_by_adding};

G_BEGIN_DECLS
const Examples *shim_examples(void);
/* A dense layer whose bias is on that port of its Add. */
GeGraph *shim_dense_layer(int port);
G_END_DECLS
