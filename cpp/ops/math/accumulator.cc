#include "ops/math/accumulator.h"

#include <algorithm>
#include <array>

#include "ops/math/arithmetic.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/stack.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

template <typename Function, typename T>
void merge_loop(void* totals, const void* items, int64_t count) {
  auto* __restrict into = static_cast<T*>(totals);
  const auto* from = static_cast<const T*>(items);
  for (int64_t at = 0; at < count; ++at) into[at] = Function()(into[at], from[at]);
}

template <typename Function, typename T>
void fold_loop(void* total, const void* items, int64_t count) {
  // Several partial totals, so that each step need not wait for the one before.
  constexpr int64_t kLanes = 8;
  const auto* from = static_cast<const T*>(items);
  T result = *static_cast<T*>(total);
  int64_t at = 0;
  if (count >= 2 * kLanes) {
    std::array<T, kLanes> lanes;
    std::copy_n(from, kLanes, lanes.begin());
    for (at = kLanes; at + kLanes <= count; at += kLanes) {
      merge_loop<Function, T>(lanes.data(), from + at, kLanes);
    }
    for (const T lane : lanes) result = Function()(result, lane);
  }
  for (; at < count; ++at) result = Function()(result, from[at]);
  *static_cast<T*>(total) = result;
}

}  // namespace

DType total_dtype(DType dtype) {
  if (is_floating(dtype)) return DType::kFloat64;
  return wide_dtype(dtype) == DType::kInt32 ? DType::kInt64 : wide_dtype(dtype);
}

Accumulator::Accumulator(const std::string& operation, DType dtype) {
  const auto choose = [this, dtype]<typename Function>(Function) {
    visit_wide(total_dtype(dtype), [this]<typename T>(Type<T>) {
      if constexpr (sizeof(T) >= 8 && std::is_invocable_v<Function, T, T>) {
        fold = vectorised<&fold_loop<Function, T>>();
        merge = &merge_loop<Function, T>;
      }
    });
  };
  if (operation == "sum") choose(kAdd);
  if (operation == "prod") choose(kMultiply);
  if (operation == "min") choose(kMinimum);
  if (operation == "max") choose(kMaximum);
  if (fold == nullptr) invalid("Cannot take the ", operation, " of ", dtype, " values.");
}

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
