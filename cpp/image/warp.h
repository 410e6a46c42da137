// Projective transforms. The arithmetic is float32 in TensorFlow's order, so integers are exact.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "image/image_axes.h"
#include "image/sampling.h"

namespace feedline::image {

// What lies beyond an image's edges.
enum class Fill : uint8_t { kConstant, kNearest, kReflect, kWrap };

// Brings a coordinate back into [0, size - 1], unless the fill is constant.
inline float fold_coordinate(float at, float size, Fill fill) {
  const float last = size - 1;
  if (fill == Fill::kConstant || (at >= 0 && at <= last)) return at;
  if (last <= 0) return 0;
  if (fill == Fill::kReflect) {
    const float period = 2 * size;
    const float near = at - period * std::trunc(at / period);
    if (at < 0) {
      at = near < -size ? near + period : -near - 1;
    } else {
      at = near >= size ? period - near - 1 : near;
    }
  } else if (fill == Fill::kWrap) {
    at += size * (at < 0 ? std::trunc(-at / last) + 1 : -std::trunc(at / last));
  }
  return std::clamp(at, 0.0F, last);
}

// A cast that is defined for every value. Integers stop at their limits, and NaN is their least.
template <typename T>
T narrow_pixel(float value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (!(value > static_cast<float>(Limits::min()))) return Limits::min();
    if (value >= static_cast<float>(Limits::max())) return Limits::max();
  }
  return static_cast<T>(value);
}

template <typename T>
class Warp {
 public:
  // `outside` is one pixel. Both it and `pixels` must outlive the warp.
  Warp(const T* pixels, const ImageAxes& axes, const T* outside, Fill fill, bool bilinear)
      : pixels_(pixels), axes_(axes), outside_(outside), fill_(fill), bilinear_(bilinear) {}

  // The eight numbers of `transform` lead from a pixel of the result to a point of the source.
  void render(const float* transform, int64_t height, int64_t width, T* to) const {
    for (int64_t row = 0; row < height; ++row) {
      for (int64_t column = 0; column < width; ++column, to += axes_.channels) {
        const auto x = static_cast<float>(column);
        const auto y = static_cast<float>(row);
        const float depth = transform[6] * x + transform[7] * y + 1;
        if (depth == 0) {
          copy_pixel(outside_, to);
          continue;
        }
        const float across = (transform[0] * x + transform[1] * y + transform[2]) / depth;
        const float down = (transform[3] * x + transform[4] * y + transform[5]) / depth;
        sample(fold_coordinate(down, static_cast<float>(axes_.height), fill_),
               fold_coordinate(across, static_cast<float>(axes_.width), fill_), to);
      }
    }
  }

 private:
  const T* pixel_at(int64_t row, int64_t column) const {
    const bool inside = row >= 0 && row < axes_.height && column >= 0 && column < axes_.width;
    return inside ? pixels_ + (row * axes_.width + column) * axes_.channels : outside_;
  }

  // A call to memmove would cost more than these few values.
  void copy_pixel(const T* from, T* to) const {
    for (int64_t channel = 0; channel < axes_.channels; ++channel) to[channel] = from[channel];
  }

  // Halves go away from zero.
  static int64_t nearest_whole(float at) {
    return static_cast<int64_t>(static_cast<double>(at) + std::copysign(0.5, at));
  }

  void sample(float y, float x, T* to) const {
    if (!(std::abs(y) < 0x1p40F && std::abs(x) < 0x1p40F)) return copy_pixel(outside_, to);
    if (!bilinear_) return copy_pixel(pixel_at(nearest_whole(y), nearest_whole(x)), to);
    const int64_t row = floor_of(y);
    const int64_t column = floor_of(x);
    const auto top = static_cast<float>(row);
    const auto left = static_cast<float>(column);
    const T* top_left = pixel_at(row, column);
    const T* top_right = pixel_at(row, column + 1);
    const T* bottom_left = pixel_at(row + 1, column);
    const T* bottom_right = pixel_at(row + 1, column + 1);
    const auto blend = [](float start, float at, auto first, auto second) {
      return (start + 1 - at) * static_cast<float>(first) +
             (at - start) * static_cast<float>(second);
    };
    for (int64_t channel = 0; channel < axes_.channels; ++channel) {
      const float upper = blend(left, x, top_left[channel], top_right[channel]);
      const float lower = blend(left, x, bottom_left[channel], bottom_right[channel]);
      to[channel] = narrow_pixel<T>(blend(top, y, upper, lower));
    }
  }

  const T* pixels_;
  ImageAxes axes_;
  const T* outside_;
  Fill fill_;
  bool bilinear_;
};

}  // namespace feedline::image
