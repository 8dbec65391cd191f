// The tools that show a compilation: DOT, dumps, single passes, explanations and traces.
#include <json.h>

#include <algorithm>
#include <map>

#include "command_support.h"
#include "onnx_writer.h"

namespace {

using Json = std::unique_ptr<json_object, decltype(&json_object_put)>;

const char *const kMarkup = "</script><b>&lt;<!--{{data}}";
const char *const kQuotes = "say \"\\N\" \\";

Json parse(const std::string &text) {
  return {json_tokener_parse(text.c_str()), json_object_put};
}

json_object *at(json_object *root, const char *pointer) {
  json_object *found = nullptr;
  json_pointer_get(root, pointer, &found);
  return found;
}

std::string text_at(json_object *root, const char *pointer) {
  json_object *found = at(root, pointer);
  return found ? json_object_get_string(found) : "";
}

std::vector<json_object *> items_at(json_object *root, const char *pointer) {
  json_object *list = at(root, pointer);
  std::vector<json_object *> items(list ? json_object_array_length(list) : 0);
  for (size_t i = 0; i < items.size(); i++) items[i] = json_object_array_get_idx(list, i);
  return items;
}

int count_of(const std::string &text, const std::string &part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) count++;
  return count;
}

std::string dot_of(const GeGraph *graph) {
  g_autofree char *dot = ge_graph_to_dot(graph);
  return dot;
}

// Without the padding of tables.
std::string squeeze(std::string text) {
  auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  text.erase(std::unique(text.begin(), text.end(), both_spaces), text.end());
  return text;
}

// Each test works in a folder of its own, which starts with three graphs.
class Explain : public testing::Test {
 protected:
  void SetUp() override {
    fs::current_path(scratch_.path("."));
    DEF_GRAPH(net) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(SYMBOL("n"), 4)))
                ->NODE("idle", OP_CFG(Identity))
                ->NODE("product", OP_CFG(MatMul))
                ->NODE("y", OP_CFG(Neg)));
      CHAIN(NODE("w", OP_CFG(Data, SHAPE(SYMBOL("k"), 8)))->NODE("product"));
    }
    save("net.json", net);
    DEF_GRAPH(streams) {
      CHAIN(NODE("x", OP_CFG(Data, SHAPE(4)))
                ->NODE("aside", OP_CFG(Softmax, INFO(GE_INFO_STREAM, "side")))
                ->NODE("y", OP_CFG(Add, INPUTS("x"))));
      CHAIN(NODE("v", OP_CFG(Variable, SHAPE(4)))->NODE("store", OP_CFG(Assign, INPUTS("y"))));
    }
    save("streams.json", streams);
    DEF_GRAPH(names) {
      CHAIN(NODE(kMarkup, OP_CFG(Data, SHAPE(2)))->NODE(kQuotes, OP_CFG(Softmax)));
    }
    save("names.json", names);
  }

  void TearDown() override {
    fs::current_path(fs::temp_directory_path());
  }

  Json page_data(const std::string &file) const {
    std::string page = scratch_.read(file), opening = "type=\"application/json\">";
    size_t start = page.find(opening) + opening.size();
    return parse(page.substr(start, page.find('<', start) - start));
  }

  Scratch scratch_;
  std::shared_ptr<GeEnv> env_{ge_env_new_default(), ge_env_unref};
};

// DOT and saving

TEST_F(Explain, DotHasClustersDashesAndColours) {
  g_autoptr(GeGraph) loop =
      ge_graph_load(env_.get(), case_model("loop_grows_a_tensor").c_str(), nullptr);
  EXPECT_EQ(count_of(dot_of(loop), "subgraph cluster_"), 1);

  DEF_GRAPH(net) {
    CHAIN(NODE("x", OP_CFG(Data))->NODE("a", OP_CFG(Exp))->CTRL_EDGE()->NODE("b"));
    CHAIN(NODE("x")->NODE("b", OP_CFG(Neg)));
  }
  ge_node_set_engine(ge_graph_find_node(net, "a"), ge_env_find_engine(env_.get(), "cpu"));
  ge_node_set_engine(ge_graph_find_node(net, "b"), ge_env_find_engine(env_.get(), "reference"));
  expect_parts(dot_of(net), {R"(n0 [fillcolor="white")", R"("#cfe2ff", label="a\nExp\non cpu")",
                             R"("#ffe0b3", label="b\nNeg\non reference")", "n0 -> n1;",
                             "n1 -> n2 [style=dashed];"});
}

TEST_F(Explain, DotKeepsNamesAsText) {
  DEF_GRAPH(net) {
    CHAIN(NODE(kMarkup, OP_CFG(Data))->NODE(kQuotes, OP_CFG(Exp))->NODE("a\n\xff", OP_CFG(Exp)));
  }
  expect_parts(dot_of(net), {R"("</script><b>&amp;lt;<!--{{data}}\nData")",
                             R"("say \"\\N\" \\\nExp")", "\"a\\\\x0a\uFFFD\\nExp\""});
}

TEST_F(Explain, SavesInTheFormatThatTheNameGives) {
  g_autoptr(GeGraph) net = ge_graph_load(env_.get(), "net.json", nullptr);
  for (const char *file : {"a.json", "a.dot", "a.txt"}) {
    EXPECT_TRUE(ge_graph_save(net, file, nullptr));
  }
  EXPECT_EQ(scratch_.read("a.json"), scratch_.read("net.json"));
  EXPECT_EQ(scratch_.read("a.dot"), dot_of(net));
  EXPECT_EQ(scratch_.read("a.txt"), text_of(net));
  GError *error = nullptr;
  EXPECT_FALSE(ge_graph_save(net, "a.png", &error));
  EXPECT_EQ(message_of(error), "a.png: its name must end in .json, .dot or .txt");
}

// Warnings, plug-ins and the guilty pass

onnx::Bytes declare(int graph_field, const std::string &name, const onnx::Bytes &dims) {
  using namespace onnx;
  return field(graph_field,
               field(1, name) + field(2, field(1, int_field(1, kFloat) + field(2, dims))));
}

TEST_F(Explain, WarnsOfDeclaredOnnxTypesThatAreWrong) {
  using namespace onnx;
  const int output = 12, value_info = 13;
  Bytes nodes =
      input("x", kFloat, dim(2) + dim(3)) + node("Exp", {"x"}, {"e"}) + node("Neg", {"e"}, {"y"});
  scratch_.write("right.onnx", model(nodes + declare(value_info, "e", symbol("any") + dim(3)) +
                                     declare(value_info, "absent", dim(1)) +
                                     declare(output, "y", dim(2) + dim(3))));
  expect_success({"run", "right.onnx"});

  scratch_.write("wrong.onnx", model(nodes + declare(value_info, "e", symbol("any") + dim(4)) +
                                     declare(output, "y", dim(6))));
  Outcome outcome = run_ge({"run", "wrong.onnx"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.out, "output y: float32[2,3]"));
  EXPECT_EQ(count_of(outcome.err, "ge: warning: "), 2);
  expect_parts(outcome.err, {"'e'", "[?,4]", "'y'", "[6]", "[2,3]"});
}

TEST_F(Explain, EveryCommandLoadsPlugins) {
  expect_success({"passes", "--plugin", GE_WRONG_PLUGIN}, {"drop-sign"});
  expect_success({"engines", "--plugin", GE_WRONG_PLUGIN});
  Outcome dumped = run_ge({"explain", "net.json", "--shape", "w=4x8", "--dump-after", "drop-sign",
                           "--plugin", GE_WRONG_PLUGIN});
  expect_parts(dumped.err, {"// after drop-sign\n", "y = Abs(product)"});
  expect_one_line_error({"passes", "--plugin", "absent.so"}, {"absent.so: cannot load"});
}

TEST_F(Explain, RunNamesThePassThatChangesTheNumbers) {
  Words run = {"run", "net.json", "--shape", "w=4x8", "--check-passes"};
  expect_success(run, {"no pass changes the numbers", "output y"});
  run.insert(run.end(), {"--plugin", GE_WRONG_PLUGIN});
  expect_one_line_error(run, {"'drop-sign'", "'y'"});
  run.insert(run.end(), {"--tolerance", "3"});
  expect_success(run);
}

// Dumps and single passes

TEST_F(Explain, DumperWritesNumberedFilesAndReportsThoseThatFail) {
  const char *const before[] = {"infer", nullptr};
  const char *const after[] = {"place", "cpu-chains", nullptr};
  GeDumpOptions options = {before, after, "dot", "out"};
  g_autoptr(GeDumper) dumper = ge_dumper_new(env_.get(), &options, nullptr);
  g_autoptr(GeGraph) net = ge_graph_load(env_.get(), "names.json", nullptr);
  Runner(net, {}, env_.get()).run({tensor({2}, {1, 2})});
  EXPECT_FALSE(contains(scratch_.read("out/001-before-infer.dot"), "on cpu"));
  EXPECT_TRUE(contains(scratch_.read("out/002-after-place.dot"), "on cpu"));
  EXPECT_TRUE(fs::exists("out/003-after-cpu-chains.dot"));

  fs::remove_all("out");
  EXPECT_TRUE(contains(Runner(net, {}, env_.get()).error({tensor({2}, {1, 2})}),
                       "a dump failed: out/004-before-infer.dot"));
  EXPECT_TRUE(ge_dumper_check(dumper, nullptr));
}

TEST_F(Explain, RefusesWrongDumpFlags) {
  expect_one_line_error({"run", "net.json", "--dump-after", "nope"}, {"no pass 'nope'"});
  expect_one_line_error({"run", "net.json", "--dump-after=all", "--dump-format=png"}, {"'png'"});
  expect_one_line_error({"run", "net.json", "--dump-after=all", "--dump-format=json"}, {"folder"});
  expect_one_line_error({"run", "net.json", "--dump-after=all", "--dump-dir=net.json/x"},
                        {"cannot make the folder"});
  expect_one_line_error({"run", "net.json", "--dump-dir=x"}, {"--dump-before"}, 2);
}

// The path of the dump in `folder` whose name has this part.
std::string find_dump(const std::string &folder, const std::string &part) {
  for (const auto &entry : fs::directory_iterator(folder)) {
    if (contains(entry.path().filename(), part)) return entry.path();
  }
  return "";
}

void dump_all(const std::string &model, const std::string &folder) {
  expect_success({"explain", model, "--dump-before=all", "--dump-after=all", "--dump-format=json",
                  "--dump-dir", folder});
}

TEST_F(Explain, EachPassGoesOnFromItsDumpAsThePipelineDoes) {
  for (const std::string &model :
       Words{"net.json", "streams.json", case_model("loop_swaps_carried_values"),
             case_model("untaken_branch_would_fail"), case_model("one_weight_two_packings")}) {
    fs::remove_all("dumps");
    dump_all(model, "dumps");
    for (int i = 0; const GePass *pass = ge_env_pass_at(env_.get(), i); i++) {
      std::string name = pass->name;
      SCOPED_TRACE(testing::Message() << model << ", " << name);
      std::string after = find_dump("dumps", "-after-" + name + ".json");
      g_autoptr(GeGraph) want = ge_graph_load(env_.get(), after.c_str(), nullptr);
      ASSERT_TRUE(want);
      EXPECT_EQ(expect_success({"pass", name, find_dump("dumps", "-before-" + name + ".json")}),
                text_of(want));
    }
  }
}

TEST_F(Explain, JsonKeepsAllThatPassesDecide) {
  std::string saved;
  for (const std::string &model : Words{"net.json", "streams.json", case_model("bias_along_rows"),
                                        case_model("loop_grows_a_tensor")}) {
    fs::remove_all("dumps");
    dump_all(model, "dumps");
    std::string lowered = find_dump("dumps", "-after-lower-blocks.json");
    std::string again = fs::path(lowered).filename();  // the weights' file is named after it
    expect_success({"convert", lowered, again});
    EXPECT_EQ(scratch_.read(again), scratch_.read(lowered));
    saved += scratch_.read(again);
  }
  expect_parts(saved, {R"("stage": "lower-blocks")", R"("requires")", R"("constant")", R"("slot")",
                       R"("subgraph")", R"("may_overwrite")", R"("side")", R"("StreamSwitch")"});
}

TEST_F(Explain, JsonKeepsTheMemorySpace) {
  DEF_GRAPH(net) {
    CHAIN(NODE("x", OP_CFG(Data, SCALAR_SHAPE)));
  }
  GeValue *x = ge_graph_find_value(net, "x");
  GeType scalar = {GE_FLOAT32};
  GeStorage storage = {x, ge_env_find_engine(env_.get(), "cpu"), 1};
  ge_value_set_type(x, &scalar);
  ge_value_set_storage(x, &storage);
  save("space.json", net);
  g_autoptr(GeGraph) loaded = ge_graph_load(env_.get(), "space.json", nullptr);
  EXPECT_EQ(ge_value_storage(ge_graph_find_value(loaded, "x"))->space, storage.space);
}

TEST_F(Explain, PassRefusesAGraphFromAnotherStage) {
  expect_one_line_error({"pass", "layout", "net.json"},
                        {"has been through", "--dump-before layout"});
  expect_one_line_error({"pass", "cpu-chains", "net.json"}, {"no pass 'cpu-chains'", "'fuse'"});
  expect_success({"pass", "infer", "net.json", "-o", "typed.json"});
  EXPECT_FALSE(contains(expect_success({"pass", "simplify", "typed.json"}), "Identity"));
  expect_one_line_error({"pass", "infer", "typed.json"}, {"has not been through 'infer'"});

  scratch_.write("edited.json", R"({"format": "geflow-graph", "version": 1, "stage": "infer",
                                    "nodes": [{"name": "x", "op": "Data"}]})");
  expect_one_line_error({"pass", "simplify", "edited.json"}, {"node 'x'", "has no type"});
}

TEST_F(Explain, SessionRefusesAGraphThatIsLaidOut) {
  dump_all(case_model("batch_norm_after_biased_conv"), "dumps");
  expect_success({"run", find_dump("dumps", "-before-layout.json")});
  expect_one_line_error({"run", find_dump("dumps", "-after-layout.json")}, {"already laid out"});
}

// Explanations and traces

TEST_F(Explain, TellsOfPassesPlacementsStreamsAndMemory) {
  std::string out = squeeze(expect_success({"explain", "streams.json"}));
  expect_parts(out,
               {"\ninfer ", "\nfuse/cpu-chains ", "\naside Softmax cpu side 0 cpu is the first",
                "Recv executor main made by 'insert-events'", "Subgraphs:", "\nside "});

  out = expect_success({"explain", "net.json", "--shape=x=10x4", "--shape=w=4x8",
                        "--engines=reference", "--disable-pass=all"});
  expect_parts(squeeze(out), {"\nproduct MatMul reference ", "\nbuffers 1\n", "\nbytes 320\n"});
}

TEST_F(Explain, SaysWhyRulesDidOrDidNotFire) {
  expect_success({"explain", "net.json", "--why-not", "idle"}, {"simplify:\n", "fires here"});
  expect_success({"explain", "net.json", "--why-not", "y"}, {"recognise:\n", "'y' is Neg, where"});
  expect_one_line_error({"explain", "net.json", "--why-not", "z"}, {"there is no node 'z'"});
}

TEST_F(Explain, ExplainsAFailedCompilationAsFarAsItGot) {
  DEF_GRAPH(unfit) {
    CHAIN(NODE("a", OP_CFG(Data, SHAPE(2)))->NODE("sum", OP_CFG(Add)));
    CHAIN(NODE("b", OP_CFG(Data, SHAPE(3)))->NODE("sum"));
  }
  save("unfit.json", unfit);
  expect_parts(run_ge({"explain", "unfit.json"}).out, {"\nprune ", "FAILED\n"});
  expect_one_line_error({"explain", "unfit.json", "--html", "page.html"}, {"node 'sum'"});
  EXPECT_TRUE(contains(text_at(page_data("page.html").get(), "/failure"), "node 'sum'"));
}

TEST_F(Explain, PageStandsAloneAndKeepsNamesAsText) {
  expect_success({"explain", "names.json", "--html", "page.html"}, {"wrote page.html"});
  std::string page = scratch_.read("page.html");
  EXPECT_EQ(count_of(page, "</script>"), 2);
  for (const char *part : {"<b>", "<!--", "://", "src=", "href=", "innerHTML", ".js}}", ".css}}"}) {
    EXPECT_EQ(count_of(page, part), 0) << part;
  }
  Json data = page_data("page.html");
  EXPECT_EQ(text_at(data.get(), "/nodes/0/name"), kMarkup);
  EXPECT_EQ(text_at(data.get(), "/nodes/1/name"), kQuotes);
  expect_one_line_error({"explain", "names.json", "--html", "absent/page.html"}, {"cannot write"});
}

TEST_F(Explain, PageHoldsWhatEachPassChanged) {
  expect_success({"explain", "net.json", "--html", "page.html"});
  Json data = page_data("page.html");
  Words removers;
  for (json_object *step : items_at(data.get(), "/steps")) {
    if (text_at(step, "/removed") != "0") removers.push_back(text_at(step, "/name"));
  }
  ASSERT_FALSE(removers.empty());
  EXPECT_EQ(removers[0], "simplify");
  EXPECT_EQ(items_at(data.get(), "/steps/0/nodes").size(), 6u);
}

TEST_F(Explain, TraceHasATrackForEachStream) {
  expect_success({"bench", "streams.json", "--runs=1", "--trace=trace.json"});
  Json trace = parse(scratch_.read("trace.json"));
  std::map<std::string, std::string> streams, stream_of;
  for (json_object *event : items_at(trace.get(), "/traceEvents")) {
    std::string track = text_at(event, "/tid");
    if (text_at(event, "/name") == "thread_name") streams[track] = text_at(event, "/args/name");
    if (text_at(event, "/ph") != "X") continue;
    stream_of[text_at(event, "/args/node")] = streams[track];
    EXPECT_GE(std::stod(text_at(event, "/ts")), 0);
    EXPECT_GE(std::stod(text_at(event, "/dur")), 0);
  }
  EXPECT_EQ(stream_of["aside"], "side");
  EXPECT_EQ(stream_of["y"], "main");
}

}  // namespace
