#include "disk_cache/cached_object.h"

#include <farmhash.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "base/fork.h"
#include "record/crc32c.h"

namespace feedline {
namespace {

// Those in use, by their file's device and inode, and their URL.
struct Mappings {
  std::mutex mutex;
  std::map<std::tuple<dev_t, ino_t, std::string>, std::weak_ptr<const Mapping>> all;
};

uint64_t count_blocks(uint64_t bytes) {
  return (bytes + CachedObject::kBlock - 1) / CachedObject::kBlock;
}

std::pair<uint64_t, uint64_t> key_of(const std::string& name, FileFacts version) {
  const std::string text = join_text(version.size, " ", version.modified, " ", name);
  return util::Fingerprint128(text.data(), text.size());
}

}  // namespace

CachedObject::CachedObject(const CacheFolder& folder, const std::string& name, FileFacts version)
    : folder_(folder),
      size_(version.size),
      key_(key_of(name, version)),
      path_(folder.path_of(key_.second, key_.first)),
      file_(folder.open(path_)) {}

ByteRange CachedObject::blocks_around(ByteRange range) const {
  const uint64_t start = range.offset / kBlock * kBlock;
  return {start, std::min(count_blocks(range.offset + range.size) * kBlock, size_) - start};
}

// It depends on the object and the place too, and is never the zero that a hole reads as.
uint64_t CachedObject::seal_of(uint64_t offset, std::string_view block) const {
  return (util::Fingerprint(key_.first + offset) | 1) ^
         (uint64_t{crc32c(block.data(), block.size())} << 32);
}

bool CachedObject::read(uint64_t offset, void* to, size_t size) const {
  return pread(file_.number(), to, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

bool CachedObject::write(uint64_t offset, const void* from, size_t size) const {
  return pwrite(file_.number(), from, size, static_cast<off_t>(offset)) ==
         static_cast<ssize_t>(size);
}

CachedObject::Seals CachedObject::seals_of(ByteRange range) const {
  Seals seals(count_blocks(range.size));
  read(place_of_seal(range.offset), seals.data(), seals.size() * sizeof(uint64_t));
  return seals;
}

// The low half of a seal tells the object and the place, whatever the block's bytes are.
bool CachedObject::has(ByteRange range) const {
  const Seals seals = seals_of(range);
  for (size_t at = 0; at < seals.size(); ++at) {
    const uint64_t wanted = seal_of(range.offset + at * kBlock, "");
    if (static_cast<uint32_t>(seals[at]) != static_cast<uint32_t>(wanted)) return false;
  }
  return true;
}

std::shared_ptr<const Mapping> CachedObject::mapping(const std::string& url) const {
  // A mapping takes a change of its last bytes for damage.
  if (!has(blocks_around({size_ - 1, 1}))) return nullptr;
  BusGuard::renew();
  const struct stat status = file_.status(path_);
  auto& [mutex, all] = per_process<Mappings>();
  const std::lock_guard lock(mutex);
  std::erase_if(all, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Mapping>& known = all[{status.st_dev, status.st_ino, url}];
  std::shared_ptr<const Mapping> mapping = known.lock();
  if (mapping && mapping->intact()) return mapping;
  known = mapping = Mapping::of(file_, size_, url);
  if (mapping) mapping->expect_long_reads();
  return mapping;
}

void CachedObject::load(ByteRange range, char* to, std::vector<ByteRange>& missing) {
  const Seals seals = seals_of(range);
  // A block at a time, so that it is summed while it is in the processor's cache.
  for (uint64_t done = 0; done < range.size; done += kBlock) {
    const ByteRange block{range.offset + done, std::min(kBlock, range.size - done)};
    const uint64_t seal = seals[done / kBlock];
    if (seal == 0 || !read(block.offset, to + done, block.size) ||
        seal != seal_of(block.offset, {to + done, block.size})) {
      append_range(missing, block);
      if (seal != 0) discard();
    }
  }
}

void CachedObject::store(uint64_t offset, std::string_view bytes) const {
  if (discarded_) return;
  Seals seals;
  for (uint64_t done = 0; done < bytes.size(); done += kBlock) {
    seals.push_back(seal_of(offset + done, bytes.substr(done, kBlock)));
  }
  const size_t seal_bytes = seals.size() * sizeof(uint64_t);
  try {
    folder_.grow(path_, bytes.size() + seal_bytes, [&] {
      if (write(offset, bytes.data(), bytes.size())) {
        write(place_of_seal(offset), seals.data(), seal_bytes);
      }
    });
  } catch (const Error&) {
    return;  // The disk is full or has failed, and the store still has the bytes.
  }
}

void CachedObject::discard() {
  if (!std::exchange(discarded_, true)) unlink(path_.c_str());
}

void append_range(std::vector<ByteRange>& ranges, ByteRange next) {
  if (!ranges.empty() && ranges.back().offset + ranges.back().size == next.offset) {
    ranges.back().size += next.size;
  } else {
    ranges.push_back(next);
  }
}

}  // namespace feedline
