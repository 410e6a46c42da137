// Where bytes come from. Readers of every format see files, pipes and inflated streams through
// this one interface. A source is used by one thread at a time; its chunks, by any.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/limits.h"

namespace feedline {

struct Chunk {
  std::string_view bytes;
  Owner owner;          // The bytes last as long as this does, even after the source is gone.
  bool mapped = false;  // They are the file's own pages, not a copy.
};

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // The bytes from the current position on: at least `need`, unless the stream ends sooner, and
  // usually many more. Memory grows with the bytes that arrive, never with `need`.
  virtual const Chunk& peek(size_t need) = 0;

  // Moves the position past `count` bytes that the last peek showed.
  virtual void consume(size_t count) = 0;
};

// The base of sources that have to copy: they only say how to read the next bytes.
class BufferedSource : public ByteSource {
 public:
  const Chunk& peek(size_t need) final;
  void consume(size_t count) final { chunk_.bytes.remove_prefix(count); }

 protected:
  explicit BufferedSource(size_t chunk_size) : chunk_size_(chunk_size) {}

  // Writes up to `room` bytes and returns how many: none only at the end.
  virtual size_t read(char* to, size_t room) = 0;

 private:
  size_t chunk_size_;  // It reads less at a time while very many files are open.
  ReaderShare share_;
  Chunk chunk_;
  char* free_ = nullptr;
  size_t room_ = 0;
  bool ended_ = false;
};

// Maps local files. Reads small files, pipes, hosted files, and files on network or FUSE mounts.
// `access` is for the host (see file_host.h).
std::unique_ptr<ByteSource> open_file(const std::string& path, uint64_t start = 0,
                                      const std::string& access = {});

// The bytes of consecutive records of an uncompressed file. By default, the whole of any file.
struct FilePart {
  static constexpr int64_t kNoEnd = INT64_MAX;

  bool is_whole() const { return end == kNoEnd; }
  bool operator==(const FilePart&) const = default;

  int64_t first_record = 0;
  int64_t start = 0;
  int64_t end = kNoEnd;
};

}  // namespace feedline
