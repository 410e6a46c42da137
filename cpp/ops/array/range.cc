// Evenly spaced numbers.
#include <cmath>

#include "ops/axes.h"

namespace feedline {
namespace {

template <typename T>
int64_t count_steps(T start, T limit, T delta) {
  if (delta == 0) invalid("A range's step cannot be zero.");
  if (delta > 0 ? start > limit : start < limit) {
    invalid("A range cannot go from ", start, " to ", limit, " in steps of ", delta, ".");
  }
  if constexpr (std::is_integral_v<T>) {
    const auto apart = [](uint64_t low, uint64_t high) { return high - low; };
    const uint64_t distance = delta > 0 ? apart(start, limit) : apart(limit, start);
    const uint64_t step = delta > 0 ? apart(0, delta) : apart(delta, 0);
    const uint64_t count = distance == 0 ? 0 : 1 + (distance - 1) / step;
    if (count <= INT64_MAX) return static_cast<int64_t>(count);
  } else {
    const T count = std::ceil(std::abs(limit / delta - start / delta));
    if (count < static_cast<T>(INT64_MAX)) return static_cast<int64_t>(count);
  }
  invalid("A range from ", start, " to ", limit, " in steps of ", delta, " is too long.");
}

// `Sum` is unsigned for integers, whose partial results may overflow where the items do not.
template <typename T, typename Sum>
Columns range_of(const Call& call) {
  const auto scalar = [&call](size_t input, int64_t row) {
    if (call[input].shape(row).rank() != 0) {
      invalid("A range needs scalars, not the shape ", call[input].shape(row), ".");
    }
    return *call[input].data<T>(row);
  };
  Column result = allocate_rows(call[0].dtype(), call.rows, false, [&](int64_t row) {
    return Shape{count_steps(scalar(0, row), scalar(1, row), scalar(2, row))};
  });
  for (int64_t row = 0; row < call.rows; ++row) {
    const auto start = static_cast<Sum>(scalar(0, row));
    const auto delta = static_cast<Sum>(scalar(2, row));
    T* items = result.mutable_data<T>(row);
    for (int64_t index = 0, count = result.size(row); index < count; ++index) {
      items[index] = static_cast<T>(start + static_cast<Sum>(index) * delta);
    }
  }
  return {result};
}

Columns range(const Call& call) {
  for (const Column& input : call.inputs) require_dtype(input, call[0].dtype());
  switch (call[0].dtype()) {
    case DType::kInt32:
      return range_of<int32_t, uint32_t>(call);
    case DType::kInt64:
      return range_of<int64_t, uint64_t>(call);
    case DType::kFloat32:
      return range_of<float, float>(call);
    case DType::kFloat64:
      return range_of<double, double>(call);
    default:
      invalid("There are no ranges of ", call[0].dtype(), ".");
  }
}

const Registration kRange("range", stateless(range), {Layout::kAny});

}  // namespace
}  // namespace feedline
