// The folder of a disk cache, which has a file for each object and keeps to a size. Any thread of
// any process may use it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "record/descriptor.h"

namespace feedline {

class CacheFolder {
 public:
  struct Entry {
    std::string path;
    uint64_t bytes;  // On the disk.
    int64_t used;    // In nanoseconds since 1970.
  };

  CacheFolder(const std::string& root, uint64_t limit);

  void require_writable() const { open(ledger_path()); }
  std::string path_of(uint64_t high, uint64_t low) const;
  // Makes the file, and the folder, if they are missing.
  Descriptor open(const std::string& path) const;
  // The least recently used first.
  std::vector<Entry> entries() const;

  // Calls `write`, which adds `bytes` to the file at `path`, if other files can make room for them.
  void grow(const std::string& path, uint64_t bytes, const std::function<void()>& write) const;

 private:
  std::string ledger_path() const { return folder_ + "/ledger"; }
  // Returns the bytes that are left.
  uint64_t evict(uint64_t wanted_room, const std::string& spared) const;

  std::string folder_;
  uint64_t limit_;
};

}  // namespace feedline
