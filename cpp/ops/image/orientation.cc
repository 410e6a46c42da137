// Flipping, turning and transposing images.
#include <algorithm>

#include "image/image_axes.h"
#include "image/orientation.h"
#include "ops/op.h"

namespace feedline {
namespace {

using image::ImageAxes;
using image::Orientation;

// Says what becomes of one image of one row. A row's images are all transposed, or none is.
using Choice = std::function<Orientation(int64_t row, int64_t image)>;

Columns reoriented(const Column& images, const Choice& choose) {
  std::vector<Shape> shapes;
  bool changes = false;
  for (int64_t row = 0; row < images.rows(); ++row) {
    Shape shape = images.shape(row);
    const ImageAxes axes = ImageAxes::with_pixels(shape);
    for (int64_t image = 0; image < axes.count; ++image) {
      changes = changes || choose(row, image) != Orientation();
    }
    if (choose(row, 0).transposed) {
      std::swap(shape[shape.rank() - 3], shape[shape.rank() - 2]);
      changes = true;
    }
    shapes.push_back(shape);
  }
  if (!changes) return {images};

  Column result = Column::allocate(images.dtype(), shapes);
  for (int64_t row = 0; row < images.rows(); ++row) {
    const ImageAxes axes(images.shape(row));
    const auto pixel_bytes = axes.channels * static_cast<int64_t>(item_size(images.dtype()));
    for (int64_t image = 0; image < axes.count; ++image) {
      const int64_t at = image * axes.height * axes.width * pixel_bytes;
      image::reorient(images.data(row) + at, axes.height, axes.width, pixel_bytes,
                      choose(row, image), result.mutable_data(row) + at);
    }
  }
  return {result};
}

// The second input says whether to flip: one boolean, or one for each image of a batch.
Columns flip(const Call& call, Orientation flipped) {
  const Column& wanted = call[1];
  for (int64_t row = 0; row < call.rows; ++row) {
    const int64_t count = ImageAxes(call[0].shape(row)).count;
    if (wanted.dtype() != DType::kBool || (wanted.size(row) != 1 && wanted.size(row) != count)) {
      invalid("Flipping ", count, " images takes one boolean, or one for each.");
    }
  }
  return reoriented(call[0], [&](int64_t row, int64_t image) {
    const auto flags = wanted.items<uint8_t>(row);
    return !flags.empty() && flags[flags.size() == 1 ? 0 : image] != 0 ? flipped : Orientation();
  });
}

Columns flip_left_right(const Call& call) { return flip(call, {.left_right = true}); }

Columns flip_up_down(const Call& call) { return flip(call, {.up_down = true}); }

Columns transpose_image(const Call& call) {
  return reoriented(call[0], [](int64_t, int64_t) { return Orientation{.transposed = true}; });
}

// The second input counts quarter turns, anticlockwise.
Columns rot90(const Call& call) {
  return reoriented(call[0], [&](int64_t row, int64_t) {
    const int64_t turns = call[1].integer(row) & 3;
    return Orientation{turns == 1 || turns == 2, turns >= 2, turns % 2 == 1};
  });
}

const Registration kLeftRight({.name = "flip_left_right",
                               .make = stateless(flip_left_right),
                               .inputs = {Layout::kAny}});
const Registration kUpDown({.name = "flip_up_down",
                            .make = stateless(flip_up_down),
                            .inputs = {Layout::kAny}});
const Registration kTranspose({.name = "transpose_image",
                               .make = stateless(transpose_image),
                               .inputs = {Layout::kAny}});
const Registration kRot90({.name = "rot90", .make = stateless(rot90), .inputs = {Layout::kAny}});

}  // namespace
}  // namespace feedline
