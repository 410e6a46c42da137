// PNG stores each byte as its difference from a guess, which a row's filter makes from the bytes to
// its left and above it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline::image {

enum class PngFilter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// All three rows must have this much memory behind their last byte.
inline constexpr size_t kPngRowSlack = 8;

void undo_png_filter(PngFilter filter, const char* stored, const char* above, size_t bytes,
                     size_t pixel_bytes, char* row);

}  // namespace feedline::image
