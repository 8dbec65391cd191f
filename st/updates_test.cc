// The ops that update variables, against plain loops.
#include <cmath>
#include <functional>

#include "flow_support.h"

namespace {

constexpr double kRate = 0.125, kMomentum = 0.75, kRho = 0.875, kEpsilon = 0.0625;
constexpr double kBeta1 = 0.75, kBeta2 = 0.9375, kPower1 = 0.5, kPower2 = 0.25;

// One element of the variable and of its two slots.
struct Element {
  double w, a, b;
};

struct Update {
  const char *name;
  const GeOp *op;
  std::vector<const char *> inputs;
  bool nesterov;
  std::function<void(Element &, double)> step;
};

void adam(Element &e, double g, bool nesterov) {
  e.a = kBeta1 * e.a + (1 - kBeta1) * g;
  e.b = kBeta2 * e.b + (1 - kBeta2) * g * g;
  double direction = nesterov ? kBeta1 * e.a + (1 - kBeta1) * g : e.a;
  e.w -= kRate * std::sqrt(1 - kPower2) / (1 - kPower1) * direction / (std::sqrt(e.b) + kEpsilon);
}

std::vector<Update> all_updates() {
  const std::vector<const char *> momentum = {"w", "a", "rate", "g", "momentum"};
  const std::vector<const char *> rms = {"w", "a", "b", "rate", "rho", "momentum", "epsilon", "g"};
  const std::vector<const char *> moments = {"w",    "a",     "b",     "power1",  "power2",
                                             "rate", "beta1", "beta2", "epsilon", "g"};
  // clang-format off
  return {
      {"Assign", &ge_op_Assign, {"w", "g"}, false, [](Element &e, double g) { e.w = g; }},
      {"AssignAdd", &ge_op_AssignAdd, {"w", "g"}, false, [](Element &e, double g) { e.w += g; }},
      {"AssignSub", &ge_op_AssignSub, {"w", "g"}, false, [](Element &e, double g) { e.w -= g; }},
      {"GradientDescent", &ge_op_ApplyGradientDescent, {"w", "rate", "g"}, false,
       [](Element &e, double g) { e.w -= kRate * g; }},
      {"Momentum", &ge_op_ApplyMomentum, momentum, false, [](Element &e, double g) {
         e.a = e.a * kMomentum + g;
         e.w -= kRate * e.a;
       }},
      {"NesterovMomentum", &ge_op_ApplyMomentum, momentum, true, [](Element &e, double g) {
         e.a = e.a * kMomentum + g;
         e.w -= kRate * g + kRate * kMomentum * e.a;
       }},
      {"Adagrad", &ge_op_ApplyAdagrad, {"w", "a", "rate", "g"}, false, [](Element &e, double g) {
         e.a += g * g;
         e.w -= kRate * g / std::sqrt(e.a);
       }},
      {"RMSProp", &ge_op_ApplyRMSProp, rms, false, [](Element &e, double g) {
         e.a = kRho * e.a + (1 - kRho) * g * g;
         e.b = kMomentum * e.b + kRate * g / std::sqrt(e.a + kEpsilon);
         e.w -= e.b;
       }},
      {"Adam", &ge_op_ApplyAdam, moments, false, [](Element &e, double g) { adam(e, g, false); }},
      {"NesterovAdam", &ge_op_ApplyAdam, moments, true, [](Element &e, double g) { adam(e, g, true); }},
  };
  // clang-format on
}

GeGraph *graph_of(const Update &update, GeDtype dtype = GE_FLOAT32) {
  const std::pair<const char *, double> scalars[] = {
      {"rate", kRate},   {"momentum", kMomentum}, {"rho", kRho},       {"epsilon", kEpsilon},
      {"beta1", kBeta1}, {"beta2", kBeta2},       {"power1", kPower1}, {"power2", kPower2}};
  DEF_GRAPH(g) {
    INPUT("g", DTYPE(dtype));
    for (const char *name : {"w", "a", "b"}) VARIABLE(name, DTYPE(dtype), SHAPE(3, 37));
    for (auto [name, number] : scalars) {
      CHAIN(NODE(name, OP_CFG(Const, DTYPE(dtype), VALUES(number))));
    }
    GeNode *node = ge_block_add_node(ge_graph_root(g), "update", update.op);
    if (update.nesterov) ge_node_set_attr(node, ge_attr_bool("use_nesterov", true));
    for (const char *name : update.inputs) CHAIN(NODE(name)->NODE("update"));
    RESULTS("out", "update");
  }
  return g_steal_pointer(&g);
}

void expect_steps_match(const Update &update, const Options &options, GeDtype dtype) {
  const Dims dims = {3, 37};
  Session session(options);
  Numbers w = numbers_of(random_tensor(dims, 1)), a = numbers_of(random_tensor(dims, 2, 0.5, 1)),
          b = numbers_of(random_tensor(dims, 3, 0.5, 1));
  session.set("w", tensor(dims, w, dtype));
  session.set("a", tensor(dims, a, dtype));
  session.set("b", tensor(dims, b, dtype));
  g_autoptr(GeGraph) g = graph_of(update, dtype);
  uint32_t id = session.add(g);
  for (unsigned seed = 4; seed < 7; seed++) {
    Numbers gradient = numbers_of(random_tensor(dims, seed));
    for (size_t i = 0; i < w.size(); i++) {
      Element e = {w[i], a[i], b[i]};
      update.step(e, gradient[i]);
      std::tie(w[i], a[i], b[i]) = std::tie(e.w, e.a, e.b);
    }
    EXPECT_TRUE(near(session.run(id, {tensor(dims, gradient, dtype)})[0], tensor(dims, w, dtype)));
  }
  EXPECT_TRUE(near(session.variable("w"), tensor(dims, w, dtype)));
  EXPECT_TRUE(near(session.variable("a"), tensor(dims, a, dtype)));
  EXPECT_TRUE(near(session.variable("b"), tensor(dims, b, dtype)));
}

class Updates : public BothWays {};

TEST_P(Updates, MatchPlainLoops) {
  for (const Update &update : all_updates()) {
    SCOPED_TRACE(update.name);
    expect_steps_match(update, GetParam(), GE_FLOAT32);
    expect_steps_match(update, GetParam(), GE_FLOAT64);
  }
}

TEST_P(Updates, OptimisersDoNotBroadcastTheGradient) {
  for (const Update &update : all_updates()) {
    if (!g_str_has_prefix(update.op->name, "Apply")) continue;
    g_autoptr(GeGraph) g = graph_of(update);
    for (const Dims &dims : {Dims{37}, Dims{1, 37}}) {
      Session session(GetParam());
      for (const char *name : {"w", "a", "b"}) session.set(name, random_tensor({3, 37}, 1));
      EXPECT_TRUE(
          failed_with(session.try_once(g, {random_tensor(dims, 1)}), GE_ERROR_TYPE, "'update'"))
          << update.name;
    }
  }
}

RUN_BOTH_WAYS(Updates);

TEST(UpdatesInPlace, ComputeStraightIntoTheVariables) {
  for (const Update &update : all_updates()) {
    if (update.op == &ge_op_Assign) continue;  // of an input, which no kernel computes
    Session session;
    for (const char *name : {"w", "a", "b"}) session.set(name, random_tensor({3, 37}, 1));
    g_autoptr(GeGraph) g = graph_of(update);
    uint32_t id = session.add(g);
    session.run(id, {random_tensor({3, 37}, 2)});
    SCOPED_TRACE(text_of(session.compiled(id)));
    EXPECT_EQ(count_of(session.compiled(id), ge_op_Transfer), 0);
    GE_FOR_EACH_NODE(node, ge_graph_root(session.compiled(id))) {
      if (ge_node_op(node) != &ge_op_Assign) continue;
      EXPECT_EQ(ge_value_storage(ge_node_input(node, 1))->base, ge_node_input(node, 0))
          << ge_node_name(node);
    }
  }
}

}  // namespace
