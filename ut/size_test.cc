// The size algebra, against plain integers.
#include <ge/size.h>
#include <gtest/gtest.h>

#include <array>
#include <optional>
#include <random>

extern "C" {
#include "graph/size_table.h"
}

namespace {

// Nothing where the algebra promises nothing, or the numbers near saturation.
using Number = std::optional<int64_t>;

Number plain(GeSizeKind kind, Number left, Number right) {
  if (!left || !right || std::max(std::abs(*left), std::abs(*right)) > 1 << 20) return {};
  int64_t a = *left, b = *right;
  switch (kind) {
    case GE_SIZE_ADD:
      return a + b;
    case GE_SIZE_MUL:
      return a * b;
    case GE_SIZE_DIV:
      return b ? Number((a - (a % b + b) % b) / b) : Number();
    case GE_SIZE_MIN:
      return std::min(a, b);
    case GE_SIZE_MAXIMUM:
      return std::max(a, b);
    case GE_SIZE_EQUAL:
      return a == b;
    case GE_SIZE_LESS:
      return a < b;
    default:
      return a == 1 ? b : a == b || b == 1 ? left : Number();
  }
}

class Sizes : public testing::Test {
 protected:
  ~Sizes() override {
    sizes_free(sizes);
  }
  GeSize add(GeSize a, GeSize b) {
    return ge_size_add(sizes, a, b);
  }
  GeSize mul(GeSize a, GeSize b) {
    return ge_size_mul(sizes, a, b);
  }
  GeSize div(GeSize a, GeSize b) {
    return ge_size_div(sizes, a, b);
  }
  std::string text(GeSize size) {
    g_autoptr(GString) printed = g_string_new(nullptr);
    ge_size_print(sizes, size, printed);
    return printed->str;
  }
  // The numbers of all expressions, from those of n, m and k.
  std::vector<int64_t> evaluate(std::vector<int64_t> numbers) {
    numbers.resize(sizes_count(sizes));
    sizes_evaluate(sizes, 0, numbers.data());
    return numbers;
  }

  GeSizes *sizes = sizes_new();
  GeSize n = ge_size_symbol(sizes, "n"), m = ge_size_symbol(sizes, "m");
  GeSize k = ge_size_late_symbol(sizes, "k");
};

constexpr int kPoints = 12;

// An expression, with what plain integers make of it at each point.
struct Sample {
  GeSize size;
  std::array<Number, kPoints> at;
};

TEST_F(Sizes, RandomExpressionsKeepTheirValuesAndBounds) {
  std::mt19937 bits(1);
  auto pick = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % (high - low + 1));
  };
  std::vector<Sample> leaves = {{n}, {m}, {k}}, all;
  for (Sample &symbol : leaves) {
    for (Number &number : symbol.at) number = pick(symbol.size == k ? -6 : 0, 6);
  }
  for (int64_t constant : {-3, -1, 0, 1, 2, 3, 4}) {
    leaves.push_back({constant});
    leaves.back().at.fill(constant);
  }
  for (int round = 0; round < 600; round++) {
    std::vector<Sample> pool = leaves;
    for (int step = 0; step < 30; step++) {
      const Sample a = pool[bits() % pool.size()], b = pool[bits() % pool.size()];
      auto kind =
          static_cast<GeSizeKind>(pick(GE_SIZE_ADD, step % 2 ? GE_SIZE_DIV : GE_SIZE_BROADCAST));
      Sample result = {ge_size_apply(sizes, kind, a.size, b.size)};
      for (int i = 0; i < kPoints; i++) result.at[i] = plain(kind, a.at[i], b.at[i]);
      pool.push_back(result);
      all.push_back(result);
    }
  }
  size_t checked = 0;
  for (int i = 0; i < kPoints; i++) {
    auto numbers = evaluate({*leaves[0].at[i], *leaves[1].at[i], *leaves[2].at[i]});
    for (const Sample &sample : all) {
      if (!sample.at[i]) continue;
      int64_t want = *sample.at[i];
      SizeEntry entry = size_entry(sizes, sample.size);
      ASSERT_EQ(size_number(numbers.data(), sample.size), want) << text(sample.size);
      ASSERT_TRUE(entry.low <= want && want <= entry.high) << text(sample.size);
      checked++;
    }
  }
  EXPECT_GT(checked, all.size() * kPoints / 2);
}

TEST_F(Sizes, EqualPolynomialsAreOneHandle) {
  std::mt19937 bits(2);
  auto factor = [&] { return static_cast<int64_t>(bits() % 7) - 3; };
  auto linear = [&] {
    GeSize sum = factor();
    for (GeSize atom : {n, div(m, 2)}) sum = add(sum, mul(factor(), atom));
    return sum;
  };
  for (int round = 0; round < 500; round++) {
    GeSize a = linear(), b = linear(), c = linear();
    ASSERT_EQ(add(add(a, b), c), add(a, add(c, b)));
    ASSERT_EQ(mul(mul(a, b), c), mul(a, mul(c, b)));
    ASSERT_EQ(mul(a, add(b, c)), add(mul(c, a), mul(a, b)));
    ASSERT_EQ(ge_size_sub(sizes, add(a, b), b), a);
    ASSERT_EQ(div(mul(a, b), b), b ? a : 0) << text(a) << " and " << text(b);
  }
}

TEST_F(Sizes, ProvesWhatShapesNeed) {
  EXPECT_EQ(add(div(add(n, -1), 2), 1), div(add(n, 1), 2));
  EXPECT_EQ(ge_size_max(sizes, n, 0), n);
  EXPECT_NE(ge_size_max(sizes, k, 0), k);
  EXPECT_EQ(ge_size_min(sizes, n, GE_SIZE_MAX), n);
  EXPECT_EQ(ge_size_apply(sizes, GE_SIZE_LESS, n, add(n, 1)), 1);
  EXPECT_EQ(ge_size_apply(sizes, GE_SIZE_EQUAL, n, -1), 0);
  EXPECT_TRUE(ge_size_is_late(sizes, add(n, k)));
  EXPECT_FALSE(ge_size_is_late(sizes, ge_size_sub(sizes, add(n, k), k)));
  EXPECT_EQ(text(add(mul(m, mul(n, 2)), 1)), "2*n*m+1");
}

TEST_F(Sizes, SaturatesAndDividesByZero) {
  EXPECT_EQ(add(GE_SIZE_MAX, GE_SIZE_MAX), GE_SIZE_MAX);
  EXPECT_EQ(mul(GE_SIZE_MAX, -GE_SIZE_MAX), -GE_SIZE_MAX);
  EXPECT_EQ(div(n, 0), 0);
  GeSize product = mul(n, n), quotient = div(n, m);
  auto numbers = evaluate({INT64_C(1) << 40, 0, 0});
  EXPECT_EQ(size_number(numbers.data(), product), GE_SIZE_MAX);
  EXPECT_EQ(size_number(numbers.data(), quotient), 0);
}

TEST_F(Sizes, PolynomialsTooLargeToExpandStayRight) {
  GeSize power = 1;
  for (int i = 0; i < 12; i++) power = mul(power, add(add(n, m), add(k, 1)));
  EXPECT_EQ(size_number(evaluate({2, 3, -4}).data(), power), 4096);
}

}  // namespace
