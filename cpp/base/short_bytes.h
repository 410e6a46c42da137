// For runs of bytes so short that a call to memcpy would take longer than the work.
// Loads overlap, so that none reads outside the run.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"

namespace feedline {

// Up to eight bytes, followed by zeros.
inline uint64_t load_short(const char* from, size_t size) {
  if (size >= 4) {
    return load<uint32_t>(from) | uint64_t{load<uint32_t>(from + size - 4)} << 8 * (size - 4);
  }
  const auto placed = [from](size_t at) { return uint64_t{load<uint8_t>(from + at)} << 8 * at; };
  return size == 0 ? 0 : placed(0) | placed(size / 2) | placed(size - 1);
}

// Copies `text`, of any length, and returns the end of the copy.
inline char* copy_text(std::string_view text, char* to) {
  const char* const from = text.data();
  const size_t size = text.size();
  const auto copy_ends = [=](size_t count) {
    std::memcpy(to, from, count);
    std::memcpy(to + size - count, from + size - count, count);
  };
  if (size < 4) {
    if (size > 0) {
      copy_ends(1);
      to[size / 2] = from[size / 2];
    }
  } else if (size <= 16) {
    // One branch for all the usual lengths of words, which no predictor can guess.
    const size_t inner = size / 8 * 4;
    copy_ends(4);
    std::memcpy(to + inner, from + inner, 4);
    std::memcpy(to + size - 4 - inner, from + size - 4 - inner, 4);
  } else if (size <= 32) {
    copy_ends(16);
  } else if (size <= 64) {
    copy_ends(32);
  } else {
    if (size > PTRDIFF_MAX) __builtin_unreachable();  // Or GCC warns that it might be.
    std::memcpy(to, from, size);
  }
  return to + size;
}

}  // namespace feedline
