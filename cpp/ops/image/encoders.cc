// Operations that encode images.
#include "image/jpeg_writer.h"
#include "image/png_codec.h"
#include "ops/op.h"

namespace feedline {
namespace {

// The last three axes are an image, and any before them a batch. `encode` takes one image.
template <typename Encode>
Columns encode_each(const Call& call, const Encode& encode) {
  const Shape& shape = call[0].shape();
  if (shape.rank() < 3 || shape.from(shape.rank() - 3).size() == 0) {
    invalid("Cannot encode the shape ", shape, ": expected height, width and channels, none 0.");
  }
  const Shape one = shape.from(shape.rank() - 3);
  const image::Extent extent{one[0], one[1], one[2]};
  Column files =
      Column::allocate(DType::kString, call.rows, Shape(std::span(shape.begin(), shape.end() - 3)));
  const size_t image_bytes = one.size() * item_size(call[0].dtype());
  Arena arena;
  for (int64_t row = 0; row < call.rows; ++row) {
    for (int64_t index = 0; index < files.size(); ++index) {
      files.mutable_data<std::string_view>(row)[index] =
          arena.copy(encode(call[0].data(row) + index * image_bytes, extent, row));
    }
  }
  files.set_referents(arena.release());
  return {files};
}

// The second input is the quality. "channels" is what the format demands, or 0.
Columns jpeg_files(const Call& call, const Attr& attrs) {
  const Shape& shape = call[0].shape();
  const int64_t channels = attrs["channels"].integer();
  if (shape.rank() != 3 ||
      (channels == 0 ? shape[2] != 1 && shape[2] != 3 : shape[2] != channels)) {
    invalid("encode_jpeg needs one image with ", channels == 0 ? "1 or 3" : join_text(channels),
            " channel(s), not the shape ", shape, ".");
  }
  return encode_each(call, [&](const char* pixels, const image::Extent& extent, int64_t row) {
    const int64_t quality = call[1].integer(row);
    if (quality < 0 || quality > 100) invalid("quality must be 0 to 100, not ", quality, ".");
    const image::JpegStyle style{.quality = static_cast<int>(quality),
                                 .progressive = attrs["progressive"].flag(),
                                 .optimize_size = attrs["optimize_size"].flag(),
                                 .chroma_downsampling = attrs["chroma_downsampling"].flag(),
                                 .density_in_cm = attrs["density_in_cm"].flag(),
                                 .x_density = static_cast<uint16_t>(attrs["x_density"].integer()),
                                 .y_density = static_cast<uint16_t>(attrs["y_density"].integer()),
                                 .xmp_metadata = attrs["xmp_metadata"].text()};
    return image::encode_jpeg(reinterpret_cast<const uint8_t*>(pixels), extent, style);
  });
}

Columns png_files(const Call& call, const Attr& attrs) {
  const auto compression = static_cast<int>(attrs["compression"].integer());
  return encode_each(call, [&](const char* pixels, const image::Extent& extent, int64_t) {
    if (extent.channels > 4) invalid("PNG has 1 to 4 channels, not ", extent.channels, ".");
    return image::encode_png(pixels, extent, call[0].dtype() == DType::kUInt16, compression);
  });
}

const Registration kEncodeJpeg("encode_jpeg", with_attrs(jpeg_files),
                               {Layout::kUniform, Layout::kAny}, kHeavy);
const Registration kEncodePng("encode_png", with_attrs(png_files), {Layout::kUniform}, kHeavy);

}  // namespace
}  // namespace feedline
