#include "block_shuffle/outline.h"

#include <algorithm>

#include "base/cancel.h"
#include "block_shuffle/range_search.h"
#include "record/download.h"
#include "record/record_reader.h"

namespace feedline {
namespace {

constexpr int64_t kLongestStretch = int64_t{64} << 10;
constexpr size_t kOutlinedAtOnce = 2048;

}  // namespace

Outline::Outline(const FileBytes& file) : file_(file) {
  RecordReader reader(file.path(), Compression::kNone, Download::of(file.path(), file.access()));
  for (int64_t header = 0;;) {
    check_cancelled();
    SealedRecords found;
    try {
      found = reader.read(kOutlinedAtOnce);
    } catch (const Error& error) {
      if (error.blame != Blame::kData) throw;
      const int64_t at = error.place.offset;
      if (at >= file.size()) throw changed_file_error(file.path());
      if (starts_frame(file.read(at, at + int64_t{kHeaderSize}, Fetch::kUntilRepeated).bytes, 0)) {
        header = at;
      }
      damage_.push_back({header, error});
      continue;
    }
    if (found.records.empty()) break;
    int64_t end = found.first_offset;
    int64_t number = found.first_index;
    for (const std::string_view record : found.records) {
      header = end;
      end += static_cast<int64_t>(kHeaderSize + record.size());
      if (stretches_.empty() || stretches_.back().end != header ||
          header - stretches_.back().start >= kLongestStretch) {
        stretches_.push_back({header, header, end, number});
      }
      stretches_.back().last = header;
      stretches_.back().end = end;
      ++number;
    }
  }
  file.require_unchanged();
}

bool Outline::read_records(int64_t start, int64_t end, Fetch fetch, Found& found,
                           int64_t& next) const {
  const auto first = std::ranges::lower_bound(stretches_, start, {}, &Stretch::last);
  const auto after = std::ranges::lower_bound(first, stretches_.end(), end, {}, &Stretch::start);
  next = after == stretches_.end() ? file_.size() : after->start;
  found = {};
  if (first == after) return true;
  const Chunk chunk = file_.read(first->start, std::prev(after)->end, fetch);
  found.owners.push_back(chunk.owner);
  for (auto stretch = first; stretch != after; ++stretch) {
    const std::string_view bytes = chunk.bytes.substr(0, stretch->end - first->start);
    int64_t at = stretch->start;
    for (int64_t number = stretch->first_number; at < std::min(stretch->end, end); ++number) {
      const size_t place = at - first->start;
      if (!starts_frame(bytes, place)) return false;
      const size_t size = load<uint64_t>(bytes.data() + place) + kFooterSize;
      const std::string_view sealed = bytes.substr(place + kHeaderSize, size);
      if (sealed.size() < size) return false;
      if (at >= start) found.records.push_back(FoundRecord::at(sealed, at, number));
      at += static_cast<int64_t>(kHeaderSize + size);
    }
    if (at < stretch->end) next = at;
  }
  return true;
}

Found Outline::read(int64_t start, int64_t end, int64_t& next_header) const {
  Found found;
  bool is_read = read_records(start, end, Fetch::kOnce, found, next_header);
  if (file_.hosted() && !(is_read && are_intact(found))) {
    is_read = read_records(start, end, Fetch::kUntilRepeated, found, next_header);
  }
  if (!is_read) throw changed_file_error(file_.path());
  auto damage = std::ranges::lower_bound(damage_, start, {}, &Damage::header);
  for (; damage != damage_.end() && damage->header < end; ++damage) {
    found.errors.push_back(damage->error);
  }
  if (damage != damage_.end()) next_header = std::min(next_header, damage->header);
  return found;
}

}  // namespace feedline
