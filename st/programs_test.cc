// Random programs, written as V1 graphs and as blocks, must do what the interpreter does.
// GE_PROGRAMS=FIRST,COUNT chooses other seeds.
#include "programs.h"

#include <ge/testing.h>

#include <set>

#include "flow_support.h"
#include "graph_writer.h"

namespace {

Dims dims_for(Kind kind, int64_t list_length) {
  return kind.form == Form::kScalar ? Dims{} : Dims{kind.form == Form::kTriple ? 3 : list_length};
}

Tensor tensor_of(Kind kind, const Numbers &numbers) {
  return tensor(dims_for(kind, int64_t(numbers.size())), numbers, kind.dtype);
}

// Programs share a session, so a name has one type in all of them.
std::string variable_name(const Program &program, size_t slot) {
  Kind kind = program.variables[slot];
  return ge_dtype_name(kind.dtype) + std::string(kind.form == Form::kScalar ? "_" : "s_") +
         std::to_string(slot);
}

void find_assigned(const Statements &statements, std::set<int> &slots) {
  for (const Statement &statement : statements) {
    if (statement.op <= Statement::kSwap) slots.insert(statement.slot);
    if (statement.op == Statement::kSwap) slots.insert(statement.other_slot);
    if (statement.op == Statement::kIf) find_assigned(statement.first, slots);
    find_assigned(statement.second, slots);
  }
}

// What both forms of a program have in common: all but branches, loops and the order of effects.
template <typename Writer>
class Translator : public Writer {
 public:
  void translate(const Program &program) {
    for (Kind kind : program.locals) {
      std::string name = "x" + std::to_string(locals_.size());
      locals_.push_back(this->declare(ge_op_Data, name.c_str(), kind.dtype, dims_for(kind, -1)));
    }
    for (Kind kind : program.variables) {
      std::string name = variable_name(program, variables_.size());
      variables_.push_back(
          this->declare(ge_op_Variable, name.c_str(), kind.dtype, dims_for(kind, 0)));
    }
    write(program.statements);
    this->results(locals_);
  }

 protected:
  Values locals_;

  virtual GeValue *access(const GeOp &op, const Values &inputs) = 0;
  virtual void write_if(const Statement &branch, GeValue *condition) = 0;
  virtual void write_while(const Statement &loop, GeValue *limit) = 0;

  // The locals that a branch or a loop may change.
  Values changed_by(const Statement &statement) const {
    std::set<int> slots;
    find_assigned({statement}, slots);
    Values values;
    for (int slot : slots) values.push_back(locals_[slot]);
    return values;
  }

  void set_changed_by(const Statement &statement, Values::const_iterator values) {
    std::set<int> slots;
    find_assigned({statement}, slots);
    for (int slot : slots) locals_[slot] = *values++;
  }

  // The count is the last local.
  GeValue *write_test(const Statement &loop, GeValue *limit) {
    Values locals = locals_;
    write(loop.first);
    GeValue *go = this->apply(ge_op_Less, {locals_.back(), limit});
    if (!always_holds(loop.value)) go = this->apply(ge_op_And, {go, write(loop.value)});
    locals_ = locals;
    return go;
  }

  static bool always_holds(const Expression &test) {
    return test.op == Expression::kConstant && test.numbers[0] != 0;
  }

  GeValue *slice(GeValue *vector, int64_t start, int64_t step) {
    int64_t end = step * INT32_MAX;
    return this->apply(ge_op_Slice, {vector},
                       {ge_attr_sizes("starts", &start, 1), ge_attr_sizes("ends", &end, 1),
                        ge_attr_ints("steps", &step, 1)});
  }

  GeValue *write(const Expression &expression) {
    using E = Expression;
    static const std::map<E::Op, const GeOp *> binary = {
        {E::kAdd, &ge_op_Add}, {E::kSub, &ge_op_Sub}, {E::kMul, &ge_op_Mul},
        {E::kMax, &ge_op_Max}, {E::kRem, &ge_op_Rem}, {E::kLess, &ge_op_Less},
        {E::kAnd, &ge_op_And}};
    Values in;
    for (const E &operand : expression.operands) in.push_back(write(operand));
    Attrs to_kind = {ge_attr_dtype("to", expression.kind.dtype)};
    // clang-format off
    switch (expression.op) {
      case E::kConstant: return this->constant(tensor_of(expression.kind, expression.numbers));
      case E::kLocal:    return locals_[expression.slot];
      case E::kVariable: return access(ge_op_ReadVariable, {variables_[expression.slot]});
      case E::kCast:     return this->apply(ge_op_Cast, in, to_kind);
      case E::kSum:      return this->apply(ge_op_ReduceSum, in, {ge_attr_bool("keepdims", false)});
      case E::kLength:   return this->apply(ge_op_Cast, {this->apply(ge_op_Size, in)}, to_kind);
      case E::kReverse:  return slice(in[0], -1, -1);
      case E::kRest:     return slice(in[0], 1, 1);
      case E::kJoin:     return slice(this->apply(ge_op_Concat, in, {ge_attr_int("axis", 0)}),
                                      -kLongestList, 1);
      default:           return this->apply(*binary.at(expression.op), in);
    }
    // clang-format on
  }

  void write(const Statements &statements) {
    static const GeOp *const writers[] = {&ge_op_Assign, &ge_op_AssignAdd, &ge_op_AssignSub};
    for (const Statement &statement : statements) {
      if (statement.op == Statement::kSet) {
        locals_[statement.slot] = write(statement.value);
      } else if (statement.op == Statement::kSwap) {
        std::swap(locals_[statement.slot], locals_[statement.other_slot]);
      } else if (statement.op == Statement::kIf) {
        write_if(statement, write(statement.value));
      } else if (statement.op == Statement::kWhile) {
        write_while(statement, write(statement.limit));
      } else {
        access(*writers[statement.op - Statement::kStore],
               {variables_[statement.slot], write(statement.value)});
      }
    }
  }

 private:
  Values variables_;
};

// Effects run in the order that they are written.
class BlockTranslator : public Translator<GraphWriter> {
  GeValue *access(const GeOp &op, const Values &inputs) override {
    return apply(op, inputs);
  }

  void take_outputs(const Statement &statement, GeNode *owner) {
    Values outputs(changed_by(statement).size());
    ge_node_grow_outputs(owner, int(outputs.size()));
    for (size_t i = 0; i < outputs.size(); i++) outputs[i] = ge_node_output(owner, int(i));
    set_changed_by(statement, outputs.begin());
    block_ = ge_node_parent(owner);
  }

  void write_if(const Statement &branch, GeValue *condition) override {
    GeNode *owner = node(ge_op_If, {condition});
    Values before = locals_;
    for (bool side : {true, false}) {
      block_ = ge_node_block(owner, side ? "then_branch" : "else_branch");
      write(side ? branch.first : branch.second);
      results(changed_by(branch));
      locals_ = before;
    }
    take_outputs(branch, owner);
  }

  // A loop that only counts has `trips`; any other has `go`.
  void write_while(const Statement &loop, GeValue *limit) override {
    bool only_counts = loop.first.empty() && always_holds(loop.value);
    Values carried = changed_by(loop);
    locals_.push_back(number(0));
    Values inputs = only_counts ? Values{limit, nullptr} : Values{nullptr, write_test(loop, limit)};
    inputs.insert(inputs.end(), carried.begin(), carried.end());
    GeNode *owner = node(ge_op_While, inputs);

    block_ = ge_node_block(owner, "body");
    GeValue *trip = apply(ge_op_Data, {});
    for (GeValue *&parameter : carried) parameter = apply(ge_op_Data, {});
    set_changed_by(loop, carried.begin());
    locals_.back() = apply(ge_op_Cast, {trip}, {ge_attr_dtype("to", GE_INT32)});
    write(loop.second);
    locals_.back() = apply(ge_op_Add, {locals_.back(), number(1)});
    Values next = changed_by(loop);
    next.insert(next.begin(), only_counts ? write(loop.value) : write_test(loop, limit));
    results(next);
    locals_.pop_back();
    take_outputs(loop, owner);
  }
};

// Only edges order effects: each waits for a token, and the next token waits for it.
class V1Translator : public Translator<V1Writer> {
  GeValue *token_ = number(0);

  GeValue *access(const GeOp &op, const Values &inputs) override {
    bool reads_reference = uses_references && &op == &ge_op_ReadVariable;
    GeValue *token = apply(ge_op_Identity, {token_});
    GeValue *result = after(token, apply(reads_reference ? ge_op_Identity : op, inputs));
    token_ = after(result, apply(ge_op_Identity, {token}));
    return result;
  }

  Values with_token(Values values) const {
    values.push_back(token_);
    return values;
  }

  void write_if(const Statement &branch, GeValue *condition) override {
    Values before = with_token(locals_);
    Values merged = cond(condition, [&](bool side) {
      write(side ? branch.first : branch.second);
      Values changed = with_token(changed_by(branch));
      locals_.assign(before.begin(), before.end() - 1);
      token_ = before.back();
      return changed;
    });
    set_changed_by(branch, merged.begin());
    token_ = merged.back();
  }

  void write_while(const Statement &loop, GeValue *limit) override {
    auto carried = [&] {
      Values values = with_token(changed_by(loop));
      values.insert(values.begin(), locals_.back());
      return values;
    };
    auto take = [&](const Values &values) {
      locals_.back() = values.front();
      set_changed_by(loop, values.begin() + 1);
      token_ = values.back();
    };
    auto test = [&](const Values &values) {
      take(values);
      GeValue *go = write_test(loop, limit);
      return after(token_, apply(ge_op_Identity, {go}));
    };
    auto body = [&](const Values &values) {
      take(values);
      write(loop.second);
      locals_.back() = apply(ge_op_Add, {locals_.back(), number(1)});
      return carried();
    };
    locals_.push_back(number(0));
    take(while_loop(carried(), test, body));
    locals_.pop_back();
  }
};

// The order of a V1 graph's nodes means nothing, but it decides how branches are grouped into Ifs.
void shuffle_nodes(GeGraph *graph, Generator &generator) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  for (guint i = 0; i < nodes->len; i++) {
    auto *node = static_cast<GeNode *>(nodes->pdata[generator.below(nodes->len)]);
    if (ge_node_op(node) != &ge_op_Data) ge_node_move(node, ge_graph_root(graph), nullptr);
  }
}

std::shared_ptr<GraphWriter> translate(const Program &program, bool as_v1, Generator &generator) {
  if (!as_v1) {
    auto blocks = std::make_shared<BlockTranslator>();
    blocks->translate(program);
    return blocks;
  }
  auto v1 = std::make_shared<V1Translator>();
  v1->uses_references = generator.below(2);
  v1->translate(program);
  if (!generator.below(3)) shuffle_nodes(v1->graph(), generator);
  return v1;
}

testing::AssertionResult runs_as_interpreted(const Session &session, uint32_t id,
                                             const Program &program, State state) {
  Tensors inputs;
  for (Kind kind : program.locals) inputs.push_back(tensor_of(kind, state.locals[inputs.size()]));
  for (size_t i = 0; i < program.variables.size(); i++) {
    session.set(variable_name(program, i).c_str(),
                tensor_of(program.variables[i], state.variables[i]));
  }
  Outcome outcome = session.try_run(id, inputs);
  if (outcome.code) return testing::AssertionFailure() << outcome.message;
  interpret(program.statements, state);
  for (size_t i = 0; i < program.locals.size(); i++) {
    auto same = near(outcome.outputs[i], tensor_of(program.locals[i], state.locals[i]), 0);
    if (!same) return same << " in output " << i;
  }
  for (size_t i = 0; i < program.variables.size(); i++) {
    std::string name = variable_name(program, i);
    Tensor want = tensor_of(program.variables[i], state.variables[i]);
    auto same = near(session.variable(name.c_str()), want, 0);
    if (!same) return same << " in variable " << name;
  }
  return testing::AssertionSuccess();
}

std::vector<unsigned> seeds(unsigned count = 2000) {
  const char *chosen = g_getenv("GE_PROGRAMS");
  unsigned first = 0;
  EXPECT_TRUE(!chosen || sscanf(chosen, "%u,%u", &first, &count) == 2);
  std::vector<unsigned> seeds(count);
  std::iota(seeds.begin(), seeds.end(), first);
  return seeds;
}

void check_programs(bool as_v1, const Options &options, GeEnv *env = nullptr) {
  Session session(options, env);
  for (unsigned seed : seeds(env ? 200 : 2000)) {
    Generator generator(seed);
    Program program = generator.program();
    std::shared_ptr<GraphWriter> writer = translate(program, as_v1, generator);
    uint32_t id = session.add(writer->graph());
    for (int run = 0; run < 3; run++) {
      ASSERT_TRUE(runs_as_interpreted(session, id, program, generator.state()))
          << "seed " << seed << ", run " << run << "\n"
          << text_of(writer->graph())
          << (session.compiled(id) ? text_of(session.compiled(id)) : "");
    }
    ASSERT_TRUE(ge_session_remove_graph(session.get(), id, nullptr));
  }
}

using Programs = BothWays;
RUN_BOTH_WAYS(Programs);

TEST_P(Programs, RunAsBlocks) {
  check_programs(false, GetParam());
}

TEST_P(Programs, RunAsV1Graphs) {
  check_programs(true, GetParam());
}

TEST(ProgramsOnFakes, RunOnTwoDevicesWithStreamsOfTheirOwn) {
  FakeEnv env;
  env.install_default().install(
      FakeEngine("npu").claims("Add,Less,Concat").own_memory().own_stream());
  env.set_seed(1);
  check_programs(false, {}, env);
  check_programs(true, {"disable_passes=all"}, env);
}

// Adds a control edge, or moves a data edge, between two nodes that are near each other.
void miswire(GeGraph *graph, Generator &generator) {
  g_autoptr(GPtrArray) nodes = ge_graph_nodes(graph, false);
  guint at = generator.below(nodes->len),
        near = (at + nodes->len - 1 - generator.below(8)) % nodes->len;
  auto *to = static_cast<GeNode *>(nodes->pdata[at]),
       *from = static_cast<GeNode *>(nodes->pdata[near]);
  if (!ge_node_input_count(to) || !ge_node_output_count(from) || !generator.below(3)) {
    ge_node_add_control_input(to, from);
  } else {
    int port = generator.below(ge_node_input_count(to));
    ge_node_set_input(to, port, ge_node_output(from, generator.below(ge_node_output_count(from))));
  }
}

// They are not run, since their loops need not end.
TEST(MiswiredPrograms, AreRaisedOrRefused) {
  Session session;
  for (unsigned seed : seeds()) {
    Generator generator(seed);
    Program program = generator.program();
    std::shared_ptr<GraphWriter> writer = translate(program, true, generator);
    for (int edges = 1 + generator.below(3); edges--;) miswire(writer->graph(), generator);
    if (!ge_graph_verify(writer->graph(), nullptr)) continue;
    std::string message = session.try_pass("raise-v1", writer->graph()).message;
    ASSERT_TRUE(message.empty() || message.rfind("node '", 0) == 0) << seed << ": " << message;
  }
}

}  // namespace
