#include "record/record_writer.h"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <new>

#include "base/limits.h"
#include "record/frame.h"

namespace feedline {
namespace {

using CompressedBuffer = std::array<char, size_t{256} << 10>;

class Deflater final : public Compressor, NotCopyable {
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

constexpr size_t kBufferSize = size_t{256} << 10;

}  // namespace

std::unique_ptr<Compressor> make_compressor(const WriterOptions& options) {
  if (options.compression == Compression::kNone) return nullptr;
  if (options.compression != Compression::kZstd) return std::make_unique<Deflater>(options);
  return std::make_unique<ZstdCompressor>(options.level);
}

RecordWriter::RecordWriter(const std::string& path, const WriterOptions& options)
    : path_(path),
      compressor_(make_compressor(options)),
      file_(std::in_place, path, O_WRONLY | O_CREAT | O_TRUNC) {}

RecordWriter::RecordWriter(std::string path, Compressor::Sink sink, const WriterOptions& options)
    : path_(std::move(path)), compressor_(make_compressor(options)), sink_(std::move(sink)) {}

void RecordWriter::write(std::string_view record) {
  check_usable();
  if (record.size() > max_record_size.get()) {
    invalid("A record of ", record.size(), " bytes is too large", max_record_size.advice());
  }
  std::array<char, kHeaderSize> header;
  store<uint64_t>(header.data(), record.size());
  store(header.data() + 8, frame_checksum(header.data(), 8));
  std::array<char, kFooterSize> footer;
  store(footer.data(), frame_checksum(record.data(), record.size()));
  append({header.data(), header.size()});
  append(record);
  append({footer.data(), footer.size()});
}

void RecordWriter::write_frames(std::string_view frames) {
  check_usable();
  append(frames);
}

void RecordWriter::flush() {
  check_usable();
  drain(pending_, Flush::kAll);
  pending_.clear();
}

void RecordWriter::close() {
  if (std::exchange(is_closed_, true)) return;
  try {
    if (failure_) throw Error(*failure_);
    drain(pending_, Flush::kFinish);
  } catch (const Error&) {
    file_.reset();
    throw;
  }
  if (file_ && !file_->close()) fail_with_errno("close the file", path_);
}

void RecordWriter::check_usable() const {
  if (failure_) throw Error(*failure_);
  if (is_closed_) fail(Code::kFailedPrecondition, "The writer is closed.");
}

void RecordWriter::append(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kBufferSize) {
    drain(pending_, Flush::kNone);
    pending_.clear();
  }
  if (bytes.size() > kBufferSize) {
    drain(bytes, Flush::kNone);
  } else {
    pending_ += bytes;
  }
}

void RecordWriter::drain(std::string_view bytes, Flush flush) {
  if (!compressor_) {
    write_fully(bytes);
    return;
  }
  const Compressor::Sink sink = [this](std::string_view made) { write_fully(made); };
  // zlib counts its input in 32 bits.
  for (; bytes.size() > INT32_MAX; bytes.remove_prefix(INT32_MAX)) {
    compressor_->compress(bytes.substr(0, INT32_MAX), Flush::kNone, sink);
  }
  compressor_->compress(bytes, flush, sink);
}

void RecordWriter::write_fully(std::string_view bytes) {
  try {
    if (file_) {
      file_->write_all(bytes, path_);
    } else {
      sink_(bytes);
    }
  } catch (const Error& error) {
    const bool interrupted = error.foreign && error.code == Code::kCancelled;
    failure_ = interrupted ? error_at({path_}, Code::kCancelled, Blame::kUnstated,
                                      "An earlier write was interrupted, so records are missing.")
                           : error;
    throw;
  }
}

}  // namespace feedline
