// The session: graphs by id, shapes, buffers, options, errors and threads.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "session_support.h"

namespace {

GePassResult count_run(GeGraph *, GePassContext *context, GError **) {
  ++*static_cast<int *>(ge_pass_data(context));
  return GE_PASS_UNCHANGED;
}

class Session : public SessionTest {
 protected:
  Session() {
    EXPECT_EQ(error_of(ge_env_add_pass, env, &counter, "place"), "");
    EDIT_GRAPH(sum) {
      CHAIN(NODE("a", OP_CFG(Data, SHAPE(SYMBOL("n"), 2)))->NODE("sum", OP_CFG(Add)));
      CHAIN(NODE("b", OP_CFG(Data, SHAPE(SYMBOL("n"), 2)))->NODE("sum"));
    }
  }
  ~Session() override {
    ge_graph_free(sum);
  }
  // Whether graph 1, which is `sum`, doubles that many rows.
  testing::AssertionResult doubles(int64_t rows) {
    Tensor ones = tensor({rows, 2}, Numbers(rows * 2, 1));
    return near(run({ones, ones}), tensor({rows, 2}, Numbers(rows * 2, 2)));
  }

  int compilations = 0;
  GePass counter = {"count", "Counts compilations", false, count_run, nullptr, &compilations};
  GeGraph *sum = ge_graph_new("sum");
  Tensor row = tensor({1, 2}, {1, 2});
};

TEST_F(Session, BuildsWithNoShapesThenAdds) {
  DEF_GRAPH(g1) {
    CHAIN(NODE("data1", OP_CFG(Data))->NODE("add", OP_CFG(Add)));
    CHAIN(NODE("data2", OP_CFG(Data))->NODE("add"));
  }
  ASSERT_EQ(add(g1), "");
  EXPECT_EQ(build(), "");
  EXPECT_TRUE(near(run({tensor({2}, {1, 2}), tensor({2}, {10, 20})}), tensor({2}, {11, 22})));
  EXPECT_TRUE(near(run({tensor({1}, {1}), tensor({3}, {1, 2, 3})}), tensor({3}, {2, 3, 4})));
  EXPECT_EQ(compilations, 1);
  EXPECT_TRUE(near(run({row, tensor({}, {5})}), tensor({1, 2}, {6, 7})));
  EXPECT_EQ(compilations, 2) << "another rank is another compilation";
  Tensor three = tensor({3}, {1, 2, 3}), two = tensor({2}, {1, 2});
  EXPECT_TRUE(contains(run_error({{"data1", two.get()}, {"data2", three.get()}}),
                       "node 'add' (Add): the shapes do not fit"));
}

TEST_F(Session, ShapesChangeWithNoRecompilation) {
  ASSERT_EQ(add(sum), "");
  EXPECT_EQ(compiled(), nullptr);
  EXPECT_EQ(build(), "");
  EXPECT_EQ(compilations, 1);
  for (int round = 0; round < 2; round++) {  // more shapes than bindings are kept
    for (int rows : {3, 1, 0, 500, 3, 2, 4, 5, 6, 7, 8, 9, 1}) EXPECT_TRUE(doubles(rows));
  }
  EXPECT_EQ(compilations, 1);
}

TEST_F(Session, KeepsItsOwnCopyOfAGraphById) {
  std::string before = text_of(sum);
  ASSERT_EQ(add(sum), "");
  EXPECT_EQ(add(sum), "graph id 1 is taken; expected an unused id");
  EXPECT_TRUE(doubles(1));
  EXPECT_EQ(text_of(sum), before);
  EDIT_GRAPH(sum) CHAIN(NODE("sum")->NODE("neg", OP_CFG(Neg)));
  ASSERT_EQ(add(sum, 0), "");
  EXPECT_EQ(numbers_of(run({row, row}, 0)), (Numbers{-2, -4}));
  EXPECT_TRUE(doubles(1));

  EXPECT_EQ(error_of(ge_session_remove_graph, session, 1), "");
  const char *gone = "there is no graph 1; add it first";
  EXPECT_EQ(error_of(ge_session_remove_graph, session, 1), gone);
  EXPECT_EQ(build(), gone);
  EXPECT_EQ(run_error({}), gone);
  EXPECT_EQ(add(sum), "");
}

TEST_F(Session, SinksAreTheOutputs) {
  EDIT_GRAPH(sum) {
    CHAIN(NODE("unread", OP_CFG(Data, SCALAR_SHAPE)));
    CHAIN(NODE("a")->NODE("halves", OP_CFG(Split, ATTR("axis", 1), OUTPUT_COUNT(2))));
    CHAIN(NODE("k", OP_CFG(Const, VALUES(7))));
  }
  EXPECT_EQ(output_names(sum), (Names{"sum", "halves", "halves:1", "k"}));
  std::vector<Numbers> got;
  for (const Tensor &out : Runner(sum).run({row, row, tensor({}, {0})})) {
    got.push_back(numbers_of(out));
  }
  EXPECT_EQ(got, (std::vector<Numbers>{{2, 4}, {1}, {2}, {7}}));
}

TEST_F(Session, EachOutputHasItsOwnMemory) {
  EDIT_GRAPH(sum) CHAIN(NODE("out", OP_CFG(NetOutput, INPUTS("sum", "sum", "a"))));
  Tensors outputs = Runner(sum).run({row, row});
  ASSERT_EQ(outputs.size(), 3U);
  EXPECT_TRUE(near(outputs[0], outputs[1]));
  EXPECT_TRUE(near(outputs[2], row));
  EXPECT_NE(ge_tensor_data(outputs[0].get()), ge_tensor_data(outputs[1].get()));
  EXPECT_NE(ge_tensor_data(outputs[2].get()), ge_tensor_data(row.get()));
}

TEST_F(Session, ADefaultStandsInForAMissingInput) {
  ge_node_set_attr(node(sum, "b"), ge_attr_tensor("default", tensor({1, 2}, {10, 20}).get()));
  ASSERT_EQ(add(sum), "");
  for (int round = 0; round < 2; round++) {
    EXPECT_EQ(numbers_of(run({row})), (Numbers{11, 22}));
    EXPECT_TRUE(doubles(3));
  }
  EXPECT_EQ(compilations, 2);
}

TEST_F(Session, WritesOnlyIntoOutputsThatFit) {
  ASSERT_EQ(add(sum), "");
  Feeds feeds = {{"b", row.get()}, {"a", row.get()}};
  auto into = [&](const Tensor &bound, int count = 1) {
    GeTensor *output = bound.get();
    std::string error = run_into(feeds, &output, count);
    EXPECT_EQ(output, bound.get());
    return error;
  };
  Tensor mine = tensor({1, 2}, {0, 0});
  EXPECT_EQ(into(mine), "");
  EXPECT_EQ(numbers_of(mine), (Numbers{2, 4}));
  EXPECT_EQ(into(mine, 0), "there is room for 0 outputs; expected 1");
  EXPECT_EQ(into(row), "the tensor for output 'sum' overlaps an input or another output");
  EXPECT_EQ(into(tensor({2}, {0, 0})),
            "the tensor for output 'sum' is float32[2]; expected float32[1,2]");
}

TEST_F(Session, AWrongInputSaysWhatWasExpected) {
  ASSERT_EQ(add(sum), "");
  auto with_b = [&](const Tensor &b) { return run_error({{"a", row.get()}, {"b", b.get()}}); };
  EXPECT_EQ(with_b(nullptr), "input 'b' is missing; expected float32[n,2]");
  EXPECT_EQ(with_b(tensor({1, 2}, {1, 2}, GE_INT32)),
            "input 'b' is int32[1,2]; expected float32[n,2]");
  EXPECT_EQ(with_b(tensor({2}, {1, 2})), "input 'b' is float32[2]; expected float32[n,2]");
  EXPECT_EQ(with_b(tensor({2, 1}, {1, 2})), "input 'b' is float32[2,1]; expected float32[n,2]");
  EXPECT_EQ(with_b(random_tensor({3, 2}, 1)),
            "input 'b' is float32[3,2]; expected float32[n,2], where n is already 1");
  alignas(float) char bytes[12] = {};
  EXPECT_EQ(
      with_b(own(ge_tensor_wrap(ge_tensor_type(row.get()), bytes + 1, nullptr, nullptr, nullptr))),
      "input 'b' is not aligned for its elements");
  EXPECT_EQ(run_error({{"c", row.get()}}), "there is no input 'c'; expected 'a', 'b'");
  EXPECT_EQ(run_error(Feeds(2, {"a", row.get()})), "input 'a' is given twice");
  EXPECT_EQ(run_error(Feeds(3, {nullptr, row.get()})), "too many inputs; expected 'a', 'b'");
  EXPECT_TRUE(doubles(1));
}

TEST_F(Session, ErrorsHaveStableCodes) {
  ASSERT_EQ(add(sum), "");
  g_autoptr(GError) taken = nullptr, absent = nullptr, wrong = nullptr;
  EXPECT_FALSE(ge_session_add_graph(session, 1, sum, nullptr, &taken));
  EXPECT_FALSE(ge_session_remove_graph(session, 2, &absent));
  EXPECT_FALSE(ge_session_run_graph(session, 1, nullptr, 0, nullptr, 0, &wrong));
  EXPECT_TRUE(g_error_matches(taken, GE_ERROR, GE_ERROR_EXISTS));
  EXPECT_TRUE(g_error_matches(absent, GE_ERROR, GE_ERROR_NOT_FOUND));
  EXPECT_TRUE(g_error_matches(wrong, GE_ERROR, GE_ERROR_ARGUMENT));
}

TEST_F(Session, AGraphsOptionsOverrideTheSessions) {
  ASSERT_EQ(open({"threads=3", "engines=reference", "disable_passes=cse, count"}), "");
  EXPECT_EQ(ge_session_threads(session), 3);
  ASSERT_EQ(add(sum, 1), "");
  ASSERT_EQ(add(sum, 2, {"engines=cpu,reference", "disable_passes="}), "");
  ASSERT_EQ(build(1), "");
  EXPECT_EQ(compilations, 0);
  EXPECT_TRUE(contains(text_of(compiled(1)), "on reference"));
  ASSERT_EQ(build(2), "");
  EXPECT_EQ(compilations, 1);
  EXPECT_TRUE(contains(text_of(compiled(2)), "on cpu"));
}

TEST_F(Session, AWrongOptionSaysWhatWasExpected) {
  const std::pair<const char *, const char *> cases[] = {
      {"colour=red", "unknown option 'colour'; expected one of: threads, engines"},
      {"threads", "option 'threads' has no value; expected name=value"},
      {"", "has no value"},
      {"iterations_per_loop=-1", "option 'iterations_per_loop' is '-1'; expected a number from 0"},
      {"engines=cpu,gpu", "unknown engine 'gpu'; expected one of: cpu, reference"},
      {"disable_passes=infer", "unknown optional pass 'infer'; expected one of: all, "},
  };
  for (const auto &[option, message] : cases) {
    EXPECT_TRUE(contains(open({option}), message));
    EXPECT_TRUE(contains(add(sum, 1, {option}), message));
  }
  EXPECT_EQ(add(sum, 1, {"threads=1"}), "option 'threads' belongs to the session, not to a graph");
  EXPECT_EQ(open({"threads=-1"}), "option 'threads' is '-1'; expected a number from 0 to 1024");
}

// The sum of twice x, expanded to a shape that is data.
GeGraph *new_expansion() {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(2)))->NODE("wide", OP_CFG(Expand)));
    CHAIN(NODE("shape", OP_CFG(Data, DTYPE(GE_INT64), SHAPE(3)))->NODE("wide"));
    CHAIN(NODE("twice", OP_CFG(Add, INPUTS("wide", "wide")))
              ->NODE("y", OP_CFG(ReduceSum, INTS("axes", 0))));
  }
  return g_steal_pointer(&g);
}

TEST_F(Session, ShapesMayDependOnData) {
  g_autoptr(GeGraph) g = new_expansion();
  ASSERT_EQ(add(g), "");
  Tensor x = tensor({2}, {1, 2});
  for (int count : {2, 3000, 0, 1}) {
    Tensor y = run({x, tensor({3}, {count * 1.0, 1, 2}, GE_INT64)});
    EXPECT_TRUE(near(y, tensor({1, 1, 2}, {2.0 * count, 4.0 * count})));
  }
  EXPECT_EQ(dims_of(run({x, tensor({3}, {1, 5, 1}, GE_INT64)})), (Dims{1, 5, 2}));
  EXPECT_EQ(compilations, 1);
}

TEST_F(Session, RefusesHugeAndImpossibleShapesAndCarriesOn) {
  g_autoptr(GeGraph) g = new_expansion();
  ASSERT_EQ(add(g), "");
  Tensor x = tensor({2}, {1, 2});
  auto expand = [&](const Numbers &shape) {
    return run_error({{"x", x.get()}, {"shape", tensor({3}, shape, GE_INT64).get()}});
  };
  EXPECT_TRUE(contains(expand({0x1p40, 0x1p40, 2}), "is too large"));
  EXPECT_TRUE(contains(expand({0x1p63, 0, 2}), "is too large"));
  EXPECT_TRUE(contains(expand({-4, 1, 2}), "0 is more than -4"));
  EXPECT_TRUE(contains(expand({1, 1, 3}), "do not fit"));
  EXPECT_EQ(expand({1, 1, 2}), "");

  DEF_GRAPH(constant) {
    CHAIN(NODE("all", OP_CFG(Iota, SHAPE(1LL << 40, 1LL << 40)))->NODE("y", OP_CFG(ReduceSum)));
  }
  EXPECT_TRUE(contains(Runner(constant).error(), "too large"));
}

TEST_F(Session, PrintingACompiledGraphDoesNotDisturbIt) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), SYMBOL("m"))))
              ->NODE("odd", OP_CFG(Slice, INTS("starts", 1, 1), INTS("ends", 99, 99)))
              ->NODE("y", OP_CFG(ReduceSum)));
  }
  ASSERT_EQ(add(g, 1, {"engines=reference"}), "");
  EXPECT_EQ(numbers_of(run({tensor({2, 2}, {1, 2, 3, 4})})), Numbers{4});
  auto next_size = [&] {
    g_autoptr(GeGraph) copy = ge_graph_copy(compiled());
    return ge_size_symbol(ge_graph_sizes(copy), nullptr);
  };
  GeSize before = next_size();
  EXPECT_TRUE(contains(text_of(compiled()), "strides[m,1] in x"));
  EXPECT_EQ(next_size(), before);
}

class Concurrent : public Session {};

TEST_F(Concurrent, RunsShareOneCompilation) {
  ASSERT_EQ(open({"threads=2"}), "");
  ASSERT_EQ(add(sum), "");
  std::vector<std::thread> threads;
  for (int id = 2; id < 6; id++) {
    threads.emplace_back([this, id] {
      for (int round = 0; round < 12; round++) {
        EXPECT_TRUE(doubles(round % 4 ? id + round : 40000));
        EXPECT_EQ(add(sum, id), "");
        EXPECT_EQ(error_of(ge_session_remove_graph, session, id), "");
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
  EXPECT_EQ(compilations, 1);
}

TEST_F(Concurrent, ARunOutlivesTheRemovalOfItsGraph) {
  EDIT_GRAPH(sum) CHAIN(NODE("sum")->NODE("neg", OP_CFG(Neg)));
  ASSERT_EQ(add(sum, 1, {"engines=reference"}), "");
  auto remove_meanwhile = [](const GeNode *node, int64_t, int64_t, void *session) {
    if (ge_node_op(node) != &ge_op_Add) return;
    std::thread([session] {
      EXPECT_EQ(error_of(ge_session_remove_graph, static_cast<GeSession *>(session), 1), "");
    }).join();
  };
  Feeds feeds(2, {nullptr, row.get()});
  GeTensor *output = nullptr;
  EXPECT_EQ(error_of(ge_session_trace_graph, session, 1, feeds.data(), 2, &output, 1,
                     +remove_meanwhile, session),
            "");
  EXPECT_EQ(numbers_of(own(output)), (Numbers{-2, -4}));
  EXPECT_TRUE(contains(run_error(feeds), "there is no graph 1"));
}

TEST_F(Session, RunsAndClosesAfterFork) {
  const int64_t enough_to_share = 100000;
  ASSERT_EQ(open({"threads=2"}), "");
  ASSERT_EQ(add(sum), "");
  ASSERT_TRUE(doubles(enough_to_share));
  pid_t child = fork();
  if (child == 0) {
    bool right = doubles(enough_to_share);
    ge_session_free(session);
    _exit(!right);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
