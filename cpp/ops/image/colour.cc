// Colour adjustments of float32 or uint8 images, and colour spaces for float32 and float64.
#include "image/colour.h"
#include "image/colour_space.h"
#include "image/image_axes.h"
#include "ops/op.h"
#include "tensor/rows.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

using image::ImageAxes;

// The amount that the second input gives for a row.
float amount_of(const Call& call, int64_t row) {
  if (call[1].size(row) != 1) {
    invalid("An adjustment must be one number, but has the shape ", call[1].shape(row), ".");
  }
  return *call[1].data<float>(row);
}

void check_three_channels(const Shape& shape) {
  if (shape.rank() == 0 || shape[shape.rank() - 1] != 3) {
    invalid("The last axis must have size 3, but the shape is ", shape, ".");
  }
}

template <auto kAdjust>
Columns adjust_pixels(const Call& call) {
  Column result = allocate_like(DType::kFloat32, call[0]);
  for (int64_t row = 0; row < call.rows; ++row) {
    const ImageAxes axes(call[0].shape(row));
    check_three_channels(call[0].shape(row));
    kAdjust(call[0].data<float>(row), axes.count * axes.height * axes.width, amount_of(call, row),
            result.mutable_data<float>(row));
  }
  return {result};
}

Columns contrast(const Call& call) {
  Column result = allocate_like(DType::kFloat32, call[0]);
  for (int64_t row = 0; row < call.rows; ++row) {
    const ImageAxes axes(call[0].shape(row));
    const float factor = amount_of(call, row);
    for (int64_t at = 0; at < call[0].size(row); at += axes.items()) {
      image::adjust_contrast(call[0].data<float>(row) + at, axes.height * axes.width, axes.channels,
                             factor, result.mutable_data<float>(row) + at);
    }
  }
  return {result};
}

Columns standardise_images(const Call& call) {
  Column result = allocate_like(DType::kFloat32, call[0]);
  for (int64_t row = 0; row < call.rows; ++row) {
    const int64_t items = ImageAxes(call[0].shape(row)).items();
    for (int64_t at = 0; at < call[0].size(row); at += items) {
      image::standardise(call[0].data<float>(row) + at, items,
                         result.mutable_data<float>(row) + at);
    }
  }
  return {result};
}

template <auto kRemap>
Columns remap_tones(const Call& call) {
  Column result = allocate_like(DType::kUInt8, call[0]);
  for (int64_t row = 0; row < call.rows; ++row) {
    const ImageAxes axes(call[0].shape(row));
    for (int64_t at = 0; at < call[0].size(row); at += axes.items()) {
      kRemap(call[0].data<uint8_t>(row) + at, axes.height * axes.width, axes.channels,
             result.mutable_data<uint8_t>(row) + at);
    }
  }
  return {result};
}

template <typename T, typename Convert>
void convert_each(const T* from, int64_t pixels, Convert convert, T* __restrict to) {
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    convert(from + 3 * pixel, to + Convert::kChannels * pixel);
  }
}

// `convert(from, to)` makes `Convert::kChannels` values from the three of one pixel.
template <typename Convert>
Columns convert_pixels(const Column& images, const Convert& convert) {
  Shape shape = images.shape();
  check_three_channels(shape);
  shape[shape.rank() - 1] = Convert::kChannels;
  Column result = Column::allocate(images.dtype(), images.rows(), shape);
  const int64_t pixels = images.rows() * images.size() / 3;
  if constexpr (Convert::kChannels == 1) {
    if (images.dtype() == DType::kUInt8) {
      vectorised<&convert_each<uint8_t, Convert>>()(images.data<uint8_t>(), pixels, convert,
                                                    result.mutable_data<uint8_t>());
      return {result};
    }
  }
  if (images.dtype() == DType::kFloat64) {
    convert_each(images.data<double>(), pixels, convert, result.mutable_data<double>());
  } else {
    vectorised<&convert_each<float, Convert>>()(images.data<float>(), pixels, convert,
                                                result.mutable_data<float>());
  }
  return {result};
}

Columns to_hsv(const Call& call) { return convert_pixels(call[0], image::RgbToHsv()); }

Columns from_hsv(const Call& call) { return convert_pixels(call[0], image::HsvToRgb()); }

// "weights" has three float64 for each channel of the result, which has one or three. Pixels
// that become one channel may be uint8.
Columns mix_channels(const Call& call, const Attr& attrs) {
  const std::span<const double> weights = attrs["weights"].tensor().items<double>();
  return weights.size() == 3 ? convert_pixels(call[0], image::MixChannels<1>(weights))
                             : convert_pixels(call[0], image::MixChannels<3>(weights));
}

// Rows are read where they lie: they are large, and packing them would be one more pass.
const Registration kHue("adjust_hue", stateless(adjust_pixels<image::adjust_hue>), {Layout::kAny});
const Registration kSaturation("adjust_saturation",
                               stateless(adjust_pixels<image::adjust_saturation>), {Layout::kAny});
const Registration kContrast("adjust_contrast", stateless(contrast), {Layout::kAny});
const Registration kStandardise("standardise_image", stateless(standardise_images), {Layout::kAny});
const Registration kAutocontrast("autocontrast", stateless(remap_tones<image::autocontrast>),
                                 {Layout::kAny});
const Registration kEqualize("equalize", stateless(remap_tones<image::equalize>), {Layout::kAny});
const Registration kToHsv("rgb_to_hsv", stateless(to_hsv));
const Registration kFromHsv("hsv_to_rgb", stateless(from_hsv));
const Registration kMix("mix_channels", with_attrs(mix_channels));

}  // namespace
}  // namespace feedline
