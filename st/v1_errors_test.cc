// V1 graphs that are wired oddly, and those that are refused.
#include "v1_support.h"

namespace {

RUN_BOTH_WAYS(V1);

// The doubling loop, to be edited.
class EditedLoop : public testing::Test {
 protected:
  std::shared_ptr<GeGraph> graph{doubling_loop(), ge_graph_free};

  GeNode *node(const char *name) {
    return ge_graph_find_node(graph.get(), name);
  }
  void connect(const char *from, const char *to, int port = 0) {
    ge_node_set_input(node(to), port, ge_graph_find_value(graph.get(), from));
  }
  void add(const char *name, const GeOp &op, const std::vector<const char *> &inputs) {
    ge_block_add_node(ge_graph_root(graph.get()), name, &op);
    for (size_t i = 0; i < inputs.size(); i++) connect(inputs[i], name, int(i));
  }
  Outcome outcome() {
    return Session().try_once(graph.get(), {int32(0), int32(2)});
  }
  void expect_refusal(const char *name, const char *cause, GeErrorCode code = GE_ERROR_GRAPH) {
    Outcome refusal = outcome();
    EXPECT_TRUE(failed_with(refusal, code, cause));
    EXPECT_TRUE(contains(refusal.message, std::string("node '") + name));
  }
};

TEST_F(EditedLoop, NeedsNoExitForAValue) {
  ge_node_remove_input(node("out"), 1);
  ge_node_remove(node("exit_i"));
  EXPECT_EQ(scalars_of(outcome().outputs), Numbers{64});
}

TEST_F(EditedLoop, ComputesBetweenASwitchAndAnExit) {
  add("last", ge_op_Sub, {"switch_a", "merge_i"});
  connect("last", "exit_a");
  EXPECT_EQ(scalars_of(outcome().outputs), (Numbers{59, 5}));
}

TEST_F(EditedLoop, CarriesAConstant) {
  connect("five", "next_a");
  EXPECT_EQ(scalars_of(outcome().outputs), (Numbers{5, 5}));
}

TEST_F(EditedLoop, RefusesNoLoopCond) {
  ge_value_replace(ge_node_output(node("go"), 0), ge_node_output(node("less"), 0));
  ge_node_remove(node("go"));
  expect_refusal("enter_i", "frame '1' has no LoopCond");
}

TEST_F(EditedLoop, RefusesTwoLoopConds) {
  add("again", ge_op_LoopCond, {"less"});
  expect_refusal("again", "already has the LoopCond 'go'");
}

TEST_F(EditedLoop, RefusesMixedFrames) {
  ge_node_set_attr(node("enter_a"), ge_attr_string("frame_name", "2"));
  expect_refusal("switch_a", "'merge_a' is in frame '2', and 'go' is in frame '1'");
}

TEST_F(EditedLoop, RefusesAValueThatDoesNotEnter) {
  connect("a", "mul", 1);
  expect_refusal("mul", "'a' is outside every frame");
}

TEST_F(EditedLoop, RefusesANextIterationOutsideTheFrame) {
  connect("a", "next_a");
  expect_refusal("merge_a", "'next_a' is outside every frame");
}

TEST_F(EditedLoop, RefusesAnEmptyFrameName) {
  ge_node_set_attr(node("enter_a"), ge_attr_string("frame_name", ""));
  expect_refusal("enter_a", "frame_name is empty");
}

TEST_F(EditedLoop, RefusesAMergeWithoutNextIteration) {
  ge_node_remove_input(node("merge_a"), 1);
  expect_refusal("merge_a", "no NextIteration");
}

TEST_F(EditedLoop, RefusesAConstantEnterIntoAMerge) {
  ge_node_set_attr(node("enter_a"), ge_attr_bool("is_constant", true));
  expect_refusal("merge_a", "one Enter without is_constant");
}

TEST_F(EditedLoop, RefusesAnEnterThatLastsOneTrip) {
  connect("enter_a", "mul", 1);
  expect_refusal("mul", "unless it has is_constant");
}

TEST_F(EditedLoop, RefusesAValueThatLeavesWithoutExit) {
  connect("mul", "out");
  expect_refusal("mul", "leaves frame '1' without an Exit");
}

TEST_F(EditedLoop, RefusesAnExitFromTheBody) {
  connect("mul", "exit_a");
  expect_refusal("exit_a", "false side of a Switch on 'go'");
}

TEST_F(EditedLoop, RefusesAnExitFromNoFrame) {
  connect("a", "exit_a");
  expect_refusal("exit_a", "outside every frame");
}

TEST_F(EditedLoop, RefusesANextIterationThatMayBeDead) {
  add("sometimes", ge_op_Switch, {"mul", "less"});
  connect("sometimes", "next_a");
  expect_refusal("next_a", "not live on every trip");
}

TEST_F(EditedLoop, RefusesAMergeOfBodyAndEnd) {
  add("either", ge_op_Merge, {"switch_a", "mul"});
  expect_refusal("either", "body of a loop with its end");
}

TEST_F(EditedLoop, RefusesAHeaderThatWaitsForTheBody) {
  add("trigger", ge_op_ControlTrigger, {});
  ge_node_add_control_input(node("trigger"), node("mul"));
  expect_refusal("trigger", "waits for 'mul'");
}

TEST_F(EditedLoop, RefusesAnExitIntoItsOwnFrame) {
  connect("exit_i", "enter_a");
  expect_refusal("", "from an Exit of a loop to one of its Enters");
}

TEST_F(EditedLoop, RefusesAFrameInsideItself) {
  connect("one", "enter_i");
  connect("add", "enter_a");
  expect_refusal("enter_i", "entered from inside itself");
}

TEST_F(EditedLoop, RefusesToRunWithSomeEntersDead) {
  add("p", ge_op_Less, {"i", "a"});
  add("maybe", ge_op_Switch, {"a", "p"});
  connect("maybe", "enter_a");
  expect_refusal("enter_i", "while another Enter of frame '1' is dead");
}

TEST_F(EditedLoop, RefusesAPredicateThatIsNotBoolean) {
  connect("merge_i", "go");
  expect_refusal("go", "expected bool", GE_ERROR_TYPE);
}

TEST_P(V1, RefusesAPredicateThatIsNotBoolean) {
  GeNode *gate = node(ge_op_Switch, {x, apply_named("minus", ge_op_Neg, {x})}, {}, "gate");
  results({apply(ge_op_Merge, {ge_node_output(gate, 0), ge_node_output(gate, 1)})});
  EXPECT_TRUE(failed_with(outcome(1), GE_ERROR_TYPE, "'gate/If' (If): its condition 'minus'"));
}

TEST_P(V1, RefusesAMergeOfTwoLiveInputs) {
  results({apply_named("both", ge_op_Merge, {side_of(x, p, true), side_of(x, q, false)})});
  EXPECT_TRUE(failed_with(outcome(1), GE_ERROR_GRAPH,
                          "'both' (Merge): its inputs 'Switch:1' and 'Switch_1' can be live"));
}

TEST_P(V1, RefusesAMergeThatLeavesACaseOut) {
  results({apply(ge_op_Merge, {side_of(x, p, true), side_of(side_of(x, p, false), q, true)})});
  EXPECT_TRUE(failed_with(outcome(1), GE_ERROR_GRAPH, "'Merge' (Merge): it has no input for one"));
}

TEST_P(V1, RefusesAFetchThatIsNeverLive) {
  results({apply(ge_op_Add, {side_of(x, p, true), side_of(x, p, false)})});
  EXPECT_TRUE(failed_with(outcome(1), GE_ERROR_GRAPH, "'Add' (Add): it is fetched, but can never"));
}

TEST_P(V1, RefusesToWriteToEitherOfTwoVariables) {
  GeValue *a = variable("a", 0), *b = variable("b", 0);
  results({apply(ge_op_Assign, {pick(p, [&](bool side) { return side ? a : b; }), x})});
  EXPECT_TRUE(
      failed_with(outcome(1), GE_ERROR_GRAPH, "'Assign' (Assign): its input 'Merge' is not"));
}

TEST_P(V1, RefusesBranchesThatNestTooDeep) {
  GeValue *value = x;
  for (int i = 0; i < 1000; i++) value = side_of(value, apply(ge_op_Not, {p}), true);
  results({value});
  EXPECT_TRUE(failed_with(outcome(1), GE_ERROR_LIMIT, "too many loops and branches"));
}

GeValue *nest_headers(Writer &w, GeValue *first, int depth) {
  if (!depth) return first;
  auto test = [&w, depth](const Values &v) {
    return w.apply(ge_op_Less, {nest_headers(w, v[0], depth - 1), w.x});
  };
  return w.while_loop({first}, test, [](const Values &v) { return v; })[0];
}

TEST_P(V1, RefusesHeadersThatNestTooDeep) {
  results({nest_headers(*this, x, 40)});
  EXPECT_TRUE(failed_with(outcome(1), GE_ERROR_LIMIT, "too many loops and branches"));
}

}  // namespace
