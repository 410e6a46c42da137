// Projective transforms. The arithmetic is float32 in TensorFlow's order, so integers are exact.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "image/image_axes.h"
#include "image/lines.h"
#include "image/sampling.h"
#include "tensor/vectorised.h"

namespace feedline::image {

// What lies beyond an image's edges.
enum class Fill : uint8_t { kConstant, kNearest, kReflect, kWrap };

// Brings a coordinate back into [0, size - 1], for a fill that is not constant. NaN stays.
inline float fold_coordinate(float at, float size, Fill fill) {
  const float last = size - 1;
  if (!(at < 0 || at > last)) return at;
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

// Halves go away from zero.
inline int64_t nearest_whole(float at) {
  return static_cast<int64_t>(static_cast<double>(at) + std::copysign(0.5, at));
}

// The points of the source that a row of the result shows. One that is infinitely far away is NaN.
inline void project_row(const float* transform, float y, int32_t count, float* __restrict xs,
                        float* __restrict ys) {
  for (int32_t at = 0; at < count; ++at) {
    const auto x = static_cast<float>(at);
    const float depth = transform[6] * x + transform[7] * y + 1;
    const float divisor = depth == 0 ? std::numeric_limits<float>::quiet_NaN() : depth;
    xs[at] = (transform[0] * x + transform[1] * y + transform[2]) / divisor;
    ys[at] = (transform[3] * x + transform[4] * y + transform[5]) / divisor;
  }
}

// Samples uint8 or float pixels at up to `count` points, and says at how many. It stops at a point
// that is near an edge or beyond it.
template <typename T>
int64_t sample_inner_points(const T* pixels, const Extent& extent, bool bilinear, const float* xs,
                            const float* ys, int64_t count, T* to);

template <typename T>
class Warp {
 public:
  // `outside` is one pixel. Both it and `pixels` must outlive the warp.
  Warp(const T* pixels, const ImageAxes& axes, const T* outside, Fill fill, bool bilinear)
      : pixels_(pixels), axes_(axes), outside_(outside), fill_(fill), bilinear_(bilinear) {}

  // The eight numbers of `transform` lead from a pixel of the result to a point of the source.
  // `width` is below 2^31.
  void render(const float* transform, int64_t height, int64_t width, T* to) const {
    const Lines<float> points(2, width);
    float* xs = points[0];
    float* ys = points[1];
    const auto project = vectorised<&project_row>();
    for (int64_t row = 0; row < height; ++row, to += width * axes_.channels) {
      project(transform, static_cast<float>(row), static_cast<int32_t>(width), xs, ys);
      for (int64_t at = 0; fill_ != Fill::kConstant && at < width; ++at) {
        xs[at] = fold_coordinate(xs[at], static_cast<float>(axes_.width), fill_);
        ys[at] = fold_coordinate(ys[at], static_cast<float>(axes_.height), fill_);
      }
      for (int64_t at = 0; at < width; ++at) {
        if constexpr (std::is_same_v<T, uint8_t> || std::is_same_v<T, float>) {
          at += sample_inner_points(pixels_, axes_, bilinear_, xs + at, ys + at, width - at,
                                    to + at * axes_.channels);
        }
        if (at < width) sample(ys[at], xs[at], to + at * axes_.channels);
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
