#include "image/png_codec.h"

#include <png.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <new>

#include "image/format.h"

namespace feedline::image {
namespace {

// Owns libpng's state, turns its errors into exceptions, and keeps it from printing.
class Codec {
 public:
  enum class Use : uint8_t { kRead, kWrite };

  explicit Codec(Use use) : use_(use) {
    const auto create = use == Use::kRead ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    if (info == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // check_pixels has the say.
  }
  ~Codec() { destroy(); }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  // Surrounds calls of libpng that may fail. An error jumps out of `calls`, so it must own nothing.
  template <typename Calls>
  [[gnu::noinline]] void guard(const Calls& calls) {
    if (setjmp(png_jmpbuf(png)) != 0) {  // No exception may cross C code.
      invalid(use_ == Use::kRead ? "The PNG image is damaged: " : "Cannot encode the PNG image: ",
              reason_.data(), ".");
    }
    calls();
  }

  png_structp png;
  png_infop info;

 private:
  static void on_error(png_structp png, png_const_charp message) {
    auto& reason = static_cast<Codec*>(png_get_error_ptr(png))->reason_;
    std::snprintf(reason.data(), reason.size(), "%s", message);
    png_longjmp(png, 1);
  }

  void destroy() {
    if (use_ == Use::kRead) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }

  Use use_;
  std::array<char, 200> reason_{};
};

void use_native_byte_order(png_structp png) {
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
}

class Reader : Codec {
 public:
  Reader(std::string_view bytes, int channels) : Codec(Use::kRead), file_(bytes), rest_(bytes) {
    guard([this] {
      png_set_read_fn(png, &rest_, take_bytes);
      png_read_info(png, info);
    });
    if (channels == 0) {
      channels = !has_palette() ? png_get_channels(png, info) : has_clear_colours() ? 4 : 3;
    }
    extent_ = {png_get_image_height(png, info), png_get_image_width(png, info), channels};
    check_pixels(extent_.height, extent_.width);
  }

  const Extent& extent() const { return extent_; }

  // Nothing if the file is interlaced or flawed. It is then for libpng to read, and to judge.
  std::optional<PngScanlines> scanlines() const {
    if (png_get_interlace_type(png, info) != PNG_INTERLACE_NONE) return std::nullopt;
    const size_t pixel_bits = size_t{png_get_bit_depth(png, info)} * png_get_channels(png, info);
    // libpng has stopped after the length and the type of the first IDAT chunk.
    return PngScanlines::inflate(file_, {.header_bytes = file_.size() - rest_.size() - 8,
                                         .height = static_cast<size_t>(extent_.height),
                                         .row_bytes = png_get_rowbytes(png, info),
                                         .pixel_bytes = (pixel_bits + 7) / 8});
  }

  // Whether the stored rows are already the result's, as uint8.
  bool needs_no_conversion() const {
    return !has_palette() && png_get_bit_depth(png, info) == 8 &&
           png_get_channels(png, info) == extent_.channels;
  }

  Column decode(bool deep) {
    std::optional<PngScanlines> rows = scanlines();
    if (!rows) return read_with_libpng(deep);
    if (needs_no_conversion()) {
      Column pixels = Column::allocate(DType::kUInt8, 1, extent_.shape());
      const int64_t stride = extent_.width * extent_.channels;
      for (int64_t y = 0; y < extent_.height; ++y) {
        std::memcpy(pixels.mutable_data() + y * stride, rows->row(y, stride), stride);
      }
      return deep ? deepened(pixels) : pixels;
    }
    const PngScanlines::File plain = rows->plain_copy(file_);
    rows.reset();
    Reader converter(plain.bytes, static_cast<int>(extent_.channels));
    converter.ignore_checksums();
    return converter.read_with_libpng(deep);
  }

 private:
  void ignore_checksums() {
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_set_benign_errors(png, 1);  // A wrong checksum of zlib's is one, if it follows all rows.
#ifdef PNG_IGNORE_ADLER32
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
  }

  Column read_with_libpng(bool deep) {
    const bool read_deep = deep && png_get_bit_depth(png, info) == 16;
    Column pixels =
        Column::allocate(read_deep ? DType::kUInt16 : DType::kUInt8, 1, extent_.shape());
    const size_t stride = pixels.row_bytes() / extent_.height;
    guard([&] {
      choose_channels();
      if (read_deep) {
        use_native_byte_order(png);
      } else {
        png_set_strip_16(png);
      }
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, info);
      if (png_get_rowbytes(png, info) != stride) png_error(png, "its rows have the wrong length");
      for (int pass = 0; pass < passes; ++pass) {
        for (int64_t y = 0; y < extent_.height; ++y) {
          png_read_row(png, pixels.mutable_data<uint8_t>() + y * stride, nullptr);
        }
      }
      png_read_end(png, nullptr);
    });
    return deep && !read_deep ? deepened(pixels) : pixels;
  }

  static void take_bytes(png_structp png, png_bytep to, size_t size) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (size > rest.size()) png_error(png, "it is cut short");
    std::memcpy(to, rest.data(), size);
    rest.remove_prefix(size);
  }

  static Column deepened(const Column& pixels) {
    Column deep = Column::allocate(DType::kUInt16, 1, pixels.shape());
    auto* to = deep.mutable_data<uint16_t>();
    for (const uint8_t value : pixels.items<uint8_t>()) *to++ = value * 257;
    return deep;
  }

  bool has_palette() const { return png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE; }
  bool has_clear_colours() const { return png_get_valid(png, info, PNG_INFO_tRNS) != 0; }

  void choose_channels() {
    const int type = png_get_color_type(png, info);
    const bool colour = (type & PNG_COLOR_MASK_COLOR) != 0;
    if (has_palette()) png_set_palette_to_rgb(png);
    if (!colour && png_get_bit_depth(png, info) < 8) png_set_expand_gray_1_2_4_to_8(png);
    if (colour && extent_.channels < 3) png_set_rgb_to_gray(png, 1, 0.299, 0.587);
    if (!colour && extent_.channels >= 3) png_set_gray_to_rgb(png);

    const bool alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;
    if (extent_.channels % 2 == 1) {
      if (alpha || has_clear_colours()) png_set_strip_alpha(png);
    } else if (has_clear_colours()) {
      png_set_tRNS_to_alpha(png);
    } else if (!alpha) {
      png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
    }
  }

  std::string_view file_;
  std::string_view rest_;
  Extent extent_{};
};

void append_bytes(png_structp png, png_bytep bytes, size_t size) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), size);
}

}  // namespace

Column decode_png(std::string_view bytes, int channels, bool deep) {
  return Reader(bytes, channels).decode(deep);
}

PngReader::PngReader(std::string_view bytes, int channels)
    : bytes_(bytes), extent_(Reader(bytes, channels).extent()) {}

void PngReader::start(const Window& window) {
  window_ = window;
  Reader reader(bytes_, static_cast<int>(extent_.channels));
  if (reader.needs_no_conversion()) scanlines_ = reader.scanlines();
  if (!scanlines_) pixels_ = reader.decode(false);
}

const char* PngReader::row(int64_t y) {
  const int64_t channels = extent_.channels;
  // No pixel depends on those to its right.
  const char* start = scanlines_ ? scanlines_->row(y, (window_.left + window_.width) * channels)
                                 : pixels_.data() + y * extent_.width * channels;
  return start + window_.left * channels;
}

std::string encode_png(const char* pixels, const Extent& extent, bool deep, int compression) {
  constexpr std::array kTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
  if (extent.height > PNG_UINT_31_MAX || extent.width > PNG_UINT_31_MAX) {
    invalid("An image of shape ", extent.shape(), " is too large for PNG.");
  }
  const int type = kTypes.at(extent.channels - 1);
  const int64_t stride = extent.width * extent.channels * (deep ? 2 : 1);
  std::string file;
  Codec codec(Codec::Use::kWrite);
  codec.guard([&] {
    png_set_write_fn(codec.png, &file, append_bytes, [](png_structp) {});
    png_set_compression_level(codec.png, compression);
    png_set_compression_mem_level(codec.png, 9);
    png_set_IHDR(codec.png, codec.info, extent.width, extent.height, deep ? 16 : 8, type,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec.png, codec.info);
    if (deep) use_native_byte_order(codec.png);
    for (int64_t y = 0; y < extent.height; ++y) {
      png_write_row(codec.png, reinterpret_cast<png_const_bytep>(pixels + y * stride));
    }
    png_write_end(codec.png, nullptr);
  });
  return file;
}

}  // namespace feedline::image
