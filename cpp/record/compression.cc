#include "record/compression.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "base/cancel.h"
#include "base/error.h"
#include "record/frame.h"
#include "record/inflater.h"

namespace feedline {
namespace {

constexpr size_t kInflatedChunk = size_t{252} << 10;  // With a small record's tail, 256 KiB.
// ISA-L needs a member's whole header in one step, and a gzip extra field may be 64 KiB long.
constexpr size_t kLongestHeader = size_t{80} << 10;

// In the order of the enumerators.
constexpr std::array<std::string_view, 4> kCompressionNames = {"", "GZIP", "ZLIB", "ZSTD"};

// Enough to tell every kind of stream from a plain file.
constexpr size_t kStreamHeadSize = kHeaderSize;

[[noreturn]] void fail_cut_stream(Compression compression) {
  fail_damaged("The file is truncated: its ", name_of(compression),
               " stream stops before its end. Was it copied or written only in part?");
}

// Throws unless `head` starts a member of that compression.
void check_stream_start(std::string_view head, Compression compression, bool first) {
  const Compression found = compression_of(head);
  if (found == compression) return;
  if (!first) fail_damaged("Stray bytes follow the end of the ", name_of(compression), " stream.");
  const bool sound =
      found != Compression::kNone || (head.size() >= kHeaderSize && is_valid_header(head.data()));
  fail(Code::kDataLoss, sound ? Blame::kOther : Blame::kData, "The file is not ",
       name_of(compression), "-compressed, though compression_type says so.");
}

class ZstdSource final : public BufferedSource {
 public:
  explicit ZstdSource(std::unique_ptr<ByteSource> source)
      : BufferedSource(kInflatedChunk), source_(std::move(source)) {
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

class InflatedSource final : public BufferedSource {
 public:
  InflatedSource(std::unique_ptr<ByteSource> source, Compression compression)
      : BufferedSource(kInflatedChunk),
        source_(std::move(source)),
        compression_(compression),
        inflater_(compression) {}

 private:
  size_t read(char* to, size_t room) override {
    while (true) {
      check_cancelled();
      if (damaged_) {
        fail_damaged("The ", name_of(compression_),
                     " stream is damaged: it does not inflate, or its checksum is wrong.");
      }
      if (between_members_ && !start_member()) return 0;
      const std::string_view input = source_->peek(taken_ + 1).bytes.substr(taken_);
      const InflateStep step = inflater_.step(input, to, room);
      damaged_ = step.damaged;
      between_members_ = step.ended;
      taken_ += step.consumed;
      const size_t done_with = taken_ - std::min(taken_, kMostOverread);
      source_->consume(done_with);
      taken_ -= done_with;
      if (step.produced > 0) return step.produced;
      if (input.empty() && !step.ended && !step.damaged) fail_cut_stream(compression_);
    }
  }

  bool start_member() {
    const std::string_view head = source_->peek(taken_ + kLongestHeader).bytes.substr(taken_);
    if (head.empty()) return false;
    check_stream_start(head, compression_, members_ == 0);
    if (members_++ > 0) inflater_.restart();
    between_members_ = false;
    return true;
  }

  std::unique_ptr<ByteSource> source_;
  Compression compression_;
  Inflater inflater_;
  size_t taken_ = 0;  // Bytes at the source's position that the inflater already has.
  int64_t members_ = 0;
  bool between_members_ = true;
  bool damaged_ = false;
};

}  // namespace

Compression compression_named(std::string_view name) {
  std::string upper(name);
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  const auto* found = std::find(kCompressionNames.begin(), kCompressionNames.end(), upper);
  if (found == kCompressionNames.end()) {
    invalid("Unknown compression_type ", quote(name), ". Use 'GZIP', 'ZLIB', 'ZSTD' or None.");
  }
  return static_cast<Compression>(found - kCompressionNames.begin());
}

std::string_view name_of(Compression compression) {
  return kCompressionNames.at(static_cast<size_t>(compression));
}

Compression compression_of(std::string_view head) {
  if (head.size() < 2) return Compression::kNone;
  const auto first = static_cast<uint8_t>(head[0]);
  const auto second = static_cast<uint8_t>(head[1]);
  if (first == 0x1F && second == 0x8B) return Compression::kGzip;
  const uint32_t magic = head.size() < 4 ? 0 : load<uint32_t>(head.data());
  // The second is a skippable frame, which pzstd starts with.
  if (magic == 0xFD2FB528 || magic >> 4 == 0x184D2A5) return Compression::kZstd;
  // Deflate, a window of at most 32 KiB, no preset dictionary, and the header's own check.
  const bool zlib = (first & 0x8F) == 8 && (second & 0x20) == 0 && (first * 256 + second) % 31 == 0;
  return zlib ? Compression::kZlib : Compression::kNone;
}

std::unique_ptr<ByteSource> inflated(std::unique_ptr<ByteSource> source, Compression compression) {
  if (compression == Compression::kNone) return source;
  if (compression == Compression::kZstd) return std::make_unique<ZstdSource>(std::move(source));
  return std::make_unique<InflatedSource>(std::move(source), compression);
}

std::string_view inflate_library() { return Inflater::kLibrary; }

}  // namespace feedline
