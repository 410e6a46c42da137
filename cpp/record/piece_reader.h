// Readers that cut one file into pieces: lines, or records of one length. A file is opened by the
// first read. An error is thrown once the pieces before it have been returned, and the reader must
// not be used after that, unless it is kUnavailable.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/byte_source.h"
#include "record/compression.h"

namespace feedline {

class Download;

// Consecutive pieces, which all lie in `chunk`.
struct Pieces {
  std::vector<std::string_view> views;
  Chunk chunk;
  int64_t first_index = 0;
  int64_t chunk_offset = 0;
};

class PieceReader {
 public:
  PieceReader(std::string path, Compression compression)
      : path_(std::move(path)), compression_(compression) {}
  virtual ~PieceReader() = default;

  // Before the first read. `download` must be at this file, or null.
  void read_from(std::shared_ptr<Download> download) { download_ = std::move(download); }

  // Before the first read: starts with the piece that had that number and that offset.
  void go_to(int64_t index, int64_t offset) {
    index_ = index;
    first_offset_ = offset;
  }

  // Up to `most` pieces; none at the end.
  Pieces read(size_t most);

 protected:
  // Looks at the start of the file, and passes over what belongs to no piece.
  virtual void begin() = 0;
  // Sets the views and the chunk, and returns how many of the chunk's bytes they use up.
  virtual size_t cut(size_t most, Pieces& pieces) = 0;

  const std::string& path() const { return path_; }
  bool is_compressed() const { return compression_ != Compression::kNone; }
  const Chunk& peek(size_t need) { return source_->peek(need); }
  void consume(size_t count);
  // The size as stored. Nothing for a pipe.
  std::optional<size_t> file_size();

 private:
  void open();
  void pass_to(int64_t offset);
  void blame_store_if_due() const;

  std::string path_;
  Compression compression_;
  std::shared_ptr<Download> download_;  // Null for a local file.
  std::unique_ptr<ByteSource> source_;
  int64_t index_ = 0;
  int64_t offset_ = 0;
  int64_t first_offset_ = 0;
};

// Lines, without their ends and without a byte-order mark.
std::unique_ptr<PieceReader> line_reader(std::string path, Compression compression);

struct RecordLayout {
  size_t header;
  size_t record;  // Not zero.
  size_t footer;
};

std::unique_ptr<PieceReader> fixed_length_reader(std::string path, Compression compression,
                                                 RecordLayout layout);

}  // namespace feedline
