// The two 16-bit reals, over every bit pattern.
#include <ge/tensor.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

namespace {

struct Format {
  GeDtype dtype;
  int infinity;  // its bits; every finite size lies below
};

class Half : public testing::TestWithParam<Format> {
 protected:
  static double decode(int bits) {
    auto element = static_cast<uint16_t>(bits);
    return ge_load_real(GetParam().dtype, &element);
  }
  static int encode(double number) {
    uint16_t element;
    ge_store_real(GetParam().dtype, &element, number);
    return element;
  }
  // By another road: the same bits in a float32, scaled by the difference between the biases.
  static double expected(int bits) {
    bool narrow_exponent = GetParam().dtype == GE_FLOAT16;
    uint32_t wide = static_cast<uint32_t>(bits) << (narrow_exponent ? 13 : 16);
    float number;
    std::memcpy(&number, &wide, sizeof number);
    return std::ldexp(static_cast<double>(number), narrow_exponent ? 127 - 15 : 0);
  }
};

INSTANTIATE_TEST_SUITE_P(, Half,
                         testing::Values(Format{GE_FLOAT16, 0x7C00}, Format{GE_BFLOAT16, 0x7F80}),
                         [](const auto &info) { return ge_dtype_name(info.param.dtype); });

constexpr int kSign = 0x8000;

TEST_P(Half, EveryNumberDecodesAndComesBack) {
  for (int bits = 0; bits <= GetParam().infinity; bits++) {
    double number = bits == GetParam().infinity ? INFINITY : expected(bits);
    ASSERT_EQ(decode(bits), number);
    ASSERT_EQ(decode(bits | kSign), -number);
    ASSERT_EQ(encode(number), bits);
    ASSERT_EQ(encode(-number), bits | kSign);
  }
}

TEST_P(Half, EveryNanStaysOne) {
  for (int bits = GetParam().infinity + 1; bits < kSign; bits++) {
    for (int sign : {0, kSign}) ASSERT_TRUE(std::isnan(decode(encode(decode(bits | sign)))));
  }
}

TEST_P(Half, RoundsToNearestAndTiesToEven) {
  for (int below = 0; below < GetParam().infinity; below++) {
    double step = below + 1 < GetParam().infinity ? decode(below + 1) - decode(below)
                                                  : decode(below) - decode(below - 1);
    double tie = decode(below) + step / 2;
    ASSERT_EQ(encode(std::nextafter(tie, 0)), below);
    ASSERT_EQ(encode(tie), below + below % 2);
    ASSERT_EQ(encode(std::nextafter(tie, INFINITY)), below + 1);
  }
  EXPECT_EQ(encode(1e308), GetParam().infinity);
  EXPECT_EQ(encode(-5e-324), kSign);
}

}  // namespace
