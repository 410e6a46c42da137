// The driver of all element-wise operations.
//
// It hands a loop short, dense arrays that are already broadcast and converted, and that stay in
// the first-level cache. So an operation needs just one plain loop for each wide dtype.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "tensor/column.h"

namespace feedline {

inline constexpr size_t kMostOperands = 8;
// For one call of a loop.
inline constexpr int64_t kMostItems = 512;

// Computes `count` items from as many of each operand.
using ItemLoop = void (*)(const void* const* operands, void* result, int64_t count);

struct Elementwise {
  std::function<std::remove_pointer_t<ItemLoop>> loop;
  // Whether the loop reads each operand in its wide dtype, or as it is.
  bool widens;
  DType loop_result;
  DType result;
};

// Throws if the shapes do not fit together.
Shape broadcast_shapes(const Shape& first, const Shape& second);

// The operands may have any layout. A `final` result is one that may go straight into a batch.
Column map_items(const Elementwise& operation, std::span<const Column> operands,
                 bool final = false);

}  // namespace feedline
