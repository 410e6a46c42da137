// Sizes of images, and windows in them.
#pragma once

#include <cstdint>

#include "tensor/shape.h"

namespace feedline::image {

struct Window {
  int64_t top;
  int64_t left;
  int64_t height;
  int64_t width;
};

struct Extent {
  Shape shape() const { return {height, width, channels}; }
  Window whole() const { return {0, 0, height, width}; }
  // Whether `window` lies inside, and is not empty.
  bool holds(const Window& window) const {
    return window.top >= 0 && window.left >= 0 && window.height > 0 && window.width > 0 &&
           window.height <= height - window.top && window.width <= width - window.left;
  }

  int64_t height;
  int64_t width;
  int64_t channels;
};

}  // namespace feedline::image
