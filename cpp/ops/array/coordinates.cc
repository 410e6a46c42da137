#include "ops/array/coordinates.h"

#include <algorithm>
#include <array>

#include "ops/array/indices.h"
#include "ops/axes.h"

namespace feedline {
namespace {

constexpr int64_t kPlacesAtOnce = 1024;

// Appends one coordinate to each of `numbers`. Returns whether all of them lie inside the axis.
// A `kDepth` other than 0 lets the compiler vectorise the loop.
template <int64_t kDepth, typename Index>
bool add_coordinates(const Index* coordinates, int64_t depth, uint64_t size,
                     std::span<uint64_t> numbers) {
  Index highest = 0;
  for (int64_t at = 0; at < std::ssize(numbers); ++at) {
    const Index coordinate = coordinates[at * (kDepth == 0 ? depth : kDepth)];
    highest = std::max(highest, coordinate);
    numbers[at] = numbers[at] * size + coordinate;
  }
  return is_below(highest, size);
}

template <typename Index>
void mark_outside(const Shape& tensor, int first_axis, const Index* coordinates, int depth,
                  bool lenient, std::span<uint64_t> numbers) {
  for (uint64_t& number : numbers) {
    for (int axis = first_axis; axis < first_axis + depth; ++axis, ++coordinates) {
      if (is_below(*coordinates, tensor[axis])) continue;
      if (!lenient) {
        invalid("The index ", value_of(*coordinates), " is outside axis ", axis, " of the shape ",
                tensor, ".");
      }
      number = Addresses::kOutside;
    }
  }
}

}  // namespace

Shape addressed_shape(const Shape& tensor, const Shape& indices, int64_t batch_dims) {
  const int last = indices.rank() - 1;
  if (batch_dims < 0 || batch_dims > last || indices[last] > tensor.rank() - batch_dims ||
      !std::equal(indices.begin(), indices.begin() + batch_dims, tensor.begin())) {
    invalid("Indices of shape ", indices, " with ", batch_dims,
            " batch axes cannot address the shape ", tensor, ".");
  }
  const auto addressed = static_cast<int>(batch_dims + indices[last]);
  return spliced(indices, last, last + 1, tensor.from(addressed));
}

void visit_places(const Shape& tensor, const Column& indices, int64_t row, int64_t batch_dims,
                  bool lenient, const std::function<void(const Addresses&)>& visit) {
  const Shape& shape = indices.shape(row);
  const int last = shape.rank() - 1;
  const auto batch = static_cast<int>(batch_dims);
  const auto depth = static_cast<int>(shape[last]);
  const int64_t per_batch = span_of(shape, batch, last);
  const int64_t count = span_of(shape, 0, last);
  std::array<uint64_t, kPlacesAtOnce> room;
  visit_indices(indices.dtype(), [&]<typename Index>(Type<Index>) {
    const auto add = depth == 1   ? add_coordinates<1, Index>
                     : depth == 2 ? add_coordinates<2, Index>
                                  : add_coordinates<0, Index>;
    for (int64_t first = 0; first < count; first += kPlacesAtOnce) {
      const std::span numbers(room.data(), std::min(kPlacesAtOnce, count - first));
      for (int64_t at = 0; at < std::ssize(numbers);) {
        const int64_t in_batch = (first + at) / per_batch;
        const int64_t end = std::min((in_batch + 1) * per_batch - first, std::ssize(numbers));
        std::fill(numbers.begin() + at, numbers.begin() + end, in_batch);
        at = end;
      }
      const Index* coordinates = indices.data<Index>(row) + first * depth;
      bool all_inside = true;
      for (int part = 0; part < depth; ++part) {
        all_inside &= add(coordinates + part, depth, tensor[batch + part], numbers);
      }
      if (!all_inside) mark_outside(tensor, batch, coordinates, depth, lenient, numbers);
      visit({first, numbers, all_inside});
    }
  });
}

}  // namespace feedline
