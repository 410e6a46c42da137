#include "image/sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

namespace feedline::image {
namespace {

template <typename Enum>
Enum named(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) invalid("Resizing has no setting ", quote(name), ".");
  return static_cast<Enum>(found - names.begin());
}

struct Axis {
  Axis(Corners rule, int64_t from, int64_t to)
      : corners(rule),
        last(from - 1),
        scale(rule == Corners::kAligned && to > 1
                  ? static_cast<float>(from - 1) / static_cast<float>(to - 1)
                  : static_cast<float>(from) / static_cast<float>(to)) {}

  float place(int64_t position) const {
    const auto at = static_cast<float>(position);
    return corners == Corners::kHalfPixel ? (at + 0.5F) * scale - 0.5F : at * scale;
  }
  int32_t nearest(int64_t position) const {
    const auto at = static_cast<float>(position);
    if (corners == Corners::kAligned) return clamped(std::llround(at * scale));
    return clamped(static_cast<int64_t>((corners == Corners::kHalfPixel ? at + 0.5F : at) * scale));
  }
  int32_t clamped(int64_t index) const {
    return static_cast<int32_t>(std::clamp<int64_t>(index, 0, last));
  }

  Corners corners;
  int64_t last;
  float scale;
};

int64_t ceil_of(float value) { return -floor_of(-value); }

double keys_cubic(double x, double a) {
  if (x >= 2) return 0;
  return x >= 1 ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a : ((a + 2) * x - (a + 3)) * x * x + 1;
}

float radius_of(Method method) {
  constexpr std::array<float, 8> kRadii = {1, 0, 2, 0, 3, 5, 1.5, 2};
  return kRadii.at(static_cast<size_t>(method));
}

double kernel_weight(Method method, double x) {
  const double radius = radius_of(method);
  if (x >= radius) return 0;
  switch (method) {
    case Method::kBilinear:
      return 1 - x;
    case Method::kBicubic:
      return keys_cubic(x, -0.5);
    case Method::kGaussian:
      return std::exp(-2 * x * x);
    case Method::kMitchell:
      return x >= 1 ? ((-7.0 / 18 * x + 2) * x - 10.0 / 3) * x + 16.0 / 9
                    : (7.0 / 6 * x - 2) * x * x + 8.0 / 9;
    default:
      const double angle = std::numbers::pi * x;
      return x <= 1e-3 ? 1 : radius * std::sin(angle) * std::sin(angle / radius) / (angle * angle);
  }
}

using TermList = std::vector<Filter::Term>;

void add_area_terms(const Axis& axis, int64_t position, TermList& terms) {
  const float begin = static_cast<float>(position) * axis.scale;
  const float end = static_cast<float>(position + 1) * axis.scale;
  for (int64_t index = floor_of(begin); index < ceil_of(end); ++index) {
    const auto left = static_cast<float>(index);
    const bool within = left < begin && left + 1 > end;
    const float overlap = within ? axis.scale : std::min(left + 1, end) - std::max(left, begin);
    terms.push_back({axis.clamped(index), overlap / axis.scale});
  }
}

// TensorFlow looks these weights up in a table of 1024 steps.
void add_cubic_terms(const Axis& axis, int64_t position, TermList& terms) {
  const float place = axis.place(position);
  const int64_t base = floor_of(place);
  const double fraction = std::nearbyint((place - static_cast<float>(base)) * 1024) / 1024;
  const bool half_pixel = axis.corners == Corners::kHalfPixel;
  for (int offset = -1; offset <= 2; ++offset) {
    const int32_t index = axis.clamped(base + offset);
    if (half_pixel && index != base + offset) continue;
    const double weight = keys_cubic(std::abs(offset - fraction), half_pixel ? -0.5 : -0.75);
    terms.push_back({index, static_cast<float>(weight)});
  }
}

void add_kernel_terms(const ResizeRule& rule, const Axis& axis, float step, int64_t position,
                      TermList& terms) {
  const float stretch = rule.antialias ? std::max(step, 1.0F) : 1.0F;
  const float centre = (static_cast<float>(position) + 0.5F) * step;
  const float reach = radius_of(rule.method) * stretch;
  const int32_t last = axis.clamped(floor_of(centre + reach - 0.5F));
  for (int32_t index = axis.clamped(ceil_of(centre - reach - 0.5F)); index <= last; ++index) {
    const float distance = std::abs((static_cast<float>(index) + 0.5F - centre) * (1 / stretch));
    terms.push_back({index, static_cast<float>(kernel_weight(rule.method, distance))});
  }
}

void normalise(std::span<Filter::Term> terms) {
  float total = 0;
  for (const Filter::Term& term : terms) total += term.weight;
  if (total == 0) return;
  for (Filter::Term& term : terms) term.weight /= total;
}

}  // namespace

Method method_named(std::string_view name) {
  constexpr std::array<std::string_view, 8> kNames = {"bilinear", "nearest",      "bicubic",
                                                      "area",     "lanczos3",     "lanczos5",
                                                      "gaussian", "mitchellcubic"};
  return named<Method>(kNames, name);
}

Corners corners_named(std::string_view name) {
  constexpr std::array<std::string_view, 3> kNames = {"half_pixel", "top_left", "aligned"};
  return named<Corners>(kNames, name);
}

Extent ResizeRule::result(const Extent& source, int64_t height, int64_t width) const {
  const auto usable = [](int64_t size) { return size > 0 && size < INT32_MAX; };
  if (!usable(source.height) || !usable(source.width) || !usable(source.channels) ||
      !usable(height) || !usable(width)) {
    invalid("Cannot resize an image of shape ", source.shape(), " to ", height, " by ", width,
            ": every size must be positive, and below 2^31.");
  }
  if (!preserve_aspect_ratio) return {height, width, source.channels};
  const auto old_height = static_cast<float>(source.height);
  const auto old_width = static_cast<float>(source.width);
  const float scale =
      std::min(static_cast<float>(height) / old_height, static_cast<float>(width) / old_width);
  return ResizeRule().result(source, std::llrint(scale * old_height),
                             std::llrint(scale * old_width));
}

bool is_one_run(const std::vector<Tap>& taps) {
  const auto gap = [](const Tap& tap, const Tap& next) { return next.low != tap.low + 1; };
  return std::adjacent_find(taps.begin(), taps.end(), gap) == taps.end();
}

std::vector<Tap> resize_taps(const ResizeRule& rule, int64_t from, int64_t to) {
  const Axis axis(rule.corners, from, to);
  std::vector<Tap> taps(to);
  for (int64_t position = 0; position < to; ++position) {
    if (rule.method == Method::kNearest) {
      taps[position] = {axis.nearest(position), axis.nearest(position), 0};
      continue;
    }
    const float place = axis.place(position);
    const int64_t low = floor_of(place);
    taps[position] = {axis.clamped(low), axis.clamped(ceil_of(place)),
                      place - static_cast<float>(low)};
  }
  return taps;
}

Filter resize_filter(const ResizeRule& rule, int64_t from, int64_t to) {
  const Axis axis(rule.corners, from, to);
  const float step = 1 / (static_cast<float>(to) / static_cast<float>(from));
  Filter filter;
  filter.starts.reserve(to + 1);
  filter.terms.reserve(static_cast<size_t>(2 * radius_of(rule.method) + 1) * to);
  for (int64_t position = 0; position < to; ++position) {
    if (rule.method == Method::kArea) {
      add_area_terms(axis, position, filter.terms);
    } else {
      if (rule.method == Method::kBicubic && !rule.antialias) {
        add_cubic_terms(axis, position, filter.terms);
      } else {
        add_kernel_terms(rule, axis, step, position, filter.terms);
      }
      normalise(std::span(filter.terms).subspan(filter.starts.back()));
    }
    // An area may have no width: between aligned corners of one pixel, or by rounding.
    if (filter.terms.size() == filter.starts.back()) {
      filter.terms.push_back({axis.nearest(position), 1});
    }
    filter.starts.push_back(filter.terms.size());
  }
  return filter;
}

}  // namespace feedline::image
