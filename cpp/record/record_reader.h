// Finds the records of one TFRecord file. It checks each length's checksum, and no payload's.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "record/byte_source.h"
#include "record/compression.h"
#include "record/frame_finder.h"

namespace feedline {

class Download;

// Consecutive sealed records (see frame.h) of one file.
struct SealedRecords {
  std::vector<std::string_view> records;
  int64_t first_index = 0;
  int64_t first_offset = 0;
  Owner owner;  // Keeps the records' bytes alive.
  bool mapped = false;
};

class RecordReader {
 public:
  // With Compression::kNone, the compression is found from the content. The file is opened by the
  // first read. A `download` must be at that file. It is an error if no record ends where `part`
  // does.
  RecordReader(std::string path, Compression compression,
               std::shared_ptr<Download> download = nullptr, FilePart part = {},
               Search search = Search::kCurrent);

  // Up to `most` records; none at the end. An error is thrown once the records before it have been
  // returned. The next read then goes on behind the damage, which counts as one record, or else
  // finds the end. After kUnavailable it tries the same records again.
  SealedRecords read(size_t most) { return download_ ? read_hosted(most) : read_frames(most); }

  // Lets another reader start with the records that were `last` read.
  struct Bookmark {
    int64_t index;
    int64_t offset;
    Compression compression;
    FrameFinder::Findings findings;
  };
  Bookmark bookmark(const SealedRecords& last) const {
    return {last.first_index, last.first_offset, compression_, finder_.findings()};
  }
  // Only before the first read.
  void go_to(const Bookmark& bookmark);

  // What the content showed, once the file is open.
  Compression compression() const { return compression_; }

 private:
  SealedRecords read_frames(size_t most);
  SealedRecords read_hosted(size_t most);
  void open();
  // Makes sure that the source shows the whole next frame. False at a clean end.
  bool reach_frame();
  // Throws if the frame has lost bytes, so that its length would swallow the records behind it.
  void check_frame_end(size_t frame);
  [[noreturn]] void refuse_header(std::string_view head);
  [[noreturn]] void refuse_length(uint64_t length);
  [[noreturn]] void refuse_part() const;
  void pass_refused();

  std::string path_;
  Compression compression_;
  std::shared_ptr<Download> download_;  // Null for a local file.
  std::unique_ptr<ByteSource> source_;
  FilePart part_;
  int64_t index_;
  int64_t offset_;

  // What the next read starts with.
  enum class Next : uint8_t { kFrame, kDamage, kLongRecord, kEnd };
  Next next_ = Next::kFrame;
  FrameFinder finder_;
};

}  // namespace feedline
