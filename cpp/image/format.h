// What all codecs share. Every function may be called from any thread.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace feedline::image {

enum class Format : uint8_t { kUnknown, kJpeg, kPng, kGif, kBmp, kWebp };

// Judges by the first bytes.
Format format_of(std::string_view bytes);
std::string to_string(Format format);

// Throws if an image of this size is beyond `max_pixels`.
void check_pixels(int64_t height, int64_t width);

}  // namespace feedline::image
