#pragma once

#include <cstdint>

namespace feedline {

// The bytes of consecutive records of an uncompressed file. By default, the whole of any file.
struct FilePart {
  static constexpr int64_t kNoEnd = INT64_MAX;

  bool is_whole() const { return end == kNoEnd; }
  bool operator==(const FilePart&) const = default;

  int64_t first_record = 0;
  int64_t start = 0;
  int64_t end = kNoEnd;
};

}  // namespace feedline
