// Reductions over any set of axes.
#include <algorithm>
#include <bitset>
#include <optional>

#include "ops/axes.h"
#include "ops/math/accumulator.h"
#include "ops/math/walk.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

using Axes = std::bitset<Shape::kMaxRank>;

// For `rows` rows of one shape, which is not empty.
void accumulate(const Accumulator& accumulator, const Shape& shape, Axes axes, int64_t rows,
                const char* items, char* totals) {
  Walk walk;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) walk.add_axis(shape[axis], axes[axis]);
  walk.add_axis(rows, false);
  const auto loop = walk.stays() ? accumulator.fold : accumulator.merge;
  const int64_t lines = walk.runs();
  const int64_t width = walk.run();
  for (int64_t done = 0, all = rows * shape.size(); done < all; done += lines * width) {
    loop(totals + walk.place() * item_size(accumulator.total_dtype),
         items + done * item_size(accumulator.item_dtype), lines, width);
    walk.advance_runs(lines);
  }
}

// The axes are the second input or, without one, all.
class Reduce {
 public:
  explicit Reduce(const Attr& attrs)
      : operation_(attrs["operation"].text()),
        initial_(attrs["initial"].tensor()),
        keeps_axes_(attrs["keepdims"].flag()) {}

  Columns operator()(const Call& call) const {
    const Column& input = call[0];
    const bool averages = operation_ == "mean";
    const Accumulator accumulator(averages ? "sum" : operation_, input.dtype());
    std::optional<std::vector<int64_t>> listed;
    if (call.inputs.size() > 1) listed = call[1].integers();
    Column totals = allocate(accumulator.total_dtype, input, listed);
    const Column items = accumulator.items_of(input);
    const int64_t rows = items.is_packed() ? call.rows : 1;
    for (int64_t row = 0; row < call.rows; row += rows) {
      const Shape& shape = items.shape(row);
      if (items.size(row) > 0) {
        accumulate(accumulator, shape, axes_of(shape, listed), rows, items.data(row),
                   totals.mutable_data(row));
      }
      if (averages && totals.size(row) > 0) {
        divide(totals, row, rows, items.size(row) / totals.size(row));
      }
    }
    return {cast(totals, input.dtype())};
  }

 private:
  using Listed = std::optional<std::vector<int64_t>>;

  static Axes axes_of(const Shape& shape, const Listed& listed) {
    Axes axes;
    if (!listed) return axes.set();
    for (const int64_t axis : *listed) {
      const int index = resolve_axis(axis, shape);
      if (axes[index]) invalid("Axis ", index, " is listed twice.");
      axes.set(index);
    }
    return axes;
  }

  Column allocate(DType dtype, const Column& input, const Listed& listed) const {
    Column totals = allocate_rows(dtype, input.rows(), !input.has_cells(), [&](int64_t row) {
      const Shape& shape = input.shape(row);
      const Axes axes = axes_of(shape, listed);
      Shape kept;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (!axes[axis] || keeps_axes_) kept.push_back(axes[axis] ? 1 : shape[axis]);
      }
      return kept;
    });
    fill_totals(totals, initial_);
    return totals;
  }

  // The mean of no floats is NaN, and that of no integers 0.
  static void divide(Column& totals, int64_t row, int64_t rows, int64_t count) {
    visit_wide(totals.dtype(), [&]<typename T>(Type<T>) {
      if (std::is_integral_v<T> && count == 0) return;
      using Divisor = std::conditional_t<std::is_integral_v<T>, T, double>;
      for (T& total : std::span(totals.mutable_data<T>(row), rows * totals.size(row))) {
        total /= static_cast<Divisor>(count);
      }
    });
  }

  std::string operation_;
  Column initial_;
  bool keeps_axes_;
};

const Registration kReduce("reduce", make_kernel<Reduce>, {Layout::kAny, Layout::kShared});

}  // namespace
}  // namespace feedline
