// Reads the sound records of one file with their places, and reports each fault between them.
// For one thread; its blocks are for any.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "example/encoder.h"
#include "record/record_reader.h"

namespace feedline {

// A Place within a known file.
struct Spot {
  int64_t record;
  int64_t offset;
};

// Consecutive records. Each payload lies within its frame, in memory that does not change.
struct ScannedRecords {
  std::vector<std::string_view> records;
  std::vector<Spot> spots;
  Owner owner;
};

class Scan {
 public:
  explicit Scan(const std::string& path) : path_(path), reader_(path, Compression::kNone) {}

  // The next few megabytes of records; none at the end. Throws for a fault once the records before
  // it have been returned. After DataLoss it goes on; any other error ends the file.
  ScannedRecords next();

  // Known after the first `next`.
  Compression compression() const { return reader_.compression(); }

 private:
  void read_more();

  std::string path_;
  RecordReader reader_;
  SealedRecords pending_;
  size_t taken_ = 0;
  size_t settled_ = 0;  // The records before this one are no longer views of a mapping.
  Owner settled_owner_;
  Spot spot_{};
  bool ended_ = false;
};

// Framed records in bulk, for copying them from file to file.

// The size of the block's records with their frames.
size_t framed_size(const ScannedRecords& block);

Frames copy_frames(const ScannedRecords& block);

// The frames at `rows`, out of those that end at `ends` in `bytes`.
Frames take_frames(std::string_view bytes, std::span<const int64_t> ends,
                   std::span<const int64_t> rows);

}  // namespace feedline
