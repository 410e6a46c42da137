// The index of one TFRecord file: finding it in the cache, or else making it.
// Any number of threads and processes may ask for the same one at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/compression.h"
#include "record/index_format.h"

namespace feedline {

struct IndexedPath {
  std::string path;
  Compression compression = Compression::kNone;  // As for RecordReader.
  std::string cached_at;                         // Empty if there is no cache.
};

struct FileIndex {
  IndexHeader header;
  // The index file's bytes, if it is tiny or could not be cached.
  std::shared_ptr<const RangeSource> in_memory;
  // Each stretch of damaged framing, which counts as one record. Such an index is never cached.
  std::vector<Error> damage = {};
};

// Constant in time. Nothing if the cached index is missing or stale, or has a damaged header.
std::optional<FileIndex> find_index(const IndexedPath& file);

// From a text index beside the file if that is right, or else from the file's frames. Puts it in
// the cache if it can. Adds the file's size to `progress` as it goes. Throws if the framing
// is damaged and the file is compressed or has no record.
FileIndex build_index(const IndexedPath& file, std::atomic<uint64_t>& progress);
// The same, from the frames alone.
FileIndex scan_for_index(const IndexedPath& file, std::atomic<uint64_t>& progress);

}  // namespace feedline
