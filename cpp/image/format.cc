#include "image/format.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace feedline::image {

Format format_of(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8\xFF")) return Format::kJpeg;
  if (bytes.starts_with("\x89PNG\r\n\x1A\n")) return Format::kPng;
  if (bytes.starts_with("GIF8")) return Format::kGif;
  if (bytes.starts_with("BM")) return Format::kBmp;
  if (bytes.size() >= 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WEBP") {
    return Format::kWebp;
  }
  return Format::kUnknown;
}

std::string to_string(Format format) {
  constexpr std::array kNames = {"unknown", "JPEG", "PNG", "GIF", "BMP", "WebP"};
  return kNames.at(static_cast<size_t>(format));
}

void check_pixels(int64_t height, int64_t width) {
  if (std::cmp_less_equal(height * width, max_pixels.get())) return;
  invalid("The image's header claims ", height, " by ", width, " pixels", max_pixels.advice());
}

}  // namespace feedline::image
