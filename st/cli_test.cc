// The built `ge`, as a user meets it: arguments and files in, text and an exit status out.
#include <json.h>

#include <cmath>

#include "command_support.h"
#include "onnx_writer.h"

namespace {

void expect_failed_check(const Words &words, const Words &parts) {
  Outcome outcome = run_ge(words);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "");
  expect_parts(outcome.out, parts);
}

Tensor load(const std::string &path) {
  return own(ge_tensor_load(path.c_str(), nullptr, nullptr));
}

void save(const std::string &path, const Tensor &tensor) {
  EXPECT_TRUE(ge_tensor_save_npy(tensor.get(), path.c_str(), nullptr));
}

using ::save;

// Each test works in a folder of its own, which starts with negate.json: y = -x, on [n,3].
class Cli : public testing::Test {
 protected:
  void SetUp() override {
    fs::current_path(scratch_.path("."));
    DEF_GRAPH(negate) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), 3)))->NODE("y", OP_CFG(Neg)));
    }
    save("negate.json", negate);
  }

  void TearDown() override {
    fs::current_path(fs::temp_directory_path());
  }

  // Makes the folder "case": y = x - w, on tensors with no names.
  void write_case(float x, float w, float y) const {
    using namespace onnx;
    scratch_.write("case/model.onnx",
                   model(input("x") + input("w") + node("Sub", {"x", "w"}, {"y"}) + output("y")));
    auto write_tensor = [&](const std::string &file, float number) {
      scratch_.write("case/test_data_set_0/" + file, tensor_proto("", kFloat, {1}, raw({number})));
    };
    write_tensor("input_0.pb", x);
    write_tensor("input_1.pb", w);
    write_tensor("output_0.pb", y);
  }

  Scratch scratch_;
};

// The trap cases

void expect_cases_pass(const Words &flags) {
  Words words = {"check"};
  words.insert(words.end(), flags.begin(), flags.end());
  int count = 0;
  for (const fs::directory_entry &entry : fs::directory_iterator(kCases)) {
    if (!entry.is_directory()) continue;
    words.push_back(entry.path());
    count++;
  }
  expect_success(words, {"\n" + std::to_string(count) + " passed, 0 failed\n"});
}

TEST(Cases, PassOnTheDefaultEngines) {
  expect_cases_pass({});
}

TEST(Cases, PassOnTheReferenceEngine) {
  expect_cases_pass({"--engines", "reference"});
}

TEST(Cases, PassWithNoOptionalPass) {
  expect_cases_pass({"--disable-pass", "all"});
  expect_cases_pass({"--disable-pass", "all", "--engines", "reference"});
}

TEST(Cases, PassAtTheBaselineLevel) {
  expect_cases_pass({"--option", "cpu_level=baseline"});
}

#ifdef __x86_64__
TEST(Cases, PassAtTheAvx2Level) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) GTEST_SKIP();
  expect_cases_pass({"--option", "cpu_level=avx2"});
}

TEST(Cases, PassAtTheAvx512Level) {
  if (!__builtin_cpu_supports("avx512vl")) GTEST_SKIP();
  expect_cases_pass({"--option", "cpu_level=avx512"});
}
#endif

// The command line

TEST_F(Cli, EachCommandHasHelpWithAnExample) {
  for (const char *command : {"run", "check", "bench", "convert", "passes", "engines"}) {
    expect_success({"--help"}, {command});
    expect_success({command, "--help"}, {std::string("ge ") + command, "Example"});
  }
  expect_success({"--version"}, {ge_version()});
}

TEST_F(Cli, ListsWhatTheEnvironmentHolds) {
  expect_success({"passes"}, {"\ninfer "});
  expect_success({"engines"}, {"\ncpu ", "\nreference ", "\nthreads ", "\ncpu_level ", "avx2"});
}

TEST_F(Cli, AWrongCommandLinePointsToTheHelp) {
  expect_one_line_error({}, {"'ge --help'"}, 2);
  expect_one_line_error({"walk"}, {"'walk'", "'ge --help'"}, 2);
  expect_one_line_error({"run"}, {"MODEL", "'ge run --help'"}, 2);
  expect_one_line_error({"run", "negate.json", "more"}, {"'more'"}, 2);
  expect_one_line_error({"run", "negate.json", "--fast"}, {"--fast"}, 2);
  expect_one_line_error({"run", "negate.json", "--shape", "2,3"}, {"'2,3'"}, 2);
  expect_one_line_error({"bench", "negate.json", "--seconds", "nan"}, {"--seconds"}, 2);
  expect_one_line_error({"check", ".", "--rtol=-1"}, {"--rtol"}, 2);
  expect_one_line_error({"convert", "negate.json", "negate.onnx"}, {".json"}, 2);
}

TEST_F(Cli, AWrongOptionIsNamed) {
  expect_one_line_error({"run", "negate.json", "--threads", "many"}, {"threads", "many"});
  expect_one_line_error({"run", "negate.json", "--engines", "abacus"}, {"abacus"});
  expect_one_line_error({"run", "negate.json", "--disable-pass", "polish"}, {"polish"});
  expect_one_line_error({"run", "negate.json", "--option", "colour=red"}, {"colour"});
}

// Wrong models and inputs

TEST_F(Cli, AFileThatIsNoModelSaysWhatItIs) {
  expect_one_line_error({"run", "missing.onnx"}, {"missing.onnx", "No such file"});

  fs::copy(case_model("bias_along_rows"), "whole.onnx");
  std::string model = scratch_.read("whole.onnx");
  const std::pair<std::string, std::string> files[] = {
      {"", "empty"},
      {model.substr(0, model.size() / 2), "truncated"},
      {"Dear reader, this is a letter.\n", "not an ONNX model"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS"},
  };
  for (const auto &[bytes, diagnosis] : files) {
    scratch_.write("model.onnx", bytes);
    expect_one_line_error({"run", "model.onnx"}, {"model.onnx", diagnosis});
  }
}

TEST_F(Cli, UnsupportedOpsAreListedAtOnceWithTheirNodes) {
  using namespace onnx;
  Bytes nodes = node("Frobnicate", {"x"}, {"h"}, named("first")) +
                node("Twiddle", {"h"}, {"y"}, named("second"));
  scratch_.write("model.onnx", model(input("x") + nodes + output("y")));
  expect_one_line_error({"run", "model.onnx"}, {"Frobnicate", "'first'", "Twiddle", "'second'"});
}

TEST_F(Cli, AWrongInputSaysWhatWasExpected) {
  save("right.npy", random_tensor({2, 3}, 1));
  save("ints.npy", tensor({1, 3}, {1, 2, 3}, GE_INT64));
  save("wide.npy", random_tensor({2, 4}, 1));
  expect_one_line_error({"run", "negate.json", "-i", "z=right.npy"}, {"'z'", "'x'"});
  expect_one_line_error({"run", "negate.json", "-i", "ints.npy"}, {"'x'", "int64", "float32"});
  expect_one_line_error({"run", "negate.json", "-i", "wide.npy"}, {"'x'", "[2,4]", "[n,3]"});
  expect_one_line_error({"run", "negate.json", "-i", "x=missing.npy"}, {"missing.npy"});
  expect_one_line_error({"run", "negate.json", "-i", "right.npy", "--shape", "2x3"}, {"twice"});
  expect_one_line_error({"run", case_model("shapes_change_between_runs"), "-i", "right.npy"},
                        {"NAME=", "'a', 'b'"});
}

// ge run

TEST_F(Cli, RunReadsFortranOrderAndBigEndian) {
  std::string header = "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3), }\n";
  std::string npy = std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0';
  npy += header;
  for (float number : {1.0F, 4.0F, 2.0F, 5.0F, 3.0F, 6.0F}) {
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    for (int shift : {24, 16, 8, 0}) npy += static_cast<char>(bits >> shift);
  }
  scratch_.write("x.npy", npy);
  expect_success({"run", "negate.json", "-i", "x=x.npy", "-o", "out"},
                 {"output y: float32[2,3]", "[-1, -2, -3, -4, -5, -6]"});
  EXPECT_TRUE(near(load("out/y.npy"), tensor({2, 3}, {-1, -2, -3, -4, -5, -6})));
}

TEST_F(Cli, RunTakesAnyPathInAnyLocale) {
  save("größe=1.npy", tensor({1, 3}, {0.5, 1, 2}));
  fs::rename("negate.json", "модель.json");
  for (const char *locale : {"C", "C.UTF-8"}) {
    g_setenv("LC_ALL", locale, true);
    expect_success({"run", "модель.json", "-i", "größe=1.npy", "-o", "結果"},
                   {"-0.5", "結果/y.npy"});
    expect_one_line_error({"run", "caf\xe9.onnx"}, {"caf"});
  }
  g_unsetenv("LC_ALL");
}

TEST_F(Cli, RunMakesUpSeededInputsAndSaysSo) {
  DEF_GRAPH(g) {
    CHAIN(NODE("a", OP_CFG(Data, SHAPE(SYMBOL("n"), -1), DTYPE(GE_INT64)))->NODE("y", OP_CFG(Abs)));
    CHAIN(NODE("b", OP_CFG(Data, SHAPE(SYMBOL("m"), SYMBOL("n"))))->NODE("z", OP_CFG(Abs)));
  }
  save("g.json", g);
  expect_success({"run", "g.json"}, {"input a: int64[1,1], seeded random", "b: float32[1,1]"});
  std::string first = expect_success({"run", "g.json", "--shape", "b=2x64"},
                                     {"input a: int64[64,1]", "min 0, ", "max 1\n"});
  EXPECT_EQ(expect_success({"run", "g.json", "--shape", "b=2x64"}), first);
}

TEST_F(Cli, RunLeavesADefaultAlone) {
  std::string folder = case_folder("initializer_is_an_input");
  std::string printed = expect_success(
      {"run", folder + "/model.onnx", "-i", folder + "/test_data_set_0/input_0.pb", "-o", "."});
  EXPECT_FALSE(contains(printed, "random"));
  EXPECT_TRUE(near(load("y.npy"), load(folder + "/test_data_set_0/output_0.pb")));
}

TEST_F(Cli, RunGivesOutputsSafeAndDistinctFileNames) {
  DEF_GRAPH(g) {
    CHAIN(NODE("x", OP_CFG(Data, SHAPE(1))));
    CHAIN(NODE("out", OP_CFG(NetOutput, INPUTS("x", "x", "x", "x"),
                             STRINGS("names", "../up", "a/b", "A:b", "\033[2J\n"))));
  }
  save("g.json", g);
  expect_success({"run", "g.json", "-o", "out"},
                 {"../up -> out/_._up.npy", "a/b -> out/a_b.npy", "A:b -> out/A_b-2.npy",
                  "\\x1b[2J\\x0a -> out/__2J_.npy"});
  EXPECT_EQ(std::distance(fs::directory_iterator("out"), {}), 4);
  expect_one_line_error({"run", "g.json", "-o", "g.json/out"}, {"g.json/out"});
}

// ge check

TEST_F(Cli, CheckHonoursTheTolerances) {
  write_case(12, 2, 10.5);
  expect_failed_check({"check", "case", case_folder("unread_output")},
                      {"FAIL case: test_data_set_0: output 'y'", "is 10, not 10.5", "\nPASS ",
                       "\n1 passed, 1 failed\n"});
  expect_success({"check", "case", "--atol", "0.6"});
  expect_success({"check", "case", "--rtol", "0.06"});
}

TEST_F(Cli, CheckMatchesNanAndInfinityOnlyWithThemselves) {
  for (float got : {1.0F, NAN, INFINITY}) {
    for (float want : {1.0F, NAN, INFINITY}) {
      write_case(got, 0, want);
      bool same = std::fpclassify(got) == std::fpclassify(want);
      EXPECT_EQ(run_ge({"check", "case"}).status, same ? 0 : 1) << got << " against " << want;
    }
  }
}

TEST_F(Cli, CheckFailsWhenThereIsNothingToCompare) {
  write_case(3, 2, 1);
  fs::remove("case/test_data_set_0/output_0.pb");
  expect_failed_check({"check", "case"}, {"output_N.pb", "0 passed, 1 failed"});
  fs::remove_all("case/test_data_set_0");
  expect_failed_check({"check", "case", "missing"}, {"no test_data_set", "0 passed, 2 failed"});
}

// ge bench and ge convert

TEST_F(Cli, BenchReportsTimesAndNodes) {
  expect_success({"bench", "negate.json", "--runs", "7", "--engines", "reference"},
                 {"seeded random", "first run", "median", "over 7 runs", "Neg", "reference",
                  "float32[n,3] -> float32[n,3]"});
}

TEST_F(Cli, BenchPrintsOnlyJsonWhenAsked) {
  std::string printed = expect_success({"bench", case_model("activations_far_from_zero"), "--json",
                                        "--seconds", "0", "--threads", "3", "--top", "1"});
  std::shared_ptr<json_object> report(json_tokener_parse(printed.c_str()), json_object_put);
  ASSERT_NE(report, nullptr) << printed;
  auto member = [&](const char *key) { return json_object_object_get(report.get(), key); };
  EXPECT_EQ(json_object_get_int(member("threads")), 3);
  EXPECT_EQ(json_object_get_int(member("runs")), 1);
  EXPECT_TRUE(json_object_is_type(member("median_ms"), json_type_double));
  EXPECT_EQ(json_object_array_length(member("nodes")), 1U);
}

TEST_F(Cli, AConvertedModelGivesTheSameOutputs) {
  std::string model = case_model("batch_norm_after_biased_conv");
  expect_success({"convert", model, "converted.json"});
  EXPECT_EQ(expect_success({"run", "converted.json"}), expect_success({"run", model}));
}

const char *const kTensorFlowCases = GE_TEST_DATA "/tf_cases";

TEST_F(Cli, ChecksTensorFlowsRecordedRuns) {
  Words words = {"check"};
  for (const auto &entry : fs::directory_iterator(kTensorFlowCases)) {
    if (fs::exists(entry.path() / "graph.pb")) words.push_back(entry.path());
  }
  expect_success(words, {" 0 failed"});
  words.insert(words.end(), {"--engines", "reference", "--disable-pass", "all"});
  expect_success(words, {" 0 failed"});
}

TEST_F(Cli, SaysWhichRecordedRunIsWrong) {
  fs::create_directory("case");
  fs::copy_file(fs::path(kTensorFlowCases) / "partly_unsupported/graph.pb", "case/graph.pb");
  const std::string run = R"([{"feeds": {}, "targets": [], "fetches": {"scale:0": )";
  const std::pair<std::string, const char *> cases[] = {
      {run + R"({"dtype": "float32", "shape": [], "values": [3]}}}])", "run 0: output 'scale:0'"},
      {run + R"({"dtype": "float32", "shape": [2], "values": [3]}}}])", "do not make a tensor"},
      {run, "not a JSON list of runs"},
      {"[1]", "expected 'feeds'"},
  };
  for (const auto &[runs, message] : cases) {
    std::ofstream("case/runs.json") << runs;
    expect_failed_check({"check", "case"}, {message});
  }
}

TEST_F(Cli, RunsFetchesAndTargetsAfterInitialisers) {
  const std::string graph = fs::path(kTensorFlowCases) / "mlp_training/graph.pb";
  expect_success({"run", graph, "--init", "init", "--target", "step", "--fetch", "loss:0",
                  "--shape", "x:0=2x3", "--shape", "y=2"},
                 {"input x:0: float32[2,3]", "output loss:0: float32[]"});
  expect_success({"bench", graph, "--init", "init", "--target", "step", "--runs", "1"});
  save("hidden.npy", tensor({1, 4}, {0, 0, 0, 0}));
  expect_success({"run", graph, "--init", "init", "--fetch", "loss", "-i", "hidden=hidden.npy"},
                 {"[1.09861]"});
  expect_one_line_error({"run", graph, "--fetch", "loss"}, {"not initialised"});
  expect_one_line_error({"run", graph, "--init", "start"}, {"--init start", "no node 'start'"});
}

}  // namespace
