// Counting values in bins of equal width.
#include <algorithm>
#include <cmath>

#include "ops/op.h"

namespace feedline {
namespace {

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
  for (const T value : call[0].items<T>(row)) {
    const double bin = (static_cast<double>(value) - low) / width;
    if (std::isnan(bin)) invalid("A histogram has no bin for NaN.");
    ++counts[static_cast<int64_t>(std::clamp(bin, 0.0, static_cast<double>(bins - 1)))];
  }
}

// Takes values, their range in the same dtype, and the number of bins.
Columns histogram(const Call& call) {
  const int64_t bins = call[2].integer();
  if (bins < 1) invalid("nbins must be positive, not ", bins, ".");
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
