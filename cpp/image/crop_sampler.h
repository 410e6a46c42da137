// Random crops of a chosen area and aspect ratio that keep enough of an object.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/random.h"

namespace feedline::image {

// The pixels from (top, left) up to, but without, (bottom, right).
struct Rectangle {
  int64_t top;
  int64_t left;
  int64_t bottom;
  int64_t right;
};

// It uses random words as TensorFlow does, so that a stateless seed gives the same crop.
struct CropSampler {
  // A crop that holds `coverage` of at least one object, or the whole image if none is found.
  // The image's sizes are positive and below 2^31.
  Rectangle sample(int64_t height, int64_t width, std::span<const Rectangle> objects,
                   float coverage, Philox& random) const;

  std::array<float, 2> aspect_range;  // Width over height; positive and finite.
  std::array<float, 2> area_range;    // As a share of the image's, in (0, 1].
  int64_t attempts;
};

}  // namespace feedline::image
