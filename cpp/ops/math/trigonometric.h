// The circular functions and their inverses, written in the manner of exponential.h.
#pragma once

#include <numbers>

#include "ops/math/float_bits.h"

namespace feedline::elementary {

template <Float T>
inline constexpr T kRightAngle = std::numbers::pi_v<T> / 2;

// sin, cos and tan take angles up to this size.
inline constexpr float kHighestAngle = 1e6F;

// An angle as some right angles, and the sine and cosine of the rest.
template <Float T>
struct SplitAngle {
  explicit SplitAngle(T x) {
    // (sin(r) - r) / r^3 and (cos(r) - 1) / r^2, in r^2
    constexpr auto kSineTerms = by_precision<T>(
        std::array{-0.16666664F, 0.008332723F, -0.00019582524F},
        std::array{-0.16666666666666666, 0.008333333333330887, -0.0001984126983666588,
                   2.755731605459391e-06, -2.5051121875169608e-08, 1.5917412836707387e-10});
    constexpr auto kCosineTerms = by_precision<T>(
        std::array{-0.5F, 0.04166665F, -0.0013887533F, 2.4456634e-05F},
        std::array{-0.5, 0.04166666666666664, -0.0013888888888880567, 2.4801587293531266e-05,
                   -2.7557315510146373e-07, 2.087587785361131e-09, -1.1367476269782768e-11});
    // pi / 2 in parts, of which all but the last have exact products with `whole`.
    constexpr auto kParts = by_precision<T>(
        std::array{0x1.921fb544p+0, 0x1.0b4611a626331p-34},
        std::array{0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104});
    const double rounded = x * (2 / std::numbers::pi) + kRounder<double>;
    const double whole = rounded - kRounder<double>;
    double rest = x;
    for (const double part : kParts) rest -= whole * part;
    const auto r = static_cast<T>(rest);
    quarters = static_cast<BitsOf<T>>(bits_of(rounded));
    sine = r * (1 + r * r * polynomial(r * r, kSineTerms));
    cosine = 1 + r * r * polynomial(r * r, kCosineTerms);
  }

  // The sine of the rest and that many right angles.
  T sine_after(BitsOf<T> turns) const {
    const BitsOf<T> is_odd = -(turns & 1);
    const BitsOf<T> chosen = (bits_of(cosine) & is_odd) | (bits_of(sine) & ~is_odd);
    return std::bit_cast<T>(chosen ^ (turns >> 1 << (8 * sizeof(T) - 1)));
  }

  BitsOf<T> quarters;  // In the low bits.
  T sine;
  T cosine;
};

template <Float T>
T sin(T x) {
  const SplitAngle<T> split(x);
  return split.sine_after(split.quarters);
}

template <Float T>
T cos(T x) {
  const SplitAngle<T> split(x);
  return split.sine_after(split.quarters + 1);
}

template <Float T>
T tan(T x) {
  const SplitAngle<T> split(x);
  return split.sine_after(split.quarters) / split.sine_after(split.quarters + 1);
}

// For a ratio from 0 to 1.
template <Float T>
T small_atan(T ratio) {
  // (atan(t) - t) / t^3, in t^2
  constexpr auto kTerms = by_precision<T>(
      std::array{-0.3333333F, 0.1999974F, -0.14278568F, 0.110337645F, -0.0865688F, 0.06250169F,
                 -0.03587154F, 0.013507771F, -0.0023869972F},
      std::array{-0.3333333333333333,    0.19999999999999554,   -0.14285714285648404,
                 0.11111111107234799,    -0.09090908969557403,  0.07692305354678655,
                 -0.06666636435777692,   0.05882074956371294,   -0.05261265735709454,
                 0.04752086773576656,    -0.04308119655330471,  0.03872640214042631,
                 -0.033750132001619707,  0.027567942297344637,  -0.02023870698639347,
                 0.012756172907694256,   -0.00657568334415167,  0.002622977891906075,
                 -0.0007518472526973774, 0.0001368724853148112, -1.1832505417555595e-05});
  const T square = ratio * ratio;
  return ratio + ratio * square * polynomial(square, kTerms);
}

template <Float T>
T atan(T x) {
  const T size = std::abs(x);
  const T inverse = 1 / size;
  const T angle = small_atan(inverse < size ? inverse : size);
  return std::copysign(inverse < size ? kRightAngle<T> - angle : angle, x);
}

template <Float T>
T atan2(T y, T x) {
  const T rise = std::abs(y);
  const T run = std::abs(x);
  const T ratio = (rise > run ? run : rise) / (rise > run ? rise : run);
  const T if_equal = rise == 0 ? 0 : 1;  // Two zeros or two infinities have no ratio.
  const T small = small_atan(rise == run ? if_equal : ratio);
  const T acute = rise > run ? kRightAngle<T> - small : small;
  return std::copysign(std::copysign(T(1), x) < 0 ? 2 * kRightAngle<T> - acute : acute, y);
}

// asin(size) up to a half, and above that acos(size) / 2.
template <Float T>
T folded_asin(T size) {
  // (asin(s) - s) / s^3, in s^2
  constexpr auto kTerms =
      by_precision<T>(std::array{0.16666673F, 0.07498855F, 0.04500138F, 0.026554542F, 0.038085025F},
                      std::array{0.16666666666666669, 0.07499999999998433, 0.04464285714635543,
                                 0.030381944138531247, 0.02237217294214989, 0.017352392720869973,
                                 0.013971212973552933, 0.011479177415184902, 0.010322814350185798,
                                 0.005457506718640282, 0.017400879442694216, -0.014851887071247485,
                                 0.028757851367421747});
  const T folded = T(0.5) * (1 - size);
  const T root = std::sqrt(folded);
  const T square = size > T(0.5) ? folded : size * size;
  const T sine = size > T(0.5) ? root : size;
  return sine + sine * square * polynomial(square, kTerms);
}

template <Float T>
T asin(T x) {
  const T angle = folded_asin(std::abs(x));
  return std::copysign(std::abs(x) > T(0.5) ? kRightAngle<T> - 2 * angle : angle, x);
}

template <Float T>
T acos(T x) {
  const T angle = std::copysign(folded_asin(std::abs(x)), x);
  const T near_an_end = (x < 0 ? 2 * kRightAngle<T> : 0) + 2 * angle;
  return std::abs(x) > T(0.5) ? near_an_end : kRightAngle<T> - angle;
}

}  // namespace feedline::elementary
