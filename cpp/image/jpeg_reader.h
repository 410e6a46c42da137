// Decodes a window of a JPEG image, row by row. For one thread; the bytes must outlive it.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/buffer.h"
#include "image/region.h"

namespace feedline::image {

struct JpegOptions {
  int channels = 0;  // 1, 3, or 0 to follow the file.
  int ratio = 1;
  bool fancy_upsampling = true;
  bool accurate_dct = false;
  // What a cut file lacks is grey.
  bool recover_truncated = false;
  // Otherwise it is black, provided that this share of the rows is there.
  float acceptable_fraction = 1;
};

// The size in the header, with the number of components that are stored.
Extent stored_jpeg_extent(std::string_view bytes);

class JpegReader {
 public:
  enum class Edges : uint8_t {
    kAsInWhole,  // The pixels are those of the whole image.
    kAlone,      // Chroma is upsampled from within the window, as by decode_and_crop_jpeg.
  };

  // Reads the header.
  JpegReader(std::string_view bytes, const JpegOptions& options);
  ~JpegReader();

  const Extent& extent() const { return extent_; }

  // Call once, with a window that the image holds.
  void start(const Window& window, Edges edges);
  // The window's part of the image's row `y`, until the next call. `y` must never decrease.
  const char* row(int64_t y);
  // Throws if decoding the whole image would, so the outcome does not depend on the window.
  void finish();

 private:
  struct Codec;
  friend Extent stored_jpeg_extent(std::string_view bytes);

  void read_through(int64_t y);

  std::unique_ptr<Codec> codec_;
  JpegOptions options_;
  Extent extent_{};
  // Whether no row can fail, so that those outside the window need not be decoded.
  bool sound_ = false;
  bool ran_out_ = false;
  Buffer memory_;
  uint8_t* line_ = nullptr;
  size_t window_offset_ = 0;
};

}  // namespace feedline::image
