// Flipping, turning and transposing images.

#include "image/image_axes.h"
#include "ops/array/window.h"
#include "ops/op.h"

namespace feedline {
namespace {

using image::ImageAxes;

// The source is flipped first, and then transposed.
struct Orientation {
  bool operator==(const Orientation&) const = default;

  bool left_right = false;
  bool up_down = false;
  bool transposed = false;
};

Window window_of(const ImageAxes& axes, Orientation orientation) {
  const int64_t line = axes.width * axes.channels;
  const int64_t down = orientation.up_down ? -line : line;
  const int64_t across = orientation.left_right ? -axes.channels : axes.channels;
  Window window;
  if (orientation.up_down) window.skip(axes.items() - line);
  if (orientation.left_right) window.skip(line - axes.channels);
  if (!orientation.transposed) window.add_axis(axes.height, down);
  window.add_axis(axes.width, across);
  if (orientation.transposed) window.add_axis(axes.height, down);
  window.add_axis(axes.channels, 1);
  return window;
}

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
    const size_t item = item_size(images.dtype());
    for (int64_t image = 0; image < axes.count; ++image) {
      const size_t at = image * axes.items() * item;
      const Window window = window_of(axes, choose(row, image));
      window.copy(images.data(row) + at, result.mutable_data(row) + at, item, 1, 0);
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

const Registration kLeftRight("flip_left_right", stateless(flip_left_right), {Layout::kAny});
const Registration kUpDown("flip_up_down", stateless(flip_up_down), {Layout::kAny});
const Registration kTranspose("transpose_image", stateless(transpose_image), {Layout::kAny});
const Registration kRot90("rot90", stateless(rot90), {Layout::kAny});

}  // namespace
}  // namespace feedline
