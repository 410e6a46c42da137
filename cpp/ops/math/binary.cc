// Element-wise functions of two tensors.
#include <algorithm>

#include "ops/math/arithmetic.h"
#include "ops/math/division.h"
#include "ops/math/exponential.h"
#include "ops/math/formula.h"
#include "ops/math/trigonometric.h"
#include "ops/op.h"

namespace feedline {
namespace {

template <typename T>
concept Ordered = Real<T> || std::same_as<T, std::string_view>;

constexpr auto kPow = []<Number T>(T x, T y) {
  if constexpr (std::integral<T>) {
    if (is_negative(y)) invalid("An integer has no negative powers. Cast it to a float first.");
    T power = 1;
    for (; y != 0; y /= 2, x = kMultiply(x, x)) {
      if (y % 2 != 0) power = kMultiply(power, x);
    }
    return power;
  } else if constexpr (std::same_as<T, float>) {
    const float power = elementary::pow(x, y);
    return y == 2 ? x * x : power;
  } else if constexpr (std::same_as<T, double>) {
    return y == 2 ? x * x : std::pow(x, y);
  } else {
    return std::pow(x, y);
  }
};

constexpr auto kSquareAll = []<Real T>(const T* x, T y, T* __restrict result, int64_t count) {
  if (y != 2) return false;
  for (int64_t at = 0; at < count; ++at) result[at] = kMultiply(x[at], x[at]);
  return true;
};

template <std::integral T>
T shift_width(T y) {
  return std::clamp<T>(y, 0, 8 * sizeof(T) - 1);
}

constexpr NamedFormula kBinaryFormulas[] = {
    {"add", binary(kAdd)},
    {"subtract", binary(kSubtract)},
    {"multiply", binary(kMultiply)},
    {"divide", binary([]<Inexact T>(T x, T y) { return x / y; })},
    {"truncatediv", binary(kQuotient<Rounding::kTowardsZero>)},
    {"truncatemod", binary(kRemainder<Rounding::kTowardsZero>)},
    {"floordiv", binary(kQuotient<Rounding::kDown>)},
    {"floormod", binary(kRemainder<Rounding::kDown>)},
    {"pow", binary(with_shortcut(kPow, kSquareAll))},
    {"minimum", binary_on_bytes(kMinimum)},
    {"maximum", binary_on_bytes(kMaximum)},
    {"atan2", binary([]<std::floating_point T>(T y, T x) { return elementary::atan2(y, x); })},
    {"nextafter", binary([]<std::floating_point T>(T x, T y) { return std::nextafter(x, y); })},
    {"equal", binary_on_bytes([]<typename T>(T x, T y) { return x == y; })},
    {"not_equal", binary_on_bytes([]<typename T>(T x, T y) { return x != y; })},
    {"less", binary_on_bytes([]<Ordered T>(T x, T y) { return x < y; })},
    {"less_equal", binary_on_bytes([]<Ordered T>(T x, T y) { return x <= y; })},
    {"bitwise_and", binary_on_bytes([]<std::integral T>(T x, T y) { return T(x & y); })},
    {"bitwise_or", binary_on_bytes([]<std::integral T>(T x, T y) { return T(x | y); })},
    {"bitwise_xor", binary_on_bytes([]<std::integral T>(T x, T y) { return T(x ^ y); })},
    {"left_shift",
     binary([]<std::integral T>(T x, T y) { return T(wrapping(x) << shift_width(y)); })},
    {"right_shift", binary([]<std::integral T>(T x, T y) { return x >> shift_width(y); })},
};

Column concatenate(std::span<const Column> operands) {
  Arena arena;
  const auto loop = [&arena](const void* const* items, void* result, int64_t count) {
    const auto* x = static_cast<const std::string_view*>(items[0]);
    const auto* y = static_cast<const std::string_view*>(items[1]);
    for (int64_t at = 0; at < count; ++at) {
      const size_t size = x[at].size() + y[at].size();
      char* joined = arena.allocate(size);
      std::copy(y[at].begin(), y[at].end(), std::copy(x[at].begin(), x[at].end(), joined));
      static_cast<std::string_view*>(result)[at] = {joined, size};
    }
  };
  Column joined = map_items({loop, false, DType::kString, DType::kString}, operands);
  joined.set_referents(arena.release());
  return joined;
}

Kernel make_binary(const Attr& attrs) {
  const std::string name = attrs["operation"].text();
  return [name, formula = binary_formula(name)](const Call& call) -> Columns {
    if (call[0].dtype() == DType::kString && call[1].dtype() == DType::kString && name == "add") {
      return {concatenate(call.inputs.first(2))};
    }
    return {apply_formula(name, formula, call.inputs.first(2))};
  };
}

const Registration kBinary("binary", make_binary, {Layout::kAny});

}  // namespace

Formula binary_formula(const std::string& name) { return find_formula(kBinaryFormulas, name); }

}  // namespace feedline
