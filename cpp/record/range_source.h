// Bytes at chosen places of a file, for random access. Any thread may use a source.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "record/byte_source.h"

namespace feedline {

class Mapping;

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// What tells one version of a file from another.
struct FileFacts {
  uint64_t size = 0;
  int64_t modified = 0;  // In nanoseconds, or else a tag: see `has_version_tag`.

  bool operator==(const FileFacts&) const = default;
};

class RangeSource {
 public:
  explicit RangeSource(FileFacts facts) : facts_(facts) {}
  virtual ~RangeSource() = default;

  // As they were when the file was opened.
  const FileFacts& facts() const { return facts_; }
  // Whether `modified` is no time, but a number that differs for each content of the file.
  virtual bool has_version_tag() const { return false; }
  // How many scattered reads a spot check may cost. On a network each is a round trip.
  virtual size_t affordable_reads() const { return 256; }

  // All the bytes, if they can be addressed without reading; else null.
  virtual const char* mapped() const { return nullptr; }

  // The bytes of each range, fewer where the file ends sooner. They last as long as both this
  // source and `arena` do. Ranges come in ascending order, so that neighbours can be merged.
  virtual void read(std::span<const ByteRange> ranges, std::span<std::string_view> found,
                    Arena& arena) const = 0;

  std::string_view read_one(ByteRange range, Arena& arena) const {
    std::string_view found;
    read({&range, 1}, {&found, 1}, arena);
    return found;
  }

 private:
  FileFacts facts_;
};

// A source whose bytes are all in the address space.
class AddressedRanges final : public RangeSource {
 public:
  AddressedRanges(FileFacts facts, const char* data, std::shared_ptr<const void> owner)
      : RangeSource(facts), data_(data), owner_(std::move(owner)) {}

  const char* mapped() const override { return data_; }
  size_t affordable_reads() const override { return SIZE_MAX; }
  void read(std::span<const ByteRange> ranges, std::span<std::string_view> found,
            Arena& /*arena*/) const override {
    const std::string_view all(data_, facts().size);
    for (size_t index = 0; index < ranges.size(); ++index) {
      found[index] = all.substr(std::min(ranges[index].offset, facts().size), ranges[index].size);
    }
  }

 private:
  const char* data_;
  std::shared_ptr<const void> owner_;
};

// With `map`, a file on a local disk is mapped, and holds no descriptor. Refuses pipes and devices.
// A source that cannot examine its file for free takes the `expected` facts, and checks each read.
std::unique_ptr<RangeSource> open_ranges(const std::string& path, bool map,
                                         std::optional<FileFacts> expected = {});

// Its pages are read in one go, and leave the resident set when the chunk is dropped.
Chunk mapped_chunk(const std::shared_ptr<const Mapping>& mapping, ByteRange range);

// Starts to bring mapped bytes in from the disk, without waiting for them.
void request_pages(std::string_view bytes);
// Waits until they are mapped in. `pages` must start at a page. A failure is left for the reader.
void populate_pages(std::string_view pages);

}  // namespace feedline
