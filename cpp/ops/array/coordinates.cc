#include "ops/array/coordinates.h"

#include <algorithm>

#include "ops/axes.h"

namespace feedline {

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

std::vector<int64_t> addressed_places(const Shape& tensor, const Column& indices, int64_t row,
                                      int64_t batch_dims, bool lenient) {
  const Shape& shape = indices.shape(row);
  const int last = shape.rank() - 1;
  const auto batch = static_cast<int>(batch_dims);
  const auto depth = static_cast<int>(shape[last]);
  const int64_t per_batch = span_of(shape, batch, last);
  std::vector<int64_t> places(span_of(shape, 0, last));
  for (int64_t at = 0; at < std::ssize(places); ++at) {
    int64_t place = batch == 0 ? 0 : at / per_batch;
    for (int part = 0; part < depth && place >= 0; ++part) {
      const int64_t index = integer_at(indices, row, at * depth + part);
      const int64_t size = tensor[batch + part];
      const bool inside = index >= 0 && index < size;
      if (!inside && !lenient) {
        invalid("The index ", index, " is outside axis ", batch + part, " of the shape ", tensor,
                ".");
      }
      place = inside ? place * size + index : -1;
    }
    places[at] = place;
  }
  return places;
}

}  // namespace feedline
