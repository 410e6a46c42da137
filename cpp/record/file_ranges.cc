// Hosted and local files as range sources.
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "base/pool.h"
#include "record/descriptor.h"
#include "record/file_host.h"
#include "record/index_format.h"
#include "record/mapping.h"
#include "record/range_source.h"
#include "record/version_tag.h"

namespace feedline {
namespace {

// Fetching this much for nothing costs less than another request.
constexpr uint64_t kBridgedGap = uint64_t{128} << 10;
constexpr uint64_t kLargestJoined = uint64_t{4} << 20;

bool is_sound_frame(std::string_view bytes) {
  return bytes.size() >= kHeaderSize + kFooterSize && begins_frame(bytes, bytes.size()) &&
         is_intact(bytes.substr(kHeaderSize));
}

// A range is given only once its checksums vouch for it, or two fetches in a row agree.
class HostedRanges final : public RangeSource {
 public:
  HostedRanges(std::string name, FileFacts version)
      : RangeSource(version), name_(std::move(name)) {}

  bool has_version_tag() const override { return has_mark(facts()); }
  size_t affordable_reads() const override { return 4; }

  void read(std::span<const ByteRange> ranges, std::span<std::string_view> found,
            Arena& arena) const override {
    std::fill(found.begin(), found.end(), std::string_view());
    std::vector<Doubt> doubts;
    for (size_t at = 0; at < ranges.size(); ++at) {
      const uint64_t left = facts().size - std::min(ranges[at].offset, facts().size);
      const ByteRange range{ranges[at].offset, std::min(ranges[at].size, left)};
      if (range.size > 0) doubts.push_back({range, &found[at]});
    }
    for (int fetches = 0; !doubts.empty(); ++fetches) {
      if (fetches > kMostRefetches) throw unsteady_store_error(name_);
      doubts = fetch(doubts, fetches > 0, arena);
    }
  }

 private:
  struct Doubt {
    ByteRange range;
    std::string_view* found;
  };

  // Gives those that are still in doubt.
  std::vector<Doubt> fetch(const std::vector<Doubt>& wanted, bool again, Arena& arena) const {
    std::vector<TransferPtr> transfers;
    std::vector<size_t> ends;
    for (size_t first = 0, end = 0; first < wanted.size(); first = end) {
      ByteRange joined = wanted[first].range;
      while (++end < wanted.size() && joined.size < kLargestJoined) {
        const ByteRange& next = wanted[end].range;
        if (next.offset < joined.offset) break;
        if (next.offset > joined.offset + joined.size + kBridgedGap) break;
        joined.size = std::max(joined.size, next.offset + next.size - joined.offset);
      }
      transfers.push_back(
          std::make_shared<Transfer>(Transfer::Request{name_, joined, facts(), {}, again}));
      ends.push_back(end);
    }
    file_host().start(transfers);

    std::vector<Doubt> doubts;
    for (size_t number = 0, at = 0; number < transfers.size(); ++number) {
      const TransferPtr transfer = std::move(transfers[number]);
      const std::string_view joined = transfer->wait().chunk.bytes;
      for (; at < ends[number]; ++at) {
        const auto& [range, found] = wanted[at];
        const std::string_view bytes =
            joined.substr(range.offset - transfer->request().range.offset, range.size);
        if (bytes == *found) continue;
        *found = arena.copy(bytes);
        if (!is_sound_frame(bytes)) doubts.push_back(wanted[at]);
      }
    }
    return doubts;
  }

  std::string name_;
};

class PreadRanges final : public RangeSource {
 public:
  PreadRanges(FileFacts facts, Descriptor file, std::string path)
      : RangeSource(facts), file_(std::move(file)), path_(std::move(path)) {}

  void read(std::span<const ByteRange> ranges, std::span<std::string_view> found,
            Arena& arena) const override {
    for (size_t first = 0, end = 0; first < ranges.size(); first = end) {
      ByteRange joined = ranges[first];
      while (++end < ranges.size() && ranges[end].offset >= joined.offset &&
             ranges[end].offset <= joined.offset + joined.size) {
        joined.size = std::max(joined.size, ranges[end].offset + ranges[end].size - joined.offset);
      }
      const std::string_view bytes = copy(joined, arena);
      for (size_t at = first; at < end; ++at) {
        const size_t start = std::min<size_t>(ranges[at].offset - joined.offset, bytes.size());
        found[at] = bytes.substr(start, ranges[at].size);
      }
    }
  }

 private:
  std::string_view copy(ByteRange range, Arena& arena) const {
    const size_t size = std::min(range.size, facts().size - std::min(range.offset, facts().size));
    if (size == 0) return {};
    char* const bytes = arena.allocate(size);
    size_t done = 0;
    while (done < size) {
      const size_t count = file_.read_at(range.offset + done, bytes + done, size - done, path_);
      if (count == 0) break;
      done += count;
    }
    return {bytes, done};
  }

  Descriptor file_;
  std::string path_;
};

}  // namespace

std::unique_ptr<RangeSource> open_ranges(const std::string& path, bool map,
                                         std::optional<FileFacts> expected) {
  if (is_hosted(path)) {
    if (!expected) expected = start_transfer({path, {0, 1}, {}})->wait().version;
    return std::make_unique<HostedRanges>(path, *expected);
  }
  if (map) BusGuard::renew();
  Descriptor file(path, O_RDONLY);
  const struct stat status = file.status(path);
  if (!S_ISREG(status.st_mode)) {
    throw error_at({path}, Code::kFailedPrecondition, Blame::kUnstated,
                   "Only a regular file can be indexed, not a pipe or a device. Save it first.");
  }
  const FileFacts facts{static_cast<uint64_t>(status.st_size), modified_at(status)};
  if (const auto mapping = map ? Mapping::of(file, facts.size, path) : nullptr) {
    return std::make_unique<AddressedRanges>(facts, mapping->bytes().data(), mapping);
  }
  return std::make_unique<PreadRanges>(facts, std::move(file), path);
}

Chunk mapped_chunk(const std::shared_ptr<const Mapping>& mapping, ByteRange range) {
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const std::string_view bytes = mapping->bytes().substr(range.offset, range.size);
  const size_t size = range.offset % page + bytes.size();
  char* const first = const_cast<char*>(bytes.data()) - range.offset % page;
  populate_pages({first, size});
  const auto release = [mapping, size](char* pages) {
    if (mapping.use_count() > 1) madvise(pages, size, MADV_DONTNEED);
  };
  return {bytes, own_mapped(std::shared_ptr<char>(first, release), size), true};
}

void request_pages(std::string_view bytes) {
  static const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const size_t before = reinterpret_cast<uintptr_t>(bytes.data()) % page;
  madvise(const_cast<char*>(bytes.data()) - before, before + bytes.size(), MADV_WILLNEED);
}

void populate_pages(std::string_view pages) {
#ifdef __linux__
  // MADV_POPULATE_READ, which older headers lack. MADV_WILLNEED would read into small pages.
  constexpr int kAdvice = 22;
#else
  constexpr int kAdvice = MADV_WILLNEED;
#endif
  const pool::Waiting waiting;
  madvise(const_cast<char*>(pages.data()), pages.size(), kAdvice);
}

}  // namespace feedline
