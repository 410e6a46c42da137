// One long element makes every row of a padded batch long.
#pragma once

#include <cstdint>

#include "base/limits.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

namespace feedline {

inline bool may_pad(DType dtype, int64_t rows, const Shape& shape) {
  // A product of sizes may overflow an integer.
  auto bytes = static_cast<double>(rows * item_size(dtype));
  for (const int64_t size : shape) bytes *= static_cast<double>(size);
  return bytes <= static_cast<double>(max_padded_size.get());
}

}  // namespace feedline
