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

// The most pixels that a header may claim. Zero restores the default, 2^28.
int64_t max_pixels();
void set_max_pixels(int64_t count);
// Throws if an image of this size is beyond the limit.
void check_pixels(int64_t height, int64_t width);

}  // namespace feedline::image
