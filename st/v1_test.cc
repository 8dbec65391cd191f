// V1 control flow: what it is raised to, and what it computes.
#include "v1_support.h"

namespace {

RUN_BOTH_WAYS(V1);

TEST_P(V1, TheDoublingLoopRuns) {
  g_autoptr(GeGraph) g = doubling_loop();
  uint32_t id = session.add(g);
  EXPECT_EQ(scalars_of(session.run(id, {int32(0), int32(2)})), (Numbers{64, 5}));
  EXPECT_EQ(scalars_of(session.run(id, {int32(7), int32(2)})), (Numbers{2, 7}));
}

TEST(RaiseV1, RotatesALoop) {
  g_autoptr(GeGraph) g = doubling_loop();
  EXPECT_EQ(text_of(raised(g).get()), R"(graph g:
  i = Data() {dtype=int32, shape=[]}
  a = Data() {dtype=int32, shape=[]}
  five = Const() {value=int32[](5)}
  one = Const() {value=int32[](1)}
  two = Const() {value=int32[](2)}
  less = Less(i, five)
  go/While = While(_, less, i, a)
    body:
      go/While/trip = Data()
      merge_i/carried = Data()
      merge_a/carried = Data()
      add = Add(merge_i/carried, one)
      mul = Mul(merge_a/carried, two)
      less_1 = Less(add, five)
      go/While/next = NetOutput(less_1, add, mul)
  out = NetOutput(go/While:1, go/While) {names=["exit_a","exit_i"]}
)");
}

TEST(RaiseV1, KeepsNamesFindable) {
  g_autoptr(GeGraph) g = doubling_loop();
  ge_value_add_name(ge_graph_find_value(g, "exit_a"), "power");
  std::shared_ptr<GeGraph> blocks = raised(g);
  GeNode *loop = ge_graph_find_node(blocks.get(), "go/While");
  for (const char *name : {"power", "exit_a", "exit_i"}) {
    EXPECT_EQ(ge_value_node(ge_graph_find_value(blocks.get(), name)), loop) << name;
  }
  for (const char *name : {"merge_a", "switch_i:1", "mul", "next_a"}) {
    GeNode *node = ge_value_node(ge_graph_find_value(blocks.get(), name));
    EXPECT_EQ(ge_block_owner(ge_node_parent(node)), loop) << name;
  }
  g_auto(GStrv) outputs = ge_graph_output_names(blocks.get());
  EXPECT_STREQ(outputs[0], "power");
  EXPECT_STREQ(outputs[1], "exit_i");
}

TEST(RaiseV1, LeavesOtherGraphsAlone) {
  Writer w;
  GeValue *sum = w.plus(w.x, 1);
  Writer::after(sum, w.apply(ge_op_Identity, {w.x}));
  std::string before = text_of(w.graph());
  bool changed = true;
  EXPECT_EQ(Session().try_pass("raise-v1", w.graph(), {}, &changed).message, "");
  EXPECT_FALSE(changed);
  EXPECT_EQ(text_of(w.graph()), before);
}

TEST(RaiseV1, TakesLongGraphs) {
  Writer w;
  GeValue *value = w.repeat(w.x, w.x, [&](GeValue *sum) {
    for (int i = 0; i < 20000; i++) {
      sum = w.pick(w.p, [&](bool side) { return side ? w.plus(sum, 1) : sum; });
    }
    return sum;
  });
  w.results({value});
  EXPECT_EQ(count_of(raised(w.graph()).get(), ge_op_If), 20000);
}

TEST_P(V1, ACondBecomesOneIfWithoutPivots) {
  results(cond(p, [&](bool side) { return Values{plus(x, side ? 1 : 2), number(side ? 3 : 4)}; }));
  EXPECT_EQ(run(10, true), (Numbers{11, 3}));
  EXPECT_EQ(run(10, false), (Numbers{12, 4}));
  EXPECT_EQ(raised_count(ge_op_If), 1);
  EXPECT_EQ(raised_count(ge_op_Identity), 0);
  EXPECT_FALSE(contains(text_of(raised(graph()).get()), "after("));
}

TEST_P(V1, AMergeTakesManyInputsAndSaysWhich) {
  GeValue *not_p = side_of(x, p, false);
  GeNode *merge = node(ge_op_Merge, {plus(side_of(not_p, q, true), 1), plus(side_of(x, p, true), 2),
                                     plus(side_of(not_p, q, false), 3)});
  results({ge_node_output(merge, 0), ge_node_output(merge, 1)});
  EXPECT_EQ(run(10, false, true), (Numbers{11, 0}));
  EXPECT_EQ(run(10, true, false), (Numbers{12, 1}));
  EXPECT_EQ(run(10, false, false), (Numbers{13, 2}));
}

TEST_P(V1, ALoopsMergeSaysWhetherTheTripIsTheFirst) {
  GeValue *index = nullptr;
  auto test = [&](const Values &v) {
    index = ge_node_output(ge_value_node(v[0]), 1);
    return apply(ge_op_Less, {v[0], x});
  };
  auto body = [&](const Values &v) {
    return Values{plus(v[0], 1), apply(ge_op_Add, {v[1], index})};
  };
  results(while_loop({number(0), number(0)}, test, body));
  EXPECT_EQ(run(4), (Numbers{4, 3}));
}

TEST_P(V1, OneCondFollowsAnotherOnTheSamePredicate) {
  GeValue *between = plus(pick(p, [&](bool side) { return plus(x, side ? 1 : 2); }), 10);
  results({pick(p, [&](bool side) { return plus(between, side ? 100 : 200); })});
  EXPECT_EQ(run(0, true), Numbers{111});
  EXPECT_EQ(run(0, false), Numbers{212});
  EXPECT_EQ(raised_count(ge_op_If), 2);
}

// As the gradient of a cond does.
TEST_P(V1, ALaterCondReadsInsideAnEarlierOne) {
  GeValue *inside =
      apply(ge_op_Mul, {side_of(x, p, true), constant(tensor({2}, {2, 3}, GE_INT32))});
  Attrs to_scalar = {ge_attr_bool("keepdims", false)};
  GeValue *sum = apply(ge_op_ReduceSum, {inside}, to_scalar);
  GeValue *between = plus(apply(ge_op_Merge, {sum, side_of(x, p, false)}), 1);
  GeValue *product = apply(ge_op_Mul, {inside, side_of(between, p, true)});
  results({apply(ge_op_Merge,
                 {apply(ge_op_ReduceMax, {product}, to_scalar), side_of(between, p, false)})});
  EXPECT_EQ(run(2, true), Numbers{66});
  EXPECT_EQ(run(2, false), Numbers{3});
}

// The inner predicate is a constant in the first If, but an output of that in the second.
TEST_P(V1, AValueThatIsNeverComputedKeepsItsType) {
  GeValue *outer = side_of(x, p, true),
          *never = after(apply(ge_op_Identity, {outer}), constant(truth(true)));
  never = apply(ge_op_Not, {never});
  GeValue *inside =
      apply(ge_op_Cast, {side_of(outer, never, true)}, {ge_attr_dtype("to", GE_FLOAT32)});
  GeValue *between = apply(ge_op_Merge, {plus(outer, 1), side_of(x, p, false)});
  between = apply(ge_op_Cast, {between}, {ge_attr_dtype("to", GE_FLOAT32)});
  GeValue *again = side_of(between, p, true);
  results({apply(ge_op_Merge, {inside, side_of(again, never, false), side_of(between, p, false)})});
  EXPECT_EQ(run(2, true), Numbers{3});
  EXPECT_EQ(run(2, false), Numbers{2});
}

TEST_P(V1, ANodeIsDeadIfAnyInputIs) {
  GeValue *v = variable("v", 0);
  apply(ge_op_AssignAdd, {v, apply(ge_op_Add, {side_of(x, p, true), side_of(x, q, false)})});
  apply(ge_op_AssignAdd, {v, apply(ge_op_Add, {side_of(x, p, true), side_of(x, p, false)})});
  results({x});
  for (int both = 0; both < 4; both++) run(1 << both, both & 1, both & 2);
  EXPECT_EQ(contents("v"), 4);
}

TEST_P(V1, ALoopInAnUntakenBranchHasDeadExits) {
  results({pick(p, [&](bool side) {
    return side ? repeat(x, x, [&](GeValue *sum) { return plus(sum, 2); }) : number(-1);
  })});
  EXPECT_EQ(run(3, true), Numbers{9});
  EXPECT_EQ(run(3, false), Numbers{-1});
}

TEST_P(V1, ALoopIsDeadIfItsConditionIs) {
  GeValue *sum = repeat(side_of(x, p, true), x, [&](GeValue *value) { return plus(value, 2); });
  results({apply(ge_op_Merge, {sum, side_of(x, p, false)})});
  EXPECT_EQ(run(3, true), Numbers{9});
  EXPECT_EQ(run(3, false), Numbers{3});
}

TEST_P(V1, LoopsAndCondsNest) {
  std::function<GeValue *(GeValue *, int)> nest = [&](GeValue *sum, int depth) {
    if (!depth) return plus(sum, 1);
    return repeat(x, sum, [&](GeValue *value) {
      return pick(p, [&](bool side) { return side ? nest(value, depth - 1) : plus(value, -1); });
    });
  };
  results({nest(number(0), 10)});
  EXPECT_EQ(run(2, true), Numbers{1024});
  EXPECT_EQ(run(2, false), Numbers{-2});
}

TEST_P(V1, AFetchFromAnUntakenBranchFailsAfterTheEffects) {
  GeValue *inner = apply_named("inner", ge_op_Neg, {side_of(side_of(x, p, true), q, false)});
  ge_node_add_control_input(results({inner}),
                            node(ge_op_AssignAdd, {variable("runs", 0), number(1)}));
  EXPECT_EQ(run(3, true, false), Numbers{-3});
  EXPECT_TRUE(
      failed_with(outcome(3, true, true), GE_ERROR_RUN, "'inner' is fetched from a branch"));
  EXPECT_TRUE(failed_with(outcome(3, false, false), GE_ERROR_RUN, "'inner'"));
  EXPECT_EQ(contents("runs"), 3);
}

TEST_P(V1, AFetchFromABranchThatIsNeverTakenFails) {
  results({apply_named("inner", ge_op_Neg, {side_of(x, constant(truth(false)), true)})});
  EXPECT_TRUE(failed_with(outcome(3), GE_ERROR_RUN, "'inner'"));
}

TEST_P(V1, ADeadTargetIsNotRun) {
  GeNode *target = node(ge_op_Assign, {variable("v", 0), side_of(x, p, true)});
  ge_node_add_control_input(results({x}), target);
  EXPECT_EQ(run(3, true), Numbers{3});
  EXPECT_EQ(run(4, false), Numbers{4});
  EXPECT_EQ(contents("v"), 3);
}

TEST_P(V1, AControlTriggerWaitsAndIsNeverDead) {
  GeValue *v = variable("v", 0), *read = apply(ge_op_ReadVariable, {v});
  GeNode *trigger = node(ge_op_ControlTrigger, {});
  ge_node_add_control_input(trigger, node(ge_op_Assign, {v, side_of(x, p, true)}));
  ge_node_add_control_input(ge_value_node(read), trigger);
  results({read});
  EXPECT_EQ(run(3, true), Numbers{3});
  EXPECT_EQ(run(4, false), Numbers{3});
}

TEST_P(V1, AHeadersEffectsRunOnceMoreThanItsBodys) {
  GeValue *tests = variable("tests", 0), *trips = variable("trips", 0);
  auto count = [&](GeValue *counter, GeValue *value) {
    return after(apply(ge_op_AssignAdd, {counter, number(1)}), value);
  };
  auto test = [&](const Values &v) { return count(tests, apply(ge_op_Less, {v[0], x})); };
  auto body = [&](const Values &v) { return Values{count(trips, plus(v[0], 1))}; };
  GeValue *end = while_loop({number(0)}, test, body)[0];
  results({after(end, apply(ge_op_ReadVariable, {tests}))});
  EXPECT_EQ(run(3), Numbers{4});
  EXPECT_EQ(run(0), Numbers{5});
  EXPECT_EQ(contents("trips"), 3);
}

TEST_P(V1, ASwitchTakesASnapshotAndARefSwitchDoesNot) {
  GeValue *v = variable("v", 1);
  GeValue *snapshot = side_of(v, p, true);
  GeValue *reference = ge_node_output(node(ge_op_RefSwitch, {v, p}), 1);
  GeValue *write = after(snapshot, apply(ge_op_Assign, {reference, x}));
  results({after(write, plus(snapshot, 0)), after(write, plus(reference, 0))});
  EXPECT_EQ(run(7), (Numbers{1, 7}));
}

TEST_P(V1, AHandleIsNotRead) {
  GeValue *fresh = declare(ge_op_Variable, "fresh");
  results({pick(p, [&](bool side) { return side ? apply(ge_op_Assign, {fresh, x}) : x; })});
  EXPECT_EQ(run(7), Numbers{7});
  EXPECT_EQ(contents("fresh"), 7);
}

TEST_P(V1, AVariableGoesRoundALoop) {
  int loops = 0;
  for (bool as_reference : {false, true}) {
    auto op = [&](const GeOp &plain, const GeOp &ref) { return as_reference ? &ref : &plain; };
    std::string name = "v" + std::to_string(loops++);
    Attrs frame = {ge_attr_string("frame_name", name.c_str())};
    GeValue *enter = apply(*op(ge_op_Enter, ge_op_RefEnter), {variable(name.c_str(), 1)}, frame);
    GeValue *merge = apply(*op(ge_op_Merge, ge_op_RefMerge), {enter});
    GeValue *less = apply(ge_op_Less, {apply(ge_op_ReadVariable, {merge}), number(20)});
    GeNode *gate = node(*op(ge_op_Switch, ge_op_RefSwitch), {merge, apply(ge_op_LoopCond, {less})});
    GeValue *inside = ge_node_output(gate, 1);
    GeValue *doubled = apply(ge_op_AssignAdd, {inside, apply(ge_op_ReadVariable, {inside})});
    ge_node_set_input(ge_value_node(merge), 1,
                      apply(*op(ge_op_NextIteration, ge_op_RefNextIteration), {doubled}));
    apply(ge_op_AssignAdd, {apply(*op(ge_op_Exit, ge_op_RefExit), {ge_node_output(gate, 0)}), x});
  }
  EXPECT_EQ(run(3), (Numbers{35, 35}));
}

TEST_P(V1, AVariableGivesALoopItsFirstValue) {
  results({repeat(x, variable("v", 5), [&](GeValue *sum) { return plus(sum, 1); })});
  EXPECT_EQ(run(3), Numbers{8});
  EXPECT_EQ(contents("v"), 5);
}

TEST_P(V1, AMergeOfTwoVariablesGivesTheirContents) {
  GeValue *a = apply(ge_op_Assign, {variable("a", 0), side_of(x, p, true)});
  GeValue *b = apply(ge_op_AssignSub, {variable("b", 0), side_of(x, p, false)});
  results({apply(ge_op_RefMerge, {a, b})});
  EXPECT_EQ(run(3, true), Numbers{3});
  EXPECT_EQ(run(3, false), Numbers{-3});
}

TEST_P(V1, MixesWithBlocks) {
  GeValue *captured = plus(side_of(x, p, true), 1), *otherwise = side_of(x, p, false);
  GeNode *owner = node(ge_op_If, {constant(truth(true))});
  for (const char *branch : {"then_branch", "else_branch"}) {
    block_ = ge_node_block(owner, branch);
    results({pick(q, [&](bool side) { return plus(captured, side ? 10 : 20); })});
  }
  block_ = ge_node_parent(owner);
  ge_node_grow_outputs(owner, 1);
  results({apply(ge_op_Merge, {ge_node_output(owner, 0), otherwise})});
  EXPECT_EQ(run(0, true, false), Numbers{21});
  EXPECT_EQ(run(0, false), Numbers{0});
}

}  // namespace
