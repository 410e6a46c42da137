// The product of two matrices of floats. May be called from any thread.
//
// Each item is added up from its first term to its last, so the result depends neither on the CPU
// nor on how the work is divided.
#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline {

// Of a [height, depth] matrix times a [depth, width] one.
struct MatrixSizes {
  int64_t height;
  int64_t depth;
  int64_t width;
};

// The scratch memory that `multiply_in_panels` needs.
size_t panel_bytes(MatrixSizes sizes, size_t item_size);

// The product is not empty. T is float or double, and `panels` is aligned.
template <typename T>
void multiply_in_panels(const T* left, const T* right, T* product, MatrixSizes sizes, T* panels);

}  // namespace feedline
