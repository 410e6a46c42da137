// Conversions of one pixel between colour spaces.
#pragma once

#include <algorithm>
#include <cmath>

namespace feedline::image {

template <typename T>
void rgb_to_hsv(const T* rgb, T* hsv) {
  const T red = rgb[0];
  const T green = rgb[1];
  const T blue = rgb[2];
  const T value = std::max({red, green, blue});
  const T range = value - std::min({red, green, blue});
  const T sixth = 1 / range * (T{1} / 6);
  const T hue = red == value     ? sixth * (green - blue)
                : green == value ? sixth * (blue - red) + T{2} / 6
                                 : sixth * (red - green) + T{4} / 6;
  hsv[0] = range > 0 ? (hue < 0 ? hue + 1 : hue) : 0;
  hsv[1] = value > 0 ? range / value : 0;
  hsv[2] = value;
}

template <typename T>
void hsv_to_rgb(const T* hsv, T* rgb) {
  const T sixths = hsv[0] * 6;
  const auto channel = [saturation = hsv[1], value = hsv[2]](T share) {
    return (1 - saturation + saturation * std::clamp<T>(share, 0, 1)) * value;
  };
  rgb[0] = channel(std::abs(sixths - 3) - 1);
  rgb[1] = channel(2 - std::abs(sixths - 2));
  rgb[2] = channel(2 - std::abs(sixths - 4));
}

}  // namespace feedline::image
