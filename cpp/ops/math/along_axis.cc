// Running totals and the places of extremes, along the one axis that the second input names.

#include "ops/axes.h"
#include "ops/math/accumulator.h"
#include "ops/math/arithmetic.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

// The lines of a tensor that run along one axis.
struct Lines {
  Lines(const Shape& shape, int axis) : length(shape[axis]), stride(shape.from(axis + 1).size()) {}

  int64_t start_of(int64_t line) const { return line / stride * length * stride + line % stride; }

  int64_t length;
  int64_t stride;
};

Columns running_total(const Call& call, const Attr& attrs) {
  const bool multiplies = attrs["operation"].text() == "prod";
  const bool exclusive = attrs["exclusive"].flag();
  const bool reverse = attrs["reverse"].flag();
  const Column items = cast(call[0], wide_dtype(call[0].dtype()));
  const Lines lines(items.shape(), resolve_axis(call[1].integer(), items.shape()));
  if (items.size() == 0) return {call[0]};
  Column totals = Column::allocate(items.dtype(), call.rows, items.shape());
  visit_wide(items.dtype(), [&]<typename T>(Type<T>) {
    const T* from = items.data<T>();
    T* to = totals.mutable_data<T>();
    for (int64_t line = 0; line < call.rows * items.size() / lines.length; ++line) {
      T total = multiplies ? 1 : 0;
      const int64_t first = lines.start_of(line);
      for (int64_t step = 0; step < lines.length; ++step) {
        const int64_t at = first + (reverse ? lines.length - 1 - step : step) * lines.stride;
        const T next = multiplies ? kMultiply(total, from[at]) : kAdd(total, from[at]);
        to[at] = exclusive ? total : next;
        total = next;
      }
    }
  });
  return {cast(totals, call[0].dtype())};
}

// The first of equal items wins, and NaN only where there is nothing else.
template <typename T>
int64_t place_of_extreme(const T* items, int64_t length, int64_t stride, bool highest) {
  int64_t best = 0;
  while (best < length && is_nan(items[best * stride])) ++best;
  if (best == length) return 0;
  T extreme = items[best * stride];
  for (int64_t at = best + 1; at < length; ++at) {
    const T item = items[at * stride];
    if (highest ? item > extreme : item < extreme) {
      best = at;
      extreme = item;
    }
  }
  return best;
}

Columns arg_extreme(const Call& call, const Attr& attrs) {
  const bool highest = attrs["highest"].flag();
  const Column items = cast(call[0], wide_dtype(call[0].dtype()));
  const int axis = resolve_axis(call[1].integer(), items.shape());
  const Lines lines(items.shape(), axis);
  if (lines.length == 0) {
    invalid("Axis ", axis, " of the shape ", items.shape(), " is empty, so it has no extreme.");
  }
  Column places =
      Column::allocate(DType::kInt64, call.rows, spliced(items.shape(), axis, axis + 1, {}));
  visit_wide(items.dtype(), [&]<typename T>(Type<T>) {
    if constexpr (Real<T>) {
      for (int64_t at = 0; at < call.rows * places.size(); ++at) {
        places.mutable_data<int64_t>()[at] = place_of_extreme(items.data<T>() + lines.start_of(at),
                                                              lines.length, lines.stride, highest);
      }
    } else {
      invalid("Complex numbers have no order.");
    }
  });
  return {places};
}

const Registration kScan("running_total", with_attrs(running_total),
                         {Layout::kPacked, Layout::kShared});
const Registration kArgExtreme("arg_extreme", with_attrs(arg_extreme),
                               {Layout::kPacked, Layout::kShared});

}  // namespace
}  // namespace feedline
