// Where a file is cut into ranges.
#pragma once

#include <algorithm>
#include <cstdint>

namespace feedline {

// `value * numerator / denominator`, rounded down. The product may exceed 64 bits.
inline int64_t scaled(int64_t value, int64_t numerator, int64_t denominator) {
  __extension__ using Wide = __int128;
  return static_cast<int64_t>(Wide{value} * numerator / denominator);
}

inline int64_t divide_up(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

// Files are laid end to end, and their `total` bytes are cut into `count` equal ranges.
struct Cuts {
  // Where that range starts in the file, which is at one of its ends if the range lies outside it.
  int64_t border(int64_t range) const {
    return std::clamp<int64_t>(scaled(total, range, count) - file_start, 0, file_size);
  }

  int64_t total = 0;
  int64_t count = 1;
  int64_t file_start = 0;
  int64_t file_size = 0;
};

}  // namespace feedline
