// Flips and quarter turns, for pixels of any type.
#pragma once

#include <cstdint>

namespace feedline::image {

// The source is flipped first, and then transposed.
struct Orientation {
  bool operator==(const Orientation&) const = default;

  bool left_right = false;
  bool up_down = false;
  bool transposed = false;
};

// `height` and `width` are the source's. The two images do not overlap.
void reorient(const char* from, int64_t height, int64_t width, int64_t pixel_bytes,
              Orientation orientation, char* to);

}  // namespace feedline::image
