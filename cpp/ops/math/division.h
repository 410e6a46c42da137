// Whole quotients, and what they leave over.
#pragma once

#include <bit>
#include <cstdint>

#include "ops/math/arithmetic.h"
#include "ops/math/formula.h"

namespace feedline {

enum class Rounding : uint8_t { kDown, kTowardsZero };

// Divides by one positive number with a multiplication, which is several times as quick. See
// Granlund and Montgomery, "Division by invariant integers using multiplication" (1994).
template <std::signed_integral T>
class Divisor {
 public:
  explicit Divisor(T divisor)
      : divisor_(divisor),
        shift_(static_cast<int>(std::bit_width(wrapping(divisor) - 1))),
        factor_(static_cast<Word>((Wide{1} << (kBits - 1 + shift_)) / wrapping(divisor)) + 1) {}

  template <Rounding kRounding>
  T quotient(T x) const {
    // The complement of a negative number's quotient is the quotient of its complement.
    const T sign = x >> (kBits - 1);
    const Word twice = wrapping(x ^ sign) * 2;
    const T down =
        static_cast<T>(static_cast<Word>(Wide{twice} * factor_ >> kBits) >> shift_) ^ sign;
    if constexpr (kRounding == Rounding::kDown) return down;
    return down + T((x < 0) & (kMultiply(down, divisor_) != x));
  }

 private:
  static constexpr int kBits = 8 * sizeof(T);
  using Word = std::make_unsigned_t<T>;
  using Wide = std::conditional_t<kBits == 32, uint64_t, __uint128_t>;

  T divisor_;
  int shift_;
  Word factor_;
};

template <Rounding kRounding, bool kGivesRemainder>
struct DivideAll {
  template <std::signed_integral T>
  bool operator()(const T* x, T y, T* __restrict result, int64_t count) const {
    if (y <= 0) return false;
    const Divisor<T> divisor(y);
    for (int64_t at = 0; at < count; ++at) {
      const T quotient = divisor.template quotient<kRounding>(x[at]);
      result[at] = kGivesRemainder ? kSubtract(x[at], kMultiply(quotient, y)) : quotient;
    }
    return true;
  }
};

// Whether the hardware may divide by `y`. It traps on the lowest integer over -1.
template <std::integral T>
bool is_safe_divisor(T y) {
  if (y == 0) invalid("Integer division by zero.");
  return std::unsigned_integral<T> || y != T(-1);
}

// Whether a quotient that was rounded towards zero, and left `rest`, is one too high.
template <Rounding kRounding, Real T>
bool is_too_high(T rest, T y) {
  const bool signs_differ = is_negative(rest) != is_negative(y);
  return (kRounding == Rounding::kDown) & (rest != 0) & signs_differ;
}

template <Rounding kRounding, Real T>
T from_truncated(T rest, T y) {
  return is_too_high<kRounding>(rest, y) ? rest + y : rest;
}

template <Rounding kRounding>
struct Quotient {
  template <Real T>
  T operator()(T x, T y) const {
    if constexpr (std::integral<T>) {
      return is_safe_divisor(y) ? x / y - T(is_too_high<kRounding>(x % y, y)) : kNegate(x);
    } else {
      return kRounding == Rounding::kDown ? std::floor(x / y) : std::trunc(x / y);
    }
  }
};

template <Rounding kRounding>
struct Remainder {
  template <Real T>
  T operator()(T x, T y) const {
    if constexpr (std::integral<T>) {
      return from_truncated<kRounding>(is_safe_divisor(y) ? x % y : T(0), y);
    } else if constexpr (std::same_as<T, float>) {
      // In double this is exact, for a quotient of up to 27 bits.
      const double rest = x - std::trunc(double{x} / y) * y;
      return from_truncated<kRounding>(std::copysign(static_cast<float>(rest), x), y);
    } else {
      return from_truncated<kRounding>(std::fmod(x, y), y);
    }
  }
};

inline constexpr auto kHasLongQuotient = []<std::same_as<float> T>(T x, T y) {
  const T divisor = std::abs(y);
  return !(std::abs(x) * 0x1p-26F < divisor) | (divisor == kInfinite<T>);
};

template <Rounding kRounding>
struct LibraryRemainder {
  template <Float T>
  T operator()(T x, T y) const {
    return from_truncated<kRounding>(std::fmod(x, y), y);
  }
};

template <Rounding kRounding>
inline constexpr auto kQuotient = with_shortcut(Quotient<kRounding>(),
                                                DivideAll<kRounding, false>());
template <Rounding kRounding>
inline constexpr auto kRemainder = with_shortcut(guarded(Remainder<kRounding>(), kHasLongQuotient,
                                                         LibraryRemainder<kRounding>()),
                                                 DivideAll<kRounding, true>());

}  // namespace feedline
