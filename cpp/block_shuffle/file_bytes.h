// Long stretches of one version of a local or hosted file. Any thread may read them.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "record/byte_source.h"
#include "record/mapping.h"
#include "record/range_source.h"

namespace feedline {

// A store may send wrong bytes. Those that it has sent twice in a row are taken for the file's.
enum class Fetch : uint8_t { kOnce, kUntilRepeated };

class FileBytes {
 public:
  // Finds the file's size, and puts its first bytes into `head`. Refuses pipes and devices.
  FileBytes(std::string path, std::string access, Chunk& head);

  const std::string& path() const { return path_; }
  const std::string& access() const { return access_; }
  bool hosted() const { return hosted_; }
  int64_t size() const { return static_cast<int64_t>(facts_.size); }

  // The bytes from `start` to `end`, or to the end of the file. Those that are `known` from an
  // earlier read at `start` are not fetched again. Throws if the file has changed.
  Chunk read(int64_t start, int64_t end, Fetch fetch, std::string_view known = {}) const;
  // Throws if a local file is no longer the one that was examined.
  void require_unchanged() const;

 private:
  Descriptor open_unchanged() const;
  Chunk download(ByteRange range, Fetch fetch) const;
  std::shared_ptr<const Mapping> mapping_of(const Descriptor& file) const;

  std::string path_;
  std::string access_;
  bool hosted_;
  FileFacts facts_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Mapping> mapping_;
};

}  // namespace feedline
