// Indices as unsigned integers of three sizes, so that few loops serve every dtype, and one
// comparison finds both those that are negative and those that are too high.
#pragma once

#include <cstdint>
#include <type_traits>

#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {

inline void require_integers(const Column& column) {
  if (!is_integer(column.dtype()) && column.dtype() != DType::kBool) {
    invalid("Expected integers, but found ", column.dtype(), ".");
  }
}

// The column as uint8, int32 or int64.
inline Column as_indices(const Column& column) {
  require_integers(column);
  if (column.dtype() == DType::kUInt8) return column;
  return cast(column, wide_dtype(column.dtype()) == DType::kInt32 ? DType::kInt32 : DType::kInt64);
}

// For the dtypes that `as_indices` gives.
template <typename Visitor>
void visit_indices(DType dtype, const Visitor& visit) {
  if (dtype == DType::kUInt8) return visit(Type<uint8_t>());
  return dtype == DType::kInt32 ? visit(Type<uint32_t>()) : visit(Type<uint64_t>());
}

// The number that an index stands for.
template <typename Index>
int64_t value_of(Index index) {
  using Number = std::conditional_t<sizeof(Index) == 1, Index, std::make_signed_t<Index>>;
  return static_cast<Number>(index);
}

template <typename Index>
bool is_below(Index index, uint64_t size) {
  return static_cast<uint64_t>(value_of(index)) < size;
}

}  // namespace feedline
