// Exponentials, logarithms, and the functions that are made of them.
//
// Unlike the C library's, they have no branches and no tables, so loops of them vectorise, and they
// give the same bits on every CPU. Each polynomial is a Chebyshev fit of the expression that its
// comment names. All are within 4 units in the last place.
#pragma once

#include <numbers>

#include "ops/math/float_bits.h"

namespace feedline::elementary {

// ln 2 in two parts. The first is so short that its product with any exponent is exact.
template <Float T>
inline constexpr T kLn2High = by_precision<T>(0x1.62e4p-1F, 0x1.62e42fefa2p-1);
template <Float T>
inline constexpr T kLn2Low = by_precision<T>(0x1.7f7d1cp-20F, 0x1.9ef35793c7673p-41);

// exp(x) as 2^k * (1 + rest).
template <Float T>
struct SplitExp {
  explicit SplitExp(T x) {
    // (exp(r) - 1 - r) / r^2
    constexpr auto kTerms = by_precision<T>(
        std::array{0.5F, 0.16666576F, 0.041666556F, 0.008363195F, 0.0013926204F},
        std::array{0.5, 0.1666666666666667, 0.04166666666666667, 0.00833333333332612,
                   0.0013888888888883737, 0.00019841269874873975, 2.480158732558584e-05,
                   2.755725533255441e-06, 2.7557273594799413e-07, 2.510524515390137e-08,
                   2.0914707069612355e-09});
    const T rounded = x * std::numbers::log2e_v<T> + kRounder<T>;
    const T whole = rounded - kRounder<T>;
    const T r = x - whole * kLn2High<T> - whole * kLn2Low<T>;
    k = bits_of(rounded);
    rest = r + r * r * polynomial(r, kTerms);
  }

  BitsOf<T> k;  // In the low bits.
  T rest;
};

// Beyond these, exp gives 0 and infinity.
template <Float T>
inline constexpr T kLowestExp = by_precision<T>(-104.0F, -746.0);
template <Float T>
inline constexpr T kHighestExp = by_precision<T>(89.0F, 710.0);

template <Float T>
T exp(T x) {
  const SplitExp<T> split(clamped(x, kLowestExp<T>, kHighestExp<T>));
  // In two factors, since 2^k itself may be beyond the normal numbers.
  const BitsOf<T> both = split.k + 2 * kExponentBias<T>;
  return (1 + split.rest) * power_of_two<T>(both >> 1) * power_of_two<T>(both - (both >> 1));
}

// For an x whose exp is a normal number, well away from overflow.
template <Float T>
T moderate_expm1(T x) {
  const SplitExp<T> split(x);
  const T scale = power_of_two<T>(split.k + kExponentBias<T>);
  return scale * split.rest + (scale - 1);
}

template <Float T>
T expm1(T x) {
  const SplitExp<T> split(clamped(x, T(-40), kHighestExp<T>));
  const T half = power_of_two<T>(split.k + kExponentBias<T> - 1);
  const T result = 2 * (half * split.rest + (half - T(0.5)));
  return std::abs(x) < T(0x1p-60) ? x : result;
}

// A positive, normal number as 2^k * fraction, where the fraction is within a factor sqrt(2) of 1.
template <Float T>
struct SplitFloat {
  explicit SplitFloat(T x) {
    constexpr BitsOf<T> kLowest = bits_of(std::numbers::sqrt2_v<T> / 2);
    const BitsOf<T> moved = bits_of(x) + (bits_of(T(1)) - kLowest);
    biased = moved >> kFractionBits<T>;
    k = std::bit_cast<T>(biased | bits_of(kRounder<T>)) - (kRounder<T> + kExponentBias<T>);
    fraction = std::bit_cast<T>((moved & ((BitsOf<T>{1} << kFractionBits<T>)-1)) + kLowest);
  }

  // Also takes subnormal numbers.
  static SplitFloat of_any(T x) {
    const bool is_tiny = x < std::numeric_limits<T>::min();
    SplitFloat split(x * (is_tiny ? T(0x1p60) : T(1)));
    split.k -= is_tiny ? T(60) : T(0);
    return split;
  }

  BitsOf<T> biased;
  T k;
  T fraction;
};

// log(1 + f) for a fraction 1 + f, from s = f / (2 + f). The terms are of (2 atanh(s) - 2 s) / s^3.
template <Float T, size_t kCount>
T log_of_fraction(T f, const std::array<T, kCount>& terms) {
  const T s = f / (2 + f);
  return f - s * (f - s * s * polynomial(s * s, terms));
}

template <Float T>
T log_of_parts(T k, T f) {
  constexpr auto kTerms = by_precision<T>(
      std::array{0.66666687F, 0.3998877F, 0.295804F},
      std::array{0.666666666666667, 0.3999999999989924, 0.2857142862609589, 0.2222221111514416,
                 0.18182890556695605, 0.15331674030167858, 0.14617037548791695});
  return k * kLn2High<T> + (log_of_fraction(f, kTerms) + k * kLn2Low<T>);
}

// `logarithm` if x is positive and finite, and otherwise the logarithm of x.
template <Float T>
T with_limits_of_log(T x, T logarithm) {
  const T unless_positive = x == 0 ? -kInfinite<T> : kNotANumber<T>;
  const T if_positive = x == kInfinite<T> ? x : logarithm;
  return x > 0 ? if_positive : unless_positive;
}

template <Float T>
T log(T x) {
  const auto split = SplitFloat<T>::of_any(x);
  return with_limits_of_log(x, log_of_parts(split.k, split.fraction - 1));
}

// For a finite x above -1.
template <Float T>
T finite_log1p(T x) {
  // The sum has lost the low bits of x, so it only chooses k.
  const SplitFloat<T> split(1 + x);
  const T scale = power_of_two<T>(2 * kExponentBias<T> + 2 - split.biased) * T(0.25);
  return log_of_parts(split.k, x * scale + (scale - 1));
}

template <Float T>
T log1p(T x) {
  return with_limits_of_log(1 + x, std::copysign(finite_log1p(x), x));
}

// Computed to 36 bits, so a power that a float can hold comes out exactly.
inline float pow(float x, float y) {
  constexpr std::array kLogTerms = {0.6666666666737665, 0.39999998795219155, 0.2857175496835035,
                                    0.2219137338094463, 0.19363186932161805};
  // (2^r - 1) / r
  constexpr std::array kPowerTerms = {
      0.6931471805568324,    0.24022650695888503,    0.055504109063258665,   0.00961812913523614,
      0.0013333478473685416, 0.00015403475186530786, 1.5303700711365693e-05, 1.325080551750225e-06};
  const float size = std::abs(x);
  const auto split = SplitFloat<float>::of_any(size);
  const double log2 = with_limits_of_log(size, split.k) +
                      std::numbers::log2e * log_of_fraction<double>(split.fraction - 1, kLogTerms);
  const double exponent = clamped(y * log2, -200.0, 200.0);
  const double rounded = exponent + kRounder<double>;
  const double r = exponent - (rounded - kRounder<double>);
  const auto power =
      static_cast<float>((1 + r * polynomial(r, kPowerTerms)) *
                         power_of_two<double>(bits_of(rounded) + kExponentBias<double>));

  const float unsigned_power = ((size == 1) | (y == 0)) ? 1 : power;
  const float if_whole = std::copysign(unsigned_power, std::rint(y / 2) == y / 2 ? 1 : x);
  const float if_not = ((x < 0) & (x > -kInfinite<float>)) ? kNotANumber<float> : unsigned_power;
  return std::rint(y) == y ? if_whole : if_not;
}

template <Float T>
T sigmoid(T x) {
  const T small = exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

template <Float T>
T softplus(T x) {
  return (x < 0 ? 0 : x) + finite_log1p(exp(-std::abs(x)));
}

template <Float T>
T tanh(T x) {
  const T size = std::abs(x);
  const T grown = moderate_expm1(2 * (size > 20 ? 20 : size));
  return std::copysign(grown / (grown + 2), x);
}

// The next four overflow on the way, unless x is below these in size.
template <Float T>
inline constexpr T kHighestForSinh = kHighestExp<T> - 2;
inline constexpr float kHighestForAsinh = 1e18F;

template <Float T>
T sinh(T x) {
  const T grown = moderate_expm1(std::abs(x));
  return std::copysign(T(0.5) * (grown + grown / (grown + 1)), x);
}

template <Float T>
T cosh(T x) {
  const T grown = moderate_expm1(std::abs(x));
  return 1 + T(0.5) * grown * (grown / (grown + 1));
}

template <Float T>
T asinh(T x) {
  return std::copysign(finite_log1p(std::abs(x) + x * x / (1 + std::sqrt(1 + x * x))), x);
}

template <Float T>
T acosh(T x) {
  const T excess = x - 1;
  const T result = finite_log1p(excess + std::sqrt(excess * (excess + 2)));
  return x < 1 ? kNotANumber<T> : result;
}

template <Float T>
T atanh(T x) {
  const T size = std::abs(x);
  return std::copysign(T(0.5) * log1p(2 * size / (1 - size)), x);
}

// For an x of at most 1 in size.
inline float small_erf(float x) {
  // erf(x) / x - 1, in x^2
  constexpr std::array kTerms = {0.12837917F,   -0.37612626F,    0.11283594F,  -0.026854211F,
                                 0.0051890872F, -0.00080168643F, 7.875875e-05F};
  return x + x * polynomial(x * x, kTerms);
}

inline float erf(float x) {
  // erfc(2 + u)^(1/4), for u from -1 to 2
  constexpr std::array kTerms = {0.2615224F,      -0.28886196F,   0.09913454F,    0.0068963296F,
                                 -0.012226145F,   0.0015666187F,  0.00074957206F, -0.00022122699F,
                                 -1.5474498e-05F, 1.3956361e-05F, -1.6772474e-06F};
  const float size = std::abs(x);
  const float root = polynomial((size > 4 ? 4 : size) - 2, kTerms);
  const float large = 1 - (root * root) * (root * root);
  const float small = small_erf(size);
  return std::copysign(size < 1 ? small : large, x);
}

inline float erfc(float x) {
  // erfc(x) exp(x^2) (1 + 2 x) - 1, in (x - 2) / (x + 2)
  constexpr std::array kTerms = {0.27697837F,    -0.09276378F,  -0.16603097F, 0.16404922F,
                                 -0.054209195F,  -0.008010298F, 0.008649748F, 0.0011632999F,
                                 -0.0012522427F, -0.0002464264F};
  const float size = std::abs(x) > 10.5F ? 10.5F : std::abs(x);
  // exp would magnify what rounding takes from the square, so that is given back.
  const float square = size * size;
  const auto high = std::bit_cast<float>(bits_of(size) & 0xFFFFF000);
  const float lost = (high * high - square) + (size - high) * (size + high);
  const float fit = polynomial((size - 2) / (size + 2), kTerms);
  const float tail = (1 + (fit - lost * (1 + fit))) / (1 + 2 * size) * exp(-square);
  const float large = x < 0 ? 2 - tail : tail;
  const float small = 1 - small_erf(x);
  return size < 0.5F ? small : large;
}

inline float erfinv(float x) {
  // erfinv(x) / x, in w - 2.5 and in sqrt(w) - 3, where w = -log(1 - x^2). That form is from Giles,
  // "Approximating the erfinv function" (2010).
  constexpr std::array kMiddle = {1.5014094F,     0.24664028F,   -0.004177393F,   -0.0012527264F,
                                  0.00021834939F, -4.97242e-06F, -3.4639852e-06F, 4.6813136e-07F,
                                  2.3335968e-08F, -8.931926e-09F};
  constexpr std::array kTail = {2.8329768F,      1.001675F,      0.009445744F,  -0.007639139F,
                                0.0056826784F,   -0.0035878157F, 0.0014972225F, -7.60479e-05F,
                                -0.00031992668F, 0.00012924176F};
  const float w = -log((1 - x) * (1 + x));
  const float middle = polynomial(w - 2.5F, kMiddle);
  const float tail = polynomial(std::sqrt(std::abs(w)) - 3, kTail);
  const float finite = w < 5 ? middle : tail;
  return x * (w == kInfinite<float> ? w : finite);
}

// For a positive, finite x: Stirling's series at x + 8, and eight steps back.
inline float lgamma(float x) {
  constexpr std::array kTerms = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                 1.0 / 1188, -691.0 / 360360, 1.0 / 156};
  constexpr double kLogOfRootOfTwoPi = 0.9189385332046727;
  const double z = x + 8.0;
  const double outer = x * (x + 7.0);  // Pairs of steps that add up to the same.
  const SplitFloat steps(outer * (outer + 6) * ((outer + 10) * (outer + 12)));
  const SplitFloat moved(z);
  const double series = polynomial(1 / z * (1 / z), kTerms) * (1 / z) + kLogOfRootOfTwoPi;
  const auto result = static_cast<float>((z - 0.5) * log_of_parts(moved.k, moved.fraction - 1) - z -
                                         log_of_parts(steps.k, steps.fraction - 1) + series);
  return ((x == 1) | (x == 2)) ? 0 : result;
}

}  // namespace feedline::elementary
