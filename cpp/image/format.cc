#include "image/format.h"

#include <array>
#include <atomic>

#include "base/error.h"

namespace feedline::image {
namespace {

constexpr int64_t kDefaultMaxPixels = int64_t{1} << 28;

std::atomic<int64_t> pixel_limit{kDefaultMaxPixels};

}  // namespace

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

int64_t max_pixels() { return pixel_limit.load(std::memory_order_relaxed); }

void set_max_pixels(int64_t count) {
  pixel_limit.store(count > 0 ? count : kDefaultMaxPixels, std::memory_order_relaxed);
}

void check_pixels(int64_t height, int64_t width) {
  if (height * width <= max_pixels()) return;
  invalid("The image's header claims ", height, " by ", width, " pixels, but the limit is ",
          max_pixels(), " in all. If that size is right, raise the limit with ",
          "feedline.configure(max_pixels=...).");
}

}  // namespace feedline::image
