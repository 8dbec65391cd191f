// Just enough of protobuf and of ONNX's schema to write models in a test.
#pragma once

#include "scratch.h"

namespace onnx {

using Bytes = std::string;
using Names = std::vector<std::string>;

enum Type {
  kFloat = 1,
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kInt32,
  kInt64,
  kString,
  kBool,
  kFloat16,
  kDouble,
  kUint32,
  kUint64,
  kBfloat16 = 16,
  kFloat8
};

inline Bytes varint(uint64_t number) {
  Bytes bytes;
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  return bytes + static_cast<char>(number);
}

inline Bytes int_field(int field, int64_t number) {
  return varint(field << 3) + varint(number);
}

inline Bytes float_field(int field, float number) {
  return varint(field << 3 | 5) + bytes_of({number});
}

inline Bytes field(int field, const Bytes &bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

// A TensorProto; `contents` is its fields that hold the elements.
inline Bytes tensor_proto(const std::string &name, Type type, const Dims &dims,
                          const Bytes &contents) {
  Bytes bytes;
  for (int64_t dim : dims) bytes += int_field(1, dim);
  return bytes + int_field(2, type) + field(8, name) + contents;
}

template <typename T>
Bytes raw(std::initializer_list<T> numbers) {
  return field(9, bytes_of(numbers));
}

inline Bytes external(const std::string &location, const std::string &offset = "",
                      const std::string &length = "") {
  auto entry = [](const char *key, const std::string &value) {
    return value.empty() ? "" : field(13, field(1, key) + field(2, value));
  };
  return entry("location", location) + entry("offset", offset) + entry("length", length) +
         int_field(14, 1);
}

// Fields of a NodeProto

inline Bytes attribute(const std::string &name, int type, const Bytes &value) {
  return field(5, field(1, name) + value + int_field(20, type));
}

inline Bytes float_attr(const std::string &name, float value) {
  return attribute(name, 1, float_field(2, value));
}

inline Bytes int_attr(const std::string &name, int64_t value) {
  return attribute(name, 2, int_field(3, value));
}

inline Bytes string_attr(const std::string &name, const std::string &value) {
  return attribute(name, 3, field(4, value));
}

inline Bytes tensor_attr(const std::string &name, const Bytes &tensor) {
  return attribute(name, 4, field(5, tensor));
}

inline Bytes graph_attr(const std::string &name, const Bytes &graph) {
  return attribute(name, 5, field(6, graph));
}

inline Bytes ints_attr(const std::string &name, const Dims &values) {
  Bytes list;
  for (int64_t value : values) list += int_field(8, value);
  return attribute(name, 7, list);
}

inline Bytes named(const std::string &name) {
  return field(3, name);
}

inline Bytes domain(const std::string &name) {
  return field(7, name);
}

// Fields of a GraphProto

inline Bytes node(const std::string &op, const Names &inputs, const Names &outputs,
                  const Bytes &more = "") {
  Bytes bytes;
  for (const std::string &name : inputs) bytes += field(1, name);
  for (const std::string &name : outputs) bytes += field(2, name);
  return field(1, bytes + field(4, op) + more);
}

inline Bytes initializer(const std::string &name, Type type, const Dims &dims,
                         const Bytes &contents) {
  return field(5, tensor_proto(name, type, dims, contents));
}

inline Bytes dim(int64_t size) {
  return field(1, int_field(1, size));
}

inline Bytes symbol(const std::string &name) {
  return field(1, field(2, name));
}

inline Bytes input(const std::string &name, Type type = kFloat) {
  return field(11, field(1, name) + field(2, field(1, int_field(1, type))));
}

inline Bytes input(const std::string &name, Type type, const Bytes &dims) {
  return field(11, field(1, name) + field(2, field(1, int_field(1, type) + field(2, dims))));
}

inline Bytes output(const std::string &name) {
  return field(12, field(1, name));
}

inline Bytes model(const Bytes &graph, int opset = 21, int ir_version = 10) {
  return int_field(1, ir_version) + field(7, graph) + field(8, int_field(2, opset));
}

}  // namespace onnx
