#include "record/record_reader.h"

#include "record/file_kind.h"
#include "record/frame.h"

namespace feedline {
namespace {

// Where the next header lies is known only from this one, so each would be a cache miss. Records
// tend to be alike in size, which makes for a good guess.
constexpr size_t kHeadersAhead = 4;

[[noreturn]] void refuse_start(std::string_view head) {
  const std::string kind = describe_file_kind(head);
  if (!kind.empty())
    fail(Code::kDataLoss, "This is not a TFRecord file: it looks like ", kind, ".");
  fail(Code::kDataLoss,
       head.size() < kHeaderSize ? "The file is truncated inside its first header"
                                 : "The first record is corrupted: its length checksum is wrong",
       ", or this is not a TFRecord file. It starts with ", hex_bytes(head.substr(0, kHeaderSize)),
       ".");
}

}  // namespace

void RecordReader::open() {
  source_ = open_file(path_);
  if (compression_ == Compression::kNone) {
    // A length may begin with a magic number by chance, so its checksum has the first word.
    const std::string_view head = source_->peek(kHeaderSize).bytes;
    const bool plain = head.size() >= kHeaderSize && is_valid_header(head.data());
    if (!plain && describe_file_kind(head).empty()) compression_ = compression_of(head);
  }
  source_ = inflated(std::move(source_), compression_);
}

bool RecordReader::reach_frame() {
  const std::string_view head = source_->peek(kHeaderSize).bytes;
  if (head.empty()) return false;
  if (head.size() < kHeaderSize || !is_valid_header(head.data())) {
    if (index_ == 0) refuse_start(head);
    fail(Code::kDataLoss,
         head.size() < kHeaderSize
             ? join_text("The file is truncated: it ends ", head.size(), " bytes into a header.")
             : "The record is corrupted: its length checksum is wrong.",
         " Copy or write the file again.");
  }
  const auto length = load<uint64_t>(head.data());
  if (length > kLargestRecord) {
    fail(Code::kDataLoss, "The header claims a record of ", length, " bytes, and the limit is ",
         kLargestRecord, ".");
  }
  const size_t frame = kHeaderSize + length + kFooterSize;
  const size_t present = source_->peek(frame).bytes.size();
  if (present < frame) {
    fail(Code::kDataLoss, "The file is truncated: the record takes ", frame, " bytes, but only ",
         present, " are left. Copy or write the file again.");
  }
  return true;
}

SealedRecords RecordReader::read(size_t most) {
  try {
    if (!source_) open();
    if (!reach_frame()) return {};
  } catch (Error& error) {
    error.place = source_ ? Place{path_, index_, offset_} : Place{path_};
    throw;
  }
  const Chunk& chunk = source_->peek(1);
  SealedRecords found{{}, index_, offset_, chunk.owner, chunk.mapped};
  found.records.reserve(std::min(most, chunk.bytes.size() / (kHeaderSize + kFooterSize)));
  const char* const start = chunk.bytes.data();
  size_t used = 0;
  size_t usual_frame = kHeaderSize + load<uint64_t>(start) + kFooterSize;
  while (found.records.size() < most && chunk.bytes.size() - used >= kHeaderSize + kFooterSize) {
    const char* header = start + used;
    const auto length = load<uint64_t>(header);
    const size_t room = chunk.bytes.size() - used - kHeaderSize - kFooterSize;
    // Whatever stops this loop is looked into by the next read.
    if (length > room || !is_valid_header(header)) break;
    const size_t frame = kHeaderSize + length + kFooterSize;
    usual_frame = (3 * usual_frame + frame) / 4;
    if (const size_t ahead = kHeadersAhead * usual_frame; ahead + 64 < room) {
      __builtin_prefetch(header + ahead);
      if (frame + 4 < usual_frame || frame > usual_frame + 4) {
        __builtin_prefetch(header + ahead - 64);
        __builtin_prefetch(header + ahead + 64);
      }
    }
    found.records.emplace_back(header + kHeaderSize, length + kFooterSize);
    used += frame;
  }
  source_->consume(used);
  index_ += static_cast<int64_t>(found.records.size());
  offset_ += static_cast<int64_t>(used);
  return found;
}

}  // namespace feedline
