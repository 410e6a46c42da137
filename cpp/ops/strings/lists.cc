#include "ops/strings/lists.h"

#include <numeric>

#include "base/bytes.h"

namespace feedline {

Lists::Lists(const Column& indices, const Column& values, int64_t row, const Shape& sizes)
    : values_(values.data(row)) {
  const int rank = sizes.rank();
  const int64_t entries = values.size(row);
  if (rank == 0 || indices.dtype() != DType::kInt64 || indices.shape(row) != Shape{entries, rank}) {
    invalid("Indices of shape ", indices.shape(row), " do not fit ", entries,
            " values in a sparse tensor of shape ", sizes, ".");
  }
  shape_ = Shape(std::span(sizes.begin(), rank - 1));
  splits_.resize(count() + 1);
  const auto index_of = [rank, all = indices.data<int64_t>(row)](int64_t entry) {
    return std::span(all + entry * rank, rank);
  };
  bool in_order = true;
  std::pair<int64_t, int64_t> last;
  for (int64_t entry = 0; entry < entries; ++entry) {
    const auto index = index_of(entry);
    int64_t list = 0;
    for (int axis = 0; axis < rank; ++axis) {
      if (index[axis] < 0 || index[axis] >= sizes[axis]) {
        invalid("The index ", Shape(index), " lies outside the shape ", sizes, ".");
      }
      if (axis < rank - 1) list = list * sizes[axis] + index[axis];
    }
    ++splits_[list + 1];
    const std::pair place(list, index.back());
    in_order = in_order && last <= place;
    last = place;
  }
  std::partial_sum(splits_.begin(), splits_.end(), splits_.begin());
  if (in_order) return;

  std::vector<int64_t> order(entries);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(index_of(a), index_of(b));
  });
  const size_t size = item_size(values.dtype());
  sorted_.resize(entries * size);
  for (int64_t at = 0; at < entries; ++at) {
    copy_bytes(&sorted_[at * size], values_ + order[at] * size, size);
  }
}

}  // namespace feedline
