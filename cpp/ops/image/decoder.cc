#include "ops/image/decoder.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "image/format.h"
#include "image/pass.h"
#include "image/png_codec.h"
#include "ops/axes.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

using image::Format;

[[noreturn]] void fail_as_unknown(std::string_view bytes) {
  if (bytes.empty()) invalid("Expected an image, but the string is empty.");
  invalid("Expected a JPEG, PNG, GIF, BMP or WebP image, but found ", bytes.size(),
          " bytes that begin with ", quote(bytes.substr(0, 12)),
          ". For raw pixels, use decode_raw.");
}

template <typename From>
Column as_unit_floats(const Column& pixels) {
  Column result = Column::allocate(DType::kFloat32, 1, pixels.shape());
  const auto scale = static_cast<float>(1.0 / std::numeric_limits<From>::max());
  auto* to = result.mutable_data<float>();
  for (const From value : pixels.items<From>()) *to++ = static_cast<float>(value) * scale;
  return result;
}

Column widened(const Column& pixels, DType dtype) {
  if (pixels.dtype() == dtype) return pixels;
  if (pixels.dtype() == DType::kUInt16) return as_unit_floats<uint16_t>(pixels);
  if (dtype == DType::kFloat32) return as_unit_floats<uint8_t>(pixels);
  Column result = Column::allocate(DType::kUInt16, 1, pixels.shape());
  auto* to = result.mutable_data<uint16_t>();
  for (const uint8_t value : pixels.items<uint8_t>()) *to++ = value << 8;
  return result;
}

Column cropped(const Column& pixels, const Column& windows, int64_t row) {
  const image::Extent extent{pixels.shape()[0], pixels.shape()[1], pixels.shape()[2]};
  const image::Window window = ImageDecoder::window(windows, row, extent);
  image::Pass pass(pixels.dtype(), extent);
  pass.crop(window);
  Column result = Column::allocate(pixels.dtype(), 1, pass.extent().shape());
  pass.run(pixels.data(), result.mutable_data());
  return result;
}

Column shape_column(const Shape& shape, DType dtype) {
  Column result = Column::allocate(dtype, 1, {shape.rank()});
  for (int axis = 0; axis < shape.rank(); ++axis) set_integer(result, 0, axis, shape[axis]);
  return result;
}

template <typename Work>
Kernel for_each_image(const Attr& attrs, Work work) {
  return [decoder = ImageDecoder(attrs), work](const Call& call) {
    std::vector<Columns> results(call.rows);
    try {
      for (int64_t row = 0; row < call.rows; ++row)
        results[row] = {work(decoder, call.inputs, row)};
    } catch (Error& error) {
      decoder.name_feature(error);
      throw;
    }
    return join_results(results);
  };
}

Kernel make_decode(const Attr& attrs) {
  return for_each_image(attrs, std::mem_fn(&ImageDecoder::decode));
}

// With "stored", a JPEG's shape counts the components in the file, and is beyond no limit.
Kernel make_shape(const Attr& attrs) {
  return for_each_image(attrs, [dtype = attrs["out_type"].dtype(), stored = attrs["stored"].flag()](
                                   const ImageDecoder& decoder, std::span<const Column> inputs,
                                   int64_t row) {
    const std::string_view bytes = ImageDecoder::contents(inputs[0], row);
    const bool as_stored = stored && image::format_of(bytes) == Format::kJpeg;
    return shape_column(
        as_stored ? image::stored_jpeg_extent(bytes).shape() : decoder.shape(inputs, row), dtype);
  });
}

Columns is_jpeg(const Call& call) {
  Column result = Column::allocate(DType::kBool, call.rows, call[0].shape());
  const auto* strings = call[0].data<std::string_view>();
  std::transform(strings, strings + call.rows * call[0].size(), result.mutable_data<bool>(),
                 [](std::string_view bytes) { return image::format_of(bytes) == Format::kJpeg; });
  return {result};
}

const Registration kDecode("decode_image", make_decode, {Layout::kAny}, kHeavy);
const Registration kShape("image_shape", make_shape, {Layout::kAny});
const Registration kIsJpeg("is_jpeg", stateless(is_jpeg));

}  // namespace

ImageDecoder::ImageDecoder(const Attr& attrs)
    : jpeg_{.channels = static_cast<int>(attrs["channels"].integer()),
            .ratio = static_cast<int>(attrs["ratio"].integer()),
            .fancy_upsampling = attrs["fancy_upsampling"].flag(),
            .accurate_dct = attrs["accurate_dct"].flag(),
            .recover_truncated = attrs["recover_truncated"].flag(),
            .acceptable_fraction = static_cast<float>(attrs["acceptable_fraction"].real())},
      dtype_(attrs["dtype"].dtype()),
      feature_(attrs["feature"].is_none() ? "" : quote(attrs["feature"].text())),
      other_formats_(attrs["other_formats"].object<Callback>()) {
  const std::string frames = attrs["frames"].text();
  frames_ = frames == "one"        ? Frames::kOne
            : frames == "first"    ? Frames::kFirst
            : frames == "animated" ? Frames::kAnimated
                                   : Frames::kAll;
}

std::string_view ImageDecoder::contents(const Column& column, int64_t row) {
  if (column.dtype() != DType::kString || column.shape(row).rank() != 0) {
    invalid("An encoded image is one string, not ", column.dtype(), " of shape ", column.shape(row),
            ". Decode images before batching them.");
  }
  return *column.data<std::string_view>(row);
}

image::Window ImageDecoder::window(const Column& column, int64_t row, const image::Extent& extent) {
  if (column.shape(row) != Shape{4}) {
    invalid("crop_window must be [top, left, height, width], but its shape is ", column.shape(row),
            ".");
  }
  const std::vector<int64_t> sides = column.integers(row);
  const image::Window window{sides[0], sides[1], sides[2], sides[3]};
  if (!extent.holds(window)) {
    invalid("The crop window ", Shape(sides), " (top, left, height, width) is empty, or is not ",
            "inside the image of ", extent.height, " by ", extent.width, " pixels.");
  }
  return window;
}

void ImageDecoder::name_feature(Error& error) const {
  if (!feature_.empty()) error.message = join_text("Feature ", feature_, ": ", error.message);
}

Shape ImageDecoder::with_frames(const Shape& still) const {
  return frames_ == Frames::kAll ? still.with_leading(1) : still;
}

Column ImageDecoder::decode(std::span<const Column> inputs, int64_t row) const {
  const std::string_view bytes = contents(inputs[0], row);
  const Format format = image::format_of(bytes);
  if (format == Format::kUnknown) fail_as_unknown(bytes);
  Column pixels = format == Format::kJpeg ? decode_jpeg(inputs, row)
                  : format == Format::kPng
                      ? image::decode_png(bytes, jpeg_.channels, dtype_ != DType::kUInt8)
                      : decode_in_python(inputs[0], row);
  if (inputs.size() > 1 && format != Format::kJpeg) pixels = cropped(pixels, inputs[1], row);
  if (pixels.shape().rank() == 3) pixels = pixels.reshaped(1, with_frames(pixels.shape()));
  return widened(pixels, dtype_);
}

Shape ImageDecoder::shape(std::span<const Column> inputs, int64_t row) const {
  const std::string_view bytes = contents(inputs[0], row);
  const Format format = image::format_of(bytes);
  if (format != Format::kJpeg && format != Format::kPng) return decode(inputs, row).shape();
  const image::Extent extent = format == Format::kJpeg
                                   ? image::JpegReader(bytes, jpeg_).extent()
                                   : image::PngReader(bytes, jpeg_.channels).extent();
  const image::Window part = inputs.size() > 1 ? window(inputs[1], row, extent) : extent.whole();
  return with_frames({part.height, part.width, extent.channels});
}

Column ImageDecoder::decode_jpeg(std::span<const Column> inputs, int64_t row) const {
  image::JpegReader reader(contents(inputs[0], row), jpeg_);
  const image::Extent& extent = reader.extent();
  const image::Window part = inputs.size() > 1 ? window(inputs[1], row, extent) : extent.whole();
  reader.start(part, image::JpegReader::Edges::kAlone);
  Column pixels = Column::allocate(DType::kUInt8, 1, {part.height, part.width, extent.channels});
  const int64_t stride = part.width * extent.channels;
  for (int64_t y = 0; y < part.height; ++y) {
    std::memcpy(pixels.mutable_data() + y * stride, reader.row(part.top + y), stride);
  }
  reader.finish();
  return pixels;
}

// The function takes the bytes and [channels, most frames], and gives frames and a complaint.
Column ImageDecoder::decode_in_python(const Column& contents, int64_t row) const {
  Column settings = Column::allocate(DType::kInt64, 1, {2});
  settings.mutable_data<int64_t>()[0] = jpeg_.channels;
  settings.mutable_data<int64_t>()[1] = frames_ == Frames::kFirst ? 1
                                        : frames_ == Frames::kOne ? 2
                                                                  : INT64_MAX;
  const Columns results = other_formats_->call({contents.slice(row, 1), settings}, 0);
  const std::string_view complaint = *results.at(1).data<std::string_view>();
  if (!complaint.empty()) invalid(complaint);

  const Column& frames = results[0];
  const Format format = image::format_of(*contents.data<std::string_view>(row));
  if (frames_ == Frames::kAll || (frames_ == Frames::kAnimated && format != Format::kBmp)) {
    return frames;
  }
  if (frames.shape()[0] != 1) {
    invalid("Expected a still image, but found an animated ", format,
            ". Use decode_image, with expand_animations=False for the first frame.");
  }
  return frames.reshaped(1, frames.shape().from(1));
}

}  // namespace feedline
