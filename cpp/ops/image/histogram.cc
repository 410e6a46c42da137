// Counting values in bins of equal width.
#include <algorithm>
#include <array>
#include <cmath>

#include "ops/op.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

// NaN gets the bin -1.
template <typename T>
void find_bins(const T* values, int64_t count, double low, double width, double last,
               int32_t* __restrict bins) {
  for (int64_t at = 0; at < count; ++at) {
    const double bin = (static_cast<double>(values[at]) - low) / width;
    const double inside = std::min(std::max(bin, 0.0), last);
    bins[at] = static_cast<int32_t>(std::isnan(bin) ? -1.0 : inside);
  }
}

template <typename T>
void count_row(const Call& call, int64_t row, int64_t bins, int32_t* counts) {
  const auto range = call[1].items<T>(row);
  const auto low = static_cast<double>(range[0]);
  const auto high = static_cast<double>(range[1]);
  const double width = high / static_cast<double>(bins) - low / static_cast<double>(bins);
  if (!(width > 0) || std::isinf(width)) {
    invalid("value_range must rise and be finite, but it goes from ", range[0], " to ", range[1]);
  }
  std::fill_n(counts, bins, 0);
  const auto find = vectorised<&find_bins<T>>();
  std::array<int32_t, 512> found;
  for (int64_t first = 0, size = call[0].size(row); first < size; first += found.size()) {
    const int64_t count = std::min<int64_t>(found.size(), size - first);
    find(call[0].data<T>(row) + first, count, low, width, static_cast<double>(bins - 1),
         found.data());
    for (const int32_t bin : std::span(found).first(count)) {
      if (bin < 0) invalid("A histogram has no bin for NaN.");
      ++counts[bin];
    }
  }
}

// Takes values, their range in the same dtype, and the number of bins.
Columns histogram(const Call& call) {
  const int64_t bins = call[2].integer();
  if (bins < 1 || bins > INT32_MAX)
    invalid("nbins must be positive, and below 2^31, not ", bins, ".");
  Column counts = Column::allocate(DType::kInt32, call.rows, {bins});
  const auto count = call[0].dtype() == DType::kInt32     ? count_row<int32_t>
                     : call[0].dtype() == DType::kFloat32 ? count_row<float>
                                                          : count_row<double>;
  for (int64_t row = 0; row < call.rows; ++row) {
    if (call[1].shape(row) != Shape{2}) {
      invalid("value_range must have the shape [2], not ", call[1].shape(row), ".");
    }
    count(call, row, bins, counts.mutable_data<int32_t>(row));
  }
  return {counts};
}

const Registration kHistogram("histogram", stateless(histogram),
                              {Layout::kAny, Layout::kAny, Layout::kShared});

}  // namespace
}  // namespace feedline
