#include "record/file_index.h"

#include <algorithm>
#include <array>

#include "base/cancel.h"
#include "base/error.h"
#include "record/atomic_file.h"
#include "record/record_reader.h"

namespace feedline {
namespace {

// Mapping an index as small as this would take more memory than holding it.
constexpr size_t kTinyIndex = 1024;
constexpr uint64_t kSampleSize = 512;

// The header of an index for `file`, without what only a scan can tell.
IndexHeader stamp_of(const RangeSource& file) {
  const auto [size, modified] = file.facts();
  // A tag says more than a sample does, and costs no read.
  if (file.has_version_tag()) {
    return {.file_size = size, .modified = modified, .sample = static_cast<uint32_t>(modified)};
  }
  const uint64_t last = size - std::min(size, kSampleSize);
  const std::array<ByteRange, 3> ranges = {
      {{0, kSampleSize}, {last / 2, kSampleSize}, {last, kSampleSize}}};
  std::array<std::string_view, 3> parts;
  Arena arena;
  file.read(ranges, parts, arena);
  const std::string sample = join_text(parts[0], parts[1], parts[2]);
  return {.file_size = size, .modified = modified, .sample = crc32c(sample.data(), sample.size())};
}

IndexHeader current_stamp(const std::string& path) { return stamp_of(*open_ranges(path, false)); }

bool same_stamp(const IndexHeader& one, const IndexHeader& other) {
  return one.file_size == other.file_size && one.modified == other.modified &&
         one.sample == other.sample;
}

std::shared_ptr<const RangeSource> hold_index(std::string bytes) {
  const auto held = std::make_shared<const std::string>(std::move(bytes));
  return std::make_shared<const AddressedRanges>(FileFacts{.size = held->size()}, held->data(),
                                                 held);
}

// There is no sync, since damage after a crash is caught on use.
bool publish_index(const std::string& path, std::string_view bytes) {
  try {
    const AtomicFile file(path);
    file.write(bytes);
    file.commit(false);
    return true;
  } catch (const Error&) {
    return false;  // The caller holds the index in memory instead.
  }
}

class IndexDraft {
 public:
  explicit IndexDraft(const IndexHeader& stamp) : header_(stamp) {
    if (stamp.file_size > kLargestIndexedFile) invalid("A file of 256 TiB cannot be indexed.");
  }

  void set_compressed(bool compressed) { header_.compressed = compressed; }

  // Takes each record's offset, and then the end of the last.
  void add(uint64_t offset) {
    const uint64_t entry = index_entry(header_.sample, bounds_++, offset);
    if (!header_.compressed) bytes_.append(reinterpret_cast<const char*>(&entry), kIndexEntrySize);
  }

  FileIndex finish(const std::string& cached_at) && {
    header_.records = bounds_ - 1;
    bytes_.replace(0, kIndexHeaderSize, write_index_header(header_));
    const bool cached = !cached_at.empty() && publish_index(cached_at, bytes_);
    if (cached && bytes_.size() > kTinyIndex) return {header_, nullptr};
    bytes_.shrink_to_fit();
    return {header_, hold_index(std::move(bytes_))};
  }

 private:
  IndexHeader header_;
  std::string bytes_ = std::string(kIndexHeaderSize, '\0');
  uint64_t bounds_ = 0;
};

// The headers that are not checked here are checked on use.
// A damaged header between sound ones is the file's fault, and costs only its own record.
bool frames_lie_at(const RangeSource& file, const std::vector<uint64_t>& bounds) {
  if (bounds.back() != file.facts().size) return false;
  const size_t records = bounds.size() - 1;
  const size_t step = records / file.affordable_reads() + 1;
  bool after_sound = false;
  for (size_t record = 0; record < records; record += step) {
    check_cancelled();
    Arena arena;
    const std::string_view head = file.read_one({bounds[record], kHeaderSize}, arena);
    const bool sound = begins_frame(head, bounds[record + 1] - bounds[record]);
    const bool excused =
        after_sound && step == 1 && head.size() == kHeaderSize && !is_valid_header(head.data());
    if (!sound && !excused) return false;
    after_sound = sound;
  }
  return after_sound || records == 0;
}

// DALI's and the tfrecord package's tools add their ending to the name, or put it for the last one.
std::vector<std::string> text_index_names(const std::string& path) {
  std::vector<std::string> names;
  const size_t dot = path.find_last_of("./");
  for (const char* ending : {".idx", ".index", ".tfindex"}) {
    names.push_back(path + ending);
    if (dot != std::string::npos && path[dot] == '.') names.push_back(path.substr(0, dot) + ending);
  }
  return names;
}

std::optional<std::vector<uint64_t>> load_text_index(const std::string& path) {
  try {
    const auto text = open_ranges(path, true);
    Arena arena;
    return read_text_index(text->read_one({0, text->facts().size}, arena));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<FileIndex> find_index(const IndexedPath& file) {
  const IndexHeader stamp = current_stamp(file.path);
  try {
    const auto cached = open_ranges(file.cached_at, false);
    Arena arena;
    const std::string_view head = cached->read_one({0, kTinyIndex}, arena);
    const std::optional<IndexHeader> header = read_index_header(head);
    if (!header || !same_stamp(*header, stamp) || header->index_size() != cached->facts().size) {
      return std::nullopt;
    }
    const bool whole = head.size() == header->index_size();
    return FileIndex{*header, whole ? hold_index(std::string(head)) : nullptr};
  } catch (const Error&) {
    return std::nullopt;
  }
}

FileIndex build_index(const IndexedPath& file, std::atomic<uint64_t>& progress) {
  for (const std::string& name : text_index_names(file.path)) {
    const auto bounds =
        file.compression == Compression::kNone ? load_text_index(name) : std::nullopt;
    if (!bounds) continue;
    const auto data = open_ranges(file.path, true);
    if (!frames_lie_at(*data, *bounds)) continue;
    IndexDraft draft(stamp_of(*data));
    for (const uint64_t offset : *bounds) draft.add(offset);
    progress += data->facts().size;
    return std::move(draft).finish(file.cached_at);
  }
  return scan_for_index(file, progress);
}

FileIndex scan_for_index(const IndexedPath& file, std::atomic<uint64_t>& progress) {
  const IndexHeader stamp = current_stamp(file.path);
  IndexDraft draft(stamp);
  RecordReader reader(file.path, file.compression);
  const auto is_plain = [&reader] { return reader.compression() == Compression::kNone; };
  std::vector<Error> damage;
  bool has_records = false;
  uint64_t reported = 0;
  for (;;) {
    check_cancelled();
    SealedRecords found;
    try {
      found = reader.read(4096);
    } catch (const Error& error) {
      if (error.blame != Blame::kData || !is_plain() || error.place.offset < 0) throw;
      draft.add(error.place.offset);
      damage.push_back(error);
      continue;
    }
    draft.set_compressed(!is_plain());
    if (found.records.empty()) break;
    has_records = true;
    uint64_t offset = found.first_offset;
    for (const std::string_view record : found.records) {
      draft.add(offset);
      offset += kHeaderSize + record.size();
    }
    if (is_plain()) progress += offset - std::exchange(reported, offset);
  }
  // This is more likely the wrong file than a damaged one.
  if (!has_records && !damage.empty()) throw Error(damage.front());
  draft.add(stamp.file_size);
  if (!same_stamp(stamp, current_stamp(file.path))) {
    throw error_at({file.path}, Code::kFailedPrecondition, Blame::kUnstated,
                   "The file changed while it was being indexed. Wait until it has been written.");
  }
  progress += stamp.file_size - reported;
  FileIndex index = std::move(draft).finish(damage.empty() ? file.cached_at : "");
  index.damage = std::move(damage);
  return index;
}

}  // namespace feedline
