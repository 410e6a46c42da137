// The bytes of an index file (see docs/formats.md), and of other tools' text indexes.
// The functions that read accept any bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "record/frame.h"
#include "record/range_source.h"

namespace feedline {

inline constexpr uint32_t kIndexVersion = 1;
inline constexpr size_t kIndexHeaderSize = 48;
// An offset in six bytes, and one that checks it.
inline constexpr size_t kIndexEntrySize = 7;
inline constexpr uint64_t kLargestIndexedFile = (uint64_t{1} << 48) - 1;

struct IndexHeader {
  // The size of the whole index file.
  uint64_t index_size() const {
    return kIndexHeaderSize + (compressed ? 0 : (records + 1) * kIndexEntrySize);
  }
  // Whether both describe the same bytes, as far as can be told, whenever those were written.
  bool same_content(const IndexHeader& other) const {
    return records == other.records && file_size == other.file_size && sample == other.sample &&
           compressed == other.compressed;
  }

  uint64_t records = 0;
  uint64_t file_size = 0;
  int64_t modified = 0;
  uint32_t sample = 0;      // A checksum of parts of the file.
  bool compressed = false;  // There are no entries then.
};

std::string write_index_header(const IndexHeader& header);
// Nothing unless `bytes` begin with a sound header of this version.
std::optional<IndexHeader> read_index_header(std::string_view bytes);

// The check byte depends on the entry's number and its file, so entries cannot trade places.
inline uint64_t index_entry(uint32_t sample, uint64_t record, uint64_t offset) {
  uint64_t check = offset ^ (offset >> 24);
  check ^= (check >> 8) ^ (check >> 16) ^ (((record + sample) * 0x9E3779B97F4A7C15) >> 56);
  return offset | (check & 0xFF) << 48;
}

// Where the index holds the two entries that bound a record.
inline ByteRange entries_of(uint64_t record) {
  return {kIndexHeaderSize + record * kIndexEntrySize, 2 * kIndexEntrySize};
}

// The frame between those entries, which lies within the file. Nothing if they are damaged.
inline std::optional<ByteRange> read_entries(const IndexHeader& header, uint64_t record,
                                             std::string_view entries) {
  if (entries.size() != 2 * kIndexEntrySize) return std::nullopt;
  const uint64_t first = load<uint64_t>(entries.data()) << 8 >> 8;
  const uint64_t second = load<uint64_t>(entries.data() + kIndexEntrySize - 1) >> 8;
  const uint64_t start = first & kLargestIndexedFile;
  const uint64_t end = second & kLargestIndexedFile;
  if (first != index_entry(header.sample, record, start) ||
      second != index_entry(header.sample, record + 1, end) ||
      end < start + kHeaderSize + kFooterSize || end > header.file_size) {
    return std::nullopt;
  }
  return ByteRange{start, end - start};
}

// Whether `bytes` begin with the header of a frame of `size` bytes.
inline bool begins_frame(std::string_view bytes, uint64_t size) {
  return bytes.size() >= kHeaderSize &&
         load<uint64_t>(bytes.data()) == size - kHeaderSize - kFooterSize &&
         is_valid_header(bytes.data());
}

// Reads lines of "offset size". Gives each offset and then the last frame's end, or nothing unless
// the frames follow one another from 0.
std::optional<std::vector<uint64_t>> read_text_index(std::string_view text);

}  // namespace feedline
