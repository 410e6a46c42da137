// Projective transforms of a batch of images.
#include "image/warp.h"
#include "ops/op.h"

namespace feedline {
namespace {

using image::ImageAxes;

// Takes images, their transforms, the result's height and width, and the value for beyond the edge.
struct Projection {
  explicit Projection(const Attr& attrs)
      : fill(static_cast<image::Fill>(attrs["fill"].integer())),
        bilinear(attrs["bilinear"].flag()) {}

  template <typename T>
  void render(const Call& call, int64_t row, Column& result) const {
    const ImageAxes from(call[0].shape(row));
    const ImageAxes to(result.shape(row));
    const std::vector<T> outside(from.channels, image::narrow_pixel<T>(*call[3].data<float>(row)));
    const int64_t transform_step = call[1].size(row) == 8 ? 0 : 8;
    for (int64_t at = 0; at < from.count; ++at) {
      image::Warp<T>(call[0].data<T>(row) + at * from.items(), from, outside.data(), fill, bilinear)
          .render(call[1].data<float>(row) + at * transform_step, to.height, to.width,
                  result.mutable_data<T>(row) + at * to.items());
    }
  }

  Columns operator()(const Call& call) const {
    std::vector<Shape> shapes;
    for (int64_t row = 0; row < call.rows; ++row) {
      const ImageAxes axes = ImageAxes::of_batch(call[0].shape(row));
      if (call[1].shape(row) != Shape{1, 8} && call[1].shape(row) != Shape{axes.count, 8}) {
        invalid("transforms must have the shape [1, 8] or [", axes.count, ", 8], not ",
                call[1].shape(row), ".");
      }
      const Shape size(call[2].integers(row));
      if (size.rank() != 2 || std::min(size[0], size[1]) < 1) {
        invalid("output_shape must be a positive height and width, not ", size, ".");
      }
      if (call[3].size(row) != 1) invalid("fill_value must be one number.");
      shapes.push_back({axes.count, size[0], size[1], axes.channels});
    }
    Column result = Column::allocate(call[0].dtype(), shapes);
    for (int64_t row = 0; row < call.rows; ++row) {
      if (result.size(row) == 0) continue;
      if (result.dtype() == DType::kUInt8) {
        render<uint8_t>(call, row, result);
      } else if (result.dtype() == DType::kFloat32) {
        render<float>(call, row, result);
      } else if (result.dtype() == DType::kFloat64) {
        render<double>(call, row, result);
      } else if (result.dtype() == DType::kInt64) {
        render<int64_t>(call, row, result);
      } else {
        invalid("Images of ", result.dtype(), " cannot be transformed.");
      }
    }
    return {result};
  }

  image::Fill fill;
  bool bilinear;
};

const Registration kProjection({.name = "projective_transform",
                                .make = [](const Attr& attrs) { return Projection(attrs); },
                                .inputs = {Layout::kAny},
                                .traits = {.heavy = true}});

}  // namespace
}  // namespace feedline
