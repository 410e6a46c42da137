#include "ops/image/resize.h"

#include "image/image_axes.h"
#include "image/pass.h"
#include "ops/op.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// One image, or a batch of them. They are uint8 or float32, unless the method is the nearest.
Column resize_row(const image::ResizeRule& rule, const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  if (shape.rank() != 3 && shape.rank() != 4) {
    invalid("resize needs an image or a batch of them, with channels, not the shape ", shape, ".");
  }
  const image::ImageAxes from(shape);
  const image::Extent to = resized_extent(rule, from, call[1], row);
  const DType dtype = call[0].dtype();
  const int64_t count = from.count;
  Column images = Column::allocate(rule.method == image::Method::kNearest ? dtype : DType::kFloat32,
                                   count, to.shape());
  if (count > 0) {
    image::Pass pass(dtype, from);
    pass.resize(rule, to);
    for (int64_t index = 0; index < count; ++index) {
      pass.run(call[0].data(row) + index * from.items() * item_size(dtype),
               images.mutable_data(index));
    }
  }
  return shape.rank() == 4 ? images.reshaped(1, to.shape().with_leading(count)) : images;
}

Columns resize_images(const Call& call, const Attr& attrs) {
  const image::ResizeRule rule = read_resize_rule(attrs);
  std::vector<Columns> results(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) results[row] = {resize_row(rule, call, row)};
  return join_results(results);
}

const Registration kResize("resize_image", with_attrs(resize_images), {Layout::kAny}, kHeavy);

}  // namespace

image::ResizeRule read_resize_rule(const Attr& attrs) {
  return {.method = image::method_named(attrs["method"].text()),
          .corners = image::corners_named(attrs["corners"].text()),
          .antialias = attrs["antialias"].flag(),
          .preserve_aspect_ratio = attrs["preserve_aspect_ratio"].flag()};
}

image::Extent resized_extent(const image::ResizeRule& rule, const image::Extent& source,
                             const Column& sizes, int64_t row) {
  if (sizes.shape(row) != Shape{2}) {
    invalid("size must be [height, width], but its shape is ", sizes.shape(row), ".");
  }
  const std::vector<int64_t> size = sizes.integers(row);
  return rule.result(source, size[0], size[1]);
}

}  // namespace feedline
