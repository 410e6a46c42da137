#include "record/compressor.h"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <new>

#include "base/error.h"

namespace feedline {
namespace {

using CompressedBuffer = std::array<char, size_t{256} << 10>;

class Deflater final : public Compressor {
 public:
  explicit Deflater(const WriterOptions& options) {
    const int wrapper = options.compression == Compression::kGzip ? 16 : 0;
    if (options.window_bits < 9 || options.window_bits > MAX_WBITS ||
        deflateInit2(&stream_, options.level, Z_DEFLATED, options.window_bits + wrapper,
                     options.memory_level, options.strategy) != Z_OK) {
      invalid("Bad compression options. compression_level is -1 to 9, window_bits 9 to 15, ",
              "mem_level 1 to 9 and compression_strategy 0 to 4.");
    }
  }
  ~Deflater() override { deflateEnd(&stream_); }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;

  void compress(std::string_view bytes, Flush flush, const Sink& sink) override {
    constexpr std::array kModes = {Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH};
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = bytes.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_out = buffer_.size();
      deflate(&stream_, kModes.at(static_cast<size_t>(flush)));
      sink({buffer_.data(), buffer_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

 private:
  z_stream stream_{};
  CompressedBuffer buffer_;
};

class ZstdCompressor final : public Compressor {
 public:
  explicit ZstdCompressor(int level) {
    if (!stream_) throw std::bad_alloc();
    if (level != -1 && (level < 1 || level > ZSTD_maxCLevel())) {
      invalid("For ZSTD, compression_level is 1 to ", ZSTD_maxCLevel(), ", not ", level, ".");
    }
    if (level != -1) ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_checksumFlag, 1);
  }

  void compress(std::string_view bytes, Flush flush, const Sink& sink) override {
    constexpr std::array kModes = {ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end};
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    size_t held = 0;
    do {
      ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
      held = ZSTD_compressStream2(stream_.get(), &output, &input,
                                  kModes.at(static_cast<size_t>(flush)));
      if (ZSTD_isError(held) != 0) {
        fail(Code::kResourceExhausted, "Could not compress: ", ZSTD_getErrorName(held), ".");
      }
      sink({buffer_.data(), output.pos});
    } while (input.pos < input.size || (flush != Flush::kNone && held > 0));
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  CompressedBuffer buffer_;
};

}  // namespace

std::unique_ptr<Compressor> make_compressor(const WriterOptions& options) {
  if (options.compression == Compression::kNone) return nullptr;
  if (options.compression != Compression::kZstd) return std::make_unique<Deflater>(options);
  return std::make_unique<ZstdCompressor>(options.level);
}

}  // namespace feedline
