// Cutting out and drawing boxes. A box is [top, left, bottom, right], where 0 is the centre of an
// image's first pixel and 1 that of its last.
#include <algorithm>
#include <cmath>

#include "image/image_axes.h"
#include "image/pass.h"
#include "ops/axes.h"

namespace feedline {
namespace {

using image::ImageAxes;

void check_finite(std::span<const float> boxes) {
  for (const float value : boxes) {
    if (!std::isfinite(value)) invalid("A box's coordinates must be finite, but one is ", value);
  }
}

// Those of a crop's points along one axis that lie inside the image.
struct Points {
  int64_t first = 0;
  std::vector<image::Tap> taps;
};

// `count` points from `start` to `end`, on an axis of `size` pixels.
Points spread(float start, float end, int64_t count, int64_t size, bool nearest) {
  const auto last = static_cast<float>(size - 1);
  const float spacing = count > 1 ? (end - start) * last / static_cast<float>(count - 1) : 0;
  const auto pixel = [size](float at) {
    return static_cast<int32_t>(std::min(static_cast<int64_t>(at), size - 1));
  };
  Points points;
  for (int64_t index = 0; index < count; ++index) {
    float at = count > 1 ? start * last + static_cast<float>(index) * spacing
                         : 0.5F * (start + end) * last;
    if (!(at >= 0 && at <= last)) continue;
    if (nearest) at = std::round(at);
    if (points.taps.empty()) points.first = index;
    points.taps.push_back({pixel(at), pixel(std::ceil(at)), at - std::floor(at)});
  }
  return points;
}

void cut_box(const char* pixels, DType dtype, const ImageAxes& from, const float* box,
             const ImageAxes& to, bool nearest, float outside, float* out) {
  const Points rows = spread(box[0], box[2], to.height, from.height, nearest);
  const Points columns = spread(box[1], box[3], to.width, from.width, nearest);
  const int64_t height = std::ssize(rows.taps);
  const int64_t line = std::ssize(columns.taps) * to.channels;
  const bool all_inside = height * line == to.items();
  if (!all_inside) std::fill_n(out, to.items(), outside);
  if (height * line == 0) return;

  image::Pass pass(dtype, from);
  pass.cast_to_float();
  pass.sample(rows.taps, columns.taps, !nearest);
  if (all_inside) {
    pass.run(pixels, reinterpret_cast<char*>(out));
    return;
  }
  Column inside = Column::allocate(DType::kFloat32, height, {line});
  pass.run(pixels, inside.mutable_data());
  for (int64_t y = 0; y < height; ++y) {
    std::copy_n(inside.data<float>(y), line,
                out + ((rows.first + y) * to.width + columns.first) * to.channels);
  }
}

// Takes uint8 or float32 images, boxes, the image of each box, and the crops' height and width.
Columns crop_and_resize(const Call& call, const Attr& attrs) {
  const bool nearest = attrs["nearest"].flag();
  const auto outside = static_cast<float>(attrs["outside"].real());
  Column result = allocate_rows(DType::kFloat32, call.rows, false, [&](int64_t row) {
    const int64_t channels = ImageAxes::of_batch(call[0].shape(row)).channels;
    const int64_t boxes = call[2].size(row);
    if (call[1].shape(row) != Shape{boxes, 4} && boxes + call[1].size(row) > 0) {
      invalid("For ", boxes, " box_indices, boxes must have the shape [", boxes, ", 4], not ",
              call[1].shape(row), ".");
    }
    check_finite(call[1].items<float>(row));
    const Shape size(call[3].integers(row));
    if (size.rank() != 2 || std::min(size[0], size[1]) < 1) {
      invalid("crop_size must be a positive height and width, not ", size, ".");
    }
    return Shape{boxes, size[0], size[1], channels};
  });
  for (int64_t row = 0; row < call.rows; ++row) {
    const ImageAxes from = ImageAxes::with_pixels(call[0].shape(row));
    if (std::max(from.height, from.width) > INT32_MAX) {
      invalid("An image's sides must be below 2^31, but the shape is ", call[0].shape(row), ".");
    }
    const ImageAxes to(result.shape(row));
    const float* box = call[1].data<float>(row);
    auto* out = result.mutable_data<float>(row);
    for (const int64_t index : call[2].integers(row)) {
      if (index < 0 || index >= from.count) {
        invalid("box_indices names image ", index, ", but there are ", from.count, ".");
      }
      const DType dtype = call[0].dtype();
      const char* pixels = call[0].data(row) + index * from.items() * item_size(dtype);
      cut_box(pixels, dtype, from, box, to, nearest, outside, out);
      box += 4;
      out += to.items();
    }
  }
  return {result};
}

constexpr float kWhite = 1;

// Edges beyond the image are left out, and so is a box that is upside down.
void draw_box(const float* box, const float* colour, const ImageAxes& axes, float* pixels) {
  const auto pixel = [](float share, int64_t size) {
    return static_cast<int64_t>(std::clamp(share * static_cast<float>(size - 1), -1e18F, 1e18F));
  };
  const int64_t top = pixel(box[0], axes.height);
  const int64_t left = pixel(box[1], axes.width);
  const int64_t bottom = pixel(box[2], axes.height);
  const int64_t right = pixel(box[3], axes.width);
  if (top > bottom || left > right) return;
  const auto paint = [&](int64_t first_y, int64_t last_y, int64_t first_x, int64_t last_x) {
    for (int64_t y = std::max<int64_t>(first_y, 0); y <= std::min(last_y, axes.height - 1); ++y) {
      for (int64_t x = std::max<int64_t>(first_x, 0); x <= std::min(last_x, axes.width - 1); ++x) {
        // A call to memmove would cost more than these few values.
        float* to = pixels + (y * axes.width + x) * axes.channels;
        for (int64_t channel = 0; channel < axes.channels; ++channel) to[channel] = colour[channel];
      }
    }
  };
  paint(top, top, left, right);
  paint(bottom, bottom, left, right);
  paint(top, bottom, left, left);
  paint(top, bottom, right, right);
}

// Takes float32 images, the boxes of each, the colours to take turns, and others in case of none.
Columns draw_boxes(const Call& call) {
  const ImageAxes axes = ImageAxes::of_batch(call[0].shape());
  const Shape& boxes = call[1].shape();
  const Column& colours = call[2].size() > 0 ? call[2] : call[3];
  const Shape& palette = colours.shape();
  const bool white = axes.channels == 1 && call[2].size() == 0;
  if (axes.channels != 1 && axes.channels != 3 && axes.channels != 4) {
    invalid("Boxes are drawn on 1, 3 or 4 channels, not on ", axes.channels, ".");
  }
  if (boxes.rank() != 3 || boxes[0] != axes.count || boxes[2] != 4) {
    invalid("boxes must have the shape [", axes.count, ", boxes, 4], not ", boxes, ".");
  }
  if (palette.rank() != 2 || palette[1] < axes.channels) {
    invalid("colors must have the shape [colours, ", axes.channels, "], not ", palette, ".");
  }
  Column result = Column::allocate(DType::kFloat32, call.rows, call[0].shape());
  for (int64_t row = 0; row < call.rows; ++row) {
    check_finite(call[1].items<float>(row));
    auto* pixels = result.mutable_data<float>(row);
    std::copy_n(call[0].data<float>(row), call[0].size(), pixels);
    for (int64_t box = 0; box < axes.count * boxes[1]; ++box) {
      const float* colour = colours.data<float>(row) + box % boxes[1] % palette[0] * palette[1];
      draw_box(call[1].data<float>(row) + 4 * box, white ? &kWhite : colour, axes,
               pixels + box / boxes[1] * axes.items());
    }
  }
  return {result};
}

const Registration kCropAndResize("crop_and_resize", with_attrs(crop_and_resize), {Layout::kAny},
                                  kHeavy);
const Registration kDrawBoxes("draw_boxes", stateless(draw_boxes), {Layout::kUniform});

}  // namespace
}  // namespace feedline
