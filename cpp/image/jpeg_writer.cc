#include "image/jpeg_writer.h"

#include <algorithm>
#include <vector>

#include "image/jpeg_errors.h"

namespace feedline::image {
namespace {

class Encoder : jpeg_destination_mgr {
 public:
  Encoder() : jpeg_destination_mgr() {
    info_.err = &errors_;
    init_destination = [](j_compress_ptr info) { static_cast<Encoder*>(info->dest)->flush(0); };
    empty_output_buffer = [](j_compress_ptr info) -> boolean {
      static_cast<Encoder*>(info->dest)->flush(kChunkBytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr info) {
      static_cast<Encoder*>(info->dest)->flush(kChunkBytes - info->dest->free_in_buffer);
    };
  }
  ~Encoder() { jpeg_destroy_compress(&info_); }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  std::string encode(const uint8_t* pixels, const Extent& extent, const JpegStyle& style) {
    const std::string xmp = std::string("http://ns.adobe.com/xap/1.0/") + '\0' + style.xmp_metadata;
    errors_.guard([&] {
      jpeg_create_compress(&info_);
      info_.dest = this;
      configure(extent, style);
      jpeg_start_compress(&info_, TRUE);
      if (!style.xmp_metadata.empty()) {
        jpeg_write_marker(&info_, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(xmp.data()),
                          xmp.size());
      }
      for (int64_t y = 0; y < extent.height; ++y) {
        auto* row = const_cast<uint8_t*>(pixels) + y * extent.width * extent.channels;
        jpeg_write_scanlines(&info_, &row, 1);
      }
      jpeg_finish_compress(&info_);
    });
    return std::move(file_);
  }

 private:
  static constexpr size_t kChunkBytes = size_t{32} << 10;

  void configure(const Extent& extent, const JpegStyle& style) {
    info_.image_height = static_cast<JDIMENSION>(std::min<int64_t>(extent.height, INT32_MAX));
    info_.image_width = static_cast<JDIMENSION>(std::min<int64_t>(extent.width, INT32_MAX));
    info_.input_components = static_cast<int>(extent.channels);
    info_.in_color_space = extent.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info_);
    info_.optimize_coding = style.optimize_size ? TRUE : FALSE;
    info_.density_unit = style.density_in_cm ? 2 : 1;
    info_.X_density = style.x_density;
    info_.Y_density = style.y_density;
    jpeg_set_quality(&info_, style.quality, TRUE);
    if (style.progressive) jpeg_simple_progression(&info_);
    if (!style.chroma_downsampling) {
      info_.comp_info[0].h_samp_factor = info_.comp_info[0].v_samp_factor = 1;
    }
  }

  void flush(size_t size) {
    file_.append(reinterpret_cast<const char*>(chunk_.data()), size);
    next_output_byte = chunk_.data();
    free_in_buffer = kChunkBytes;
  }

  JpegErrors errors_{"Cannot encode the image as JPEG: "};
  jpeg_compress_struct info_{};
  std::vector<JOCTET> chunk_ = std::vector<JOCTET>(kChunkBytes);
  std::string file_;
};

}  // namespace

std::string encode_jpeg(const uint8_t* pixels, const Extent& extent, const JpegStyle& style) {
  return Encoder().encode(pixels, extent, style);
}

}  // namespace feedline::image
