#include "image/jpeg_reader.h"

#include <algorithm>
#include <cstring>

#include "image/format.h"
#include "image/jpeg_errors.h"

// After jpeglib.h, whose settings decide the codes.
#include <jerror.h>

namespace feedline::image {
namespace {

// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
constexpr int kMostScans = 1000;
// libjpeg-turbo writes to aligned rows past the cache, and we read each row at once.
constexpr size_t kLineMisalignment = 8;

[[noreturn]] void fail_as_cut(size_t size) {
  invalid("The JPEG image is cut short: its ", size, " bytes end before the picture does.");
}

// Whether compressed data runs on to the end-of-image marker. libjpeg only warns of flaws in there.
bool reaches_end_marker(const uint8_t* at, const uint8_t* end) {
  while (end - at >= 2) {
    at = static_cast<const uint8_t*>(std::memchr(at, 0xFF, end - at - 1));
    if (at == nullptr) return false;
    const uint8_t marker = *++at;
    const bool restart = marker >= JPEG_RST0 && marker < JPEG_RST0 + 8;
    if (marker != 0 && marker != 0xFF && !restart) return marker == JPEG_EOI;
  }
  return false;
}

// Adobe's programs store the inks inverted.
void cmyk_to_rgb(uint8_t* line, size_t pixels, bool inverted) {
  const int flip = inverted ? 0 : 255;
  for (size_t x = 0; x < pixels; ++x) {
    const int white = line[4 * x + 3] ^ flip;
    for (size_t channel = 0; channel < 3; ++channel) {
      line[3 * x + channel] = static_cast<uint8_t>((line[4 * x + channel] ^ flip) * white / 255);
    }
  }
}

jpeg_source_mgr memory_source(std::string_view bytes, bool invent_end) {
  jpeg_source_mgr source{};
  source.next_input_byte = reinterpret_cast<const JOCTET*>(bytes.data());
  source.bytes_in_buffer = bytes.size();
  source.init_source = source.term_source = [](j_decompress_ptr) {};
  source.resync_to_restart = jpeg_resync_to_restart;
  source.skip_input_data = [](j_decompress_ptr info, long count) {
    const size_t step = std::min<size_t>(std::max(count, 0L), info->src->bytes_in_buffer);
    info->src->next_input_byte += step;
    info->src->bytes_in_buffer -= step;
  };
  source.fill_input_buffer = [](j_decompress_ptr) -> boolean { return FALSE; };
  if (invent_end) {
    source.fill_input_buffer = [](j_decompress_ptr info) -> boolean {
      static constexpr std::array<JOCTET, 2> kEnd = {0xFF, JPEG_EOI};
      info->src->next_input_byte = kEnd.data();
      info->src->bytes_in_buffer = kEnd.size();
      return TRUE;
    };
  }
  return source;
}

}  // namespace

struct JpegReader::Codec {
  Codec(std::string_view file, bool invent_end)
      : bytes(file), source(memory_source(file, invent_end)) {}
  ~Codec() { jpeg_destroy_decompress(&info); }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  void read_header() {
    info.err = &errors;
    progress.progress_monitor = [](j_common_ptr codec) {
      const int scan = reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number;
      if (scan > kMostScans) ERREXIT1(codec, JERR_BAD_SCAN_SCRIPT, scan);
    };
    int status = JPEG_SUSPENDED;
    errors.guard([&] {
      jpeg_create_decompress(&info);
      info.src = &source;
      info.progress = &progress;
      status = jpeg_read_header(&info, TRUE);
    });
    if (status != JPEG_HEADER_OK) fail_as_cut(bytes.size());
  }

  bool subsampled() const { return info.max_h_samp_factor > 1; }

  std::string_view bytes;
  JpegErrors errors{"The JPEG image is damaged, or of a kind that libjpeg cannot decode: "};
  jpeg_source_mgr source;
  jpeg_progress_mgr progress{};
  jpeg_decompress_struct info{};
};

Extent stored_jpeg_extent(std::string_view bytes) {
  JpegReader::Codec codec(bytes, false);
  codec.read_header();
  return {codec.info.image_height, codec.info.image_width, codec.info.num_components};
}

JpegReader::JpegReader(std::string_view bytes, const JpegOptions& options)
    : codec_(std::make_unique<Codec>(bytes, options.recover_truncated)), options_(options) {
  codec_->read_header();
  jpeg_decompress_struct& info = codec_->info;
  check_pixels(info.image_height, info.image_width);
  const int channels = options.channels == 0 ? std::min(info.num_components, 3) : options.channels;
  const bool inks = info.jpeg_color_space == JCS_CMYK || info.jpeg_color_space == JCS_YCCK;
  if (channels != 3 && (channels != 1 || inks)) {
    invalid(inks ? "A CMYK JPEG image decodes to 3" : "A JPEG image decodes to 1 or 3",
            " channels, not ", channels, ".");
  }
  info.out_color_space = channels == 1 ? JCS_GRAYSCALE : inks ? JCS_CMYK : JCS_RGB;
  info.scale_num = 1;
  info.scale_denom = options.ratio;
  info.do_fancy_upsampling = options.fancy_upsampling ? TRUE : FALSE;
  info.dct_method = options.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
  codec_->errors.guard([&] { jpeg_calc_output_dimensions(&info); });
  extent_ = {info.output_height, info.output_width, channels};
}

JpegReader::~JpegReader() = default;

void JpegReader::start(const Window& window, Edges edges) {
  jpeg_decompress_struct& info = codec_->info;
  const uint8_t* data = codec_->source.next_input_byte;
  const uint8_t* end = data + codec_->source.bytes_in_buffer;
  bool started = false;
  bool many_scans = false;
  codec_->errors.guard([&] {
    many_scans = jpeg_has_multiple_scans(&info) != FALSE;
    started = jpeg_start_decompress(&info) != FALSE;  // It reads all scans, if there are several.
  });
  if (!started) fail_as_cut(codec_->bytes.size());
  sound_ = many_scans || reaches_end_marker(data, end);

  int64_t margin = 0;
  if (edges == Edges::kAsInWhole && codec_->subsampled()) margin = 2L * info.max_h_samp_factor;
  // Where scans are missing, blocks are smoothed with their neighbours.
  if (edges == Edges::kAsInWhole && many_scans) margin = extent_.width;
  auto left = static_cast<JDIMENSION>(std::max<int64_t>(window.left - margin, 0));
  auto width =
      static_cast<JDIMENSION>(std::min(window.left + window.width + margin, extent_.width) - left);
  codec_->errors.guard([&] {
    jpeg_crop_scanline(&info, &left, &width);
    // libjpeg cannot skip where the data may run out, nor reliably with its plain upsampling.
    if (sound_ && options_.fancy_upsampling && window.top > 0) {
      jpeg_skip_scanlines(&info, static_cast<JDIMENSION>(window.top));
    }
  });
  window_offset_ = (window.left - left) * extent_.channels;
  memory_ = allocate_buffer(kLineMisalignment + extent_.width * info.output_components);
  line_ = reinterpret_cast<uint8_t*>(memory_.data) + kLineMisalignment;
}

void JpegReader::read_through(int64_t y) {
  jpeg_decompress_struct& info = codec_->info;
  if (ran_out_ || info.output_scanline > y) return;
  codec_->errors.guard([&] {
    while (!ran_out_ && info.output_scanline <= y) {
      ran_out_ = jpeg_read_scanlines(&info, &line_, 1) == 0;
    }
  });
  if (ran_out_) {
    const float share =
        static_cast<float>(info.output_scanline) / static_cast<float>(extent_.height);
    if (share < std::min(options_.acceptable_fraction, 1.0F)) fail_as_cut(codec_->bytes.size());
    std::memset(line_, 0, info.output_width * extent_.channels);
  } else if (info.out_color_space == JCS_CMYK) {
    cmyk_to_rgb(line_, info.output_width, info.saw_Adobe_marker != FALSE);
  }
}

const char* JpegReader::row(int64_t y) {
  read_through(y);
  return reinterpret_cast<const char*>(line_) + window_offset_;
}

void JpegReader::finish() {
  if (sound_) return;
  read_through(extent_.height - 1);
  if (ran_out_) return;
  bool ended = false;
  codec_->errors.guard([&] { ended = jpeg_finish_decompress(&codec_->info) != FALSE; });
  if (!ended && options_.acceptable_fraction >= 1) fail_as_cut(codec_->bytes.size());
}

}  // namespace feedline::image
