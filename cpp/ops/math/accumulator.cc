#include "ops/math/accumulator.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ops/math/arithmetic.h"
#include "ops/math/short_lengths.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/stack.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

template <typename Function, typename Item, typename Total>
struct Totals {
  // So many totals at once that no addition waits for the one before.
  static constexpr int64_t kLanes = 256 / sizeof(Item);

  static Total join(Total first, Total second) { return Function()(first, second); }

  template <typename From>
  static void take_line(Total* __restrict totals, const From* line, int64_t width) {
    for (int64_t x = 0; x < width; ++x) totals[x] = join(totals[x], line[x]);
  }

  static void take_lines(Total* __restrict totals, const Item* items, int64_t lines,
                         int64_t width) {
    for (; lines >= 4; lines -= 4, items += 4 * width) {
      for (int64_t x = 0; x < width; ++x) {
        totals[x] = join(totals[x], join(join(items[x], items[width + x]),
                                         join(items[2 * width + x], items[3 * width + x])));
      }
    }
    for (; lines > 0; --lines, items += width) take_line(totals, items, width);
  }

  static void merge(void* into, const void* from, int64_t lines, int64_t width) {
    auto* totals = static_cast<Total*>(into);
    const auto* items = static_cast<const Item*>(from);
    // Short lines are taken as if several were one, whose halves are joined in the end.
    int64_t together = 1;
    while (together * width < kLanes && 4 * together <= lines) together *= 2;
    std::array<Total, 2 * kLanes> partial;
    const int64_t length = together * width;
    Total* taking = together > 1 ? partial.data() : totals;
    const int64_t started = together > 1 ? length : 0;
    for (int64_t x = 0; x < started; ++x) partial[x] = items[x];
    const int64_t long_lines = lines >> std::countr_zero<uint64_t>(together);
    take_lines(taking, items + started, long_lines - (together > 1), length);
    if (together == 1) return;
    take_line(taking, items + long_lines * length, lines * width - long_lines * length);
    for (int64_t half = length / 2; half >= width; half /= 2)
      take_line(taking, taking + half, half);
    take_line(totals, taking, width);
  }

  static void fold(void* into, const void* from, int64_t lines, int64_t width) {
    auto* __restrict totals = static_cast<Total*>(into);
    const auto* items = static_cast<const Item*>(from);
    if (width >= 32) {
      const auto merge_items = best<&merge>();
      for (int64_t y = 0; y < lines; ++y) merge_items(totals + y, items + y * width, width, 1);
      return;
    }
    const auto fold_short = [&](auto length) {
      for (int64_t y = 0; y < lines; ++y) {
        Total total = totals[y];
        for (int64_t x = 0; x < length; ++x) total = join(total, items[y * length + x]);
        totals[y] = total;
      }
    };
    if constexpr (kIsCommon && sizeof(Item) <= 4) {
      with_short_length(width, fold_short);
    } else {
      fold_short(width);
    }
  }

  template <typename Id>
  static bool scatter_by(Total* __restrict totals, Accumulator::Segments segments) {
    const auto* items = static_cast<const Item*>(segments.items);
    const auto* ids = static_cast<const Id*>(segments.ids);
    bool left_out = false;
    const auto is_in_range = [&](int64_t id) {
      if (static_cast<uint64_t>(id) < static_cast<uint64_t>(segments.total_lines)) [[likely]]
        return true;
      left_out = true;
      return false;
    };
    int64_t at = 0;
    // Four are read before any is written, so that the reads need not wait.
    for (; segments.width == 1 && at + 4 <= segments.lines; at += 4) {
      const std::array<int64_t, 4> id = {ids[at], ids[at + 1], ids[at + 2], ids[at + 3]};
      std::array<Total, 4> item;
      for (int next = 0; next < 4; ++next) item[next] = items[(at + next) * segments.item_stride];
      // Sorted ids repeat, and their total can stay in a register.
      if (((id[0] ^ id[1]) | (id[0] ^ id[2]) | (id[0] ^ id[3])) == 0 && is_in_range(id[0])) {
        totals[id[0]] = join(join(join(join(totals[id[0]], item[0]), item[1]), item[2]), item[3]);
        continue;
      }
      for (int next = 0; next < 4; ++next) {
        if (is_in_range(id[next])) totals[id[next]] = join(totals[id[next]], item[next]);
      }
    }
    for (const auto merge_lines = best<&merge>(); at < segments.lines; ++at) {
      if (!is_in_range(ids[at])) continue;
      merge_lines(totals + ids[at] * segments.width, items + at * segments.item_stride, 1,
                  segments.width);
    }
    return left_out;
  }

  static bool scatter(void* totals, const Accumulator::Segments& segments) {
    return segments.has_long_ids ? scatter_by<int64_t>(static_cast<Total*>(totals), segments)
                                 : scatter_by<int32_t>(static_cast<Total*>(totals), segments);
  }

  // Worth the time that a second copy takes to compile.
  static constexpr bool kIsCommon = !std::is_same_v<Function, std::decay_t<decltype(kMultiply)>> &&
                                    sizeof(Item) <= 8 && !std::is_same_v<Item, uint64_t>;

  template <Accumulator::LineLoop kLoop>
  static Accumulator::LineLoop best() {
    if constexpr (kIsCommon) {
      return vectorised<kLoop>();
    } else {
      return kLoop;
    }
  }
};

template <typename T>
using SumOf = std::conditional_t<std::is_floating_point_v<T>, double,
                                 std::conditional_t<(sizeof(T) < 8), int64_t, T>>;

DType sum_dtype(DType dtype) {
  if (is_floating(dtype)) return DType::kFloat64;
  return wide_dtype(dtype) == DType::kInt32 ? DType::kInt64 : wide_dtype(dtype);
}

}  // namespace

Accumulator::Accumulator(const std::string& operation, DType dtype)
    : item_dtype(dtype == DType::kBool || dtype == DType::kUInt8 ? dtype : wide_dtype(dtype)),
      total_dtype(operation == "min" || operation == "max" ? item_dtype : sum_dtype(dtype)) {
  const auto choose = [this]<typename Function, bool kGrows>(Function, std::bool_constant<kGrows>) {
    const auto set_loops = [this]<typename Item>(Type<Item>) {
      if constexpr (std::is_invocable_v<Function, Item, Item>) {
        using Loops = Totals<Function, Item, std::conditional_t<kGrows, SumOf<Item>, Item>>;
        fold = Loops::template best<&Loops::fold>();
        merge = Loops::template best<&Loops::merge>();
        scatter = &Loops::scatter;
      }
    };
    item_size(item_dtype) == 1 ? set_loops(Type<uint8_t>()) : visit_wide(item_dtype, set_loops);
  };
  if (operation == "sum") choose(kAdd, std::true_type());
  if (operation == "prod") choose(kMultiply, std::true_type());
  if (operation == "min") choose(kMinimum, std::false_type());
  if (operation == "max") choose(kMaximum, std::false_type());
  if (fold == nullptr) invalid("Cannot take the ", operation, " of ", dtype, " values.");
}

Column Accumulator::items_of(const Column& column) const { return cast(column, item_dtype); }

void fill_totals(Column& totals, const Column& initial) {
  if (initial.size() != 1) fail(Code::kInternal, "A total starts from one value.");
  char value[sizeof(SixteenBytes)];
  cast_items(initial.dtype(), initial.data(), totals.dtype(), value, 1);
  const size_t size = item_size(totals.dtype());
  fill_items(totals.mutable_data(), static_cast<int64_t>(value_bytes(totals) / size), value, size);
}

int resolve_axis(int64_t axis, const Shape& shape) {
  if (axis < -shape.rank() || axis >= shape.rank()) {
    invalid("A tensor of shape ", shape, " has no axis ", axis, ".");
  }
  return static_cast<int>(axis < 0 ? axis + shape.rank() : axis);
}

}  // namespace feedline
