// Where resizing takes its samples along one axis. The arithmetic is float32, as in TensorFlow.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "image/region.h"

namespace feedline::image {

// Without a call of the C library, which std::floor needs on plain x86-64.
inline int64_t floor_of(float value) {
  const auto whole = static_cast<int64_t>(value);
  return whole - (static_cast<float>(whole) > value ? 1 : 0);
}

enum class Method : uint8_t {
  kBilinear,
  kNearest,
  kBicubic,
  kArea,
  kLanczos3,
  kLanczos5,
  kGaussian,
  kMitchell,
};

enum class Corners : uint8_t {
  kHalfPixel,  // The outer edges of the two images coincide.
  kTopLeft,    // The first pixels' centres do: TensorFlow 1's default.
  kAligned,    // The first and the last pixels' centres do.
};

struct ResizeRule {
  // Whether each value comes from at most two neighbours along an axis.
  bool has_taps() const {
    return method == Method::kNearest || (method == Method::kBilinear && !antialias);
  }
  // Whether it changes an image even if the size stays.
  bool blurs() const { return method == Method::kGaussian || method == Method::kMitchell; }
  // The size of the result when `height` by `width` is asked for. Throws if either is empty.
  Extent result(const Extent& source, int64_t height, int64_t width) const;

  Method method = Method::kBilinear;
  Corners corners = Corners::kHalfPixel;
  bool antialias = false;
  bool preserve_aspect_ratio = false;
};

Method method_named(std::string_view name);
Corners corners_named(std::string_view name);

// The value at `low`, moved by `fraction` of the way to that at `high`.
struct Tap {
  int32_t low;
  int32_t high;
  float fraction;
};

// Whether each tap starts right after the one before.
bool is_one_run(const std::vector<Tap>& taps);

// For a rule that has taps: one for each position in the result.
std::vector<Tap> resize_taps(const ResizeRule& rule, int64_t from, int64_t to);

// For the other rules: each position sums one or more terms, whose indices do not decrease.
struct Filter {
  struct Term {
    int32_t index;
    float weight;
  };

  std::span<const Term> at(size_t position) const {
    return {terms.data() + starts[position], terms.data() + starts[position + 1]};
  }

  std::vector<size_t> starts = {0};
  std::vector<Term> terms;
};

Filter resize_filter(const ResizeRule& rule, int64_t from, int64_t to);

}  // namespace feedline::image
