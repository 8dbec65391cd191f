// Random programs of loops, branches and assignments, and an interpreter that says what they mean.
// All numbers are small integers, so every order of float32 arithmetic gives the same result.
#pragma once

#include <cmath>
#include <numeric>
#include <random>

#include "support.h"

enum class Form { kScalar, kTriple, kList };  // a list may have any length

struct Kind {
  GeDtype dtype;
  Form form;
  bool operator==(const Kind &other) const {
    return dtype == other.dtype && form == other.form;
  }
};
constexpr Kind kInteger = {GE_INT32, Form::kScalar}, kFlag = {GE_BOOL, Form::kScalar};
constexpr int kLongestList = 7;

struct Expression {
  enum Op {
    kConstant,
    kLocal,
    kVariable,
    kAdd,
    kSub,
    kMul,
    kMax,
    kRem,
    kLess,
    kAnd,  // the second operand may be a scalar
    kCast,
    kSum,
    kLength,
    kReverse,
    kJoin,  // the last kLongestList elements of both operands
    kRest,  // all elements but the first
  } op;
  Kind kind;
  std::vector<Expression> operands = {};
  int slot = 0;
  Numbers numbers = {};
};

struct Statement;
using Statements = std::vector<Statement>;

// A loop counts in a new local. Before each trip it runs `first`, whose changes to locals last only
// for the test, and goes on while the count is below `limit` and `value` holds.
struct Statement {
  enum Op { kSet, kSwap, kStore, kIncrease, kDecrease, kIf, kWhile } op;
  int slot = 0, other_slot = 0;
  Expression value = {}, limit = {};
  Statements first = {}, second = {};  // then and else, or a loop's header and body
};

// The locals are its inputs and its outputs.
struct Program {
  std::vector<Kind> locals, variables;
  Statements statements;
};

struct State {
  std::vector<Numbers> locals, variables;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : bits_(seed) {}

  Program program() {
    for (int count = 2 + below(3); count--;) program_.locals.push_back(any_kind(3));
    if (below(2)) program_.locals.push_back(program_.locals[0]);  // something to swap with
    if (below(2)) program_.locals.push_back(kFlag);
    for (int count = below(3); count--;) program_.variables.push_back(any_kind(2));
    visible_ = program_.locals;
    program_.statements = statements(2 + below(2), 3);
    return program_;
  }

  State state() {
    State state;
    for (Kind kind : program_.locals) state.locals.push_back(numbers(kind));
    for (Kind kind : program_.variables) state.variables.push_back(numbers(kind));
    return state;
  }

  int below(size_t limit) {
    return int(bits_() % limit);
  }

 private:
  using E = Expression;
  std::mt19937 bits_;
  Program program_;
  std::vector<Kind> visible_;  // the locals, then the counts of the enclosing loops

  GeDtype any_dtype() {
    return below(2) ? GE_INT32 : GE_FLOAT32;
  }
  Kind any_kind(int forms) {
    return {any_dtype(), Form(below(forms))};
  }

  Numbers numbers(Kind kind) {
    Numbers numbers(kind.form == Form::kScalar ? 1 : kind.form == Form::kTriple ? 3 : below(5));
    for (double &number : numbers) number = kind == kFlag ? below(2) : below(14) - 4;
    return numbers;
  }

  // A slot of that kind, or -1.
  int any_slot(const std::vector<Kind> &slots, Kind kind) {
    std::vector<int> fitting;
    for (size_t i = 0; i < slots.size(); i++) {
      if (slots[i] == kind) fitting.push_back(int(i));
    }
    return fitting.empty() ? -1 : fitting[below(fitting.size())];
  }

  E leaf(Kind kind) {
    int local = any_slot(visible_, kind), variable = any_slot(program_.variables, kind);
    if (variable >= 0 && below(2)) return {E::kVariable, kind, {}, variable};
    if (local >= 0 && below(6)) return {E::kLocal, kind, {}, local};
    return {E::kConstant, kind, {}, 0, numbers(kind)};
  }

  static E wrapped(const E &value, double modulus) {
    E divisor = {E::kConstant, {value.kind.dtype, Form::kScalar}, {}, 0, {modulus}};
    return {E::kRem, value.kind, {value, divisor}};
  }

  E condition(int depth) {
    int choice = below(8);
    if (choice < (any_slot(visible_, kFlag) < 0 ? 1 : 4)) return leaf(kFlag);
    if (choice == 7 && depth) return {E::kAnd, kFlag, {condition(0), condition(0)}};
    Kind kind = {any_dtype(), Form::kScalar};
    return {E::kLess, kFlag, {expression(kind, depth), expression(kind, 0)}};
  }

  E reshaping(Kind kind, int depth) {
    Kind vector = {kind.dtype, Form(1 + below(2))};
    if (kind.form == Form::kScalar) {
      return {below(3) ? E::kSum : E::kLength, kind, {expression(vector, depth)}};
    }
    if (kind.form == Form::kTriple || !below(4)) {
      return {E::kReverse, kind, {expression(kind, depth)}};
    }
    if (below(2)) return {E::kRest, kind, {expression(kind, depth)}};
    return {E::kJoin, kind, {expression(kind, depth), expression(vector, 0)}};
  }

  E expression(Kind kind, int depth) {
    if (kind == kFlag) return condition(depth);
    if (!depth--) return leaf(kind);
    Kind operand = {kind.dtype, kind.form == Form::kTriple && below(2) ? kind.form : Form::kScalar};
    Kind converted = {kind.dtype == GE_INT32 ? GE_FLOAT32 : GE_INT32, kind.form};
    switch (below(8)) {
      case 0:
        return {E::kCast, kind, {expression(converted, depth)}};
      case 1:
        return {E::kMul, kind, {wrapped(expression(kind, depth), 7), expression(operand, 0)}};
      case 2:
      case 3:
      case 4:
        return reshaping(kind, depth);
      default:
        E::Op op = below(2) ? E::kAdd : below(2) ? E::kSub : E::kMax;
        return {op, kind, {expression(kind, depth), expression(operand, depth)}};
    }
  }

  // Leaves and views stay as they are, so that values alias one another.
  E bounded(Kind kind) {
    int depth = below(3);
    E value = expression(kind, depth);
    bool is_bounded = !depth || kind == kFlag || (depth == 1 && value.op >= E::kReverse);
    return is_bounded ? value : wrapped(value, 23);
  }

  Statement loop(int depth) {
    Statement loop = {Statement::kWhile};
    loop.limit = wrapped(expression(kInteger, below(2)), 4);
    visible_.push_back(kInteger);
    if (!below(3)) loop.first = statements(1, below(3) ? 0 : depth);
    loop.value = below(3) ? E{E::kConstant, kFlag, {}, 0, {1}} : condition(1);
    loop.second = statements(1 + below(3), depth);
    visible_.pop_back();
    return loop;
  }

  Statement statement(int depth) {
    if (depth && below(5) < depth) {
      if (below(2)) return loop(depth - 1);
      Statement branch = {Statement::kIf, 0, 0, condition(1)};
      branch.first = statements(1 + below(2), depth - 1);
      branch.second = statements(below(3), depth - 1);
      return branch;
    }
    if (!program_.variables.empty() && !below(3)) {
      int slot = below(program_.variables.size());
      auto op = Statement::Op(Statement::kStore + below(3));
      E value = bounded(program_.variables[slot]);
      return {op, slot, 0, op == Statement::kStore ? value : wrapped(value, 5)};
    }
    int slot = below(program_.locals.size());
    int other = any_slot(program_.locals, program_.locals[slot]);
    if (other != slot && below(2)) return {Statement::kSwap, slot, other};
    return {Statement::kSet, slot, 0, bounded(program_.locals[slot])};
  }

  Statements statements(int count, int depth) {
    Statements list;
    while (count--) list.push_back(statement(depth));
    return list;
  }
};

template <typename Function>
Numbers combine(Numbers a, const Numbers &b, Function function) {
  for (size_t i = 0; i < a.size(); i++) a[i] = function(a[i], b[i % b.size()]);
  return a;
}

inline Numbers evaluate(const Expression &expression, const State &state) {
  using E = Expression;
  Numbers a = !expression.operands.empty() ? evaluate(expression.operands[0], state) : Numbers();
  Numbers b = expression.operands.size() > 1 ? evaluate(expression.operands[1], state) : Numbers();
  // clang-format off
  switch (expression.op) {
    case E::kConstant: return expression.numbers;
    case E::kLocal:    return state.locals[expression.slot];
    case E::kVariable: return state.variables[expression.slot];
    case E::kAdd:      return combine(a, b, std::plus<>());
    case E::kSub:      return combine(a, b, std::minus<>());
    case E::kMul:      return combine(a, b, std::multiplies<>());
    case E::kMax:      return combine(a, b, [](double x, double y) { return std::max(x, y); });
    case E::kRem:      return combine(a, b, [](double x, double y) { return std::fmod(x, y); });
    case E::kLess:     return combine(a, b, std::less<>());
    case E::kAnd:      return combine(a, b, std::logical_and<>());
    case E::kCast:     return a;
    case E::kSum:      return {std::accumulate(a.begin(), a.end(), 0.0)};
    case E::kLength:   return {double(a.size())};
    case E::kReverse:  return {a.rbegin(), a.rend()};
    case E::kRest:     return {a.begin() + !a.empty(), a.end()};
    case E::kJoin:     break;
  }
  // clang-format on
  a.insert(a.end(), b.begin(), b.end());
  return {a.end() - std::min(kLongestList, int(a.size())), a.end()};
}

inline void interpret(const Statements &statements, State &state);

inline void interpret_loop(const Statement &loop, State &state) {
  double limit = evaluate(loop.limit, state)[0];
  for (state.locals.push_back({0});; state.locals.back()[0]++) {
    std::vector<Numbers> locals = state.locals;
    interpret(loop.first, state);
    bool go = locals.back()[0] < limit && evaluate(loop.value, state)[0] != 0;
    state.locals = locals;
    if (!go) break;
    interpret(loop.second, state);
  }
  state.locals.pop_back();
}

inline void interpret(const Statements &statements, State &state) {
  for (const Statement &statement : statements) {
    int slot = statement.slot;
    auto value = [&] { return evaluate(statement.value, state); };
    switch (statement.op) {
      case Statement::kSet:
        state.locals[slot] = value();
        break;
      case Statement::kSwap:
        std::swap(state.locals[slot], state.locals[statement.other_slot]);
        break;
      case Statement::kStore:
        state.variables[slot] = value();
        break;
      case Statement::kIncrease:
        state.variables[slot] = combine(state.variables[slot], value(), std::plus<>());
        break;
      case Statement::kDecrease:
        state.variables[slot] = combine(state.variables[slot], value(), std::minus<>());
        break;
      case Statement::kIf:
        interpret(value()[0] != 0 ? statement.first : statement.second, state);
        break;
      case Statement::kWhile:
        interpret_loop(statement, state);
    }
  }
}
