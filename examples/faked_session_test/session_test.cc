// A whole session, on an accelerator that is not there.
#include <ge/testing.h>

using namespace ge::test;

TEST(Session, AddsOnTheNpuAndFallsBackForTheRest) {
  FakeEnv env;
  env.install(FakeEngine("npu").claims("Add").own_memory().own_stream());
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))->NODE("sum", OP_CFG(Add, INPUTS("x"))));
    CHAIN(NODE("sum")->NODE("y", OP_CFG(Relu)));
  }
  Runner session = env.session(g);
  EXPECT_EQ(numbers_of(session.run({tensor({2}, {3, -1})})[0]), (Numbers{6, 0}));
  EXPECT_PLACED(session.compiled(), "y", "reference");
  EXPECT_CALL_ORDER(env, "npu: upload 8 bytes", "npu: launch sum", "npu: download 8 bytes");
}
