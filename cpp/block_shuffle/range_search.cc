#include "block_shuffle/range_search.h"

#include <algorithm>

#include "base/limits.h"
#include "record/frame_finder.h"

namespace feedline {
namespace {

// Each header would be a cache miss, but records tend to be alike in size.
constexpr size_t kHeadersPrefetched = 6;

// Whether half of a header in `before` says that its record ends where `before` does.
bool hides_header(std::string_view before) {
  for (size_t at = 0; at + kEmptyFrame <= before.size(); ++at) {
    const uint64_t length = before.size() - at - kEmptyFrame;
    if (load<uint64_t>(before.data() + at) == length && length > 0) return true;
    const uint32_t checksum = frame_checksum(reinterpret_cast<const char*>(&length), sizeof length);
    if (load<uint32_t>(before.data() + at + sizeof length) == checksum) return true;
  }
  return false;
}

bool is_unbroken(std::string_view bytes, size_t at) {
  for (; at + kHeaderSize <= bytes.size(); at += kEmptyFrame + load<uint64_t>(bytes.data() + at)) {
    if (!starts_frame(bytes, at)) return false;
  }
  return true;
}

// `chunk` becomes the bytes from `start` on.
std::optional<Found> follow_chain(const FileBytes& file, int64_t start, int64_t end,
                                  int64_t usual_frame, Fetch fetch, Chunk& chunk) {
  const auto size = static_cast<size_t>(end - start);
  const auto left = static_cast<size_t>(file.size() - start);
  // Reading this much more spares most ranges a second request, for the rest of their last record.
  const size_t extra = std::clamp<size_t>(2 * usual_frame, size / 32, size / 8) + kHeaderSize;
  chunk = file.read(start, end + static_cast<int64_t>(extra), fetch);
  Found found;
  size_t at = find_header(chunk.bytes.substr(0, size + kHeaderSize - 1));
  if (at >= size) return found;
  if (start == 0 && at > 0) return std::nullopt;

  found.records.reserve(size / usual_frame + size / usual_frame / 8);
  const uint64_t longest = max_record_size.get();
  const char* const base = chunk.bytes.data();
  while (at < size) {
    if (at + kEmptyFrame > left || !is_valid_header(base + at)) return std::nullopt;
    const auto length = load<uint64_t>(base + at);
    if (length > std::min<uint64_t>(longest, left - at - kEmptyFrame)) return std::nullopt;
    const int64_t number = start == 0 ? std::ssize(found.records) : -1;
    const std::string_view sealed(base + at + kHeaderSize, length + kFooterSize);
    found.records.push_back(FoundRecord::at(sealed, start + static_cast<int64_t>(at), number));
    at += length + kEmptyFrame;
    __builtin_prefetch(base + std::min(at + kHeadersPrefetched * (length + kEmptyFrame), size));
  }
  if (std::min(at + kHeaderSize, left) > chunk.bytes.size()) {
    chunk = file.read(start, start + static_cast<int64_t>(at + kHeaderSize), fetch, chunk.bytes);
    for (FoundRecord& record : found.records) {
      record.data = chunk.bytes.data() + (record.offset - start) + kHeaderSize;
    }
  }
  if (find_header(chunk.bytes, size) != at || (at < left && !starts_frame(chunk.bytes, at)) ||
      !is_unbroken(chunk.bytes, at) || !is_intact(found.records.front().sealed())) {
    return std::nullopt;
  }
  found.owners.push_back(chunk.owner);
  return found;
}

}  // namespace

size_t find_header(std::string_view bytes, size_t from) {
  // The last byte of a length is zero, and zeros are quick to find.
  constexpr size_t kZeroAt = sizeof(uint64_t) - 1;
  for (size_t zero = from + kZeroAt; (zero = bytes.find('\0', zero)) != bytes.npos; ++zero) {
    if (starts_frame(bytes, zero - kZeroAt)) return zero - kZeroAt;
  }
  return bytes.size();
}

bool are_intact(const Found& found) {
  return std::ranges::all_of(found.records,
                             [](const FoundRecord& record) { return is_intact(record.sealed()); });
}

std::optional<Found> search_range(const FileBytes& file, int64_t start, int64_t end,
                                  int64_t usual_frame) {
  Chunk chunk;
  std::optional<Found> found = follow_chain(file, start, end, usual_frame, Fetch::kOnce, chunk);
  if (!file.hosted()) return found;
  // No checksum covers the bytes before the first header, where a wrong byte could hide a record.
  if (found && !found->records.empty() && are_intact(*found) &&
      !hides_header(chunk.bytes.substr(0, found->records.front().offset - start))) {
    return found;
  }
  return follow_chain(file, start, end, usual_frame, Fetch::kUntilRepeated, chunk);
}

}  // namespace feedline
