// Arithmetic on single values of the wide dtypes. It is defined for all of them: integers wrap.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <type_traits>

namespace feedline {

template <typename T>
concept Real = std::integral<T> || std::floating_point<T>;
template <typename T>
concept Inexact = std::floating_point<T> || std::same_as<T, std::complex<double>>;
template <typename T>
concept Number = Real<T> || Inexact<T>;

// The same value in a type whose overflow is defined.
template <Number T>
auto wrapping(T value) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return value;
  }
}

template <Real T>
bool is_negative(T value) {
  if constexpr (std::unsigned_integral<T>) {
    return false;
  } else {
    return value < 0;
  }
}

template <Real T>
bool is_nan(T value) {
  if constexpr (std::integral<T>) {
    return false;
  } else {
    return std::isnan(value);
  }
}

inline constexpr auto kAdd = []<Number T>(T x, T y) { return T(wrapping(x) + wrapping(y)); };
inline constexpr auto kSubtract = []<Number T>(T x, T y) { return T(wrapping(x) - wrapping(y)); };
inline constexpr auto kMultiply = []<Number T>(T x, T y) { return T(wrapping(x) * wrapping(y)); };
inline constexpr auto kNegate = []<Number T>(T x) { return T(-wrapping(x)); };
// A NaN on either side wins. In two steps, since nested conditions become branches.
inline constexpr auto kMinimum = []<Real T>(T x, T y) {
  const T lower = y < x ? y : x;
  return is_nan(y) ? y : lower;
};
inline constexpr auto kMaximum = []<Real T>(T x, T y) {
  const T higher = x < y ? y : x;
  return is_nan(y) ? y : higher;
};

}  // namespace feedline
