// Decodes and encodes PNG images. Every function may be called from any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "image/png_scanlines.h"
#include "image/region.h"
#include "tensor/column.h"

namespace feedline::image {

// One row of uint8, or of uint16 if `deep`. `channels` is 1 to 4, or 0 to follow the file.
Column decode_png(std::string_view bytes, int channels, bool deep);

// Decodes a window of a PNG image to uint8, row by row. For one thread; the bytes must outlive it.
class PngReader {
 public:
  // Reads the header.
  PngReader(std::string_view bytes, int channels);

  const Extent& extent() const { return extent_; }

  // Call once, with a window that the image holds. Throws if any of the image is damaged.
  void start(const Window& window);
  // The window's part of the image's row `y`, until the next call. `y` must never decrease.
  const char* row(int64_t y);

 private:
  std::string_view bytes_;
  Extent extent_;
  std::optional<PngScanlines> scanlines_;
  Column pixels_;  // Where there are no scanlines.
  Window window_{};
};

// The image has 1 to 4 channels. `compression` is zlib's level, or -1 for its default.
std::string encode_png(const char* pixels, const Extent& extent, bool deep, int compression);

}  // namespace feedline::image
