// Hue and saturation without branches, in the compiler's own vector types: four lanes on any CPU,
// or eight with AVX2. Vectors go by reference, as passing a wide one by value depends on the CPU.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/cpu.h"
#include "image/colour.h"

namespace feedline::image {
namespace {

using Four = float __attribute__((vector_size(16)));
using Eight = float __attribute__((vector_size(32)));

// Turns three vectors of interleaved pixels into one for each channel, and back.
//
// In any lane, the three vectors hold three different channels, so blending gathers a channel. The
// pixels are then out of order, which is harmless once green and blue are rotated to match red.
template <typename Vector, typename Lanes = std::make_index_sequence<sizeof(Vector) / 4>>
struct Channels;

template <typename Vector, size_t... kLane>
struct Channels<Vector, std::index_sequence<kLane...>> {
  static constexpr size_t kLanes = sizeof...(kLane);

  static constexpr size_t channel_at(size_t part, size_t lane) {
    return (part * kLanes + lane) % 3;
  }

  template <size_t kBy>
  static void rotate(Vector& values) {
    values = __builtin_shufflevector(values, values, (kLane + kBy) % kLanes...);
  }

  template <size_t kChannel>
  static void gather(const Vector& first, const Vector& second, const Vector& third, Vector& to) {
    to = __builtin_shufflevector(first, second,
                                 kLane + (channel_at(1, kLane) == kChannel ? kLanes : 0)...);
    to = __builtin_shufflevector(to, third,
                                 kLane + (channel_at(2, kLane) == kChannel ? kLanes : 0)...);
    rotate<kChannel>(to);
  }

  template <size_t kPart>
  void scatter(float* to) const {
    Vector part = __builtin_shufflevector(red, green,
                                          kLane + (channel_at(kPart, kLane) == 1 ? kLanes : 0)...);
    part = __builtin_shufflevector(part, blue,
                                   kLane + (channel_at(kPart, kLane) == 2 ? kLanes : 0)...);
    std::memcpy(to + kPart * kLanes, &part, sizeof part);
  }

  void load(const float* from) {
    Vector first;
    Vector second;
    Vector third;
    std::memcpy(&first, from, sizeof first);
    std::memcpy(&second, from + kLanes, sizeof second);
    std::memcpy(&third, from + 2 * kLanes, sizeof third);
    gather<0>(first, second, third, red);
    gather<1>(first, second, third, green);
    gather<2>(first, second, third, blue);
    most = red < green ? green : red;
    most = most < blue ? blue : most;
    least = green < red ? green : red;
    least = blue < least ? blue : least;
  }

  void store(float* to) {
    rotate<kLanes - 1>(green);
    rotate<kLanes - 2>(blue);
    scatter<0>(to);
    scatter<1>(to);
    scatter<2>(to);
  }

  Vector red;
  Vector green;
  Vector blue;
  Vector most;
  Vector least;
};

// Hue counts sixths of a turn from red. The steps round as TensorFlow's do.
struct TurnHue {
  template <typename Vector, typename Lanes>
  void operator()(Channels<Vector, Lanes>& pixels) const {
    auto& [red, green, blue, most, least] = pixels;
    const Vector zero{};
    const Vector range = most - least;
    const auto green_leads = red < green;
    const Vector upper = green_leads ? green : red;
    const Vector lower = green_leads ? red : green;
    const auto blue_is_least = blue < lower;
    const auto blue_is_most = blue > upper;
    const Vector middle = blue_is_least ? lower : (blue_is_most ? upper : blue);
    const Vector ratio = (middle - least) / range;

    // The middle channel rises through even sixths, and falls through odd ones.
    const Vector rising = ratio + (blue_is_least ? zero : (green_leads ? zero + 2 : zero + 4));
    const Vector falling =
        (1 - ratio) + (blue_is_least ? zero + 1 : (green_leads ? zero + 3 : zero + 5));
    Vector hue = green_leads ^ (blue_is_least | blue_is_most) ? rising : falling;
    hue = (range > 0 ? hue : zero) + sixths;
    hue = hue < 0 ? hue + 6 : hue;
    hue = hue >= 6 ? hue - 6 : hue;

    red = 2 - hue < hue - 4 ? hue - 4 : 2 - hue;
    green = hue < 4 - hue ? hue : 4 - hue;
    blue = hue - 2 < 6 - hue ? hue - 2 : 6 - hue;
    from_share(red, pixels);
    from_share(green, pixels);
    from_share(blue, pixels);
  }

  // From 0 or less for the least channel, and 1 or more for the greatest, to a value.
  template <typename Vector, typename Lanes>
  static void from_share(Vector& share, const Channels<Vector, Lanes>& pixels) {
    const Vector above = (share < 0 ? Vector{} : share) * (pixels.most - pixels.least);
    share = share >= 1 ? pixels.most : pixels.least + above;
  }

  float sixths;  // Between -6 and 6.
};

// Hue and value stay if each channel's distance from the greatest is scaled alike. Saturation is
// full when the least reaches zero.
struct ScaleSaturation {
  template <typename Vector, typename Lanes>
  void operator()(Channels<Vector, Lanes>& pixels) const {
    auto& [red, green, blue, most, least] = pixels;
    const Vector zero{};
    const Vector full = most / (most - least);
    Vector scale = full < factor ? full : zero + factor;
    scale = most > 0 ? scale : zero;
    scale = most > least ? scale : zero;
    const Vector lowest = most < 0 ? most : zero;
    fade(red, most, scale, lowest);
    fade(green, most, scale, lowest);
    fade(blue, most, scale, lowest);
  }

  template <typename Vector>
  static void fade(Vector& channel, const Vector& most, const Vector& scale, const Vector& lowest) {
    channel = most - (most - channel) * scale;
    channel = channel < lowest ? lowest : channel;  // Rounding must not take it below zero.
  }

  float factor;  // Not negative.
};

template <typename Vector, typename Change>
void change_pixels(const float* from, int64_t pixels, Change change, float* to) {
  constexpr int64_t kStep = 3 * Channels<Vector>::kLanes;
  Channels<Vector> channels;
  int64_t left = 3 * pixels;
  for (; left >= kStep; left -= kStep, from += kStep, to += kStep) {
    channels.load(from);
    change(channels);
    channels.store(to);
  }
  std::array<float, kStep> rest{};
  std::copy_n(from, left, rest.begin());
  channels.load(rest.data());
  change(channels);
  channels.store(rest.data());
  std::copy_n(rest.begin(), left, to);
}

#if defined(__x86_64__)
template <typename Change>
[[gnu::target("avx2"), gnu::flatten]] void change_with_avx2(const float* from, int64_t pixels,
                                                            Change change, float* to) {
  change_pixels<Eight>(from, pixels, change, to);
}
#endif

template <typename Change>
[[gnu::flatten]] void change_portably(const float* from, int64_t pixels, Change change, float* to) {
  change_pixels<Four>(from, pixels, change, to);
}

template <typename Change>
void change_all(const float* from, int64_t pixels, Change change, float* to) {
#if defined(__x86_64__)
  if (cpu_features().avx2) return change_with_avx2(from, pixels, change, to);
#endif
  change_portably(from, pixels, change, to);
}

}  // namespace

void adjust_hue(const float* from, int64_t pixels, float turns, float* to) {
  change_all(from, pixels, TurnHue{6 * (std::abs(turns) > 1 ? std::fmod(turns, 1.0F) : turns)}, to);
}

void adjust_saturation(const float* from, int64_t pixels, float factor, float* to) {
  change_all(from, pixels, ScaleSaturation{std::max(factor, 0.0F)}, to);
}

}  // namespace feedline::image
