// Element-wise functions of two tensors.
#include <algorithm>

#include "ops/math/arithmetic.h"
#include "ops/math/formula.h"
#include "ops/op.h"

namespace feedline {
namespace {

template <typename T>
concept Ordered = Real<T> || std::same_as<T, std::string_view>;

// Whether the hardware may divide by `y`. It traps on the lowest integer over -1.
template <std::integral T>
bool is_safe_divisor(T y) {
  if (y == 0) invalid("Integer division by zero.");
  return std::unsigned_integral<T> || y != T(-1);
}

constexpr auto kTruncateDiv = []<Real T>(T x, T y) {
  if constexpr (std::integral<T>) {
    return is_safe_divisor(y) ? x / y : kNegate(x);
  } else {
    return std::trunc(x / y);
  }
};

constexpr auto kTruncateMod = []<Real T>(T x, T y) {
  if constexpr (std::integral<T>) {
    return is_safe_divisor(y) ? x % y : T(0);
  } else {
    return std::fmod(x, y);
  }
};

constexpr auto kFloorDiv = []<Real T>(T x, T y) {
  if constexpr (std::integral<T>) {
    if (!is_safe_divisor(y)) return kNegate(x);
    return x / y - T(x % y != 0 && is_negative(x) != is_negative(y));
  } else {
    return std::floor(x / y);
  }
};

constexpr auto kFloorMod = []<Real T>(T x, T y) {
  const T rest = kTruncateMod(x, y);
  return rest != 0 && is_negative(rest) != is_negative(y) ? rest + y : rest;
};

constexpr auto kPow = []<Number T>(T x, T y) {
  if constexpr (std::integral<T>) {
    if (is_negative(y)) invalid("An integer has no negative powers. Cast it to a float first.");
    T power = 1;
    for (; y != 0; y /= 2, x = kMultiply(x, x)) {
      if (y % 2 != 0) power = kMultiply(power, x);
    }
    return power;
  } else {
    return std::pow(x, y);
  }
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
    {"truncatediv", binary(kTruncateDiv)},
    {"truncatemod", binary(kTruncateMod)},
    {"floordiv", binary(kFloorDiv)},
    {"floormod", binary(kFloorMod)},
    {"pow", binary(kPow)},
    {"minimum", binary(kMinimum)},
    {"maximum", binary(kMaximum)},
    {"atan2", binary([]<std::floating_point T>(T y, T x) { return std::atan2(y, x); })},
    {"nextafter", binary([]<std::floating_point T>(T x, T y) { return std::nextafter(x, y); })},
    {"equal", binary([]<typename T>(T x, T y) { return x == y; })},
    {"not_equal", binary([]<typename T>(T x, T y) { return x != y; })},
    {"less", binary([]<Ordered T>(T x, T y) { return x < y; })},
    {"less_equal", binary([]<Ordered T>(T x, T y) { return x <= y; })},
    {"bitwise_and", binary([]<std::integral T>(T x, T y) { return x & y; })},
    {"bitwise_or", binary([]<std::integral T>(T x, T y) { return x | y; })},
    {"bitwise_xor", binary([]<std::integral T>(T x, T y) { return x ^ y; })},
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
  return [name, formula = find_formula(kBinaryFormulas, name)](const Call& call) -> Columns {
    if (call[0].dtype() == DType::kString && call[1].dtype() == DType::kString && name == "add") {
      return {concatenate(call.inputs.first(2))};
    }
    return {apply_formula(name, formula, call.inputs.first(2))};
  };
}

const Registration kBinary("binary", make_binary, {Layout::kAny});

}  // namespace
}  // namespace feedline
