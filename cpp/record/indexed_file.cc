#include "record/indexed_file.h"

#include <algorithm>
#include <mutex>

#include "base/fork.h"
#include "base/limits.h"
#include "base/pool.h"
#include "record/mapping.h"

namespace feedline {
namespace {

// A file that stays open takes up to two of each, for itself and its index. That leaves some of
// the guarded mappings, and most of the usual 1,024 descriptors, to other readers.
constexpr int kMostKeptFiles = 3000;
constexpr int kMostKeptUnmapped = 64;
std::atomic<int> kept_files{0};
std::atomic<int> kept_unmapped{0};

struct RepairTurn {
  std::mutex mutex;
};

bool is_as_indexed(const RangeSource& data, const IndexHeader& header) {
  return data.facts().size == header.file_size && data.facts().modified == header.modified;
}

bool is_over_limit(uint64_t frame) {
  return frame > kHeaderSize + kFooterSize &&
         frame - kHeaderSize - kFooterSize > max_record_size.get();
}

std::shared_ptr<const Error> over_limit_error(uint64_t frame, const Place& place) {
  return std::make_shared<const Error>(
      error_at(place, Code::kDataLoss, Blame::kData, "The header claims a record of ",
               frame - kHeaderSize - kFooterSize, " bytes", max_record_size.advice()));
}

std::shared_ptr<const Error> damage_at(const FileIndex& index, int64_t record) {
  const auto record_of = [](const Error& error) { return error.place.record; };
  const auto found = std::ranges::lower_bound(index.damage, record, {}, record_of);
  if (found == index.damage.end() || record_of(*found) != record) return nullptr;
  return std::make_shared<const Error>(*found);
}

}  // namespace

// One unit of an allowance, if there is one left.
class Allowance {
 public:
  Allowance() = default;
  Allowance(std::atomic<int>& used, int most) {
    if (used.load(std::memory_order_relaxed) >= most) return;
    used_.reset(&used);
    if (used++ >= most) used_.reset();
  }
  explicit operator bool() const { return used_ != nullptr; }

 private:
  struct GiveBack {
    void operator()(std::atomic<int>* used) const { --*used; }
  };
  std::unique_ptr<std::atomic<int>, GiveBack> used_;
};

struct IndexedFile::Opened {
  std::unique_ptr<RangeSource> data;
  std::shared_ptr<const RangeSource> index;  // Null if it is missing or stale.
  Addresses addresses = {};
  Allowance file = {};
  Allowance descriptors = {};
};

// The index as it was given, or as it was made anew.
struct IndexedFile::Edition {
  ~Edition() { delete kept.load(); }

  FileIndex index;
  std::shared_ptr<const Error> failure = nullptr;  // Why it could not be made anew.
  std::atomic<const Opened*> kept{nullptr};
  std::atomic<bool> unmappable{false};
};

IndexedFile::IndexedFile(IndexedPath file, FileIndex index)
    : header_(index.header), file_(std::move(file)), first_(new Edition{std::move(index)}) {}

IndexedFile::~IndexedFile() { delete repaired_.load(); }

const std::vector<Error>& IndexedFile::damage() const { return first_->index.damage; }

IndexedFile::Opened IndexedFile::open(const Edition& edition, bool map) const {
  const IndexHeader& header = edition.index.header;
  Opened opened{open_ranges(file_.path, map, FileFacts{header.file_size, header.modified}),
                edition.index.in_memory};
  if (!is_as_indexed(*opened.data, header)) {
    opened.index = nullptr;
  } else if (!opened.index) {
    try {
      opened.index = open_ranges(file_.cached_at, map);
    } catch (const Error& error) {
      if (error.code == Code::kResourceExhausted) throw;
      return opened;
    }
    if (opened.index->facts().size != header.index_size()) opened.index = nullptr;
  }
  return opened;
}

const IndexedFile::Opened* IndexedFile::keep_open(Edition& edition) const {
  if (const Opened* kept = edition.kept) return kept;
  if (edition.unmappable && kept_unmapped >= kMostKeptUnmapped) return nullptr;
  Allowance allowance(kept_files, kMostKeptFiles);
  if (!allowance) return nullptr;
  auto opened = std::make_unique<Opened>(open(edition, true));
  if (!opened->index) return nullptr;
  opened->file = std::move(allowance);
  opened->addresses = {opened->data->mapped(), opened->index->mapped()};
  const bool addressed = opened->addresses.data != nullptr && opened->addresses.index != nullptr;
  if (!addressed) {
    edition.unmappable = true;
    opened->descriptors = Allowance(kept_unmapped, kMostKeptUnmapped);
    if (!opened->descriptors) return nullptr;
  }
  const Opened* rival = nullptr;
  if (!edition.kept.compare_exchange_strong(rival, opened.get())) return rival;
  if (addressed) addresses_ = &opened->addresses;
  return opened.release();
}

void IndexedFile::read_with(Edition& edition, std::vector<RecordRequest*>& requests,
                            Arena& arena) const {
  // On a network mount a read is mostly waiting.
  std::optional<pool::Waiting> waiting;
  if (edition.unmappable) waiting.emplace();
  Opened passing;
  const Opened* opened = keep_open(edition);
  if (opened == nullptr) opened = &(passing = open(edition, false));
  if (!opened->index) return;

  std::vector<ByteRange> ranges;
  for (const RecordRequest* request : requests) ranges.push_back(entries_of(request->record));
  std::vector<std::string_view> found(ranges.size());
  Arena entries;
  opened->index->read(ranges, found, entries);
  std::vector<uint64_t> frames(ranges.size());
  for (size_t at = 0; at < ranges.size(); ++at) {
    ranges[at] = read_entries(header_, requests[at]->record, found[at]).value_or(ByteRange{});
    frames[at] = ranges[at].size;
    if (is_over_limit(frames[at])) ranges[at].size = kHeaderSize;
  }
  opened->data->read(ranges, found, arena);
  size_t unanswered = 0;
  for (size_t at = 0; at < ranges.size(); ++at) {
    RecordRequest* request = requests[at];
    request->offset = ranges[at].size > 0 ? static_cast<int64_t>(ranges[at].offset) : -1;
    if (found[at].size() != ranges[at].size || !begins_frame(found[at], frames[at])) {
      request->error = damage_at(edition.index, request->record);
      if (!request->error) requests[unanswered++] = request;
    } else if (found[at].size() < frames[at]) {
      request->error = over_limit_error(frames[at], {file_.path, request->record, request->offset});
    } else {
      request->sealed = found[at].substr(kHeaderSize);
    }
  }
  requests.resize(unanswered);
}

IndexedFile::Edition& IndexedFile::repair() const {
  std::unique_lock lock(per_process<RepairTurn>().mutex, std::defer_lock);
  {
    const pool::Waiting waiting;
    lock.lock();
  }
  if (Edition* repaired = repaired_) return *repaired;
  auto edition = std::make_unique<Edition>();
  try {
    std::atomic<uint64_t> progress{0};
    edition->index = scan_for_index(file_, progress);
    if (!edition->index.header.same_content(header_)) {
      if (!edition->index.damage.empty()) throw Error(edition->index.damage.front());
      fail(Code::kFailedPrecondition, "The file is not as its index described it: it has ",
           edition->index.header.records, " records in ", edition->index.header.file_size,
           " bytes, and had ", header_.records, " in ", header_.file_size,
           ". It has been indexed anew, so make the dataset again.");
    }
  } catch (const Error& error) {
    if (error.code != Code::kDataLoss && error.code != Code::kFailedPrecondition) throw;
    // Damage that came with a write would cost every record, and must not be skipped as bad data.
    const bool written =
        error.code == Code::kDataLoss && !is_as_indexed(*open_ranges(file_.path, false), header_);
    edition->failure =
        std::make_shared<const Error>(written ? changed_file_error(file_.path) : error);
  }
  repaired_ = edition.get();
  return *edition.release();
}

void IndexedFile::read(std::span<RecordRequest* const> requests, Arena& arena) const {
  std::vector<RecordRequest*> left(requests.begin(), requests.end());
  Error failure(Code::kFailedPrecondition,
                "The file or its index changed during the read. Make the dataset again.");
  try {
    // If the file is damaged, the first index still leads to its other records.
    Edition* repaired = repaired_;
    read_with(repaired != nullptr && !repaired->failure ? *repaired : *first_, left, arena);
    if (left.empty()) return;
    repaired = &repair();
    if (repaired->failure) throw Error(*repaired->failure);
    read_with(*repaired, left, arena);
  } catch (Error& error) {
    failure = std::move(error);
  }
  for (RecordRequest* request : left) {
    Error error = failure;
    // The failure is the file's first damage, which may be another record's.
    if (error.code == Code::kDataLoss && error.blame != Blame::kOther && request->offset >= 0 &&
        error.place.record != request->record) {
      error.message = "The record is corrupted: its header is wrong. Copy or write the file again.";
      error.blame = Blame::kData;
      error.place = {};
    }
    if (error.place.record < 0) {
      error.place = {file_.path, request->offset < 0 ? -1 : request->record, request->offset};
    }
    request->error = std::make_shared<const Error>(std::move(error));
  }
}

}  // namespace feedline
