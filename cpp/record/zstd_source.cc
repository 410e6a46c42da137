#include "record/zstd_source.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>

#include "base/cancel.h"
#include "record/stream_faults.h"

namespace feedline {
namespace {

class ZstdSource final : public BufferedSource {
 public:
  ZstdSource(std::unique_ptr<ByteSource> source, size_t chunk_size)
      : BufferedSource(chunk_size), source_(std::move(source)) {
    if (!stream_) throw std::bad_alloc();
  }

 private:
  static constexpr size_t kMagicSize = 4;

  size_t read(char* to, size_t room) override {
    while (true) {
      check_cancelled();
      if (ZSTD_isError(status_) != 0) refuse();
      if (status_ == 0 && !start_frame()) return 0;
      // A call that fails does not say what it wrote, so each is given only the next block.
      const std::string_view bytes = source_->peek(1).bytes.substr(0, status_);
      ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
      ZSTD_outBuffer output{to, room, 0};
      status_ = ZSTD_decompressStream(stream_.get(), &output, &input);
      source_->consume(input.pos);
      if (output.pos > 0) return output.pos;
      if (bytes.empty() && status_ != 0) fail_cut_stream(Compression::kZstd);
    }
  }

  bool start_frame() {
    const std::string_view head = source_->peek(kStreamHeadSize).bytes;
    if (head.empty()) return false;
    check_stream_start(head, Compression::kZstd, frames_ == 0);
    ++frames_;
    status_ = kMagicSize;
    return true;
  }

  [[noreturn]] void refuse() const {
    const ZSTD_ErrorCode code = ZSTD_getErrorCode(status_);
    if (code == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (code == ZSTD_error_frameParameter_windowTooLarge) {
      fail_damaged("The ZSTD stream needs a window of more than 128 MiB. Unless it is damaged, ",
                   "compress it again with --long=27 or less.");
    }
    fail_damaged("The ZSTD stream is damaged: ", ZSTD_getErrorName(status_), ".");
  }

  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  size_t status_ = 0;  // The bytes that the library wants next, 0 between frames, or an error.
  int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> zstd_source(std::unique_ptr<ByteSource> source, size_t chunk_size) {
  return std::make_unique<ZstdSource>(std::move(source), chunk_size);
}

}  // namespace feedline
