// What the disk cache has of one version of one object: a sparse copy, followed by a seal for each
// of its blocks. A kill, a power cut or a bad disk can leave a block that does not match its
// seal, which costs a download. For one thread.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "disk_cache/byte_lock.h"
#include "disk_cache/cache_folder.h"
#include "record/mapping.h"
#include "record/range_source.h"

namespace feedline {

// Its ranges must be whole blocks. Only the constructor throws if the disk fails.
class CachedObject {
 public:
  static constexpr uint64_t kBlock = uint64_t{64} << 10;

  // `folder` must outlive it.
  CachedObject(const CacheFolder& folder, const std::string& name, FileFacts version);

  // Whoever is fetching a range has it locked here.
  const Descriptor& file() const { return file_; }
  ByteRange blocks_around(ByteRange range) const;

  // Copies the sound blocks to their places from `to` on, and appends the others to `missing`.
  // A damaged block discards the file.
  void load(ByteRange range, char* to, std::vector<ByteRange>& missing);
  // Whether the blocks were stored, which does not show that they are still sound.
  bool has(ByteRange range) const;
  // Null if it cannot be mapped yet. `url` is the name under which its records are delivered.
  std::shared_ptr<const Mapping> mapping(const std::string& url) const;
  void store(uint64_t offset, std::string_view bytes) const;
  // No block is ever written over, since others may have it mapped. The next request starts anew.
  void discard();
  void mark_used() const { futimens(file_.number(), nullptr); }

 private:
  using Seals = std::vector<uint64_t>;

  uint64_t seal_of(uint64_t offset, std::string_view block) const;
  uint64_t place_of_seal(uint64_t offset) const {
    return size_ + offset / kBlock * sizeof(uint64_t);
  }
  Seals seals_of(ByteRange range) const;
  bool read(uint64_t offset, void* to, size_t size) const;
  bool write(uint64_t offset, const void* from, size_t size) const;

  const CacheFolder& folder_;
  uint64_t size_;
  std::pair<uint64_t, uint64_t> key_;
  std::string path_;
  Descriptor file_;
  bool discarded_ = false;
};

// Adds to ascending ranges, and joins neighbours.
void append_range(std::vector<ByteRange>& ranges, ByteRange next);

}  // namespace feedline
