// What the elementary functions are built from. Nothing here branches, so loops of it vectorise.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

namespace feedline {

template <typename T>
concept Float = std::floating_point<T>;

template <Float T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <Float T>
inline constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
template <Float T>
inline constexpr BitsOf<T> kExponentBias = std::numeric_limits<T>::max_exponent - 1;
template <Float T>
inline constexpr T kInfinite = std::numeric_limits<T>::infinity();
template <Float T>
inline constexpr T kNotANumber = std::numeric_limits<T>::quiet_NaN();

// Adding it to a small number rounds that to an integer, which is then in the sum's low bits.
template <Float T>
inline constexpr T kRounder = T(BitsOf<T>{3} << (kFractionBits<T> - 1));

template <Float T>
constexpr BitsOf<T> bits_of(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

// 2 to the power of `biased` less the bias. Only the low bits of `biased` count.
template <Float T>
T power_of_two(BitsOf<T> biased) {
  return std::bit_cast<T>(biased << kFractionBits<T>);
}

// A NaN stays.
template <Float T>
T clamped(T x, T lowest, T highest) {
  const T raised = x < lowest ? lowest : x;
  return raised > highest ? highest : raised;
}

// The first for float, and the second for double.
template <Float T>
constexpr auto by_precision(const auto& single, const auto& twice) {
  if constexpr (sizeof(T) == 4) {
    return single;
  } else {
    return twice;
  }
}

// The coefficients start with the constant one. Estrin's scheme, unlike Horner's, has steps that
// need not wait for each other.
template <Float T, size_t kCount>
T polynomial(T x, const std::array<T, kCount>& coefficients) {
  if constexpr (kCount == 1) {
    return coefficients[0];
  } else {
    return [&]<size_t... kPairs>(std::index_sequence<kPairs...>) {
      if constexpr (kCount % 2 == 0) {
        return polynomial(
            x * x, std::array{(coefficients[2 * kPairs] + x * coefficients[2 * kPairs + 1])...});
      } else {
        return polynomial(
            x * x, std::array{(coefficients[2 * kPairs] + x * coefficients[2 * kPairs + 1])...,
                              coefficients.back()});
      }
    }
    (std::make_index_sequence<kCount / 2>());
  }
}

}  // namespace feedline
