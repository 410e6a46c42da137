#include "record/record_reader.h"

#include <algorithm>
#include <tuple>

#include "base/limits.h"
#include "record/download.h"
#include "record/file_kind.h"
#include "record/frame.h"
#include "record/opening.h"

namespace feedline {
namespace {

// Where the next header lies is known only from this one, so each would be a cache miss. Records
// tend to be alike in size, which makes for a good guess.
constexpr size_t kHeadersAhead = 12;
// Where they are not, all bytes of short records arrive sooner than one miss after another.
constexpr size_t kLongestStreamed = 1536;
constexpr size_t kStreamedAhead = 2048;
// Whoever opens a file waits for its first records, while the others can be read ahead.
constexpr size_t kFirstRecords = 16;
// What Linux maps for one page fault.
constexpr size_t kFaultSpan = size_t{64} << 10;
// Reading a longer record in a call of its own costs less than summing it twice.
constexpr size_t kLongestSummedTwice = size_t{64} << 10;

std::string hex_bytes(std::string_view bytes) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {' ', kHex[byte >> 4], kHex[byte & 15]};
  return text;
}

[[noreturn]] void refuse_start(std::string_view head, Blame blame) {
  const std::string kind = describe_file_kind(head);
  if (!kind.empty() && !has_recoverable_header(head)) {
    fail(Code::kDataLoss, blame, "This is not a TFRecord file: it looks like ", kind, ".");
  }
  fail_damaged(head.size() < kHeaderSize
                   ? "The file is truncated inside its first header"
                   : "The first record is corrupted: its length checksum is wrong",
               ", or this is not a TFRecord file. It starts with",
               hex_bytes(head.substr(0, kHeaderSize)), ".");
}

// A length may begin with a magic number by chance, so its checksum has the first word.
Compression guess_compression(std::string_view head) {
  if (head.size() >= kHeaderSize && is_valid_header(head.data())) return Compression::kNone;
  const Compression found = compression_of(head);
  const bool doubtful = found == Compression::kZlib && !describe_file_kind(head).empty();
  return doubtful || has_recoverable_header(head) ? Compression::kNone : found;
}

}  // namespace

RecordReader::RecordReader(std::string path, Compression compression,
                           std::shared_ptr<Download> download, FilePart part, Search search)
    : path_(std::move(path)),
      compression_(compression),
      download_(download ? std::move(download) : Download::of(path_)),
      part_(part),
      index_(part.first_record),
      offset_(part.start),
      finder_(search) {}

void RecordReader::go_to(const Bookmark& bookmark) {
  index_ = bookmark.index;
  offset_ = bookmark.offset;
  compression_ = bookmark.compression;
  finder_.set_findings(bookmark.findings);
}

void RecordReader::open() {
  if (offset_ > 0) {
    source_ = open_at(path_, download_.get(), compression_, offset_);
    return;
  }
  source_ = download_ ? download_->stream(0) : open_file(path_);
  if (compression_ == Compression::kNone && part_.is_whole()) {
    compression_ = guess_compression(source_->peek(kHeaderSize).bytes);
  }
  source_ = inflated(std::move(source_), compression_);
}

void RecordReader::refuse_header(std::string_view head) {
  if (offset_ == 0) {
    if (source_->peek(0).mapped) head = source_->peek(SIZE_MAX).bytes;
    const Compression inner = guess_compression(head);
    if (compression_ != Compression::kNone && inner != Compression::kNone) {
      fail(Code::kDataLoss, Blame::kOther, "The file was compressed twice, with ", name_of(inner),
           " and then with ", name_of(compression_), ". Decompress it once.");
    }
    // A sound file of another format is the wrong file, not a damaged one.
    const bool foreign = has_known_format(head) && !has_recoverable_header(head);
    // This may be a huge file without a record, so the search waits until it is asked for.
    if (!foreign && head.size() >= kHeaderSize) next_ = Next::kDamage;
    refuse_start(head, foreign ? Blame::kOther : Blame::kData);
  }
  if (head.size() < kHeaderSize) {
    fail_damaged("The file is truncated: it ends ", head.size(),
                 " bytes into a header. Copy or write the file again.");
  }
  const int64_t lost = finder_.pass_damage(*source_, {index_, offset_});
  offset_ += lost;
  next_ = Next::kFrame;
  fail_damaged("The record is corrupted: its length checksum is wrong. The ", lost,
               " bytes from here on cannot be read. Copy or write the file again.");
}

void RecordReader::refuse_length(uint64_t length) {
  next_ = length < kImpossibleLength ? Next::kLongRecord : Next::kDamage;
  fail_damaged("The header claims a record of ", length, " bytes", max_record_size.advice());
}

void RecordReader::refuse_part() const {
  fail(Code::kFailedPrecondition, Blame::kOther, "No record ends at byte ", part_.end,
       ", so the file has changed since it was divided. Make the dataset again.");
}

void RecordReader::pass_refused() {
  const Next refused = std::exchange(next_, Next::kEnd);
  if (refused == Next::kDamage) offset_ += finder_.pass_damage(*source_, {index_ - 1, offset_});
  if (refused != Next::kLongRecord) return;
  size_t left = kHeaderSize + load<uint64_t>(source_->peek(kHeaderSize).bytes.data()) + kFooterSize;
  while (const size_t count = std::min(left, source_->peek(1).bytes.size())) {
    source_->consume(count);
    offset_ += static_cast<int64_t>(count);
    left -= count;
  }
}

bool RecordReader::reach_frame() {
  if (offset_ >= part_.end) return false;
  const std::string_view head = source_->peek(kHeaderSize).bytes;
  const auto left = static_cast<size_t>(part_.end - offset_);
  if (!part_.is_whole() && (head.empty() || left < kHeaderSize)) refuse_part();
  if (head.empty()) return false;
  if (head.size() < kHeaderSize || !is_valid_header(head.data())) refuse_header(head);
  const auto length = load<uint64_t>(head.data());
  if (length > max_record_size.get() || length >= kImpossibleLength) refuse_length(length);
  const size_t frame = kHeaderSize + length + kFooterSize;
  if (frame > left) refuse_part();
  const size_t present = source_->peek(frame).bytes.size();
  if (present < frame) {
    fail_damaged("The file is truncated: the record takes ", frame, " bytes, but only ", present,
                 " are left. Copy or write the file again.");
  }
  if (part_.is_whole()) check_frame_end(frame);
  return true;
}

void RecordReader::check_frame_end(size_t frame) {
  const auto is_sound = [frame](std::string_view bytes) {
    return starts_frame(bytes, frame) || has_intact_payload(bytes.data(), frame - kEmptyFrame);
  };
  // A stream is not asked for more without need, since it might have to wait.
  const Chunk& held = source_->peek(frame);
  if (!held.mapped && is_sound(held.bytes)) return;
  try {
    const std::string_view bytes = source_->peek(frame + kHeaderSize).bytes;
    if (bytes.size() == frame || is_sound(bytes)) return;
  } catch (const Error& error) {
    // A damaged stream is met again, in its turn.
    if (error.blame != Blame::kData) throw;
    return;
  }
  const std::optional<size_t> size = finder_.find_swallowed(*source_, frame, {index_, offset_});
  if (!size) return;
  source_->consume(*size);
  offset_ += static_cast<int64_t>(*size);
  next_ = Next::kFrame;
  fail_damaged("The record is corrupted: it should take ", frame,
               " bytes, but the next one starts after ", *size, ". Copy or write the file again.");
}

SealedRecords RecordReader::read_frames(size_t most) {
  if (next_ == Next::kEnd) return {};
  int64_t place = offset_;
  try {
    pass_refused();  // Whatever throws from here on ends the file, unless it says otherwise.
    place = offset_;
    if (!source_) open();
    if (!reach_frame()) return {};
  } catch (Error& error) {
    error.place = source_ ? Place{path_, index_++, place} : Place{path_};
    throw;
  }
  next_ = Next::kFrame;
  const Chunk& chunk = source_->peek(1);
  SealedRecords found{{}, index_, offset_, chunk.owner, chunk.mapped};
  if (chunk.mapped && index_ == part_.first_record) most = std::min(most, kFirstRecords);
  found.records.reserve(std::min(most, chunk.bytes.size() / (kHeaderSize + kFooterSize)));
  const char* const start = chunk.bytes.data();
  // The first was let in by reach_frame, even if the limit has been lowered since.
  const size_t longest = std::max<size_t>(max_record_size.get(), load<uint64_t>(start));
  const size_t shown = std::min<size_t>(chunk.bytes.size(), part_.end - offset_);
  size_t used = 0;
  size_t streamed = 0;
  const char* mapped_end = start;
  size_t usual_frame = kHeaderSize + load<uint64_t>(start) + kFooterSize;
  while (found.records.size() < most && shown - used >= kHeaderSize + kFooterSize) {
    const char* header = start + used;
    const auto length = load<uint64_t>(header);
    const size_t room = shown - used - kHeaderSize - kFooterSize;
    // Whatever stops this loop is looked into by the next read.
    if (length > std::min(room, longest) || !is_valid_header(header)) break;
    const size_t frame = kHeaderSize + length + kFooterSize;
    usual_frame = (3 * usual_frame + frame) / 4;
    const bool is_usual = frame + 8 >= usual_frame && frame <= usual_frame + 8;
    if (!is_usual && usual_frame <= kLongestStreamed) {
      const size_t end = std::min(used + frame + kStreamedAhead, shown);
      for (streamed = std::max(streamed, end - std::min(end, 2 * kStreamedAhead)); streamed < end;
           streamed += 64) {
        __builtin_prefetch(start + streamed);
      }
    } else if (const size_t ahead = kHeadersAhead * usual_frame; ahead + 64 < room) {
      __builtin_prefetch(header + ahead);
      __builtin_prefetch(header + ahead + kHeaderSize - 1);
    }
    // Finding a page stalls the CPU, but it can find all that one fault mapped at once.
    if (header >= mapped_end) {
      mapped_end = header + (kFaultSpan - reinterpret_cast<uintptr_t>(header) % kFaultSpan);
      for (const char* page = header + usual_frame; page < mapped_end;
           page += std::max<size_t>(usual_frame, 4096)) {
        __builtin_prefetch(page);
      }
    }
    found.records.emplace_back(header + kHeaderSize, length + kFooterSize);
    used += frame;
  }
  // Without a header behind it, the last record's length is in doubt: see check_frame_end.
  if (found.records.size() > 1 && !starts_frame(chunk.bytes, used)) {
    const std::string_view last = found.records.back();
    if (last.size() > kLongestSummedTwice || !is_intact(last)) {
      used -= kHeaderSize + last.size();
      found.records.pop_back();
    }
  }
  source_->consume(used);
  index_ += static_cast<int64_t>(found.records.size());
  offset_ += static_cast<int64_t>(used);
  return found;
}

// How a RecordReader tells the host's faults from a file's. It checks the payloads of a hosted file
// itself, because only here can bytes still be fetched again in their turn.

SealedRecords RecordReader::read_hosted(size_t most) {
  if (next_ == Next::kEnd) return {};
  const Place place = index_ > 0 ? Place{path_, index_, offset_} : Place{path_};
  const auto undo = [this, before = std::tuple(compression_, index_, offset_, next_, finder_)] {
    std::tie(compression_, index_, offset_, next_, finder_) = before;
    source_.reset();
    if (index_ == 0) download_->forget_version();
  };
  // A wrong byte in a compressed stream may show only much later.
  const auto is_as_stored = [this, offset = offset_] {
    return download_->confirm(compression_ == Compression::kNone ? offset : 0);
  };
  if (compression_ == Compression::kNone) download_->forget_before(offset_);
  try {
    for (int fetches = 0; fetches < kMostRefetches; ++fetches) {
      try {
        if (!source_ && index_ > 0) open();
        SealedRecords found = read_frames(most);
        const auto intact = [](std::string_view record) { return is_intact(record); };
        if (std::all_of(found.records.begin(), found.records.end(), intact) || is_as_stored()) {
          return found;
        }
      } catch (const Error& error) {
        if (error.code != Code::kDataLoss || is_as_stored()) throw;
      }
      undo();
    }
    throw unsteady_store_error(path_);
  } catch (Error& error) {
    if (error.code == Code::kUnavailable) {
      undo();
    } else if (error.code != Code::kDataLoss) {
      next_ = Next::kEnd;
    }
    if (error.code != Code::kDataLoss || error.place.path.empty()) error.place = place;
    throw;
  }
}

}  // namespace feedline
