// Evenly spaced numbers.
#include <algorithm>
#include <cmath>

#include "ops/axes.h"

namespace feedline {
namespace {

// TensorFlow's ragged ranges divide the distance by the step, and its dense ones each bound. Floats
// round differently that way.
template <bool kRagged, typename T>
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
    const T count =
        std::ceil(std::abs(kRagged ? (limit - start) / delta : limit / delta - start / delta));
    if (count < static_cast<T>(INT64_MAX)) return static_cast<int64_t>(count);
  }
  invalid("A range from ", start, " to ", limit, " in steps of ", delta, " is too long.");
}

template <typename T>
void write_steps(T start, T delta, int64_t count, T* items) {
  if constexpr (std::is_integral_v<T>) {
    // Unsigned, since the step after the last item may overflow.
    std::make_unsigned_t<T> next = start;
    for (int64_t at = 0; at < count; ++at, next += delta) items[at] = static_cast<T>(next);
  } else {
    // Vectors convert only 32-bit integers to floats.
    const auto first = static_cast<int32_t>(std::min<int64_t>(count, INT32_MAX));
    for (int32_t at = 0; at < first; ++at) items[at] = start + static_cast<T>(at) * delta;
    for (int64_t at = first; at < count; ++at) items[at] = start + static_cast<T>(at) * delta;
  }
}

// Takes the start, the limit and the step.
struct Range {
  template <typename T>
  static Columns of(const Call& call) {
    const auto scalar = [&call](size_t input, int64_t row) {
      if (call[input].shape(row).rank() != 0) {
        invalid("A range needs scalars, not the shape ", call[input].shape(row), ".");
      }
      return *call[input].data<T>(row);
    };
    std::vector<int64_t> counts(call.rows);
    for (int64_t row = 0; row < call.rows; ++row) {
      counts[row] = count_steps<false>(scalar(0, row), scalar(1, row), scalar(2, row));
    }
    Column result = Column::allocate_ragged(call[0].dtype(), counts, {});
    for (int64_t row = 0; row < call.rows; ++row) {
      write_steps(scalar(0, row), scalar(2, row), counts[row], result.mutable_data<T>(row));
    }
    return {result};
  }
};

// Takes starts, limits and steps: one of each for all ranges, or one for every range. Gives the
// items of all ranges, and their int64 row splits. A range that goes the wrong way is empty.
struct RaggedRange {
  static int64_t count_ranges(const Call& call, int64_t row) {
    int64_t count = 1;
    for (const Column& input : call.inputs) {
      if (input.shape(row).rank() > 1)
        invalid("Ranges need scalars or vectors, not the shape ", input.shape(row), ".");
      if (input.size(row) == 1) continue;
      if (count != 1 && count != input.size(row)) {
        invalid("The bounds and the steps of ranges differ in length: ", count, " and ",
                input.size(row), ".");
      }
      count = input.size(row);
    }
    return count;
  }

  template <typename T>
  static Columns of(const Call& call) {
    const auto item = [&call](size_t input, int64_t row, int64_t at) {
      return call[input].data<T>(row)[call[input].size(row) == 1 ? 0 : at];
    };
    Column splits = allocate_rows(DType::kInt64, call.rows, !any_cells(call.inputs),
                                  [&](int64_t row) { return Shape{count_ranges(call, row) + 1}; });
    Column values = allocate_rows(call[0].dtype(), call.rows, false, [&](int64_t row) {
      auto* ends = splits.mutable_data<int64_t>(row);
      *ends = 0;
      for (int64_t at = 0; at + 1 < splits.size(row); ++at, ++ends) {
        const T start = item(0, row, at);
        const T limit = item(1, row, at);
        const T delta = item(2, row, at);
        const bool is_empty = (delta > 0 && start > limit) || (delta < 0 && start < limit);
        ends[1] = add_sizes(*ends, is_empty ? 0 : count_steps<true>(start, limit, delta));
      }
      return Shape{*ends};
    });
    for (int64_t row = 0; row < call.rows; ++row) {
      const auto* starts = splits.data<int64_t>(row);
      for (int64_t at = 0; at + 1 < splits.size(row); ++at) {
        write_steps(item(0, row, at), item(2, row, at), starts[at + 1] - starts[at],
                    values.mutable_data<T>(row) + starts[at]);
      }
    }
    return {values, splits};
  }
};

template <typename Ranges>
Columns ranges(const Call& call) {
  for (const Column& input : call.inputs) require_dtype(input, call[0].dtype());
  switch (call[0].dtype()) {
    case DType::kInt32:
      return Ranges::template of<int32_t>(call);
    case DType::kInt64:
      return Ranges::template of<int64_t>(call);
    case DType::kFloat32:
      return Ranges::template of<float>(call);
    case DType::kFloat64:
      return Ranges::template of<double>(call);
    default:
      invalid("There are no ranges of ", call[0].dtype(), ".");
  }
}

const Registration kRange("range", stateless(ranges<Range>), {Layout::kAny});
const Registration kRaggedRange("ragged_range", stateless(ranges<RaggedRange>), {Layout::kAny});

}  // namespace
}  // namespace feedline
