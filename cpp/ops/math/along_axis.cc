// Running totals and the places of extremes, along the one axis that the second input names.
#include <limits>

#include "ops/math/accumulator.h"
#include "ops/math/arithmetic.h"
#include "ops/op.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

struct Scan {
  explicit Scan(const Attr& attrs)
      : multiplies(attrs["operation"].text() == "prod"),
        exclusive(attrs["exclusive"].flag()),
        reverse(attrs["reverse"].flag()) {}

  template <typename T>
  void scan_line(const T* from, T* to, int64_t length, int64_t stride) const {
    T total = multiplies ? 1 : 0;
    for (int64_t step = 0; step < length; ++step) {
      const int64_t at = (reverse ? length - 1 - step : step) * stride;
      const T next = multiplies ? kMultiply(total, from[at]) : kAdd(total, from[at]);
      to[at] = exclusive ? total : next;
      total = next;
    }
  }

  Columns operator()(const Call& call) const {
    const Column items = cast(call[0], wide_dtype(call[0].dtype()));
    const int axis = resolve_axis(call[1].integer(), items.shape());
    if (items.size() == 0) return {call[0]};
    const AroundAxis sizes(items.shape(), axis);
    Column totals = Column::allocate(items.dtype(), call.rows, items.shape());
    visit_wide(items.dtype(), [&]<typename T>(Type<T>) {
      for (int64_t outer = 0; outer < call.rows * sizes.outer; ++outer) {
        for (int64_t inner = 0; inner < sizes.inner; ++inner) {
          const int64_t first = outer * sizes.length * sizes.inner + inner;
          scan_line(items.data<T>() + first, totals.mutable_data<T>() + first, sizes.length,
                    sizes.inner);
        }
      }
    });
    return {cast(totals, call[0].dtype())};
  }

  bool multiplies;
  bool exclusive;
  bool reverse;
};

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

Kernel make_arg_extreme(const Attr& attrs) {
  return [highest = attrs["highest"].flag()](const Call& call) -> Columns {
    const Column items = cast(call[0], wide_dtype(call[0].dtype()));
    const int axis = resolve_axis(call[1].integer(), items.shape());
    const AroundAxis sizes(items.shape(), axis);
    if (sizes.length == 0) {
      invalid("Axis ", axis, " of the shape ", items.shape(), " is empty, so it has no extreme.");
    }
    Shape shape(std::span(items.shape().begin(), axis));
    for (const int64_t size : items.shape().from(axis + 1)) shape.push_back(size);
    Column places = Column::allocate(DType::kInt64, call.rows, shape);
    visit_wide(items.dtype(), [&]<typename T>(Type<T>) {
      if constexpr (Real<T>) {
        for (int64_t at = 0; at < call.rows * places.size(); ++at) {
          const int64_t first = at / sizes.inner * sizes.length * sizes.inner + at % sizes.inner;
          places.mutable_data<int64_t>()[at] =
              place_of_extreme(items.data<T>() + first, sizes.length, sizes.inner, highest);
        }
      } else {
        invalid("Complex numbers have no order.");
      }
    });
    return {places};
  };
}

const Registration kScan({.name = "running_total",
                          .make = [](const Attr& attrs) { return Scan(attrs); },
                          .inputs = {Layout::kPacked, Layout::kShared}});
const Registration kArgExtreme({.name = "arg_extreme",
                                .make = make_arg_extreme,
                                .inputs = {Layout::kPacked, Layout::kShared}});

}  // namespace
}  // namespace feedline
