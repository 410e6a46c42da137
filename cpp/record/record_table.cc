#include "record/record_table.h"

#include <algorithm>
#include <chrono>

#include "base/cancel.h"
#include "base/limits.h"
#include "record/bus_guard.h"
#include "record/file_host.h"

namespace feedline {
namespace {

// Touching a page takes longer than this only if it is not in memory.
constexpr std::chrono::microseconds kDiskWait{4};
// For a record this long, asking for its pages costs nothing beside reading it.
constexpr size_t kLongRecord = size_t{64} << 10;
constexpr size_t kFramesAhead = 24;

}  // namespace

void RecordTable::add(IndexedPath file, FileIndex index) {
  has_hosted_ = has_hosted_ || is_hosted(file.path);
  starts_.push_back(size() + static_cast<int64_t>(index.header.records));
  by_number_.push_back(&files_.emplace_back(std::move(file), std::move(index)));
}

// Without branches, since shuffled positions would mispredict half of them.
size_t RecordTable::file_at(int64_t position) const {
  size_t first = 0;
  for (size_t count = by_number_.size(); count > 1; count -= count / 2) {
    first += starts_[first + count / 2] <= position ? count / 2 : 0;
  }
  return first;
}

// Each entry and each header is a cache miss, so each step is taken for all records in turn.
std::vector<size_t> RecordTable::read_mapped(Found& found) const {
  const size_t count = found.records.size();
  std::vector<const IndexedFile::Addresses*> addresses(count);
  for (size_t at = 0; at < count; ++at) {
    addresses[at] = by_number_[found.files[at]]->addresses();
    if (addresses[at] == nullptr) continue;
    __builtin_prefetch(addresses[at]->index + entries_of(found.records[at].record).offset);
  }

  const bool cold = cold_.load(std::memory_order_relaxed);
  const uint64_t longest = max_record_size.get();
  std::vector<std::string_view> frames(count + kFramesAhead);
  for (size_t at = 0; at < count; ++at) {
    if (addresses[at] == nullptr) continue;
    RecordRequest& request = found.records[at];
    const ByteRange entries = entries_of(request.record);
    const auto frame = read_entries(by_number_[found.files[at]]->header(), request.record,
                                    {addresses[at]->index + entries.offset, entries.size});
    if (!frame || frame->size > longest) continue;
    request.offset = static_cast<int64_t>(frame->offset);
    frames[at] = {addresses[at]->data + frame->offset, frame->size};
    if (cold || frame->size >= kLongRecord) request_pages(frames[at]);
    if (at < kFramesAhead) __builtin_prefetch(frames[at].data());
  }

  std::vector<size_t> left;
  const auto start = std::chrono::steady_clock::now();
  for (size_t at = 0; at < count; ++at) {
    __builtin_prefetch(frames[at + kFramesAhead].data());
    if (begins_frame(frames[at], frames[at].size())) {
      found.records[at].sealed = frames[at].substr(kHeaderSize);
    } else {
      left.push_back(at);
    }
  }
  const bool waited = std::chrono::steady_clock::now() - start > kDiskWait * count;
  if (waited != cold) cold_.store(waited, std::memory_order_relaxed);
  return left;
}

Owner RecordTable::read_files(const Found& found,
                              const std::vector<std::vector<RecordRequest*>>& lists) const {
  const auto read_list = [&](size_t number, Arena& arena) {
    check_cancelled();
    files_[found.files[lists[number].front() - found.records.data()]].read(lists[number], arena);
  };
  if (!has_hosted_) {
    Arena arena;
    for (size_t number = 0; number < lists.size(); ++number) read_list(number, arena);
    return arena.release();
  }
  std::vector<Owner> copies(lists.size());
  overlap_waits(lists.size(), [&](size_t number) {
    Arena arena;
    read_list(number, arena);
    copies[number] = arena.release();
  });
  return own_all(std::move(copies));
}

RecordTable::Found RecordTable::read(std::span<const int64_t> positions) const {
  BusGuard::renew();
  Found found;
  found.records.resize(positions.size());
  found.files.resize(positions.size());
  for (size_t at = 0; at < positions.size(); ++at) {
    if (positions[at] < 0 || positions[at] >= size()) {
      fail(Code::kOutOfRange, "There is no record ", positions[at], " among ", size(), ".");
    }
    found.files[at] = file_at(positions[at]);
    found.records[at].record = positions[at] - starts_[found.files[at]];
  }

  std::vector<size_t> left = read_mapped(found);
  std::sort(left.begin(), left.end(),
            [positions](size_t one, size_t other) { return positions[one] < positions[other]; });
  std::vector<std::vector<RecordRequest*>> lists;
  for (size_t next = 0; next < left.size(); ++next) {
    if (next == 0 || found.files[left[next]] != found.files[left[next - 1]]) lists.emplace_back();
    lists.back().push_back(&found.records[left[next]]);
  }
  if (!left.empty()) found.copies = read_files(found, lists);
  return found;
}

}  // namespace feedline
