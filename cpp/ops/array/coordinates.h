// Indices whose last axis holds coordinates. Each set of them addresses a piece of a tensor: its
// remaining axes. The first `batch_dims` axes are shared by the indices and the tensor.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "tensor/column.h"

namespace feedline {

// The shape of all the addressed pieces together. Throws if the indices do not fit the tensor.
Shape addressed_shape(const Shape& tensor, const Shape& indices, int64_t batch_dims);

// The numbers of some of the addressed pieces within the tensor.
struct Addresses {
  static constexpr uint64_t kOutside = UINT64_MAX;

  int64_t first;  // How many pieces are addressed before these.
  std::span<const uint64_t> numbers;
  bool all_inside;
};

// Visits all of them in order, for shapes that `addressed_shape` accepts and `indices` that have
// been through `as_indices`. A piece outside the tensor throws or, if `lenient`, is kOutside.
void visit_places(const Shape& tensor, const Column& indices, int64_t row, int64_t batch_dims,
                  bool lenient, const std::function<void(const Addresses&)>& visit);

}  // namespace feedline
