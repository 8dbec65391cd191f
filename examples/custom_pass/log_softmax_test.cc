// A pass is tested for the graph that it makes, for its numbers, and for what it leaves alone.
#include <ge/testing.h>

using namespace ge::test;

class LogSoftmax : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(error_of(ge_env_load_plugin, env, PLUGIN), "");
    EDIT_GRAPH(g) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(2, 2)))
                ->NODE("chances", OP_CFG(Softmax, ATTR("axis", 0)))
                ->NODE("y", OP_CFG(Log))
                ->NODE("out", OP_CFG(NetOutput)));
    }
  }
  void TearDown() override {
    ge_graph_free(g);
  }

  FakeEnv env;
  GeGraph *g = ge_graph_new("g");
};

TEST_F(LogSoftmax, FusesThePairAndKeepsItsAxis) {
  DEF_GRAPH(want) {
    CHAIN(NODE("x", OP_CFG(Data))
              ->NODE("y", OP_CFG(LogSoftmax, ATTR("axis", 0)))
              ->NODE("out", OP_CFG(NetOutput, STRINGS("names", "y"))));
  }
  DUMP_GRAPH_WHEN(env, "log-softmax");
  ASSERT_EQ(env.session(g).build_error(), "");
  CHECK_GRAPH(env, "log-softmax") {
    EXPECT_GRAPH_EQ(graph, want);
  }
}

TEST_F(LogSoftmax, KeepsOrdinaryNumbers) {
  EXPECT_SAME_NUMBERS(env, "log-softmax", g, {random_tensor({2, 2}, 1)});
}

TEST_F(LogSoftmax, DoesNotUnderflow) {
  Tensor x = tensor({2, 2}, {0, -200, -300, 0});
  EXPECT_TRUE(near(env.session(g).run({x})[0], x));
}

// The rule says nothing of other readers: the driver sees to them.
TEST_F(LogSoftmax, LeavesASoftmaxThatIsAlsoFetched) {
  EDIT_GRAPH(g) CHAIN(NODE("chances")->NODE("out"));
  DUMP_GRAPH_WHEN(env, "log-softmax");
  ASSERT_EQ(env.session(g).build_error(), "");
  CHECK_GRAPH(env, "log-softmax") {
    EXPECT_EQ(ge_node_op(ge_graph_find_node(graph, "y")), &ge_op_Log);
  }
}
