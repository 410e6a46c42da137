// Indices whose last axis holds coordinates. Each set of them addresses a piece of a tensor: its
// remaining axes. The first `batch_dims` axes are shared by the indices and the tensor.
#pragma once

#include <cstdint>
#include <vector>

#include "tensor/column.h"

namespace feedline {

// The shape of all the addressed pieces together. Throws if the indices do not fit the tensor.
Shape addressed_shape(const Shape& tensor, const Shape& indices, int64_t batch_dims);

// The number of each piece within the tensor, for shapes that `addressed_shape` accepts. A piece
// outside the tensor throws or, if `lenient`, gives -1.
std::vector<int64_t> addressed_places(const Shape& tensor, const Column& indices, int64_t row,
                                      int64_t batch_dims, bool lenient);

}  // namespace feedline
