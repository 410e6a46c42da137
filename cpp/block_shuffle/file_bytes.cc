#include "block_shuffle/file_bytes.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/pool.h"
#include "record/file_host.h"

namespace feedline {
namespace {

constexpr size_t kHeadSize = size_t{16} << 10;

FileFacts facts_of(const struct stat& status) {
  return {static_cast<uint64_t>(status.st_size), modified_at(status)};
}

void read_exactly(const Descriptor& file, ByteRange range, char* to, const std::string& path) {
  for (size_t done = 0; done < range.size;) {
    const size_t count = file.read_at(range.offset + done, to + done, range.size - done, path);
    if (count == 0) throw changed_file_error(path);
    done += count;
  }
}

}  // namespace

FileBytes::FileBytes(std::string path, std::string access, Chunk& head)
    : path_(std::move(path)), access_(std::move(access)), hosted_(is_hosted(path_)) {
  if (hosted_) {
    const TransferPtr transfer = start_transfer({path_, {0, kHeadSize}, {}, access_});
    head = transfer->wait().chunk;
    head.bytes = head.bytes.substr(0, kHeadSize);
    facts_ = transfer->wait().version;
    return;
  }
  const Descriptor file(path_, O_RDONLY);
  const struct stat status = file.status(path_);
  if (!S_ISREG(status.st_mode)) {
    throw error_at({path_}, Code::kFailedPrecondition, Blame::kOther,
                   "block_shuffle needs a regular file, not a pipe or a device. Use shuffle.");
  }
  facts_ = facts_of(status);
  const size_t size = std::min<size_t>(facts_.size, kHeadSize);
  Buffer buffer = allocate_buffer(size);
  read_exactly(file, {0, size}, buffer.data, path_);
  head = {{buffer.data, size}, std::move(buffer.owner)};
}

Descriptor FileBytes::open_unchanged() const {
  Descriptor file(path_, O_RDONLY);
  if (facts_of(file.status(path_)) != facts_) {
    throw error_at({path_}, Code::kDataLoss, Blame::kOther,
                   "The file has changed since block_shuffle cut it into ranges. Change files "
                   "only while no loop reads them, or write new ones under other names.");
  }
  return file;
}

void FileBytes::require_unchanged() const {
  if (!hosted_) open_unchanged();
}

Chunk FileBytes::download(ByteRange range, Fetch fetch) const {
  const auto once = [&](bool again) {
    return start_transfer({path_, range, facts_, access_, again, true})->wait().chunk;
  };
  Chunk chunk = once(false);
  for (int fetches = 0; fetch == Fetch::kUntilRepeated; ++fetches) {
    if (fetches == kMostRefetches) throw unsteady_store_error(path_);
    if (const Chunk last = std::exchange(chunk, once(true)); last.bytes == chunk.bytes) break;
  }
  if (chunk.bytes.size() != range.size) throw changed_file_error(path_);
  return chunk;
}

std::shared_ptr<const Mapping> FileBytes::mapping_of(const Descriptor& file) const {
  BusGuard::renew();
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Mapping> mapping = mapping_.lock();
  if (mapping) return mapping;
  mapping_ = mapping = Mapping::of(file, facts_.size, path_);
  if (mapping) mapping->expect_long_reads();
  return mapping;
}

Chunk FileBytes::read(int64_t start, int64_t end, Fetch fetch, std::string_view known) const {
  const auto size = static_cast<size_t>(std::min(end, this->size()) - start);
  const ByteRange rest{start + known.size(), size - known.size()};
  if (hosted_ && known.empty()) return download(rest, fetch);
  const std::optional<Descriptor> file = hosted_ ? std::nullopt : std::optional(open_unchanged());
  if (const auto mapping = file ? mapping_of(*file) : nullptr) {
    return mapped_chunk(mapping, {static_cast<uint64_t>(start), size});
  }
  Buffer buffer = allocate_buffer(size);
  copy_bytes(buffer.data, known.data(), known.size());
  if (file) {
    const pool::Waiting waiting;
    read_exactly(*file, rest, buffer.data + known.size(), path_);
  } else {
    copy_bytes(buffer.data + known.size(), download(rest, fetch).bytes.data(), rest.size);
  }
  return {{buffer.data, size}, std::move(buffer.owner)};
}

}  // namespace feedline
