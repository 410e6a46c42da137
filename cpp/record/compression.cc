#include "record/compression.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/cancel.h"
#include "base/error.h"
#include "record/inflater.h"

namespace feedline {
namespace {

constexpr size_t kInflatedChunk = size_t{252} << 10;  // With a small record's tail, 256 KiB.
// ISA-L needs a member's whole header in one step, and a gzip extra field may be 64 KiB long.
constexpr size_t kLongestHeader = size_t{80} << 10;

std::string name_of(Compression compression) {
  return compression == Compression::kGzip ? "GZIP" : "ZLIB";
}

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
        fail(Code::kDataLoss, "The ", name_of(compression_),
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
      if (input.empty() && !step.ended && !step.damaged) {
        fail(Code::kDataLoss, "The file is truncated: its ", name_of(compression_),
             " stream stops before its end. Was it copied or written only in part?");
      }
    }
  }

  bool start_member() {
    const std::string_view head = source_->peek(taken_ + kLongestHeader).bytes.substr(taken_);
    if (head.empty()) return false;
    if (compression_of(head) != compression_) {
      fail(Code::kDataLoss,
           members_ > 0
               ? join_text("Stray bytes follow the end of the ", name_of(compression_), " stream.")
               : join_text("The file is not ", name_of(compression_),
                           "-compressed, though compression_type says so."));
    }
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
  if (upper.empty()) return Compression::kNone;
  if (upper == "GZIP") return Compression::kGzip;
  if (upper == "ZLIB") return Compression::kZlib;
  invalid("Unknown compression_type ", quote(name), ". Use 'GZIP', 'ZLIB' or None.");
}

Compression compression_of(std::string_view head) {
  if (head.size() < 2) return Compression::kNone;
  const auto first = static_cast<uint8_t>(head[0]);
  const auto second = static_cast<uint8_t>(head[1]);
  if (first == 0x1F && second == 0x8B) return Compression::kGzip;
  // Deflate, a window of at most 32 KiB, no preset dictionary, and the header's own check.
  const bool zlib = (first & 0x8F) == 8 && (second & 0x20) == 0 && (first * 256 + second) % 31 == 0;
  return zlib ? Compression::kZlib : Compression::kNone;
}

std::unique_ptr<ByteSource> inflated(std::unique_ptr<ByteSource> source, Compression compression) {
  if (compression == Compression::kNone) return source;
  return std::make_unique<InflatedSource>(std::move(source), compression);
}

std::string_view inflate_library() { return Inflater::kLibrary; }

}  // namespace feedline
