// Encodes JPEG images. May be called from any thread.
#pragma once

#include <cstdint>
#include <string>

#include "image/region.h"

namespace feedline::image {

struct JpegStyle {
  int quality = 95;
  bool progressive = false;
  bool optimize_size = false;
  bool chroma_downsampling = true;
  bool density_in_cm = false;
  uint16_t x_density = 300;
  uint16_t y_density = 300;
  std::string xmp_metadata;
};

// The image has 1 or 3 channels.
std::string encode_jpeg(const uint8_t* pixels, const Extent& extent, const JpegStyle& style);

}  // namespace feedline::image
