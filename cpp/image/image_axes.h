// The sizes of one image, or of a batch of them.
#pragma once

#include <cstdint>

#include "image/region.h"

namespace feedline::image {

// The sizes of each image, and how many there are.
struct ImageAxes : Extent {
  // The last three axes are an image's, and any before them count images.
  explicit ImageAxes(const Shape& shape) {
    const int rank = shape.rank();
    if (rank < 3) invalid("An image needs a height, a width and channels, unlike ", shape, ".");
    for (int axis = 0; axis < rank - 3; ++axis) count *= shape[axis];
    height = shape[rank - 3];
    width = shape[rank - 2];
    channels = shape[rank - 1];
  }

  // For one image or a batch along one axis. The batch may be empty, but not its images.
  static ImageAxes with_pixels(const Shape& shape) {
    const ImageAxes axes(shape);
    if (shape.rank() > 4) invalid("Expected an image or a batch of them, not ", shape, ".");
    if (axes.items() == 0) invalid("An image cannot be empty, but the shape is ", shape, ".");
    return axes;
  }

  // For a batch along exactly one axis.
  static ImageAxes of_batch(const Shape& shape) {
    if (shape.rank() != 4) {
      invalid("Expected images of shape [batch, height, width, channels], not ", shape, ".");
    }
    return ImageAxes(shape);
  }

  // Of one image.
  int64_t items() const { return height * width * channels; }

  int64_t count = 1;
};

}  // namespace feedline::image
