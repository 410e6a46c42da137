#include "record/piece_reader.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/utf8.h"
#include "record/download.h"
#include "record/file_kind.h"
#include "record/opening.h"

namespace feedline {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

class LineReader final : public PieceReader {
 public:
  using PieceReader::PieceReader;

 private:
  void begin() override {
    try {
      peek(kTextCheckBytes);
    } catch (const Error& error) {
      // Damage is met again in its turn, after the lines before it.
      if (error.code != Code::kDataLoss) throw;
    }
    check_text(peek(1).bytes);
    while (peek(1).bytes.starts_with(kByteOrderMark)) consume(kByteOrderMark.size());
    // Only in a file without a single line feed does a lone carriage return end a line.
    if (!reach_line_end()) line_end_ = '\r';
  }

  // Makes the source show a whole line. False if the file ends first.
  bool reach_line_end() {
    for (size_t searched = 0;;) {
      const std::string_view bytes = peek(searched + 1).bytes;
      if (bytes.size() <= searched) return false;
      if (bytes.find(line_end_, searched) != kNowhere) return true;
      searched = bytes.size();
      if (searched > max_record_size.get()) {
        fail_damaged("A line has ", searched, " bytes or more", max_record_size.advice());
      }
      // Asking for a byte more each time would copy a long line again for every chunk.
      if (searched >= kLongLine) peek(std::min<size_t>(2 * searched, max_record_size.get() + 1));
    }
  }

  size_t cut(size_t most, Pieces& pieces) override {
    const bool terminated = reach_line_end();
    pieces.chunk = peek(1);
    const std::string_view bytes = pieces.chunk.bytes;
    size_t used = 0;
    while (pieces.views.size() < most && used < bytes.size()) {
      const size_t end = bytes.find(line_end_, used);
      if (end == kNowhere && terminated) break;
      std::string_view line = bytes.substr(used, end - used);
      used = end == kNowhere ? bytes.size() : end + 1;
      while (line.ends_with('\r')) line.remove_suffix(1);
      pieces.views.push_back(line);
    }
    return used;
  }

  static constexpr size_t kLongLine = size_t{1} << 20;
  char line_end_ = '\n';
};

class FixedLengthReader final : public PieceReader {
 public:
  FixedLengthReader(std::string path, Compression compression, RecordLayout layout)
      : PieceReader(std::move(path), compression), layout_(layout) {}

 private:
  void begin() override {
    if (!is_compressed()) check_plain_file();
    for (size_t left = layout_.header; left > 0;) {
      const size_t count = std::min(left, peek(1).bytes.size());
      if (count == 0) fail_damaged("The file ends inside its header.");
      consume(count);
      left -= count;
    }
  }

  // A wrong layout makes every record wrong, so where the size is known none is given.
  void check_plain_file() {
    const std::optional<size_t> known = file_size();
    if (!known) return;
    const size_t size = *known;
    const size_t frame = layout_.header + layout_.footer;
    const bool fits = size >= frame && (size - frame) % layout_.record == 0;
    // Records may start with any bytes, so the magic number alone proves nothing.
    if (peek(3).bytes.starts_with("\x1F\x8B\x08") && (!fits || path().ends_with(".gz"))) {
      invalid("The file holds GZIP-compressed data. Pass compression_type='GZIP'.");
    }
    if (!fits) {
      invalid("The file has ", size, " bytes, which is not a header of ", layout_.header,
              ", whole records of ", layout_.record, " and a footer of ", layout_.footer,
              ". Check these sizes, and that the file is complete.");
    }
  }

  size_t cut(size_t most, Pieces& pieces) override {
    pieces.chunk = peek(layout_.record + layout_.footer);
    const std::string_view bytes = pieces.chunk.bytes;
    if (bytes.size() == layout_.footer) return 0;
    if (bytes.size() < layout_.record + layout_.footer) {
      fail_damaged("The file ends with ", bytes.size(), " bytes, but a record takes ",
                   layout_.record, " and the footer ", layout_.footer,
                   ". Check these sizes, and that the file is complete.");
    }
    const size_t count = std::min(most, (bytes.size() - layout_.footer) / layout_.record);
    for (size_t index = 0; index < count; ++index) {
      pieces.views.push_back(bytes.substr(index * layout_.record, layout_.record));
    }
    return count * layout_.record;
  }

  RecordLayout layout_;
};

}  // namespace

void PieceReader::consume(size_t count) {
  source_->consume(count);
  offset_ += static_cast<int64_t>(count);
}

std::optional<size_t> PieceReader::file_size() {
  if (download_) {
    peek(1);
    return download_->size();
  }
  struct stat status {};
  if (stat(path_.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

void PieceReader::pass_to(int64_t offset) {
  if (is_compressed() || !file_size()) {
    pass_bytes(*source_, offset - offset_);
  } else {
    source_ = open_at(path_, download_.get(), compression_, offset);
  }
  offset_ = offset;
}

void PieceReader::open() {
  if (!download_) download_ = Download::of(path_);
  source_ = open_at(path_, download_.get(), compression_, 0);
  try {
    if (download_ && !is_compressed() && !peek(1).bytes.empty() && download_->is_encoded()) {
      compression_ = Compression::kGzip;
      source_ = inflated(std::move(source_), compression_);
    }
    begin();
    if (first_offset_ > offset_) pass_to(first_offset_);
  } catch (const Error& error) {
    if (error.code != Code::kUnavailable) throw;
    source_.reset();
    offset_ = 0;
    throw;
  }
}

// Only a compressed stream has a checksum, which comes too late to fetch pieces again unnoticed.
void PieceReader::blame_store_if_due() const {
  try {
    if (!download_ || !is_compressed() || download_->confirm(0)) return;
  } catch (Error& error) {
    if (error.code == Code::kUnavailable) error.code = Code::kUnknown;  // This reader cannot go on.
    throw;
  }
  throw error_at({path_}, Code::kUnknown, Blame::kOther,
                 "The store sent wrong bytes, so what has been read of this file may be wrong. The "
                 "fault is not in the file. Read it again.");
}

Pieces PieceReader::read(size_t most) {
  Pieces pieces;
  try {
    if (!source_) open();
    pieces.first_index = index_;
    pieces.chunk_offset = offset_;
    consume(cut(most, pieces));
  } catch (Error& error) {
    if (error.code == Code::kDataLoss) blame_store_if_due();
    error.place = error.code == Code::kDataLoss ? Place{path_, index_, offset_} : Place{path_};
    throw;
  }
  index_ += static_cast<int64_t>(pieces.views.size());
  return pieces;
}

std::unique_ptr<PieceReader> line_reader(std::string path, Compression compression) {
  return std::make_unique<LineReader>(std::move(path), compression);
}

std::unique_ptr<PieceReader> fixed_length_reader(std::string path, Compression compression,
                                                 RecordLayout layout) {
  return std::make_unique<FixedLengthReader>(std::move(path), compression, layout);
}

}  // namespace feedline
