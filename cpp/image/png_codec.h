// Decodes and encodes PNG images. Every function may be called from any thread.
#pragma once

#include <string>
#include <string_view>

#include "image/region.h"
#include "tensor/column.h"

namespace feedline::image {

// What `decode_png` would give, from the header alone.
Extent png_extent(std::string_view bytes, int channels);

// One row of uint8, or of uint16 if `deep`. `channels` is 1 to 4, or 0 to follow the file.
Column decode_png(std::string_view bytes, int channels, bool deep);

// The image has 1 to 4 channels. `compression` is zlib's level, or -1 for its default.
std::string encode_png(const char* pixels, const Extent& extent, bool deep, int compression);

}  // namespace feedline::image
