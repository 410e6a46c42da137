// Conversions of one pixel between colour spaces. They have no branches, so that loops vectorise.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace feedline::image {

struct RgbToHsv {
  static constexpr int64_t kChannels = 3;

  template <typename T>
  void operator()(const T* rgb, T* hsv) const {
    const T red = rgb[0];
    const T green = rgb[1];
    const T blue = rgb[2];
    const T value = std::max(std::max(red, green), blue);
    const T range = value - std::min(std::min(red, green), blue);
    const T sixth = 1 / range * (T{1} / 6);
    const T hue = red == value     ? sixth * (green - blue)
                  : green == value ? sixth * (blue - red) + T{2} / 6
                                   : sixth * (red - green) + T{4} / 6;
    hsv[0] = range > 0 ? (hue < 0 ? hue + 1 : hue) : 0;
    hsv[1] = value > 0 ? range / value : 0;
    hsv[2] = value;
  }
};

struct HsvToRgb {
  static constexpr int64_t kChannels = 3;

  template <typename T>
  void operator()(const T* hsv, T* rgb) const {
    const T sixths = hsv[0] * 6;
    const auto channel = [saturation = hsv[1], value = hsv[2]](T share) {
      return (1 - saturation + saturation * std::min<T>(std::max<T>(share, 0), 1)) * value;
    };
    rgb[0] = channel(std::abs(sixths - 3) - 1);
    rgb[1] = channel(2 - std::abs(sixths - 2));
    rgb[2] = channel(2 - std::abs(sixths - 4));
  }
};

template <int64_t kResults>
struct MixChannels {
  static constexpr int64_t kChannels = kResults;

  // Three for each result.
  explicit MixChannels(std::span<const double> given) {
    std::copy_n(given.begin(), std::min(given.size(), weights.size()), weights.begin());
  }

  template <typename T>
  void operator()(const T* from, T* to) const {
    for (int64_t result = 0; result < kResults; ++result) {
      const auto term = [&](int64_t at) {
        return from[at] * static_cast<T>(weights[3 * result + at]);
      };
      to[result] = term(0) + term(1) + term(2);
    }
  }

  // As floats between 0 and 1, converted as by convert_image_dtype. The result must lie there too.
  void operator()(const uint8_t* from, uint8_t* to) const {
    const auto unit = [](uint8_t value) { return static_cast<float>(value) * float{1.0 / 255}; };
    const std::array<float, 3> pixel = {unit(from[0]), unit(from[1]), unit(from[2])};
    std::array<float, kResults> mixed;
    (*this)(pixel.data(), mixed.data());
    for (int64_t at = 0; at < kResults; ++at) to[at] = static_cast<uint8_t>(mixed[at] * 255.5F);
  }

  std::array<double, 3 * kResults> weights{};
};

}  // namespace feedline::image
