// The numbers of TensorFlow's TensorProto message.
#pragma once

#include <array>
#include <cstdint>

#include "base/error.h"
#include "example/wire.h"
#include "tensor/dtype.h"

namespace feedline::tensor_proto {

// Fields of the tensor, of its shape, and of one of the shape's dimensions.
inline constexpr uint32_t kDType = 1;
inline constexpr uint32_t kShape = 2;
inline constexpr uint32_t kContent = 4;
inline constexpr uint32_t kDimension = 2;
inline constexpr uint32_t kUnknownRank = 3;
inline constexpr uint32_t kSize = 1;

struct Encoding {
  DType dtype;
  uint8_t code;
  // The repeated field that holds the values where kContent does not.
  uint32_t list;
  WireType list_type;
};

inline constexpr std::array<Encoding, 16> kEncodings = {{
    {DType::kFloat32, 1, 5, WireType::kFixed32},
    {DType::kFloat64, 2, 6, WireType::kFixed64},
    {DType::kInt32, 3, 7, WireType::kVarint},
    {DType::kUInt8, 4, 7, WireType::kVarint},
    {DType::kInt16, 5, 7, WireType::kVarint},
    {DType::kInt8, 6, 7, WireType::kVarint},
    {DType::kString, 7, 8, WireType::kBytes},
    {DType::kComplex64, 8, 9, WireType::kFixed32},
    {DType::kInt64, 9, 10, WireType::kVarint},
    {DType::kBool, 10, 11, WireType::kVarint},
    {DType::kBFloat16, 14, 13, WireType::kVarint},
    {DType::kUInt16, 17, 7, WireType::kVarint},
    {DType::kComplex128, 18, 12, WireType::kFixed64},
    {DType::kFloat16, 19, 13, WireType::kVarint},
    {DType::kUInt32, 22, 16, WireType::kVarint},
    {DType::kUInt64, 23, 17, WireType::kVarint},
}};

inline Encoding encoding_of(DType dtype) {
  for (const Encoding& encoding : kEncodings) {
    if (encoding.dtype == dtype) return encoding;
  }
  invalid("A ", dtype, " tensor has no serialised form.");
}

}  // namespace feedline::tensor_proto
