// Projective transforms of a batch of images.
#include "image/warp.h"
#include "ops/axes.h"

namespace feedline {
namespace {

using image::ImageAxes;

template <typename T>
void render(const Call& call, const Attr& attrs, Column& result) {
  const auto fill = static_cast<image::Fill>(attrs["fill"].integer());
  const bool bilinear = attrs["bilinear"].flag();
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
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
}

// Takes images, their transforms, the result's height and width, and the value for beyond the edge.
Columns project(const Call& call, const Attr& attrs) {
  const DType dtype = call[0].dtype();
  Column result = allocate_rows(dtype, call.rows, false, [&](int64_t row) {
    const ImageAxes axes = ImageAxes::of_batch(call[0].shape(row));
    if (call[1].shape(row) != Shape{1, 8} && call[1].shape(row) != Shape{axes.count, 8}) {
      invalid("transforms must have the shape [1, 8] or [", axes.count, ", 8], not ",
              call[1].shape(row), ".");
    }
    const Shape size(call[2].integers(row));
    if (size.rank() != 2 || std::min(size[0], size[1]) < 1 || size[1] > INT32_MAX) {
      invalid("output_shape must be a positive height and width, below 2^31, not ", size, ".");
    }
    if (call[3].size(row) != 1) invalid("fill_value must be one number.");
    return Shape{axes.count, size[0], size[1], axes.channels};
  });
  const auto render_all = dtype == DType::kUInt8     ? &render<uint8_t>
                          : dtype == DType::kFloat32 ? &render<float>
                          : dtype == DType::kFloat64 ? &render<double>
                          : dtype == DType::kInt64   ? &render<int64_t>
                                                     : nullptr;
  if (render_all == nullptr) invalid("Images of ", dtype, " cannot be transformed.");
  render_all(call, attrs, result);
  return {result};
}

const Registration kProjection("projective_transform", with_attrs(project), {Layout::kAny}, kHeavy);

}  // namespace
}  // namespace feedline
