#include "image/orientation.h"

#include <cstring>

namespace feedline::image {
namespace {

// A size that is known when compiling turns each copy into a move or two. Zero means any size.
template <int64_t kBytes>
void copy_line(const char* from, int64_t step, int64_t pixels, int64_t pixel_bytes, char* to) {
  const int64_t bytes = kBytes == 0 ? pixel_bytes : kBytes;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    std::memcpy(to + pixel * bytes, from + pixel * step, bytes);
  }
}

auto line_copier(int64_t pixel_bytes) {
  switch (pixel_bytes) {
    case 1:
      return copy_line<1>;
    case 3:
      return copy_line<3>;
    case 4:
      return copy_line<4>;
    case 12:
      return copy_line<12>;
    default:
      return copy_line<0>;
  }
}

}  // namespace

void reorient(const char* from, int64_t height, int64_t width, int64_t pixel_bytes,
              Orientation orientation, char* to) {
  int64_t across = pixel_bytes;
  int64_t down = width * pixel_bytes;
  if (orientation.left_right) {
    from += (width - 1) * across;
    across = -across;
  }
  if (orientation.up_down) {
    from += (height - 1) * down;
    down = -down;
  }
  const int64_t lines = orientation.transposed ? width : height;
  const int64_t pixels = orientation.transposed ? height : width;
  const int64_t line_step = orientation.transposed ? across : down;
  const int64_t pixel_step = orientation.transposed ? down : across;
  const auto copy = line_copier(pixel_bytes);
  for (int64_t line = 0; line < lines; ++line, to += pixels * pixel_bytes) {
    if (pixel_step == pixel_bytes) {
      std::memcpy(to, from + line * line_step, pixels * pixel_bytes);
    } else {
      copy(from + line * line_step, pixel_step, pixels, pixel_bytes, to);
    }
  }
}

}  // namespace feedline::image
