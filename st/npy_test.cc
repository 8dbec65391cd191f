#include "scratch.h"

namespace {

class Npy : public testing::Test {
 protected:
  Tensor load(const std::string &file) {
    GError *error = nullptr;
    Tensor result = own(ge_tensor_load(scratch.write("x.npy", file).c_str(), nullptr, &error));
    message = message_of(error);
    return result;
  }

  std::string error_of(const std::string &file) {
    EXPECT_FALSE(load(file));
    EXPECT_TRUE(contains(message, "x.npy: "));
    return message;
  }

  std::string saved(const Tensor &tensor) {
    EXPECT_TRUE(ge_tensor_save_npy(tensor.get(), scratch.path("x.npy").c_str(), nullptr));
    return scratch.read("x.npy");
  }

  Scratch scratch;
  std::string message;
};

std::string with_header(const std::string &header, const std::string &data, char version = 1) {
  std::string length = bytes_of<size_t>({header.size()}).substr(0, version == 1 ? 2 : 4);
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

std::string npy(const std::string &descr, const std::string &shape, const std::string &data,
                const std::string &fortran = "False", char version = 1) {
  return with_header(
      "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n",
      data, version);
}

TEST_F(Npy, RoundTripsEveryTypeAndShape) {
  for (int dtype = 0; dtype < GE_DTYPE_COUNT; dtype++) {
    for (const Dims &dims : {Dims{}, Dims{0}, Dims{5}, Dims{2, 0, 3}, Dims{2, 3, 4}, Dims(8, 2)}) {
      Tensor want = random_tensor(dims, 1, 0, 100, static_cast<GeDtype>(dtype));
      EXPECT_TRUE(near(load(saved(want)), want, 0)) << message;
    }
  }
  EXPECT_EQ(scratch.names(), std::set<std::string>{"x.npy"});
}

TEST_F(Npy, WritesWhatNumpyWrites) {
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(saved(tensor({2}, {1, 2}, GE_INT16)),
            with_header(header + "\n", bytes_of<int16_t>({1, 2})));
}

TEST_F(Npy, ReadsEachVersion) {
  for (char version : {1, 2, 3}) {
    EXPECT_TRUE(
        near(load(npy("'<f4'", "(1,)", bytes_of({7.F}), "False", version)), tensor({1}, {7})));
  }
  EXPECT_TRUE(contains(error_of(npy("'<f4'", "()", "", "False", 4)), "version 4"));
}

TEST_F(Npy, ReadsFortranOrder) {
  std::string data = bytes_of<int8_t>({0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11});
  EXPECT_TRUE(near(load(npy("'|i1'", "(2, 3, 1, 2)", data, "True")),
                   tensor({2, 3, 1, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, GE_INT8)));
  EXPECT_EQ(numbers_of(load(npy("'|i1'", "()", "\5", "True"))), Numbers{5});
}

TEST_F(Npy, ReadsBigEndian) {
  EXPECT_EQ(numbers_of(load(npy("'>i2'", "(2,)", "\1\2\xff\xfe"))), (Numbers{258, -2}));
  EXPECT_EQ(numbers_of(load(npy("'>f4'", "()", bytes_of<uint8_t>({0x3f, 0xc0, 0, 0})))),
            Numbers{1.5});
  EXPECT_EQ(numbers_of(load(npy("'>u8'", "()", bytes_of<uint8_t>({0, 0, 0, 0, 0, 0, 1, 2})))),
            Numbers{258});
}

TEST_F(Npy, ReadsTheHeadersOfOtherWriters) {
  EXPECT_EQ(dims_of(load(npy("'|u1'", "(1L, 2L)", "ab"))), (Dims{1, 2}));
  EXPECT_EQ(
      dims_of(load(with_header(R"({"shape":(2,1),"fortran_order":False,"descr":"u1"})", "ab"))),
      (Dims{2, 1}));
}

TEST_F(Npy, RefusesWhatIsNotAnArrayOfNumbers) {
  EXPECT_TRUE(contains(error_of(npy("'|O'", "(1,)", "")), "Python objects"));
  EXPECT_TRUE(contains(error_of(npy("'<U3'", "(1,)", "")), "strings"));
  EXPECT_TRUE(contains(error_of(npy("'<c8'", "(1,)", "")), "complex"));
  EXPECT_TRUE(contains(error_of(npy("'<f16'", "(1,)", "")), "'f16'"));
  EXPECT_TRUE(contains(error_of(npy("[('a', '<f4')]", "(1,)", "")), "structured"));
  EXPECT_TRUE(contains(error_of("PK\3\4x.npy"), "npz"));
  EXPECT_TRUE(contains(error_of("1,2,3\n"), "not an npy file: it looks like text"));
  EXPECT_TRUE(contains(error_of(""), "empty"));
}

TEST_F(Npy, RefusesFaultyHeaders) {
  EXPECT_TRUE(contains(error_of(with_header("{}", "")), "'descr'"));
  EXPECT_TRUE(contains(error_of(npy("'<f4'", "(-1,)", "")), "'shape'"));
  EXPECT_TRUE(contains(error_of(npy("'<f4'", "(99999999999999999999,)", "")), "'shape'"));
  EXPECT_TRUE(contains(error_of(npy("'<f4'", "(1,1,1,1,1,1,1,1,1)", "abcd")), "more than 8 axes"));
  EXPECT_TRUE(contains(error_of(npy("'<f8'", "(4294967296, 4294967296)", "")), "truncated"));
}

TEST_F(Npy, SaysThatAFileIsTruncatedWhereverItEnds) {
  std::string whole = saved(tensor({2}, {1, 2}));
  for (size_t size = 0; size < whole.size(); size++) {
    EXPECT_TRUE(contains(error_of(whole.substr(0, size)), size < 6 ? "" : "truncated")) << size;
  }
}

TEST_F(Npy, SaysWhyItCannotSave) {
  auto error_at = [](const std::string &path) {
    GError *error = nullptr;
    EXPECT_FALSE(ge_tensor_save_npy(tensor({}, {1}).get(), path.c_str(), &error));
    return message_of(error);
  };
  EXPECT_TRUE(contains(error_at(scratch.path("gone/x.npy")), "gone/x.npy: cannot write the file"));
  EXPECT_TRUE(contains(error_at(scratch.path("")), "a folder"));
}

}  // namespace
