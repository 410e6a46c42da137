// Running totals and the places of extremes, along the one axis that the second input names.
#include <algorithm>
#include <array>
#include <limits>

#include "ops/axes.h"
#include "ops/math/accumulator.h"
#include "ops/math/arithmetic.h"
#include "ops/math/short_lengths.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

// Packed rows as blocks, each of which has `length` lines of `width` items along one axis.
struct Blocks {
  Blocks(const Column& column, int axis)
      : count(column.rows() * span_of(column.shape(), 0, axis)),
        length(column.shape()[axis]),
        width(column.shape().from(axis + 1).size()) {}

  int64_t count;
  int64_t length;
  int64_t width;
};

// Goes through `length` lines that are `step` apart.
template <typename T, typename Function>
void scan_lines(const T* from, T* __restrict to, int64_t length, int64_t width, int64_t step,
                T total, Function join) {
  if (width == 1) {
#pragma GCC unroll 4
    for (int64_t y = 0; y < length; ++y) to[y * step] = total = join(total, from[y * step]);
    return;
  }
  for (int64_t x = 0; x < width && length > 0; ++x) to[x] = join(total, from[x]);
  for (int64_t y = 1; y < length; ++y) {
    const T* before = to + (y - 1) * step;
    for (int64_t x = 0; x < width; ++x) to[y * step + x] = join(before[x], from[y * step + x]);
  }
}

Columns running_total(const Call& call, const Attr& attrs) {
  const bool multiplies = attrs["operation"].text() == "prod";
  const bool exclusive = attrs["exclusive"].flag();
  const bool reverse = attrs["reverse"].flag();
  const Column items = cast(call[0], wide_dtype(call[0].dtype()));
  const Blocks blocks(items, resolve_axis(call[1].integer(), items.shape()));
  if (items.size() == 0) return {call[0]};
  Column totals = Column::allocate(items.dtype(), call.rows, items.shape());
  const int64_t step = reverse ? -blocks.width : blocks.width;
  const int64_t length = blocks.length - (exclusive ? 1 : 0);
  visit_wide(items.dtype(), [&]<typename T>(Type<T>) {
    const T initial = multiplies ? 1 : 0;
    for (int64_t block = 0; block < blocks.count; ++block) {
      const int64_t first =
          (block * blocks.length + (reverse ? blocks.length - 1 : 0)) * blocks.width;
      const T* from = items.data<T>() + first;
      T* to = totals.mutable_data<T>() + first;
      if (exclusive) std::fill_n(to, blocks.width, initial);
      if (length == 0) continue;
      if (exclusive) to += step;
      multiplies ? scan_lines(from, to, length, blocks.width, step, initial, kMultiply)
                 : scan_lines(from, to, length, blocks.width, step, initial, kAdd);
    }
  });
  return {cast(totals, call[0].dtype())};
}

// The first of equal items wins, and NaN only where there is nothing else.
template <typename T, bool kHighest>
struct Extremes {
  static constexpr int64_t kLanes = 256 / sizeof(T);
  // As wide as an item, so that both take the same number of lanes.
  using Place = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

  static bool beats(T item, T best) {
    const bool is_number = !is_nan(item);
    return (kHighest ? item > best : item < best) | (is_nan(best) & is_number);
  }

  // Of up to kLanes neighbouring columns, whose lines are `step` apart.
  static void of_columns(const T* items, int64_t length, int64_t width, int64_t step,
                         T* __restrict best, Place* __restrict places) {
    for (int64_t x = 0; x < width; ++x) {
      best[x] = items[x];
      places[x] = 0;
    }
    for (int64_t y = 1; y < length; ++y) {
      for (int64_t x = 0; x < width; ++x) {
        const T item = items[y * step + x];
        const bool wins = beats(item, best[x]);
        best[x] = wins ? item : best[x];
        places[x] = wins ? static_cast<Place>(y) : places[x];
      }
    }
  }

  // Of the items from `first` on, and the one at `place`.
  static int64_t one_by_one(const T* items, int64_t place, int64_t first, int64_t length,
                            int64_t step) {
    T best = items[place * step];
    for (int64_t y = first; y < length; ++y) {
      // Without a branch, which would be unpredictable.
      const int64_t wins = -int64_t{beats(items[y * step], best)};
      place = (y & wins) | (place & ~wins);
      best = items[place * step];
    }
    return place;
  }

  // A long line is taken as a matrix, whose columns vectorise.
  static int64_t of_line(const T* items, int64_t length) {
    constexpr int64_t kColumns = 64 / sizeof(T);
    std::array<T, kColumns> best;
    std::array<Place, kColumns> places;
    of_columns(items, length / kColumns, kColumns, kColumns, best.data(), places.data());
    T extreme = best[0];
    for (const T item : best) extreme = beats(item, extreme) ? item : extreme;
    int64_t place = is_nan(extreme) ? 0 : length;
    for (int64_t x = 0; x < kColumns; ++x) {
      place = std::min(place, best[x] == extreme ? places[x] * kColumns + x : length);
    }
    return one_by_one(items, place, length / kColumns * kColumns, length, 1);
  }

  static void of_short_lines(const T* items, int64_t lines, auto length, int64_t* __restrict to) {
    for (int64_t line = 0; line < lines; ++line, items += length) {
      T best = items[0];
      Place place = 0;
      for (Place at = 1; at < length; ++at) {
        // Each choice has a condition of its own, or the compiler would make one branch of them.
        const T item = items[at];
        const Place wins = -Place{beats(item, best)};
        place = (at & wins) | (place & ~wins);
        const T known = is_nan(best) ? item : best;
        best = (kHighest ? item > known : item < known) ? item : known;
      }
      to[line] = place;
    }
  }

  static void of_blocks(const void* from, Blocks blocks, int64_t* to) {
    const auto [count, length, width] = blocks;
    if (width == 1 && length <= 4 && sizeof(T) == 4) {
      return with_short_length(length, [&, lines = count](auto each) {
        of_short_lines(static_cast<const T*>(from), lines, each, to);
      });
    }
    const bool fits = length <= std::numeric_limits<Place>::max();
    for (int64_t block = 0; block < count; ++block, to += width) {
      const T* items = static_cast<const T*>(from) + block * length * width;
      if (fits && width == 1 && length >= 32) {
        *to = of_line(items, length);
      } else if (fits && width >= 8) {
        std::array<T, kLanes> best;
        std::array<Place, kLanes> places;
        for (int64_t x = 0; x < width; x += kLanes) {
          const int64_t columns = std::min(kLanes, width - x);
          of_columns(items + x, length, columns, width, best.data(), places.data());
          std::copy_n(places.begin(), columns, to + x);
        }
      } else {
        for (int64_t x = 0; x < width; ++x) to[x] = one_by_one(items + x, 0, 1, length, width);
      }
    }
  }
};

Columns arg_extreme(const Call& call, const Attr& attrs) {
  const bool highest = attrs["highest"].flag();
  const Column items = cast(call[0], wide_dtype(call[0].dtype()));
  const int axis = resolve_axis(call[1].integer(), items.shape());
  const Blocks blocks(items, axis);
  if (blocks.length == 0) {
    invalid("Axis ", axis, " of the shape ", items.shape(), " is empty, so it has no extreme.");
  }
  Column places =
      Column::allocate(DType::kInt64, call.rows, spliced(items.shape(), axis, axis + 1, {}));
  if (places.size() == 0) return {places};
  visit_wide(items.dtype(), [&]<typename T>(Type<T>) {
    if constexpr (Real<T>) {
      const auto find = highest ? vectorised<&Extremes<T, true>::of_blocks>()
                                : vectorised<&Extremes<T, false>::of_blocks>();
      find(items.data(), blocks, places.mutable_data<int64_t>());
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
