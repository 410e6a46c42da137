// Choosing a window of an image, and padding one. Windows are worked out from shapes alone, and
// left for "slice" to cut, so that the planner can decode only what lies inside them.
#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>

#include "image/crop_sampler.h"
#include "image/image_axes.h"
#include "ops/math/draws.h"
#include "ops/op.h"

namespace feedline {
namespace {

using image::CropSampler;
using image::ImageAxes;
using image::Rectangle;

constexpr int64_t kLargestSide = std::numeric_limits<int32_t>::max();

// Four inputs, from `first` on, that place a box in an image.
struct Box : image::Window {
  Box(const Call& call, size_t first, int64_t row)
      : image::Window{call[first].integer(row), call[first + 1].integer(row),
                      call[first + 2].integer(row), call[first + 3].integer(row)} {
    if (top < 0 || left < 0) {
      invalid("Offsets cannot be negative, but they are ", top, " and ", left, ".");
    }
    if (std::min(height, width) < 1 || std::max(height, width) > kLargestSide) {
      invalid("An image cannot be ", height, " by ", width, " pixels.");
    }
  }

  void check_fit(int64_t inner_height, int64_t inner_width, int64_t outer_height,
                 int64_t outer_width) const {
    if (top > outer_height - inner_height || left > outer_width - inner_width) {
      invalid(inner_height, " by ", inner_width, " pixels at row ", top, " and column ", left,
              " do not fit into ", outer_height, " by ", outer_width, ".");
    }
  }
};

// Takes an image's shape and a box. Gives the `begin` and `size` of the slice.
Columns crop_window(const Call& call) {
  const int64_t rank = call[0].size();
  Column begins = Column::allocate(DType::kInt32, call.rows, {rank});
  Column sizes = Column::allocate(DType::kInt32, call.rows, {rank});
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape shape(call[0].integers(row));
    const ImageAxes axes = ImageAxes::with_pixels(shape);
    const Box box(call, 1, row);
    box.check_fit(box.height, box.width, axes.height, axes.width);
    auto* begin = begins.mutable_data<int32_t>(row);
    auto* size = sizes.mutable_data<int32_t>(row);
    std::fill_n(begin, rank, 0);
    std::copy(shape.begin(), shape.end(), size);
    begin[rank - 3] = static_cast<int32_t>(box.top);
    begin[rank - 2] = static_cast<int32_t>(box.left);
    size[rank - 3] = static_cast<int32_t>(box.height);
    size[rank - 2] = static_cast<int32_t>(box.width);
  }
  return {begins, sizes};
}

// Takes a shape, a crop's shape, and a large random integer for each axis. Gives the `begin`.
Columns random_crop_begin(const Call& call) {
  const int64_t rank = call[0].size();
  Column begins = Column::allocate(DType::kInt32, call.rows, {rank});
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape shape(call[0].integers(row));
    const Shape crop(call[1].integers(row));
    const std::vector<int64_t> draws = call[2].integers(row);
    const auto fits = [](int64_t part, int64_t whole) { return part >= 0 && part <= whole; };
    if (std::ssize(draws) != rank ||
        !std::equal(crop.begin(), crop.end(), shape.begin(), shape.end(), fits)) {
      invalid("A crop of shape ", crop, " does not fit into the shape ", shape, ".");
    }
    for (int axis = 0; axis < rank; ++axis) {
      begins.mutable_data<int32_t>(row)[axis] =
          static_cast<int32_t>(draws[axis] % (shape[axis] - crop[axis] + 1));
    }
  }
  return {begins};
}

// Takes an image, its place on the canvas, and the canvas's height and width.
Columns pad_image(const Call& call) {
  const Column& images = call[0];
  std::vector<Shape> shapes;
  bool grows = false;
  for (int64_t row = 0; row < call.rows; ++row) {
    Shape shape = images.shape(row);
    const ImageAxes axes = ImageAxes::with_pixels(shape);
    const Box box(call, 1, row);
    box.check_fit(axes.height, axes.width, box.height, box.width);
    shape[shape.rank() - 3] = box.height;
    shape[shape.rank() - 2] = box.width;
    grows = grows || shape != images.shape(row);
    shapes.push_back(shape);
  }
  if (!grows) return {images};

  Column result = Column::allocate(images.dtype(), shapes);
  for (int64_t row = 0; row < call.rows; ++row) {
    const ImageAxes axes(images.shape(row));
    const Box box(call, 1, row);
    const size_t pixel_bytes = axes.channels * item_size(images.dtype());
    const size_t line_bytes = axes.width * pixel_bytes;
    char* canvas = result.mutable_data(row);
    std::memset(canvas, 0, result.row_bytes(row));
    for (int64_t line = 0; line < axes.count * axes.height; ++line) {
      const int64_t y = line / axes.height * box.height + box.top + line % axes.height;
      std::memcpy(canvas + (y * box.width + box.left) * pixel_bytes,
                  images.data(row) + line * line_bytes, line_bytes);
    }
  }
  return {result};
}

// Takes an image's shape, boxes around its objects, the share of one that must be kept, and a seed
// in the stateless form, or else the steps for derive_seed. Gives the slice's `begin` and `size`,
// and the crop as a box.
class DistortedBox {
 public:
  explicit DistortedBox(const Attr& attrs)
      : sampler_{range_of(attrs["aspect_range"]), range_of(attrs["area_range"]),
                 attrs["attempts"].integer()},
        image_is_object_(attrs["image_is_object"].flag()),
        seed_(attrs["seed"].is_none() ? std::nullopt : std::optional(attrs["seed"].integer())),
        seeded_(attrs["seeded"].flag()) {}

  Columns operator()(const Call& call) const {
    Column begins = Column::allocate(DType::kInt64, call.rows, {3});
    Column sizes = Column::allocate(DType::kInt64, call.rows, {3});
    Column boxes = Column::allocate(DType::kFloat32, call.rows, {1, 1, 4});
    for (int64_t row = 0; row < call.rows; ++row) {
      const Shape shape(call[0].integers(row));
      if (call[0].shape(row) != Shape{3} || std::min(shape[0], shape[1]) < 1 ||
          std::max(shape[0], shape[1]) > kLargestSide) {
        invalid("image_size must be a positive height and width, and channels, not ", shape, ".");
      }
      if (call[2].size(row) != 1 || !(*call[2].data<float>(row) >= 0)) {
        invalid("min_object_covered must be one number, and not a negative one.");
      }
      Philox random = seed_ ? Philox(derive_seed(*seed_, call.inputs.subspan(3), row),
                                     call.keys[row].for_draw(seeded_))
                            : Stream(call[3], row).open();
      const Rectangle crop = sampler_.sample(shape[0], shape[1], objects_of(call[1], row, shape),
                                             *call[2].data<float>(row), random);
      const auto share = [&shape](int64_t pixels, int axis) {
        return static_cast<float>(pixels) / static_cast<float>(shape[axis]);
      };
      store<int64_t>({crop.top, crop.left, 0}, begins, row);
      store<int64_t>({crop.bottom - crop.top, crop.right - crop.left, -1}, sizes, row);
      store({share(crop.top, 0), share(crop.left, 1), share(crop.bottom, 0), share(crop.right, 1)},
            boxes, row);
    }
    return {begins, sizes, boxes};
  }

 private:
  static std::array<float, 2> range_of(const Attr& pair) {
    return {static_cast<float>(pair.list().at(0).real()),
            static_cast<float>(pair.list().at(1).real())};
  }

  template <typename T>
  static void store(std::initializer_list<T> values, Column& column, int64_t row) {
    std::copy(values.begin(), values.end(), column.mutable_data<T>(row));
  }

  std::vector<Rectangle> objects_of(const Column& boxes, int64_t row, const Shape& image) const {
    const Shape& shape = boxes.shape(row);
    if (shape.rank() != 3 || shape[2] != 4) {
      invalid("bounding_boxes must have the shape [batch, boxes, 4], not ", shape, ".");
    }
    const auto pixel = [&image](float share, int axis) {
      if (!(share >= 0 && share <= 1)) {
        invalid("A box's coordinates must lie between 0 and 1, but one is ", share, ".");
      }
      return static_cast<int64_t>(share * static_cast<float>(image[axis]));
    };
    std::vector<Rectangle> objects;
    for (int64_t at = 0; at < boxes.size(row); at += 4) {
      const float* box = boxes.data<float>(row) + at;
      objects.push_back({pixel(box[0], 0), pixel(box[1], 1), pixel(box[2], 0), pixel(box[3], 1)});
    }
    if (!objects.empty()) return objects;
    if (!image_is_object_) {
      invalid("There are no bounding boxes. Pass use_image_if_no_bounding_boxes=True.");
    }
    return {{0, 0, image[0], image[1]}};
  }

  CropSampler sampler_;
  bool image_is_object_;
  std::optional<int64_t> seed_;
  bool seeded_;
};

const Registration kCropWindow("crop_window", stateless(crop_window),
                               {Layout::kUniform, Layout::kAny});
const Registration kRandomCrop("random_crop_begin", stateless(random_crop_begin),
                               {Layout::kUniform, Layout::kAny});
const Registration kPad("pad_image", stateless(pad_image), {Layout::kAny});
const Registration kDistorted("distorted_box", make_kernel<DistortedBox>, {Layout::kAny},
                              {.keyed = true});
const Registration kStatelessDistorted("stateless_distorted_box", make_kernel<DistortedBox>,
                                       {Layout::kAny});

}  // namespace
}  // namespace feedline
