#include "image/pass.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.h"
#include "image/line_kernels.h"

namespace feedline::image {
namespace {

std::vector<Tap> each_position(int64_t count) {
  std::vector<Tap> taps(count);
  for (int32_t index = 0; index < count; ++index) taps[index] = {index, index, 0};
  return taps;
}

void keep(std::vector<Tap>& taps, int64_t first, int64_t count) {
  taps.resize(first + count);
  taps.erase(taps.begin(), taps.begin() + first);
}

void resample(std::vector<Tap>& taps, const ResizeRule& rule, int64_t count) {
  std::vector<Tap> result = resize_taps(rule, std::ssize(taps), count);
  for (Tap& tap : result) tap = {taps[tap.low].low, taps[tap.high].low, tap.fraction};
  taps = std::move(result);
}

// Taps run one way or the other, so the extremes are at the ends.
std::pair<int32_t, int32_t> span_of(const std::vector<Tap>& taps) {
  return std::minmax({taps.front().low, taps.front().high, taps.back().low, taps.back().high});
}

}  // namespace

Pass::Pass(DType dtype, const Extent& source)
    : source_dtype_(dtype),
      dtype_(dtype),
      source_width_(source.width),
      channels_(source.channels),
      rows_(each_position(source.height)),
      columns_(each_position(source.width)) {}

Window Pass::needed() const {
  const auto [top, bottom] = span_of(rows_);
  const auto [left, right] = span_of(columns_);
  return {top, left, bottom - top + 1, right - left + 1};
}

void Pass::crop(const Window& window) {
  keep(rows_, window.top, window.height);
  keep(columns_, window.left, window.width);
}

void Pass::flip_left_right() { std::reverse(columns_.begin(), columns_.end()); }

void Pass::resize(const ResizeRule& rule, const Extent& size) {
  if (rule.method != Method::kNearest) cast_to_float();
  if (size.height == std::ssize(rows_) && size.width == std::ssize(columns_)) return;
  resample(rows_, rule, size.height);
  resample(columns_, rule, size.width);
  blends_ = rule.method != Method::kNearest;
  if (blends_) before_ = std::exchange(after_, {});
}

void Pass::run(const RowSource& source, char* out) const {
  if (dtype_ == source_dtype_ && !blends_ && after_.empty()) {
    copy_pixels(source, out);
  } else {
    compute_pixels(source, reinterpret_cast<float*>(out));
  }
}

void Pass::run(const char* pixels, char* out) const {
  const size_t pixel = channels_ * item_size(source_dtype_);
  const char* first = pixels + needed().left * pixel;
  run([first, stride = source_width_ * pixel](int64_t y) { return first + y * stride; }, out);
}

void Pass::copy_pixels(const RowSource& source, char* out) const {
  const size_t pixel = channels_ * item_size(dtype_);
  const size_t stride = columns_.size() * pixel;
  const int64_t left = needed().left;
  const bool in_order = is_one_run(columns_);
  for (const Tap& row : rows_) {
    const char* from = source(row.low);
    if (in_order) {
      std::memcpy(out, from, stride);
    } else {
      for (size_t x = 0; x < columns_.size(); ++x) {
        copy_bytes(out + x * pixel, from + (columns_[x].low - left) * pixel, pixel);
      }
    }
    out += stride;
  }
}

void Pass::compute_pixels(const RowSource& source, float* out) const {
  LinePlan plan(source_dtype_, channels_, columns_, needed(), blends_, before_, after_);
  const LineKernels kernels = choose_line_kernels(plan);
  // The last two source rows, each already sampled along its width.
  std::array lines = {std::vector<float>(plan.padded_items), std::vector<float>(plan.padded_items)};
  std::array<int32_t, 2> held = {-1, -1};
  const auto line_of = [&](int32_t y) -> const float* {
    if (y == held[0]) return lines[0].data();
    if (y != held[1]) {
      std::swap(lines[0], lines[1]);
      held = {held[1], y};
      kernels.sample(plan, source(y), lines[1].data());
    }
    return lines[1].data();
  };
  for (const Tap& row : rows_) {
    const float* upper = line_of(row.low);
    kernels.finish(plan, upper, line_of(row.high), row.fraction, out);
    out += plan.items;
  }
}

}  // namespace feedline::image
