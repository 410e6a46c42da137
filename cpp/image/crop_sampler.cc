#include "image/crop_sampler.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/cancel.h"

namespace feedline::image {
namespace {

float draw_fraction(Philox& random) {
  return static_cast<float>(random.next() & 0x7FFFFF) * 0x1p-23F;
}

// Each number below `limit` is equally likely.
int64_t draw_below(int64_t limit, Philox& random) {
  const auto count = static_cast<uint32_t>(limit);
  const uint32_t surplus = -count % count;
  uint32_t word = random.next();
  while (word < surplus) word = random.next();
  return word % count;
}

// The cap lies beyond any image, and keeps the product of two sizes within 64 bits.
int64_t nearest_size(float size) { return std::llrint(std::min(size, 0x1p31F)); }

// The height is what is uniform, among those that give an area in the range.
std::optional<Rectangle> propose(int64_t image_height, int64_t image_width,
                                 const std::array<float, 2>& area_range, float aspect,
                                 Philox& random) {
  const auto pixels = [&](float share) {
    return share * static_cast<float>(image_width) * static_cast<float>(image_height);
  };
  const auto width_at = [&](int64_t height) {
    return nearest_size(static_cast<float>(height) * aspect);
  };
  const auto area_at = [&](int64_t height) {
    return static_cast<float>(height * width_at(height));
  };
  const float least_area = pixels(area_range[0]);
  const float most_area = pixels(area_range[1]);
  if (least_area > most_area) return std::nullopt;

  int64_t tallest = nearest_size(std::sqrt(most_area / aspect));
  if (width_at(tallest) > image_width) {
    tallest = static_cast<int64_t>((static_cast<double>(image_width) + 0.4999999) / aspect);
    if (width_at(tallest) > image_width) --tallest;
  }
  tallest = std::min(tallest, image_height);
  int64_t height = std::min(nearest_size(std::sqrt(least_area / aspect)), tallest);
  if (height < tallest) height += draw_below(tallest - height + 1, random);

  // Rounding may have carried the area just outside its range.
  if (area_at(height) < least_area) ++height;
  if (area_at(height) > most_area) --height;
  const int64_t width = width_at(height);
  if (area_at(height) < least_area || area_at(height) > most_area) return std::nullopt;
  if (height < 1 || height > image_height || width < 1 || width > image_width) return std::nullopt;

  const int64_t top = height < image_height ? draw_below(image_height - height, random) : 0;
  const int64_t left = width < image_width ? draw_below(image_width - width, random) : 0;
  return Rectangle{top, left, top + height, left + width};
}

float area_of(const Rectangle& box) {
  return static_cast<float>((box.bottom - box.top) * (box.right - box.left));
}

bool covers(const Rectangle& crop, const Rectangle& object, float coverage) {
  if (area_of(object) < 1) return false;
  const Rectangle common{std::max(crop.top, object.top), std::max(crop.left, object.left),
                         std::min(crop.bottom, object.bottom), std::min(crop.right, object.right)};
  const bool apart = common.top > common.bottom || common.left > common.right;
  return (apart ? 0 : area_of(common)) / area_of(object) >= coverage;
}

}  // namespace

Rectangle CropSampler::sample(int64_t height, int64_t width, std::span<const Rectangle> objects,
                              float coverage, Philox& random) const {
  for (int64_t attempt = 1; attempt <= attempts; ++attempt) {
    if (attempt % 4096 == 0) check_cancelled();
    const float aspect =
        draw_fraction(random) * (aspect_range[1] - aspect_range[0]) + aspect_range[0];
    const std::optional<Rectangle> crop = propose(height, width, area_range, aspect, random);
    const auto is_kept = [&](const Rectangle& object) { return covers(*crop, object, coverage); };
    if (crop && std::any_of(objects.begin(), objects.end(), is_kept)) return *crop;
  }
  return {0, 0, height, width};
}

}  // namespace feedline::image
