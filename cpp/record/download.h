// Reads hosted files in order, with requests under way far ahead of the reader, also into the files
// that come next. One thread at a time may use it, and its streams.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/not_copyable.h"
#include "record/byte_source.h"
#include "record/file_host.h"

namespace feedline {

class Download : public std::enable_shared_from_this<Download>, NotCopyable {
 public:
  struct Wanted {
    std::string name;
    std::string access = {};
    FilePart part = {};    // Nothing outside it is fetched.
    bool checked = false;  // As for a Transfer.

    bool operator==(const Wanted&) const = default;
  };

  // The most bytes, and files, that one download now asks for ahead of its reader. They grow with
  // the store's latency.
  static uint64_t largest_window();
  static size_t files_ahead();

  // It starts before the first of them.
  explicit Download(std::vector<Wanted> wanted);
  ~Download();

  // At that one file. Null unless `path` is hosted.
  static std::shared_ptr<Download> of(const std::string& path, const std::string& access = {});

  const std::vector<Wanted>& wanted() const { return wanted_; }

  // Before the first file: asks for about `most` bytes, and returns that file's likely size. Call
  // it again, since all but a file's first range can be asked for only when its size has come. A
  // size that is not known is taken from `usual_size`, and one that is goes there. With
  // `is_needed`, the window starts at its full size.
  uint64_t begin_early(uint64_t most, std::optional<uint64_t>& usual_size, bool is_needed);

  // Moves on to the next file, which the other methods are then about.
  void next_file();

  // The bytes from `offset` on. Any earlier stream must not be used again. After kUnavailable a
  // stream goes on where it was.
  std::unique_ptr<ByteSource> stream(uint64_t offset);
  // Known once the stream has shown a byte or its end.
  uint64_t size() const;
  // Likewise: whether the store says that the content is what these bytes inflate to, with gzip.
  bool is_encoded() const;

  // Fetches again what the stream has taken from `offset` on, and tells whether it is the same.
  // If so, a checksum that fails there is the file's fault. No range is confirmed twice.
  bool confirm(uint64_t offset);
  // Says that nothing before `offset` will be confirmed, which spares a checksum of those bytes.
  void forget_before(uint64_t offset);
  // Lets the next stream be of any version of the file.
  void forget_version();

  // For the stream: the next range, which is empty at the end.
  Chunk take();

 private:
  struct File : Wanted {
    std::optional<FileFacts> version = std::nullopt;
    uint64_t requested = part.start;  // The end of the last range that was asked for.
    std::deque<TransferPtr> ahead = {};
  };
  struct Taken {
    uint32_t sum_up();

    ByteRange range;
    Chunk unsummed;
    uint32_t checksum = 0;
    bool confirmed = false;
  };

  uint64_t window() const;
  void request_more(uint64_t most);
  void learn_version(File& file);
  void rewind(uint64_t offset);

  std::vector<Wanted> wanted_;
  size_t next_wanted_ = 0;
  std::deque<File> files_;  // The current one, and those that have been asked for early.
  bool begun_ = false;
  std::deque<Taken> taken_;
  uint64_t earned_window_ = 0;
  std::optional<uint64_t> usual_size_;
};

}  // namespace feedline
