// Reads a part of a block, a window's share at a time. One thread at a time may use it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "block_shuffle/layout.h"
#include "record/record_reader.h"

namespace feedline {

class PartReader {
 public:
  // It goes on from where another reader had that `progress`. `shards` must outlive it.
  PartReader(const Shards& shards, const Part& part, int64_t progress = 0)
      : shards_(&shards), part_(part), progress_(progress) {}

  // Reads the next window's share, unless that is waiting to be taken. Errors about the file are
  // part of it. If this throws, it may be called again.
  void read();
  Found take();

  int64_t file() const { return part_.file; }
  // For an Origin. Known after `read`.
  const std::string* path() const { return path_; }
  bool is_finished() const { return is_finished_; }
  int64_t progress() const { return progress_; }

 private:
  void read_range();
  void read_stream();
  // Makes sure that a record is at hand. False at the end of the stream.
  bool reach_record();
  // Counts a record or an error of the stream, and says whether it is this reader's to give.
  bool count_item();
  void keep(std::string_view sealed);

  const Shards* shards_;
  Part part_;
  int64_t progress_;  // The ranges that have been read, or the records and errors of a stream.
  const std::string* path_ = nullptr;
  Found found_;
  int64_t found_bytes_ = 0;
  bool is_read_ = false;
  bool is_finished_ = false;

  struct Stream {
    RecordReader reader;
    SealedRecords held = {};  // Its first index and offset move on with `next`.
    size_t next = 0;
    int64_t items = 0;
    int64_t records = 0;
  };
  std::optional<Stream> stream_;
  Arena copies_;
};

}  // namespace feedline
