// The settings of a "decode_image" operation, and what it does. Any thread may use it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "image/jpeg_reader.h"
#include "ops/op.h"

namespace feedline {

class ImageDecoder {
 public:
  explicit ImageDecoder(const Attr& attrs);

  // The bytes of a row, which must be one string.
  static std::string_view contents(const Column& column, int64_t row);
  // A row of [top, left, height, width], which must lie in the image.
  static image::Window window(const Column& column, int64_t row, const image::Extent& extent);

  // The result of the operation for one row. Its optional second input is a crop window.
  Column decode(std::span<const Column> inputs, int64_t row) const;
  // The shape of that result. Only the header is read, unless the format is a rare one.
  Shape shape(std::span<const Column> inputs, int64_t row) const;

  // Whether the result is just what a JpegReader or a PngReader gives, for a file of their format.
  bool gives_plain_pixels() const { return dtype_ == DType::kUInt8 && frames_ != Frames::kAll; }
  const image::JpegOptions& jpeg_options() const { return jpeg_; }

  // Says in `error` which feature held the image, if that is known.
  void name_feature(Error& error) const;

 private:
  // Which results have an axis of frames.
  enum class Frames : uint8_t {
    kOne,       // None, and an animation is refused.
    kFirst,     // None.
    kAnimated,  // Those of formats that can be animated.
    kAll,
  };

  Column decode_jpeg(std::span<const Column> inputs, int64_t row) const;
  Column decode_in_python(const Column& contents, int64_t row) const;
  Shape with_frames(const Shape& still) const;

  image::JpegOptions jpeg_;
  DType dtype_;
  Frames frames_;
  std::string feature_;
  std::shared_ptr<const Callback> other_formats_;
};

}  // namespace feedline
