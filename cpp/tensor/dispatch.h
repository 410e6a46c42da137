// From a dtype to the C++ type of its items. The visitor is a lambda such as
//
//   [&]<typename T>(Type<T>) { ... }
//
// Each use compiles it once for each type, so take the narrowest of these functions that serves,
// or convert with cast_items and write the loop for one type.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "base/error.h"
#include "tensor/dtype.h"
#include "tensor/half.h"

namespace feedline {

template <typename T>
using Type = std::type_identity<T>;

constexpr bool is_integer(DType dtype) { return dtype >= DType::kInt8 && dtype <= DType::kUInt64; }
constexpr bool is_floating(DType dtype) {
  return dtype >= DType::kFloat16 && dtype <= DType::kFloat64;
}

// The dtype that arithmetic on `dtype` is done in. It holds each value exactly.
constexpr DType wide_dtype(DType dtype) {
  switch (dtype) {
    case DType::kBool:
    case DType::kInt8:
    case DType::kInt16:
    case DType::kUInt8:
    case DType::kUInt16:
      return DType::kInt32;
    case DType::kUInt32:
      return DType::kInt64;
    case DType::kFloat16:
    case DType::kBFloat16:
      return DType::kFloat32;
    case DType::kComplex64:
      return DType::kComplex128;
    default:
      return dtype;
  }
}

// For the numeric dtypes that wide_dtype gives.
template <typename Visitor>
auto visit_wide(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::kInt32:
      return visit(Type<int32_t>());
    case DType::kInt64:
      return visit(Type<int64_t>());
    case DType::kUInt64:
      return visit(Type<uint64_t>());
    case DType::kFloat32:
      return visit(Type<float>());
    case DType::kFloat64:
      return visit(Type<double>());
    case DType::kComplex128:
      return visit(Type<std::complex<double>>());
    default:
      invalid("Expected numbers, but found ", dtype, ".");
  }
}

// For bool and all numbers.
template <typename Visitor>
auto visit_number(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::kBool:
      return visit(Type<bool>());
    case DType::kInt8:
      return visit(Type<int8_t>());
    case DType::kInt16:
      return visit(Type<int16_t>());
    case DType::kUInt8:
      return visit(Type<uint8_t>());
    case DType::kUInt16:
      return visit(Type<uint16_t>());
    case DType::kUInt32:
      return visit(Type<uint32_t>());
    case DType::kFloat16:
      return visit(Type<Float16>());
    case DType::kBFloat16:
      return visit(Type<BFloat16>());
    case DType::kComplex64:
      return visit(Type<std::complex<float>>());
    default:
      return visit_wide(dtype, visit);
  }
}

struct SixteenBytes {
  uint64_t low;
  uint64_t high;
};

// For code that only moves items, of any dtype: a plain type of the same size.
template <typename Visitor>
auto visit_size(DType dtype, const Visitor& visit) {
  switch (item_size(dtype)) {
    case 1:
      return visit(Type<uint8_t>());
    case 2:
      return visit(Type<uint16_t>());
    case 4:
      return visit(Type<uint32_t>());
    case 8:
      return visit(Type<uint64_t>());
    default:
      return visit(Type<SixteenBytes>());
  }
}

}  // namespace feedline
