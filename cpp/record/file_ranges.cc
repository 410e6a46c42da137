// Local files as range sources.
#include <sys/mman.h>
#include <sys/stat.h>

#include "record/descriptor.h"
#include "record/file_host.h"
#include "record/mapping.h"
#include "record/range_source.h"

namespace feedline {
namespace {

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
  if (is_hosted(path)) return open_hosted_ranges(path, expected);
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

void request_pages(std::string_view bytes) {
  static const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const size_t before = reinterpret_cast<uintptr_t>(bytes.data()) % page;
  madvise(const_cast<char*>(bytes.data()) - before, before + bytes.size(), MADV_WILLNEED);
}

}  // namespace feedline
