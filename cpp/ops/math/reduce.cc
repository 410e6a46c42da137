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
    const DType dtype = total_dtype(input.dtype());
    const Caster widen(input.dtype(), dtype);
    std::optional<std::vector<int64_t>> listed;
    if (call.inputs.size() > 1) listed = call[1].integers();

    Column totals = allocate(dtype, input, listed);
    Walk walk;
    constexpr int64_t kStep = 512;
    alignas(kAlignment) char items[kStep * sizeof(SixteenBytes)];
    for (int64_t row = 0; row < call.rows; ++row) {
      const int64_t size = input.size(row);
      const Shape& shape = input.shape(row);
      const Axes axes = axes_of(shape, listed);
      walk.reset();
      for (int axis = shape.rank() - 1; axis >= 0 && size > 0; --axis)
        walk.add_axis(shape[axis], axes[axis]);
      for (int64_t done = 0; done < size; done += kStep) {
        const int64_t count = std::min(kStep, size - done);
        widen(input.data(row) + done * item_size(input.dtype()), items, count);
        for (int64_t at = 0, run = 0; at < count; at += run) {
          run = std::min(walk.run(), count - at);
          (walk.stays() ? accumulator.fold : accumulator.merge)(
              totals.mutable_data(row) + walk.place() * item_size(dtype),
              items + at * item_size(dtype), run);
          walk.advance(run);
        }
      }
      if (averages && totals.size(row) > 0) divide(totals, row, size / totals.size(row));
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
  static void divide(Column& totals, int64_t row, int64_t count) {
    visit_wide(totals.dtype(), [&]<typename T>(Type<T>) {
      if (std::is_integral_v<T> && count == 0) return;
      using Divisor = std::conditional_t<std::is_integral_v<T>, T, double>;
      for (T& total : std::span(totals.mutable_data<T>(row), totals.size(row))) {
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
