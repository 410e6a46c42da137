// The two steps that take nearly all of a PNG's time: inflating its rows, and undoing their
// filters. libpng does both several times more slowly, and cannot be given another inflater.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.h"

namespace feedline::image {

struct PngLayout {
  size_t header_bytes;  // All that comes before the first IDAT chunk.
  size_t height;
  size_t row_bytes;
  size_t pixel_bytes;  // From 1 to 8.
};

// The rows of a file that is not interlaced, as they are stored. For one thread.
class PngScanlines {
 public:
  // Verifies all checksums. Gives nothing if the file has any flaw, even one that readers forgive.
  static std::optional<PngScanlines> inflate(std::string_view file, const PngLayout& layout);

  // The first `bytes` of row `y`, until the next call. `y` must never decrease, nor `bytes` change.
  const char* row(size_t y, size_t bytes);

  struct File {
    Buffer memory;
    std::string_view bytes;
  };
  // `file` without compression, filters or valid checksums, for libpng to convert its pixels.
  // It takes the place of any call of `row`.
  File plain_copy(std::string_view file);

 private:
  explicit PngScanlines(const PngLayout& layout);

  PngLayout layout_;
  Buffer filtered_;  // Each row begins with the number of its filter.
  Buffer lines_;
  char* line_;
  char* above_;
  size_t next_row_ = 0;
};

}  // namespace feedline::image
