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
  // first read.
  RecordReader(std::string path, Compression compression)
      : path_(std::move(path)), compression_(compression) {}

  // Up to `most` records; none at the end. An error is thrown once the records before it have been
  // returned. The next read then goes on behind the damage, which counts as one record, or else
  // finds the end.
  SealedRecords read(size_t most);

  // What the content showed, once the file is open.
  Compression compression() const { return compression_; }

 private:
  void open();
  // Makes sure that the source shows the whole next frame. False at a clean end.
  bool reach_frame();
  [[noreturn]] void refuse_header(std::string_view head);
  [[noreturn]] void refuse_length(uint64_t length);
  void pass_refused();

  std::string path_;
  Compression compression_;
  std::unique_ptr<ByteSource> source_;
  int64_t index_ = 0;
  int64_t offset_ = 0;

  // What the next read starts with.
  enum class Next : uint8_t { kFrame, kDamage, kLongRecord, kEnd };
  Next next_ = Next::kFrame;
  FrameFinder finder_;
};

}  // namespace feedline
